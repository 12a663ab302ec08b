//! Regions with holes. Flips never change how many dominoes cross a line from a hole to the outside, so the
//! dominoes across such lines are drawn first, from exact counts.

use std::collections::VecDeque;

use montecount_blocks::interrupt::{self, Ticking};
use montecount_blocks::memory;
use montecount_problems::region::{Domino, Region};

/// Lines between cells that connect every hole to the outside.
#[derive(Default)]
pub(super) struct Cut {
    /// The dominoes that would cross them, sorted.
    pub dominoes: Vec<Domino>,
    /// The cells whose lower right corners lie on them.
    pub corners: Vec<usize>,
}

impl Cut {
    /// Shortest lines, where running along the region's edge is free.
    pub fn new(region: &Region) -> Self {
        // A corner is named by the cell to its upper left. The region has a margin, so none is missing.
        let (width, mut cut) = (region.width(), Self::default());
        let mut parents: Vec<Option<(usize, Option<Domino>)>> = Vec::new();
        memory::resize(&mut parents, region.area() - width - 1, None);
        let mut queue = VecDeque::from([(0, 0, None)]);
        while let Some((corner, parent, crossed)) = queue.pop_front() {
            interrupt::tick(1);
            if parents.get(corner).is_none_or(Option::is_some) {
                continue;
            }
            parents[corner] = Some((parent, crossed));
            let steps = [
                (corner.wrapping_sub(1), corner, true),
                (corner + 1, corner + 1, true),
                (corner.wrapping_sub(width), corner, false),
                (corner + width, corner + width, false),
            ];
            for (next, cell, vertical) in steps.into_iter().filter(|&(next, ..)| next < parents.len()) {
                match Some(Domino { cell, vertical }).filter(|&domino| region.fits(domino)) {
                    None => queue.push_front((next, corner, None)),
                    crossed => queue.push_back((next, corner, crossed)),
                }
            }
        }
        for mut corner in (0..parents.len())
            .ticking()
            .filter(|&corner| [0, 1, width, width + 1].iter().any(|offset| !region.has(corner + offset)))
        {
            while let Some((parent, crossed)) = parents[corner].take() {
                cut.dominoes.extend(crossed);
                cut.corners.extend(crossed.map(|_| [corner, parent]).into_iter().flatten());
                corner = parent;
            }
        }
        cut.dominoes.sort_unstable();
        cut
    }
}
