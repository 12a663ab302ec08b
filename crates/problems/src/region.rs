//! Regions of the square grid, for domino tilings.

use std::io::{self, Write};

use montecount_blocks::interrupt::Ticking;
use montecount_blocks::memory;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use crate::family::{self, Arguments, Family, FamilyError};
use crate::{InputError, JaggedArray, Text};

/// The most cells that the rectangle around a region may have.
pub const MAX_AREA: usize = 1 << 24;

pub(crate) const FAMILIES: &[Family<Region>] =
    &[Family { usage: "board:N[,COLUMNS]", build: board }, Family { usage: "aztec:N", build: aztec }];

/// The rectangle around a region has more than [`MAX_AREA`] cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the rectangle around the region has more cells than the limit of {MAX_AREA}")]
pub struct RegionTooLarge;

/// A place for a domino: its upper or left cell, and its direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Domino {
    /// The first of its two cells.
    pub cell: usize,
    /// Whether the second lies below that, and not to its right.
    pub vertical: bool,
}

/// A set of cells. They are numbered row by row in the smallest rectangle around them, with a margin of one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    width: usize,
    cells: Vec<bool>,
}

impl Region {
    /// The region of these (row, column) cells. Empty rows and columns around them do not count.
    ///
    /// # Errors
    /// If the rectangle around the cells is larger than [`MAX_AREA`].
    pub fn new(cells: impl Iterator<Item = (usize, usize)> + Clone) -> Result<Self, RegionTooLarge> {
        let span = |places: &mut dyn Iterator<Item = usize>| {
            places.fold((usize::MAX, 0), |(low, end), place| (low.min(place), end.max(place + 1)))
        };
        let ((top, bottom), (left, right)) =
            (span(&mut cells.clone().map(|cell| cell.0)), span(&mut cells.clone().map(|cell| cell.1)));
        let (rows, columns) = (bottom.saturating_sub(top), right.saturating_sub(left));
        check_area(rows, columns)?;
        let mut region = Self { width: columns + 2, cells: vec![false; (rows + 2) * (columns + 2)] };
        cells.for_each(|(row, column)| {
            region.cells[(row - top + 1) * region.width + column - left + 1] = true
        });
        Ok(region)
    }

    /// Reads a file or builds a `gen:` spec.
    ///
    /// # Errors
    /// If the file cannot be opened or is refused by [`Region::read`], or the spec is not valid.
    pub fn load(input: &str) -> Result<Self, InputError> {
        family::build(input, "region", FAMILIES).unwrap_or_else(|| Self::read(Text::open(input)?))
    }

    /// Reads a picture, in which `#` is a cell, and `.` or a space is none.
    ///
    /// # Errors
    /// If the picture has other characters, has no cell, is too large, or seems to be printed with spacing.
    pub fn read(mut text: Text) -> Result<Self, InputError> {
        let (mut cells, mut has_dots_between, mut has_dotted_row) = (Vec::new(), false, false);
        while let Some(line) = text.next_line()? {
            let row = line.raw.trim_ascii_end();
            let is_title = cells.is_empty() && !row.contains(&b'#')
                || row.starts_with(b"# ")
                    && row.iter().filter(|byte| byte.is_ascii_alphabetic()).count() > 2
                    && cells.is_empty();
            if let Some(column) = row.iter().position(|byte| !b"#. ".contains(byte)) {
                if is_title {
                    continue;
                }
                let found = if row[column] == b'\t' {
                    &b"a tab, whose width is not known"[..]
                } else {
                    &row[column..]
                };
                return Err(
                    line.expected(&format!("`#`, `.` or a space in column {}", column + 1), Some(found))
                );
            }
            has_dots_between |= row.windows(2).any(|pair| pair == b"#." || pair == b".#");
            has_dotted_row |= !row.is_empty() && !row.contains(&b'#');
            memory::reserve(&mut cells, row.len());
            cells.extend(
                (0..row.len())
                    .filter(|&column| row[column] == b'#')
                    .map(|column| (line.number as usize, column)),
            );
            check_area(cells.len(), 1).map_err(|cause| line.error(cause))?;
        }
        if cells.is_empty() {
            return Err(text.error("there is no cell in it; a cell is `#`"));
        }
        // Such gaps may be no more than the way in which the picture was printed.
        let is_spaced = |place: fn(&(usize, usize)) -> usize| {
            let first = place(&cells[0]);
            cells.iter().all(|cell| place(cell) % 2 == first % 2)
                && cells.iter().any(|cell| place(cell).abs_diff(first) == 2)
        };
        if !has_dots_between && is_spaced(|cell| cell.1) {
            return Err(
                text.error("a space stands between all the cells; remove those, or write real gaps as `.`")
            );
        } else if !has_dotted_row && is_spaced(|cell| cell.0) {
            return Err(text
                .error("a blank line stands between all the rows; remove those, or write real gaps as `.`"));
        }
        Self::new(cells.iter().copied()).map_err(|cause| text.error(cause))
    }

    /// The cells in a row of the rectangle, with its margin.
    #[inline]
    pub fn width(&self) -> usize {
        self.width
    }

    /// The cells of the rectangle, with its margin.
    #[inline]
    pub fn area(&self) -> usize {
        self.cells.len()
    }

    /// Whether the region has this cell.
    #[inline]
    pub fn has(&self, cell: usize) -> bool {
        self.cells.get(cell) == Some(&true)
    }

    /// The row and column of a cell of the region, counted from 0.
    pub fn position(&self, cell: usize) -> (usize, usize) {
        (cell / self.width - 1, cell % self.width - 1)
    }

    /// The cell's colour on a chessboard.
    #[inline]
    pub fn is_white(&self, cell: usize) -> bool {
        (cell as u32 / self.width as u32 + cell as u32 % self.width as u32).is_multiple_of(2)
    }

    /// Its cells, row by row.
    pub fn cells(&self) -> impl Iterator<Item = usize> {
        (0..self.area()).ticking().filter(|&cell| self.cells[cell])
    }

    /// The two cells that a domino covers.
    #[inline]
    pub fn cells_of(&self, domino: Domino) -> [usize; 2] {
        [domino.cell, domino.cell + if domino.vertical { self.width } else { 1 }]
    }

    /// Whether the region has both cells of a domino.
    #[inline]
    pub fn fits(&self, domino: Domino) -> bool {
        self.cells_of(domino).iter().all(|&cell| self.has(cell))
    }

    /// Every domino that fits, in order.
    pub fn dominoes(&self) -> impl Iterator<Item = Domino> {
        self.cells()
            .flat_map(|cell| [false, true].map(|vertical| Domino { cell, vertical }))
            .filter(|&domino| self.fits(domino))
    }

    /// The dominoes that fit and cover a cell within the margin.
    #[inline]
    pub fn dominoes_on(&self, cell: usize) -> impl Iterator<Item = Domino> {
        let places = [(cell - self.width, true), (cell - 1, false), (cell, false), (cell, true)];
        places
            .into_iter()
            .map(|(cell, vertical)| Domino { cell, vertical })
            .filter(|&domino| self.fits(domino))
    }

    /// The region less the cells of a domino, with the same numbering.
    pub fn without(&self, domino: Domino) -> Self {
        let mut smaller = self.clone();
        self.cells_of(domino).into_iter().for_each(|cell| smaller.cells[cell] = false);
        smaller
    }

    /// The cells of each connected part, in breadth-first order.
    pub fn parts(&self) -> JaggedArray<u32> {
        let edges: Vec<_> =
            self.dominoes().map(|domino| self.cells_of(domino).map(|cell| cell as u32)).collect();
        crate::graph::Graph::new(self.area(), &edges).components_of(self.cells().map(|cell| cell as u32))
    }

    /// A hash of its shape.
    pub fn digest(&self) -> u128 {
        xxh3_128_with_seed(bytemuck::cast_slice(&self.cells), self.width as u64)
    }

    pub(crate) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        for row in self.cells[self.width..self.area() - self.width].chunks(self.width) {
            let picture: String =
                row[1..self.width - 1].iter().map(|&cell| if cell { '#' } else { '.' }).collect();
            writeln!(out, "{picture}")?;
        }
        Ok(())
    }
}

fn check_area(rows: usize, columns: usize) -> Result<(), RegionTooLarge> {
    if rows.saturating_mul(columns) > MAX_AREA {
        return Err(RegionTooLarge);
    }
    Ok(())
}

fn rectangle(
    rows: usize,
    columns: usize,
    keep: impl Fn(usize, usize) -> bool + Copy,
) -> Result<Region, FamilyError> {
    check_area(rows, columns)?;
    let cells = (0..rows * columns).map(move |cell| (cell / columns, cell % columns));
    Ok(Region::new(cells.filter(move |&(row, column)| keep(row, column)))?)
}

fn board(arguments: &Arguments) -> Result<Region, FamilyError> {
    let rows = arguments.count(0)?;
    rectangle(rows, arguments.count_or(1, rows)?, |_, _| true)
}

fn aztec(arguments: &Arguments) -> Result<Region, FamilyError> {
    let size = 2 * arguments.count(0)?;
    rectangle(size, size, |row, column| {
        (2 * row + 1).abs_diff(size) + (2 * column + 1).abs_diff(size) <= size
    })
}
