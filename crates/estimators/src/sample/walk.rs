//! Samples from independent replicas of a chain, with burn-in and thinning, and diagnoses them.

use std::io::{self, Write};

use montecount_blocks::{Block, Executor, Outlook, Portable, Round, Tally};
use montecount_chains::Diagnostics;

use super::{ChainRun, Sampled, Written};
use crate::mean::longest_round;
use crate::{Guarantee, Shortfall};

/// A round's rows are held in memory, to be written in turns. They have the first number of values, which
/// stays in cache, or up to the second if that is what a few draws take.
const VALUES_A_ROUND: [u64; 2] = [1 << 16, 1 << 23];
const FEW_DRAWS: u64 = 32;
/// Replicas are watched for at least this many draws, and for four burn-ins, even if fewer are written:
/// R-hat says little of short chains.
const FEWEST_WATCHED: u64 = 32;
/// The most values of one quantity that are kept for the diagnostics.
const MOST_WATCHED: u64 = 1 << 17;

/// Replicas that move in groups, one in each lane.
pub(crate) trait Walk: Sync {
    type Group: Portable;

    fn lanes(&self) -> u64;

    /// How many groups to watch for the diagnostics.
    fn watched_groups(&self) -> u64;

    /// The values in a sample.
    fn width(&self) -> usize;

    /// The counted work of one step of a group.
    fn work(&self) -> f64;

    /// A group after its burn-in; `None` if it cannot be had.
    fn start(&self, block: &mut Block) -> Option<Self::Group>;

    fn advance(&self, group: &mut Self::Group, steps: u64, block: &mut Block) -> Option<()>;

    /// Writes the samples of the first `lanes`.
    fn write(&self, group: &Self::Group, lanes: usize, written: &mut Written, out: &mut Vec<u8>);

    /// Appends the watched quantities, each with a value for every lane.
    fn watch(&self, group: &Self::Group, values: &mut Vec<f64>);
}

/// About `usual` replicas, and if possible a number that gives each as many of `count` samples and fills its
/// `lanes`.
pub(crate) fn even_replicas(usual: u64, count: u64, lanes: u64) -> u64 {
    let divisors = (usual..=5 * usual / 2).filter(|&replicas| count.is_multiple_of(replicas));
    // Fill is counted in eighths, so that a slightly better one does not bring many more replicas to burn in.
    let empty = |replicas: &u64| 8 * (replicas.next_multiple_of(lanes) - replicas) / replicas;
    divisors.min_by_key(empty).unwrap_or(usual)
}

/// Writes `count` samples. Returns also what was written, for its counts.
pub(crate) fn run<W: Walk>(
    executor: &mut impl Executor,
    walk: &W,
    method: &'static str,
    (count, mut chains): (u64, ChainRun),
    sink: &mut dyn Write,
) -> io::Result<(Sampled, Written)> {
    let ChainRun { replicas, burn_in, thin, .. } = chains;
    let (lanes, draws) = (walk.lanes(), count.div_ceil(replicas));
    let watched_groups = walk.watched_groups();
    let watched_draws = draws.max(FEWEST_WATCHED).max(burn_in.saturating_mul(4) / thin);
    // Ranking a value costs many times more than drawing it, so a long run is diagnosed by its start.
    let kept_draws = ((count / 64).clamp(4096, MOST_WATCHED) / (watched_groups * lanes)).max(FEWEST_WATCHED);
    // The diagnostics are of the first samples as written, unless those span too short a time.
    let stride = (burn_in.saturating_mul(4) / thin).div_ceil(kept_draws).max(1);
    let watched_draws = watched_draws.min(kept_draws * stride);
    let group_count = replicas.div_ceil(lanes).max(watched_groups);
    let work_a_draw =
        group_count as f64 * (thin as f64 * walk.work() + 2.0 * (lanes as usize * walk.width()) as f64);
    let [usual, most] = VALUES_A_ROUND.map(|values| values / (replicas * walk.width().max(1) as u64));
    let most_draws = usual.max(most.min(FEW_DRAWS)).clamp(1, longest_round(work_a_draw, 0));

    let (mut groups, mut traces) = (
        Vec::from_iter((0..group_count).map(|_| None::<W::Group>)),
        vec![Vec::new(); watched_groups as usize],
    );
    let (mut written, mut first, mut stopped) = (Written::default(), 0, false);
    let last = draws.max(watched_draws);
    while first < last && !stopped && !written.failed {
        let end = last.min(first + most_draws);
        let start_work = if first == 0 { group_count as f64 * burn_in as f64 * walk.work() } else { 0.0 };
        executor.expect(Outlook {
            method,
            trials: (count as f64).into(),
            work: start_work + (last - first) as f64 * work_a_draw,
            interval: None,
        });
        let blocks = if first < draws { group_count } else { watched_groups };
        let round =
            Round { phase: "sampling", blocks, work: start_work + (end - first) as f64 * work_a_draw };
        let run = |group: &mut Option<W::Group>, block: &mut Block, out: &mut Vec<u8>| {
            let (index, mut written, mut trace) = (block.index, Written::default(), Vec::new());
            if first == 0 {
                *group = walk.start(block);
            }
            for draw in first..end {
                let watched = index < watched_groups && draw < watched_draws;
                let wanted = count
                    .saturating_sub(draw * replicas)
                    .min(replicas)
                    .saturating_sub(index * lanes)
                    .min(lanes);
                group.take_if(|group| {
                    draw > 0 && (watched || wanted > 0) && walk.advance(group, thin, block).is_none()
                });
                Turns::write_piece(out, |out| {
                    group.iter().for_each(|group| walk.write(group, wanted as usize, &mut written, out))
                });
                group
                    .iter()
                    .filter(|_| watched && draw % stride == 0)
                    .for_each(|group| walk.watch(group, &mut trace));
            }
            written.failed = group.is_none();
            (written, Vec::from_iter((index < watched_groups).then_some(trace)))
        };
        let mut turns = Turns { blocks: Vec::new(), expected: blocks as usize, sink };
        let done = executor.relay(round, &mut groups[..blocks as usize], run, &mut turns)?;
        stopped = done.stopped;
        if !stopped {
            written.merge(done.tally.0);
            traces.iter_mut().zip(done.tally.1).for_each(|(trace, fresh)| trace.extend(fresh));
        }
        first = end;
    }

    let kept = watched_draws.div_ceil(stride) as usize;
    let finished = !stopped && !written.failed;
    chains.diagnostics = finished.then(|| diagnose(&traces, lanes as usize, kept)).flatten().map(
        |Diagnostics { r_hat, ess }| {
            let share = ess / (kept as u64 * stride * watched_groups * lanes) as f64;
            // However slow the chain, different replicas are independent.
            Diagnostics {
                r_hat,
                ess: (share * count as f64).max(if r_hat <= Diagnostics::HIGHEST_R_HAT {
                    replicas as f64
                } else {
                    0.0
                }),
            }
        },
    );
    let shortfall = match chains.diagnostics {
        Some(Diagnostics { r_hat, .. }) if r_hat > Diagnostics::HIGHEST_R_HAT => {
            Some(Shortfall::OutOfReach(format!(
                "R-hat is {r_hat:.3}, so the replicas have not mixed and the samples cannot be trusted; a longer --burn-in and --thin may help"
            )))
        }
        _ if written.failed => Some(Shortfall::OutOfReach("some replicas could not be started".into())),
        _ => stopped.then_some(Shortfall::Stopped),
    };
    Ok((
        Sampled { chains: Some(chains), ..Sampled::new(method, Guarantee::Diagnosed, &written, shortfall) },
        written,
    ))
}

/// Each trace holds, draw after draw, each quantity in each lane.
fn diagnose(traces: &[Vec<f64>], lanes: usize, draws: usize) -> Option<Diagnostics> {
    let a_draw = traces[0].len() / draws;
    let of_quantity = |first: usize| {
        let chains = traces
            .iter()
            .flat_map(|trace| (first..first + lanes).flat_map(|place| trace[place..].iter().step_by(a_draw)));
        chains.copied().collect()
    };
    Diagnostics::worst_of((0..a_draw).step_by(lanes).map(of_quantity), traces.len() * lanes)
}

/// Gathers a round's blocks, each a run of pieces with their lengths, and writes a piece of each in turn.
struct Turns<'a> {
    blocks: Vec<Vec<u8>>,
    expected: usize,
    sink: &'a mut dyn Write,
}

impl Turns<'_> {
    fn write_piece(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
        let start = out.len();
        out.extend(0usize.to_ne_bytes());
        write(out);
        let length = (out.len() - start - size_of::<usize>()).to_ne_bytes();
        out[start..][..length.len()].copy_from_slice(&length);
    }
}

impl Write for Turns<'_> {
    fn write(&mut self, block: &[u8]) -> io::Result<usize> {
        self.blocks.push(block.to_vec());
        if self.blocks.len() == self.expected {
            let mut rests: Vec<&[u8]> = self.blocks.iter().map(Vec::as_slice).collect();
            for turn in (0..rests.len()).cycle() {
                let Some((length, rest)) = rests[turn].split_first_chunk() else { break };
                let piece;
                (piece, rests[turn]) = rest.split_at(usize::from_ne_bytes(*length));
                self.sink.write_all(piece)?;
            }
        }
        Ok(block.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.flush()
    }
}
