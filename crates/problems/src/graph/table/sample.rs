//! The first rows of an edge list, split into a title, a header and a body.

use foldhash::HashSet;

use crate::error::{Refusal, quoted};
use crate::graph::ReadOptions;
use crate::graph::header::{is_row_index, usual_ends};
use crate::text::{Fields, Separator, decimal, is_comment, parse};
use crate::{JaggedArray, Remedy};

/// The layout of a table is worked out from this many rows.
pub const ROWS_EXAMINED: usize = 200;
/// A column that increases over this many rows is taken for a row index, even if it has gaps.
pub(super) const MIN_ROWS_OF_GAPPED_INDEX: usize = 12;

/// The line of a refusal, counted from 0 at the start of the sample, and the refusal.
pub(super) type Fault = (usize, Refusal);

pub(super) struct Row {
    pub line: usize,
    pub cells: JaggedArray<u8>,
    starts_with_quote: bool,
}

pub(super) struct Sample {
    pub separator: Separator,
    pub titles: Vec<Row>,
    /// The names of the columns, from a row or from the last comment.
    pub header: Option<JaggedArray<u8>>,
    /// The rows of edges. There is at least one.
    pub body: Vec<Row>,
}

impl Row {
    /// The cell in `column`; blank if the row is shorter.
    pub fn cell(&self, column: usize) -> &[u8] {
        if column < self.cells.len() { &self.cells[column] } else { b"" }
    }
}

/// Whether a cell is how R, pandas, SQL or a spreadsheet writes a missing value.
pub(super) fn is_missing(cell: &[u8]) -> bool {
    matches!(cell, b"NA" | b"#N/A" | b"<NA>" | b"NaN" | b"nan" | b"NULL" | b"None")
}

/// A row without a comment at its end.
pub(super) fn without_comment(row: &[u8], separator: Separator) -> &[u8] {
    let start = row.windows(3).position(|at| at[0].is_ascii_whitespace() && &at[1..] == b"# ");
    // Where names may hold blanks, ` # ` may be part of one.
    let ends_row = |&at: &usize| match separator {
        Separator::Blanks => !row[..at].iter().any(|byte| b"\"'".contains(byte)),
        Separator::Byte(_) => !row[..at].iter().any(u8::is_ascii_alphabetic),
    };
    &row[..start.filter(ends_row).unwrap_or(row.len())]
}

pub(super) fn is_number(cell: &[u8]) -> bool {
    decimal(cell).is_some()
}

/// The cells of `column` that have a value.
pub(super) fn values(rows: &[Row], column: usize) -> impl Iterator<Item = &[u8]> + Clone {
    rows.iter().map(move |row| row.cell(column)).filter(|cell| !cell.is_empty() && !is_missing(cell))
}

pub(super) fn is_numeric(rows: &[Row], column: usize) -> bool {
    values(rows, column).next().is_some() && values(rows, column).all(is_number)
}

/// Whether `column` has a number that is not whole.
pub(super) fn has_fraction(rows: &[Row], column: usize) -> bool {
    values(rows, column).filter_map(decimal).any(|value| value.fract() != 0.0)
}

/// Whether some name stands in both columns.
pub(super) fn share_a_name(rows: &[Row], [first, second]: [usize; 2]) -> bool {
    let names: HashSet<_> = values(rows, first).collect();
    values(rows, second).any(|name| names.contains(name))
}

/// Whether `column` numbers the rows: it counts up from 0 or 1 without a gap, or it increases over many rows.
pub(super) fn counts_rows(rows: &[Row], column: usize) -> bool {
    let numbers: Option<Vec<u64>> = rows.iter().map(|row| parse(row.cell(column))).collect();
    numbers.is_some_and(|numbers| {
        let has_no_gap = numbers[0] <= 1 && numbers.last() == Some(&(numbers[0] + numbers.len() as u64 - 1));
        numbers.is_sorted_by(|a, b| a < b) && (has_no_gap || numbers.len() >= MIN_ROWS_OF_GAPPED_INDEX)
    })
}

impl Sample {
    /// `None` if there is no row of edges in `lines`. `comment` is the last comment above them.
    pub fn of(lines: &[u8], comment: &[u8], options: &ReadOptions) -> Result<Option<Self>, Fault> {
        let has_content = |row: &[u8]| !is_comment(row) && !row.iter().all(|byte| b",;\t \"".contains(byte));
        let lines = lines.split(|&byte| byte == b'\n').enumerate().filter(|(_, row)| has_content(row));
        let (numbers, lines): (Vec<usize>, Vec<&[u8]>) = lines.take(ROWS_EXAMINED).unzip();
        let separator = options.separator.unwrap_or_else(|| {
            Separator::of(&Vec::from_iter(lines.iter().map(|row| without_comment(row, Separator::Blanks))))
        });
        let mut fields = Fields::new(separator);
        let mut rows = Vec::new();
        for (line, row) in numbers.into_iter().zip(lines) {
            let cells = fields.split(without_comment(row, separator));
            let cells = cells.ok_or_else(|| (line, "a quote is not closed".into()))?.clone();
            rows.extend((!cells.is_empty()).then(|| Row { line, cells, starts_with_quote: row[0] == b'"' }));
        }
        if rows.is_empty() {
            return Ok(None);
        }
        let (titles, has_header) = find_header(&rows, separator, options.header)?;
        let body = rows.split_off(titles + usize::from(has_header));
        let Some(width) = body.iter().map(|row| row.cells.len()).max() else { return Ok(None) };
        let header = match rows.pop_if(|_| has_header) {
            // R leaves the column of row names out of its header.
            Some(header) if header.cells.len() + 1 == width && has_row_names(&body) => {
                Some([&b""[..]].into_iter().chain(header.cells.iter()).map(<[u8]>::to_vec).collect())
            }
            Some(header) => Some(header.cells),
            None => [separator, Separator::Blanks].into_iter().find_map(|separator| {
                let cells = Fields::new(separator).split(comment)?.clone();
                let [from, to] = usual_ends(&cells)?;
                (cells.len() == width && from.abs_diff(to) == 1).then_some(cells)
            }),
        };
        Ok(Some(Self { separator, titles: rows, header, body }))
    }
}

/// The columns of a sample.
pub(super) struct Table<'a> {
    pub sample: &'a Sample,
    pub rows: &'a [Row],
    /// The columns that are neither blank nor a known row index. There are at least two.
    pub used: Vec<usize>,
}

impl<'a> Table<'a> {
    pub fn new(sample: &'a Sample) -> Self {
        let rows = &sample.body[..];
        let widths =
            rows.iter().map(|row| row.cells.len()).chain(sample.header.iter().map(|names| names.len()));
        let width = widths.max().unwrap_or(0);
        let mut table = Self { sample, rows, used: Vec::new() };
        let is_margin = |&column: &usize| match table.name(column) {
            Some(name) => is_row_index(name),
            None => rows.iter().all(|row| row.cell(column).is_empty()),
        };
        let margin = (0..width.saturating_sub(2)).take_while(is_margin).count();
        table.used = (margin..width.max(2)).collect();
        table
    }

    /// The name that the header gives `column`.
    pub fn name(&self, column: usize) -> Option<&'a [u8]> {
        self.sample.header.as_ref().filter(|names| column < names.len()).map(|names| &names[column])
    }

    /// How a message refers to `column`.
    pub fn describe(&self, column: usize) -> String {
        match self.name(column).filter(|name| !name.is_empty()) {
            Some(name) => format!("the column {}", quoted(name)),
            None => format!("column {}", column + 1),
        }
    }

    /// Whether `column` has values, and all of them pass `test`.
    pub fn is_all(&self, column: usize, test: impl Fn(&[u8]) -> bool) -> bool {
        values(self.rows, column).next().is_some() && values(self.rows, column).all(test)
    }
}

fn has_row_names(body: &[Row]) -> bool {
    let are_distinct = || body.iter().map(|row| row.cell(0)).collect::<HashSet<_>>().len() == body.len();
    counts_rows(body, 0) || body.iter().all(|row| row.starts_with_quote) && are_distinct()
}

/// How many rows of title there are, and whether a header follows. `stated_header` is the caller's choice, if
/// there is one.
fn find_header(
    rows: &[Row],
    separator: Separator,
    stated_header: Option<bool>,
) -> Result<(usize, bool), Fault> {
    let doubt = |row: &Row, cause: &str| Err((row.line, Remedy::StateHeader.because(cause)));
    let width = rows[rows.len() - 1].cells.len();
    let last_is_numeric = rows[rows.len() - 1].cells.iter().take(2).all(is_number);
    // If blanks are the separator, each word of a title is a cell, so a header must also have the right width.
    let fits = |row: &Row| separator != Separator::Blanks || (width - 1..=width).contains(&row.cells.len());
    let is_title = |row: &Row| {
        let is_one_cell = row.cells.iter().filter(|cell| !cell.is_empty()).count() < 2;
        let is_sentence = separator == Separator::Blanks && row.cells.len() != width && last_is_numeric;
        !row.cells.iter().take(2).any(is_number) && (is_one_cell || is_sentence)
    };
    let titles = rows.iter().position(|row| !is_title(row)).unwrap_or(0);
    if stated_header == Some(false) {
        return Ok((titles, false));
    }
    if let Some(named) = rows.iter().position(|row| fits(row) && usual_ends(&row.cells).is_some()) {
        let is_above =
            |row: &Row| is_title(row) || row.cells.len() != width && !row.cells.iter().all(is_number);
        if rows[..named].iter().all(is_above) {
            return Ok((named, true));
        } else if stated_header.is_none() {
            return doubt(&rows[named], "this looks like a header, but the rows above it look like edges");
        }
    }
    // R's header above row names is one cell short, so it may have been taken for a title.
    for short in titles.saturating_sub(1)..=titles {
        let (row, body) = (&rows[short], &rows[short + 1..]);
        if width > 2 && row.cells.len() + 1 == width && !body.is_empty() && has_row_names(body) {
            if stated_header.is_some() || row.starts_with_quote {
                return Ok((short, true));
            }
            return doubt(row, "this may be a title, or a header above rows that start with their own names");
        }
    }
    let (first, rest) = (&rows[titles], &rows[titles + 1..]);
    if stated_header.is_some() || rest.is_empty() {
        return Ok((titles, stated_header.is_some()));
    }
    let columns = 0..first.cells.len();
    let is_above_index = first.cell(0).is_empty() && rest.iter().all(|row| !row.cell(0).is_empty());
    let is_vertex = |name: &[u8]| {
        !name.is_empty() && rest.iter().any(|row| row.cells.iter().take(2).any(|end| end == name))
    };
    let is_above_matrix = is_numeric(rest, 1) && is_numeric(rest, 2);
    let is_words_above_numbers = !first.cells.iter().any(is_number)
        && (is_above_matrix || !first.cells.iter().take(2).any(is_vertex))
        && columns.clone().any(|column| !is_missing(first.cell(column)) && is_numeric(rest, column));
    if is_above_index || is_words_above_numbers {
        return Ok((titles, true));
    }
    // pandas names its columns 0, 1, ... unless told otherwise.
    let is_numbering = columns.clone().all(|column| parse(first.cell(column)) == Some(column));
    let has_no_integer = |column| values(rest, column).all(|cell| parse::<i64>(cell).is_none());
    if is_numbering && columns.clone().any(has_no_integer) {
        return doubt(first, "this may be an edge, or a header that numbers the columns");
    }
    Ok((titles, false))
}
