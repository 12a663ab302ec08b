//! Integrals over boxes and polytopes.

mod cells;
mod integrand;
mod unbounded;

use montecount_blocks::{Executor, Wide};
use montecount_chains::convex::{Across, REPLICAS};
use montecount_methods::Obstacle;
use montecount_problems::expression::{BATCH, Interval};
use montecount_problems::polytope::Polytope;

pub use self::integrand::{Function, Integrand};
use self::integrand::{Restricted, fault};
use crate::convex::{Body, GroupValues, WalkOptions};
use montecount_methods::mean::{Mean, Trials};
use montecount_methods::{Estimate, Goal, Guarantee, Plan, Shortfall};

/// A proof by rejection is preferred to a walk unless it takes more counted work than this at ε = 0.1.
const REJECTION_WORK: f64 = 2e8;

/// Why there is no integral to estimate.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum IntegrandError {
    /// A side of the box is empty or not finite.
    #[error("a box needs at least one side, and each must be finite and run upwards")]
    InvalidBox,
    /// The integrand was not a number at some point, or left its declared range. The text names the point.
    #[error("{0}")]
    InvalidValue(String),
}

fn cannot_be_bounded() -> Estimate {
    Estimate::unknown("stratified", Guarantee::Proved, Shortfall::OutOfReach(Obstacle::UnboundedIntegrand))
}

/// Each cell costs an interval evaluation and a few points in every batch, so loose goals get few cells.
fn cells_wanted(goal: &Goal) -> usize {
    (4.0 / goal.epsilon()) as usize
}

/// The integral over a box, whose sides must be finite and not empty. It is proved if the integrand can be
/// bounded, and otherwise diagnosed if `weakest_guarantee` allows. The plan is adaptive.
///
/// ```
/// use montecount_blocks::Serial;
/// use montecount_estimators::integral::{self, Function};
/// use montecount_estimators::{Goal, Guarantee};
///
/// let square = Function::new(|point| point[0] * point[0]).within(0.0..=1.0);
/// let answer = integral::over_box(&mut Serial::new(7), &square, &[[0.0, 1.0]], &Goal::new(0.01, 1e-6)?, Guarantee::Proved)?;
/// assert!(answer.holds((1.0 / 3.0).into()));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If the box is invalid, or the integrand has an invalid value at some point.
pub fn over_box(
    executor: &mut impl Executor,
    integrand: &dyn Integrand,
    sides: &[[f64; 2]],
    goal: &Goal,
    weakest_guarantee: Guarantee,
) -> Result<Estimate, IntegrandError> {
    if sides.is_empty() || !sides.iter().all(|[low, high]| low < high && (high - low).is_finite()) {
        return Err(IntegrandError::InvalidBox);
    }
    let (integrand, sides) = (
        Restricted { integrand, walls: None },
        Vec::from_iter(sides.iter().map(|&[low, high]| Interval::new(low, high))),
    );
    match cells::partition(integrand, &sides, cells_wanted(goal)) {
        Some(mean) => finish(executor, mean, goal),
        None if weakest_guarantee == Guarantee::Diagnosed => {
            unbounded::estimate(executor, integrand, &sides, goal)
        }
        None => Ok(cannot_be_bounded()),
    }
    .map_err(IntegrandError::InvalidValue)
}

fn finish(
    executor: &mut impl Executor,
    mut mean: Mean<cells::Cells>,
    goal: &Goal,
) -> Result<Estimate, String> {
    mean.estimate(executor, &goal.with_plan(Plan::Adaptive), Wide::ZERO).map_err(|fault| fault.0)
}

/// The integral over a polytope, whose `body` this is, in the body's own dimension.
///
/// It is proved by rejection from a box where that is affordable, or where `weakest_guarantee` is `Proved`.
/// Otherwise it is diagnosed from a walk. An integrand that cannot be bounded needs `weakest_guarantee` to be
/// `Diagnosed`.
///
/// # Errors
/// If the integrand is invalid at some point.
pub fn over_polytope(
    executor: &mut impl Executor,
    integrand: &dyn Integrand,
    (polytope, body): (&Polytope, &Body),
    goal: &Goal,
    (weakest_guarantee, options): (Option<Guarantee>, &WalkOptions),
) -> Result<Estimate, IntegrandError> {
    if !body.is_well_conditioned() {
        let reason =
            Obstacle::Other("the polytope is too thin for double precision to tell its points apart");
        return Ok(Estimate::unknown("stratified", Guarantee::Proved, reason.into()));
    }
    let (restricted, is_solid) =
        (Restricted { integrand, walls: Some(polytope) }, body.dimension() == polytope.variables());
    let mut sides: Vec<_> =
        body.loose_box().into_iter().map(|[low, high]| Interval::new(low, high)).collect();
    let is_bounded = restricted.tighten(&mut sides, 16).is_some_and(|values| values.width().is_finite());
    let mean = is_solid
        .then(|| cells::partition(restricted, &sides, cells_wanted(goal).max(32 * sides.len())))
        .flatten();
    if !is_bounded && mean.is_none() && weakest_guarantee != Some(Guarantee::Diagnosed) {
        return Ok(cannot_be_bounded());
    }
    if let Some(mut mean) =
        mean.filter(|_| options.kind.is_none() || weakest_guarantee == Some(Guarantee::Proved))
    {
        let (loose, mut trials) = (goal.with_epsilon(0.1), mean.trials.batch());
        // Until some points have fallen in the body, the projected work is too optimistic.
        while mean.seen.fault.is_none()
            && mean.seen.work < REJECTION_WORK / 100.0
            && !mean.run_round(executor, "pilot", trials).stopped
        {
            trials *= 4;
        }
        let has_hit = mean.seen.moments.squares > 0.0 && mean.projected_work(&loose) < REJECTION_WORK;
        if has_hit || mean.seen.fault.is_some() || weakest_guarantee == Some(Guarantee::Proved) {
            return finish(executor, mean, goal).map_err(IntegrandError::InvalidValue);
        }
    }
    if weakest_guarantee == Some(Guarantee::Proved) || body.dimension() == 0 {
        return Ok(Estimate::unknown(
            "stratified",
            Guarantee::Proved,
            Shortfall::OutOfReach(Obstacle::NoExactSamples),
        ));
    }
    let function = || -> GroupValues {
        let mut registers = vec![[0.0; BATCH]; polytope.variables()];
        Box::new(move |points| {
            registers
                .iter_mut()
                .zip(points)
                .for_each(|(register, values)| register.as_chunks_mut().0.fill(*values));
            let values: Across =
                integrand.evaluate(points.len(), &mut registers).as_chunks::<REPLICAS>().0[0];
            let wrong = values.iter().position(|value| !value.is_finite());
            wrong.map_or(Ok(values), |replica| {
                Err(fault(values[replica], points.iter().map(|values| values[replica])))
            })
        })
    };
    body.integrate(executor, goal, options, Some(&function)).map_err(IntegrandError::InvalidValue)
}
