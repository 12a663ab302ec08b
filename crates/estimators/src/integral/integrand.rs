//! What can be integrated: expressions, closures, and either of them cut off at the walls of a polytope.

use std::ops::RangeInclusive;

use montecount_problems::expression::{BATCH, Batch, Expression, Interval};
use montecount_problems::polytope::{Polytope, Row};

/// A function of some variables.
pub trait Integrand: Sync {
    /// Its values at a batch of points, whose coordinates are the first `variables` of `registers`.
    /// It may keep scratch memory in further ones.
    fn evaluate<'a>(&self, variables: usize, registers: &'a mut Vec<Batch>) -> &'a Batch;

    /// Bounds on its values in a box. Without finite ones, no answer is proved.
    fn bounds(&self, cell: &[Interval]) -> Interval;

    /// The counted work of one value.
    fn work(&self) -> f64;
}

impl Integrand for Expression {
    fn evaluate<'a>(&self, _: usize, registers: &'a mut Vec<Batch>) -> &'a Batch {
        self.evaluate(registers)
    }

    fn bounds(&self, cell: &[Interval]) -> Interval {
        self.bounds(cell)
    }

    fn work(&self) -> f64 {
        self.work()
    }
}

/// A closure as an integrand.
pub struct Function<F> {
    function: F,
    range: Interval,
}

impl<F: Fn(&[f64]) -> f64 + Sync> Function<F> {
    /// A function of which nothing is known, so that its integral can only be diagnosed.
    pub fn new(function: F) -> Self {
        Self { function, range: Interval::ALL }
    }

    /// Declares the range of its values. A value outside it is an error.
    pub fn within(self, range: RangeInclusive<f64>) -> Self {
        Self { range: Interval::new(*range.start(), *range.end()), ..self }
    }
}

impl<F: Fn(&[f64]) -> f64 + Sync> Integrand for Function<F> {
    fn evaluate<'a>(&self, variables: usize, registers: &'a mut Vec<Batch>) -> &'a Batch {
        registers.resize(variables + 1, [0.0; BATCH]);
        let mut point = vec![0.0; variables];
        for index in 0..BATCH {
            point.iter_mut().zip(&*registers).for_each(|(coordinate, values)| *coordinate = values[index]);
            registers[variables][index] = (self.function)(&point);
        }
        &registers[variables]
    }

    fn bounds(&self, _: &[Interval]) -> Interval {
        self.range
    }

    fn work(&self) -> f64 {
        30.0
    }
}

/// An integrand that is 0 outside a polytope, if one is given.
#[derive(Clone, Copy)]
pub(super) struct Restricted<'a> {
    pub integrand: &'a dyn Integrand,
    pub walls: Option<&'a Polytope>,
}

/// The range of a row's slack in a box, and an allowance for rounding.
fn slack(row: &Row, cell: &[Interval]) -> (Interval, f64) {
    let (mut range, mut size) = (Interval::new(row.offset, row.offset), row.offset.abs());
    for &(variable, coefficient) in &row.terms {
        let side = cell[variable as usize];
        let (one, other) = (coefficient * side.low, coefficient * side.high);
        range = Interval::new(range.low + one.min(other), range.high + one.max(other));
        size += one.abs().max(other.abs());
    }
    (range, 1e-13 * size)
}

impl Restricted<'_> {
    fn rows(&self) -> impl Iterator<Item = &Row> {
        self.walls.into_iter().flat_map(Polytope::rows)
    }

    /// Shrinks `cell` to what the rows allow, and bounds the values there. `None` if nothing is left.
    pub fn tighten(&self, cell: &mut [Interval], passes: usize) -> Option<Interval> {
        for row in (0..passes).flat_map(|_| self.rows()) {
            let (range, rounding) = slack(row, cell);
            if range.high + rounding <= 0.0 {
                return None;
            }
            for &(variable, coefficient) in &row.terms {
                let side = &mut cell[variable as usize];
                let reach = (range.high + rounding) / coefficient.abs();
                *side = if coefficient > 0.0 {
                    Interval::new(side.low.max(side.high - reach), side.high)
                } else {
                    Interval::new(side.low, side.high.min(side.low + reach))
                };
            }
        }
        let values = self.integrand.bounds(cell);
        let is_inside = self.rows().map(|row| slack(row, cell)).all(|(range, rounding)| range.low > rounding);
        Some(if is_inside { values } else { Interval::new(values.low.min(0.0), values.high.max(0.0)) })
    }

    #[inline(always)]
    pub fn evaluate(&self, variables: usize, registers: &mut Vec<Batch>) -> Batch {
        let mut values = *self.integrand.evaluate(variables, registers);
        for row in self.rows() {
            let mut slacks = [row.offset; BATCH];
            for &(variable, coefficient) in &row.terms {
                let coordinates = &registers[variable as usize];
                slacks
                    .iter_mut()
                    .zip(coordinates)
                    .for_each(|(slack, coordinate)| *slack += coefficient * coordinate);
            }
            values
                .iter_mut()
                .zip(slacks)
                .for_each(|(value, slack)| *value = if slack > 0.0 { *value } else { 0.0 });
        }
        values
    }

    pub fn work(&self) -> f64 {
        self.integrand.work()
            + 0.4 * self.rows().flat_map(Row::numbers).filter(|&number| number != 0.0).count() as f64
    }
}

/// Describes a value that cannot be used.
pub(super) fn fault(value: f64, point: impl Iterator<Item = f64>) -> String {
    let problem = if value.is_finite() { ", outside its bounds," } else { "" };
    format!(
        "the integrand is {value}{problem} at the point ({})",
        point.map(|coordinate| coordinate.to_string()).collect::<Vec<_>>().join(", ")
    )
}
