//! Polytopes, as systems of linear constraints, and the files that describe them.

mod cobra_json;
mod families;
mod flux;
mod ine;
mod number;
mod read;
mod rounding;
mod row;
mod sbml;
mod system;

pub(crate) use families::FAMILIES;
pub use rounding::Rounding;
pub use row::Row;
pub use system::{InvalidPolytope, MAX_COEFFICIENTS, MAX_ROWS, MAX_VARIABLES, Polytope};
