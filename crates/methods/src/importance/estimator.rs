//! Plans rounds of forward and conditional runs, until the two bounds are close enough.

use std::convert::Infallible;

use montecount_blocks::{Block, Executor, Moments, Outlook, Round, Tally, Wide};
use montecount_chains::{Kernel, Replicas};
use montecount_rng_streams::LANES;
use montecount_statistics::{BettingLowerBound, Stake};
use serde::{Deserialize, Serialize};

use super::Proposal;
use super::pilot::Pilot;
use super::smc::{Condition, Design, Particles};
use crate::rounds::{BlockSplit, max_round_size, pilot};
use crate::stopping::{Sequential, run_until_met};
use crate::{DiagnosedMean, Estimate, Goal, Obstacle, Shortfall, allow_for_rounding};

const METHOD: &str = "importance-sampling";
/// Above this relative variance, the estimates of runs are too skewed to plan with or to diagnose.
const MAX_VARIANCE: f64 = 1.5;
/// A diagnosed answer rests on at least this many runs, whose relative variance should be this small.
const MIN_DIAGNOSED_RUNS: f64 = 64.0;
const DIAGNOSED_VARIANCE: f64 = 0.1;
/// A round has this many times the runs that should be enough, since a further one needs new exact samples.
const MARGIN: f64 = 1.2;
/// Blocks draw their own exact samples. There are more of them while that is at most this share of the work.
const EXACT_SAMPLING_SHARE: f64 = 0.25;
/// If the bounds have not closed in after this many times the planned work, and this much work, they never will.
const MAX_OVERRUN: f64 = 20.0;
const MIN_WORK_TO_GIVE_UP: f64 = 2e9;
/// The two sides are compared once each has this many runs, with an allowance of this many standard errors.
const MIN_RUNS_TO_COMPARE: u64 = 200;
const STANDARD_ERRORS: f64 = 3.0;
/// The work for a lower bound on its own, if the goal cannot be met anyway.
const LOWER_BOUND_WORK: f64 = 2e9;

/// A source of exact samples: coupling from the past, with an independent replica in each lane of `kernel`.
#[derive(Clone, Copy)]
pub struct ExactSamples<'a> {
    /// A kernel whose stationary distribution is the model's.
    pub kernel: &'a dyn Kernel,
    /// The sweeps of the first try.
    pub epoch: u64,
}

impl ExactSamples<'_> {
    fn work(&self) -> f64 {
        1.5 * self.epoch as f64 * self.kernel.work()
    }
}

/// A proposal whose weights have been measured by a pilot.
pub struct ImportanceSampler<P> {
    proposal: P,
    pilot: Pilot,
}

impl<P: Proposal> ImportanceSampler<P> {
    /// Runs the pilot.
    ///
    /// # Errors
    /// If the run is stopped.
    pub fn new(executor: &mut impl Executor, proposal: P) -> Result<Self, Shortfall> {
        Ok(Self {
            pilot: pilot(executor, |block| Pilot::run(&proposal, block))?.ok_or(Shortfall::Stopped)?,
            proposal,
        })
    }

    /// Its proposal.
    pub fn proposal(&self) -> &P {
        &self.proposal
    }

    /// The work that the runs for a proved answer should take. It is infinite if the weights vary too much.
    pub fn projected_work(&self, goal: &Goal) -> f64 {
        let run = self.run([Wide::ZERO, self.pilot.unit], goal, Purpose::LowerBound);
        if self.pilot.variance(LANES, 1.0) > MAX_VARIANCE {
            f64::INFINITY
        } else {
            2.0 * run.plan_side(FORWARD).work
        }
    }

    /// A proved estimate of Z, which is `known` to lie between two bounds.
    pub fn prove(
        &self,
        executor: &mut impl Executor,
        exact: ExactSamples,
        known: [Wide; 2],
        goal: &Goal,
    ) -> Estimate {
        let Ok(answer) = run_until_met(executor, self.run(known, goal, Purpose::Proof(exact)));
        answer
    }

    /// A diagnosed estimate, from the variance of forward runs alone. It misses any mass that the proposal does.
    pub fn diagnose(&self, executor: &mut impl Executor, known: [Wide; 2], goal: &Goal) -> Estimate {
        let Ok(answer) = run_until_met(executor, self.run(known, goal, Purpose::Diagnosis));
        answer
    }

    /// An unmet answer with a proved lower bound, for a model that has no exact samples for this `reason`.
    pub fn bound_below(
        &self,
        executor: &mut impl Executor,
        known: [Wide; 2],
        goal: &Goal,
        reason: Shortfall,
    ) -> Estimate {
        let Ok(answer) = run_until_met(executor, self.run(known, goal, Purpose::LowerBound));
        if answer.shortfall == Some(Shortfall::Stopped) { answer } else { answer.falling_short(reason) }
    }

    fn run<'a>(&'a self, known: [Wide; 2], goal: &Goal, purpose: Purpose<'a>) -> Runs<'a> {
        let mut diagnosed = DiagnosedMean::new(METHOD, goal);
        diagnosed.unit = self.pilot.unit;
        Runs {
            proposal: &self.proposal,
            pilot: &self.pilot,
            purpose,
            known,
            epsilon: goal.epsilon,
            bounds: [BettingLowerBound::new(goal.ln_inv_delta()); 2],
            diagnosed,
            excess_variance: [1.2; 2],
            particles: 0,
            work_spent: 0.0,
            work_planned: None,
            uncoupled: false,
        }
    }
}

#[derive(Clone, Copy)]
enum Purpose<'a> {
    Proof(ExactSamples<'a>),
    Diagnosis,
    LowerBound,
}

/// The two sides: forward runs estimate Z, and conditional runs 1/Z.
const FORWARD: usize = 0;
const CONDITIONAL: usize = 1;

/// The estimates of one side, in the pilot's unit.
#[derive(Default, Serialize, Deserialize)]
struct Estimates {
    moments: Moments,
    largest: f64,
    /// Whether some block found no exact sample. Later blocks are then left out.
    uncoupled: bool,
}

impl Tally for Estimates {
    fn merge(&mut self, next: Self) {
        self.uncoupled |= next.uncoupled;
        if !self.uncoupled {
            self.moments.merge(next.moments);
            self.largest = self.largest.max(next.largest);
        }
    }
}

#[derive(Clone, Copy)]
struct SidePlan {
    design: Design,
    stake: Stake,
    variance: f64,
    blocks: u64,
    batches_per_block: u64,
    /// The work of these blocks, and of all that the side should still need.
    round_work: f64,
    work: f64,
}

struct Runs<'a> {
    proposal: &'a dyn Proposal,
    pilot: &'a Pilot,
    purpose: Purpose<'a>,
    known: [Wide; 2],
    epsilon: f64,
    bounds: [BettingLowerBound; 2],
    diagnosed: DiagnosedMean,
    /// By how much the variance of each side has exceeded the pilot's.
    excess_variance: [f64; 2],
    particles: u64,
    work_spent: f64,
    work_planned: Option<f64>,
    uncoupled: bool,
}

impl Runs<'_> {
    /// A bound on the relative rounding error of a run's estimate.
    fn rounding(&self) -> f64 {
        (4 * self.proposal.steps() + 2 * LANES * self.pilot.variances.len()) as f64 * f64::EPSILON
    }

    /// The best guess at Z, in the pilot's unit.
    fn centre(&self) -> f64 {
        let mean = |side: usize| {
            Some(self.bounds[side].total()).filter(|total| total.sum > 0.0).map(|total| total.mean())
        };
        match (mean(FORWARD), mean(CONDITIONAL)) {
            (Some(forward), Some(conditional)) => (forward / conditional).sqrt(),
            (forward, conditional) => forward.or(conditional.map(f64::recip)).unwrap_or(1.0),
        }
    }

    /// Whether the two sides plainly disagree by more than the allowed width. One of them is then missing rare, large
    /// values, as when the proposal never visits a mode, and more runs of the usual kind will not help.
    fn sides_disagree(&self) -> bool {
        let generous = |bound: &BettingLowerBound| {
            let total = bound.total();
            total.mean() + STANDARD_ERRORS * (total.variance().max(0.0) / total.count as f64).sqrt()
        };
        self.bounds.iter().all(|bound| bound.total().count >= MIN_RUNS_TO_COMPARE)
            && self.bounds.iter().map(generous).product::<f64>() < (1.0 - self.epsilon) / (1.0 + self.epsilon)
    }

    /// The cheapest way to bring one bound within its half of the allowed width.
    fn plan_side(&self, side: usize) -> SidePlan {
        let plans = (0..=LANES.ilog2()).map(|doublings| self.plan_with(side, 1 << doublings));
        let limit =
            if matches!(self.purpose, Purpose::Diagnosis) { DIAGNOSED_VARIANCE } else { MAX_VARIANCE };
        let cheapest = plans.filter(|plan| plan.variance <= limit).min_by(|a, b| a.work.total_cmp(&b.work));
        cheapest.unwrap_or_else(|| self.plan_with(side, LANES))
    }

    fn plan_with(&self, side: usize, particles: usize) -> SidePlan {
        let variance = self.pilot.variance(particles, self.excess_variance[side]);
        let mean = if side == FORWARD { self.centre() } else { self.centre().recip() };
        let leeway = ((1.0 + self.epsilon) / (1.0 - self.epsilon)).sqrt() * (1.0 - self.rounding() - 1e-11);
        let bet = self.bounds[side].plan(mean, variance.min(4.0 * MAX_VARIANCE) * mean * mean, mean / leeway);
        let done = self.bounds[side].total().count;
        let runs = match self.purpose {
            Purpose::Diagnosis if done == 0 => MIN_DIAGNOSED_RUNS,
            Purpose::Diagnosis => (self.diagnosed.more_needed() as f64).min(8.0 * done as f64),
            _ if self.bounds[side].value() >= mean / leeway => 0.0,
            _ => (MARGIN * bet.trials).max(done as f64 / 16.0).clamp(1.0, 1e18),
        };
        let (batches, batch_work) =
            ((runs * particles as f64 / LANES as f64).ceil(), self.pilot.work_per_batch);
        let batches_now =
            (batches as u64).min(max_round_size(batch_work, done * particles as u64 / LANES as u64).max(16));
        let (batches_per_block, block_work) = match self.purpose {
            Purpose::Proof(exact) if side == CONDITIONAL => {
                // One draw of exact samples serves as many batches as a run has particles.
                let wanted = (exact.work() / EXACT_SAMPLING_SHARE / batch_work).ceil() as u64;
                let blocks = batches_now.div_ceil(wanted.clamp(1, particles as u64)).max(1);
                (batches_now.div_ceil(blocks).max(1), exact.work())
            }
            _ => (BlockSplit::new(batches_now, batch_work, 1).size.min(batches_now).max(1), 0.0),
        };
        let blocks = batches_now.div_ceil(batches_per_block);
        let round_work = blocks as f64 * (block_work + batches_per_block as f64 * batch_work);
        SidePlan {
            design: Design { particles, segments: self.pilot.variances.len() },
            stake: bet.stake,
            variance,
            blocks,
            batches_per_block,
            round_work,
            work: round_work * batches / batches_now.max(1) as f64,
        }
    }

    fn run_block(
        &self,
        side: usize,
        plan: &SidePlan,
        (particles, replicas): &mut (Particles, Replicas),
        block: &mut Block,
    ) -> Estimates {
        let mut found = Estimates::default();
        if let (Purpose::Proof(exact), CONDITIONAL) = (self.purpose, side)
            && replicas.sample_exactly(exact.kernel, exact.epoch, block).is_none()
        {
            return Estimates { uncoupled: true, ..found };
        }
        for offset in 0..plan.batches_per_block as usize {
            let condition = (side == CONDITIONAL).then(|| Condition { samples: replicas.state(), offset });
            let Some(estimates) = particles.run(self.proposal, plan.design, condition, block, |_| {}) else {
                return Estimates::default();
            };
            for estimate in estimates {
                let scaled =
                    if side == FORWARD { estimate / self.pilot.unit } else { self.pilot.unit / estimate };
                // Cutting a value down keeps a lower bound valid, and its square finite.
                let value = scaled.to_f64().min(1e100);
                found.moments.push(value);
                found.largest = found.largest.max(value);
            }
        }
        found
    }

    /// The interval that the betting bounds prove, with an estimate if it has both ends.
    fn proved(&self) -> Estimate {
        let (unit, known) = (self.pilot.unit, self.known);
        let [below, reciprocal] = self.bounds.map(|bound| bound.value() * (1.0 - self.rounding()));
        let upper = if reciprocal > 0.0 { unit / reciprocal } else { known[1] };
        let ends = allow_for_rounding([unit * below, upper]).map(|end| end.max(known[0]).min(known[1]));
        // Bounds cross only by the bad luck that δ allows for.
        let (lower, upper) = (ends[0].min(ends[1]), ends[0].max(ends[1]));
        let (least, most) = (upper * (1.0 - self.epsilon), lower * (1.0 + self.epsilon));
        let value = (unit * self.centre()).max(lower).min(upper);
        let answer = Estimate::proved(METHOD, value, [lower, upper], self.particles);
        if least <= most {
            Estimate { value: Some(value.max(least).min(most)), ..answer }
        } else {
            Estimate {
                value: answer.value.filter(|_| reciprocal > 0.0),
                ..answer.falling_short(Shortfall::Stopped)
            }
        }
    }
}

impl Sequential for Runs<'_> {
    type Plan = [SidePlan; 2];
    type Error = Infallible;

    fn plan(&self) -> (Self::Plan, Outlook) {
        let forward = self.plan_side(FORWARD);
        let plans = match self.purpose {
            Purpose::Proof(_) => [forward, self.plan_side(CONDITIONAL)],
            _ => [forward, SidePlan { blocks: 0, round_work: 0.0, work: 0.0, ..forward }],
        };
        let work = plans[FORWARD].work + plans[CONDITIONAL].work;
        let trials = self.particles as f64 + (work / self.pilot.work_per_batch).ceil() * LANES as f64;
        (plans, Outlook { method: METHOD, trials: trials.into(), work, interval: self.proved().interval() })
    }

    fn run(&mut self, executor: &mut impl Executor, plans: &Self::Plan) -> Result<bool, Infallible> {
        let [forward, conditional] = plans;
        let round = Round {
            phase: "sampling",
            blocks: forward.blocks + conditional.blocks,
            work: forward.round_work + conditional.round_work,
        };
        // The long conditional blocks go first, so that the short ones fill the other threads meanwhile.
        let done = executor.reduce(round, Default::default, |scratch, block| {
            if block.index < conditional.blocks {
                (Estimates::default(), self.run_block(CONDITIONAL, conditional, scratch, block))
            } else {
                (self.run_block(FORWARD, forward, scratch, block), Estimates::default())
            }
        });
        self.work_spent += round.work;
        self.uncoupled = done.tally.1.uncoupled;
        self.diagnosed.interval.merge(done.tally.0.moments);
        self.diagnosed.interval.note_extreme(done.tally.0.largest);
        for (side, Estimates { moments, .. }) in [(FORWARD, done.tally.0), (CONDITIONAL, done.tally.1)] {
            self.bounds[side].add(moments, plans[side].stake);
            self.particles += moments.count * plans[side].design.particles as u64;
            if moments.count >= 16 && moments.sum > 0.0 {
                let seen = moments.variance() / (moments.mean() * moments.mean());
                self.excess_variance[side] *=
                    (1.1 * libm::log1p(seen.max(0.0)) / libm::log1p(plans[side].variance)).clamp(0.5, 4.0);
            }
        }
        Ok(done.stopped)
    }

    fn assess(&mut self, plans: &Self::Plan, stopped: bool) -> Estimate {
        let planned = *self.work_planned.get_or_insert(plans[FORWARD].work + plans[CONDITIONAL].work);
        let is_overdue = self.work_spent > (MAX_OVERRUN * planned).max(MIN_WORK_TO_GIVE_UP);
        let is_hopeless = is_overdue
            || self.sides_disagree()
            || plans.iter().any(|plan| plan.variance > 4.0 * MAX_VARIANCE);
        let answer = self.proved();
        match self.purpose {
            _ if answer.shortfall.is_none() || stopped => answer,
            Purpose::Proof(_) if self.uncoupled => answer.falling_short(Obstacle::NoCoalescence),
            Purpose::LowerBound
                if self.work_spent > LOWER_BOUND_WORK || self.plan_side(FORWARD).blocks == 0 =>
            {
                answer.falling_short(Obstacle::NoCoalescence)
            }
            _ if is_hopeless || plans[FORWARD].blocks + plans[CONDITIONAL].blocks == 0 => {
                answer.falling_short(Obstacle::PoorProposal)
            }
            Purpose::Diagnosis => {
                let values = self.diagnosed.interval.values();
                if values.variance() > MAX_VARIANCE * values.mean() * values.mean() {
                    return answer.falling_short(Obstacle::PoorProposal);
                }
                Estimate { trials: self.particles, ..self.diagnosed.answer() }
            }
            _ => answer,
        }
    }
}
