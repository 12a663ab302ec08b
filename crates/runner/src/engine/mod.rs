//! The executor behind every job: threads, ranks, checkpoints, progress, profiles and time limits.

mod batch;
mod ledger;
mod pool;
mod profile;
mod round;
mod watch;

use std::io::{self, Write};
use std::time::{Duration, Instant};

use montecount_blocks::{Block, Done, Executor, Outlook, Portable, Round, Tally};
use montecount_rng_streams::Stream;
pub(crate) use pool::{Desk, Finished, available_threads};
use profile::Profile;
use serde::{Deserialize, Serialize};
pub use watch::{Controls, Progress};
use watch::{Halt, Watch};

use crate::checkpoint::Checkpoint;
use crate::report::{Table, table};
use crate::{Error, Ranks};

/// Where a run was stopped: it used this many blocks of the round at this stage, and none later.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct StopPoint {
    pub stage: u64,
    pub blocks: u64,
    /// How often it had been told between rounds to go on.
    #[serde(default)]
    pub polls: u64,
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
    polls: u64,
    /// Whether the last round was a relay.
    relaying: bool,
    threads: Option<usize>,
    ranks: Option<&'a Ranks>,
    halt: Halt<'a>,
    watch: Watch<'a>,
    profile: Option<Profile>,
    pub(crate) checkpoint: Option<Checkpoint>,
    /// Where an earlier run was stopped, if this one is to stop there too.
    replayed_stop: Option<StopPoint>,
    stopped: Option<StopPoint>,
    /// What went wrong with the checkpoint. To the estimator it is a stop like any other.
    failure: Option<Error>,
}

impl<'a> Engine<'a> {
    /// An engine on all the threads that the process may use.
    pub fn new(seed: u64) -> Self {
        Self::with_controls(seed, Controls::default())
    }

    /// The same, for a caller that shows progress or may interrupt it.
    pub fn with_controls(seed: u64, controls: Controls<'a>) -> Self {
        Self {
            seed,
            stage: 0,
            polls: 0,
            relaying: false,
            threads: None,
            ranks: None,
            halt: Halt { interrupt: controls.interrupt, deadline: None, seen: false.into() },
            watch: Watch::new(controls.on_progress),
            profile: None,
            checkpoint: None,
            replayed_stop: None,
            stopped: None,
            failure: None,
        }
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

    pub(crate) fn with_ranks(self, ranks: &'a Ranks) -> Self {
        Self { ranks: Some(ranks), threads: Some(ranks.default_threads()), ..self }
    }

    /// Takes the settings that only the rank that leads a job has.
    pub(crate) fn prepare(&mut self, dry_run: bool, profiled: bool, stop: Option<StopPoint>) {
        (self.watch.dry_run, self.replayed_stop) = (dry_run, stop);
        self.profile = profiled.then(|| Profile::new(self.watch.began));
    }

    pub(crate) fn note_reading(&mut self, began: Instant) {
        self.profile.iter_mut().for_each(|profile| _ = profile.span("reading", began, false));
    }

    fn threads(&self) -> usize {
        self.threads.unwrap_or_else(available_threads)
    }

    pub(crate) fn progress(&self) -> Progress {
        self.watch.progress()
    }

    pub(crate) fn stop_point(&self) -> Option<StopPoint> {
        self.stopped
    }

    /// Whether it was stopped, and a checkpoint will take it further.
    pub(crate) fn will_resume(&self) -> bool {
        self.stopped.is_some() && self.checkpoint.is_some()
    }

    pub(crate) fn was_interrupted(&self) -> bool {
        self.stopped.is_some() && self.halt.is_interrupted()
    }

    fn fail(&mut self, error: Error) {
        self.failure.get_or_insert(error);
        self.halt.latch();
    }

    pub(crate) fn take_failure(&mut self) -> Result<(), Error> {
        self.failure.take().map_or(Ok(()), Err)
    }

    /// Its part of a report's `run`.
    pub(crate) fn describe(&mut self) -> Table {
        let threads = self.ranks.map_or_else(|| vec![self.threads()], Ranks::threads);
        let mut run = table! { "threads": threads.iter().sum::<usize>(), "seconds": self.watch.began.elapsed().as_secs_f64() };
        run.extend(self.ranks.map(|_| ("ranks".into(), threads.len().into())));
        run.extend(self.checkpoint.iter().flat_map(
            |saved| table! { "resumed": saved.resumed, "checkpoint_seconds": saved.cost.as_secs_f64() },
        ));
        run.extend(
            self.profile.take().map(|profile| ("profile".into(), profile.into_table(&threads).into())),
        );
        run
    }
}

/// Whether the run is being stopped, for the thread that runs the estimator.
fn poll(halt: &Halt, watch: &Watch, ranks: Option<&Ranks>) -> bool {
    if watch.tick() || ranks.is_some_and(Ranks::is_halted) {
        halt.latch();
    }
    halt.is_due()
}

impl Executor for Engine<'_> {
    fn reduce<S, T: Tally>(
        &mut self,
        round: Round,
        scratch: impl Fn() -> S + Sync,
        run: impl Fn(&mut S, &mut Block) -> T + Sync,
    ) -> Done<T> {
        let done =
            self.run_round(round, (&mut [(); 0], None), scratch, |scratch, _, block, _| run(scratch, block));
        done.expect("only a sink can fail")
    }

    fn advance<R: Portable, T: Tally>(
        &mut self,
        round: Round,
        replicas: &mut [R],
        run: impl Fn(&mut R, &mut Block) -> T + Sync,
    ) -> Done<T> {
        let done = self.run_round(
            round,
            (replicas, None),
            || (),
            |(), own, block, _| run(own.expect("each block has its replicas"), block),
        );
        done.expect("only a sink can fail")
    }

    fn stream<S, T: Tally>(
        &mut self,
        round: Round,
        scratch: impl Fn() -> S + Sync,
        run: impl Fn(&mut S, &mut Block, &mut Vec<u8>) -> T + Sync,
        sink: &mut dyn Write,
    ) -> io::Result<Done<T>> {
        self.run_round(round, (&mut [(); 0], Some(sink)), scratch, |scratch, _, block, out| {
            run(scratch, block, out)
        })
    }

    fn relay<R: Portable, T: Tally>(
        &mut self,
        round: Round,
        replicas: &mut [R],
        run: impl Fn(&mut R, &mut Block, &mut Vec<u8>) -> T + Sync,
        sink: &mut dyn Write,
    ) -> io::Result<Done<T>> {
        self.run_round(
            round,
            (replicas, Some(sink)),
            || (),
            |(), own, block, out| run(own.expect("each block has its replicas"), block, out),
        )
    }

    fn private_stream(&mut self) -> Stream {
        self.stage += 1;
        Stream::new(self.seed, self.stage - 1, 0)
    }

    fn in_pool<R: Send>(&mut self, phase: &'static str, work: impl FnOnce() -> R + Send) -> R {
        let began = Instant::now();
        self.watch.phase = phase;
        let result = match pool::pool(self.threads()) {
            Some(pool) => pool.install(work),
            None => work(),
        };
        self.profile.iter_mut().for_each(|profile| _ = profile.span(phase, began, true));
        result
    }

    fn cancelled(&mut self) -> bool {
        if self.stopped.is_some() {
            return true;
        }
        let here = StopPoint { stage: self.stage, blocks: 0, polls: self.polls };
        let own = self.replayed_stop == Some(here) || poll(&self.halt, &self.watch, None);
        if !self.ranks.map_or(own, |ranks| ranks.agree(own)) {
            self.polls += 1;
            return false;
        }
        self.stopped = Some(here);
        if let Some(Err(error)) = self.checkpoint.as_mut().map(Checkpoint::save) {
            self.fail(error);
        }
        true
    }

    fn expect(&mut self, outlook: Outlook) {
        if self.stopped.is_none() {
            self.profile
                .iter_mut()
                .zip(outlook.interval)
                .for_each(|(profile, interval)| profile.interval(interval));
            self.watch.expect(outlook);
        }
    }
}
