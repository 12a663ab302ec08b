//! The body of a polytope, and the choice of arithmetic that finds it.

use montecount_blocks::{Executor, Wide, memory};
use montecount_problems::polytope::{Polytope, Row};

use super::meant::{opposite_pairs, vanishing_rows};
use super::scalar::{Exact, Scalar};
use super::search::{Failure, Search};
use super::tableau::{Label, ONE, Tableau};
use crate::convex::frame::{Frame, orthonormalise};

/// The counted work that an exact tableau may take.
const EXACT_WORK: f64 = 2e11;
/// Equalities with this few terms on average, as in a metabolic model, are cheap in exact arithmetic. They are also
/// likely to hide others, which floating point could not prove.
const SPARSE_TERMS: usize = 16;
/// The most that rounding may move a wall, as a share of its distance from the centre.
const WORST_PRECISION: f64 = 1e-5;

/// Why some rows are not a body that can be worked with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PolytopeError {
    /// No point satisfies them.
    #[error("the polytope is empty: its constraints are infeasible")]
    Empty,
    /// The set of solutions is unbounded.
    #[error("the polytope is unbounded")]
    Unbounded,
    /// They imply an equality that is not declared.
    #[error("the polytope is flat, although it does not say so")]
    Flat,
    /// Double precision cannot resolve them, and exact arithmetic would take too long.
    #[error("{}", montecount_methods::Obstacle::IllConditioned)]
    IllConditioned,
    /// The executor stopped the run.
    #[error("the run was stopped")]
    Stopped,
}

/// A bounded polytope. Its coordinates are the slacks of as many facets as it has dimensions, as multiples of their
/// values at the analytic centre.
pub struct Body {
    pub(in crate::convex) frame: Frame,
    /// Below this share of a row's largest entry, an entry of the frame may be a rounding error.
    pub(in crate::convex) noise: f64,
    unit_volume: Box<dyn Fn() -> Option<Wide> + Send + Sync>,
    /// How far rounding may move a wall when the input's rows are evaluated, relative to its distance from the centre.
    precision: f64,
    hidden_equalities: usize,
    tolerance: Option<f64>,
}

/// The constraints that a search starts from.
struct System<'a> {
    variables: usize,
    rows: Vec<&'a Row>,
    /// Which rows are declared to be equalities, or have been found to be.
    is_equality: Vec<bool>,
}

impl Body {
    /// Finds the body of `polytope`. Equalities that it does not declare are accepted only if `relative`.
    ///
    /// # Errors
    /// If it has no interior that can be worked with, or the run is stopped.
    pub fn new(
        executor: &mut impl Executor,
        polytope: &Polytope,
        relative: bool,
    ) -> Result<Self, PolytopeError> {
        let found =
            executor.interruptible(|executor| executor.in_pool("presolving", || Self::find(polytope)));
        match found.unwrap_or(Err(PolytopeError::Stopped))? {
            body if body.hidden_equalities > 0 && !relative => Err(PolytopeError::Flat),
            body => Ok(body),
        }
    }

    fn find(polytope: &Polytope) -> Result<Self, PolytopeError> {
        let rows = Vec::from_iter(polytope.rows());
        let is_equality = rows.iter().map(|row| row.is_equality).collect();
        let mut whole = System { variables: polytope.variables(), rows, is_equality };
        let mut is_mirror = vec![false; whole.rows.len()];
        for [first, second] in opposite_pairs(&whole.rows) {
            (whole.is_equality[first], is_mirror[second]) = (true, true);
        }
        whole = whole.only(&Vec::from_iter((0..is_mirror.len()).filter(|&row| !is_mirror[row])));
        let rounding = polytope.rounding();
        loop {
            let vanishing = rounding.filter(|_| whole.is_equality.contains(&true)).and_then(|rounding| {
                vanishing_rows(whole.variables, &whole.rows, &whole.is_equality, rounding)
            });
            let mut is_kept = vec![true; whole.rows.len()];
            vanishing.iter().flatten().for_each(|&row| is_kept[row] = false);
            let kept = Vec::from_iter((0..is_kept.len()).filter(|&row| is_kept[row]));
            match whole.only(&kept).solve() {
                Ok(body) => {
                    let has_dropped = kept.len() < whole.rows.len();
                    return Ok(Self {
                        tolerance: rounding.filter(|_| has_dropped).map(|own| own.relative_error()),
                        ..body
                    });
                }
                // Rows that clash by no more than their rounding were meant to be equalities.
                Err(Failure::Empty(clash)) => {
                    let clash = Vec::from_iter(
                        clash
                            .iter()
                            .filter(|&&label| label != ONE)
                            .map(|label| kept[label - 1 - whole.variables]),
                    );
                    clash.iter().for_each(|&row| whole.is_equality[row] = true);
                    if rounding.is_none() || clash.is_empty() {
                        return Err(PolytopeError::Empty);
                    }
                }
                Err(Failure::Unbounded) => return Err(PolytopeError::Unbounded),
                Err(Failure::Unresolved) => return Err(PolytopeError::IllConditioned),
            }
        }
    }

    /// Its dimension.
    pub fn dimension(&self) -> usize {
        self.frame.dimension()
    }

    /// How many inequalities are left once those that were found to be redundant are dropped.
    pub fn walls(&self) -> usize {
        self.frame.rows
    }

    /// How many dimensions it lost to equalities that were not declared.
    pub fn hidden_equalities(&self) -> usize {
        self.hidden_equalities
    }

    /// The relative rounding that was allowed for in the decimals, if some rows were taken to be redundant within it.
    pub fn tolerance(&self) -> Option<f64> {
        self.tolerance
    }

    /// A point of it, in the file's variables.
    pub fn centre(&self) -> &[f64] {
        &self.frame.origin[self.frame.rows..]
    }

    /// Whether double precision can tell its inside from its outside, in the file's variables.
    pub(crate) fn is_well_conditioned(&self) -> bool {
        self.precision < WORST_PRECISION
    }

    /// The volume, in the file's units, of a unit cube of its coordinates. `None` if that takes too long.
    pub(in crate::convex) fn unit_volume(&self) -> Option<Wide> {
        (self.unit_volume)()
    }

    /// Bounds on each of the file's variables. The slacks, as multiples of those at the analytic centre, have the same
    /// sum everywhere. So the body lies within a simplex.
    pub(crate) fn loose_box(&self) -> Vec<[f64; 2]> {
        let sum = 1.5 * self.frame.rows as f64;
        let range = |(variable, centre): (usize, &f64)| {
            let slopes = self.frame.row(self.frame.rows + variable);
            let corner = centre - slopes.clone().sum::<f64>();
            [f64::min, f64::max].map(|extreme| corner + sum * slopes.clone().fold(0.0, extreme))
        };
        self.centre().iter().enumerate().map(range).collect()
    }
}

impl System<'_> {
    fn only(&self, rows: &[usize]) -> Self {
        Self {
            variables: self.variables,
            rows: rows.iter().map(|&row| self.rows[row]).collect(),
            is_equality: rows.iter().map(|&row| self.is_equality[row]).collect(),
        }
    }

    fn solve(&self) -> Result<Body, Failure> {
        let equalities = self.rows.iter().zip(&self.is_equality).filter(|(_, is_equality)| **is_equality);
        let (count, terms) =
            equalities.fold((0, 0), |(count, terms), (row, _)| (count + 1, terms + row.terms.len()));
        let is_sparse = terms < SPARSE_TERMS * count;
        let attempt = |is_exact: bool| {
            if is_exact { self.solve_in(Exact::of_row) } else { self.solve_in(|row| row.numbers().collect()) }
        };
        match attempt(is_sparse) {
            Err(Failure::Unresolved) => attempt(!is_sparse),
            outcome => outcome,
        }
    }

    fn solve_in<S: Scalar>(&self, numbers: impl Fn(&Row) -> Vec<S>) -> Result<Body, Failure> {
        let mut tableau = Tableau::new(self.variables, &self.rows, numbers);
        tableau.budget = EXACT_WORK;
        let first = tableau.slacks().start;
        let mut declared_dimension = 0;
        for is_declared in [true, false] {
            let is_due = |&label: &Label| {
                self.is_equality[label - first] && self.rows[label - first].is_equality == is_declared
            };
            let dependent = tableau.eliminate(tableau.slacks().filter(is_due))?;
            if dependent.is_contradictory && S::IS_EXACT {
                return Err(Failure::Empty(Vec::new()));
            } else if !S::IS_EXACT && (dependent.is_contradictory || !dependent.redundant.is_empty()) {
                return Err(Failure::Unresolved);
            }
            if is_declared {
                declared_dimension = tableau.columns().count();
            }
        }
        let search = Search::run(tableau)?;
        let frame = frame_of(&search);
        let precision = self.precision(&search, &frame);
        // The length of a segment is reported as exact.
        if !S::IS_EXACT && (precision >= WORST_PRECISION || frame.dimension() <= 1) || !frame.is_finite() {
            return Err(Failure::Unresolved);
        }
        Ok(Body {
            noise: if S::IS_EXACT { 1e-13 } else { (16.0 * precision).max(1e-13) },
            hidden_equalities: declared_dimension - frame.dimension(),
            unit_volume: Box::new(move || unit_volume(&search)),
            frame,
            precision,
            tolerance: None,
        })
    }

    /// The largest relative error in a slack: from the rounding of the rows' numbers, and from a comparison of the rows
    /// with the tableau at a point near the centre.
    fn precision<S: Scalar>(&self, search: &Search<S>, frame: &Frame) -> f64 {
        let (tableau, mut probe) = (&search.tableau, search.values.clone());
        tableau.columns().for_each(|column| probe[column] *= 1.0 + libm::sin(column as f64) / 2.0);
        let value = |label: Label| -> f64 {
            let terms = tableau.row(label).iter().map(|term| term.entry.value() * probe[term.column]);
            if tableau.is_column(label) { probe[label] } else { terms.sum() }
        };
        let point = Vec::from_iter(tableau.variables().map(value));
        let size = |variable: usize| {
            point[variable].abs() + frame.row(frame.rows + variable).map(f64::abs).sum::<f64>()
        };
        let sizes = Vec::from_iter((0..self.variables).map(size));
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
        self.rows.iter().zip(&self.is_equality).zip(tableau.slacks()).map(error).fold(0.0, f64::max)
    }
}

/// The slacks, each scaled to 1 at the centre, and then the variables.
fn frame_of<S: Scalar>(Search { tableau, values }: &Search<S>) -> Frame {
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
fn unit_volume<S: Scalar>(Search { tableau, values }: &Search<S>) -> Option<Wide> {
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
