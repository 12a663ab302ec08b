//! Draws the dominoes across a cut. Drawing them all at once costs the cube of their number, so a long cut is
//! drawn by nested dissection: once the dominoes across a straight line are decided, its two sides are independent.

use foldhash::{HashMap, HashSet};
use montecount_blocks::Executor;
use montecount_blocks::interrupt::Ticking;
use montecount_problems::region::{Domino, Region};
use montecount_rng_streams::Stream;

use super::crossings::{Crossings, Inversion};
use super::kasteleyn::Numbering;

/// A cut is drawn at once if it is at most this many times as long as the line that would split it.
pub(super) const MAX_CUT_PER_LINE: usize = 2;
/// A shorter line counts as this long, since every split has a fixed cost.
const MIN_LINE: usize = 32;

/// Cells that are tiled among themselves, and the dominoes of the cut that lie within them.
struct Piece {
    cells: Vec<u32>,
    cut: Vec<Domino>,
}

/// The line after a row, which vertical dominoes cross, or after a column.
#[derive(Clone, Copy)]
struct Line {
    follows_row: bool,
    after: usize,
}

fn coordinate(region: &Region, cell: usize, is_row: bool) -> usize {
    let (row, column) = region.position(cell);
    if is_row { row } else { column }
}

impl Piece {
    /// The dominoes to draw next: those across a line through the middle of the cut, or else the cut itself.
    fn plan(&self, region: &Region, max_cut_per_line: usize) -> (Option<Line>, Vec<Domino>) {
        let span = |is_row: bool| {
            let cells = self.cut.iter().flat_map(|&domino| region.cells_of(domino));
            let places = cells.map(|cell| coordinate(region, cell, is_row));
            places.fold([usize::MAX, 0], |[low, high], place| [low.min(place), high.max(place)])
        };
        let ([top, bottom], [left, right]) = (span(true), span(false));
        let follows_row = bottom - top > right - left;
        let after = if follows_row { top.midpoint(bottom) } else { left.midpoint(right) };
        let cells = self.cells.iter().ticking().map(|&cell| cell as usize);
        let at =
            |place: usize| cells.clone().filter(move |&cell| coordinate(region, cell, follows_row) == place);
        let beyond = HashSet::from_iter(at(after + 1));
        let dominoes = at(after).map(|cell| Domino { cell, vertical: follows_row });
        let across = Vec::from_iter(dominoes.filter(|&domino| beyond.contains(&region.cells_of(domino)[1])));
        if self.cut.len() <= max_cut_per_line * across.len().max(MIN_LINE) {
            (None, self.cut.clone())
        } else {
            (Some(Line { follows_row, after }), across)
        }
    }

    /// The sides of `line` that still have some of the cut, once the dominoes across it are `decided`.
    fn split(&self, region: &Region, line: Line, decided: &[(Domino, bool)]) -> Vec<Self> {
        let present = decided.iter().filter(|(_, is_present)| *is_present);
        let covered = HashSet::from_iter(present.flat_map(|&(domino, _)| region.cells_of(domino)));
        let side = |is_first: bool| {
            let has = |cell: usize| {
                (coordinate(region, cell, line.follows_row) <= line.after) == is_first
                    && !covered.contains(&cell)
            };
            Self {
                cells: self.cells.iter().ticking().copied().filter(|&cell| has(cell as usize)).collect(),
                cut: self
                    .cut
                    .iter()
                    .copied()
                    .filter(|&domino| region.cells_of(domino).into_iter().all(has))
                    .collect(),
            }
        };
        [true, false].map(side).into_iter().filter(|piece| !piece.cut.is_empty()).collect()
    }
}

/// The exact joint distribution of the dominoes across a cut.
pub(super) struct Dissection {
    whole: Piece,
    /// The first step is the dearest, and the same in every draw.
    first_line: Option<Line>,
    first: Crossings,
    max_cut_per_line: usize,
    work: f64,
}

impl Dissection {
    /// The region must have a tiling, and the `cut` a domino. `None` if cancelled.
    pub fn new(
        executor: &mut impl Executor,
        region: &Region,
        cut: Vec<Domino>,
        max_cut_per_line: usize,
    ) -> Option<Self> {
        let whole = Piece { cells: region.parts().items().to_vec(), cut };
        let (first_line, dominoes) = whole.plan(region, max_cut_per_line);
        let inversion = Inversion::new(&mut Numbering::new(region), &whole.cells, dominoes);
        let later_work = if first_line.is_some() { inversion.work() / 4.0 } else { 0.0 };
        let first = inversion.solve(executor)?;
        Some(Self { whole, first_line, work: first.work() + later_work, first, max_cut_per_line })
    }

    /// The counted work of a draw.
    pub fn work(&self) -> f64 {
        self.work
    }

    /// Whether each domino of the cut is present, in their order. `None` if it runs out of primes.
    pub fn draw(&self, region: &Region, stream: &mut Stream) -> Option<Vec<(Domino, bool)>> {
        let mut decided = self.first.draw(stream)?;
        let Some(line) = self.first_line else { return Some(decided) };
        let (mut pieces, mut numbering) = (self.whole.split(region, line, &decided), Numbering::new(region));
        while let Some(piece) = pieces.pop() {
            let (line, dominoes) = piece.plan(region, self.max_cut_per_line);
            let drawn = Inversion::new(&mut numbering, &piece.cells, dominoes).solve_alone().draw(stream)?;
            pieces.extend(line.into_iter().flat_map(|line| piece.split(region, line, &drawn)));
            decided.extend(drawn);
        }
        // A domino that was never drawn shares a cell with one across a line.
        let decided = HashMap::from_iter(decided);
        Some(self.whole.cut.iter().map(|&domino| (domino, decided.get(&domino) == Some(&true))).collect())
    }
}

#[cfg(test)]
mod tests {
    use montecount_blocks::Serial;

    use super::*;
    use crate::tilings::count;

    #[test]
    fn each_set_of_dominoes_has_the_share_of_the_tilings_that_contain_it() {
        const DRAWS: usize = 4000;
        let holes = [(1, 2), (2, 5), (3, 1), (4, 4)];
        let region =
            Region::new((0..42).map(|cell| (cell / 7, cell % 7)).filter(|cell| !holes.contains(cell)))
                .unwrap();
        let tilings = |region: &Region| count(&mut Serial::new(0), region).value.unwrap().to_f64();
        let (all, total) = (Vec::from_iter(region.dominoes()), tilings(&region));
        assert!(total > 100.0);
        // With every domino in the cut and every piece split, a draw is a whole tiling.
        let dissection = Dissection::new(&mut Serial::new(0), &region, all.clone(), 0).unwrap();
        let mut stream = Stream::new(1, 0, 0);
        let draws = Vec::from_iter((0..DRAWS).map(|_| dissection.draw(&region, &mut stream).unwrap()));
        for (first, second) in (0..all.len()).flat_map(|first| (0..=first).map(move |second| (first, second)))
        {
            let rest = region.without(all[first]);
            let fits = first == second || rest.fits(all[second]);
            let share = if fits { tilings(&rest.without(all[second])) / total } else { 0.0 };
            let seen = draws.iter().filter(|draw| draw[first].1 && draw[second].1).count() as f64;
            let expected = share * DRAWS as f64;
            assert!(
                (seen - expected).abs() <= 6.0 * (expected * (1.0 - share)).sqrt(),
                "{seen} for {expected}"
            );
        }
    }
}
