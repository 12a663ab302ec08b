//! The constraints that a search starts from.

use montecount_problems::polytope::Row;

use super::scalar::Scalar;
use super::tableau::{Dependent, Label, OverBudget, Tableau};

#[derive(Clone)]
pub(super) struct System<'a> {
    pub variables: usize,
    pub rows: Vec<&'a Row>,
    /// Which rows are declared to be equalities, or have been found to be.
    pub is_equality: Vec<bool>,
}

impl System<'_> {
    /// The label of a row in a tableau of this system.
    pub fn label(&self, row: usize) -> Label {
        1 + self.variables + row
    }

    /// The row that a slack's label stands for.
    pub fn row_of(&self, label: Label) -> usize {
        label - self.label(0)
    }

    pub fn equalities(&self) -> impl Iterator<Item = usize> {
        (0..self.rows.len()).filter(|&row| self.is_equality[row])
    }

    pub fn only(&self, rows: &[usize]) -> Self {
        Self {
            variables: self.variables,
            rows: rows.iter().map(|&row| self.rows[row]).collect(),
            is_equality: rows.iter().map(|&row| self.is_equality[row]).collect(),
        }
    }

    /// The numbers of its rows, except for those `dropped`.
    pub fn rows_except(&self, dropped: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut is_kept = vec![true; self.rows.len()];
        dropped.into_iter().for_each(|row| is_kept[row] = false);
        (0..is_kept.len()).filter(|&row| is_kept[row]).collect()
    }

    /// The tableau after its equalities are eliminated. `numbers` gives the offset and the terms of a row.
    pub fn reduce<S: Scalar>(
        &self,
        numbers: impl FnMut(&Row) -> Vec<S>,
        budget: f64,
    ) -> Result<Reduced<S>, OverBudget> {
        let mut tableau = Tableau::new(self.variables, &self.rows, numbers);
        tableau.budget = budget;
        // Declared equalities go first, so that none of them is dropped in favour of a hidden one.
        let (declared, hidden): (Vec<_>, Vec<_>) =
            self.equalities().partition(|&row| self.rows[row].is_equality);
        let mut dependent = Dependent::default();
        tableau.eliminate(declared.into_iter().map(|row| self.label(row)), &mut dependent)?;
        let declared_dimension = tableau.columns().count();
        tableau.eliminate(hidden.into_iter().map(|row| self.label(row)), &mut dependent)?;
        Ok(Reduced { tableau, dependent, declared_dimension })
    }
}

pub(super) struct Reduced<S> {
    pub tableau: Tableau<S>,
    pub dependent: Dependent,
    /// The dimension that the declared equalities leave.
    pub declared_dimension: usize,
}
