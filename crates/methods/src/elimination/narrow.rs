//! Exact sums over graphs of very small treewidth, from the leaves of an elimination tree up.
//!
//! A subtree's state is the set of its ancestors that it has blocked. There are few of those even below a hub,
//! where [`SparseElimination`](super::SparseElimination) would carry a bit for each of the hub's neighbours.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use montecount_blocks::{Wide, interrupt, memory};
use montecount_problems::JaggedArray;
use montecount_problems::graph::Graph;

use super::order::{Tree, min_fill};
use super::tables::Weight;

/// What a sum runs over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Structures {
    /// Sets of vertices without an edge between them.
    IndependentSets,
    /// Sets of edges without a common end.
    Matchings,
    /// Matchings that cover every vertex.
    PerfectMatchings,
}

/// The weight of each set of blocked vertices, as a bit mask over a bag.
type States<W> = BTreeMap<u32, W>;

/// A connected graph, with an elimination tree whose bags are all small.
pub struct NarrowElimination {
    tree: Tree,
    /// For each vertex, the ancestors that its subtree has edges to, in rising order.
    bags: JaggedArray<u32>,
}

impl NarrowElimination {
    /// The most ancestors that a bag can have.
    pub const MAX_WIDTH: usize = 30;

    /// `None` if the min-fill heuristic finds no order whose bags have at most `width` ancestors.
    pub fn new(graph: &Graph, width: usize) -> Option<Self> {
        let is_sparse = graph.edge_count() <= width * graph.vertices();
        is_sparse.then(|| Self::in_order(graph, &min_fill(graph, width, f64::INFINITY), width))?
    }

    /// `None` if this `order` of elimination gives a bag more than `width` ancestors.
    pub fn in_order(graph: &Graph, order: &[u32], width: usize) -> Option<Self> {
        let (tree, mut bags) = (Tree::new(graph, order), JaggedArray::default());
        let width = width.min(Self::MAX_WIDTH);
        tree.visit_bags(width, |bag| bags.push_checked(bag.iter().copied())).then_some(Self { tree, bags })
    }

    /// As [`Self::total`] in floating point, with a bound on its rounding. Each `weight` may be rounded once.
    pub fn sum(&self, structures: Structures, weight: impl Fn([u32; 2]) -> Wide) -> Option<RoundedSum> {
        self.total(structures, |ends| RoundedSum { value: weight(ends), roundings: 1 })
    }

    /// The total weight of all `structures`, or `None` if there are none. `weight` gets the two ends of an edge,
    /// or a vertex twice.
    pub fn total<W: Weight>(&self, structures: Structures, weight: impl Fn([u32; 2]) -> W) -> Option<W> {
        let (Tree { vertices, graph, children }, mut stack) = (&self.tree, Vec::<(u32, States<W>)>::new());
        for (vertex, bag) in (0..).zip(self.bags.iter()) {
            // Bit 0 is the vertex itself.
            let bit = |other: &u32| bag.binary_search(other).map_or(1, |place| 2 << place);
            let below = stack.split_off(stack.len() - children[vertex as usize].len());
            let below = below.into_iter().map(|(child, states)| {
                let bits = Vec::from_iter(self.bags[child as usize].iter().map(bit));
                let widen = |mask: u32| (0..).zip(&bits).map(|(place, bit)| (mask >> place & 1) * bit).sum();
                Vec::from_iter(states.into_iter().map(|(mask, weight)| (widen(mask), weight)))
            });
            let joined = below.reduce(|left, right| join(structures, &left, &right));
            let ancestors = graph.neighbours(vertex).iter().filter(|&&other| other > vertex);
            let weight_with = |other: u32| weight([vertices[vertex as usize], vertices[other as usize]]);
            let uses = match structures {
                Structures::IndependentSets => vec![(ancestors.map(bit).sum(), weight_with(vertex))],
                _ => ancestors.map(|other| (bit(other), weight_with(*other))).collect(),
            };
            stack.push((vertex, sum_out(structures, joined.unwrap_or_else(|| vec![(0, W::one())]), &uses)));
        }
        stack.pop()?.1.remove(&0)
    }
}

/// A sum of positive terms. Its relative error is at most `roundings` times the machine epsilon.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RoundedSum {
    /// The sum.
    pub value: Wide,
    /// The most rounded operations that any term went through.
    pub roundings: u64,
}

impl Weight for RoundedSum {
    fn one() -> Self {
        Self { value: Wide::ONE, roundings: 0 }
    }

    fn times(&self, other: &Self) -> Self {
        Self { value: self.value * other.value, roundings: self.roundings + other.roundings + 1 }
    }

    fn plus(&self, other: &Self) -> Self {
        Self { value: self.value + other.value, roundings: self.roundings.max(other.roundings) + 1 }
    }

    fn scaled(&self, weight: f64) -> Self {
        Self { value: self.value * weight, roundings: self.roundings + 1 }
    }

    fn bytes(&self) -> usize {
        size_of::<Self>()
    }
}

impl Structures {
    /// Whether two parts of a structure can block these vertices.
    fn allows(self, first: u32, second: u32) -> bool {
        self == Self::IndependentSets || first & second == 0
    }
}

fn add<W: Weight>(states: &mut States<W>, mask: u32, weight: W) {
    interrupt::tick(1 + weight.bytes() / 64);
    match states.entry(mask) {
        Entry::Vacant(place) => _ = place.insert(weight),
        Entry::Occupied(mut place) => place.get_mut().add(&weight),
    }
}

fn join<W: Weight>(structures: Structures, left: &[(u32, W)], right: &[(u32, W)]) -> Vec<(u32, W)> {
    let mut joined = States::new();
    for (first, one) in left {
        for (second, other) in right.iter().filter(|(second, _)| structures.allows(*first, *second)) {
            add(&mut joined, first | second, one.times(other));
        }
    }
    joined.into_iter().collect()
}

/// Decides the vertex of bit 0. Each of its `uses` blocks some ancestors, and has a weight.
fn sum_out<W: Weight>(structures: Structures, states: Vec<(u32, W)>, uses: &[(u32, W)]) -> States<W> {
    memory::require::<u8>(states.iter().map(|state| state.1.bytes()).sum());
    let (mut summed, one) = (States::new(), W::one());
    for (mask, below) in states {
        let is_free = mask & 1 == 0;
        for (blocked, own) in uses.iter().filter(|(blocked, _)| is_free && structures.allows(mask, *blocked))
        {
            add(
                &mut summed,
                (mask | blocked) >> 1,
                if *own == one { below.clone() } else { below.times(own) },
            );
        }
        if !is_free || structures != Structures::PerfectMatchings {
            add(&mut summed, mask >> 1, below);
        }
    }
    summed
}
