//! The order in which vertices are decided, and where a particle notes which later ones are no longer free.

use std::cmp::Reverse;
use std::ops::Range;

use montecount_blocks::interrupt::{self, Ticking};
use montecount_blocks::memory;
use montecount_problems::graph::Graph;

/// A vertex is a hub if it has more neighbours than this, and than this many times the average.
const HUB_DEGREE: f64 = 12.0;
const HUB_FACTOR: f64 = 2.0;

/// The slot of all vertices that no decision has touched yet. Its flag is never set.
pub(super) const UNTOUCHED: u32 = 0;

pub(super) struct Frontier {
    /// The graph with vertex t renamed from `order[t]`, so that step t decides vertex t.
    pub graph: Graph,
    pub order: Vec<u32>,
    /// Where each vertex has its flag, from the step of its first neighbour to its own, which clears it for reuse.
    slots: Vec<u32>,
    pub slot_count: usize,
    /// One past the last vertex that the steps before each step can have flagged.
    reach: Vec<u32>,
}

impl Frontier {
    pub fn new(graph: &Graph) -> Self {
        memory::require::<[u32; 6]>(graph.vertices() + graph.edge_count());
        let order = hubs_then_breadth_first(graph);
        let mut position = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(&vertex, step)| position[vertex as usize] = step);
        let edges = Vec::from_iter(graph.edges().map(|edge| edge.map(|end| position[end as usize])));
        let graph = Graph::new(order.len(), &edges);

        let (mut slots, mut slot_count, mut unused) = (vec![UNTOUCHED; order.len()], 1, Vec::new());
        let mut reach = vec![0];
        for step in (0..order.len() as u32).ticking() {
            for &later in graph.neighbours(step).iter().filter(|&&other| other > step) {
                if slots[later as usize] == UNTOUCHED {
                    slots[later as usize] = unused.pop().unwrap_or_else(|| {
                        slot_count += 1;
                        slot_count - 1
                    });
                }
            }
            unused.extend(Some(slots[step as usize]).filter(|&slot| slot != UNTOUCHED));
            reach.push(reach[step as usize].max(1 + graph.neighbours(step).last().unwrap_or(&0)));
        }
        Self { graph, order, slots, slot_count: slot_count as usize, reach }
    }

    /// Where `step` reads the flag of `vertex`, which is not decided before it.
    pub fn slot(&self, vertex: u32, step: u32) -> u32 {
        let is_touched = self.graph.neighbours(vertex).first().is_some_and(|&first| first < step);
        if is_touched { self.slots[vertex as usize] } else { UNTOUCHED }
    }

    /// Where a neighbour of `vertex` sets its flag.
    pub fn own_slot(&self, vertex: u32) -> usize {
        self.slots[vertex as usize] as usize
    }

    /// The neighbours of `vertex` from `first` on, as places in the graph's list of all neighbours.
    pub fn arcs_from(&self, vertex: u32, first: u32) -> Range<usize> {
        let all = self.graph.adjacency().range(vertex as usize);
        all.start + self.graph.neighbours(vertex).partition_point(|&other| other < first)..all.end
    }

    /// The vertex that an arc leads to.
    pub fn head(&self, arc: usize) -> u32 {
        self.graph.adjacency().items()[arc]
    }

    /// All steps, in runs that are long enough to share among threads and short enough to keep in memory.
    pub fn waves(&self) -> impl Iterator<Item = Range<u32>> {
        const STEPS_PER_WAVE: usize = 2048;
        let steps = self.order.len();
        (0..steps).step_by(STEPS_PER_WAVE).map(move |first| {
            interrupt::poll();
            first as u32..steps.min(first + STEPS_PER_WAVE) as u32
        })
    }

    /// The steps from `step` on that can read a flag that was set before it.
    pub fn horizon(&self, step: usize) -> Range<usize> {
        step..step.max(self.reach[step] as usize)
    }

    /// The average share of all steps that lie within a horizon.
    pub fn horizon_share(&self) -> f64 {
        let steps = self.order.len();
        (0..steps).map(|step| self.horizon(step).len() as f64).sum::<f64>() / (steps as f64).powi(2).max(1.0)
    }
}

/// A hub's marginal is best known before its many neighbours are decided. Breadth-first order keeps the frontier of
/// a mesh short.
fn hubs_then_breadth_first(graph: &Graph) -> Vec<u32> {
    let degree = |vertex: u32| graph.neighbours(vertex).len();
    let most = HUB_DEGREE.max(HUB_FACTOR * 2.0 * graph.edge_count() as f64 / graph.vertices() as f64);
    let (mut order, mut roots): (Vec<u32>, Vec<u32>) =
        (0..graph.vertices() as u32).partition(|&vertex| degree(vertex) as f64 > most);
    order.sort_by_key(|&vertex| Reverse(degree(vertex)));
    roots.sort_by_key(|&vertex| degree(vertex));
    let mut is_listed = vec![false; graph.vertices()];
    order.iter().for_each(|&hub| is_listed[hub as usize] = true);
    for root in roots {
        let mut list = |vertex: &u32| !std::mem::replace(&mut is_listed[*vertex as usize], true);
        let mut next = order.len();
        order.extend(Some(root).filter(&mut list));
        while let Some(&vertex) = order.get(next) {
            interrupt::tick(1 + degree(vertex));
            order.extend(graph.neighbours(vertex).iter().copied().filter(&mut list));
            next += 1;
        }
    }
    order
}
