//! The tables of a sparse elimination, and the numbers that fill them.

use montecount_blocks::Wide;
use num_bigint::BigUint;

/// The arc of a choice that is not open.
pub(super) const CLOSED: u32 = u32::MAX;
/// How the states of a vertex lead to those of one child.
pub struct Branch {
    pub child: u32,
    /// The ways in which using the vertex acts on this subtree: for a matching each of its neighbours there,
    /// and for an independent set the first of them, standing for all.
    pub uses: Vec<u32>,
    /// The weight of each use, if edges have weights.
    pub weights: Vec<f64>,
    /// For each state, the child's state if the vertex leaves it alone, and then one for each use.
    pub arcs: Vec<u32>,
}

impl Branch {
    #[inline]
    pub fn arcs_of(&self, state: usize) -> (u32, &[u32]) {
        let arcs = &self.arcs[state * (1 + self.uses.len())..][..1 + self.uses.len()];
        (arcs[0], &arcs[1..])
    }
}

/// The states of one vertex.
#[derive(Default)]
pub struct Table {
    /// For each state, whether the vertex itself is still free.
    pub free: Vec<bool>,
    /// The weight of the vertex, if vertices have weights.
    pub weight: Option<f64>,
    pub branches: Vec<Branch>,
}

/// Floating point or whole numbers.
pub trait Weight: Clone + PartialEq + Send + Sync {
    fn one() -> Self;
    fn times(&self, other: &Self) -> Self;
    fn plus(&self, other: &Self) -> Self;
    /// This times a weight, which for whole numbers is whole.
    fn scaled(&self, weight: f64) -> Self;
    /// The memory that it takes.
    fn bytes(&self) -> usize;

    /// Adds `other`, in place where that saves a copy.
    fn add(&mut self, other: &Self) {
        *self = self.plus(other);
    }

    /// As `times`, where the memory of `self` may be used again.
    fn into_times(self, other: &Self) -> Self {
        self.times(other)
    }
}

impl Weight for Wide {
    fn scaled(&self, weight: f64) -> Self {
        *self * weight
    }

    fn one() -> Self {
        Self::ONE
    }

    #[inline]
    fn times(&self, other: &Self) -> Self {
        *self * *other
    }

    #[inline]
    fn plus(&self, other: &Self) -> Self {
        *self + *other
    }

    fn bytes(&self) -> usize {
        size_of::<Self>()
    }
}

impl Weight for BigUint {
    fn scaled(&self, weight: f64) -> Self {
        self * weight as u64
    }

    fn one() -> Self {
        1u8.into()
    }

    fn times(&self, other: &Self) -> Self {
        self * other
    }

    fn add(&mut self, other: &Self) {
        *self += other;
    }

    fn into_times(mut self, other: &Self) -> Self {
        self *= other;
        self
    }

    fn plus(&self, other: &Self) -> Self {
        self + other
    }

    fn bytes(&self) -> usize {
        size_of::<Self>() + 16 + self.bits() as usize / 8
    }
}
