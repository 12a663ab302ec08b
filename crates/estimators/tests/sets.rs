//! Independent sets and matchings, against brute force and closed forms.

mod common;

use std::collections::HashMap;

use common::*;
use montecount_blocks::{Serial, Wide};
use montecount_chains::Fugacity;
use montecount_estimators::Guarantee::{Diagnosed, Exact, Proved};
use montecount_estimators::sample::Output;
use montecount_estimators::sets::{ChainKind, Method, Model, Sets};
use montecount_estimators::{Goal, Obstacle, Plan, Shortfall, ratio_product};
use montecount_problems::graph::Graph;
use montecount_rng_streams::Stream;

const FUGACITIES: [f64; 3] = [0.3, 1.0, 3.0];

/// Runs `$test` for both models on a graph. It gets the model as `$sets`, and all of its sets with their weights.
macro_rules! for_both_models {
    ($graph:expr, $fugacity:expr, |$sets:pat_param, $all:ident| $test:block) => {{
        let (graph, fugacity): (&Graph, f64) = ($graph, $fugacity);
        let (mut independent, mut matchings) = (Sets::independent(graph), Sets::matchings(graph));
        [independent.fugacity, matchings.fugacity] = [Fugacity::new(fugacity).unwrap(); 2];
        let ($sets, $all) = (independent, independent_sets(graph, fugacity));
        $test
        let ($sets, $all) = (matchings, all_matchings(graph, fugacity));
        $test
    }};
}

fn all_matchings(graph: &Graph, fugacity: f64) -> HashMap<u64, f64> {
    let edges: Vec<_> = graph.edges().collect();
    sets_without(edges.len(), |a, b| edges[a].iter().any(|end| edges[b].contains(end)), fugacity)
}

/// A triangle, a hub and a tail: cliques of several sizes, and an edge that only its hub updates.
fn mixed_graph() -> Graph {
    let star = (1..10).map(|leaf| [0, leaf]);
    Graph::new(12, &star.chain([[1, 2], [2, 3], [1, 3], [4, 5], [9, 10]]).collect::<Vec<_>>())
}

#[test]
fn exact_counts_equal_brute_force() {
    let (goal, mut stream) = (Goal::new(0.1, 0.05).unwrap(), Stream::new(1, 0, 0));
    for case in 0..600 {
        let (graph, fugacity) =
            (random_graph(1 + case % 15, case % 31, &mut stream), FUGACITIES[case as usize / 15 % 3]);
        for_both_models!(&graph, fugacity, |sets, all| {
            let answer = sets.count(
                &mut Serial::new(0),
                if case % 2 == 0 { Method::Exact } else { Method::Auto },
                &goal,
            );
            assert!(
                answer.guarantee == Exact && covers(&answer, &goal, total(&all)),
                "{graph:?} at {fugacity}"
            );
            assert_eq!(
                answer.count.map(|count| count.to_string()),
                (fugacity != 0.3).then(|| total(&all).to_f64().to_string())
            );
        });
    }
}

#[test]
fn exact_counts_are_given_in_full() {
    fn count<M: Model>(sets: Sets<M>) -> num_bigint::BigUint {
        sets.count(&mut Serial::new(0), Method::Exact, &Goal::new(0.1, DELTA).unwrap()).count.unwrap()
    }
    // OEIS A006506, and the Lucas number L(200).
    assert_eq!(count(Sets::independent(&built_in("gen:grid:10"))).to_string(), "2030049051145980050");
    let (cycle, lucas) = (built_in("gen:cycle:200"), "627376215338105766356982006981782561278127");
    assert_eq!(
        [count(Sets::independent(&cycle)).to_string(), count(Sets::matchings(&cycle)).to_string()],
        [lucas; 2]
    );
    let one = num_bigint::BigUint::from(1u8);
    assert_eq!(
        count(Sets::independent(&built_in("gen:complete-bipartite:150,70"))),
        (&one << 150) + (&one << 70) - &one
    );
    assert_eq!(count(Sets::matchings(&built_in("gen:complete-bipartite:1,10000"))), 10_001u32.into());
}

#[test]
fn proved_counts_keep_their_coverage() {
    let (goal, graph) = (Goal::new(0.05, DELTA).unwrap(), mixed_graph());
    for (fugacity, chain) in [(0.3, ChainKind::Cliques), (1.0, ChainKind::Sweep), (3.0, ChainKind::Cliques)] {
        for_both_models!(&graph, fugacity, |mut sets, all| {
            (sets.chain, sets.options.weakest_guarantee) = (Some(chain), Proved);
            for method in [Method::RatioProduct, Method::Annealing, Method::ImportanceSampling] {
                assert_coverage(
                    &format!("{method:?} at {fugacity}"),
                    (total(&all), Proved),
                    &goal,
                    SEEDS,
                    |serial| sets.count(serial, method, &goal),
                );
            }
        });
    }
}

#[test]
fn a_tight_goal_shows_no_bias() {
    let (goal, graph) = (Goal::new(0.002, 1e-5).unwrap(), random_graph(14, 16, &mut Stream::new(2, 0, 0)));
    for_both_models!(&graph, 1.7, |sets, all| {
        for method in [Method::RatioProduct, Method::Annealing, Method::ImportanceSampling] {
            assert!(
                covers(&sets.count(&mut Serial::new(1), method, &goal), &goal, total(&all)),
                "{method:?}"
            );
        }
    });
}

#[test]
fn diagnosed_counts_keep_their_coverage() {
    // Single-site bounds do not meet on the king's graph, and the flip chain has none.
    for (spec, chain, method) in [
        ("gen:king:10", ChainKind::Sweep, Method::Annealing),
        ("gen:cycle:4", ChainKind::Flip, Method::RatioProduct),
    ] {
        let (goal, graph) = (Goal::new(0.2, DELTA).unwrap(), built_in(spec));
        let mut sets = Sets::independent(&graph);
        sets.fugacity = Fugacity::new(if chain == ChainKind::Flip { 1.0 } else { 2.0 }).unwrap();
        let truth = sets.count(&mut Serial::new(0), Method::Exact, &goal).value.unwrap();
        (sets.chain, sets.options.weakest_guarantee) = (Some(chain), Diagnosed);
        assert_coverage(spec, (truth, Diagnosed), &goal, SEEDS, |serial| sets.count(serial, method, &goal));
    }
}

#[test]
fn the_textbook_plan_takes_its_trials_and_keeps_its_coverage() {
    let (goal, path) = (Goal::new(0.5, DELTA).unwrap().with_plan(Plan::Textbook), built_in("gen:grid:1,3"));
    assert_coverage("textbook", (5.0.into(), Proved), &goal, SEEDS, |serial| {
        let answer = Sets::independent(&path).count(serial, Method::RatioProduct, &goal);
        assert_eq!(answer.trials, 2 * (1296.0 * 4.0 / 0.25 * 80f64.ln()).ceil() as u64);
        answer
    });
}

#[test]
fn a_chain_that_does_not_mix_gives_bounds_and_no_number() {
    let (goal, graph) = (Goal::new(0.1, 0.05).unwrap(), built_in("gen:complete-bipartite:40,25"));
    let truth = Wide::from(2f64.powi(40) + 2f64.powi(25) - 1.0);
    for (method, weakest_guarantee) in
        [(Method::Annealing, Proved), (Method::RatioProduct, Proved), (Method::Annealing, Diagnosed)]
    {
        let mut sets = Sets::independent(&graph);
        sets.options.weakest_guarantee = weakest_guarantee;
        let answer = sets.count(&mut Serial::new(1), method, &goal);
        assert!(
            matches!(answer.shortfall, Some(Shortfall::OutOfReach(_)))
                && answer.value.is_none()
                && answer.holds(truth)
        );
    }
}

#[test]
fn a_burn_in_that_is_not_certified_is_not_proved() {
    let (goal, graph) = (Goal::new(0.1, 0.05).unwrap(), built_in("gen:grid:6"));
    let mut sets = Sets::independent(&graph);
    let mut count = |burn_in| {
        sets.options.burn_in = Some(burn_in);
        sets.count(&mut Serial::new(1), Method::Annealing, &goal)
    };
    assert_eq!(count(2).shortfall, Some(Obstacle::NoCoalescenceWithin(2).into()));
    assert_eq!(count(200).shortfall, None);
}

#[test]
fn exact_and_sampled_components_multiply() {
    let (wide, goal) = (built_in("gen:grid:17"), Goal::new(0.2, 1e-4).unwrap());
    let edges: Vec<_> = wide.edges().chain([[289, 290], [290, 291]]).collect();
    let truth =
        Sets::independent(&wide).count(&mut Serial::new(0), Method::Exact, &goal).value.unwrap() * 10.0;
    let answer = Sets::independent(&Graph::new(293, &edges)).count(&mut Serial::new(1), Method::Auto, &goal);
    assert!(answer.method == "importance-sampling" && covers(&answer, &goal, truth));
}

#[test]
fn every_sampler_matches_the_exact_distribution() {
    let graph = mixed_graph();
    for fugacity in FUGACITIES {
        for_both_models!(&graph, fugacity, |mut sets, all| {
            for (chain, thin, guarantee) in [
                (ChainKind::Sweep, None, Exact),
                (ChainKind::Cliques, None, Exact),
                (ChainKind::Cliques, Some(400), Diagnosed),
                (ChainKind::Flip, Some(1501), Diagnosed),
            ] {
                (sets.chain, sets.options.thin, sets.options.weakest_guarantee) =
                    (Some(chain), thin, guarantee.min(Proved));
                let count = if guarantee == Exact { 100_001 } else { 10_001 };
                let (samples, sampled) =
                    collect(|output| sets.sample(&mut Serial::new(1), Some(count), None, output));
                assert_eq!((samples.len() as u64, sampled.guarantee), (count, guarantee));
                assert_distribution(&format!("{chain:?} at {fugacity}"), &samples, &all);
            }
        });
    }
}

#[test]
fn every_method_takes_weights() {
    let (goal, mut stream) = (Goal::new(0.02, 1e-6).unwrap(), Stream::new(4, 0, 0));
    for case in 0..60 {
        let graph = random_graph(2 + case % 9, case % 14, &mut stream);
        for_both_models!(&graph, FUGACITIES[case as usize % 3], |sets, all| {
            let sites = all.keys().fold(0u64, |sites, set| sites | set).count_ones();
            let choices = if case % 2 == 0 { [1.0, 2.0, 5.0] } else { [0.001, 0.7, 2.5] };
            let weights = Vec::from_iter((0..sites).map(|_| choices[stream.below(3) as usize]));
            let product = |set: u64| {
                (0..)
                    .zip(&weights)
                    .filter(|(site, _)| set >> site & 1 == 1)
                    .map(|(_, weight)| weight)
                    .product::<f64>()
            };
            let all = all.iter().map(|(&set, weight)| (set, weight * product(set))).collect();
            let mut sets = sets.with_weights(&weights).unwrap();
            for method in [Method::Auto, Method::Exact, Method::Annealing, Method::ImportanceSampling] {
                assert!(
                    covers(&sets.count(&mut Serial::new(case), method, &goal), &goal, total(&all)),
                    "{method:?} on {graph:?}"
                );
            }
            for chain in [None, Some(ChainKind::Cliques)] {
                sets.chain = chain;
                let (samples, _) =
                    collect(|output| sets.sample(&mut Serial::new(case), Some(10_000), None, output));
                assert_distribution("weighted", &samples, &all);
            }
        });
    }
}

#[test]
fn elimination_samples_with_weights() {
    let (graph, weights) = (built_in("gen:complete-bipartite:2"), [1e6, 2e6, 3e6, 4e6]);
    let all = HashMap::from([(0b0011, 2.0), (0b1100, 12.0)]);
    let sets = Sets::independent(&graph).with_weights(&weights).unwrap();
    let (mut samples, sampled) =
        collect(|output| sets.sample(&mut Serial::new(1), Some(10_000), None, output));
    samples.retain(|set| set.count_ones() == 2);
    assert!(sampled.method == "elimination" && samples.len() > 9990);
    assert_distribution("elimination", &samples, &all);
}

#[test]
fn exact_samplers_match_on_random_graphs() {
    let mut stream = Stream::new(3, 0, 0);
    for case in 0..100 {
        let graph = random_graph(2 + case % 8, case % 13, &mut stream);
        for_both_models!(&graph, FUGACITIES[case as usize % 3], |sets, all| {
            let (samples, sampled) =
                collect(|output| sets.sample(&mut Serial::new(case), Some(10_000), None, output));
            assert_eq!(sampled.guarantee, Exact);
            assert_distribution("random graph", &samples, &all);
        });
    }
}

#[test]
fn elimination_samples_where_no_chain_couples() {
    let graph = built_in("gen:complete-bipartite:4,5");
    for_both_models!(&graph, 300.0, |sets, all| {
        let (samples, sampled) =
            collect(|output| sets.sample(&mut Serial::new(1), Some(100_000), None, output));
        assert_eq!((sampled.method, sampled.guarantee), ("elimination", Exact));
        assert_distribution("elimination", &samples, &all);
    });
}

#[test]
fn stuck_replicas_are_exposed() {
    let graph = built_in("gen:complete-bipartite:30");
    let mut sets = Sets::independent(&graph);
    (sets.options.weakest_guarantee, sets.options.burn_in) = (Diagnosed, Some(50));
    let sampled = sets
        .sample(&mut Serial::new(1), Some(1000), None, Output { encode: None, sink: &mut std::io::sink() })
        .unwrap();
    assert!(sampled.chains.unwrap().diagnostics.unwrap().r_hat > 1.5 && sampled.shortfall.is_some());
}

#[test]
fn marginals_hold_for_all_vertices_at_once() {
    let (goal, graph) = (Goal::new(0.05, DELTA).unwrap(), mixed_graph());
    let all = independent_sets(&graph, 1.0);
    let truth =
        |vertex: usize| all.keys().filter(|&set| set >> vertex & 1 == 1).count() as f64 / all.len() as f64;
    let misses = (0..SEEDS).filter(|&seed| {
        let (_, sampled) = collect(|output| {
            Sets::independent(&graph).sample(&mut Serial::new(seed), None, Some(&goal), output)
        });
        sampled.marginals.unwrap().iter().enumerate().any(|(vertex, marginal)| {
            assert!(marginal.interval.iter().all(|end| (end - marginal.probability).abs() <= 0.05 + 1e-12));
            !(marginal.interval[0]..=marginal.interval[1]).contains(&truth(vertex))
        })
    });
    assert_few_misses("marginals", misses.count() as u64, SEEDS, DELTA);
}

#[test]
fn a_ratio_product_over_any_sampler_keeps_its_coverage() {
    let (goal, one_in) = (Goal::new(0.1, DELTA).unwrap(), [2, 1, 20, 3]);
    assert_coverage("nested sets", (10.0.into(), Proved), &goal, SEEDS, |serial| {
        ratio_product(serial, 1200.0.into(), 4, |ratio, stream| stream.below(one_in[ratio]) == 0, &goal)
    });
}

#[test]
fn large_wheels_are_counted_exactly() {
    const RIM: u32 = 5000;
    let edges = (0..RIM).flat_map(|vertex| [[vertex, (vertex + 1) % RIM], [vertex, RIM]]);
    let (wheel, goal) =
        (Graph::new(RIM as usize + 1, &Vec::from_iter(edges)), Goal::new(0.1, DELTA).unwrap());
    let mut fibonacci = vec![num_bigint::BigUint::ZERO, 1u8.into()];
    (0..RIM as usize).for_each(|index| fibonacci.push(&fibonacci[index] + &fibonacci[index + 1]));
    let lucas = &fibonacci[RIM as usize - 1] + &fibonacci[RIM as usize + 1];
    let sets = Sets::independent(&wheel).count(&mut Serial::new(0), Method::Auto, &goal);
    assert_eq!(sets.count, Some(&lucas + 1u8));
    let matchings = Sets::matchings(&wheel).count(&mut Serial::new(0), Method::Auto, &goal);
    assert_eq!(matchings.count, Some(lucas + &fibonacci[RIM as usize] * RIM));
}
