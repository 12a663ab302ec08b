//! Checks a suspicion in exact arithmetic. That involves few rows or few pivots, so on a dense system it costs far
//! less than an exact search.

use montecount_problems::polytope::Row;

use super::scalar::{Exact, Scalar};
use super::search::{Failure, Suspicion};
use super::system::{Reduced, System};
use super::tableau::{Label, ONE};

/// What has been proved of a system that may have a body.
pub(super) enum Finding {
    /// These equalities follow from the others.
    Redundant(Vec<usize>),
    /// These inequalities are equalities at every point.
    Tight(Vec<usize>),
}

/// [`Failure::Unresolved`] if the suspicion does not hold, or its check takes more than the `budget`.
pub(super) fn confirm(system: &System, suspicion: Suspicion, budget: f64) -> Result<Finding, Failure> {
    match suspicion {
        Suspicion::DependentEqualities => dependent_equalities(system, budget),
        Suspicion::Tight { rows, columns } => tight_rows(system, &rows, &columns, budget),
        Suspicion::Ray { start, direction } => {
            let is_ray = holds_at(system, 1.0, &start) == Some(true)
                && holds_at(system, 0.0, &direction) == Some(true);
            Err(if is_ray && direction.iter().any(|&rate| rate != 0.0) {
                Failure::Unbounded
            } else {
                Failure::Unresolved
            })
        }
    }
}

fn dependent_equalities(system: &System, budget: f64) -> Result<Finding, Failure> {
    let rows = Vec::from_iter(system.equalities());
    let dependent = system.only(&rows).reduce(Exact::of_row, budget)?.dependent;
    if dependent.is_contradictory {
        Err(Failure::Empty(Vec::new()))
    } else if dependent.redundant.is_empty() {
        Err(Failure::Unresolved)
    } else {
        Ok(Finding::Redundant(dependent.redundant.iter().map(|&label| rows[system.row_of(label)]).collect()))
    }
}

/// Writes the sum of the `summed` rows in terms of the slacks `columns`. No entry may then be positive.
fn tight_rows(
    system: &System,
    summed: &[(Label, f64)],
    columns: &[Label],
    budget: f64,
) -> Result<Finding, Failure> {
    let columns = Vec::from_iter(columns.iter().copied().filter(|&column| column != ONE));
    let labels = summed.iter().map(|row| row.0).chain(columns.iter().copied());
    let rows = Vec::from_iter(labels.map(|label| system.row_of(label)).chain(system.equalities()));
    let Reduced { mut tableau, .. } = system.only(&rows).reduce(Exact::of_row, budget)?;
    let multiplied = |(place, &(_, multiplier)): (usize, &(Label, f64))| {
        Some((system.label(place), Exact::of_float(multiplier).filter(|_| multiplier > 0.0)?))
    };
    tableau.merge_rows(
        &summed.iter().enumerate().map(multiplied).collect::<Option<Vec<_>>>().ok_or(Failure::Unresolved)?,
    );
    tableau.variables().for_each(|variable| tableau.remove_row(variable));
    for slack in (summed.len()..summed.len() + columns.len()).map(|place| system.label(place)) {
        let first = tableau.slopes(slack).first().map(|term| term.column);
        let variable =
            first.filter(|column| tableau.variables().contains(column)).ok_or(Failure::Unresolved)?;
        tableau.pivot(slack, variable)?;
        tableau.remove_row(variable);
    }
    let sum = tableau.row(system.label(0));
    if !sum.iter().all(|term| term.entry.value() < 0.0 && !tableau.variables().contains(&term.column)) {
        return Err(Failure::Unresolved);
    }
    let in_sum = tableau.slopes(system.label(0)).iter().map(|term| rows[system.row_of(term.column)]);
    let tight = Vec::from_iter(rows[..summed.len()].iter().copied().chain(in_sum));
    if sum.first().is_some_and(|term| term.column == ONE) {
        return Err(Failure::Empty(tight.into_iter().map(|row| system.label(row)).collect()));
    }
    Ok(Finding::Tight(tight))
}

/// Whether all rows hold at `point`, with their offsets times `one`. `None` if it is not finite.
fn holds_at(system: &System, one: f64, point: &[f64]) -> Option<bool> {
    let (one, point) =
        (Exact::of_float(one)?, point.iter().copied().map(Exact::of_float).collect::<Option<Vec<_>>>()?);
    let value = |row: &Row| {
        let factors = [&one].into_iter().chain(row.terms.iter().map(|term| &point[term.0 as usize]));
        let products = Exact::of_row(row).into_iter().zip(factors).map(|(entry, factor)| entry.times(factor));
        products.fold(Exact::of_float(0.0), |sum, product| match sum {
            Some(sum) => sum.plus(product),
            None => Some(product),
        })
    };
    let holds = |(row, &is_equality): (&&Row, &bool)| {
        value(row).is_none_or(|value| !is_equality && value.value() > 0.0)
    };
    Some(system.rows.iter().zip(&system.is_equality).all(holds))
}
