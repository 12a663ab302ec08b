//! Finds equalities that are written as two opposite inequalities.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use montecount_blocks::interrupt::Ticking;
use montecount_problems::polytope::{Rounding, Row};

/// Rows are sorted so that opposite ones are close. Each is compared with this many of the next.
const NEIGHBOURS: usize = 4;

/// The pairs of inequalities that are opposite: exactly, or as far as their `rounding` shows.
pub(super) fn opposite_pairs(rows: &[&Row], rounding: Option<Rounding>) -> Vec<[usize; 2]> {
    // The same for any multiple of a row, and hardly changed by rounding.
    let key = |row: &Row| {
        let variables = row.terms.iter().fold(0, |hash, term| FixedState::default().hash_one((hash, term.0)));
        let projection: f64 =
            row.numbers().zip(1..).map(|(number, place)| number * libm::sin(place.into())).sum();
        (variables, (projection.abs() / row.numbers().map(f64::abs).sum::<f64>()).to_bits())
    };
    let inequalities =
        (0..rows.len()).ticking().filter(|&row| !rows[row].is_equality && !rows[row].terms.is_empty());
    let mut order = Vec::from_iter(inequalities.map(|row| (key(rows[row]), row)));
    order.sort_unstable();
    let (mut is_paired, mut pairs) = (vec![false; rows.len()], Vec::new());
    for (place, &(_, first)) in order.iter().enumerate().ticking() {
        for &(_, second) in order[place + 1..].iter().take(NEIGHBOURS) {
            if !is_paired[first] && !is_paired[second] && are_opposite(rows[first], rows[second], rounding) {
                (is_paired[first], is_paired[second]) = (true, true);
                pairs.push([first.min(second), first.max(second)]);
            }
        }
    }
    pairs
}

fn are_opposite(first: &Row, second: &Row, rounding: Option<Rounding>) -> bool {
    if !first.terms.iter().map(|term| term.0).eq(second.terms.iter().map(|term| term.0)) {
        return false;
    }
    // The range of the factors that take each number of the second row to minus that of the first.
    let error = |row: &Row, number: f64| {
        let written = rounding.filter(|_| row.has_decimals).map_or(0.0, |rounding| rounding.error(number));
        written + 4.0 * f64::EPSILON * number.abs()
    };
    let (mut least, mut most) = (0.0, f64::INFINITY);
    for (one, other) in first.numbers().zip(second.numbers()).filter(|&pair| pair != (0.0, 0.0)) {
        let (own_error, other_error) = (error(first, one), error(second, other));
        least = f64::max(least, (one.abs() - own_error) / (other.abs() + other_error));
        most = f64::min(most, (one.abs() + own_error) / (other.abs() - other_error).max(0.0));
        if one * other >= 0.0 || least > most {
            return false;
        }
    }
    let (one, other) = (first.exact(), second.exact());
    let is_in_proportion = |place: usize| &one[place] * &other[1] == &other[place] * &one[1];
    // Walls that are exactly parallel bound a slab, however thin. Otherwise they would cross within their rounding.
    if (1..one.len()).all(is_in_proportion) {
        is_in_proportion(0)
    } else {
        rounding.is_some() && (first.has_decimals || second.has_decimals)
    }
}
