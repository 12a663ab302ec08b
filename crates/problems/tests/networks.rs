//! A network has the arcs of its file, however many chunks and bands they pass through.

use std::collections::BTreeMap;

use montecount_problems::graph::{EdgeList, Network, Orientation, ReadOptions};

#[test]
fn arcs_and_weights_are_those_of_a_plain_map() {
    for spec in ["gen:rmat:3,2", "gen:rmat:9,1", "gen:rmat:15,9"] {
        let mut file = EdgeList::load(spec, ReadOptions::default()).unwrap();
        for weighted in [false, true] {
            file.weights = weighted.then(|| (0..file.edges.len()).map(|edge| (edge % 5) as f64).collect());
            for orientation in [Orientation::Forwards, Orientation::Backwards, Orientation::BothWays] {
                let mut expected = BTreeMap::new();
                for (edge, &[u, v]) in file.edges.iter().enumerate() {
                    let arcs = match orientation {
                        Orientation::Backwards => vec![(v, u)],
                        Orientation::BothWays if u != v => vec![(u, v), (v, u)],
                        _ => vec![(u, v)],
                    };
                    let weight = file.weights.as_ref().map_or(1.0, |weights| weights[edge]);
                    for arc in arcs.into_iter().filter(|_| weight > 0.0) {
                        *expected.entry(arc).or_insert(0.0) += weight;
                    }
                }
                let network = Network::take(&mut file.clone(), orientation);
                let arcs = (0..)
                    .zip(network.arcs.iter())
                    .flat_map(|(tail, heads)| heads.iter().map(move |&head| (tail, head)));
                assert!(arcs.eq(expected.keys().copied()), "{spec} {orientation:?}");
                assert_eq!(network.vertices(), file.names.len());
                assert!(network.weights == weighted.then(|| expected.into_values().collect()));
            }
        }
    }
}
