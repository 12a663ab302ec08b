//! Verdicts on polytopes that floating point cannot judge, rounded data, and flux models.

mod polytopes;

use montecount_blocks::{Serial, Wide};
use montecount_estimators::convex::{Body, PolytopeError, WalkKind, WalkOptions};
use montecount_estimators::sample::SampleSize;
use montecount_estimators::{ChainOptions, Estimate, Goal, Guarantee};
use montecount_problems::polytope::Polytope;
use montecount_rng_streams::Stream;
use num_bigint::BigInt;
use polytopes::{body, ine};

fn volume(body: &Body, seed: u64) -> Estimate {
    body.volume(&mut Serial::new(seed), &Goal::new(0.3, 1e-7).unwrap(), &WalkOptions::default())
}

/// The simplex y ≥ 0, Σy ≤ `size` with some far walls, in variables that are sheared, shifted and scaled by whole numbers
/// of up to 40 digits. Without its last facet it is unbounded. Returns also the factor by which its volume has changed.
fn disguised_simplex(dimension: usize, size: i64, is_closed: bool, stream: &mut Stream) -> (Polytope, Wide) {
    let large = |stream: &mut Stream, digits: u64| {
        BigInt::from(stream.below(19) as i64 - 9) * BigInt::from(10).pow(stream.below(digits) as u32)
            + stream.below(3)
    };
    let unit = |column: usize, sign: i64| {
        Vec::from_iter((0..=dimension).map(|own| BigInt::from(sign * i64::from(own == column))))
    };
    let mut rows = Vec::from_iter((1..=dimension).map(|column| unit(column, 1)));
    rows.extend(
        is_closed.then(|| (0..=dimension).map(|column| if column == 0 { size } else { -1 }.into()).collect()),
    );
    for _ in 0..stream.below(8) {
        let mut row = unit(1 + stream.below(dimension as u64) as usize, if is_closed { -1 } else { 1 });
        row[0] = BigInt::from(10).pow(1 + stream.below(40) as u32);
        rows.push(row);
    }
    let digits = 1 + stream.below(16);
    for _ in 0..stream.below(2 * dimension as u64 + 1) {
        // Adding a column to the offsets shifts the body, and adding it to another column shears it.
        let (from, to) =
            (1 + stream.below(dimension as u64) as usize, stream.below(dimension as u64 + 1) as usize);
        let factor = large(stream, digits);
        for row in rows.iter_mut().filter(|_| from != to) {
            row[to] = &row[to] + &factor * &row[from];
        }
    }
    let powers = Vec::from_iter(
        (0..=dimension)
            .map(|column| if column == 0 { 0 } else { stream.below(2 * digits + 1) as i64 - digits as i64 }),
    );
    let text = |row: &Vec<BigInt>| {
        Vec::from_iter(row.iter().zip(&powers).map(|(entry, power)| format!("{entry}/1e{power}"))).join(" ")
    };
    let stretch = Wide::exp(powers.iter().sum::<i64>() as f64 * std::f64::consts::LN_10);
    (ine(&Vec::from_iter(rows.iter().map(text)).join(";"), ""), stretch)
}

#[test]
fn no_disguise_gets_a_false_verdict() {
    let (stream, mut unresolved) = (&mut Stream::new(1, 0, 0), 0);
    for case in 0..4000 {
        let dimension = 1 + stream.below(5) as usize;
        let (size, is_closed, expected) = match case % 8 {
            0 => (0, true, Some(PolytopeError::Flat)),
            1 => (-1, true, Some(PolytopeError::Empty)),
            2 => (1, false, Some(PolytopeError::Unbounded)),
            _ => (1, true, None),
        };
        let (polytope, stretch) = disguised_simplex(dimension, size, is_closed, stream);
        match body(&polytope) {
            Err(PolytopeError::IllConditioned) => unresolved += 1,
            Err(verdict) => assert_eq!(Some(verdict), expected, "{polytope:?}"),
            Ok(body) => {
                let (answer, truth) =
                    (volume(&body, case), stretch / (1..=dimension).product::<usize>() as f64);
                let is_right =
                    answer.holds(truth) || ((answer.value.unwrap() / truth).to_f64() - 1.0).abs() < 1e-12;
                assert!(expected.is_none() && is_right, "{answer:?} for {truth}: {polytope:?}");
            }
        }
    }
    assert!(unresolved < 40, "{unresolved}");
}

#[test]
fn a_far_segment_has_its_exact_length() {
    let answer = volume(&body(&ine("-1000000000 1; 1000000000.1 -1", "")).unwrap(), 0);
    assert!(answer.guarantee == Guarantee::Exact && (answer.value.unwrap().to_f64() - 0.1).abs() < 1e-15);
}

/// The 3×3 tables with these margins, as equalities or as pairs of inequalities.
fn transport(margins: [[f64; 3]; 2], write: impl Fn(f64) -> String, is_declared: bool) -> Polytope {
    let row = |offset: String, entry: &dyn Fn(usize) -> i32| {
        (0..9).fold(offset, |text, cell| format!("{text} {}", entry(cell)))
    };
    let mut rows = Vec::new();
    for sign in if is_declared { &[1][..] } else { &[1, -1] } {
        for (side, line) in (0..2).flat_map(|side| (0..3).map(move |line| (side, line))) {
            let offset = write(f64::from(*sign) * margins[side][line]);
            rows.push(row(offset, &|cell| -sign * i32::from([cell / 3, cell % 3][side] == line)));
        }
    }
    rows.extend((0..9).map(|own| row("0".into(), &|cell| (cell == own).into())));
    ine(&rows.join(";"), if is_declared { "linearity 6 1 2 3 4 5 6" } else { "" })
}

#[test]
fn rounded_margins_give_the_body_that_was_meant() {
    let stream = &mut Stream::new(2, 0, 0);
    for case in 0..600 {
        let margins = [(); 2].map(|()| {
            let shares = [(); 3].map(|()| 0.05 + stream.uniform());
            shares.map(|share| share / shares.iter().sum::<f64>())
        });
        let write = |number: f64| match case % 4 {
            0 => format!("{number:.9E}"),
            1 => format!("{number:.6}"),
            2 => format!("{number:.18e}"),
            _ => number.to_string(),
        };
        let found = Body::new(&mut Serial::new(0), &transport(margins, write, case % 3 > 0), true).unwrap();
        assert!(found.dimension() == 4 && found.tolerance().is_some_and(|tolerance| tolerance < 1e-5));
        let mut clashing = margins;
        clashing[0][0] += 1e-3;
        assert_eq!(body(&transport(clashing, write, case % 3 > 0)).err(), Some(PolytopeError::Empty));
    }
}

#[test]
fn fractions_and_short_decimals_are_exact() {
    for rows in ["1/3 -1; 333333333333/1000000000000 -1", "0.5 -1; 0.501 -1"] {
        assert_eq!(body(&ine(rows, "linearity 2 1 2")).err(), Some(PolytopeError::Empty), "{rows}");
    }
}

#[test]
fn inequalities_that_clash_by_their_rounding_are_equalities() {
    let rows = "0.3333333333 -1 0 0; 0.3333333333 0 -1 0; -0.6666666667 1 1 0; 0 0 0 1; 1 0 0 -1";
    let found = Body::new(&mut Serial::new(0), &ine(rows, ""), true).unwrap();
    assert!(found.dimension() == 1 && found.tolerance().is_some());
}

/// An uptake of at most 10 splits among `branches`. Beside them are a dead end, and a loop that runs one way only.
fn branching_model(branches: usize) -> Polytope {
    let mut model = Polytope::unconstrained(branches + 4).unwrap();
    let [uptake, dead_end, forth, back] = [0, 1, 2, 3].map(|extra| branches + extra);
    let uses = (0..branches).chain([dead_end]).map(|branch| (branch, -1.0));
    model.constrain(uses.chain([(uptake, 1.0)]), 0.0..=0.0).unwrap();
    model.constrain([(dead_end, 1e-6), (forth, 1.0), (back, 1.0)], 0.0..=0.0).unwrap();
    (0..branches + 4)
        .for_each(|flux| model.bound(flux, 0.0..=if flux == uptake { 10.0 } else { f64::INFINITY }).unwrap());
    model
}

#[test]
fn a_run_reaches_its_ess_and_its_errors_cover_the_means() {
    const BRANCHES: usize = 9;
    let model = Body::new(&mut Serial::new(0), &branching_model(BRANCHES), true).unwrap();
    assert_eq!((model.dimension(), model.hidden_equalities()), (BRANCHES, 2));
    let mut squared_scores = 0.0;
    for seed in 0..200 {
        let chains = ChainOptions { thin: (seed % 2 == 0).then_some(1), ..ChainOptions::default() };
        let size = SampleSize { count: 1, ess: Some(1500.0) };
        let samples = model.draw(&mut Serial::new(seed), size, &WalkOptions { kind: None, chains });
        let (info, first) = (&samples.info, samples.info.summaries[0]);
        assert!(info.shortfall.is_none() && info.chains.unwrap().diagnostics.unwrap().ess >= 1500.0);
        let mean = samples.rows.iter().map(|row| row[0]).sum::<f64>() / samples.rows.len() as f64;
        assert!((mean - first.mean).abs() < 1e-12 && info.summaries[BRANCHES + 1].diagnostics.is_none());
        // A branch takes 10 times a Beta(1, 9).
        assert!((first.quantiles[2] - 10.0 * (1.0 - 0.5f64.powf(1.0 / 9.0))).abs() < 0.15);
        squared_scores += ((first.mean - 1.0) / first.error()).powi(2) / 200.0;
    }
    assert!((0.6..1.6).contains(&squared_scores), "{squared_scores}");
}

#[test]
fn the_billiard_walk_does_not_stick_among_many_facets() {
    let (dimension, facets, mut normals) = (12, 3000, vec![0.0; 12 * 3000]);
    Stream::new(3, 0, 0).fill_normal(&mut normals);
    let a = Vec::from_iter(normals.into_iter().map(f64::from));
    let lengths = Vec::from_iter(
        a.chunks(dimension).map(|row| row.iter().map(|entry| entry * entry).sum::<f64>().sqrt()),
    );
    assert_eq!(lengths.len(), facets);
    let round = body(&Polytope::new(dimension, &a, &lengths, &[]).unwrap()).unwrap();
    let options = WalkOptions { kind: Some(WalkKind::Billiard), ..WalkOptions::default() };
    let mut firsts = Vec::from_iter(
        round.draw(&mut Serial::new(1), 2000, &options).rows.iter().map(|row| row[0].to_bits()),
    );
    firsts.sort_unstable();
    firsts.dedup();
    assert!(firsts.len() > 1900, "{}", firsts.len());
}

#[test]
fn dense_systems_get_their_verdicts() {
    const DIMENSION: usize = 40;
    let stream = &mut Stream::new(4, 0, 0);
    let mut a = Vec::from_iter((0..4 * DIMENSION * DIMENSION).map(|_| stream.below(2001) as f64 - 1000.0));
    let verdict = |a: &[f64], first_bounds: f64, others: f64| {
        let b = Vec::from_iter((0..4 * DIMENSION).map(|row| if row < 3 { first_bounds } else { others }));
        let polytope = Polytope::new(DIMENSION, a, &b, &[]).unwrap();
        Body::new(&mut Serial::new(0), &polytope, true).map(|body| body.dimension())
    };
    assert_eq!(verdict(&a, 1.0, 1.0), Ok(DIMENSION));
    assert_eq!(verdict(&a, -1.0, -1.0), Err(PolytopeError::Empty));
    let open = Vec::from_iter(
        a.iter()
            .enumerate()
            .map(|(place, entry)| if place % DIMENSION == 0 { 1.0 + entry.abs() } else { *entry }),
    );
    assert_eq!(verdict(&open, 1.0, 1.0), Err(PolytopeError::Unbounded));
    (0..DIMENSION).for_each(|column| a[2 * DIMENSION + column] = -a[column] - a[DIMENSION + column]);
    assert_eq!(verdict(&a, 0.0, 1.0), Ok(DIMENSION - 2));
    assert_eq!(verdict(&a, -1e-30, 1.0), Err(PolytopeError::Empty));
}

#[test]
fn a_rounded_equality_may_be_two_inequalities_of_different_scales() {
    let stream = &mut Stream::new(5, 0, 0);
    for case in 0..300 {
        let slopes = [(); 3].map(|()| 0.2 + stream.uniform());
        let numbers =
            [-slopes.iter().sum::<f64>() * (0.3 + 0.4 * stream.uniform()), slopes[0], slopes[1], slopes[2]];
        let write = |number: f64| if case % 2 == 0 { format!("{number:.5e}") } else { number.to_string() };
        let [one, other] =
            [1.0, -0.3 - stream.uniform()].map(|scale| numbers.map(|number| write(scale * number)).join(" "));
        let cube = ine(&format!("{one}; {other}; 1 -1 0 0; 1 0 -1 0; 1 0 0 -1"), "nonnegative");
        assert_eq!(
            Body::new(&mut Serial::new(0), &cube, true).map(|body| body.dimension()),
            Ok(2),
            "{cube:?}"
        );
    }
}

#[test]
fn a_far_wall_in_a_clash_does_not_become_an_equality() {
    let (stream, mut repaired) = (&mut Stream::new(6, 0, 0), 0);
    for _ in 0..300 {
        // Three rows that add up to 0 leave a segment through the middle of the cube.
        let [one, other] = [(); 2].map(|()| {
            let slopes = [(); 3].map(|()| stream.uniform() - 0.5);
            [-slopes.iter().sum::<f64>() / 2.0, slopes[0], slopes[1], slopes[2]]
        });
        let third = std::array::from_fn(|place| -one[place] - other[place]);
        let rows =
            [one, other, third].map(|row| row.map(|number| format!("{number:.7}")).join(" ")).join(";");
        let cube = ine(&format!("{rows}; 1 -1 0 0; 1 0 -1 0; 1 0 0 -1"), "nonnegative");
        // As written, they leave a sliver, a point or nothing.
        let found =
            Body::new(&mut Serial::new(0), &cube, true).ok().filter(|body| body.tolerance().is_some());
        assert!(found.as_ref().is_none_or(|body| body.dimension() == 1), "{cube:?}");
        repaired += u32::from(found.is_some());
    }
    assert!(repaired > 0);
}
