//! A square table of numbers, with or without the names of its states above and beside it.

use foldhash::HashSet;
use montecount_blocks::memory;

use super::names::Interner;
use super::{Direction, EdgeList, Format, Names, ReadOptions, WeightUse, header, is_weight};
use crate::error::{Refusal, quoted};
use crate::text::{DecimalMarks, Fields, Line, Separator, decimal, digits, is_comment, underflows};
use crate::{InputError, JaggedArray, Remedy, Text};

/// Titles and a header stand within this many rows of the top.
const ROWS_EXAMINED: usize = 40;

/// A cell's number. Spreadsheets leave a 0 blank, and may show per cent.
fn entry(cell: &[u8]) -> Option<f64> {
    match cell {
        [] => Some(0.0),
        [number @ .., b'%'] => Some(decimal(number.trim_ascii())? / 100.0),
        _ => decimal(cell).filter(|&value| !underflows(cell, value)),
    }
}

/// A row as it was read. Which of its cells are names is known only at the end.
struct Row {
    line: u64,
    /// The first cell that is not blank, and its column.
    first: (usize, Vec<u8>),
    /// The cells after that one whose numbers are not 0, by column.
    entries: Vec<(u32, f64)>,
    width: usize,
    /// All of its cells, if it is near enough to the top to be a header.
    cells: Option<JaggedArray<u8>>,
    /// A cell after the first that is not a non-negative number.
    invalid_cell: Option<Vec<u8>>,
}

impl Row {
    fn new(line: &Line, cells: &JaggedArray<u8>, near_top: bool, marks: &mut DecimalMarks) -> Self {
        let mut filled = cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty());
        let first =
            filled.next().map(|(column, cell)| (column, marks.note(cell).to_vec())).unwrap_or_default();
        let (mut entries, mut invalid_cell) = (Vec::new(), None);
        for (column, cell) in filled.filter(|(_, cell)| *cell != b"0") {
            match entry(&marks.note(cell)).filter(|&value| is_weight(value)) {
                Some(value) => entries.extend((value > 0.0).then_some((column as u32, value))),
                None => _ = invalid_cell.get_or_insert_with(|| cell.to_vec()),
            }
        }
        Self {
            line: line.number,
            first,
            entries,
            width: cells.len(),
            cells: near_top.then(|| cells.clone()),
            invalid_cell,
        }
    }

    fn starts_with_a_word(&self) -> bool {
        entry(&self.first.1).is_none()
    }

    /// Whether it has no number at all.
    fn is_words(&self) -> bool {
        let is_word = |cell: &[u8]| cell.is_empty() || entry(cell).is_none();
        self.cells.as_ref().is_some_and(|cells| cells.iter().all(is_word))
    }
}

/// Where the numbers stand among the rows.
struct Layout<'a> {
    body: &'a [Row],
    /// The line and the cells of the header.
    header: Option<(u64, &'a JaggedArray<u8>)>,
    /// Whether each row starts with its name.
    named: bool,
    /// The columns of the first number, and after the last.
    columns: [usize; 2],
}

impl<'a> Layout<'a> {
    /// `has_header` is the caller's choice, if there is one.
    fn of(rows: &'a [Row], has_header: Option<bool>) -> Self {
        let last = &rows[rows.len() - 1];
        let is_title = |row: &Row| {
            row.cells.is_some()
                && row.invalid_cell.is_some()
                && row.starts_with_a_word()
                && row.width != last.width
        };
        let above = rows[..rows.len() - 1].iter().take_while(|row| row.is_words() || is_title(row)).count();
        let (top, rest) = (&rows[above], &rows[above + 1..]);
        let width = rest.iter().fold(top.width, |width, row| width.max(row.width));
        let margin = rest.iter().fold(top.first.0, |margin, row| margin.min(row.first.0));
        // States may be named by numbers. A header is then one row too many, or it leaves the corner free and has a
        // name for each row: the row's own, or a whole number that no other column has.
        let names_the_rows = || {
            let names =
                top.cells.iter().flat_map(|cells| cells.iter().skip(top.width.saturating_sub(rest.len())));
            let corner_is_free = top.first.0 > margin || top.starts_with_a_word() || top.width + 1 == width;
            let is_whole = |name: &&[u8]| decimal(name).is_some_and(|number| number.fract() == 0.0);
            let are_numbers = HashSet::from_iter(names.clone().filter(is_whole)).len() == rest.len()
                && width - margin == rest.len() + 1
                && rest.iter().all(|row| row.first.0 == margin);
            rest.len() > 1
                && corner_is_free
                && (are_numbers || names.eq(rest.iter().map(|row| &row.first.1[..])))
        };
        let numbered = has_header.map_or_else(
            || rest.len() == width - margin && top.width == width || names_the_rows(),
            |yes| yes && above == 0,
        );
        let (above, body) = rows.split_at(above + usize::from(numbered && !rest.is_empty()));
        let has_room = width - margin == body.len() + 1 && body.iter().all(|row| row.first.0 == margin);
        let has_free_corner = above.last().is_some_and(|row| row.width - row.first.0 == body.len());
        let named = has_room && (numbered || has_free_corner || body.iter().any(Row::starts_with_a_word))
            || body.iter().all(Row::starts_with_a_word);
        let fits =
            |row: &&Row| (body.len()..=body.len() + usize::from(named)).contains(&(row.width - row.first.0));
        let header = above
            .last()
            .filter(|_| has_header != Some(false))
            .filter(fits)
            .and_then(|row| Some((row.line, row.cells.as_ref()?)));
        Self { body, header, named, columns: [margin + usize::from(named), width] }
    }

    /// Whether the table may be a list of transitions that happens to be square, as three rows under
    /// `from,to,count` are. Its first two columns would then hold states, so they are whole numbers.
    fn may_be_a_list(&self) -> bool {
        let Some((_, names)) = self.header.filter(|_| !self.named && self.body.len() > 2) else {
            return false;
        };
        let ends = match header::end_pairs(names).first() {
            Some(pair) => pair.columns,
            None if names.len() == 3 && header::is_quantity(&names[2]) => [0, 1],
            None => return false,
        };
        let is_whole = |cells: &JaggedArray<u8>, column: usize| {
            column < cells.len() && decimal(&cells[column]).is_some_and(|number| number.fract() == 0.0)
        };
        self.body
            .iter()
            .filter_map(|row| row.cells.as_ref())
            .all(|cells| ends.iter().all(|&end| is_whole(cells, end)))
    }

    /// The names of the states, and the state of each column. The columns may have another order than the
    /// rows.
    fn names(&self) -> Result<(Names, Vec<u32>), (u64, Refusal)> {
        let (states, mut interner) = (self.body.len(), Interner::default());
        let above = self
            .header
            .iter()
            .flat_map(|&(line, cells)| cells.iter().skip(cells.len() - states).map(move |cell| (line, cell)));
        let beside = self.body.iter().map(|row| (row.line, &row.first.1[..]));
        let (above, beside): (Vec<_>, Vec<_>) = (above.collect(), beside.filter(|_| self.named).collect());
        // R and pandas number the side that has no names, which then takes those of the other.
        let is_permutation = || {
            let names: HashSet<_> = beside.iter().map(|name| name.1).collect();
            above.iter().all(|name| names.contains(name.1))
        };
        // Numbers on both sides must match, since either side may be the one that names the states.
        let are_numbers = beside.iter().chain(&above).all(|name| decimal(name.1).is_some());
        let (own, above) = match [&beside, &above].map(|names| is_numbering(names)) {
            _ if beside.is_empty() => (above, Vec::new()),
            _ if are_numbers || is_permutation() => (beside, above),
            [_, true] => (beside, Vec::new()),
            [true, false]
                if above.iter().all(|name| entry(name.1).is_none()) && !are_numbered_out_of_order(&above) =>
            {
                (above, Vec::new())
            }
            _ => (beside, above),
        };
        for (state, &(line, cell)) in (0..).zip(&own) {
            if cell.is_empty() || interner.name(cell) != state {
                return Err((
                    line,
                    Remedy::ReadAsEdges
                        .because(format!("the name {} is blank, or two states have it", quoted(cell))),
                ));
            }
        }
        let (mut order, mut seen) = (Vec::from_iter(0..states as u32), vec![false; states]);
        for (state, (line, cell)) in order.iter_mut().zip(above) {
            let found = interner
                .names
                .find(cell)
                .filter(|&state| !std::mem::replace(&mut seen[state as usize], true));
            let remedy = if are_numbers { Remedy::MatchLabels } else { Remedy::ReadAsEdges };
            *state = found.ok_or_else(|| {
                (line, remedy.because(format!("no row has the name of the column {}", quoted(cell))))
            })?;
        }
        Ok((if own.is_empty() { Names::counted(states) } else { interner.names }, order))
    }
}

/// Whether the names all end in numbers that do not rise, as `to_1, to_0` do. Those may be the numbers of the rows.
fn are_numbered_out_of_order(names: &[(u64, &[u8])]) -> bool {
    let ending = |name: &[u8]| name.rsplit(|byte| !byte.is_ascii_digit()).next().and_then(digits);
    let numbers: Option<Vec<u64>> = names.iter().map(|name| ending(name.1)).collect();
    numbers.is_some_and(|numbers| !numbers.is_sorted())
}

/// Whether these names only count their places, as `0, 1, ...`, `1, 2, ...`, `V1, V2, ...` and `X1, X2, ...` do.
fn is_numbering(names: &[(u64, &[u8])]) -> bool {
    [("", 0), ("", 1), ("V", 1), ("X", 1)].into_iter().any(|(prefix, first)| {
        names.iter().zip(first..).all(|(name, number)| name.1 == format!("{prefix}{number}").as_bytes())
    })
}

pub(super) fn read(text: &mut Text, options: ReadOptions) -> Result<EdgeList, InputError> {
    let rows = read_rows(text, options.separator)?;
    if rows.is_empty() {
        return Err(text.error("there is no matrix in it"));
    }
    let layout = Layout::of(&rows, options.header);
    if options.format != Some(Format::Matrix) && layout.may_be_a_list() {
        return Err(text.error(Remedy::ChooseMatrixOrEdges.because(
            "the header may name the states of a matrix, or the columns of a list of transitions",
        )));
    }
    let (names, order) = layout.names().map_err(|(line, cause)| text.error_at(line, cause))?;
    let (Layout { body, named, columns: [left, width], .. }, states) = (&layout, order.len());
    // A row may end early, since blanks are zeros; but if all rows are equally short and no header gives the
    // width, the matrix is not square.
    let too_narrow =
        layout.header.is_none() && body.iter().all(|row| row.width == *width && *width < left + states);
    let entries = body.iter().map(|row| row.entries.len()).sum();
    options.footprint.check(states, entries).map_err(|cause| text.error(cause))?;
    let (mut edges, mut weights) =
        (Vec::with_capacity(entries + states), Vec::with_capacity(entries + states));
    for (state, row) in (0..).zip(*body) {
        let first = if *named { Some(0.0) } else { entry(&row.first.1).filter(|&value| is_weight(value)) };
        let (Some(first), None) = (first, &row.invalid_cell) else {
            let found = quoted(row.invalid_cell.as_ref().unwrap_or(&row.first.1));
            return Err(text.error_at(row.line, format!("expected a number of 0 or more, found {found}")));
        };
        if too_narrow || row.width > left + states {
            let cause = format!("this row has {} entries and there are {states} rows", row.width - left);
            return Err(text.error_at(
                row.line,
                Remedy::ReadAsEdges.because(format!("{cause}, but the matrix must be square")),
            ));
        }
        for &(column, value) in
            [(row.first.0 as u32, first)].iter().chain(&row.entries).filter(|entry| entry.1 > 0.0)
        {
            let Some(place) = (column as usize).checked_sub(*left) else {
                return Err(text.error_at(row.line, "a number stands in the column of the names"));
            };
            edges.push([state, order[place]]);
            weights.push(value);
        }
    }
    let format = match (layout.header.is_some(), *named) {
        (true, _) => "table with names",
        (false, true) => "table with names, whose columns are taken in the order of its rows",
        (false, false) => "table",
    };
    let ignores_weights = options.weights == WeightUse::Ignore && weights.iter().any(|&weight| weight != 1.0);
    let weights = (options.weights != WeightUse::Ignore).then_some(weights);
    Ok(EdgeList {
        names,
        edges,
        weights,
        ignores_weights,
        ..EdgeList::numbered(0, Direction::Directed, format)
    })
}

fn read_rows(text: &mut Text, separator: Option<Separator>) -> Result<Vec<Row>, InputError> {
    text.skip_lines(is_comment)?;
    let top = text.long_preview()?.split(|&byte| byte == b'\n').filter(|line| !is_comment(line));
    let separator = separator.unwrap_or_else(|| Separator::of(&top.take(ROWS_EXAMINED).collect::<Vec<_>>()));
    let mut fields = Fields::new(separator);
    let (mut rows, mut longest, mut marks) = (Vec::new(), 0, DecimalMarks::default());
    while let Some(line) = text.next_line()? {
        let cells = fields.split(line.raw).ok_or_else(|| line.error("a quote is not closed"))?;
        // A column takes at least a byte, so a long list is refused before it fills the memory.
        longest = line.raw.len().max(longest);
        if rows.len() > longest + ROWS_EXAMINED {
            return Err(line.error(
                Remedy::ReadAsEdges
                    .because("there are far more rows than columns, but the matrix must be square"),
            ));
        } else if !cells.is_empty() && !is_comment(line.raw) {
            let row = Row::new(&line, cells, rows.len() < ROWS_EXAMINED, &mut marks);
            memory::require::<(u32, f64)>(row.entries.capacity());
            rows.push(row);
        }
    }
    marks.check(separator).map_err(|cause| text.error(cause))?;
    Ok(rows)
}
