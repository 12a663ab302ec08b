//! The proposals of importance sampling. Both go through the vertices in one order, and decide each from an
//! estimate of its conditional marginal. Only their efficiency depends on how good that estimate is.

mod frontier;
mod fugacities;
mod messages;
mod walk_trees;
mod window;
mod windows;

pub use walk_trees::WalkTreeProposal;
pub use windows::WindowProposal;
