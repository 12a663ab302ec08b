//! Volumes, polytope samples and integrals, against closed forms.

mod common;
mod polytopes;

use std::f64::consts::PI;

use common::{DELTA, SEEDS, assert_coverage, covers};
use montecount_blocks::{Moments, Serial, Wide};
use montecount_chains::Schedule;
use montecount_chains::convex::hit_and_run;
use montecount_estimators::Guarantee::{Diagnosed, Proved};
use montecount_estimators::convex::{Body, PolytopeError, WalkKind, WalkOptions};
use montecount_estimators::integral::{self, Function};
use montecount_estimators::sample::Output;
use montecount_estimators::{Goal, Shortfall};
use montecount_problems::expression::Expression;
use montecount_problems::polytope::Polytope;
use montecount_rng_streams::Stream;
use polytopes::{body, ine};

const WALKS: [Option<WalkKind>; 4] =
    [None, Some(WalkKind::HitAndRun), Some(WalkKind::Coordinate), Some(WalkKind::Billiard)];

/// A box with sides from 10⁻³ to 10³, far from the origin and turned at random, and its volume.
fn turned_box(dimension: usize, stream: &mut Stream) -> (Polytope, f64) {
    let mut axes: Vec<Vec<f64>> =
        (0..dimension).map(|axis| (0..dimension).map(|other| f64::from(axis == other)).collect()).collect();
    for turn in 0..5 * dimension {
        let (first, second, (sine, cosine)) =
            (turn % dimension, (turn + 1) % dimension, (7.0 * stream.uniform()).sin_cos());
        axes.iter_mut().for_each(|axis| {
            (axis[first], axis[second]) =
                (cosine * axis[first] - sine * axis[second], sine * axis[first] + cosine * axis[second])
        });
    }
    let sides: Vec<f64> = (0..dimension).map(|_| 10f64.powf(6.0 * stream.uniform() - 3.0)).collect();
    let a: Vec<f64> =
        [1.0, -1.0].iter().flat_map(|sign| axes.iter().flatten().map(move |entry| sign * entry)).collect();
    let b: Vec<f64> = sides.iter().map(|side| 500.0 + side).chain(vec![-500.0; dimension]).collect();
    (Polytope::new(dimension, &a, &b, &[]).unwrap(), sides.iter().product())
}

/// |x₁| + ... + |x₅| ≤ 1, which no choice of facets makes sparse.
fn cross_polytope() -> (Polytope, f64) {
    let a: Vec<f64> =
        (0..32 * 5).map(|place| if (place / 5) >> (place % 5) & 1 == 1 { 1.0 } else { -1.0 }).collect();
    (Polytope::new(5, &a, &[1.0; 32], &[]).unwrap(), 32.0 / 120.0)
}

#[test]
fn volumes_keep_their_coverage() {
    let (goal, built_in) = (Goal::new(0.1, DELTA).unwrap(), |spec| Polytope::load(spec).unwrap());
    // Birkhoff's volumes are Beck and Pixton's.
    let cases = [
        (built_in("gen:simplex:10"), 1.0 / 3_628_800.0),
        (built_in("gen:birkhoff:4"), 11.0 / 11_340.0),
        cross_polytope(),
    ];
    for (polytope, truth) in &cases {
        let body = body(polytope).unwrap();
        assert_coverage(&format!("{truth}"), ((*truth).into(), Diagnosed), &goal, SEEDS, |serial| {
            body.volume(serial, &goal, &WalkOptions::default())
        });
    }
    assert_coverage("turned boxes", (Wide::ONE, Diagnosed), &goal, SEEDS, |serial| {
        let (polytope, truth) = turned_box(8, &mut montecount_blocks::Executor::private_stream(serial));
        let answer = body(&polytope).unwrap().volume(serial, &goal, &WalkOptions::default());
        let scaled = |value: Option<Wide>| value.map(|value| value / truth);
        montecount_estimators::Estimate {
            value: scaled(answer.value),
            lower: scaled(answer.lower),
            upper: scaled(answer.upper),
            ..answer
        }
    });
}

/// A few skewed products tend to show too low a mean and too low a spread together.
#[test]
fn volumes_from_few_replicas_keep_a_small_delta() {
    let (goal, cube) =
        (Goal::new(0.3, 0.002).unwrap(), body(&Polytope::load("gen:cube:6").unwrap()).unwrap());
    assert_coverage("few replicas", (64.0.into(), Diagnosed), &goal, 7000, |serial| {
        cube.volume(serial, &goal, &WalkOptions::default())
    });
}

#[test]
fn no_walk_biases_a_volume() {
    let (goal, simplex) =
        (Goal::new(0.02, 1e-5).unwrap(), body(&Polytope::load("gen:simplex:4").unwrap()).unwrap());
    for kind in WALKS {
        let answer =
            simplex.volume(&mut Serial::new(1), &goal, &WalkOptions { kind, ..WalkOptions::default() });
        assert!(covers(&answer, &goal, (1.0 / 24.0).into()), "{kind:?}");
    }
}

#[test]
fn empty_flat_and_unbounded_bodies_are_told_apart() {
    let slab =
        |thickness: &str| format!("0 1 0 0; 1 -1 0 0; 0 0 1 0; 1 0 -1 0; 0 -1 -1 1; {thickness} 1 1 -1");
    for (rows, options, expected) in [
        (slab("1e-8"), "", Ok(3)),
        (slab("0"), "", Err(PolytopeError::Flat)),
        (slab("0"), "linearity 1 5", Ok(2)),
        (slab("-1e-3"), "", Err(PolytopeError::Empty)),
        (slab("1e-17"), "", Ok(3)),
        (slab("-1e-40"), "", Err(PolytopeError::Empty)),
        (slab("1"), "linearity 2 5 6", Err(PolytopeError::Empty)),
        ("0 1 0; 1e30 -1 0; 0 0 1; 1e-30 0 -1".into(), "", Ok(2)),
        ("0 1 0; 0 0 1; 0 -1 -1".into(), "", Err(PolytopeError::Flat)),
        ("0 1 0; 1 -1 0; 0 0 1".into(), "", Err(PolytopeError::Unbounded)),
        ("0 1 1; 1 -1 -1".into(), "", Err(PolytopeError::Unbounded)),
        ("0 1 0; 1 -1 0; -1 0 0".into(), "", Err(PolytopeError::Empty)),
        ("1 -1 -1".into(), "nonnegative", Ok(2)),
    ] {
        assert_eq!(body(&ine(&rows, options)).map(|body| body.dimension()), expected, "{rows} {options}");
    }
}

#[test]
fn equalities_give_the_volume_within_their_hull() {
    let (goal, triangle) =
        (Goal::new(0.02, 1e-5).unwrap(), ine("-1 1 1 1; 0 1 0 0; 0 0 1/3 0; 0 0 0 1e500", "linearity 1 1"));
    let answer = body(&triangle).unwrap().volume(&mut Serial::new(1), &goal, &WalkOptions::default());
    assert!(covers(&answer, &goal, (3f64.sqrt() / 2.0).into()));
}

/// Each coordinate of the 6-simplex is Beta(1, 6).
#[test]
fn samples_lie_in_the_body_and_have_its_moments() {
    let simplex = body(&Polytope::load("gen:simplex:6").unwrap()).unwrap();
    for kind in WALKS {
        let (mut bytes, encode) = (Vec::new(), |row: &[f64], out: &mut Vec<u8>| {
            out.extend(row.iter().flat_map(|value| value.to_le_bytes()))
        });
        let sampled = simplex
            .sample(
                &mut Serial::new(1),
                100_000,
                &WalkOptions { kind, ..WalkOptions::default() },
                Output { encode: Some(&encode), sink: &mut bytes },
            )
            .unwrap();
        let values: Vec<f64> = bytes.as_chunks().0.iter().map(|&value| f64::from_le_bytes(value)).collect();
        assert!(
            values.len() == 600_000
                && values
                    .chunks(6)
                    .all(|point| point.iter().all(|&x| x >= 0.0) && point.iter().sum::<f64>() <= 1.0)
        );
        let ess = sampled.chains.unwrap().diagnostics.unwrap().ess;
        for (variable, (power, truth)) in
            (0..6).flat_map(|variable| [(variable, (1, 1.0 / 7.0)), (variable, (2, 1.0 / 28.0))])
        {
            let moments: Moments = values[variable..].iter().step_by(6).map(|x| x.powi(power)).collect();
            assert!(
                (moments.mean() - truth).abs() < 5.0 * (moments.variance() / ess).sqrt(),
                "{kind:?}: moment {power} is {}",
                moments.mean()
            );
        }
    }
}

#[test]
fn hit_and_run_takes_any_convex_body() {
    let (ball, radius_squared) = (
        |point: &[f64]| point.iter().map(|x| x * x).sum::<f64>() < 1.0,
        |point: &Vec<f64>| point.iter().map(|x| x * x).sum(),
    );
    let schedule = Schedule { burn_in: 100, thin: 5, draws: 2000 };
    let draws = hit_and_run(&mut Serial::new(1), &ball, vec![vec![0.0; 3]; 4], schedule).unwrap();
    let moments: Moments = draws.chains.iter().flatten().map(radius_squared).collect();
    assert!(
        (moments.mean() - 0.6).abs()
            < 5.0 * (moments.variance() / draws.diagnostics(radius_squared).unwrap().ess).sqrt()
    );
    assert!(hit_and_run(&mut Serial::new(1), &ball, vec![vec![1.0; 3]], schedule).is_none());
}

#[test]
fn integrals_over_boxes_keep_their_coverage() {
    let (goal, expression) =
        (Goal::new(0.02, DELTA).unwrap(), |text| Expression::parse(text, &["x", "y"]).unwrap());
    for (text, truth, guarantee) in [
        ("-x^2 * sin(pi*y)", -2.0 / (3.0 * PI), Proved),
        ("exp(-1e4 * ((x - 0.3)^2 + (y - 0.6)^2))", PI / 1e4, Proved),
        ("floor(x + y)", 0.5, Proved),
        ("ln(x) * y", -0.5, Diagnosed),
    ] {
        assert_coverage(text, (truth.into(), guarantee), &goal, SEEDS, |serial| {
            integral::over_box(serial, &expression(text), &[[0.0, 1.0]; 2], &goal, Diagnosed).unwrap()
        });
    }
}

#[test]
fn rounding_is_never_proved_to_be_the_integral() {
    let goal = Goal::new(0.005, 1e-6).unwrap();
    for (text, side, truth) in [
        ("floor(x)", [-2.0, 3.0], 0.0),
        ("floor(x)", [-1.0, 2.0], 0.0),
        ("floor(x) + 0.5", [-3.0, 3.0], 0.0),
        ("1e-300 * exp(-x)", [0.0, 1e30], 1e-300),
    ] {
        let expression = Expression::parse(text, &["x"]).unwrap();
        for (goal, is_met) in [(goal, false), (goal.or_absolute_error(1e-6).unwrap(), true)] {
            let answer =
                integral::over_box(&mut Serial::new(1), &expression, &[side], &goal, Proved).unwrap();
            assert!(answer.holds(truth.into()) && answer.shortfall.is_none() == is_met, "{text}: {answer:?}");
        }
    }
}

#[test]
fn integrands_that_cannot_be_trusted_give_no_number() {
    let goal = Goal::new(0.1, 0.05).unwrap();
    let integrate = |text, weakest_guarantee| {
        integral::over_box(
            &mut Serial::new(1),
            &Expression::parse(text, &["x"]).unwrap(),
            &[[0.0, 1.0]],
            &goal,
            weakest_guarantee,
        )
    };
    for (text, weakest_guarantee) in [("ln(x)", Proved), ("1/x", Diagnosed), ("1/(x - 0.3)", Diagnosed)] {
        let answer = integrate(text, weakest_guarantee).unwrap();
        assert!(
            answer.value.is_none() && matches!(answer.shortfall, Some(Shortfall::OutOfReach(_))),
            "{text}"
        );
    }
    assert!(integrate("sqrt(x - 0.5)", Proved).unwrap_err().to_string().contains("NaN at the point (0."));
    let liar = Function::new(|point| 2.0 * point[0]).within(0.0..=1.0);
    assert!(integral::over_box(&mut Serial::new(1), &liar, &[[0.0, 1.0]], &goal, Proved).is_err());
}

#[test]
fn integrals_over_polytopes_are_proved_by_rejection_or_diagnosed_by_a_walk() {
    let (goal, simplex) = (Goal::new(0.05, DELTA).unwrap(), Polytope::load("gen:simplex:3").unwrap());
    let (body, root) =
        (body(&simplex).unwrap(), Expression::parse("sqrt(1 - x - y - z)", &["x", "y", "z"]).unwrap());
    for (kind, guarantee) in [(None, Proved), (Some(WalkKind::Coordinate), Diagnosed)] {
        let options = WalkOptions { kind, ..WalkOptions::default() };
        assert_coverage("simplex", ((8.0 / 105.0).into(), guarantee), &goal, SEEDS, |serial| {
            integral::over_polytope(serial, &root, (&simplex, &body), &goal, (None, &options)).unwrap()
        });
    }
}

/// Small whole coefficients make many systems flat or empty, and none of them hard.
#[test]
fn small_systems_are_never_ill_conditioned() {
    let (stream, mut flat, mut hard) = (&mut montecount_rng_streams::Stream::new(1, 0, 0), 0, Vec::new());
    for _ in 0..5000 {
        let (variables, rows) = (1 + stream.below(4) as usize, 2 + stream.below(8) as usize);
        let mut small = |count: usize| Vec::from_iter((0..count).map(|_| stream.below(3) as f64 - 1.0));
        let (a, b) = (small(rows * variables), small(rows));
        let body = Body::new(&mut Serial::new(0), &Polytope::new(variables, &a, &b, &[]).unwrap(), true);
        hard.extend(matches!(body, Err(PolytopeError::IllConditioned)).then(|| format!("{a:?} {b:?}")));
        flat += u32::from(body.is_ok_and(|body| body.hidden_equalities() > 0));
    }
    assert!(flat > 100 && hard.is_empty(), "{}", hard.join("\n"));
}
