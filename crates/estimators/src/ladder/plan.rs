//! Weighs more replicas, which each cost a start, against longer averages.

use montecount_rng_streams::LANES;

use super::survey::Survey;
use super::{ChainOptions, Climb};
use crate::confidence::Stake;
use crate::rounds::longest_round;

/// Averages grow no longer once starts are this small a share of the work, so that blocks stay short.
const START_SHARE: f64 = 0.04;
/// Above this relative variance, products are too skewed to plan with.
const HIGHEST_VARIANCE: f64 = 1.0;

/// The next round.
pub(super) struct Effort {
    /// How many observations a replica makes at each rung.
    pub observations: Vec<u64>,
    /// The expected relative variance of a product.
    pub variance: f64,
    pub stakes: [Stake; 2],
    pub work_a_group: f64,
    /// The groups that should finish the job, and those in this round.
    pub groups_needed: f64,
    pub groups: u64,
}

impl Effort {
    pub fn cheapest(surveys: &[Survey], climb: &Climb, options: &ChainOptions) -> Self {
        let shares: Vec<f64> =
            surveys.iter().map(|survey| (survey.variance / survey.work_an_observation).sqrt()).collect();
        let start_work: f64 = surveys.iter().map(|survey| survey.start_work).sum();
        let done = climb.bounds[0].total().count / LANES as u64;
        let fewest =
            options.replicas.unwrap_or(0).div_ceil(LANES as u64).saturating_sub(done).max(done / 16).max(1);
        let mut length = 1.0 / shares.iter().copied().fold(0.0, f64::max);
        let mut best: Option<Self> = None;
        loop {
            let observations =
                shares.iter().map(|share| (share * length).ceil().min(u32::MAX.into()) as u64).collect();
            let effort = Self::with(observations, surveys, climb, fewest, done);
            let usable = effort.variance <= HIGHEST_VARIANCE
                || effort.observations.iter().all(|&count| count == u32::MAX.into());
            let long_enough =
                effort.groups_needed == fewest as f64 || start_work < START_SHARE * effort.work_a_group;
            if usable && best.as_ref().is_none_or(|best| effort.work() < best.work()) {
                best = Some(effort);
            }
            if let Some(best) = best.take_if(|_| long_enough) {
                return best;
            }
            length *= 1.1;
        }
    }

    fn with(observations: Vec<u64>, surveys: &[Survey], climb: &Climb, fewest: u64, done: u64) -> Self {
        let rungs = || surveys.iter().zip(observations.iter().map(|&count| count as f64));
        let spread: f64 = rungs().map(|(survey, count)| survey.variance / count).sum();
        let variance = libm::expm1((spread * climb.excess_variance).min(100.0));
        let work_a_group =
            rungs().map(|(survey, count)| survey.start_work + count * survey.work_an_observation).sum();
        let plans = climb.bounds.map(|bound| {
            let mean = if bound.total().sum > 0.0 { bound.total().mean() } else { 1.0 };
            bound.plan(mean, variance * mean * mean, mean / climb.leeway())
        });
        let groups_needed = (plans[0].1.max(plans[1].1) / LANES as f64).ceil().clamp(fewest as f64, 1e30);
        let groups = (groups_needed as u64).min(longest_round(work_a_group, done).max(fewest));
        Self { observations, variance, stakes: plans.map(|plan| plan.0), work_a_group, groups_needed, groups }
    }

    fn work(&self) -> f64 {
        self.work_a_group * self.groups_needed
    }

    pub fn trials_a_group(&self) -> u64 {
        LANES as u64 * self.observations.iter().sum::<u64>()
    }
}
