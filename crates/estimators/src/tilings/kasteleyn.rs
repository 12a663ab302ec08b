//! Kasteleyn's matrix, whose determinant is the number of tilings up to its sign.
//!
//! Rows are white cells and columns black ones. A horizontal domino has the entry 1. A vertical one has
//! (−1)^k, where k is the number of the region's cells to its left. Counting cells, not columns, gives the
//! right sign to cycles around a hole.

use montecount_blocks::Wide;
use montecount_blocks::interrupt::{self, Ticking};
use montecount_blocks::memory;
use montecount_problems::region::{Domino, Region};
use montecount_rng_streams::simd::vectorized;

use super::modular::{BITS, Prime};

/// The index of a cell that is not in the matrix.
const OUTSIDE: u32 = u32::MAX;

/// The matrix of one connected part, in breadth-first order, which keeps its entries near the diagonal.
pub(super) struct Kasteleyn {
    /// For each row its columns, rising, and whether their entries are negative.
    rows: Vec<Vec<(usize, bool)>>,
}

/// A region's cells as rows and columns.
pub(super) struct Numbering<'a> {
    region: &'a Region,
    /// The cells of the last matrix, and the row or column of each cell.
    cells: Vec<u32>,
    index: Vec<u32>,
    negative: Vec<bool>,
}

impl<'a> Numbering<'a> {
    pub fn new(region: &'a Region) -> Self {
        memory::require::<[u32; 2]>(region.area());
        let (mut negative, mut odd) = (vec![false; region.area()], false);
        for (cell, negative) in negative.iter_mut().enumerate().ticking() {
            odd &= cell % region.width() != 0;
            *negative = odd;
            odd ^= region.has(cell);
        }
        Self { region, cells: Vec::new(), index: vec![OUTSIDE; region.area()], negative }
    }

    /// The row and the column of a domino of the last matrix, and whether its entry is negative.
    pub fn entry(&self, domino: Domino) -> (usize, usize, bool) {
        let [first, second] = self.region.cells_of(domino);
        let (white, black) = if self.region.is_white(first) { (first, second) } else { (second, first) };
        (self.index[white] as usize, self.index[black] as usize, domino.vertical && self.negative[first])
    }

    /// The matrix of these cells. They must have a tiling, and so must the other cells of the region's parts that
    /// they are in.
    pub fn matrix(&mut self, cells: &[u32]) -> Kasteleyn {
        memory::require::<[u8; 64]>(cells.len());
        for cell in std::mem::replace(&mut self.cells, cells.to_vec()) {
            self.index[cell as usize] = OUTSIDE;
        }
        let mut counts = [0, 0];
        for &cell in cells.iter().ticking() {
            let count = &mut counts[usize::from(self.region.is_white(cell as usize))];
            self.index[cell as usize] = std::mem::replace(count, *count + 1);
        }
        let row = |&cell: &u32| {
            let mut row: Vec<_> = self
                .region
                .dominoes_on(cell as usize)
                .filter(|&domino| {
                    self.region.cells_of(domino).iter().all(|&cell| self.index[cell] != OUTSIDE)
                })
                .map(|domino| self.entry(domino))
                .map(|(_, column, sign)| (column, sign))
                .collect();
            row.sort_unstable();
            row
        };
        Kasteleyn {
            rows: cells
                .iter()
                .filter(|&&cell| self.region.is_white(cell as usize))
                .ticking()
                .map(row)
                .collect(),
        }
    }
}

/// A row under elimination: its entries from column `start` on, and those of the right-hand sides.
struct Active {
    row: usize,
    start: usize,
    entries: Vec<u64>,
    sides: Vec<u64>,
    added: usize,
}

impl Kasteleyn {
    /// How many primes fix the determinant with its sign, by Hadamard's bound.
    pub fn primes_needed(&self) -> usize {
        let bits: f64 = self.rows.iter().map(|row| libm::log2(row.len() as f64) / 2.0).sum();
        ((bits + 2.0) / BITS).ceil() as usize
    }

    /// The counted work of one prime.
    pub fn work(&self) -> f64 {
        self.rows.iter().map(|row| 300.0 + ((row[row.len() - 1].0 - row[0].0) as f64).powi(2) / 2.0).sum()
    }

    /// The determinant, and the columns of the inverse that belong to the rows `sides`, as a row of the
    /// result for each row of the inverse. `None` if the determinant is 0 modulo this prime.
    pub fn solve(&self, prime: Prime, sides: &[usize]) -> Option<(u32, Vec<Vec<u32>>)> {
        vectorized(
            #[inline(always)]
            || self.eliminate(prime, sides),
        )
    }

    #[inline(always)]
    fn eliminate(&self, prime: Prime, sides: &[usize]) -> Option<(u32, Vec<Vec<u32>>)> {
        memory::require::<[usize; 4]>(self.rows.len());
        let mut waiting: Vec<usize> = (0..self.rows.len()).rev().collect();
        waiting.sort_by_key(|&row| std::cmp::Reverse(self.rows[row][0].0));
        let (mut active, mut order) = (Vec::<Active>::new(), Vec::new());
        let (mut determinant, mut upper, mut solution) = (1, Vec::new(), Vec::new());
        for column in 0..self.rows.len() {
            while let Some(row) = waiting.pop_if(|row| self.rows[*row][0].0 <= column) {
                let mut entries = vec![0; self.rows[row][self.rows[row].len() - 1].0 + 1 - column];
                self.rows[row].iter().for_each(|&(at, negative)| {
                    entries[at - column] = if negative { u64::from(prime.value) - 1 } else { 1 }
                });
                active.push(Active {
                    row,
                    start: column,
                    entries,
                    sides: sides.iter().map(|&side| u64::from(side == row)).collect(),
                    added: 0,
                });
            }
            let leading =
                |row: &Active| row.entries.get(column - row.start).map_or(0, |&entry| prime.reduce(entry));
            // The oldest row is the shortest, so it causes the least fill-in.
            let pivot = active.remove(active.iter().position(|row| leading(row) != 0)?);
            determinant = prime.times(determinant, leading(&pivot));
            let inverse = prime.inverse(leading(&pivot));
            let scaled = |entries: &[u64]| {
                entries.iter().map(|&entry| prime.times(prime.reduce(entry), inverse)).collect::<Vec<_>>()
            };
            let (rest, right) = (scaled(&pivot.entries[column + 1 - pivot.start..]), scaled(&pivot.sides));
            interrupt::tick(16 + active.len() * (rest.len() + right.len()) / 8);
            for row in &mut active {
                let (factor, next) = (prime.value - leading(row), column + 1 - row.start);
                if factor != prime.value {
                    row.entries.resize(row.entries.len().max(next + rest.len()), 0);
                    prime.add_multiple(&mut row.entries[next..], row.added, factor, &rest);
                    prime.add_multiple(&mut row.sides, row.added, factor, &right);
                    row.added += 1;
                }
            }
            order.push(pivot.row);
            if !sides.is_empty() {
                memory::require::<u32>(32 + rest.len() + right.len());
                upper.push(rest);
                solution.push(right);
            }
        }
        for (column, rest) in upper.iter().enumerate().rev() {
            interrupt::tick(rest.len() * sides.len() / 8);
            let mut sums: Vec<u64> = solution[column].iter().map(|&entry| entry.into()).collect();
            for (added, (&entry, later)) in rest.iter().zip(&solution[column + 1..]).enumerate() {
                prime.add_multiple(&mut sums, added, prime.minus(0, entry), later);
            }
            solution[column] = sums.into_iter().map(|sum| prime.reduce(sum)).collect();
        }
        Some((if is_odd(order) { prime.minus(0, determinant) } else { determinant }, solution))
    }
}

fn is_odd(mut permutation: Vec<usize>) -> bool {
    let mut odd = false;
    for place in 0..permutation.len() {
        while permutation[place] != place {
            interrupt::tick(1);
            let target = permutation[place];
            permutation.swap(place, target);
            odd = !odd;
        }
    }
    odd
}

/// Bounds on the count for a region that has a tiling: 1, and Hadamard's bound.
pub(super) fn known(region: &Region) -> [Wide; 2] {
    [Wide::ONE, Wide::power_of_two(region.cells().count() as i64 / 2)]
}
