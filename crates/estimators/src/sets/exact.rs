//! Splits a graph into its components, and counts those that it can exactly.

use std::borrow::Cow;

use montecount_blocks::interrupt::{self, Ticking};
use montecount_blocks::{Executor, Wide, memory};
use montecount_problems::graph::Graph;
use num_bigint::BigUint;

use super::part::{FUGACITY_RANGE, Part, SiteIndex};
use super::{Model, Sets};
use montecount_methods::big_product;
use montecount_methods::elimination::{
    Budget, Choices, NarrowElimination, RoundedSum, SparseElimination, Structures,
};
use montecount_methods::{Estimate, Goal};

/// The most work that `auto` spends on all the digits of a count, when the leading ones are known.
const DIGITS_WORK: f64 = 1e9;

/// The largest rounding error that a value which is not whole may have, and still be called exact.
const EXACT_ENOUGH: f64 = 1e-10;

/// A component with a vertex of a higher degree is first tried as a narrow graph, with bags of up to this width.
const MIN_HUB_DEGREE: usize = 128;
const MAX_NARROW_WIDTH: usize = 5;

/// Weights make a chain's coins dearer, so a reduction must remove this share of the sites to be worth it.
const MIN_REDUCED_SHARE: f64 = 0.03;

impl<M: Model> Sets<'_, M> {
    /// The tables of a connected graph, if `budget` allows them.
    pub(super) fn elimination(
        &self,
        executor: &mut impl Executor,
        budget: Budget,
    ) -> Option<SparseElimination<M::Choices>> {
        let mut elimination = SparseElimination::new(executor, self.graph, budget)?;
        if let Some(weights) = self.weights {
            let index = SiteIndex::new(self.graph);
            elimination.weigh(|ends| weights[index.site(ends)]);
        }
        Some(elimination)
    }

    fn has_whole_total(&self) -> bool {
        let is_whole = |number: &f64| number.fract() == 0.0;
        is_whole(&self.fugacity.value()) && self.weights.is_none_or(|weights| weights.iter().all(is_whole))
    }
}

pub(super) struct Parts<'a, M> {
    sets: Sets<'a, M>,
    /// What is not counted yet.
    open: Part<'a>,
    /// The product over the rest, and a bound on its relative rounding error.
    product: Wide,
    error: f64,
    /// The same in full, for as long as the fugacities are whole and the work allows.
    counts: Option<Vec<BigUint>>,
    digits_work: f64,
}

impl<'a, M: Model> Parts<'a, M> {
    pub fn new(sets: &Sets<'a, M>, budget: f64) -> Self {
        let digits_work = if budget.is_finite() { DIGITS_WORK } else { budget };
        let counts = (sets.has_whole_total() && sets.fugacity.value().max(sets.largest_weight()) < 1e15)
            .then(Vec::new);
        Self { sets: *sets, open: sets.whole(), product: Wide::ONE, error: 0.0, counts, digits_work }
    }

    /// What is not counted yet, if anything.
    pub fn rest(&self) -> Option<Sets<'_, M>> {
        (self.open.graph.vertices() > 0).then(|| self.sets.of(&self.open))
    }

    /// Counts each open component that its share of `budget` allows. Says whether there was one.
    pub fn eliminate(&mut self, executor: &mut impl Executor, budget: Budget) -> bool {
        let nothing =
            Part { graph: Cow::Owned(Graph::new(0, &[])), fugacity: self.open.fugacity, weights: None };
        let before = std::mem::replace(&mut self.open, nothing);
        let (part_of, graph) = (self.sets.of(&before).splitter(), &*before.graph);
        let (mut open, mut isolated) = (Vec::new(), Vec::new());
        for (vertices, component) in graph.components() {
            let budget = budget.share(component.edge_count() as f64 / graph.edge_count() as f64, &component);
            if vertices.len() == 1 {
                memory::reserve(&mut isolated, 1);
                isolated.push(vertices[0]);
            } else if self.add(executor, &part_of(&vertices, component), budget).is_none() {
                memory::reserve(&mut open, vertices.len());
                open.extend(vertices);
            }
        }
        self.add_isolated(&part_of(&isolated, Graph::new(isolated.len(), &[])));
        open.sort();
        let shrunk = (open.len() < graph.vertices()).then(|| part_of(&open, graph.induced(&open)));
        drop(part_of);
        let has_shrunk = shrunk.is_some();
        self.open = shrunk.unwrap_or(before);
        has_shrunk
    }

    /// Sums out the open sites for which that is easy. Says whether there were enough of them.
    pub fn reduce(&mut self, executor: &mut impl Executor) -> bool {
        let in_range =
            |rest: &Sets<M>| FUGACITY_RANGE.contains(&(rest.fugacity.value() * rest.largest_weight()));
        let Some(rest) = self.rest().filter(in_range) else { return false };
        let reduced = executor.interruptible(|_| M::reduce(rest.graph, rest.fugacities()));
        let most = (1.0 - MIN_REDUCED_SHARE) * M::sites(rest.graph) as f64;
        let Some(reduced) = reduced.filter(|reduced| M::sites(&reduced.rest.graph) as f64 <= most) else {
            return false;
        };
        // A relative error in one fugacity makes at most the same relative error in the total.
        self.error += 4.0 * (rest.graph.vertices() + rest.graph.edge_count()) as f64 * f64::EPSILON;
        (self.open, self.product, self.counts) = (reduced.rest, self.product * reduced.factor, None);
        true
    }

    fn add(&mut self, executor: &mut impl Executor, component: &Part, budget: Budget) -> Option<()> {
        let graph = &*component.graph;
        if graph.adjacency().iter().any(|neighbours| neighbours.len() > MIN_HUB_DEGREE)
            && executor.interruptible(|_| self.add_if_narrow(component))?.is_some()
        {
            return Some(());
        }
        let mut elimination = self.sets.of(component).elimination(executor, budget)?;
        let sum = elimination.sum(executor, component.fugacity)?;
        // Below 2^53, floating point makes no error in whole numbers.
        let is_small = sum < Wide::power_of_two(53);
        self.afford(if is_small { 0.0 } else { elimination.counting_work() });
        if let Some(counts) = &mut self.counts {
            counts.push(if is_small {
                (sum.to_f64() as u64).into()
            } else {
                elimination.count(executor, component.fugacity.value() as u64)?
            });
        }
        self.product = self.product * sum;
        self.error += elimination.rounding_error();
        Some(())
    }

    fn add_if_narrow(&mut self, component: &Part) -> Option<()> {
        let elimination = NarrowElimination::new(&component.graph, MAX_NARROW_WIDTH)?;
        let structures =
            if M::Choices::USES_VERTICES { Structures::IndependentSets } else { Structures::Matchings };
        let (index, fugacity) = (SiteIndex::new(&component.graph), component.fugacity.value());
        let weight = |ends| component.weights.as_ref().map_or(1.0, |weights| weights[index.site(ends)]);
        let RoundedSum { value: sum, roundings } =
            elimination.sum(structures, |ends| Wide::from(fugacity) * weight(ends))?;
        self.afford(roundings as f64 * sum.parts().1 as f64 / 256.0);
        if let Some(counts) = &mut self.counts {
            counts.push(
                elimination.total(structures, |ends| BigUint::from(fugacity as u64) * weight(ends) as u64)?,
            );
        }
        self.product = self.product * sum;
        self.error += (roundings + 1) as f64 * f64::EPSILON;
        Some(())
    }

    fn add_isolated(&mut self, part: &Part) {
        let (sites, fugacity) = (M::sites(&part.graph) as u32, part.fugacity.value() as u64);
        self.product = self.product * self.sets.of(part).fugacities().total_without_conflicts(0..sites);
        self.error += 2.0 * f64::from(sites) * f64::EPSILON;
        self.afford(printing_work(self.product));
        match (&mut self.counts, &part.weights) {
            (Some(counts), Some(weights)) => {
                counts.extend(
                    weights.iter().ticking().map(|&weight| BigUint::from(weight as u64) * fugacity + 1u8),
                );
            }
            (Some(counts), None) => {
                counts.push(interrupt::detached(sites as usize, move || {
                    BigUint::from(1 + fugacity).pow(sites)
                }));
            }
            (None, _) => {}
        }
    }

    fn afford(&mut self, work: f64) {
        self.digits_work -= work;
        self.counts.take_if(|_| self.digits_work < 0.0);
    }

    /// The whole answer. `estimate` is asked for the components that are still open, if any are.
    pub fn answer(self, goal: &Goal, estimate: impl FnOnce(Sets<M>, &Goal) -> Estimate) -> Estimate {
        let [lower, upper] = [1.0 - self.error, 1.0 + self.error].map(|factor| self.product * factor);
        let Some(rest) = self.rest() else {
            let is_whole = self.sets.has_whole_total();
            return match self.counts {
                Some(counts) => Estimate::exact_count(big_product(counts)),
                // Only one whole number is so near.
                None if is_whole && upper.to_f64() - lower.to_f64() < 0.25 && upper.to_f64() < 1e14 => {
                    Estimate::exact_count((self.product.to_f64().round() as u64).into())
                }
                None if self.error > EXACT_ENOUGH || is_whole => {
                    Estimate::proved("elimination", self.product, [lower, upper], 0)
                }
                None => Estimate::exact(self.product),
            };
        };
        let goal = goal.with_epsilon((goal.epsilon() - 2.0 * self.error).max(goal.epsilon() / 2.0));
        let rest = estimate(rest, &goal);
        let times = |end: Option<Wide>, factor: Wide| end.map(|end| end * factor);
        Estimate {
            value: times(rest.value, self.product),
            lower: times(rest.lower, lower),
            upper: times(rest.upper, upper),
            ..rest
        }
    }
}

fn printing_work(count: Wide) -> f64 {
    50.0 * libm::pow(count.parts().1 as f64 / 64.0, 1.6)
}
