//! A polytope as a sparse system of linear constraints.

use std::io::{self, Write};
use std::ops::RangeInclusive;

use xxhash_rust::xxh3::Xxh3Default;

use super::rounding::Rounding;
use super::row::Row;
use crate::hash_all;

/// The most variables that a polytope may have.
pub const MAX_VARIABLES: usize = 50_000;
/// The most rows that a polytope may have.
pub const MAX_ROWS: usize = 1_000_000;
/// The most coefficients in all rows together, not counting those that are 0.
pub const MAX_COEFFICIENTS: usize = 100_000_000;
/// Up to this size a polytope without names is hashed with its zeros, as the digests in stored reports are.
const MAX_DENSELY_HASHED: usize = 5000;

/// The points that satisfy some rows. It may turn out to be empty, flat or unbounded.
///
/// ```
/// use montecount_problems::polytope::Polytope;
///
/// // Two fluxes of at most 10, and their sum.
/// let mut polytope = Polytope::named(["left", "right", "total"].map(String::from).to_vec())?;
/// polytope.bound(0, 0.0..=10.0)?;
/// polytope.bound(1, 0.0..=10.0)?;
/// polytope.constrain([(0, 1.0), (1, 1.0), (2, -1.0)], 0.0..=0.0)?;
/// assert_eq!(polytope.rows().len(), 5);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Polytope {
    variables: usize,
    names: Option<Vec<String>>,
    pub(super) rows: Vec<Row>,
    coefficients: usize,
    /// The format that it was read from, in words.
    pub format: &'static str,
    /// Whether its decimals are meant as they stand, as a model's stoichiometry is. Otherwise they may be rounded.
    pub has_exact_decimals: bool,
}

/// Why some coefficients do not make a [`Polytope`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidPolytope {
    /// There are no variables, or too many variables, rows or coefficients.
    #[error(
        "the limits are 1 to {MAX_VARIABLES} variables, {MAX_ROWS} rows and {MAX_COEFFICIENTS} coefficients"
    )]
    Size,
    /// A has the wrong number of entries, or an equality names a row that does not exist.
    #[error("A must have {rows} rows of {variables} entries, and each equality must be one of them")]
    Shape {
        /// The number of entries of b.
        rows: usize,
        /// The number of variables.
        variables: usize,
    },
    /// A coefficient is infinite or NaN.
    #[error("a coefficient is not finite")]
    NotFinite,
    /// A bound is NaN, a lower bound is +∞, or an upper bound is −∞.
    #[error("a bound is not a number, or is infinite on the wrong side")]
    InvalidBound,
    /// A term names a variable that does not exist.
    #[error("there is no variable {0}, counted from 0")]
    NoSuchVariable(usize),
    /// Two variables have this name.
    #[error("the name `{0}` is given twice")]
    RepeatedName(String),
}

impl Polytope {
    /// All of space, to which constraints can then be added.
    ///
    /// # Errors
    /// If the number of variables is beyond the limits.
    pub fn unconstrained(variables: usize) -> Result<Self, InvalidPolytope> {
        if !(1..=MAX_VARIABLES).contains(&variables) {
            return Err(InvalidPolytope::Size);
        }
        let format = "H-representation";
        Ok(Self {
            variables,
            names: None,
            rows: Vec::new(),
            coefficients: 0,
            format,
            has_exact_decimals: false,
        })
    }

    /// The same, with a name for each variable.
    ///
    /// # Errors
    /// If a name is repeated, or their number is beyond the limits.
    pub fn named(names: Vec<String>) -> Result<Self, InvalidPolytope> {
        let (space, mut seen) = (Self::unconstrained(names.len())?, foldhash::HashSet::default());
        if let Some(name) = names.iter().find(|name| !seen.insert(*name)) {
            return Err(InvalidPolytope::RepeatedName(name.clone()));
        }
        drop(seen);
        Ok(Self { names: Some(names), ..space })
    }

    /// The points with A·x ≤ b. `a` holds one row of A for each entry of `b`, one after another.
    /// The rows in `equalities` hold with equality.
    ///
    /// # Errors
    /// If the sizes do not match or are beyond the limits, or a coefficient is not finite.
    pub fn new(
        variables: usize,
        a: &[f64],
        b: &[f64],
        equalities: &[usize],
    ) -> Result<Self, InvalidPolytope> {
        let mut polytope = Self::unconstrained(variables)?;
        if a.len() != variables * b.len() || equalities.iter().any(|&row| row >= b.len()) {
            return Err(InvalidPolytope::Shape { rows: b.len(), variables });
        } else if !b.iter().all(|bound| bound.is_finite()) {
            return Err(InvalidPolytope::NotFinite);
        }
        for (row, &bound) in a.chunks_exact(variables).zip(b) {
            polytope.constrain(row.iter().copied().enumerate(), f64::NEG_INFINITY..=bound)?;
        }
        equalities.iter().for_each(|&row| polytope.rows[row].is_equality = true);
        Ok(polytope)
    }

    /// Keeps a sum of `terms`, each a variable and its coefficient, within `range`. Either end may be infinite, and
    /// equal ends make an equality.
    ///
    /// # Errors
    /// If a variable does not exist, a number is invalid, or the polytope grows beyond the limits.
    pub fn constrain(
        &mut self,
        terms: impl IntoIterator<Item = (usize, f64)>,
        range: RangeInclusive<f64>,
    ) -> Result<(), InvalidPolytope> {
        let mut terms = Vec::from_iter(terms.into_iter().filter(|term| term.1 != 0.0));
        terms.sort_by_key(|term| term.0);
        let (lower, upper) = range.into_inner();
        if let Some(&(variable, _)) = terms.last().filter(|term| term.0 >= self.variables) {
            return Err(InvalidPolytope::NoSuchVariable(variable));
        } else if !(lower < f64::INFINITY && upper > f64::NEG_INFINITY) {
            return Err(InvalidPolytope::InvalidBound);
        }
        let sums = terms
            .chunk_by(|a, b| a.0 == b.0)
            .map(|same| (same[0].0 as u32, same.iter().map(|term| term.1).sum()));
        let sums: Vec<(u32, f64)> = sums.filter(|&(_, sum)| sum != 0.0).collect();
        if !sums.iter().all(|term| term.1.is_finite()) {
            return Err(InvalidPolytope::NotFinite);
        }
        let signed = |sign: f64| sums.iter().map(|&(variable, entry)| (variable, sign * entry)).collect();
        if lower.is_finite() && lower != upper {
            self.push(Row::new(-lower, signed(1.0), false))?;
        }
        if upper.is_finite() {
            self.push(Row::new(upper, signed(-1.0), lower == upper))?;
        }
        Ok(())
    }

    /// Keeps one variable within `range`.
    ///
    /// # Errors
    /// As for [`Self::constrain`].
    pub fn bound(&mut self, variable: usize, range: RangeInclusive<f64>) -> Result<(), InvalidPolytope> {
        self.constrain([(variable, 1.0)], range)
    }

    pub(super) fn push(&mut self, row: Row) -> Result<(), InvalidPolytope> {
        self.coefficients += row.terms.len();
        if self.rows.len() == MAX_ROWS || self.coefficients > MAX_COEFFICIENTS {
            return Err(InvalidPolytope::Size);
        }
        self.rows.push(row);
        Ok(())
    }

    /// How many variables it has.
    pub fn variables(&self) -> usize {
        self.variables
    }

    /// The names of its variables: those that it was given, or else `x1`, `x2`, ...
    pub fn names(&self) -> Vec<String> {
        self.names
            .clone()
            .unwrap_or_else(|| (1..=self.variables).map(|variable| format!("x{variable}")).collect())
    }

    /// Its rows.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The precision of its decimals, unless all its numbers are exact.
    pub fn rounding(&self) -> Option<Rounding> {
        Rounding::of(&self.rows).map(|own| if self.has_exact_decimals { Rounding::DOUBLE } else { own })
    }

    /// A hash of its names and rows.
    pub fn digest(&self) -> u128 {
        let mut hasher = Xxh3Default::new();
        for row in &self.rows {
            if self.names.is_none() && self.variables <= MAX_DENSELY_HASHED {
                hash_all(&mut hasher, &row.dense(self.variables));
            } else {
                hash_all(&mut hasher, &Vec::from_iter(row.numbers()));
                hash_all(&mut hasher, &Vec::from_iter(row.terms.iter().map(|term| term.0)));
            }
            hasher.update(&[row.is_equality.into()]);
        }
        for name in self.names.iter().flatten() {
            hasher.update(name.as_bytes());
            hasher.update(b"\n");
        }
        hasher.digest128()
    }

    /// Writes a built-in polytope, whose coefficients are whole, as an `.ine` file.
    pub(crate) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "H-representation\nbegin\n{} {} integer", self.rows.len(), self.variables + 1)?;
        for row in &self.rows {
            writeln!(
                out,
                "{}",
                Vec::from_iter(row.dense(self.variables).iter().map(f64::to_string)).join(" ")
            )?;
        }
        writeln!(out, "end")
    }
}
