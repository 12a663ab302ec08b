//! The body of a polytope, and the choice of arithmetic that finds it.

use montecount_blocks::{Executor, Wide};
use montecount_problems::polytope::{Polytope, Row};

use super::confirm::{Finding, confirm};
use super::coordinates::{WORST_PRECISION, frame_of, precision, unit_volume};
use super::meant::{meant_as_equalities, vanishing_rows};
use super::pairs::opposite_pairs;
use super::scalar::{Exact, Scalar};
use super::search::{Failure, Search, Suspicion};
use super::system::{Reduced, System};
use super::tableau::ONE;
use crate::convex::frame::Frame;

/// The counted work that an exact tableau may take, if the system is sparse and if it is dense.
const SPARSE_WORK: f64 = 3e11;
const DENSE_WORK: f64 = 4e10;
/// Equalities with this few terms on average, as in a metabolic model, are cheap in exact arithmetic. They are also
/// likely to hide others, which floating point could not prove.
const SPARSE_TERMS: usize = 16;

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
    pub(crate) frame: Frame,
    /// Below this share of a row's largest entry, an entry of the frame may be a rounding error.
    pub(crate) noise: f64,
    unit_volume: Box<dyn Fn() -> Option<Wide> + Send + Sync>,
    /// How far rounding may move a wall when the input's rows are evaluated, relative to its distance from the centre.
    precision: f64,
    hidden_equalities: usize,
    tolerance: Option<f64>,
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
        let (rows, rounding) = (Vec::from_iter(polytope.rows()), polytope.rounding());
        let (is_equality, pairs) =
            (rows.iter().map(|row| row.is_equality).collect(), opposite_pairs(&rows, rounding));
        let mut whole = System { variables: polytope.variables(), rows, is_equality };
        pairs.iter().for_each(|&[first, _]| whole.is_equality[first] = true);
        whole = whole.only(&whole.rows_except(pairs.iter().map(|pair| pair[1])));
        loop {
            let vanishing = rounding
                .filter(|_| whole.is_equality.contains(&true))
                .and_then(|rounding| vanishing_rows(&whole, rounding));
            let kept = whole.rows_except(vanishing.into_iter().flatten());
            match Self::solve(&whole.only(&kept)) {
                Ok(body) => {
                    let allowed = rounding.filter(|_| kept.len() < polytope.rows().len());
                    return Ok(Self { tolerance: allowed.map(|own| own.relative_error()), ..body });
                }
                // Rows that clash by no more than their rounding were meant to be equalities.
                Err(Failure::Empty(clash)) => {
                    let clash = clash
                        .into_iter()
                        .filter(|&label| label != ONE)
                        .map(|label| kept[whole.row_of(label)]);
                    let clash = Vec::from_iter(clash.filter(|&row| !whole.is_equality[row]));
                    let fresh =
                        rounding.map_or(Vec::new(), |rounding| meant_as_equalities(&whole, clash, rounding));
                    fresh.iter().for_each(|&row| whole.is_equality[row] = true);
                    if fresh.is_empty() {
                        return Err(PolytopeError::Empty);
                    }
                }
                Err(Failure::Unbounded) => return Err(PolytopeError::Unbounded),
                Err(Failure::Unresolved | Failure::Suspected(_)) => {
                    return Err(PolytopeError::IllConditioned);
                }
            }
        }
    }

    fn solve(system: &System) -> Result<Self, Failure> {
        let terms: usize = system.equalities().map(|row| system.rows[row].terms.len()).sum();
        let is_sparse = terms < SPARSE_TERMS * system.equalities().count();
        let attempt = |is_exact: bool| match (is_exact, is_sparse) {
            (true, true) => Self::search(system, Exact::of_row, SPARSE_WORK),
            (true, false) => Self::search(system, Exact::of_row, DENSE_WORK),
            (false, _) => Self::solve_in_floating_point(system.clone()),
        };
        match attempt(is_sparse) {
            Err(Failure::Unresolved) => attempt(!is_sparse),
            outcome => outcome,
        }
    }

    /// Searches again after each suspicion that is confirmed.
    fn solve_in_floating_point(mut system: System) -> Result<Self, Failure> {
        // The number that each row had at first, and those of the rows that were found to be equalities.
        let (mut numbers, mut hidden) = (Vec::from_iter(0..system.rows.len()), Vec::new());
        loop {
            let finding = match Self::search(&system, |row| row.numbers().collect(), f64::INFINITY) {
                Err(Failure::Suspected(suspicion)) => confirm(&system, suspicion, DENSE_WORK),
                outcome => return outcome,
            };
            match finding {
                Ok(Finding::Redundant(rows)) => {
                    let kept = system.rows_except(rows);
                    (system, numbers) = (system.only(&kept), kept.iter().map(|&row| numbers[row]).collect());
                }
                Ok(Finding::Tight(rows)) => {
                    rows.iter().for_each(|&row| system.is_equality[row] = true);
                    hidden.extend(rows.iter().map(|&row| numbers[row]));
                }
                Err(Failure::Empty(clash)) => {
                    let rows = clash.into_iter().map(|label| numbers[system.row_of(label)]).chain(hidden);
                    return Err(Failure::Empty(rows.map(|row| system.label(row)).collect()));
                }
                Err(failure) => return Err(failure),
            }
        }
    }

    fn search<S: Scalar>(
        system: &System,
        numbers: impl Fn(&Row) -> Vec<S>,
        budget: f64,
    ) -> Result<Self, Failure> {
        let Reduced { tableau, dependent, declared_dimension } = system.reduce(numbers, budget)?;
        if !S::IS_EXACT && (dependent.is_contradictory || !dependent.redundant.is_empty()) {
            return Err(Failure::Suspected(Suspicion::DependentEqualities));
        } else if dependent.is_contradictory {
            return Err(Failure::Empty(Vec::new()));
        }
        let search = Search::run(tableau)?;
        let frame = frame_of(&search);
        let precision = precision(system, &search, &frame);
        // The length of a segment is reported as exact.
        let is_trusted = S::IS_EXACT || precision < WORST_PRECISION && frame.dimension() > 1;
        if !is_trusted || !frame.is_finite() {
            return Err(Failure::Unresolved);
        }
        Ok(Self {
            noise: if S::IS_EXACT { 1e-13 } else { (16.0 * precision).max(1e-13) },
            hidden_equalities: declared_dimension - frame.dimension(),
            unit_volume: Box::new(move || unit_volume(&search)),
            frame,
            precision,
            tolerance: None,
        })
    }

    /// Its dimension.
    pub fn dimension(&self) -> usize {
        self.frame.dimension()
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
    pub(crate) fn unit_volume(&self) -> Option<Wide> {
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
