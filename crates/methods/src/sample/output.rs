//! Where samples go, and what is reported of them.

use std::io::{self, Write};

use montecount_blocks::Tally;
use montecount_rng_streams::Lanes;
use montecount_statistics::Diagnostics;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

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
    /// A summary of each coordinate, for points.
    pub summaries: Vec<Summary>,
    /// Why the samples are too few, or cannot be trusted.
    pub shortfall: Option<Shortfall>,
}

/// Replicas that were sampled round-robin: sample i comes from replica i % `replicas`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ChainRun {
    /// How many there were.
    pub replicas: u64,
    /// The sweeps or steps before the first sample of each.
    pub burn_in: u64,
    /// The sweeps or steps between two of its samples.
    pub thin: u64,
    /// The worst R-hat and ESS over all observables, with the ESS scaled to all samples.
    pub diagnostics: Option<Diagnostics>,
}

impl Sampled {
    /// The outcome of a sampler that has `written` these rows.
    pub fn new(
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
            summaries: Vec::new(),
            shortfall,
        }
    }

    /// No samples, for this reason.
    pub fn none(method: &'static str, guarantee: Guarantee, shortfall: Shortfall) -> Self {
        Self::new(method, guarantee, &Written::default(), Some(shortfall))
    }
}

/// A site's probability of being occupied. The intervals of all sites hold at once.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Marginal {
    /// The share of the samples in which it is occupied.
    pub probability: f64,
    /// The ends of its interval.
    pub interval: [f64; 2],
}

/// What the samples say of one coordinate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    /// The mean of all samples.
    pub mean: f64,
    /// The standard deviation.
    pub deviation: f64,
    /// The quantiles at [`Summary::LEVELS`].
    pub quantiles: [f64; 5],
    /// R-hat and the ESS of all samples, unless the coordinate is fixed.
    pub diagnostics: Option<Diagnostics>,
}

impl Summary {
    /// The probabilities of the quantiles.
    pub const LEVELS: [f64; 5] = [0.05, 0.25, 0.5, 0.75, 0.95];

    /// The summary of a coordinate that has only this `value`.
    pub fn fixed(value: f64) -> Self {
        Self { mean: value, deviation: 0.0, quantiles: [value; 5], diagnostics: None }
    }

    /// The standard error of the mean.
    pub fn error(&self) -> f64 {
        self.diagnostics.map_or(0.0, |diagnostics| self.deviation / diagnostics.ess.sqrt())
    }
}

/// What a sampler has written so far.
#[derive(Default, Serialize, Deserialize)]
pub struct Written {
    /// The number of rows.
    pub rows: u64,
    /// A hash of the rows.
    pub digest: u64,
    /// In how many rows each site is occupied, if that is being counted.
    pub occupied: Vec<u64>,
    /// Whether a block could not get its samples.
    pub failed: bool,
}

impl Written {
    /// Counts one row.
    pub fn add<T: bytemuck::NoUninit>(&mut self, row: &[T]) {
        self.rows += 1;
        self.digest = xxh3_64_with_seed(
            &xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(row)).to_le_bytes(),
            self.digest,
        );
    }
}

impl Tally for Written {
    fn merge(&mut self, next: Self) {
        self.rows += next.rows;
        self.digest = xxh3_64_with_seed(&next.digest.to_le_bytes(), self.digest);
        self.failed |= next.failed;
        self.occupied.resize(self.occupied.len().max(next.occupied.len()), 0);
        self.occupied.iter_mut().zip(next.occupied).for_each(|(total, count)| *total += count);
    }
}

/// Samples that are kept in memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Samples<T> {
    /// One row for each sample: the coordinates of a point, or the members of a set in rising order.
    pub rows: Vec<Vec<T>>,
    /// How they were drawn, and whether they can be trusted.
    pub info: Sampled,
}

impl Samples<usize> {
    /// Collects what a `sampler` of sets writes.
    pub fn of_sets(sampler: impl FnOnce(Output<u64>) -> io::Result<Sampled>) -> Self {
        let Samples { rows, info } = Samples::<u64>::collect(sampler);
        let members = |words: Vec<u64>| {
            let mut members = Vec::new();
            for (index, word) in words.into_iter().enumerate() {
                Lanes([word]).for_each(|bit| members.push(64 * index + bit));
            }
            members
        };
        Self { rows: rows.into_iter().map(members).collect(), info }
    }
}

impl<T: bytemuck::Pod> Samples<T> {
    /// Collects the rows that `sampler` writes.
    ///
    /// # Panics
    /// If `sampler` returns an error of its own. Writing to memory gives none.
    pub fn collect(sampler: impl FnOnce(Output<T>) -> io::Result<Sampled>) -> Self {
        let mut bytes = Vec::new();
        let encode = |row: &[T], out: &mut Vec<u8>| out.extend_from_slice(bytemuck::cast_slice(row));
        let info =
            sampler(Output { encode: Some(&encode), sink: &mut bytes }).expect("a vector takes any bytes");
        let width = bytes.len().checked_div(info.samples as usize).unwrap_or(0);
        let row = |index: usize| {
            bytes[index * width..][..width]
                .chunks_exact(size_of::<T>())
                .map(bytemuck::pod_read_unaligned)
                .collect()
        };
        Self { rows: (0..info.samples as usize).map(row).collect(), info }
    }
}
