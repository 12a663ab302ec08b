use std::io::{self, Write};

use montecount_rng_streams::Stream;

use crate::{Block, Done, Executor, Portable, Round, Tally};

/// Runs every block on the calling thread. Every other executor must give the same results as this one.
#[derive(Clone, Debug)]
pub struct Serial {
    seed: u64,
    stages: u64,
}

impl Serial {
    /// An executor at the first stage of this seed.
    pub fn new(seed: u64) -> Self {
        Self { seed, stages: 0 }
    }

    fn run_round<T: Tally>(
        &mut self,
        round: Round,
        mut run: impl FnMut(&mut Block, &mut Vec<u8>) -> T,
        sink: &mut dyn Write,
    ) -> io::Result<Done<T>> {
        let (mut tally, mut output, stage) = (T::default(), Vec::new(), self.stages);
        self.stages += 1;
        for index in 0..round.blocks {
            output.clear();
            tally.merge(run(
                &mut Block { index, stream: Stream::new(self.seed, stage, index), cancelled: &|| false },
                &mut output,
            ));
            sink.write_all(&output)?;
        }
        Ok(Done { tally, stopped: false })
    }
}

impl Executor for Serial {
    fn reduce<S, T: Tally>(
        &mut self,
        round: Round,
        scratch: impl Fn() -> S + Sync,
        run: impl Fn(&mut S, &mut Block) -> T + Sync,
    ) -> Done<T> {
        self.stream(round, scratch, |scratch, block, _| run(scratch, block), &mut io::sink())
            .expect("nothing is written")
    }

    fn advance<R: Portable, T: Tally>(
        &mut self,
        round: Round,
        replicas: &mut [R],
        run: impl Fn(&mut R, &mut Block) -> T + Sync,
    ) -> Done<T> {
        self.relay(round, replicas, |own, block, _| run(own, block), &mut io::sink())
            .expect("nothing is written")
    }

    fn stream<S, T: Tally>(
        &mut self,
        round: Round,
        scratch: impl Fn() -> S + Sync,
        run: impl Fn(&mut S, &mut Block, &mut Vec<u8>) -> T + Sync,
        sink: &mut dyn Write,
    ) -> io::Result<Done<T>> {
        let mut scratch = scratch();
        self.run_round(round, |block, out| run(&mut scratch, block, out), sink)
    }

    fn relay<R: Portable, T: Tally>(
        &mut self,
        round: Round,
        replicas: &mut [R],
        run: impl Fn(&mut R, &mut Block, &mut Vec<u8>) -> T + Sync,
        sink: &mut dyn Write,
    ) -> io::Result<Done<T>> {
        self.run_round(round, |block, out| run(&mut replicas[block.index as usize], block, out), sink)
    }

    fn private_stream(&mut self) -> Stream {
        self.stages += 1;
        Stream::new(self.seed, self.stages - 1, 0)
    }
}
