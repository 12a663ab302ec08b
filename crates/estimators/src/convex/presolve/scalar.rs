//! The kinds of numbers that a tableau can hold.

use dashu_ratio::RBig;
use montecount_problems::polytope::Row;

pub(super) trait Scalar: Clone + Send + Sync + 'static {
    /// Whether there is no rounding, so that signs and zeros prove something.
    const IS_EXACT: bool;

    /// The nearest `f64`.
    fn value(&self) -> f64;
    fn times(&self, factor: &Self) -> Self;
    /// `None` if the two cancel.
    fn plus(self, addend: Self) -> Option<Self>;
    fn reciprocal(&self) -> Self;
    fn negated(&self) -> Self;

    /// The counted work of multiplying by it and adding the product.
    fn work(&self) -> usize {
        4
    }
}

impl Scalar for f64 {
    const IS_EXACT: bool = false;

    fn value(&self) -> f64 {
        *self
    }

    fn times(&self, factor: &Self) -> Self {
        self * factor
    }

    fn plus(self, addend: Self) -> Option<Self> {
        Some(self + addend).filter(|sum| sum.abs() > 1e-13 * addend.abs())
    }

    fn reciprocal(&self) -> Self {
        self.recip()
    }

    fn negated(&self) -> Self {
        -self
    }
}

/// A fraction, with its value at hand.
#[derive(Clone)]
pub(super) struct Exact {
    fraction: RBig,
    value: f64,
}

impl Exact {
    pub fn of_row(row: &Row) -> Vec<Self> {
        row.exact().into_iter().map(Self::new).collect()
    }

    /// `None` unless `value` is finite.
    pub fn of_float(value: f64) -> Option<Self> {
        RBig::try_from(value).ok().map(Self::new)
    }

    fn new(fraction: RBig) -> Self {
        Self { value: fraction.to_f64_fast(), fraction }
    }
}

impl Scalar for Exact {
    const IS_EXACT: bool = true;

    fn value(&self) -> f64 {
        self.value
    }

    fn times(&self, factor: &Self) -> Self {
        Self::new(&self.fraction * &factor.fraction)
    }

    fn plus(self, addend: Self) -> Option<Self> {
        Some(self.fraction + addend.fraction).filter(|sum| !sum.is_zero()).map(Self::new)
    }

    fn reciprocal(&self) -> Self {
        Self::new(RBig::ONE / &self.fraction)
    }

    fn negated(&self) -> Self {
        Self { fraction: -&self.fraction, value: -self.value }
    }

    fn work(&self) -> usize {
        let bytes = size_of_val(self.fraction.denominator().as_words())
            + size_of_val(self.fraction.numerator().as_sign_words().1);
        100 + 20 * bytes + bytes * bytes / 32
    }
}
