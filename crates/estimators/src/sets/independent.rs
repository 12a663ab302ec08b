//! Independent sets: the sites are the vertices, and neighbours conflict.

use std::borrow::Cow;

use montecount_blocks::Wide;
use montecount_blocks::interrupt::{self, Ticking};
use montecount_chains::{Cliques, Fugacities, independent_reference_states, large_independent_set};
use montecount_problems::JaggedArray;
use montecount_problems::graph::Graph;

use super::proposals::WindowProposal;
use super::reductions::{Reduced, fold_vertices};
use super::{ChainKind, Model, Sets};
use montecount_methods::ChainOptions;
use montecount_methods::elimination::BlocksAll;

/// A vertex of a higher degree joins no clique of a far smaller one, or it would cost its degree squared.
const HUB_DEGREE: usize = 64;

/// The model of independent sets.
#[derive(Clone, Copy, Debug)]
pub struct IndependentSets;

impl<'a> Sets<'a, IndependentSets> {
    /// Sets of vertices without an edge between them. Site i is vertex i.
    pub fn independent(graph: &'a Graph) -> Self {
        Self::new(graph, ChainOptions::default())
    }
}

impl Model for IndependentSets {
    type Choices = BlocksAll;
    type Proposal = WindowProposal;

    const MIXES_RAPIDLY: bool = false;
    const EDGES_FORBID: bool = true;

    fn sites(graph: &Graph) -> usize {
        graph.vertices()
    }

    fn site_ends(graph: &Graph) -> impl Iterator<Item = [u32; 2]> {
        (0..graph.vertices() as u32).map(|vertex| [vertex; 2])
    }

    fn reduce(graph: &Graph, fugacities: Fugacities) -> Reduced {
        fold_vertices(graph, fugacities)
    }

    fn proposal_work(graph: &Graph, effort: usize, previous: Option<&WindowProposal>) -> Option<f64> {
        WindowProposal::building_work(graph, effort, previous)
    }

    fn proposal(graph: &Graph, fugacities: Fugacities, effort: usize) -> Option<WindowProposal> {
        WindowProposal::new(graph, fugacities, effort)
    }

    fn conflicts(graph: &Graph) -> f64 {
        graph.edge_count() as f64
    }

    /// The subsets of one large set, and a graph that keeps only the edges within some disjoint cliques.
    fn known(graph: &Graph, fugacities: Fugacities) -> [Wide; 2] {
        let (mut taken, mut upper) = (vec![false; graph.vertices()], Wide::ONE);
        for vertex in (0..graph.vertices() as u32).ticking() {
            if !taken[vertex as usize] {
                let clique = grow_clique(
                    graph,
                    vertex,
                    graph.neighbours(vertex).iter().copied().filter(|&other| !taken[other as usize]),
                );
                clique.iter().for_each(|&member| taken[member as usize] = true);
                upper = upper * (1.0 + clique.iter().map(|&member| fugacities.of(member)).sum::<f64>());
            }
        }
        [fugacities.total_without_conflicts(large_independent_set(graph)), upper]
    }

    fn chains(_: &Graph) -> &'static [ChainKind] {
        &[ChainKind::Sweep, ChainKind::Cliques]
    }

    fn conflict_graph(graph: Cow<'_, Graph>) -> Cow<'_, Graph> {
        graph
    }

    /// A clique around each vertex, which prefers neighbours that are in few cliques so far.
    fn cliques(graph: &Graph) -> Cliques {
        let (mut cliques, mut memberships) =
            (Cliques::new(graph.vertices(), independent_reference_states(graph)), vec![0; graph.vertices()]);
        for vertex in (0..graph.vertices() as u32).ticking() {
            let mut candidates = graph.neighbours(vertex).to_vec();
            interrupt::tick(candidates.len());
            candidates.retain(|&other| {
                graph.neighbours(other).len() <= HUB_DEGREE.max(2 * graph.neighbours(vertex).len())
            });
            candidates.sort_by_key(|&other| memberships[other as usize]);
            if memberships[vertex as usize] < 2 {
                let mut members = grow_clique(graph, vertex, candidates.into_iter());
                members.sort_unstable();
                members.iter().for_each(|&member| memberships[member as usize] += 1);
                let is_outside = |other: &u32| members.binary_search(other).is_err();
                cliques
                    .push(&members, [], |member| graph.neighbours(member).iter().copied().filter(is_outside));
            }
        }
        cliques
    }

    fn large_set(graph: &Graph) -> (Vec<u32>, JaggedArray<u32>) {
        let set = large_independent_set(graph);
        let conflicts = set.iter().map(|&vertex| graph.neighbours(vertex).iter().copied()).collect();
        (set, conflicts)
    }

    /// One end is occupied, and nothing else keeps the other end out.
    fn edge_event(graph: &Graph, [u, v]: [u32; 2]) -> (Option<u32>, Vec<u32>) {
        (Some(u), graph.neighbours(v).iter().copied().filter(|&other| other != u).collect())
    }
}

fn grow_clique(graph: &Graph, vertex: u32, candidates: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut clique = vec![vertex];
    for candidate in candidates {
        interrupt::tick(clique.len());
        if clique[1..].iter().all(|&member| graph.has_edge(member, candidate)) {
            clique.push(candidate);
        }
    }
    clique
}
