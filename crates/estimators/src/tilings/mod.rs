//! Counts and samples the domino tilings of a region.

mod crossings;
mod cut;
mod dissection;
mod kasteleyn;
mod matching;
mod modular;
mod sampler;
mod shares;

use std::io;

use foldhash::HashMap;
use montecount_blocks::interrupt::Ticking;
use montecount_blocks::memory;
use montecount_blocks::{Block, Executor};
use montecount_chains::Replicas;
use montecount_methods::Obstacle;
use montecount_methods::elimination::{NarrowElimination, Structures};
use montecount_problems::graph::Graph;
use montecount_problems::region::Region;
use num_bigint::BigUint;

use self::kasteleyn::{Numbering, known};
use self::matching::Tiling;
use self::modular::{ChineseRemainder, solve_for_primes};
use self::sampler::Sampler;
use self::shares::TilingRatios;
use montecount_methods::big_product;
use montecount_methods::ratio_product::{RatioProduct, estimate_ratio_product};
use montecount_methods::sample::{Output, Sampled, Samples, Written, independent_rows};
use montecount_methods::{ChainOptions, Estimate, Goal, Guarantee, Shortfall};

/// Elimination beats the determinant on a strip that is this long and narrow.
const MIN_PRIMES_OF_A_STRIP: usize = 200;
const MAX_STRIP_WIDTH: usize = 9;

/// The exact number of tilings, by Kasteleyn's determinant, or by elimination for a long strip.
pub fn count(executor: &mut impl Executor, region: &Region) -> Estimate {
    match executor.interruptible(|executor| exact_count(executor, region)).flatten() {
        Some(count) => Estimate::exact_count(count),
        None => Estimate::unmet("exact", known(region), Shortfall::Stopped),
    }
}

/// `None` if cancelled.
fn exact_count(executor: &mut impl Executor, region: &Region) -> Option<BigUint> {
    if Tiling::of(region).is_none() {
        return Some(BigUint::ZERO);
    }
    let mut numbering = Numbering::new(region);
    let count_part = |cells: &[u32]| {
        let matrix = numbering.matrix(cells);
        if matrix.primes_needed() > MIN_PRIMES_OF_A_STRIP
            && let Some(count) = count_if_narrow(region, cells)
        {
            return Some(count);
        }
        let residues = solve_for_primes(executor, matrix.primes_needed(), matrix.work(), |prime| {
            Some((prime, matrix.solve(prime, &[])?.0))
        })?;
        let remainders = ChineseRemainder::new(residues.iter().map(|&(prime, _)| prime));
        let determinant = remainders.combine(residues.iter().map(|&(_, residue)| residue));
        Some((remainders.modulus - &determinant).min(determinant))
    };
    region.parts().iter().map(count_part).collect::<Option<Vec<_>>>().map(big_product)
}

/// The count for a long strip, whose determinant would take a pass for each of very many primes.
fn count_if_narrow(region: &Region, cells: &[u32]) -> Option<BigUint> {
    let places: HashMap<usize, u32> = cells.iter().map(|&cell| cell as usize).zip(0..).collect();
    let dominoes = cells.iter().ticking().flat_map(|&cell| region.dominoes_on(cell as usize));
    let edges = Vec::from_iter(dominoes.map(|domino| region.cells_of(domino).map(|cell| places[&cell])));
    let order = Vec::from_iter(0..cells.len() as u32);
    NarrowElimination::in_order(&Graph::new(cells.len(), &edges), &order, MAX_STRIP_WIDTH)?
        .total(Structures::PerfectMatchings, |_| BigUint::from(1u8))
}

/// Estimates the number of tilings from sampled ones, as the textbook does. The plan is adaptive.
pub fn ratio_product(executor: &mut impl Executor, region: &Region, goal: &Goal) -> Estimate {
    let Some(tiling) = Tiling::of(region) else { return Estimate::exact_count(BigUint::ZERO) };
    match executor.interruptible(|executor| TilingRatios::new(executor, region, tiling)).flatten() {
        Some(shares) if shares.stages() == 0 => Estimate::exact_count(1u8.into()),
        Some(shares) => estimate_ratio_product(executor, &shares, goal, &ChainOptions::default()),
        None => Estimate::unmet("ratio-product", known(region), Shortfall::Stopped),
    }
}

/// Whether the region has a tiling.
pub fn exists(region: &Region) -> bool {
    Tiling::of(region).is_some()
}

/// Draws `count` independent, exactly uniform tilings. A row lists places in [`Region::dominoes`].
pub fn draw(executor: &mut impl Executor, region: &Region, count: u64) -> Samples<usize> {
    Samples::of_sets(|output| sample(executor, region, count, output))
}

/// Writes `count` independent, exactly uniform tilings. Site i is the i-th of [`Region::dominoes`].
///
/// # Errors
/// Those of the output's sink.
pub fn sample(
    executor: &mut impl Executor,
    region: &Region,
    count: u64,
    output: Output<u64>,
) -> io::Result<Sampled> {
    let method = "coupling";
    let Some(tiling) = Tiling::of(region) else {
        return Ok(Sampled::none(
            method,
            Guarantee::Exact,
            Shortfall::OutOfReach(Obstacle::Other("the region has no tiling")),
        ));
    };
    let sampler = executor.interruptible(|executor| Sampler::new(executor, region.clone(), tiling, count));
    let Some(sampler) = sampler.flatten() else {
        return Ok(Sampled::none(method, Guarantee::Exact, Shortfall::Stopped));
    };
    let chain = sampler.chain();
    memory::require::<[usize; 8]>(region.area());
    let dominoes = Vec::from_iter(sampler.region.dominoes().ticking().map(|domino| chain.spot(domino)));
    let draw = |replicas: &mut Replicas, block: &mut Block, count: u64, out: &mut Vec<u8>| {
        let (mut written, mut row) = (Written::default(), Vec::new());
        while written.rows < count && !written.failed {
            written.failed = sampler.draw(replicas, block).is_none();
            for copy in 0..chain.copies().min((count - written.rows) as usize * usize::from(!written.failed))
            {
                let word = |dominoes: &[_]| {
                    dominoes.iter().rev().fold(0, |word, &domino| {
                        word << 1 | u64::from(chain.has(replicas.state(), copy, domino))
                    })
                };
                row.clear();
                row.extend(dominoes.chunks(64).map(word));
                written.add(&row);
                output.encode.inspect(|encode| encode(&row, out));
            }
        }
        written
    };
    let work = sampler.work() + 5.0 * dominoes.len() as f64 + 10.0;
    let done = independent_rows(
        executor,
        method,
        (count, work, chain.copies() as u64),
        Replicas::default,
        draw,
        output.sink,
    )?;
    let failure = done.tally.failed.then_some(Shortfall::OutOfReach(Obstacle::Other(
        "the bounding chains did not meet; try another seed",
    )));
    Ok(Sampled::new(
        method,
        Guarantee::Exact,
        &done.tally,
        failure.or(done.stopped.then_some(Shortfall::Stopped)),
    ))
}
