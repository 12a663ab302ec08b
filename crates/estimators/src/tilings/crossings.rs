//! The exact joint distribution of a few dominoes, from the inverse of Kasteleyn's matrix modulo many primes.

use montecount_blocks::{Executor, interrupt, memory};
use montecount_problems::region::Domino;
use montecount_rng_streams::Stream;
use montecount_rng_streams::simd::vectorized;
use num_bigint::BigUint;

use super::kasteleyn::{Kasteleyn, Numbering};
use super::modular::{ChineseRemainder, Prime, primes, solve_for_primes};

/// Primes beyond those that the counts need. One is lost whenever a count happens to be its multiple.
const SPARE_PRIMES: usize = 4;
/// The matrices of all primes do not fit in cache, so their rows are updated for this many decisions at once.
const PANEL: usize = 16;

/// For one prime, the number of tilings, and the matrix whose minors are the chances of sets of dominoes.
#[derive(Clone)]
struct Residues {
    prime: Prime,
    count: u32,
    kernel: Vec<u64>,
    /// The scaled rows of this panel's decisions, which have not yet been applied to the rows after the
    /// panel.
    panel: Vec<Vec<u32>>,
}

impl Residues {
    /// Conditions on the decision for domino `index` of `size`, whose row is to be multiplied by `scale`.
    fn condition(&mut self, size: usize, index: usize, scale: u32) {
        let (prime, (row, later)) = (self.prime, self.kernel[index * size..].split_at_mut(size));
        self.panel
            .push(row[index + 1..].iter().map(|&entry| prime.times(prime.reduce(entry), scale)).collect());
        let (near, far) = later.split_at_mut(later.len().min((PANEL - self.panel.len()) * size));
        let update = |rows: &mut [u64], decisions: &[Vec<u32>]| {
            vectorized(
                #[inline(always)]
                || {
                    for other in rows.chunks_exact_mut(size) {
                        for (decided, row) in (index + 1 - decisions.len()..).zip(decisions) {
                            let factor = prime.reduce(other[decided]);
                            prime.add_multiple(&mut other[decided + 1..], decided, factor, row);
                        }
                    }
                },
            );
        };
        interrupt::tick(near.len() + if self.panel.len() == PANEL { far.len() } else { 0 });
        update(near, &self.panel[self.panel.len() - 1..]);
        if self.panel.len() == PANEL {
            update(far, &std::mem::take(&mut self.panel));
        }
    }
}

/// Some dominoes among the tilings of some cells, before any arithmetic.
pub(super) struct Inversion {
    matrix: Kasteleyn,
    dominoes: Vec<Domino>,
    /// The row of each domino, and its column and whether its entry is negative.
    rows: Vec<usize>,
    columns: Vec<(usize, bool)>,
    primes: usize,
}

impl Inversion {
    /// The `cells` must be fit for [`Numbering::matrix`].
    pub fn new(numbering: &mut Numbering, cells: &[u32], dominoes: Vec<Domino>) -> Self {
        let matrix = numbering.matrix(cells);
        let entries = dominoes.iter().map(|&domino| numbering.entry(domino));
        let (rows, columns) = entries.map(|(row, column, negative)| (row, (column, negative))).unzip();
        let primes = matrix.primes_needed() + SPARE_PRIMES;
        memory::require::<u64>(dominoes.len().pow(2).saturating_mul(primes));
        Self { matrix, dominoes, rows, columns, primes }
    }

    /// The counted work of solving it.
    pub fn work(&self) -> f64 {
        self.primes as f64 * self.matrix.work() * (1.0 + self.dominoes.len() as f64 / 16.0)
    }

    /// `None` if cancelled.
    pub fn solve(self, executor: &mut impl Executor) -> Option<Crossings> {
        let work = self.work() / self.primes as f64;
        let residues = solve_for_primes(executor, self.primes, work, |prime| self.residues(prime))?;
        Some(Crossings::new(self.dominoes, residues))
    }

    /// The same within a block, which has one thread.
    pub fn solve_alone(self) -> Crossings {
        let residues = primes().filter_map(|prime| self.residues(prime)).take(self.primes).collect();
        Crossings::new(self.dominoes, residues)
    }

    /// Kenyon: the probability of a set of dominoes is the minor of K(e)·K⁻¹(black end of e, white end of f).
    fn residues(&self, prime: Prime) -> Option<Residues> {
        let (count, inverse) = self.matrix.solve(prime, &self.rows)?;
        let signed =
            |entry: u32, negative: bool| u64::from(if negative { prime.minus(0, entry) } else { entry });
        let row = |&(column, negative): &(usize, bool)| {
            inverse[column].iter().map(move |&entry| signed(entry, negative))
        };
        Some(Residues {
            prime,
            count,
            kernel: self.columns.iter().flat_map(row).collect(),
            panel: Vec::new(),
        })
    }
}

/// The exact joint distribution of some dominoes.
pub(super) struct Crossings {
    dominoes: Vec<Domino>,
    residues: Vec<Residues>,
    needed: usize,
    remainders: ChineseRemainder,
}

impl Crossings {
    fn new(dominoes: Vec<Domino>, mut residues: Vec<Residues>) -> Self {
        let remainders = ChineseRemainder::new(residues.iter().map(|residue| residue.prime));
        if remainders.combine(residues.iter().map(|residue| residue.count)) > &remainders.modulus >> 1 {
            residues.iter_mut().for_each(|residue| residue.count = residue.prime.minus(0, residue.count));
        }
        let needed = residues.len() - SPARE_PRIMES;
        let remainders = ChineseRemainder::new(residues[..needed].iter().map(|residue| residue.prime));
        Self { dominoes, residues, needed, remainders }
    }

    /// The counted work of a draw.
    pub fn work(&self) -> f64 {
        let (size, primes) = (self.dominoes.len() as f64, self.residues.len() as f64);
        size * primes * (300.0 + 3.0 * primes + size * size / 5.0)
    }

    /// Decides each domino in turn, with the exact share of the remaining tilings that have it.
    /// `None` if it runs out of primes, which takes several coincidences of one in 10⁸.
    pub fn draw(&self, stream: &mut Stream) -> Option<Vec<(Domino, bool)>> {
        let (size, mut remainders) = (self.dominoes.len(), None);
        memory::require::<u64>(size * size * self.residues.len());
        let mut residues: Vec<_> =
            self.residues.iter().inspect(|_| interrupt::tick(size * size)).cloned().collect();
        let mut count = self.remainders.combine(residues.iter().map(|residue| residue.count));
        let mut decisions = Vec::with_capacity(size);
        for (index, &domino) in self.dominoes.iter().enumerate() {
            let chance = |residue: &Residues| residue.prime.reduce(residue.kernel[index * size + index]);
            let with = remainders
                .as_ref()
                .unwrap_or(&self.remainders)
                .combine(residues.iter().map(|residue| residue.prime.times(residue.count, chance(residue))));
            let present = below(&count, stream) < with;
            count = if present { with } else { count - with };
            decisions.push((domino, present));
            let before = residues.len();
            residues.retain_mut(|residue| {
                let (pivot, prime) =
                    (residue.prime.minus(chance(residue), u32::from(!present)), residue.prime);
                residue.count =
                    prime.times(residue.count, if present { pivot } else { prime.minus(0, pivot) });
                residue.condition(size, index, prime.inverse(prime.minus(0, pivot)));
                pivot != 0
            });
            if residues.len() < before {
                remainders = Some(ChineseRemainder::new(
                    residues.get(..self.needed)?.iter().map(|residue| residue.prime),
                ));
            }
        }
        Some(decisions)
    }
}

/// Exactly uniform below a positive `bound`.
fn below(bound: &BigUint, stream: &mut Stream) -> BigUint {
    loop {
        let digits = bound.bits().div_ceil(32);
        let number =
            BigUint::new((0..digits).map(|_| stream.word() as u32).collect()) >> (32 * digits - bound.bits());
        if number < *bound {
            return number;
        }
    }
}
