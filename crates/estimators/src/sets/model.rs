//! What a hard-core model must say of itself.

use std::borrow::Cow;

use montecount_blocks::Wide;
use montecount_chains::{Cliques, Fugacities};
use montecount_methods::elimination::Choices;
use montecount_methods::importance::Proposal;
use montecount_problems::JaggedArray;
use montecount_problems::graph::Graph;

use super::reductions::Reduced;

/// A hard-core model on a graph: sites, and conflicts between them.
pub trait Model: Copy + Sync + 'static {
    /// How variable elimination decides a vertex.
    type Choices: Choices;

    /// How importance sampling draws a set.
    type Proposal: Proposal + Send;

    /// Whether its chains are known to mix rapidly on every graph, at a moderate fugacity.
    const MIXES_RAPIDLY: bool;

    /// Whether adding an edge forbids some sets, as for independent sets, or allows more, as for matchings.
    const EDGES_FORBID: bool;

    /// How many sites there are.
    fn sites(graph: &Graph) -> usize;

    /// The two ends of each site. A vertex is both of its own.
    fn site_ends(graph: &Graph) -> impl Iterator<Item = [u32; 2]>;

    /// Sums out the sites for which that is easy. No fugacity may be above 1e100.
    fn reduce(graph: &Graph, fugacities: Fugacities) -> Reduced;

    /// Roughly the work of building a proposal, or `None` if there is no such level of `effort`. The lowest is 0.
    /// The proposal of the `previous` level may help with the guess.
    fn proposal_work(graph: &Graph, effort: usize, previous: Option<&Self::Proposal>) -> Option<f64>;

    /// A proposal, unless the graph or the fugacities are too extreme for one.
    fn proposal(graph: &Graph, fugacities: Fugacities, effort: usize) -> Option<Self::Proposal>;

    /// How many pairs of sites are in conflict.
    fn conflicts(graph: &Graph) -> f64;

    /// Bounds on the partition function that need no sampling. They are equal if the graph has no edge.
    fn known(graph: &Graph, fugacities: Fugacities) -> [Wide; 2];

    /// The chains that are worth trying, the cheapest first.
    fn chains(graph: &Graph) -> &'static [ChainKind];

    /// The graph whose vertices are the sites and whose edges are the conflicts.
    fn conflict_graph(graph: Cow<'_, Graph>) -> Cow<'_, Graph>;

    /// Cliques of conflicting sites that cover all sites.
    fn cliques(graph: &Graph) -> Cliques;

    /// A large set of sites without conflicts among them, and the sites that conflict with each.
    fn large_set(graph: &Graph) -> (Vec<u32>, JaggedArray<u32>);

    /// The event by which `edge`, which `graph` may or may not have, changes the partition function: the site that
    /// is occupied in it, if any, and those that are empty.
    fn edge_event(graph: &Graph, edge: [u32; 2]) -> (Option<u32>, Vec<u32>);
}

/// The Markov chains.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChainKind {
    /// Glauber dynamics: heat-bath updates of one site after another.
    Sweep,
    /// Sweeps that update a clique of sites at once. They cost more, and couple on more graphs.
    Cliques,
    /// The textbook's Metropolis chain, one site a step. It cannot give a proof.
    Flip,
}
