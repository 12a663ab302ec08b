//! A sparse simplex tableau: every variable and slack, written in terms of a few of them, the columns.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::ops::Range;

use montecount_blocks::{Wide, interrupt, memory};
use montecount_problems::polytope::Row;

use super::scalar::Scalar;

/// Names the constant 1, then each variable, and then the slack of each constraint.
pub(super) type Label = usize;

/// The label of the constant 1. It is always a column.
pub(super) const ONE: Label = 0;
/// In floating point, a pivot must be at least this share of the largest entry of its row.
const PIVOT_THRESHOLD: f64 = 0.1;

#[derive(Clone)]
pub(super) struct Term<S> {
    pub column: Label,
    pub entry: S,
}

/// The tableau has taken more work than it may.
pub(super) struct OverBudget;

/// What was left of some equalities once the others had been used.
#[derive(Default)]
pub(super) struct Dependent {
    /// Those that became 0 = 0.
    pub redundant: Vec<Label>,
    /// Whether one became 1 = 0.
    pub is_contradictory: bool,
}

#[derive(Clone)]
pub(super) struct Tableau<S> {
    variables: usize,
    /// The terms of each label, in the order of their columns. Columns and removed labels have none.
    rows: Vec<Vec<Term<S>>>,
    is_column: Vec<bool>,
    /// For each column, the rows that have had a term in it.
    users: Vec<Vec<u32>>,
    /// The counted work that pivots may still take.
    pub budget: f64,
}

impl<S: Scalar> Tableau<S> {
    /// The columns are the variables. `numbers` gives the offset and the terms of a row.
    pub fn new(variables: usize, constraints: &[&Row], mut numbers: impl FnMut(&Row) -> Vec<S>) -> Self {
        let labels = 1 + variables + constraints.len();
        let (mut rows, mut users) = (vec![Vec::new(); 1 + variables], vec![Vec::new(); labels]);
        for row in constraints {
            interrupt::tick(1 + row.terms.len());
            memory::require::<Term<S>>(2 * (1 + row.terms.len()));
            let columns = [ONE].into_iter().chain(row.terms.iter().map(|term| 1 + term.0 as usize));
            let terms = columns.zip(numbers(row)).map(|(column, entry)| Term { column, entry });
            let terms = Vec::from_iter(terms.skip(usize::from(row.offset == 0.0)));
            terms.iter().for_each(|term| users[term.column].push(rows.len() as u32));
            rows.push(terms);
        }
        let is_column = (0..labels).map(|label| label <= variables).collect();
        Self { variables, rows, is_column, users, budget: f64::INFINITY }
    }

    pub fn variables(&self) -> Range<Label> {
        1..1 + self.variables
    }

    pub fn slacks(&self) -> Range<Label> {
        1 + self.variables..self.rows.len()
    }

    pub fn is_column(&self, label: Label) -> bool {
        self.is_column[label]
    }

    /// The columns other than [`ONE`]. There is one for each dimension.
    pub fn columns(&self) -> impl Iterator<Item = Label> {
        (1..self.rows.len()).filter(|&label| self.is_column[label])
    }

    pub fn row(&self, label: Label) -> &[Term<S>] {
        &self.rows[label]
    }

    /// The terms of a row without its constant.
    pub fn slopes(&self, label: Label) -> &[Term<S>] {
        let row = &self.rows[label];
        &row[usize::from(row.first().is_some_and(|term| term.column == ONE))..]
    }

    pub fn remove_row(&mut self, label: Label) {
        self.rows[label] = Vec::new();
    }

    /// The rows that have a term in `column`, with its value. Some may be listed twice.
    pub fn users(&self, column: Label) -> impl Iterator<Item = (Label, f64)> + Clone {
        self.users[column].iter().filter_map(move |&user| {
            let row = &self.rows[user as usize];
            let place = row.binary_search_by_key(&column, |term| term.column).ok()?;
            Some((user as usize, row[place].entry.value()))
        })
    }

    /// Makes `row` a column in place of `column`, in which it must have a term.
    pub fn pivot(&mut self, row: Label, column: Label) -> Result<(), OverBudget> {
        self.is_column[row] = true;
        self.solve(row, column)
    }

    /// Replaces some rows by their sum, each times its multiplier, under the label of the first.
    pub fn merge_rows(&mut self, rows: &[(Label, S)]) {
        let mut sums = BTreeMap::<Label, S>::new();
        for (row, multiplier) in rows {
            interrupt::tick(64 * self.rows[*row].len());
            for Term { column, entry } in std::mem::take(&mut self.rows[*row]) {
                let product = entry.times(multiplier);
                let sum = match sums.remove(&column) {
                    Some(sum) => sum.plus(product),
                    None => Some(product),
                };
                sums.extend(sum.map(|sum| (column, sum)));
            }
        }
        sums.keys().for_each(|&column| self.users[column].push(rows[0].0 as u32));
        self.rows[rows[0].0] = sums.into_iter().map(|(column, entry)| Term { column, entry }).collect();
    }

    /// Fixes a column at 0.
    pub fn remove_column(&mut self, column: Label) -> Result<(), OverBudget> {
        self.substitute(column, Vec::new())
    }

    /// Solves `row` for `column`. Unless `row` has become a column, it is taken to be 0.
    fn solve(&mut self, row: Label, column: Label) -> Result<(), OverBudget> {
        let mut terms = std::mem::take(&mut self.rows[row]);
        let reciprocal = terms.remove(terms.partition_point(|term| term.column < column)).entry.reciprocal();
        let factor = reciprocal.negated();
        terms.iter_mut().for_each(|term| term.entry = term.entry.times(&factor));
        if self.is_column[row] {
            terms.insert(
                terms.partition_point(|term| term.column < row),
                Term { column: row, entry: reciprocal },
            );
        }
        self.substitute(column, terms)
    }

    fn substitute(&mut self, column: Label, terms: Vec<Term<S>>) -> Result<(), OverBudget> {
        let work: usize = terms.iter().map(|term| term.entry.work()).sum();
        for user in std::mem::take(&mut self.users[column]) {
            let row = &mut self.rows[user as usize];
            let Ok(place) = row.binary_search_by_key(&column, |term| term.column) else { continue };
            let factor = row.remove(place).entry;
            let work = work.max(factor.work() * terms.len()) + row.len();
            interrupt::tick(work / 4);
            memory::require::<Term<S>>(terms.len() + work / 512);
            self.budget -= work as f64;
            if self.budget < 0.0 {
                return Err(OverBudget);
            }
            let merged = Vec::with_capacity(row.len() + terms.len());
            let mut own = std::mem::replace(row, merged).into_iter().peekable();
            for &Term { column, ref entry } in &terms {
                row.extend(std::iter::from_fn(|| own.next_if(|term| term.column < column)));
                let product = entry.times(&factor);
                if let Some(term) = own.next_if(|term| term.column == column) {
                    row.extend(term.entry.plus(product).map(|entry| Term { column, entry }));
                } else {
                    row.push(Term { column, entry: product });
                    self.users[column].push(user);
                }
            }
            row.extend(own);
        }
        terms.iter().for_each(|term| self.users[term.column].push(column as u32));
        (self.rows[column], self.is_column[column]) = (terms, false);
        Ok(())
    }

    /// Uses each of these rows, which must be 0, to remove a column. Short rows and columns go first, which keeps the
    /// tableau sparse (Markowitz).
    pub fn eliminate(
        &mut self,
        equalities: impl Iterator<Item = Label>,
        dependent: &mut Dependent,
    ) -> Result<(), OverBudget> {
        let mut queue = BinaryHeap::from_iter(equalities.map(|row| Reverse((self.rows[row].len(), row))));
        while let Some(Reverse((length, row))) = queue.pop() {
            if self.rows[row].len() > length {
                queue.push(Reverse((self.rows[row].len(), row)));
                continue;
            }
            let size = |term: &Term<S>| term.entry.value().abs();
            let largest = self.slopes(row).iter().map(size).fold(0.0, f64::max);
            let stable =
                self.slopes(row).iter().filter(|term| S::IS_EXACT || size(term) >= PIVOT_THRESHOLD * largest);
            match stable.map(|term| term.column).min_by_key(|&column| self.users[column].len()) {
                Some(column) => self.solve(row, column)?,
                None if self.rows[row].is_empty() => dependent.redundant.push(row),
                None => dependent.is_contradictory = true,
            }
        }
        Ok(())
    }

    /// Drops all slacks that are not columns, and makes as many variables as possible the columns again. Returns the
    /// size of the determinant of those variables by the old columns.
    pub fn return_to_variables(&mut self) -> Result<Wide, OverBudget> {
        let mut determinant = Wide::ONE;
        self.slacks().for_each(|slack| self.remove_row(slack));
        for column in Vec::from_iter(self.columns()) {
            let largest = self.users(column).max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()));
            let (variable, entry) = largest.ok_or(OverBudget)?;
            determinant = determinant * entry.abs();
            self.pivot(variable, column)?;
            self.remove_row(column);
        }
        Ok(determinant)
    }
}
