//! An interior-point method on a tableau. It finds the hidden equalities, and then the analytic centre.

use montecount_blocks::interrupt;

use super::scalar::Scalar;
use super::scaled::Scaled;
use super::tableau::{Label, ONE, OverBudget, Tableau, Term};

const NEWTON_STEPS: usize = 500;
/// A row takes the place of a column if its scaled entry there is larger than this: on the way, and at the centre.
const MAX_ENTRY: f64 = 8.0;
const MAX_FINAL_ENTRY: f64 = 1.5;
/// Once some slacks have grown this large, steps are capped at the Newton step. Longer ones would make the
/// other slacks oscillate.
const RUNNING_OFF: f64 = 1e6;
/// The centre is reached when the square of the Newton decrement is below this. Only a bounded body gets there.
const CENTRED: f64 = 0.01;

/// Why a search found no body. Only exact arithmetic gives a verdict, and only floating point a suspicion.
pub(super) enum Failure {
    /// The slacks with these labels, together with the equalities, cannot all be 0 or more.
    Empty(Vec<Label>),
    Unbounded,
    Suspected(Suspicion),
    Unresolved,
}

pub(super) enum Suspicion {
    /// Some equalities follow from the others, or contradict them.
    DependentEqualities,
    /// The `rows`, each times its multiplier, add up to a negative combination of the `columns`.
    Tight { rows: Vec<(Label, f64)>, columns: Vec<Label> },
    /// This ray, in the variables, lies in the body.
    Ray { start: Vec<f64>, direction: Vec<f64> },
}

impl From<OverBudget> for Failure {
    fn from(_: OverBudget) -> Self {
        Self::Unresolved
    }
}

pub(super) struct Search<S> {
    pub tableau: Tableau<S>,
    /// The value of [`ONE`] and of each slack at the current point.
    pub values: Vec<f64>,
}

/// The slope of the barrier: −ln s for large s, continued as a parabola for negative s.
fn pull(slack: f64) -> f64 {
    let size = (libm::hypot(slack, 2.0) + slack.abs()) / 2.0;
    if slack > 0.0 { size.recip() } else { size }
}

impl<S: Scalar> Search<S> {
    /// Reaches the centre of the body whose equalities have been eliminated from `tableau`.
    pub fn run(tableau: Tableau<S>) -> Result<Self, Failure> {
        let mut search = Self { values: vec![0.0; tableau.slacks().end], tableau };
        let units = search.units();
        let has_line = search.take_slacks_as_columns(&units)?;
        search.find_interior(&units)?;
        if has_line {
            return Err(if S::IS_EXACT { Failure::Unbounded } else { Failure::Unresolved });
        }
        search.find_centre()?;
        Ok(search)
    }

    /// A first guess at the size of each slack. A bad one only costs Newton steps.
    fn units(&self) -> Vec<f64> {
        let tableau = &self.tableau;
        let largest =
            |terms: &[Term<S>]| terms.iter().map(|term| term.entry.value().abs()).fold(0.0, f64::max);
        let slope = |row: Label| largest(tableau.slopes(row));
        let offset =
            |row: Label| largest(&tableau.row(row)[..tableau.row(row).len() - tableau.slopes(row).len()]);
        let mut distances = Vec::from_iter(
            tableau.slacks().map(|row| offset(row) / slope(row)).filter(|own| own.is_normal()),
        );
        distances.sort_by(f64::total_cmp);
        // Far walls are often bounds that stand for infinity.
        let size = distances.get(distances.len() / 4).copied().unwrap_or(1.0);
        let unit = |row: Label| {
            Some(offset(row).max(size * slope(row))).filter(|unit| unit.is_normal()).unwrap_or(1.0)
        };
        (0..self.values.len()).map(unit).collect()
    }

    /// Replaces each variable among the columns by a slack. Says whether one was in no slack, so that the body has a
    /// whole line if it has a point.
    fn take_slacks_as_columns(&mut self, units: &[f64]) -> Result<bool, Failure> {
        let (tableau, mut has_line) = (&mut self.tableau, false);
        for variable in Vec::from_iter(tableau.columns()) {
            let rows = tableau.users(variable).filter(|(row, _)| tableau.slacks().contains(row));
            let sizes = rows.map(|(row, entry)| (row, entry.abs() / units[row]));
            let largest = sizes.clone().map(|(_, size)| size).fold(0.0, f64::max);
            let stable = sizes.filter(|&(_, size)| size >= largest / 4.0).map(|(row, _)| row);
            if let Some(row) = stable.min_by_key(|&row| tableau.row(row).len()) {
                tableau.pivot(row, variable)?;
            } else {
                has_line = true;
                tableau.remove_column(variable)?;
            }
        }
        Ok(has_line)
    }

    /// Pivots until no scaled entry is above `limit`, and so the columns are the slacks of the most weight.
    fn rebase(&mut self, weights: &[f64], limit: f64) -> Result<Scaled, Failure> {
        let (tableau, mut has_changed) = (&mut self.tableau, true);
        while std::mem::take(&mut has_changed) {
            for row in tableau.slacks() {
                interrupt::tick(1 + tableau.row(row).len());
                // A sum of other slacks is redundant.
                if S::IS_EXACT && tableau.row(row).iter().all(|term| term.entry.value() > 0.0) {
                    tableau.remove_row(row);
                }
                let sizes = tableau
                    .slopes(row)
                    .iter()
                    .map(|term| (term.column, term.entry.value().abs() / weights[term.column]));
                let largest = sizes.max_by(|a, b| a.1.total_cmp(&b.1));
                if let Some((column, size)) = largest.filter(|(_, size)| size * weights[row] > limit) {
                    if size.is_infinite() {
                        return Err(Failure::Unresolved);
                    }
                    tableau.pivot(row, column)?;
                    has_changed = true;
                }
            }
        }
        // The columns define the point. The other slacks are computed afresh, so that no error accumulates.
        for row in tableau.slacks().filter(|&row| !tableau.is_column(row)) {
            self.values[row] =
                tableau.row(row).iter().map(|term| term.entry.value() * self.values[term.column]).sum();
        }
        Scaled::new(tableau, weights).ok_or(Failure::Unresolved)
    }

    /// The Newton step of every slack that `scaled` has, times its weight.
    fn step(scaled: &Scaled, target: impl Fn(Label) -> f64, in_cone: bool) -> Vec<(Label, f64)> {
        let columns = scaled.least_squares(target, in_cone);
        let rows = scaled.apply(&columns);
        scaled.columns.iter().chain(&scaled.rows).copied().zip(columns.into_iter().chain(rows)).collect()
    }

    /// Minimises the barrier over the cone in which [`ONE`] is a slack too. Every slack that can be positive then grows
    /// without bound, and the slopes of the others become a certificate that they are equalities.
    fn find_interior(&mut self, units: &[f64]) -> Result<(), Failure> {
        for _ in 0..NEWTON_STEPS {
            let pulls = Vec::from_iter(self.values.iter().zip(units).map(|(value, unit)| pull(value / unit)));
            let target = |label: Label| libm::hypot(1.0, pulls[label]);
            let weights =
                Vec::from_iter((0..pulls.len()).map(|label| pulls[label] / target(label) / units[label]));
            let scaled = self.rebase(&weights, MAX_ENTRY)?;
            let in_units = |label: Label| self.values[label] / units[label];
            if scaled.columns.iter().chain(&scaled.rows).all(|&label| in_units(label) > 0.1) {
                let scale = self.values[ONE];
                self.values.iter_mut().for_each(|value| *value /= scale);
                return Ok(());
            }
            let tight = scaled.tight_slacks(target);
            if !S::IS_EXACT && !tight.is_empty() {
                let (columns, rows): (Vec<_>, Vec<_>) =
                    tight.into_iter().partition(|&label| self.tableau.is_column(label));
                let rows = rows.into_iter().map(|row| (row, target(row) * weights[row])).collect();
                return Err(Failure::Suspected(Suspicion::Tight { rows, columns }));
            } else if tight.contains(&ONE) {
                return Err(Failure::Empty(tight));
            } else if !tight.is_empty() {
                for label in tight {
                    if self.tableau.is_column(label) {
                        self.tableau.remove_column(label)?;
                    }
                }
                continue;
            }
            let mut step = Self::step(&scaled, target, true);
            step.iter_mut().for_each(|(label, change)| *change /= weights[*label] * units[*label]);
            let slope = |length: f64| {
                step.iter().map(|&(label, change)| change * pull(in_units(label) + length * change)).sum()
            };
            let is_running_off = step.iter().any(|&(label, _)| in_units(label) > RUNNING_OFF);
            let length = line_search(slope, if is_running_off { 1.0 } else { 8.0 });
            step.iter().for_each(|&(label, change)| self.values[label] += length * change * units[label]);
        }
        Err(Failure::Unresolved)
    }

    /// Newton's method for the analytic centre. In an unbounded body the point runs off along a ray.
    fn find_centre(&mut self) -> Result<(), Failure> {
        let mut limit = MAX_ENTRY;
        for _ in 0..NEWTON_STEPS {
            let scaled = self.rebase(&self.weights(), limit)?;
            if scaled.rows.iter().any(|&row| self.values[row] <= 0.0) {
                break;
            } else if S::IS_EXACT && scaled.has_ray() {
                return Err(Failure::Unbounded);
            } else if !S::IS_EXACT && scaled.grows_with_all_columns() {
                let [start, direction] = [self.values[ONE], 0.0].map(|one| self.variables_at(one));
                return Err(Failure::Suspected(Suspicion::Ray { start, direction }));
            }
            let growths = Self::step(&scaled, |_| 1.0, false);
            if growths.iter().map(|(_, growth)| growth * growth).sum::<f64>() < CENTRED {
                if self.remove_far_rows(&scaled)
                    || std::mem::replace(&mut limit, MAX_FINAL_ENTRY) != MAX_FINAL_ENTRY
                {
                    continue;
                }
                return Ok(());
            }
            let slope =
                |length: f64| growths.iter().map(|(_, growth)| growth / (1.0 + length * growth)).sum();
            let fastest_fall = growths.iter().map(|(_, growth)| -growth).fold(1e-3, f64::max);
            let length = line_search(slope, fastest_fall.recip());
            growths.iter().for_each(|&(label, growth)| self.values[label] *= 1.0 + length * growth);
        }
        Err(Failure::Unresolved)
    }

    /// The variables at the current columns, and this value of [`ONE`].
    fn variables_at(&self, one: f64) -> Vec<f64> {
        let part = |term: &Term<S>| {
            term.entry.value() * if term.column == ONE { one } else { self.values[term.column] }
        };
        self.tableau.variables().map(|variable| self.tableau.row(variable).iter().map(part).sum()).collect()
    }

    /// The weights that make every slack 1.
    fn weights(&self) -> Vec<f64> {
        self.values.iter().map(|value| value.recip()).collect()
    }

    /// Removes the rows that stay positive within bounds on the columns. Says whether there were any.
    fn remove_far_rows(&mut self, scaled: &Scaled) -> bool {
        const PASSES: usize = 8;
        const MARGIN: f64 = 1.001;
        // At the centre the scaled slacks are 1, and anywhere else they have about the same sum.
        let mut highest = vec![1.5 * (scaled.rows.len() + scaled.columns.len()) as f64; scaled.columns.len()];
        let reach = |row: &[(u32, f64)], highest: &[f64], sign: f64| -> f64 {
            interrupt::tick(row.len() / 4);
            row.iter()
                .map(|&(column, entry)| {
                    if column == 0 {
                        sign * entry
                    } else {
                        (sign * entry).max(0.0) * highest[column as usize]
                    }
                })
                .sum()
        };
        for row in (0..PASSES).flat_map(|_| scaled.entries.iter()) {
            let most = MARGIN * reach(row, &highest, 1.0);
            for &(column, entry) in row.iter().filter(|entry| entry.1 < 0.0) {
                highest[column as usize] = highest[column as usize].min(most / -entry);
            }
        }
        let far = scaled
            .rows
            .iter()
            .zip(scaled.entries.iter())
            .filter(|(_, row)| reach(row, &highest, -1.0) < -1e-6);
        far.map(|(&row, _)| self.tableau.remove_row(row)).count() > 0
    }
}

/// Where a falling `slope` reaches 0, or nearly `longest` if it does not.
fn line_search(slope: impl Fn(f64) -> f64, mut longest: f64) -> f64 {
    let mut length = 0.0;
    for _ in 0..24 {
        let middle = (length + longest) / 2.0;
        *(if slope(middle) > 0.0 { &mut length } else { &mut longest }) = middle;
    }
    length
}
