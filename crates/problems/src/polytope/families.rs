//! The built-in polytopes.

use super::Polytope;
use crate::family::{Arguments, Family, FamilyError};

pub(crate) const FAMILIES: &[Family<Polytope>] = &[
    Family { usage: "cube:D", build: cube },
    Family { usage: "simplex:D", build: simplex },
    Family { usage: "birkhoff:N", build: birkhoff },
];

fn cube(arguments: &Arguments) -> Result<Polytope, FamilyError> {
    let dimension = arguments.count(0)?;
    let mut cube = Polytope::unconstrained(dimension)?;
    for sign in [1.0, -1.0] {
        (0..dimension)
            .try_for_each(|variable| cube.constrain([(variable, sign)], f64::NEG_INFINITY..=1.0))?;
    }
    Ok(cube)
}

fn simplex(arguments: &Arguments) -> Result<Polytope, FamilyError> {
    let dimension = arguments.count(0)?;
    let mut simplex = Polytope::unconstrained(dimension)?;
    (0..dimension).try_for_each(|variable| simplex.bound(variable, 0.0..=f64::INFINITY))?;
    simplex.constrain((0..dimension).map(|variable| (variable, 1.0)), f64::NEG_INFINITY..=1.0)?;
    Ok(simplex)
}

/// Doubly stochastic matrices, in the entries outside the last row and column.
fn birkhoff(arguments: &Arguments) -> Result<Polytope, FamilyError> {
    let last = arguments.count(0)?.saturating_sub(1);
    let mut birkhoff = Polytope::unconstrained(last.saturating_mul(last))?;
    // An entry of the last line is 1 less the others in its row or column.
    let parts = |line: usize| if line == last { (0..last, -1.0) } else { (line..line + 1, 1.0) };
    for (row, column) in (0..=last).flat_map(|row| (0..=last).map(move |column| (row, column))) {
        let ((rows, row_sign), (columns, column_sign)) = (parts(row), parts(column));
        let variables = rows.flat_map(|row| columns.clone().map(move |column| row * last + column));
        let least = match (row == last, column == last) {
            (true, true) => last as f64 - 1.0,
            (bottom, right) => -f64::from(bottom || right),
        };
        birkhoff
            .constrain(variables.map(|variable| (variable, row_sign * column_sign)), least..=f64::INFINITY)?;
    }
    Ok(birkhoff)
}
