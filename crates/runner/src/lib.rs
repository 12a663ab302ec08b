//! Jobs, configs, executors and reports.
//!
//! A [`Job`] has one description, which the command line, a TOML table and a report all spell with the
//! same names. [`run`] takes it through an [`Engine`] to a [`Report`].

mod commands;
mod config;
mod engine;
mod error;
mod job;
mod output;
mod report;
mod summary;

pub use commands::{Arrays, Context, Input, run};
pub use config::{Config, Experiment};
pub use engine::{Controls, Engine, Progress};
pub use error::Error;
pub use job::{Command, Job, OPTIONS, OptionInfo, Options};
pub use output::OutputFile;
pub use report::{Report, Status};
pub use summary::{aligned, duration_text, rounded};
