//! Belief propagation, which stands in for the part of the graph that a proposal does not look at.

use std::ops::Range;

use montecount_blocks::{interrupt, memory};
use montecount_problems::graph::Graph;

const SWEEPS: usize = 12;
/// The share of its old value that a message keeps. Without it, messages swing on dense graphs.
const DAMPING: f64 = 0.3;

/// The message that each vertex gets from each neighbour, in the order of the graph's list of all neighbours.
///
/// A vertex sends `send(vertex, arc, sum)` along each of its arcs, where `sum` adds up the messages from its other neighbours.
pub(super) fn propagate(graph: &Graph, send: impl Fn(usize, usize, f64) -> f64) -> Vec<f64> {
    let adjacency = graph.adjacency();
    memory::require::<[f64; 3]>(adjacency.items().len());
    // Neighbours are sorted, so the arcs back to a vertex are met in the order of its own list.
    let mut next = Vec::from_iter((0..adjacency.len()).map(|vertex| adjacency.range(vertex).start as u32));
    let reverse = Vec::from_iter(adjacency.items().iter().map(|&head| {
        next[head as usize] += 1;
        next[head as usize] - 1
    }));
    let mut messages = vec![0.0; reverse.len()];
    for sweep in 0..SWEEPS {
        let kept = if sweep == 0 { 0.0 } else { DAMPING };
        for vertex in 0..adjacency.len() {
            let arcs = adjacency.range(vertex);
            interrupt::tick(1 + arcs.len());
            let sum: f64 = messages[arcs.clone()].iter().sum();
            for arc in arcs {
                let sent = send(vertex, arc, (sum - messages[arc]).max(0.0));
                let received = &mut messages[reverse[arc] as usize];
                *received = kept * *received + (1.0 - kept) * sent;
            }
        }
    }
    messages
}

/// The sums of the messages that each vertex gets from its neighbours, from any of them on.
pub(super) struct LaterSums(Vec<f64>);

impl LaterSums {
    pub fn new(graph: &Graph, messages: &[f64]) -> Self {
        let mut sums = messages.to_vec();
        for vertex in 0..graph.vertices() {
            for arc in graph.adjacency().range(vertex).skip(1).rev() {
                sums[arc - 1] += sums[arc];
            }
        }
        Self(sums)
    }

    /// The sum over `arcs`, which must end where their vertex's do.
    pub fn of(&self, arcs: Range<usize>) -> f64 {
        self.0[arcs].first().map_or(0.0, |&sum| sum)
    }
}
