//! Rank-normalised split R-hat and bulk effective sample size, as Vehtari, Gelman, Simpson, Carpenter
//! and Bürkner define them (arXiv 1903.08008) and ArviZ computes them.

use std::f64::consts::{PI, SQRT_2};

use montecount_blocks::Moments;

/// What some chains say of their own convergence.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Diagnostics {
    /// Near 1 when the halves of all chains agree in location and in spread.
    pub r_hat: f64,
    /// The number of independent samples that would be as good for a mean.
    pub ess: f64,
}

impl Diagnostics {
    /// Above this R-hat, chains count as not having mixed.
    pub const MAX_R_HAT: f64 = 1.05;

    /// The diagnostics of one quantity. `values` holds `chains` chains of equal length, one after
    /// another. `None` if they have fewer than 8 draws each.
    pub fn of(values: &[f64], chains: usize) -> Option<Self> {
        Some(Self::with_quantiles(values, chains, [], &mut NormalScores::default())?.0)
    }

    /// The worst of each figure over several quantities, which each have as many values.
    pub fn worst_of(quantities: impl Iterator<Item = Vec<f64>>, chains: usize) -> Option<Self> {
        let mut scores = NormalScores::default();
        let each =
            quantities.filter_map(|values| Some(Self::with_quantiles(&values, chains, [], &mut scores)?.0));
        each.reduce(Self::worse)
    }

    /// The worse of each figure.
    #[must_use]
    pub fn worse(self, other: Self) -> Self {
        Self { r_hat: self.r_hat.max(other.r_hat), ess: self.ess.min(other.ess) }
    }

    /// As [`Self::of`], with the quantiles of the values at these `levels`.
    pub fn with_quantiles<const N: usize>(
        values: &[f64],
        chains: usize,
        levels: [f64; N],
        NormalScores(scores): &mut NormalScores,
    ) -> Option<(Self, [f64; N])> {
        let draws = values.len().checked_div(chains).filter(|&draws| draws >= 8)?;
        let half = draws / 2;
        let halves: Vec<f64> = values
            .chunks_exact(draws)
            .flat_map(|chain| [&chain[..half], &chain[draws - half..]])
            .flatten()
            .copied()
            .collect();
        let mut order: Vec<(f64, u32)> = halves.iter().copied().zip(0..).collect();
        // Integers that are ordered as the values are sort faster.
        order.sort_unstable_by_key(|(value, _)| {
            let bits = value.to_bits() as i64;
            bits ^ ((bits >> 63) & i64::MAX)
        });
        let quantiles = levels.map(|level| order[(level * (order.len() - 1) as f64).round() as usize].0);
        if order[0].0 == order[order.len() - 1].0 {
            return Some((Self { r_hat: 1.0, ess: halves.len() as f64 }, quantiles));
        }
        let bulk = normal_scores(&order, scores);
        let median = (order[(order.len() - 1) / 2].0 + order[order.len() / 2].0) / 2.0;
        order.iter_mut().for_each(|(value, _)| *value = (*value - median).abs());
        // This is a falling run and a rising one, which the stable sort merges in one pass.
        order.sort_by(|a, b| a.0.total_cmp(&b.0));
        let r_hat = r_hat(&bulk, half).max(r_hat(&normal_scores(&order, scores), half));
        Some((Self { r_hat, ess: ess(bulk, half) }, quantiles))
    }
}

/// Memory that saves time when several quantities with equally many values are diagnosed.
#[derive(Default)]
pub struct NormalScores(Vec<Option<f64>>);

/// Each value's rank, averaged over ties, as a normal quantile. Those are kept, by twice the rank.
fn normal_scores(sorted: &[(f64, u32)], quantiles: &mut Vec<Option<f64>>) -> Vec<f64> {
    quantiles.resize(2 * sorted.len(), None);
    let (mut scores, mut below) = (vec![0.0; sorted.len()], 0);
    for tie in sorted.chunk_by(|a, b| a.0 == b.0) {
        let rank = below as f64 + (tie.len() + 1) as f64 / 2.0;
        let score = *quantiles[2 * below + tie.len()]
            .get_or_insert_with(|| normal_quantile((rank - 0.375) / (sorted.len() as f64 + 0.25)));
        tie.iter().for_each(|&(_, place)| scores[place as usize] = score);
        below += tie.len();
    }
    scores
}

/// The standard normal's quantile: one step of Halley's method from Abramowitz and Stegun's 26.2.22.
pub fn normal_quantile(probability: f64) -> f64 {
    let tail = probability.min(1.0 - probability);
    let t = (-2.0 * libm::log(tail)).sqrt();
    let guess = t - (2.30753 + 0.27061 * t) / (1.0 + t * (0.99229 + 0.04481 * t));
    let step = (0.5 * libm::erfc(guess / SQRT_2) - tail) * (2.0 * PI).sqrt() * libm::exp(guess * guess / 2.0);
    (guess + step / (1.0 - guess * step / 2.0)).copysign(probability - 0.5)
}

/// The mean variance within chains, and the estimate of the whole variance that adds their differences.
fn variances(values: &[f64], draws: usize) -> (f64, f64) {
    let chains: Vec<Moments> =
        values.chunks_exact(draws).map(|chain| chain.iter().copied().collect()).collect();
    let within = chains.iter().map(Moments::variance).sum::<f64>() / chains.len() as f64;
    let between = chains.iter().map(Moments::mean).collect::<Moments>().variance();
    (within, within * (draws - 1) as f64 / draws as f64 + between)
}

fn r_hat(values: &[f64], draws: usize) -> f64 {
    let (within, whole) = variances(values, draws);
    // Folding a quantity that takes two values can leave a constant, which says nothing.
    if whole < 1e-12 { 0.0 } else { (whole / within.max(1e-12)).sqrt() }
}

/// Sums autocorrelations in pairs for as long as those stay positive, and makes them fall (Geyer).
fn ess(mut values: Vec<f64>, draws: usize) -> f64 {
    let (within, whole) = variances(&values, draws);
    for chain in values.chunks_exact_mut(draws) {
        let mean = chain.iter().sum::<f64>() / draws as f64;
        chain.iter_mut().for_each(|value| *value -= mean);
    }
    let total = values.len() as f64;
    let correlation = |lag: usize| {
        let products = values
            .chunks_exact(draws)
            .map(|chain| chain.iter().zip(&chain[lag..]).map(|(a, b)| a * b).sum::<f64>());
        1.0 - (within - products.sum::<f64>() / total) / whole
    };
    let (mut time, mut lowest, mut lag) = (-1.0, f64::INFINITY, 0);
    let (mut even, mut odd) = (1.0, correlation(1));
    while lag + 4 < draws && even + odd > 0.0 {
        lowest = lowest.min(even + odd);
        time += 2.0 * lowest;
        lag += 2;
        (even, odd) = (correlation(lag), correlation(lag + 1));
    }
    time += if even + odd >= 0.0 { even } else { even.max(0.0) };
    total / time.max(1.0 / libm::log10(total))
}
