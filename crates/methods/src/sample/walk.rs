//! Samples from independent replicas of a chain, with burn-in and thinning, and diagnoses them.

use std::io::{self, Write};

use montecount_blocks::{Block, Executor, Outlook, Portable, Round, Tally, memory};
use montecount_statistics::Diagnostics;
use serde::{Deserialize, Serialize};

use super::interleave::Interleaver;
use super::watch::Watch;
use super::{ChainRun, Sampled, Summary, Written};
use crate::rounds::max_round_size;
use crate::{Guarantee, Obstacle, Shortfall};

/// A round's rows are held in memory so that they can be interleaved. Usually they fit in the cache. With
/// wide rows a round still has room for a few draws, up to the maximum.
const USUAL_VALUES_PER_ROUND: u64 = 1 << 16;
const MAX_VALUES_PER_ROUND: u64 = 1 << 23;
const FEW_DRAWS: u64 = 32;
/// An ESS is estimated from at least this many draws of each replica. A run that falls short of it is lengthened with
/// this margin, up to this many times its first length.
const MIN_DRAWS_FOR_ESS: u64 = 40;
const EXTENSION_MARGIN: f64 = 1.15;
const MAX_EXTENSION: u64 = 200;

/// Replicas that move in groups, one in each lane.
pub trait Walk: Sync {
    /// The state of a group.
    type Group: Portable;

    /// Whether its observables are coordinates of the samples that should never stay the same. They are then
    /// summarised.
    const IS_CONTINUOUS: bool = false;

    /// How many replicas a group has.
    fn lanes(&self) -> u64;

    /// How many groups to watch for the diagnostics.
    fn watched_groups(&self) -> u64;

    /// The values in a sample.
    fn width(&self) -> usize;

    /// The counted work of one step of a group.
    fn work(&self) -> f64;

    /// A group after its burn-in, or `None` if it could not be started.
    fn start(&self, block: &mut Block) -> Option<Self::Group>;

    /// Takes this many steps. `None` if cancelled.
    fn advance(&self, group: &mut Self::Group, steps: u64, block: &mut Block) -> Option<()>;

    /// Writes the samples of the first `lanes`. A continuous walk also adds each of their observables to `sums`.
    fn write(
        &self,
        group: &Self::Group,
        lanes: usize,
        written: &mut Written,
        sums: &mut Vec<f64>,
        out: &mut Vec<u8>,
    );

    /// Appends the observables for the diagnostics, each with a value for every lane.
    fn watch(&self, group: &Self::Group, values: &mut Vec<f64>);
}

/// A number of replicas near `usual`. If possible it divides `count`, so that all replicas give equally many
/// samples, and leaves few of a group's `lanes` empty.
pub fn even_replicas(usual: u64, count: u64, lanes: u64) -> u64 {
    let divisors = (usual..=5 * usual / 2).filter(|&replicas| count.is_multiple_of(replicas));
    // Empty lanes are counted in eighths, so that a slight gain does not justify many more burn-ins.
    let empty = |replicas: &u64| 8 * (replicas.next_multiple_of(lanes) - replicas) / replicas;
    divisors.min_by_key(empty).unwrap_or(usual)
}

/// How many samples are wanted.
#[derive(Clone, Copy, Debug)]
pub struct SampleSize {
    /// At least this many.
    pub count: u64,
    /// The least effective sample size of any observable. With it, all replicas give equally many samples.
    pub ess: Option<f64>,
}

impl From<u64> for SampleSize {
    fn from(count: u64) -> Self {
        Self { count, ess: None }
    }
}

/// Writes samples until there are as many as `size` asks for. Returns also what was written, for its counts.
///
/// # Errors
/// Those of `sink`.
pub fn run_walk<W: Walk>(
    executor: &mut impl Executor,
    walk: &W,
    method: &'static str,
    (size, mut chains): (SampleSize, ChainRun),
    sink: &mut dyn Write,
) -> io::Result<(Sampled, Written)> {
    let (mut run, replicas) = (Run::new(walk, method, chains), chains.replicas);
    let watched = walk.watched_groups() * walk.lanes();
    let mut draws = size.count.div_ceil(replicas).max(MIN_DRAWS_FOR_ESS);
    let (most_draws, mut summaries) = (draws.saturating_mul(MAX_EXTENSION), Vec::new());
    let obstacle = loop {
        let (count, watch) = match size.ess {
            Some(_) => (draws * replicas, Watch::of_every_draw(draws, replicas, watched, walk.width())),
            None => (size.count, Watch::new(size.count, chains, watched)),
        };
        if !run.write_up_to(executor, count, &watch, sink)? {
            (chains.diagnostics, summaries) = (None, Vec::new());
            break Some(Shortfall::Stopped);
        } else if run.written.failed {
            break Some(Obstacle::Other("some replicas could not be started").into());
        }
        summaries = run.summarise(executor, &watch);
        chains.diagnostics =
            summaries.iter().filter_map(|summary| summary.diagnostics).reduce(Diagnostics::worse);
        let Some(Diagnostics { r_hat, ess }) = chains.diagnostics else { break None };
        // R-hat² − 1 falls in proportion to the length of the chains.
        let for_r_hat = (r_hat * r_hat - 1.0) / (Diagnostics::MAX_R_HAT.powi(2) - 1.0);
        let needed = for_r_hat.max(size.ess.unwrap_or(0.0) / ess);
        if needed <= 1.0 {
            break None;
        } else if size.ess.is_none() || draws == most_draws {
            let too_slow = Obstacle::Other("the effective sample size hardly grows");
            break Some(if for_r_hat > 1.0 { Obstacle::HighRHat(r_hat) } else { too_slow }.into());
        }
        draws = ((draws as f64 * (EXTENSION_MARGIN * needed).min(4.0)) as u64).min(most_draws);
    };
    summaries.retain(|_| W::IS_CONTINUOUS);
    let sampled = Sampled::new(method, Guarantee::Diagnosed, &run.written, obstacle);
    Ok((Sampled { chains: Some(chains), summaries, ..sampled }, run.written))
}

/// The sum of each observable over the samples.
#[derive(Default, Serialize, Deserialize)]
struct Sums(Vec<f64>);

impl Tally for Sums {
    fn merge(&mut self, next: Self) {
        self.0.resize(self.0.len().max(next.0.len()), 0.0);
        self.0.iter_mut().zip(next.0).for_each(|(sum, more)| *sum += more);
    }
}

/// Replicas that have made some draws, and can make more.
struct Run<'a, W: Walk> {
    walk: &'a W,
    method: &'static str,
    chains: ChainRun,
    groups: Vec<Option<W::Group>>,
    draws: u64,
    traces: Vec<Vec<f64>>,
    written: Written,
    sums: Sums,
}

impl<'a, W: Walk> Run<'a, W> {
    fn new(walk: &'a W, method: &'static str, chains: ChainRun) -> Self {
        let groups = chains.replicas.div_ceil(walk.lanes()).max(walk.watched_groups());
        // Each value of a group takes at least 32 bytes.
        memory::require::<[u8; 32]>(groups as usize * walk.width());
        Self {
            walk,
            method,
            chains,
            groups: (0..groups).map(|_| None).collect(),
            draws: 0,
            traces: vec![Vec::new(); walk.watched_groups() as usize],
            written: Written::default(),
            sums: Sums::default(),
        }
    }

    /// Goes on until `count` samples are written and the `watch` is over. Returns false if the run was stopped.
    fn write_up_to(
        &mut self,
        executor: &mut impl Executor,
        count: u64,
        watch: &Watch,
        sink: &mut dyn Write,
    ) -> io::Result<bool> {
        let (walk, ChainRun { replicas, burn_in, thin, .. }) = (self.walk, self.chains);
        let (lanes, draws) = (walk.lanes(), count.div_ceil(replicas));
        let (group_count, watched_groups) = (self.groups.len() as u64, walk.watched_groups());
        let work_per_draw =
            group_count as f64 * (thin as f64 * walk.work() + 2.0 * (lanes as usize * walk.width()) as f64);
        let [usual, most] = [USUAL_VALUES_PER_ROUND, MAX_VALUES_PER_ROUND]
            .map(|values| values / (replicas * walk.width().max(1) as u64));
        let max_draws = usual.max(most.min(FEW_DRAWS)).clamp(1, max_round_size(work_per_draw, 0));
        let last = draws.max(watch.draws);
        while self.draws < last && !self.written.failed {
            let (first, end) = (self.draws, last.min(self.draws + max_draws));
            let start_work = if first == 0 { group_count as f64 * burn_in as f64 * walk.work() } else { 0.0 };
            executor.expect(Outlook {
                method: self.method,
                trials: (count as f64).into(),
                work: start_work + (last - first) as f64 * work_per_draw,
                interval: None,
            });
            let blocks = if first < draws { group_count } else { watched_groups };
            let round =
                Round { phase: "sampling", blocks, work: start_work + (end - first) as f64 * work_per_draw };
            let run = |group: &mut Option<W::Group>, block: &mut Block, out: &mut Vec<u8>| {
                let (index, mut written, mut sums, mut trace) =
                    (block.index, Written::default(), Vec::new(), Vec::new());
                if first == 0 {
                    *group = walk.start(block);
                }
                for draw in first..end {
                    let watched = index < watched_groups && draw < watch.draws;
                    let wanted = count
                        .saturating_sub(draw * replicas)
                        .min(replicas)
                        .saturating_sub(index * lanes)
                        .min(lanes);
                    group.take_if(|group| {
                        draw > 0 && (watched || wanted > 0) && walk.advance(group, thin, block).is_none()
                    });
                    Interleaver::write_piece(out, |out| {
                        group.iter().for_each(|group| {
                            walk.write(group, wanted as usize, &mut written, &mut sums, out)
                        })
                    });
                    group
                        .iter()
                        .filter(|_| watched && draw % watch.stride == 0)
                        .for_each(|group| walk.watch(group, &mut trace));
                }
                written.failed = group.is_none();
                ((written, Sums(sums)), Vec::from_iter((index < watched_groups).then_some(trace)))
            };
            let mut turns = Interleaver::new(blocks as usize, sink);
            let done = executor.relay(round, &mut self.groups[..blocks as usize], run, &mut turns)?;
            if done.stopped {
                return Ok(false);
            }
            let ((written, sums), traces) = done.tally;
            self.written.merge(written);
            self.sums.merge(sums);
            for (trace, fresh) in self.traces.iter_mut().zip(traces) {
                memory::reserve(trace, fresh.len());
                trace.extend(fresh);
            }
            self.draws = end;
        }
        Ok(true)
    }

    fn summarise(&self, executor: &mut impl Executor, watch: &Watch) -> Vec<Summary> {
        let (traces, lanes) = (&self.traces, self.walk.lanes() as usize);
        let mut summaries = executor.in_pool("diagnosing", || watch.summarise(traces, lanes));
        for (summary, sum) in summaries.iter_mut().zip(&self.sums.0) {
            summary.mean = sum / self.written.rows as f64;
            if summary.deviation == 0.0 {
                // Replicas that never move agree perfectly, and have not mixed at all.
                summary.diagnostics = Some(Diagnostics { r_hat: f64::MAX, ess: 1.0 });
            }
        }
        summaries
    }
}
