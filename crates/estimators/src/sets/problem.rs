use std::borrow::Cow;
use std::collections::VecDeque;
use std::marker::PhantomData;

use montecount_blocks::{Executor, Wide};
use montecount_chains::{CoalescenceLimit, Fugacity};
use montecount_methods::elimination::Budget;
use montecount_methods::start::{no_start, pilot_coalescence};
use montecount_methods::{ChainOptions, Estimate, Guarantee, Obstacle, Shortfall, allow_for_rounding};
use montecount_problems::graph::Graph;

use super::dynamics::Dynamics;
use super::{ChainKind, Model};

/// If a chain coalesces within this many sweeps, a more expensive one cannot beat it.
const QUICK_COALESCENCE: u64 = 128;
/// Bounding chains hardly ever meet in all lanes within fewer sweeps.
const MIN_SWEEPS: u64 = 40;
/// The sweeps that a chain gets before the next one is tried.
const SHORT_TRY: u64 = 1024;
/// What exact counting gets once sampling has turned out to have no proof.
const LAST_RESORT: f64 = 1.5e9;
/// What it gets of that for a graph that looks hopeless, if a diagnosed answer would do.
const LAST_RESORT_IF_DOUBTFUL: f64 = 5e7;

/// The independent sets or the matchings of a graph.
///
/// ```
/// use montecount_blocks::Serial;
/// use montecount_estimators::Goal;
/// use montecount_estimators::sets::{Method, Sets};
/// use montecount_problems::graph::Graph;
///
/// let path = Graph::new(4, &[[0, 1], [1, 2], [2, 3]]);
/// let answer = Sets::independent(&path).count(&mut Serial::new(7), Method::Auto, &Goal::new(0.1, 0.05)?);
/// assert_eq!(answer.count, Some(8u8.into()));
///
/// let samples = Sets::independent(&path).draw(&mut Serial::new(7), 100);
/// assert!(samples.rows.iter().all(|set| !(set.contains(&0) && set.contains(&1))));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct Sets<'a, M> {
    pub(super) model: PhantomData<M>,
    pub(super) graph: &'a Graph,
    /// A set weighs `fugacity`^size.
    pub fugacity: Fugacity,
    pub(super) weights: Option<&'a [f64]>,
    /// The Markov chain, or `None` to let a pilot choose.
    pub chain: Option<ChainKind>,
    /// How chains are run, and what guarantee is accepted.
    pub options: ChainOptions,
}

/// The outcome of the pilots that choose a chain.
#[derive(Clone, Copy)]
pub(super) struct ChosenChain {
    pub kind: ChainKind,
    /// The sweeps in which its bounding chains coalesced, if they did.
    pub coalescence: Option<u64>,
}

impl<'a, M: Model> Sets<'a, M> {
    /// The sets of any model, at the fugacity 1.
    pub fn new(graph: &'a Graph, options: ChainOptions) -> Self {
        Self { model: PhantomData, graph, fugacity: Fugacity::ONE, weights: None, chain: None, options }
    }

    pub(super) fn unmet(&self, method: &'static str, shortfall: Shortfall) -> Estimate {
        Estimate::unmet(method, self.known(), shortfall)
    }

    /// The model's bounds, widened by the rounding of a factor for each vertex and a term for each site.
    pub(super) fn known(&self) -> [Wide; 2] {
        let [lower, upper] = M::known(self.graph, self.fugacities());
        let error = (self.graph.vertices() + M::sites(self.graph)) as f64 * f64::EPSILON;
        allow_for_rounding([lower * (1.0 - error), upper * (1.0 + error)])
    }

    pub(super) fn last_resort(&self) -> Budget {
        let needs_proof = self.options.weakest_guarantee != Guarantee::Diagnosed;
        Budget {
            work: LAST_RESORT,
            doubtful: if needs_proof { LAST_RESORT } else { LAST_RESORT_IF_DOUBTFUL },
        }
    }

    pub(super) fn dynamics(&self, kind: ChainKind) -> Dynamics<'a> {
        Dynamics::new::<M>(Cow::Borrowed(self.graph), kind)
    }

    /// The chain that gives exact samples soonest.
    pub(super) fn choose_chain(&self, executor: &mut impl Executor) -> Result<ChosenChain, Shortfall> {
        self.choose_chain_within(executor, f64::INFINITY)
    }

    /// The same, among the chains whose pilots coalesce within this `work`.
    pub(super) fn choose_chain_within(
        &self,
        executor: &mut impl Executor,
        work: f64,
    ) -> Result<ChosenChain, Shortfall> {
        if self.weights.is_some() && self.chain == Some(ChainKind::Flip) {
            return Err(Obstacle::NoWeights.into());
        }
        let kinds = self.chain.as_ref().map_or(M::chains(self.graph), std::slice::from_ref);
        let (mut best, mut least_work) = (ChosenChain { kind: kinds[0], coalescence: None }, f64::INFINITY);
        // A cheap chain can creep on for thousands of sweeps where a dearer one needs a few, so it has a short try first.
        let mut tries = VecDeque::from_iter(kinds.iter().map(|&kind| (kind, Some(&kind) != kinds.last())));
        while let Some((kind, is_short)) = tries.pop_front() {
            let dynamics = executor.interruptible(|_| self.dynamics(kind)).ok_or(Shortfall::Stopped)?;
            let chain = dynamics.chain(self.fugacities());
            let affordable = (work.min(least_work) / chain.work()) as u64;
            if affordable < MIN_SWEEPS && self.options.burn_in.is_none() {
                continue;
            }
            let is_cut_short = is_short && affordable > SHORT_TRY && self.options.burn_in.is_none();
            let limit = match self.options.limit() {
                CoalescenceLimit::Usual if is_cut_short => CoalescenceLimit::UsualWithin(SHORT_TRY),
                CoalescenceLimit::Usual => CoalescenceLimit::UsualWithin(affordable),
                given => given,
            };
            let Some(sweeps) = pilot_coalescence(executor, &*chain, limit)? else {
                tries.extend(is_cut_short.then_some((kind, false)));
                continue;
            };
            if sweeps as f64 * chain.work() < least_work {
                (best, least_work) =
                    (ChosenChain { kind, coalescence: Some(sweeps) }, sweeps as f64 * chain.work());
            }
            if sweeps <= QUICK_COALESCENCE {
                break;
            }
        }
        if best.coalescence.is_none() && self.options.weakest_guarantee != Guarantee::Diagnosed {
            return Err(no_start(&self.options));
        }
        Ok(best)
    }
}
