//! Finds the system that rounded data stand for. Equalities that were meant to be redundant are not quite so once
//! their numbers are rounded, and taken as written they would leave too small a body, or none.

use montecount_problems::polytope::{Rounding, Row};
use montecount_rng_streams::Stream;

use super::scalar::Scalar;
use super::system::{Reduced, System};

/// Each row of a clash takes an elimination to examine, so a larger clash is taken whole.
const MAX_EXAMINED: usize = 64;
const PERTURBATIONS: usize = 4;
/// A sum is 0 if it is at most this many times the total of its changes under the perturbations.
const ALLOWANCE: f64 = 4.0;

/// A number, and how it changes to first order under some fixed, random perturbations of the data. Unlike bounds on
/// the error, these do not grow with the length of an elimination.
#[derive(Clone)]
struct Perturbed {
    value: f64,
    changes: [f64; PERTURBATIONS],
}

impl Scalar for Perturbed {
    const IS_EXACT: bool = false;

    fn value(&self) -> f64 {
        self.value
    }

    fn times(&self, factor: &Self) -> Self {
        let change = |index| self.changes[index] * factor.value + self.value * factor.changes[index];
        Self { value: self.value * factor.value, changes: std::array::from_fn(change) }
    }

    fn plus(self, addend: Self) -> Option<Self> {
        let (value, changes) = (
            self.value + addend.value,
            std::array::from_fn(|index| self.changes[index] + addend.changes[index]),
        );
        let noise =
            changes.iter().map(|change| change.abs()).sum::<f64>() + f64::EPSILON * addend.value.abs();
        (value.abs() > ALLOWANCE * noise).then_some(Self { value, changes })
    }

    fn reciprocal(&self) -> Self {
        let value = self.value.recip();
        Self { value, changes: self.changes.map(|change| -change * value * value) }
    }

    fn negated(&self) -> Self {
        Self { value: -self.value, changes: self.changes.map(|change| -change) }
    }
}

/// The rows that the equalities make 0 = 0 to within the `rounding`, or `None` if those contradict each other.
pub(super) fn vanishing_rows(system: &System, rounding: Rounding) -> Option<Vec<usize>> {
    let mut stream = Stream::new(0, 0, 0);
    let numbers = |row: &Row| {
        let perturbed = |value: f64| {
            let error = if row.has_decimals { rounding.error(value) } else { f64::EPSILON * value.abs() };
            Perturbed { value, changes: std::array::from_fn(|_| error * (4.0 * stream.uniform() - 2.0)) }
        };
        row.numbers().map(perturbed).collect()
    };
    let Reduced { tableau, dependent, .. } = system.reduce(numbers, f64::INFINITY).ok()?;
    let inequalities = (0..system.rows.len())
        .filter(|&row| !system.is_equality[row] && tableau.row(system.label(row)).is_empty());
    let equalities = dependent.redundant.iter().map(|&label| system.row_of(label));
    (!dependent.is_contradictory).then(|| inequalities.chain(equalities).collect())
}

/// Those of the inequalities in a `clash` that contradict each other only by their `rounding`. Rows that are almost
/// dependent clash only together with some far wall, which was not meant to be an equality.
pub(super) fn meant_as_equalities(system: &System, mut clash: Vec<usize>, rounding: Rounding) -> Vec<usize> {
    let redundancies = |rows: &[usize]| {
        let mut subsystem = system.only(&Vec::from_iter(system.equalities().chain(rows.iter().copied())));
        subsystem.is_equality.fill(true);
        vanishing_rows(&subsystem, rounding).map(|vanishing| vanishing.len())
    };
    let before = redundancies(&[]);
    let examined = if clash.len() <= MAX_EXAMINED { clash.len() } else { 0 };
    for place in (0..examined).rev() {
        let row = clash.remove(place);
        if redundancies(&clash) <= before {
            clash.insert(place, row);
        }
    }
    if redundancies(&clash) > before { clash } else { Vec::new() }
}
