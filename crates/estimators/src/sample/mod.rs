//! Samplers that stream their samples, as rows, to a writer.

mod interleave;
mod rows;
pub(crate) mod walk;
mod watch;

use std::io::Write;

use montecount_chains::Diagnostics;
pub(crate) use rows::{BitRows, Written, independent_rows};

use crate::sets::Marginal;
use crate::{Guarantee, Shortfall};

/// Appends the bytes of one sample.
pub type Encode<'a, T> = &'a (dyn Fn(&[T], &mut Vec<u8>) + Sync);

/// Where samples go. A set is a row of `u64`, with site i in bit i % 64 of word i / 64.
pub struct Output<'a, T> {
    /// Turns a sample into bytes, on any thread. `None` if samples are only to be counted.
    pub encode: Option<Encode<'a, T>>,
    /// Gets those bytes in order.
    pub sink: &'a mut dyn Write,
}

/// What a sampler did.
#[derive(Clone, Debug, PartialEq)]
pub struct Sampled {
    /// `Exact` for independent samples of exactly the right distribution.
    pub guarantee: Guarantee,
    /// The method that drew them.
    pub method: &'static str,
    /// How many were written.
    pub samples: u64,
    /// A hash of the samples, whatever they were encoded as.
    pub digest: u64,
    /// How the chains were run, if the samples come from chains.
    pub chains: Option<ChainRun>,
    /// Each site's probability of being occupied, if that was asked for.
    pub marginals: Option<Vec<Marginal>>,
    /// Why the samples are too few, or cannot be trusted.
    pub shortfall: Option<Shortfall>,
}

/// Replicas that were sampled in turns: sample i comes from replica i % `replicas`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ChainRun {
    /// How many there were.
    pub replicas: u64,
    /// The sweeps or steps before the first sample of each.
    pub burn_in: u64,
    /// The sweeps or steps between two of its samples.
    pub thin: u64,
    /// The worst over the quantities watched, with the ESS scaled to all samples.
    pub diagnostics: Option<Diagnostics>,
}

impl Sampled {
    pub(crate) fn new(
        method: &'static str,
        guarantee: Guarantee,
        written: &Written,
        shortfall: Option<Shortfall>,
    ) -> Self {
        Self {
            guarantee,
            method,
            samples: written.rows,
            digest: written.digest,
            chains: None,
            marginals: None,
            shortfall,
        }
    }

    /// No samples, for this reason.
    pub fn none(method: &'static str, guarantee: Guarantee, shortfall: Shortfall) -> Self {
        Self::new(method, guarantee, &Written::default(), Some(shortfall))
    }
}
