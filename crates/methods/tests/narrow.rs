//! Elimination from the leaves up, against brute force.

use montecount_methods::elimination::{NarrowElimination, Structures};
use montecount_problems::graph::Graph;
use montecount_rng_streams::Stream;
use num_bigint::BigUint;

fn weight([u, v]: [u32; 2]) -> u64 {
    u64::from(1 + (u + v) % 3)
}

/// The total over the vertices in the bit mask `free`.
fn brute_force(graph: &Graph, structures: Structures, free: u32) -> u64 {
    if free == 0 {
        return 1;
    }
    let vertex = free.trailing_zeros();
    let without = |removed: u32| brute_force(graph, structures, free & !(1 << vertex | removed));
    let neighbours = graph.neighbours(vertex).iter().copied().filter(|other| free >> other & 1 == 1);
    let matched =
        || neighbours.clone().map(|other| weight([vertex, other]) * without(1 << other)).sum::<u64>();
    match structures {
        Structures::IndependentSets => {
            without(0) + weight([vertex; 2]) * without(neighbours.clone().map(|other| 1 << other).sum())
        }
        Structures::Matchings => without(0) + matched(),
        Structures::PerfectMatchings => matched(),
    }
}

#[test]
fn totals_match_brute_force_on_random_connected_graphs() {
    let mut stream = Stream::new(1, 0, 0);
    for case in 0..600 {
        let vertices = 2 + case % 11;
        let mut edges =
            Vec::from_iter((1..vertices).map(|vertex| [stream.below(vertex) as u32, vertex as u32]));
        edges.extend(
            (0..case % 13).map(|_| [(); 2].map(|()| stream.below(vertices) as u32)).filter(|[u, v]| u != v),
        );
        let graph = Graph::new(vertices as usize, &edges);
        let elimination = NarrowElimination::new(&graph, 12).unwrap();
        for structures in [Structures::IndependentSets, Structures::Matchings, Structures::PerfectMatchings] {
            let total = elimination.total(structures, |ends| BigUint::from(weight(ends))).unwrap_or_default();
            assert_eq!(
                total,
                brute_force(&graph, structures, (1 << vertices) - 1).into(),
                "{structures:?} of {graph:?}"
            );
        }
    }
}
