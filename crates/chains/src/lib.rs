//! Markov chains as independent replicas, one in each lane, and exact samples from them.

mod chain;
mod cliques;
pub mod convex;
mod counter;
mod diagnostics;
mod draws;
mod finite;
mod flip;
mod fugacity;
mod hard_core;
mod metropolis;
mod replicas;
mod settle;
mod starts;
mod turns;

pub use chain::{Bounds, Chain};
pub use cliques::{CliqueChain, Cliques};
pub use counter::LaneCounter;
pub use diagnostics::{Diagnostics, normal_quantile};
pub use draws::{Draws, Schedule};
pub use finite::Stepper;
pub use flip::Flip;
pub use fugacity::Fugacity;
pub use hard_core::HardCore;
pub use metropolis::{Space, metropolis};
pub use replicas::{Patience, Replicas, Start};
pub use settle::{Gauges, kinds_of_start_agree, settling_time};
pub use starts::{independent_poles, large_independent_set};
pub use turns::{Spot, Turns};
