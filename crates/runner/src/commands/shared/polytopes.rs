//! Measuring and sampling polytopes.

use montecount_blocks::Wide;
use montecount_estimators::convex::{Body, PolytopeError, WalkOptions};
use montecount_methods::{ChainOptions, Estimate, Guarantee, Obstacle, Shortfall};
use montecount_problems::polytope::Polytope;

use crate::Error;
use crate::options::PolytopeWalkOptions;
use crate::report::table;
use crate::results::EstimateResult;
use crate::task::Task;

pub fn describe(task: &mut Task, polytope: &Polytope) {
    *task.facts = table! {
        "format": polytope.format,
        "variables": polytope.variables(),
        "rows": polytope.rows().len(),
        "declared_equalities": polytope.rows().iter().filter(|row| row.is_equality).count(),
    };
}

/// What to make of a polytope without a body: an unmet goal, or bad input.
pub fn shortfall(task: &Task, error: PolytopeError) -> Result<Shortfall, Error> {
    match error {
        PolytopeError::Stopped => Ok(Shortfall::Stopped),
        PolytopeError::IllConditioned => Ok(Obstacle::IllConditioned.into()),
        _ => Err(task.refuse(error)),
    }
}

/// Lets `estimate` measure the polytope's body. An empty or flat polytope measures exactly 0.
pub fn measure(
    task: &mut Task,
    quantity: &'static str,
    polytope: &Polytope,
    options: &PolytopeWalkOptions,
    estimate: impl FnOnce(&mut Task, &Body, &WalkOptions) -> Result<Estimate, Error>,
) -> Result<EstimateResult, Error> {
    describe(task, polytope);
    let zero = |note: String| {
        let mut result = EstimateResult::new(quantity, Estimate::exact(Wide::ZERO));
        result.note = Some(note);
        result.tolerance = polytope.rounding().map(|rounding| rounding.relative_error());
        Ok(result)
    };
    match Body::new(task.engine, polytope, options.relative) {
        Ok(body) => {
            let walk = WalkOptions {
                kind: options.walk.0,
                chains: ChainOptions { replicas: options.replicas, ..ChainOptions::default() },
            };
            let mut result = EstimateResult::new(quantity, estimate(task, &body, &walk)?);
            (result.dimension, result.tolerance) = (Some(body.dimension()), body.tolerance());
            Ok(result)
        }
        Err(error @ PolytopeError::Empty) => zero(error.to_string()),
        Err(error @ PolytopeError::Flat) => {
            zero(format!("{error}; --relative takes it within its own dimension"))
        }
        Err(error) => {
            let unknown =
                Estimate::unknown("gaussian-cooling", Guarantee::Diagnosed, shortfall(task, error)?);
            Ok(EstimateResult::new(quantity, unknown))
        }
    }
}
