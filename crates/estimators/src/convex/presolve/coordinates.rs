//! What a finished search says of a body, in floating point.

use montecount_blocks::{Wide, memory};
use montecount_problems::polytope::Row;

use super::scalar::Scalar;
use super::search::Search;
use super::system::System;
use super::tableau::Label;
use crate::convex::frame::{Frame, orthonormalise};

/// The most that rounding may move a wall, as a share of its distance from the centre.
pub(super) const WORST_PRECISION: f64 = 1e-5;

/// The slacks, each scaled to 1 at the centre, and then the variables.
pub(super) fn frame_of<S: Scalar>(Search { tableau, values }: &Search<S>) -> Frame {
    let columns = Vec::from_iter(tableau.columns());
    let walls =
        columns.iter().copied().chain(tableau.slacks().filter(|&row| !tableau.slopes(row).is_empty()));
    let labels = Vec::from_iter(walls.chain(tableau.variables()));
    let rows = labels.len() - tableau.variables().len();
    // Rounding a body holds several copies of its frame.
    memory::require::<[f64; 3]>(labels.len() * columns.len());
    let mut frame = Frame::new(rows, vec![0.0; labels.len()], vec![vec![0.0; labels.len()]; columns.len()]);
    for (place, &label) in labels.iter().enumerate() {
        let scale = if place < rows { values[label].recip() } else { 1.0 };
        if tableau.is_column(label) {
            (frame.origin[place], frame.axes[place][place]) = (1.0, 1.0);
        }
        for term in tableau.row(label) {
            let part = term.entry.value() * values[term.column] * scale;
            frame.origin[place] += part;
            columns.binary_search(&term.column).into_iter().for_each(|axis| frame.axes[axis][place] = part);
        }
    }
    frame
}

/// The determinant of some variables by the coordinates, times the stretch that the other variables add.
pub(super) fn unit_volume<S: Scalar>(Search { tableau, values }: &Search<S>) -> Option<Wide> {
    let scales = tableau.columns().fold(Wide::ONE, |product, column| product * values[column]);
    let mut tableau = tableau.clone();
    let determinant = tableau.return_to_variables().ok()?;
    let others = Vec::from_iter(tableau.variables().filter(|&variable| !tableau.slopes(variable).is_empty()));
    if others.is_empty() {
        return Some(scales * determinant);
    }
    let columns = Vec::from_iter(tableau.columns());
    let mut axes = vec![vec![0.0; columns.len() + others.len()]; columns.len()];
    (0..columns.len()).for_each(|axis| axes[axis][axis] = 1.0);
    for (place, &variable) in (columns.len()..).zip(&others) {
        for term in tableau.slopes(variable) {
            axes[columns.binary_search(&term.column).ok()?][place] = term.entry.value();
        }
    }
    let ln_stretch = orthonormalise(&mut axes, &vec![1.0; columns.len() + others.len()], 0.0);
    Some(scales * determinant * Wide::exp(ln_stretch))
}

/// The largest relative error in a slack: from the rounding of the rows' numbers, and from a comparison of the rows
/// with the tableau at a point near the centre.
pub(super) fn precision<S: Scalar>(system: &System, search: &Search<S>, frame: &Frame) -> f64 {
    let (tableau, mut probe) = (&search.tableau, search.values.clone());
    tableau.columns().for_each(|column| probe[column] *= 1.0 + libm::sin(column as f64) / 2.0);
    let value = |label: Label| -> f64 {
        let terms = tableau.row(label).iter().map(|term| term.entry.value() * probe[term.column]);
        if tableau.is_column(label) { probe[label] } else { terms.sum() }
    };
    let point = Vec::from_iter(tableau.variables().map(value));
    let size =
        |variable: usize| point[variable].abs() + frame.row(frame.rows + variable).map(f64::abs).sum::<f64>();
    let sizes = Vec::from_iter((0..system.variables).map(size));
    let error = |((row, &is_equality), label): ((&&Row, &bool), Label)| {
        let sum = |values: &[f64], part: fn(f64) -> f64| {
            part(row.offset)
                + row
                    .terms
                    .iter()
                    .map(|&(variable, entry)| part(entry) * values[variable as usize])
                    .sum::<f64>()
        };
        let (difference, terms) = ((sum(&point, |own| own) - value(label)).abs(), sum(&sizes, f64::abs));
        if is_equality {
            difference / terms.max(f64::MIN_POSITIVE)
        } else if tableau.is_column(label) || !tableau.row(label).is_empty() {
            (difference + f64::EPSILON * terms) / search.values[label]
        } else if sum(&point, |own| own) > 1e-9 * terms || S::IS_EXACT {
            0.0
        } else {
            f64::INFINITY
        }
    };
    system.rows.iter().zip(&system.is_equality).zip(tableau.slacks()).map(error).fold(0.0, f64::max)
}
