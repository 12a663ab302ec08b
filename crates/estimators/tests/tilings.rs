//! Domino tilings, against brute force and closed forms.

mod common;

use std::collections::HashMap;

use common::{DELTA, SEEDS, assert_coverage, assert_distribution, assert_few_misses, collect, covers};
use montecount_blocks::Serial;
use montecount_estimators::Guarantee::Proved;
use montecount_estimators::{Goal, tilings};
use montecount_problems::Text;
use montecount_problems::region::Region;
use montecount_rng_streams::Stream;

fn picture(rows: &str) -> Region {
    Region::read(Text::new("picture", rows.replace('/', "\n").as_bytes()).unwrap()).unwrap()
}

/// Every tiling, as a set of indices into the region's dominoes.
fn all_tilings(region: &Region) -> HashMap<u64, f64> {
    let dominoes: Vec<_> = region.dominoes().map(|domino| region.cells_of(domino)).collect();
    let (mut partial, mut whole) = (vec![(0u64, Vec::from_iter(region.cells()))], HashMap::new());
    while let Some((used, free)) = partial.pop() {
        whole.extend(free.is_empty().then_some((used, 1.0)));
        for (index, cells) in dominoes
            .iter()
            .enumerate()
            .filter(|(_, cells)| free.first() == Some(&cells[0]) && free.contains(&cells[1]))
        {
            partial.push((
                used | 1 << index,
                free.iter().copied().filter(|cell| !cells.contains(cell)).collect(),
            ));
        }
    }
    whole
}

/// A 6×6 board less some white and as many black cells, so with holes, several parts or no tiling.
fn random_region(stream: &mut Stream) -> Region {
    let mut missing = Vec::new();
    for colour in 0..2 * (1 + stream.below(3)) {
        let row = stream.below(6);
        missing.push((row as usize, (2 * stream.below(3) + (row + colour) % 2) as usize));
    }
    Region::new((0..36).map(|cell| (cell / 6, cell % 6)).filter(|cell| !missing.contains(cell))).unwrap()
}

#[test]
fn counts_and_samples_match_brute_force_on_random_regions() {
    let (goal, mut stream, mut misses) = (Goal::new(0.3, DELTA).unwrap(), Stream::new(1, 0, 0), 0);
    for seed in 0..400 {
        let region = random_region(&mut stream);
        let (all, mut serial) = (all_tilings(&region), Serial::new(seed));
        assert_eq!(tilings::count(&mut serial, &region).count, Some(all.len().into()), "{region:?}");
        if !all.is_empty() {
            let (samples, _) = collect(|output| {
                tilings::sample(&mut serial, &region, 1 + 25 * all.len().min(300) as u64, output)
            });
            assert_distribution("random region", &samples, &all);
        }
        if seed % 4 == 0 {
            misses += u64::from(!covers(
                &tilings::ratio_product(&mut serial, &region, &goal),
                &goal,
                (all.len() as f64).into(),
            ));
        }
    }
    assert_few_misses("random regions", misses, SEEDS, goal.delta());
}

#[test]
fn rings_islands_and_wide_strips_are_sampled_uniformly() {
    let far_apart = format!("##{0}###/##{0}###", ".".repeat(124));
    for rows in [
        "###/#.#/###",
        "#####/#####/##.##/#####/#####",
        "######/#....#/#.##.#/#.##.#/#....#/######",
        &far_apart,
    ] {
        let (region, mut serial) = (picture(rows), Serial::new(1));
        let (samples, _) = collect(|output| tilings::sample(&mut serial, &region, 30_000, output));
        assert_distribution(rows, &samples, &all_tilings(&region));
    }
}

#[test]
fn large_counts_match_closed_forms() {
    let count = |region: &Region| tilings::count(&mut Serial::new(0), region).count.unwrap();
    assert_eq!(
        count(&Region::load("gen:aztec:30").unwrap()),
        num_bigint::BigUint::from(1u8) << (30 * 31 / 2)
    );
    // OEIS A004003.
    assert_eq!(count(&Region::load("gen:board:12").unwrap()).to_string(), "53060477521960000");
    assert_eq!(count(&picture("#######/#######/#######/###.###/#######/#######/#######")), 75_272u32.into());
}

#[test]
fn the_ratio_product_keeps_its_coverage_round_a_hole() {
    let (goal, region) = (Goal::new(0.3, DELTA).unwrap(), picture("####/#.##/####/##.#"));
    let truth = (all_tilings(&region).len() as f64).into();
    assert_coverage("hole", (truth, Proved), &goal, SEEDS, |serial| {
        tilings::ratio_product(serial, &region, &goal)
    });
}

#[test]
fn a_long_strip_follows_its_recurrence() {
    // OEIS A005178: a(n) = a(n − 1) + 5·a(n − 2) + a(n − 3) − a(n − 4).
    let mut last = [1u8, 1, 5, 11].map(num_bigint::BigUint::from);
    for _ in 4..=5000 {
        last[0] = &last[3] + 5u8 * &last[2] + &last[1] - &last[0];
        last.rotate_left(1);
    }
    for strip in ["gen:board:4,5000", "gen:board:5000,4"] {
        assert_eq!(
            tilings::count(&mut Serial::new(0), &Region::load(strip).unwrap()).count.as_ref(),
            Some(&last[3])
        );
    }
}
