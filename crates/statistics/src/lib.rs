//! The statistics behind montecount's intervals. Nothing here draws a random number.
//!
//! [`BettingLowerBound`], [`ConfidenceSequence`] and [`chernoff_interval`] are finite-sample theorems, and back
//! the answers that are `proved`. [`StudentInterval`] and [`Diagnostics`] back those that are `diagnosed`.

mod binomial;
mod chernoff;
mod confidence;
mod diagnostics;
mod student;

pub use binomial::binomial_upper_tail;
pub use chernoff::chernoff_interval;
pub use confidence::{Bet, BettingLowerBound, ConfidenceSequence, Stake};
pub use diagnostics::{Diagnostics, NormalScores, normal_quantile};
pub use student::StudentInterval;
