//! The executor behind every job: threads, progress, interruption and time limits.

mod pool;
mod watch;

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::Ordering;
use std::time::Duration;

use montecount_blocks::{Block, Done, Executor, Outlook, Portable, Round, Tally};
use montecount_rng_streams::Stream;
use pool::Crew;
pub(crate) use pool::available_threads;
use serde::{Deserialize, Serialize};
pub use watch::{Controls, Progress};
use watch::{Halt, Watch};

/// A round with less counted work is over before another thread would wake.
const WORK_WORTH_SHARING: f64 = 2e5;
/// Blocks that each thread may run ahead of the slowest: tallies are small, and output is not.
const WINDOW_A_THREAD: [u64; 2] = [64, 4];

/// Where a run was stopped: it used this many blocks of the round at this stage, and none later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct StopPoint {
    pub stage: u64,
    pub blocks: u64,
}

/// Runs any estimator on many threads, with the same result as on one.
///
/// ```
/// use montecount_estimators::{Goal, pi};
/// use montecount_runner::Engine;
///
/// let goal = Goal::new(0.001, 0.05)?;
/// assert_eq!(pi(&mut Engine::new(7), &goal), pi(&mut Engine::new(7).with_threads(1), &goal));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Engine<'a> {
    seed: u64,
    stage: u64,
    threads: Option<usize>,
    halt: Halt<'a>,
    watch: Watch<'a>,
    stopped: Option<StopPoint>,
}

impl<'a> Engine<'a> {
    /// An engine on all the threads that the process may use.
    pub fn new(seed: u64) -> Self {
        Self::with_controls(seed, Controls::default())
    }

    /// The same, for a caller that shows progress or may interrupt it.
    pub fn with_controls(seed: u64, controls: Controls<'a>) -> Self {
        let halt = Halt { interrupt: controls.interrupt, deadline: None, seen: false.into() };
        Self { seed, stage: 0, threads: None, halt, watch: Watch::new(controls.on_progress), stopped: None }
    }

    /// Uses this many threads.
    pub fn with_threads(self, threads: usize) -> Self {
        Self { threads: Some(threads.max(1)), ..self }
    }

    /// Stops once this time has passed since the engine was made.
    pub fn with_time_limit(mut self, limit: Duration) -> Self {
        self.halt.deadline = self.watch.began.checked_add(limit);
        self
    }

    pub(crate) fn make_dry(&mut self) {
        self.watch.dry_run = true;
    }

    pub(crate) fn threads(&self) -> usize {
        self.threads.unwrap_or_else(available_threads)
    }

    pub(crate) fn progress(&self) -> Progress {
        self.watch.progress()
    }

    pub(crate) fn stop_point(&self) -> Option<StopPoint> {
        self.stopped
    }

    pub(crate) fn was_interrupted(&self) -> bool {
        self.stopped.is_some() && self.halt.is_interrupted()
    }

    fn poll(&self) -> bool {
        if self.watch.tick() {
            self.halt.seen.store(true, Ordering::Relaxed);
        }
        self.halt.is_due()
    }

    /// The one way in which rounds are run. `take` gets whatever a block gives besides its tally.
    fn run_round<S, T: Tally, X: Send>(
        &mut self,
        round: Round,
        window_a_thread: u64,
        scratch: impl Fn() -> S + Sync,
        run: impl Fn(&mut S, &mut Block) -> (T, X) + Sync,
        mut take: impl FnMut(X) -> io::Result<()>,
    ) -> io::Result<Done<T>> {
        let (seed, stage) = (self.seed, self.stage);
        self.stage += 1;
        let (mut tally, mut blocks, mut outcome) = (T::default(), 0, Ok(()));
        if self.stopped.is_none() {
            self.watch.begin(&round);
            let (halt, threads) =
                (&self.halt, if round.work < WORK_WORTH_SHARING { 1 } else { self.threads() });
            let crew = Crew {
                threads,
                window: window_a_thread * threads as u64,
                halted: &|| halt.is_due(),
                poll: &|| self.poll(),
            };
            let run = |scratch: &mut S, index: u64, cancelled: &dyn Fn() -> bool| {
                run(scratch, &mut Block { index, stream: Stream::new(seed, stage, index), cancelled })
            };
            crew.run(0..round.blocks, scratch, run, |(next, extra)| {
                outcome = take(extra);
                if outcome.is_err() {
                    halt.seen.store(true, Ordering::Relaxed);
                    return ControlFlow::Break(());
                }
                tally.merge(next);
                blocks += 1;
                self.watch.block_done(round.work / round.blocks as f64);
                ControlFlow::Continue(())
            });
            self.stopped = (blocks < round.blocks).then_some(StopPoint { stage, blocks });
        }
        outcome.map(|()| Done { tally, stopped: self.stopped.is_some() })
    }
}

impl Executor for Engine<'_> {
    fn reduce<S, T: Tally>(
        &mut self,
        round: Round,
        scratch: impl Fn() -> S + Sync,
        run: impl Fn(&mut S, &mut Block) -> T + Sync,
    ) -> Done<T> {
        let done = self.run_round(
            round,
            WINDOW_A_THREAD[0],
            scratch,
            |scratch, block| (run(scratch, block), ()),
            Ok,
        );
        done.expect("only a sink can fail")
    }

    fn advance<R: Portable, T: Tally>(
        &mut self,
        round: Round,
        replicas: &mut [R],
        run: impl Fn(&mut R, &mut Block) -> T + Sync,
    ) -> Done<T> {
        let replicas: Vec<_> = replicas.iter_mut().map(Mutex::new).collect();
        self.reduce(
            round,
            || (),
            |(), block| run(&mut replicas[block.index as usize].lock().expect("one block has it"), block),
        )
    }

    fn stream<S, T: Tally>(
        &mut self,
        round: Round,
        scratch: impl Fn() -> S + Sync,
        run: impl Fn(&mut S, &mut Block, &mut Vec<u8>) -> T + Sync,
        sink: &mut dyn Write,
    ) -> io::Result<Done<T>> {
        // Buffers go round, since fresh pages cost more than filling them.
        let spare = crossbeam::queue::SegQueue::new();
        let run = |scratch: &mut S, block: &mut Block| {
            let mut output = spare.pop().unwrap_or_default();
            (run(scratch, block, &mut output), output)
        };
        self.run_round(round, WINDOW_A_THREAD[1], scratch, run, |mut output: Vec<u8>| {
            sink.write_all(&output)?;
            output.clear();
            spare.push(output);
            Ok(())
        })
    }

    fn private_stream(&mut self) -> Stream {
        self.stage += 1;
        Stream::new(self.seed, self.stage - 1, 0)
    }

    fn in_pool<R: Send>(&mut self, _phase: &'static str, work: impl FnOnce() -> R + Send) -> R {
        match pool::pool(self.threads()) {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }

    fn cancelled(&mut self) -> bool {
        if self.stopped.is_none() && self.poll() {
            self.stopped = Some(StopPoint { stage: self.stage, blocks: 0 });
        }
        self.stopped.is_some()
    }

    fn expect(&mut self, outlook: Outlook) {
        if self.stopped.is_none() {
            self.watch.expect(outlook);
        }
    }
}
