//! Coordinates for a polytope, and the few column operations that change them.
//!
//! These are written out, in a fixed order, because a tuned library gives other bits on other CPUs.

use montecount_blocks::interrupt;
use montecount_blocks::memory;
use montecount_chains::convex::Affine;
use montecount_rng_streams::simd::vectorized;

/// An affine map from y to the slack of every row, and then to the file's variables.
#[derive(Clone)]
pub(crate) struct Frame {
    pub rows: usize,
    /// The slacks and the variables at y = 0.
    pub origin: Vec<f64>,
    /// How they change with each coordinate.
    pub axes: Vec<Vec<f64>>,
    /// The logarithm of the volume of a unit cube of y, in the first coordinates that the frame had.
    pub ln_scale: f64,
}

#[inline(always)]
pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    let length = a.len().min(b.len());
    let ((a, a_rest), (b, b_rest)) = (a[..length].as_chunks::<16>(), b[..length].as_chunks::<16>());
    let mut sums = [0.0; 16];
    for (a, b) in a.iter().zip(b) {
        (0..16).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

#[inline(always)]
pub(super) fn add_multiple(sum: &mut [f64], factor: f64, addend: &[f64]) {
    if factor != 0.0 {
        sum.iter_mut().zip(addend).for_each(|(sum, addend)| *sum += factor * addend);
    }
}

pub(super) fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(0.0, |largest, value| largest.max(value.abs()))
}

/// Makes `columns` orthonormal in their first entries, each scaled by its weight. The same column operations
/// apply to the other entries. A column left with less than `tolerance` of its length is dropped. Returns the
/// sum of the logarithms of the lengths that were divided out.
pub(super) fn orthonormalise(columns: &mut Vec<Vec<f64>>, weights: &[f64], tolerance: f64) -> f64 {
    memory::require::<f64>(columns.len() * weights.len());
    let (mut weighted, mut ln_volume) = (Vec::<Vec<f64>>::new(), 0.0);
    let weigh = |column: &[f64]| {
        Vec::from_iter(column.iter().zip(weights).map(|(entry, weight)| entry * weight * weight))
    };
    vectorized(
        #[inline(always)]
        || {
            for mut column in std::mem::take(columns) {
                interrupt::tick(column.len() * (1 + columns.len()) / 8);
                let before = dot(&weigh(&column), &column).sqrt();
                for (earlier, weighted) in columns.iter().zip(&weighted) {
                    let overlap = dot(weighted, &column);
                    add_multiple(&mut column, -overlap, earlier);
                }
                let length = dot(&weigh(&column), &column).sqrt();
                if length > tolerance * before {
                    column.iter_mut().for_each(|entry| *entry /= length);
                    ln_volume += libm::log(length);
                    weighted.push(weigh(&column));
                    columns.push(column);
                }
            }
        },
    );
    ln_volume
}

impl Frame {
    pub fn new(rows: usize, origin: Vec<f64>, axes: Vec<Vec<f64>>) -> Self {
        Self { rows, origin, axes, ln_scale: 0.0 }
    }

    pub fn is_finite(&self) -> bool {
        self.axes.iter().flatten().chain(&self.origin).all(|entry| entry.is_finite())
    }

    /// Stretches an axis by a positive `factor`.
    pub fn scale_axis(&mut self, axis: usize, factor: f64) {
        self.axes[axis].iter_mut().for_each(|entry| *entry *= factor);
        self.ln_scale += libm::log(factor);
    }

    pub fn dimension(&self) -> usize {
        self.axes.len()
    }

    pub fn row(&self, row: usize) -> impl Iterator<Item = f64> + Clone {
        interrupt::tick(self.dimension());
        self.axes.iter().map(move |axis| axis[row])
    }

    /// Moves the origin to the point `y`.
    pub fn shift(&mut self, y: &[f64]) {
        self.axes.iter().zip(y).for_each(|(axis, &length)| add_multiple(&mut self.origin, length, axis));
    }

    /// Takes the axes of the Dikin ellipsoid at the origin.
    pub fn make_isotropic(&mut self) {
        let weights = Vec::from_iter(self.origin[..self.rows].iter().map(|slack| slack.recip()));
        self.ln_scale -= orthonormalise(&mut self.axes, &weights, 0.0);
    }

    /// Some rows as a sparse map, without entries below `noise` times the largest of their row.
    fn sparse(&self, rows: std::ops::Range<usize>, noise: f64) -> Affine {
        let entries = |row: usize| {
            let floor = noise * largest(self.row(row));
            (0..).zip(self.row(row)).filter(move |(_, entry)| entry.abs() > floor)
        };
        Affine {
            offsets: self.origin[rows.clone()].to_vec(),
            rows: rows.map(entries).collect(),
            dimension: self.dimension(),
        }
    }

    /// The slacks, as walks take them.
    pub fn slacks(&self, noise: f64) -> Affine {
        self.sparse(0..self.rows, noise)
    }

    /// The file's variables.
    pub fn variables(&self) -> Affine {
        self.sparse(self.rows..self.origin.len(), 1e-15)
    }
}
