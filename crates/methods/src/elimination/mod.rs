//! Exact partition functions by variable elimination. The cost is exponential only in the treewidth.
//!
//! [`FactorGraph`] takes any tables of weights over discrete variables. [`SparseElimination`] is for models in
//! which using a vertex blocks its neighbours. It stores only the states that occur, so it is also fast on dense
//! graphs, whose treewidth is large but whose independent sets are few. [`NarrowElimination`] only counts, and
//! stays linear on very narrow graphs with hubs, such as wheels.

mod build;
mod choices;
mod draw;
mod factors;
mod narrow;
mod order;
mod sparse;
mod sum;
mod tables;

pub use choices::{BlocksAll, BlocksOne, Choices};
pub use draw::TableSampler;
pub use factors::{FactorError, FactorGraph};
pub use narrow::{NarrowElimination, RoundedSum, Structures};
pub use sparse::{Budget, SparseElimination};
