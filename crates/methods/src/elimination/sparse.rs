//! Exact sums over the independent sets or the matchings of a connected graph.
//!
//! Vertices are decided from the root of an elimination tree down. Its subtrees are the components that
//! the decisions leave, and sparse tables make sure that each is solved once in each state. So the cost
//! is small for graphs that are small, or dense, or nearly trees, or narrow.

use std::marker::PhantomData;

use montecount_blocks::{Executor, Wide};
use montecount_chains::Fugacity;
use montecount_problems::graph::Graph;
use num_bigint::BigUint;

use super::order::{Tree, has_core, min_fill};
use super::tables::Table;
use super::{Choices, build, sum};

const WORK_PER_STATE: f64 = 100.0;
/// A graph with no more edges takes less time than asking all ranks whether to stop.
const MAX_EDGES_UNINTERRUPTED: usize = 64;

/// The matchings of a subgraph whose degrees are all this large have too many states for any budget.
const HOPELESS_CORE: usize = 28;
const MAX_VERTICES_OF_WIDE_BAGS: usize = 2000;

/// The counted work that a graph may take.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// What it gets if the estimated number of states fits.
    pub work: f64,
    /// What it gets if it looks hopeless. Dense graphs have far fewer states than they seem to.
    pub doubtful: f64,
}

impl Budget {
    /// A budget that is small beside this work of sampling, or too small to notice.
    pub fn instead_of(sampling: f64) -> Self {
        let work = (sampling / 4.0).clamp(1e7, 1e10);
        Self { work, doubtful: (work / 10.0).min(1e8) }
    }

    /// This share of it, for a component. That is always enough for a tree.
    pub fn share(self, share: f64, component: &Graph) -> Self {
        let linear = 1500.0 * (component.vertices() + component.edge_count() / 4) as f64;
        Self { work: (self.work * share).max(4.0 * linear), doubtful: (self.doubtful * share).max(linear) }
    }
}

/// A graph whose states have all been found.
pub struct SparseElimination<C> {
    choices: PhantomData<C>,
    pub(super) vertices: Vec<u32>,
    pub(super) tables: Vec<Table>,
    /// The 64-bit words of the largest weight in each table, once [`Self::sum`] has found them.
    lengths: Vec<f64>,
}

impl<C: Choices> SparseElimination<C> {
    /// `None` if it takes more than `budget`, or too much memory, or is cancelled.
    pub fn new(executor: &mut impl Executor, graph: &Graph, budget: Budget) -> Option<Self> {
        if graph.edge_count() <= MAX_EDGES_UNINTERRUPTED {
            return Self::build(executor, graph, budget);
        }
        executor.interruptible(|executor| Self::build(executor, graph, budget)).flatten()
    }

    fn build(executor: &mut impl Executor, graph: &Graph, budget: Budget) -> Option<Self> {
        if !C::USES_VERTICES && budget.work.is_finite() && has_core(graph, HOPELESS_CORE) {
            return None;
        }
        let as_given: Vec<u32> = (0..graph.vertices() as u32).collect();
        let mut trees = vec![Tree::new(graph, &as_given)];
        let mut states = trees[0].estimated_states(C::USES_VERTICES);
        if states > 16.0 * graph.vertices() as f64 + 256.0 {
            // Bags can be half as wide again as the budget's logarithm, and far wider in a small graph whose vertices
            // conflict.
            let is_small = C::USES_VERTICES && graph.vertices() <= MAX_VERTICES_OF_WIDE_BAGS;
            let widest =
                if is_small { usize::MAX } else { (1.5 * libm::log2(budget.work / WORK_PER_STATE)) as usize };
            let by_fill = min_fill(graph, widest, (budget.work / 4.0).min(states * WORK_PER_STATE));
            for order in [by_fill, graph.components_of([0]).items().iter().rev().copied().collect()] {
                let tree = Tree::new(graph, &order);
                let estimate = tree.estimated_states(C::USES_VERTICES);
                if estimate < states || states.is_infinite() && trees.len() == 1 {
                    states = estimate;
                    trees.push(tree);
                }
            }
        }
        let tree = trees.pop()?;
        let mut left = if states * WORK_PER_STATE < budget.work { budget.work } else { budget.doubtful };
        let mut spend = |work: f64| {
            left -= work;
            left >= 0.0 && !(work > 1e4 && executor.cancelled())
        };
        Some(Self {
            choices: PhantomData,
            tables: build::build::<C>(&tree, &mut spend)?,
            vertices: tree.vertices,
            lengths: Vec::new(),
        })
    }

    /// Multiplies the fugacity of each use by a `weight`. That gets the two ends of an edge, or a vertex twice.
    pub fn weigh(&mut self, weight: impl Fn([u32; 2]) -> f64) {
        for (table, &vertex) in self.tables.iter_mut().zip(&self.vertices) {
            if C::USES_VERTICES {
                table.weight = Some(weight([vertex; 2]));
                continue;
            }
            for branch in &mut table.branches {
                branch.weights = branch
                    .uses
                    .iter()
                    .map(|&other| weight([vertex, self.vertices[other as usize]]))
                    .collect();
            }
        }
    }

    pub(super) fn arcs(&self, vertex: usize) -> f64 {
        self.tables[vertex].branches.iter().map(|branch| branch.arcs.len()).sum::<usize>() as f64
    }

    /// The partition function in floating point; `None` if cancelled.
    pub fn sum(&mut self, executor: &mut impl Executor, fugacity: Fugacity) -> Option<Wide> {
        // The first state of a table has the fewest vertices blocked, and so the largest weight.
        let mut lengths = Vec::with_capacity(self.tables.len());
        let note_length = |_, weights: &[Wide]| lengths.push(1.0 + weights[0].parts().1 as f64 / 64.0);
        let work = |vertex| 8.0 * self.arcs(vertex);
        let weights =
            sum::weights::<C, _>(executor, &self.tables, &fugacity.value().into(), work, note_length, false)?;
        self.lengths = lengths;
        weights.last().map(|root| root[0])
    }

    /// A bound on the relative error of [`Self::sum`]. All its numbers are positive, so errors only add up.
    pub fn rounding_error(&self) -> f64 {
        let operations =
            |table: &Table| 3 + table.branches.iter().map(|branch| 4 + branch.uses.len()).sum::<usize>();
        self.tables.iter().map(operations).sum::<usize>() as f64 * f64::EPSILON
    }

    fn big_work(&self, vertex: usize) -> f64 {
        let (mut length, mut work) = (0.0, 0.0);
        for branch in &self.tables[vertex].branches {
            let own = self.lengths[branch.child as usize];
            work += branch.arcs.len() as f64 * (40.0 + own + length * own.min(6.0 * own.sqrt()));
            length += own - 1.0 + f64::from(u8::from(length == 0.0));
        }
        work
    }

    /// The counted work of [`Self::count`]. Call [`Self::sum`] first.
    pub fn counting_work(&self) -> f64 {
        (0..self.tables.len()).map(|vertex| self.big_work(vertex)).sum()
    }

    /// The partition function in full, for a whole fugacity and whole weights; `None` if cancelled. Call [`Self::sum`] first.
    pub fn count(&self, executor: &mut impl Executor, fugacity: u64) -> Option<BigUint> {
        let work = |vertex| self.big_work(vertex);
        sum::weights::<C, _>(executor, &self.tables, &fugacity.into(), work, |_, _| {}, false)?.pop()?.pop()
    }
}
