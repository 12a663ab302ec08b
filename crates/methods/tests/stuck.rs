//! Replicas that never move must not pass for mixed.

use montecount_blocks::{Block, Serial};
use montecount_methods::sample::{ChainRun, SampleSize, Walk, Written, run_walk};

struct Stuck;

impl Walk for Stuck {
    type Group = u8;

    const IS_CONTINUOUS: bool = true;

    fn lanes(&self) -> u64 {
        1
    }

    fn watched_groups(&self) -> u64 {
        4
    }

    fn width(&self) -> usize {
        1
    }

    fn work(&self) -> f64 {
        1.0
    }

    fn start(&self, _: &mut Block) -> Option<u8> {
        Some(0)
    }

    fn advance(&self, _: &mut u8, _: u64, _: &mut Block) -> Option<()> {
        Some(())
    }

    fn write(&self, _: &u8, lanes: usize, written: &mut Written, sums: &mut Vec<f64>, _: &mut Vec<u8>) {
        sums.resize(1, 0.0);
        (0..lanes).for_each(|_| written.add(&[0.0]));
    }

    fn watch(&self, _: &u8, values: &mut Vec<f64>) {
        values.push(0.0);
    }
}

#[test]
fn a_stuck_walk_falls_short() {
    let chains = ChainRun { replicas: 4, burn_in: 1, thin: 1, diagnostics: None };
    for ess in [None, Some(100.0)] {
        let size = SampleSize { count: 400, ess };
        let (sampled, _) =
            run_walk(&mut Serial::new(0), &Stuck, "stuck", (size, chains), &mut std::io::sink()).unwrap();
        assert!(sampled.shortfall.is_some());
    }
}
