//! Samplers write their samples as rows. An [`Output`] streams them to a writer, and [`Samples`] keeps them.

mod interleave;
mod output;
mod rows;
mod walk;
mod watch;

pub use output::{ChainRun, Encode, Marginal, Output, Sampled, Samples, Summary, Written};
pub use rows::{BitRows, independent_rows};
pub use walk::{SampleSize, Walk, even_replicas, run_walk};
