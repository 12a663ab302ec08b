//! The inequalities of a tableau in floating point, with each slack multiplied by a weight.
//!
//! The columns are chosen so that no entry is large. Least squares are then well conditioned, however much the weights
//! differ, and signs of sums can be trusted.

use montecount_blocks::{interrupt, memory};
use montecount_problems::JaggedArray;

use super::scalar::Scalar;
use super::tableau::{Label, ONE, Tableau};
use crate::convex::frame::{add_multiple, dot};

/// The negative terms of a sum must outweigh its positive ones by this share, which is far above their rounding.
const MARGIN: f64 = 1e-7;
/// Conjugate gradients stop once the square of the residual has fallen by this factor.
const RESIDUAL: f64 = 1e-7;
const MAX_ITERATIONS: usize = 1000;

pub(super) struct Scaled {
    /// The label of each column, from [`ONE`] on, and that of each row.
    pub columns: Vec<Label>,
    pub rows: Vec<Label>,
    /// The entries of each row, by place among the columns.
    pub entries: JaggedArray<(u32, f64)>,
}

impl Scaled {
    /// `None` if an entry is beyond the range of `f64`.
    pub fn new<S: Scalar>(tableau: &Tableau<S>, weights: &[f64]) -> Option<Self> {
        let columns = Vec::from_iter([ONE].into_iter().chain(tableau.columns()));
        let mut places = vec![0; weights.len()];
        columns.iter().zip(0..).for_each(|(&column, place)| places[column] = place);
        let rows = Vec::from_iter(tableau.slacks().filter(|&row| !tableau.row(row).is_empty()));
        let mut entries = JaggedArray::default();
        for &row in &rows {
            interrupt::tick(tableau.row(row).len());
            memory::require::<(u32, f64)>(tableau.row(row).len());
            let scaled =
                |column: Label, entry: f64| (places[column], entry * (weights[row] / weights[column]));
            entries.push(tableau.row(row).iter().map(|term| scaled(term.column, term.entry.value())));
        }
        entries.items().iter().all(|entry| entry.1.is_normal()).then_some(Self { columns, rows, entries })
    }

    /// The value of each row, given that of each column.
    pub fn apply(&self, columns: &[f64]) -> Vec<f64> {
        interrupt::tick(self.entries.items().len() / 4);
        let value =
            |row: &[(u32, f64)]| row.iter().map(|&(column, entry)| entry * columns[column as usize]).sum();
        self.entries.iter().map(value).collect()
    }

    /// `columns` plus the transpose applied to `rows`.
    fn gather(&self, columns: &[f64], rows: &[f64]) -> Vec<f64> {
        let mut sums = columns.to_vec();
        for (row, value) in self.entries.iter().zip(rows) {
            row.iter().for_each(|&(column, entry)| sums[column as usize] += entry * value);
        }
        sums
    }

    /// The change of the columns that brings each slack's change nearest to its `target`, by conjugate gradients.
    /// [`ONE`] changes only if `in_cone`.
    pub fn least_squares(&self, target: impl Fn(Label) -> f64, in_cone: bool) -> Vec<f64> {
        let [own, rows] = [&self.columns, &self.rows]
            .map(|labels| Vec::from_iter(labels.iter().map(|&label| target(label))));
        let mut diagonal = vec![1.0; own.len()];
        self.entries.items().iter().for_each(|&(column, entry)| diagonal[column as usize] += entry * entry);
        if !in_cone {
            diagonal[0] = f64::INFINITY;
        }
        let preconditioned =
            |residual: &[f64]| Vec::from_iter(residual.iter().zip(&diagonal).map(|(a, b)| a / b));
        let (mut solution, mut residual) = (vec![0.0; own.len()], self.gather(&own, &rows));
        let mut direction = preconditioned(&residual);
        let mut size = dot(&residual, &direction);
        let enough = RESIDUAL * size;
        for _ in 0..MAX_ITERATIONS {
            if size <= enough || size.is_nan() {
                break;
            }
            let image = self.gather(&direction, &self.apply(&direction));
            let length = size / dot(&direction, &image);
            add_multiple(&mut solution, length, &direction);
            add_multiple(&mut residual, -length, &image);
            let mut next = preconditioned(&residual);
            let before = std::mem::replace(&mut size, dot(&residual, &next));
            add_multiple(&mut next, size / before, &direction);
            direction = next;
        }
        solution
    }

    /// Some rows and columns that are 0 at every feasible point, or none. If [`ONE`] is among them, there is no such
    /// point.
    ///
    /// The certificate is Farkas's: a sum of the rows, times their positive `multiplier`s, in which no column has a
    /// positive entry. Rows are left out until that holds.
    pub fn tight_slacks(&self, multiplier: impl Fn(Label) -> f64) -> Vec<Label> {
        let mut kept = Vec::from_iter(
            self.rows.iter().zip(self.entries.iter()).map(|(&row, entries)| (row, multiplier(row), entries)),
        );
        loop {
            let mut sums = vec![SignedSum::default(); self.columns.len()];
            for &(_, multiplier, entries) in &kept {
                interrupt::tick(entries.len() / 4);
                entries.iter().for_each(|&(column, entry)| sums[column as usize].add(multiplier, entry));
            }
            let before = kept.len();
            kept.retain(|(.., entries)| {
                entries.iter().all(|&(column, entry)| entry < 0.0 || sums[column as usize].is_negative())
            });
            if kept.len() == before {
                let columns = self.columns.iter().zip(sums).filter(|(_, sum)| sum.is_negative());
                return columns.map(|(&column, _)| column).chain(kept.iter().map(|row| row.0)).collect();
            }
        }
    }

    /// Whether every slack grows when all columns do at the same rate.
    pub fn grows_with_all_columns(&self) -> bool {
        let rates = Vec::from_iter(self.columns.iter().map(|&column| f64::from(column != ONE)));
        rates.len() > 1 && self.apply(&rates).iter().all(|&rate| rate > MARGIN)
    }

    /// Whether no slack falls when some of the columns grow at the same rate. The body is then unbounded.
    pub fn has_ray(&self) -> bool {
        let mut grows = Vec::from_iter(self.columns.iter().map(|&column| column != ONE));
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for row in self.entries.iter() {
                interrupt::tick(row.len() / 4);
                let mut fall = SignedSum::default();
                row.iter()
                    .filter(|entry| grows[entry.0 as usize])
                    .for_each(|&(_, entry)| fall.add(1.0, -entry));
                if !fall.is_negative() {
                    for &(column, _) in row.iter().filter(|entry| entry.1 < 0.0) {
                        has_changed |= std::mem::take(&mut grows[column as usize]);
                    }
                }
            }
        }
        grows.contains(&true)
    }
}

/// A sum whose positive and negative terms are kept apart, so that its sign can be certain.
#[derive(Clone, Default)]
struct SignedSum {
    positive: f64,
    negative: f64,
}

impl SignedSum {
    fn add(&mut self, multiplier: f64, entry: f64) {
        if entry > 0.0 {
            // The product may underflow.
            self.positive += multiplier * entry + f64::MIN_POSITIVE;
        } else {
            self.negative -= multiplier * entry;
        }
    }

    fn is_negative(&self) -> bool {
        self.positive < (1.0 - MARGIN) * self.negative
    }
}
