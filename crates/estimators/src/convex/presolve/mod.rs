//! Turns a system of constraints into a body: finds its hidden equalities and its centre, and drops redundant rows.
//!
//! The same search runs in floating point and in exact fractions. Floating point is trusted only if it meets nothing
//! degenerate and its answer checks out. So every verdict of empty, flat or unbounded rests on an exact tableau.

mod body;
mod meant;
mod scalar;
mod scaled;
mod search;
mod tableau;

pub use body::{Body, PolytopeError};
