//! Counts by importance sampling: picks the effort for the proposal, and the best guarantee that there is.

use montecount_blocks::Executor;
use montecount_chains::{Replicas, diagnosed_burn_in};
use montecount_methods::importance::{ExactSamples, ImportanceSampler};
use montecount_methods::rounds::pilot;
use montecount_methods::{Estimate, Goal, Guarantee, Obstacle, Shortfall};
use montecount_problems::graph::Graph;

use super::problem::ChosenChain;
use super::{ChainKind, Model, Sets};

/// A better proposal is tried if sampling would take this many times the work of building it.
const WORTH_REBUILDING: f64 = 4.0;
/// Above this fugacity, nearly perfect matchings dominate, and a proposal that looks only nearby can miss them.
const MAX_DIAGNOSED_FUGACITY: f64 = 8.0;
/// The work that a pilot may take to coalesce, if a diagnosed answer would do.
const OPTIONAL_PROOF_WORK: f64 = 5e8;
const OPTIONAL_PROOF_WORK_PER_SITE: f64 = 5e3;

/// A guess at the work of importance sampling, before any pilot.
pub(super) fn rough_work(graph: &Graph, goal: &Goal) -> f64 {
    let size = (graph.vertices() + graph.edge_count()) as f64;
    size * (3e3 + 3e-4 * size * goal.ln_inv_delta() / goal.epsilon().powi(2))
}

impl<M: Model> Sets<'_, M> {
    /// The sampler that should meet `goal` soonest.
    pub(super) fn importance_sampler(
        &self,
        executor: &mut impl Executor,
        goal: &Goal,
    ) -> Result<ImportanceSampler<M::Proposal>, Shortfall> {
        let mut best: Option<ImportanceSampler<M::Proposal>> = None;
        for effort in 0.. {
            let least_work = best.as_ref().map_or(f64::INFINITY, |best| best.projected_work(goal));
            let work =
                |effort| M::proposal_work(self.graph, effort, best.as_ref().map(ImportanceSampler::proposal));
            if work(effort).is_none_or(|work| WORTH_REBUILDING * work > least_work) {
                break;
            }
            // If the first proposal is hopeless, the second is seldom enough.
            if effort == 1 && least_work.is_infinite() && work(2).is_some() {
                continue;
            }
            let (graph, fugacities) = (self.graph, self.fugacities());
            let built = executor.interruptible(|executor| {
                executor.in_pool("tabulating", || M::proposal(graph, fugacities, effort))
            });
            let Some(proposal) = built.ok_or(Shortfall::Stopped)? else { break };
            let sampler = ImportanceSampler::new(executor, proposal)?;
            if sampler.projected_work(goal) > least_work {
                break;
            }
            best = Some(sampler);
        }
        best.ok_or(Obstacle::PoorProposal.into())
    }

    /// The chain for exact samples. If a diagnosed answer would do, the search for one is cut short.
    pub(super) fn chain_for_importance(
        &self,
        executor: &mut impl Executor,
    ) -> Result<ChosenChain, Shortfall> {
        let needs_proof = self.options.weakest_guarantee != Guarantee::Diagnosed;
        let work = OPTIONAL_PROOF_WORK.max(OPTIONAL_PROOF_WORK_PER_SITE * M::sites(self.graph) as f64);
        self.choose_chain_within(executor, if needs_proof { f64::INFINITY } else { work })
    }

    /// A model that mixes rapidly is trusted without a check of its chain, but only at a moderate fugacity.
    pub(super) fn is_too_crowded_to_diagnose(&self) -> bool {
        M::MIXES_RAPIDLY && self.fugacity.value() * self.largest_weight() > MAX_DIAGNOSED_FUGACITY
    }

    /// Forward weights cannot show a mode that the proposal misses. Replicas that start far apart can.
    fn check_mixing(&self, executor: &mut impl Executor, kind: ChainKind) -> Result<(), Shortfall> {
        if self.is_too_crowded_to_diagnose() {
            return Err(
                Obstacle::Other("at so high a fugacity, the proposal may miss most of the weight").into()
            );
        } else if M::MIXES_RAPIDLY {
            return Ok(());
        }
        let dynamics = self.dynamics(kind);
        let chain = dynamics.chain(self.fugacities());
        let burn_in = pilot(executor, |block| diagnosed_burn_in(&mut Replicas::default(), &*chain, block))?;
        burn_in.map(|_| ()).ok_or(Obstacle::SlowMixing.into())
    }

    /// A proved estimate if the chosen `chain` gives exact samples, a diagnosed one if it only seems to mix, and
    /// otherwise a lower bound.
    pub(super) fn sample_importance(
        &self,
        executor: &mut impl Executor,
        sampler: &ImportanceSampler<M::Proposal>,
        chain: Result<ChosenChain, Shortfall>,
        goal: &Goal,
    ) -> Estimate {
        match chain {
            Ok(ChosenChain { kind, coalescence: Some(sweeps) }) => {
                let dynamics = self.dynamics(kind);
                let epoch = self.options.epoch_after(sweeps);
                let exact = ExactSamples { kernel: &*dynamics.chain(self.fugacities()), epoch };
                sampler.prove(executor, exact, self.known(), goal)
            }
            Ok(ChosenChain { kind, coalescence: None }) => match self.check_mixing(executor, kind) {
                Ok(()) => sampler.diagnose(executor, self.known(), goal),
                Err(reason) => sampler.bound_below(executor, self.known(), goal, reason),
            },
            Err(reason) => sampler.bound_below(executor, self.known(), goal, reason),
        }
    }
}
