//! Works out from the first rows of an edge list what its columns are, and where the edges start.

use crate::Lists;
use crate::text::{Fields, Separator, decimal};

/// A header stands within this many rows of the top.
const ROWS_EXAMINED: usize = 40;

const ENDS: &[(&str, &str)] = &[
    ("source", "target"),
    ("source", "destination"),
    ("source", "dest"),
    ("source", "sink"),
    ("src", "dst"),
    ("src", "dest"),
    ("src", "tgt"),
    ("from", "to"),
    ("origin", "destination"),
    ("origin", "dest"),
    ("start", "end"),
    ("parent", "child"),
    ("node1", "node2"),
    ("nodea", "nodeb"),
    ("vertex1", "vertex2"),
    ("id1", "id2"),
];
const WEIGHTS: &[&str] = &["weight", "weights", "edgeweight", "w", "wt"];

pub(super) struct Columns {
    pub separator: Separator,
    /// How many lines stand before the first edge, and whether the last of them is a header.
    pub preamble: usize,
    pub header: bool,
    /// The columns of an edge's two ends.
    pub ends: [usize; 2],
    /// The column that the header calls a weight.
    pub weight: Option<usize>,
}

pub(crate) fn is_comment(line: &[u8]) -> bool {
    matches!(line.trim_ascii(), [] | [b'#' | b'%', ..])
}

/// A row without NetworkX's `{...}` attributes or a trailing comment, and those attributes.
pub(super) fn split_attributes(row: &[u8], separator: Separator) -> (&[u8], Option<&[u8]>) {
    let start = |mark: &[u8]| {
        row.windows(mark.len()).position(|at| at[0].is_ascii_whitespace() && at[1..] == mark[1..])
    };
    if row.trim_ascii_end().ends_with(b"}")
        && let Some(at) = start(b" {}").or_else(|| start(b" {'"))
    {
        return (&row[..at], Some(&row[at + 1..]));
    }
    // Where names may hold blanks, ` # ` may be part of one.
    let ends_row = |&at: &usize| match separator {
        Separator::Blanks => !row[..at].contains(&b'"'),
        Separator::Byte(_) => !row[..at].iter().any(u8::is_ascii_alphabetic),
    };
    (&row[..start(b" # ").filter(ends_row).unwrap_or(row.len())], None)
}

impl Columns {
    /// `header` is the user's word on whether there is one. An error comes with its line, counted from 0.
    pub fn of(start: &[u8], header: Option<bool>) -> Result<Self, (usize, String)> {
        let lines = start.split(|&byte| byte == b'\n').enumerate().filter(|(_, line)| !is_comment(line));
        let (lines, rows): (Vec<usize>, Vec<&[u8]>) = lines
            .map(|(index, line)| (index, split_attributes(line, Separator::Blanks).0))
            .take(ROWS_EXAMINED)
            .unzip();
        let blank = |row: &&[u8]| row.iter().all(|byte| b",;\t \"".contains(byte));
        let separator = Separator::of(&rows.iter().copied().filter(|row| !blank(row)).collect::<Vec<_>>());
        let mut fields = Fields::new(separator);
        let rows = rows.iter().map(|row| fields.split(row).cloned().unwrap_or_default());
        let (lines, rows): (Vec<usize>, Vec<Lists<u8>>) =
            lines.into_iter().zip(rows).filter(|(_, row)| !row.is_empty()).unzip();

        let mut columns = Self { separator, preamble: 0, header: false, ends: [0, 1], weight: None };
        let Some(last) = rows.last() else { return Ok(columns) };
        let is_title = |row: &Lists<u8>| {
            let width = row.iter().filter(|field| !field.is_empty()).count();
            let wordy = !row.iter().take(2).any(is_number);
            wordy
                && (width < 2
                    || separator == Separator::Blanks
                        && width != last.len()
                        && last.iter().take(2).all(is_number))
        };
        let first = rows.iter().position(|row| !is_title(row)).unwrap_or(0);
        let named = rows.iter().position(|row| named_ends(row).is_some());
        let header_row = match (header, named) {
            (Some(false), _) => None,
            (Some(true), _) => named.or(Some(first)),
            (None, Some(row))
                if rows[..row].iter().all(|above| is_title(above) || above.len() != rows[row].len()) =>
            {
                Some(row)
            }
            (None, Some(row)) => {
                let cause = "this looks like a header, but the rows above it look like edges; give --header yes or --header no";
                return Err((lines[row], cause.into()));
            }
            (None, None) => words_above_numbers(&rows[first..]).then_some(first),
        };
        columns.preamble = header_row.map_or(lines[first], |row| lines[row] + 1);
        if let Some(row) = header_row.map(|row| &rows[row]) {
            // pandas and R write their row index under an empty name.
            let unnamed = row.iter().take_while(|name| name.is_empty()).count();
            columns.header = true;
            columns.ends = named_ends(row).unwrap_or([unnamed, unnamed + 1]);
            columns.weight = row.iter().position(|name| WEIGHTS.contains(&plain_name(name).as_str()));
            if columns.weight.is_some_and(|column| columns.ends.contains(&column)) {
                let cause =
                    "the weight stands where an end of the edge should; name the ends `source` and `target`";
                return Err((columns.preamble - 1, cause.into()));
            }
        } else {
            // A spreadsheet's table need not start in its first column.
            let margin =
                rows[first..].iter().map(|row| row.iter().take_while(|field| field.is_empty()).count());
            columns.ends = margin.min().map_or([0, 1], |margin| [margin, margin + 1]);
        }
        Ok(columns)
    }
}

fn is_number(field: &[u8]) -> bool {
    decimal(field).is_some()
}

/// Whether the first row has no number, and stands above a column that has nothing else.
fn words_above_numbers(rows: &[Lists<u8>]) -> bool {
    let [first, rest @ ..] = rows else { return false };
    let numeric = |column: usize| rest.iter().all(|row| column < row.len() && is_number(&row[column]));
    let is_vertex = |name: &[u8]| rest.iter().any(|row| row.iter().take(2).any(|other| other == name));
    let known_name = first.iter().take(2).any(|name| !name.is_empty() && is_vertex(name));
    !rest.is_empty() && !first.iter().any(is_number) && !known_name && (0..first.len()).any(numeric)
}

/// `From Node ID` and `from_node_id` both become `fromnodeid`.
fn plain_name(name: &[u8]) -> String {
    name.iter()
        .filter(|byte| byte.is_ascii_alphanumeric())
        .map(|byte| byte.to_ascii_lowercase() as char)
        .collect()
}

fn named_ends(row: &Lists<u8>) -> Option<[usize; 2]> {
    let names: Vec<_> = row.iter().map(plain_name).collect();
    let find = |end: &str| {
        let suffixed = |name: &String| {
            name.strip_prefix(end).is_some_and(|rest| ["id", "node", "nodeid", "vertex"].contains(&rest))
        };
        names.iter().position(|name| name == end).or_else(|| names.iter().position(suffixed))
    };
    ENDS.iter().find_map(|(from, to)| Some([find(from)?, find(to)?]))
}
