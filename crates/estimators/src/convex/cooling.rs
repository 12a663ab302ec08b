//! The integral of a function over a body, and so its volume, as a product of ratios.
//!
//! This is Gaussian cooling. Each replica starts from an exact sample of a Gaussian truncated to the body,
//! and estimates that Gaussian's mass. It then flattens the Gaussian step by step, multiplying the density
//! ratios at its current point. However slowly the walk mixes, the product is unbiased for the volume (Neal's
//! annealed importance sampling).

use std::f64::consts::TAU;

use montecount_blocks::{Block, Executor, Moments, Outlook, Round, Wide};
use montecount_chains::convex::{Across, Affine, Group, REPLICAS, Walker};
use montecount_methods::rounds::max_round_size;
use montecount_methods::stopping::{Sequential, run_until_met};
use montecount_methods::{DiagnosedMean, Estimate, Goal, Obstacle, Shortfall};
use montecount_rng_streams::Stream;
use montecount_rng_streams::simd::vectorized;

use super::rounding::Rounded;

const METHOD: &str = "gaussian-cooling";
/// The share of the first Gaussian that should lie in the body, and the tries that measure it.
const FIRST_MASS: f64 = 0.25;
const TRIES: usize = 64;
/// The target variance of a log weight. Well below 1, weights are close enough to normal to average.
const VARIANCE: f64 = 0.25;
const MIN_GROUPS: u64 = 4;
/// Weights with a larger relative variance have tails that the sample variance does not reveal.
const MAX_VARIANCE: f64 = 1.0;

/// Averages a function over a group's path once it is uniform; 1 for a volume.
pub(super) type Average<'a> =
    &'a (dyn Fn(&mut Group, &dyn Walker, u64, &mut Block) -> Result<Across, String> + Sync);

struct Cooling<'a> {
    rounded: &'a Rounded,
    walker: Box<dyn Walker + 'a>,
    first_precision: f64,
    /// The precision of a Gaussian under which |y|² varies as much as it does in the uniform body.
    stiffness: f64,
}

/// The estimate, or the first fault of `average`.
pub(super) fn estimate(
    executor: &mut impl Executor,
    (rounded, unit_volume): (&Rounded, Wide),
    goal: &Goal,
    replicas: Option<u64>,
    average: Option<Average>,
) -> Result<Estimate, String> {
    let dimension = rounded.frame.dimension() as f64;
    let first_precision = first_precision(executor, &rounded.slacks);
    let cooling = Cooling {
        rounded,
        walker: rounded.walker(),
        first_precision,
        stiffness: (2.0 * dimension).sqrt() / rounded.radial_spread,
    };
    let gaussian =
        unit_volume * Wide::exp(rounded.frame.ln_scale + dimension / 2.0 * libm::log(TAU / first_precision));
    let length = (dimension / 2.0).sqrt() * libm::log1p(first_precision / cooling.stiffness);
    let steps = (length * length * rounded.memory / (2.0 * VARIANCE)).ceil().max(4.0 * rounded.memory) as u64;

    let min_groups = MIN_GROUPS.max(replicas.unwrap_or(0).div_ceil(REPLICAS as u64));
    let run = CoolingRun {
        cooling,
        average,
        goal,
        gaussian,
        steps,
        max_steps: 1e3 * (1.0 + length * length) * rounded.memory,
        min_groups,
        groups_needed: min_groups,
        mean: DiagnosedMean::new(METHOD, goal),
        weights: Moments::default(),
        ln_unit: None,
    };
    run_until_met(executor, run)
}

struct CoolingRun<'a> {
    cooling: Cooling<'a>,
    average: Option<Average<'a>>,
    goal: &'a Goal,
    /// The integral of the first Gaussian over all of space.
    gaussian: Wide,
    /// The steps of a replica's path. They are raised until the weights vary little.
    steps: u64,
    max_steps: f64,
    min_groups: u64,
    groups_needed: u64,
    mean: DiagnosedMean,
    /// The importance weights, in units of e^`ln_unit`.
    weights: Moments,
    ln_unit: Option<f64>,
}

impl CoolingRun<'_> {
    fn work_per_group(&self) -> f64 {
        let slacks = &self.cooling.rounded.slacks;
        (TRIES * (60 * slacks.dimension + 4 * slacks.rows.items().len())) as f64
            + self.steps as f64 * self.cooling.walker.work()
    }
}

impl Sequential for CoolingRun<'_> {
    /// The number of groups.
    type Plan = u64;
    type Error = String;

    fn plan(&self) -> (u64, Outlook) {
        let (needed, work) = (self.groups_needed, self.work_per_group());
        let groups = needed.min(max_round_size(work, self.mean.count() / REPLICAS as u64).max(16));
        (groups, self.mean.outlook(needed * REPLICAS as u64, needed as f64 * work))
    }

    fn run(&mut self, executor: &mut impl Executor, &groups: &u64) -> Result<bool, String> {
        let round = Round { phase: "sampling", blocks: groups, work: groups as f64 * self.work_per_group() };
        let done = executor.reduce(
            round,
            || (),
            |(), block| {
                let (mut group, ln_weights) = self.cooling.run(self.steps, block);
                let values = match self.average {
                    Some(average) => average(&mut group, &*self.cooling.walker, self.steps, block),
                    None => Ok([1.0; REPLICAS]),
                };
                vec![values.map(|values| (ln_weights, values))]
            },
        );
        let paths = done.tally.into_iter().collect::<Result<Vec<_>, _>>()?;
        if let Some(highest) = paths.iter().flat_map(|(ln_weights, _)| *ln_weights).reduce(f64::max) {
            let unit = *self.ln_unit.get_or_insert(highest.max(-1e6));
            for (ln_weight, value) in
                paths.into_iter().flat_map(|(ln_weights, values)| ln_weights.into_iter().zip(values))
            {
                self.weights.push(libm::exp(ln_weight - unit));
                self.mean.interval.push(libm::exp(ln_weight - unit) * value);
            }
            self.mean.unit = self.gaussian * Wide::exp(unit);
        }
        Ok(done.stopped)
    }

    fn assess(&mut self, &groups: &u64, stopped: bool) -> Estimate {
        let is_tame = self.weights.variance() < MAX_VARIANCE * self.weights.mean() * self.weights.mean();
        if stopped && is_tame && self.mean.count() >= 32 {
            return self.mean.answer();
        } else if stopped {
            return self.mean.unknown(Shortfall::Stopped);
        } else if !is_tame && self.steps as f64 > self.max_steps {
            return self.mean.unknown(Obstacle::Other("the replicas' products vary too much to be averaged"));
        } else if !is_tame {
            self.steps *= 4;
            self.groups_needed = self.min_groups;
            (self.mean, self.weights, self.ln_unit) =
                (DiagnosedMean::new(METHOD, self.goal), Moments::default(), None);
            return self.mean.unknown(Shortfall::Stopped);
        }
        let answer = self.mean.answer();
        if answer.shortfall.is_none() && groups == self.groups_needed {
            return answer;
        } else if let Some(answer) = self.mean.stuck_at_zero(self.work_per_group() / REPLICAS as f64) {
            return answer;
        }
        let needed =
            self.mean.more_needed().div_ceil(REPLICAS as u64).max(self.groups_needed - groups).max(2);
        // There are few groups, so an odd number of them would leave threads idle during the last.
        self.groups_needed = needed.next_multiple_of(2);
        answer.falling_short(Shortfall::Stopped)
    }
}

/// A group at Gaussian points with this standard deviation. They may lie outside the body.
#[inline(always)]
fn gaussian_points(slacks: &Affine, spread: f64, stream: &mut Stream) -> Group {
    let mut normals = vec![[0.0; REPLICAS]; slacks.dimension];
    stream.fill_normal(normals.as_flattened_mut());
    Group::new(
        slacks,
        normals.iter().map(|normals| normals.map(|normal| spread * f64::from(normal))).collect(),
    )
}

/// The precision of a Gaussian of which about [`FIRST_MASS`] lies in the body.
fn first_precision(executor: &mut impl Executor, slacks: &Affine) -> f64 {
    let (mut stream, mut overshoots) = (executor.private_stream(), Vec::new());
    for _ in 0..16 {
        let group = gaussian_points(slacks, 1.0, &mut stream);
        let overshoot = |replica: usize| {
            group
                .slacks
                .iter()
                .zip(&slacks.offsets)
                .map(|(slack, offset)| 1.0 - slack[replica] / offset)
                .fold(0.0, f64::max)
        };
        overshoots.extend((0..REPLICAS).map(overshoot));
    }
    overshoots.sort_by(f64::total_cmp);
    overshoots[(FIRST_MASS * overshoots.len() as f64) as usize].powi(2).max(1.0)
}

impl Cooling<'_> {
    /// A group at the end of its annealing paths, and the logarithms of the importance weights.
    fn run(&self, steps: u64, block: &mut Block) -> (Group, Across) {
        let slacks = &self.rounded.slacks;
        let (mut points, mut inside) = (vec![[0.0; REPLICAS]; slacks.dimension], [0.0; REPLICAS]);
        vectorized(
            #[inline(always)]
            || {
                for _ in 0..TRIES {
                    let tried =
                        gaussian_points(slacks, self.first_precision.sqrt().recip(), &mut block.stream);
                    for replica in
                        (0..REPLICAS).filter(|&replica| tried.slacks.iter().all(|slack| slack[replica] > 0.0))
                    {
                        inside[replica] += 1.0;
                        points
                            .iter_mut()
                            .zip(&tried.points)
                            .for_each(|(kept, tried)| kept[replica] = tried[replica]);
                    }
                }
            },
        );
        let (mut group, mut ln_weights) = (
            Group::new(slacks, points),
            inside.map(|inside: f64| libm::log(inside / TRIES as f64).max(-1e9)),
        );
        // The spread of |y|² falls as 1/(precision + stiffness), so equal ratios of that sum are equal steps.
        let ratio = libm::exp(-libm::log1p(self.first_precision / self.stiffness) / steps as f64);
        let mut precision = self.first_precision;
        for left in (0..steps).rev().take_while(|left| !left.is_multiple_of(16) || !(block.cancelled)()) {
            let next = if left == 0 {
                0.0
            } else {
                ((precision + self.stiffness) * ratio - self.stiffness).max(0.0)
            };
            ln_weights
                .iter_mut()
                .zip(group.squared_norms())
                .for_each(|(ln_weight, norm)| *ln_weight += (precision - next) * norm / 2.0);
            precision = next;
            self.walker.step(&mut group, precision, &mut block.stream);
        }
        (group, ln_weights)
    }
}
