//! Matchings: the sites are the edges, and those that share a vertex conflict.

use std::borrow::Cow;

use montecount_blocks::Wide;
use montecount_blocks::interrupt::{Abandoned, Ticking};
use montecount_blocks::memory::{self, OutOfMemory};
use montecount_chains::{Cliques, Fugacities};
use montecount_problems::JaggedArray;
use montecount_problems::graph::{Graph, MAX_EDGES};

use super::proposals::WalkTreeProposal;
use super::reductions::{Reduced, fold_leaves};
use super::{ChainKind, Model, Sets};
use montecount_methods::ChainOptions;
use montecount_methods::elimination::BlocksOne;

/// Above this degree a vertex is a hub, whose edges are not worth listing in pairs.
const HUB_DEGREE: usize = 8;

/// The model of matchings, which physicists call the monomer-dimer model.
#[derive(Clone, Copy, Debug)]
pub struct Matchings;

impl<'a> Sets<'a, Matchings> {
    /// Sets of edges without a vertex in common. Site i is the i-th of [`Graph::edges`]. Their chains mix rapidly
    /// on every graph, so a diagnosed answer is accepted.
    pub fn matchings(graph: &'a Graph) -> Self {
        Self::new(graph, ChainOptions::DIAGNOSED)
    }
}

/// The sites at each vertex.
fn incidence(graph: &Graph) -> JaggedArray<u32> {
    JaggedArray::from_pairs(
        graph.vertices(),
        graph.edges().zip(0..).flat_map(|([u, v], site)| [(u, site), (v, site)]),
    )
}

/// The other edges at either end of `edge`, which is `site`.
fn conflicts_of(incidence: &JaggedArray<u32>, edge: [u32; 2], site: u32) -> impl Iterator<Item = u32> {
    edge.into_iter().flat_map(|end| &incidence[end as usize]).copied().filter(move |&other| other != site)
}

/// A maximal matching among the edges that are not in the sorted `avoided`.
fn greedy(graph: &Graph, avoided: &[u32]) -> Vec<u32> {
    let mut matched = vec![false; graph.vertices()];
    let takes = |&(ends, site): &([u32; 2], u32)| {
        let is_free = ends.iter().all(|&end| !matched[end as usize]) && avoided.binary_search(&site).is_err();
        ends.iter().for_each(|&end| matched[end as usize] |= is_free);
        is_free
    };
    graph.edges().zip(0..).filter(takes).map(|(_, site)| site).collect()
}

impl Model for Matchings {
    type Choices = BlocksOne;
    type Proposal = WalkTreeProposal;

    const MIXES_RAPIDLY: bool = true;
    const EDGES_FORBID: bool = false;

    fn sites(graph: &Graph) -> usize {
        graph.edge_count()
    }

    fn site_ends(graph: &Graph) -> impl Iterator<Item = [u32; 2]> {
        graph.edges()
    }

    fn reduce(graph: &Graph, fugacities: Fugacities) -> Reduced {
        fold_leaves(graph, fugacities)
    }

    fn proposal_work(graph: &Graph, effort: usize, _: Option<&WalkTreeProposal>) -> Option<f64> {
        WalkTreeProposal::building_work(graph, effort)
    }

    fn proposal(graph: &Graph, fugacities: Fugacities, effort: usize) -> Option<WalkTreeProposal> {
        WalkTreeProposal::new(graph, fugacities, effort)
    }

    fn conflicts(graph: &Graph) -> f64 {
        graph.adjacency().iter().map(|edges| edges.len() as f64 * (edges.len() as f64 - 1.0) / 2.0).sum()
    }

    /// The subsets of one matching, and the ways for each vertex to pick at most one of the edges of which
    /// it is the busier end.
    fn known(graph: &Graph, fugacities: Fugacities) -> [Wide; 2] {
        let rank = |vertex: u32| (graph.neighbours(vertex).len(), vertex);
        memory::require::<f64>(graph.vertices());
        let mut picks = vec![1.0; graph.vertices()];
        for ([u, v], site) in graph.edges().zip(0..) {
            picks[rank(u).max(rank(v)).1 as usize] += fugacities.of(site);
        }
        let upper = picks.iter().ticking().fold(Wide::ONE, |upper, &own| upper * own);
        [fugacities.total_without_conflicts(greedy(graph, &[])), upper]
    }

    fn chains(graph: &Graph) -> &'static [ChainKind] {
        let has_hub = graph.adjacency().iter().any(|edges| edges.len() > HUB_DEGREE);
        if has_hub { &[ChainKind::Cliques] } else { &[ChainKind::Sweep, ChainKind::Cliques] }
    }

    fn conflict_graph(graph: Cow<'_, Graph>) -> Cow<'_, Graph> {
        let conflicts = Self::conflicts(&graph) as usize;
        if conflicts > MAX_EDGES {
            Abandoned::OutOfMemory(OutOfMemory::Limit).raise();
        }
        memory::require::<[u32; 4]>(conflicts);
        let incidence = incidence(&graph);
        let pairs = graph.edges().zip(0..).flat_map(|(edge, site)| {
            conflicts_of(&incidence, edge, site)
                .filter(move |&other| other < site)
                .map(move |other| [other, site])
        });
        let mut all = Vec::with_capacity(conflicts);
        all.extend(pairs.ticking());
        Cow::Owned(Graph::new(graph.edge_count(), &all))
    }

    /// The edges at each vertex, but for those that lead to a busier hub: they are updated there.
    fn cliques(graph: &Graph) -> Cliques {
        // An edge is listed against each other edge at its less busy end.
        let degree = |vertex: u32| graph.neighbours(vertex).len();
        memory::require::<u32>(graph.edges().map(|[u, v]| 8 + degree(u).min(degree(v))).sum());
        let (incidence, edges, first) = (incidence(graph), Vec::from_iter(graph.edges()), greedy(graph, &[]));
        let mut cliques = Cliques::new(edges.len(), [greedy(graph, &first), first]);
        for (vertex, sites) in (0..).zip(incidence.iter()) {
            let far_sites =
                |site: u32| &incidence[(edges[site as usize][0] ^ edges[site as usize][1] ^ vertex) as usize];
            let (members, shared): (Vec<u32>, Vec<u32>) =
                sites.iter().partition(|&&site| far_sites(site).len() <= sites.len().max(HUB_DEGREE));
            if !members.is_empty() {
                cliques.push(&members, shared, |site| {
                    far_sites(site).iter().copied().filter(move |&other| other != site)
                });
            }
        }
        cliques
    }

    fn large_set(graph: &Graph) -> (Vec<u32>, JaggedArray<u32>) {
        memory::require::<[u32; 4]>(graph.edge_count());
        let (incidence, edges, matching) =
            (incidence(graph), Vec::from_iter(graph.edges()), greedy(graph, &[]));
        let conflicts =
            matching.iter().map(|&site| conflicts_of(&incidence, edges[site as usize], site)).collect();
        (matching, conflicts)
    }

    /// No other edge at either end is in the matching.
    fn edge_event(graph: &Graph, edge: [u32; 2]) -> (Option<u32>, Vec<u32>) {
        let touches =
            |(other, _): &([u32; 2], u32)| *other != edge && other.iter().any(|end| edge.contains(end));
        (None, graph.edges().zip(0..).filter(touches).map(|(_, site)| site).collect())
    }
}
