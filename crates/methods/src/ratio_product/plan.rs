//! Plans a round. More replicas each cost an exact start, while longer time averages cost sweeps.

use montecount_rng_streams::LANES;
use montecount_statistics::Stake;

use super::bounds::ProductBounds;
use super::pilot::StagePilot;
use crate::ChainOptions;
use crate::rounds::max_round_size;

/// Time averages stop growing once starts are this small a share of the work, so that blocks stay short.
const START_SHARE: f64 = 0.04;
/// Above this relative variance, products are too skewed to plan with.
const MAX_VARIANCE: f64 = 1.0;

/// The next round.
pub(super) struct RoundPlan {
    /// How many observations a replica makes at each stage.
    pub observations: Vec<u64>,
    /// The expected relative variance of a product.
    pub variance: f64,
    pub stakes: [Stake; 2],
    pub work_per_group: f64,
    /// The groups that should finish the job, and those in this round.
    pub groups_needed: f64,
    pub groups: u64,
}

impl RoundPlan {
    pub fn cheapest(pilots: &[StagePilot], products: &ProductBounds, options: &ChainOptions) -> Self {
        let shares: Vec<f64> =
            pilots.iter().map(|pilot| (pilot.variance / pilot.work_per_observation).sqrt()).collect();
        let start_work: f64 = pilots.iter().map(|pilot| pilot.start_work).sum();
        let done = products.bounds[0].total().count / LANES as u64;
        let min_groups =
            options.replicas.unwrap_or(0).div_ceil(LANES as u64).saturating_sub(done).max(done / 16).max(1);
        let mut length = 1.0 / shares.iter().copied().fold(0.0, f64::max);
        let mut best: Option<Self> = None;
        loop {
            let observations =
                shares.iter().map(|share| (share * length).ceil().min(u32::MAX.into()) as u64).collect();
            let plan = Self::with(observations, pilots, products, min_groups, done);
            let usable = plan.variance <= MAX_VARIANCE
                || plan.observations.iter().all(|&count| count == u64::from(u32::MAX));
            let long_enough =
                plan.groups_needed == min_groups as f64 || start_work < START_SHARE * plan.work_per_group;
            if usable && best.as_ref().is_none_or(|best| plan.work() < best.work()) {
                best = Some(plan);
            }
            if let Some(best) = best.take_if(|_| long_enough) {
                return best;
            }
            length *= 1.1;
        }
    }

    fn with(
        observations: Vec<u64>,
        pilots: &[StagePilot],
        products: &ProductBounds,
        min_groups: u64,
        done: u64,
    ) -> Self {
        let stages = || pilots.iter().zip(observations.iter().map(|&count| count as f64));
        let spread: f64 = stages().map(|(pilot, count)| pilot.variance / count).sum();
        let variance = libm::expm1((spread * products.excess_variance).min(100.0));
        let work_per_group =
            stages().map(|(pilot, count)| pilot.start_work + count * pilot.work_per_observation).sum();
        let bets = products.bounds.map(|bound| {
            let mean = if bound.total().sum > 0.0 { bound.total().mean() } else { 1.0 };
            bound.plan(mean, variance * mean * mean, mean / products.leeway())
        });
        let groups_needed =
            (bets[0].trials.max(bets[1].trials) / LANES as f64).ceil().clamp(min_groups as f64, 1e30);
        let groups = (groups_needed as u64).min(max_round_size(work_per_group, done).max(min_groups));
        Self {
            observations,
            variance,
            stakes: bets.map(|bet| bet.stake),
            work_per_group,
            groups_needed,
            groups,
        }
    }

    pub fn work(&self) -> f64 {
        self.work_per_group * self.groups_needed
    }

    pub fn trials_per_group(&self) -> u64 {
        LANES as u64 * self.observations.iter().sum::<u64>()
    }
}
