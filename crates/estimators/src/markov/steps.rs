//! The distribution after some steps.

use montecount_blocks::Executor;
use montecount_problems::matrix::Transitions;
use montecount_rng_streams::simd::vectorized;
use rayon::prelude::*;

use crate::Shortfall;

/// Larger matrices are never squared.
const MOST_DENSE_STATES: usize = 8000;

/// The distribution of the chain `steps` steps after `start`.
pub fn after_steps(
    executor: &mut impl Executor,
    chain: &Transitions,
    start: u32,
    steps: u64,
) -> Result<Vec<f64>, Shortfall> {
    let (states, arcs) = (chain.states(), chain.chances().len());
    let mut now = vec![0.0; states];
    now[start as usize] = 1.0;
    // Most chains settle long before squaring would pay.
    let squaring = 0.1 * (states as f64).powi(3) * f64::from(steps.max(2).ilog2());
    let affordable =
        if states <= MOST_DENSE_STATES { (squaring / (states + arcs) as f64) as u64 } else { steps };
    let (mut next, mut marked, mut done) = (now.clone(), (0, now.clone()), 0);
    let mut steps = steps;
    while done < steps.min(affordable) {
        chain.step(&now, &mut next);
        std::mem::swap(&mut now, &mut next);
        done += 1;
        if now == marked.1 {
            // It has come round to the same bits, and will do so again and again.
            steps = done + (steps - done) % (done - marked.0);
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
