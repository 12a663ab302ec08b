//! The distribution after some steps.

use montecount_blocks::Executor;
use montecount_problems::matrix::Transitions;
use montecount_rng_streams::simd::vectorized;
use rayon::prelude::*;

use super::Chain;
use crate::Shortfall;

/// Larger matrices are never squared.
const MOST_DENSE_STATES: usize = 8000;

/// Rounding may swallow 2⁻⁵³ of the mass at each step. Over this many steps that is no matter.
const FEW_STEPS: u64 = 100_000;

pub(super) fn after_steps(
    executor: &mut impl Executor,
    whole: &Chain,
    start: u32,
    mut steps: u64,
    long_run: &[f64],
) -> Result<Vec<f64>, Shortfall> {
    let (chain, states, arcs) =
        (whole.transitions, whole.transitions.states(), whole.transitions.chances().len());
    let mut now = vec![0.0; states];
    now[start as usize] = 1.0;
    // Most chains settle long before squaring would pay.
    let squaring = 0.1 * (states as f64).powi(3) * f64::from(steps.max(2).ilog2());
    let affordable =
        if states <= MOST_DENSE_STATES { (squaring / (states + arcs) as f64) as u64 } else { steps };
    let (mut next, mut marked, mut done) = (now.clone(), (0, now.clone()), 0);
    while done < steps.min(affordable) {
        chain.step(&now, &mut next);
        std::mem::swap(&mut now, &mut next);
        done += 1;
        if now == marked.1 {
            // It has come round to the same bits. That is a true cycle, or a leak too small to see.
            let length = done - marked.0;
            if steps - done <= FEW_STEPS || has_settled(whole, &now, length, long_run) {
                steps = done + (steps - done) % length;
            } else if states <= MOST_DENSE_STATES {
                break;
            } else {
                return Err(Shortfall::OutOfReach(
                    "rounding would hide how this chain drifts over so many --steps".into(),
                ));
            }
        } else if done.is_power_of_two() {
            marked = (done, now.clone());
        }
        if done.is_multiple_of(1 + (1 << 20) / arcs as u64) && executor.cancelled() {
            return Err(Shortfall::Stopped);
        }
    }
    let (mut left, mut power) = (steps - done, Vec::new());
    while left > 0 {
        power = if power.is_empty() { dense(chain) } else { squared(executor, &power, states)? };
        if left % 2 == 1 {
            times(&now, &power, &mut next);
            std::mem::swap(&mut now, &mut next);
        }
        left /= 2;
    }
    rescale(&mut now);
    Ok(now)
}

/// Whether `now` is the long run, or goes round it in step with the chain's own period, which divides `length`.
fn has_settled(chain: &Chain, now: &[f64], length: u64, long_run: &[f64]) -> bool {
    let mut periods = (0..)
        .zip(long_run)
        .filter(|&(_, &share)| share > 0.0)
        .map(|(state, _)| chain.classes.list()[chain.classes.class_of(state)].period);
    let period = periods
        .next()
        .flatten()
        .filter(|&first| length.is_multiple_of(first.into()) && periods.all(|other| other == Some(first)));
    let (mut mean, mut now, mut next) = (vec![0.0; now.len()], now.to_vec(), now.to_vec());
    for _ in 0..period.unwrap_or(1) {
        mean.iter_mut().zip(&now).for_each(|(mean, mass)| *mean += mass / f64::from(period.unwrap_or(1)));
        chain.transitions.step(&now, &mut next);
        std::mem::swap(&mut now, &mut next);
    }
    distance(&mean, long_run) < 1e-11
}

/// The total variation distance between two distributions.
pub fn distance(first: &[f64], second: &[f64]) -> f64 {
    first.iter().zip(second).map(|(a, b)| (a - b).abs()).sum::<f64>() / 2.0
}

fn dense(chain: &Transitions) -> Vec<f64> {
    let mut matrix = vec![0.0; chain.states() * chain.states()];
    for (state, row) in (0..).zip(matrix.chunks_exact_mut(chain.states())) {
        chain.row(state).for_each(|(next, chance)| row[next as usize] = chance);
    }
    matrix
}

fn squared(executor: &mut impl Executor, matrix: &[f64], states: usize) -> Result<Vec<f64>, Shortfall> {
    let (mut square, batch) = (vec![0.0; matrix.len()], 256 * states);
    for (rows, results) in matrix.chunks(batch).zip(square.chunks_mut(batch)) {
        let rows = rows.par_chunks(states).zip(results.par_chunks_mut(states));
        executor.in_pool("stepping", || rows.for_each(|(row, result)| times(row, matrix, result)));
        if executor.cancelled() {
            return Err(Shortfall::Stopped);
        }
    }
    Ok(square)
}

/// A distribution times a matrix. It is scaled to sum to 1, or rounding errors would double with each squaring.
fn times(distribution: &[f64], matrix: &[f64], result: &mut [f64]) {
    result.fill(0.0);
    vectorized(
        #[inline(always)]
        || {
            for (&mass, row) in
                distribution.iter().zip(matrix.chunks_exact(result.len())).filter(|&(&mass, _)| mass > 0.0)
            {
                result.iter_mut().zip(row).for_each(|(sum, chance)| *sum += mass * chance);
            }
        },
    );
    rescale(result);
}

fn rescale(distribution: &mut [f64]) {
    let total: f64 = distribution.iter().sum();
    distribution.iter_mut().for_each(|mass| *mass /= total);
}
