//! Chooses which draws are kept for R-hat and the ESS, and extrapolates those to all samples.

use montecount_blocks::{Moments, interrupt};
use montecount_statistics::{Diagnostics, NormalScores};
use rayon::prelude::*;

use super::{ChainRun, Summary};

/// Replicas are watched for at least this many draws, and for four burn-ins, even if fewer are written:
/// R-hat says little of short chains.
const MIN_WATCHED: u64 = 32;
/// The most values of one quantity that are kept for the diagnostics.
const MAX_WATCHED: u64 = 1 << 17;
/// The same for all quantities together.
const MAX_VALUES: u64 = 1 << 26;

pub(super) struct Watch {
    /// Of this many first draws, one in `stride` is kept.
    pub draws: u64,
    pub stride: u64,
    samples: u64,
    replicas: u64,
}

impl Watch {
    /// For a run of this many `samples`, in which `watched` replicas are watched.
    pub fn new(samples: u64, ChainRun { replicas, burn_in, thin, .. }: ChainRun, watched: u64) -> Self {
        // Ranking a value costs far more than drawing it, so a long run is diagnosed from its first draws.
        let kept = ((samples / 64).clamp(4096, MAX_WATCHED) / watched).max(MIN_WATCHED);
        // The diagnostics are of the first samples as written, unless those span too short a time.
        let span = burn_in.saturating_mul(4) / thin;
        let stride = span.div_ceil(kept).max(1);
        let draws = samples.div_ceil(replicas).max(MIN_WATCHED).max(span).min(kept * stride);
        Self { draws, stride, samples, replicas }
    }

    /// For a run that goes on until it has some effective size, with this many `observables`. Every draw is kept for as
    /// long as they fit, so that the diagnostics are those of the samples as written.
    pub fn of_every_draw(draws: u64, replicas: u64, watched: u64, observables: usize) -> Self {
        let most = (MAX_WATCHED.min(MAX_VALUES / observables.max(1) as u64) / watched).max(4 * MIN_WATCHED);
        Self { draws: draws.min(most), stride: 1, samples: draws * replicas, replicas }
    }

    /// The summary of each observable in the watched draws. Each trace is ordered by draw, then by observable, then
    /// by each of its `lanes`. It uses the current pool of threads.
    pub fn summarise(&self, traces: &[Vec<f64>], lanes: usize) -> Vec<Summary> {
        let (kept, watched) = (self.draws.div_ceil(self.stride), traces.len() * lanes);
        let per_draw = traces[0].len() / kept as usize;
        let summary = |scores: &mut NormalScores, observable: usize| {
            let first = observable * lanes;
            let chains = traces.iter().flat_map(|trace| {
                (first..first + lanes).flat_map(|place| trace[place..].iter().step_by(per_draw))
            });
            interrupt::tick(8 * watched * kept as usize);
            let values = Vec::from_iter(chains.copied());
            let (Diagnostics { r_hat, ess }, quantiles) =
                Diagnostics::with_quantiles(&values, watched, Summary::LEVELS, scores)?;
            let share = ess / (kept * self.stride * watched as u64) as f64;
            // However slow the chain, different replicas are independent.
            let least = if r_hat <= Diagnostics::MAX_R_HAT { self.replicas as f64 } else { 0.0 };
            let diagnostics = Some(Diagnostics { r_hat, ess: (share * self.samples as f64).max(least) });
            let about_median: Moments = values.iter().map(|value| value - quantiles[2]).collect();
            let (mean, deviation) =
                (quantiles[2] + about_median.mean(), about_median.variance().max(0.0).sqrt());
            Some(Summary { mean, deviation, quantiles, diagnostics })
        };
        (0..per_draw / lanes)
            .into_par_iter()
            .with_min_len(16)
            .map_init(NormalScores::default, summary)
            .flatten_iter()
            .collect()
    }
}
