//! Measures how much the weights vary, and so how often to resample. It proves nothing.

use montecount_blocks::{Block, Moments, Wide};
use montecount_rng_streams::LANES;
use serde::{Deserialize, Serialize};

use super::Proposal;
use super::smc::{Design, Particles};

/// Below this variance of the logarithm of the weights, resampling cannot gain much.
const MIN_VARIANCE_TO_RESAMPLE: f64 = 1.5;
/// The variance that a segment should add. Shorter segments lose more to the errors of looking ahead.
const VARIANCE_PER_SEGMENT: f64 = 0.7;
/// With more, a few particles take all the weight, and resampling is not worth a try.
const MAX_VARIANCE_PER_SEGMENT: f64 = 4.0;
const MAX_SEGMENTS: usize = 1024;
/// Looking ahead may take this many times the work of the steps themselves.
const MAX_LOOK_AHEAD: f64 = 2.0;
/// The work of resampling all lanes once, and of copying a byte of their memory.
const WORK_PER_SEGMENT: f64 = 3e4;
const WORK_PER_RESAMPLED_BYTE: f64 = 800.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Pilot {
    /// A first estimate of Z. Later ones are kept as multiples of it.
    pub unit: Wide,
    /// The relative variance of a particle's weight over each segment.
    pub variances: Vec<f64>,
    pub work_per_batch: f64,
}

impl Pilot {
    /// `None` if cancelled.
    pub fn run(proposal: &dyn Proposal, block: &mut Block) -> Option<Self> {
        let (plain, ln_variance) = Self::with_segments(proposal, 1, block)?;
        if ln_variance < MIN_VARIANCE_TO_RESAMPLE {
            return Some(plain);
        }
        let segments =
            ((ln_variance / VARIANCE_PER_SEGMENT) as usize).min(MAX_SEGMENTS).min(proposal.steps());
        let segments = segments.min((MAX_LOOK_AHEAD / proposal.look_ahead_share()) as usize);
        if segments < 2 || ln_variance > MAX_VARIANCE_PER_SEGMENT * segments as f64 {
            return Some(plain);
        }
        let (resampled, _) = Self::with_segments(proposal, segments, block)?;
        let cost = |pilot: &Self| pilot.work_per_batch * pilot.variances.iter().sum::<f64>();
        Some(if cost(&resampled) < cost(&plain) { resampled } else { plain })
    }

    /// Also returns the variance of the logarithm of the weights, summed over the segments.
    fn with_segments(proposal: &dyn Proposal, segments: usize, block: &mut Block) -> Option<(Self, f64)> {
        let (mut variances, mut total) = (Vec::new(), 0.0);
        let observe = |weights: &[Wide; LANES]| {
            let mut logarithms = weights.map(Wide::ln);
            logarithms.sort_by(f64::total_cmp);
            // By quartiles, since a few particles may have next to no weight without doing harm.
            let ln_variance = ((logarithms[3 * LANES / 4] - logarithms[LANES / 4]) / 1.349).powi(2);
            let scaled: Moments =
                logarithms.iter().map(|own| libm::exp(own - logarithms[LANES - 1])).collect();
            // So few particles cannot show a large variance, which a log-normal distribution then stands in for.
            let seen = scaled.variance() / (scaled.mean() * scaled.mean());
            variances.push(if ln_variance < 1.0 {
                seen
            } else {
                seen.max(libm::expm1(ln_variance.min(100.0)))
            });
            total += ln_variance;
        };
        let design = Design { particles: LANES, segments };
        let unit = Particles::default().run(proposal, design, None, block, observe)?[0];
        let looking_ahead = proposal.look_ahead_share() * proposal.work();
        let resampling =
            (segments - 1) as f64 * (looking_ahead + WORK_PER_RESAMPLED_BYTE * proposal.memory() as f64);
        let work_per_batch = proposal.work() + resampling + segments as f64 * WORK_PER_SEGMENT;
        Some((Self { unit, variances, work_per_batch }, total))
    }

    /// The relative variance of a run's estimate, if the weights vary `excess` times as much as they seemed to.
    pub fn variance(&self, particles: usize, excess: f64) -> f64 {
        let ln_factors =
            self.variances.iter().map(|variance| libm::log1p(excess * (variance + 1e-4) / particles as f64));
        libm::expm1(ln_factors.sum::<f64>().min(100.0))
    }
}
