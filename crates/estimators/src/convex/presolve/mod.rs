//! Turns a system of constraints into a body: finds its hidden equalities and its centre, and drops redundant rows.
//!
//! The same search runs in floating point and in exact fractions. Floating point is trusted only for a body that
//! checks out against the input. Whatever else it finds is a suspicion, which exact arithmetic must confirm.

mod body;
mod confirm;
mod coordinates;
mod meant;
mod pairs;
mod scalar;
mod scaled;
mod search;
mod system;
mod tableau;

pub use body::{Body, PolytopeError};
