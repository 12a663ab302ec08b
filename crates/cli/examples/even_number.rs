//! The Monte Carlo principle: find an even number in a large array by random probes, not by a scan.
//!
//! If a share p of the entries is even, k probes all miss with probability (1 − p)ᵏ, however long the array
//! is and wherever its even entries hide. Here they all lie at the far end.

use montecount::estimators::{Goal, Trial};
use montecount::runner::Engine;
use montecount::streams::Stream;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let numbers: Vec<u32> = (0..10_000_000).map(|place| 2 * place + u32::from(place < 5_000_000)).collect();
    let find = |stream: &mut Stream, probes: i32| {
        (0..probes)
            .map(|_| numbers[stream.below(numbers.len() as u64) as usize])
            .find(|number| number % 2 == 0)
    };
    println!("found {:?}", find(&mut Stream::new(7, 0, 0), 40));
    for probes in [1, 4, 8] {
        let fails = Trial::indicator(|stream| find(stream, probes).is_none());
        let chance =
            fails.estimate(&mut Engine::new(7), &Goal::new(0.05, 0.001)?)?.value.ok_or("no estimate")?;
        println!("{probes} probes fail with probability {chance:.2}; in theory {:.5}", 0.5f64.powi(probes));
    }
    Ok(())
}
