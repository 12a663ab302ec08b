//! Edge lists: one edge a row, as SNAP, KONECT, NetworkX, pandas, R and spreadsheets write them.
//!
//! Every cell is used, is known to be irrelevant, or causes a refusal that names the option that settles it.

mod attributes;
mod doubts;
mod ends;
mod layout;
mod matrix_shape;
mod sample;
mod statements;

pub use layout::EdgeColumns;
pub use sample::ROWS_EXAMINED;

use self::doubts::Doubt;
use self::sample::{Sample, is_missing, without_comment};
use self::statements::Statements;
use super::names::Interner;
use super::{Direction, EdgeList, Format, MAX_EDGES, ReadOptions, WeightUse, header, weight_of};
use crate::error::{Refusal, quoted};
use crate::text::{DecimalMarks, Fields, LINE_END, Line, Separator, is_comment};
use crate::{InputError, JaggedArray, Remedy, Text};

/// What a table turns out to be.
pub(super) enum Table {
    Edges(EdgeList),
    /// An adjacency matrix with the same names above and beside it. The text has not been read yet.
    Matrix,
}

impl EdgeColumns {
    /// The columns of the edge list that starts with `text`, for a caller that holds the table in memory.
    /// `None` if it is an adjacency matrix with names, or has no rows.
    ///
    /// # Errors
    /// If a file with these rows would be refused for its layout.
    pub fn find(mut text: Text, options: ReadOptions) -> Result<Option<Self>, InputError> {
        let sample =
            Sample::of(text.long_preview()?, b"", &options).map_err(|(_, cause)| text.error(cause))?;
        let columns = sample
            .filter(|sample| !matrix_shape::is_labelled_matrix(sample, &options))
            .map(|sample| Self::of(&sample, &options, false));
        columns.transpose().map_err(|(_, cause)| text.error(cause))
    }
}

pub(super) fn read(text: &mut Text, options: ReadOptions) -> Result<Table, InputError> {
    let (mut statements, mut hashtags) = (Statements::default(), Vec::new());
    while let Some(line) = text.next_line_if(is_comment)? {
        if !line.trimmed().is_empty() {
            statements.read(line.trimmed()).map_err(|cause| line.error(cause))?;
            hashtags.extend(starts_like_a_name(line.raw).then(|| (line.number, line.raw.to_vec())));
        }
    }
    let top = text.line_number() + 1;
    let sample = Sample::of(text.long_preview()?, &statements.last_comment, &options);
    let sample = sample.map_err(|(line, cause)| text.error_at(top + line as u64, cause))?;
    let sample = sample.ok_or_else(|| text.error("there are no edges in it"))?;
    if matrix_shape::is_labelled_matrix(&sample, &options) {
        return Ok(Table::Matrix);
    }
    // A title of two words may have been taken for a header.
    for cells in sample.titles.iter().map(|title| &title.cells).chain(&sample.header) {
        statements.read(&Vec::from_iter(cells.iter()).join(&b' ')).map_err(|cause| text.error(cause))?;
    }
    let columns = EdgeColumns::of(&sample, &options, statements.is_konect);
    let columns = columns.map_err(|(line, cause)| text.error_at(top + line as u64, cause))?;
    let mut reader = Reader::new(&sample, columns, options, top);
    for (number, raw) in &hashtags {
        reader.check_comment(&Line { raw, input: text.name(), number: *number })?;
    }
    for _ in 0..sample.body[0].line {
        text.next_line()?
            .filter(|line| is_comment(line.raw))
            .map(|line| reader.check_comment(&line))
            .transpose()?;
    }
    let mut last_line = reader.first_line;
    while let Some(line) = text.next_line()? {
        let edges = reader.graph.edges.len();
        reader.read_row(&line)?;
        text.integer_rows(sample.separator, |rows| reader.extend_by_number(rows))?;
        text.plain_rows(sample.separator, reader.width, |cells| reader.extend_by_name(cells))?;
        if reader.graph.edges.len() > edges {
            last_line = text.line_number();
        }
        let size =
            options.footprint.check_growth(reader.interner.names.len(), edges, reader.graph.edges.len());
        size.map_err(|cause| text.error(cause))?;
    }
    let first_line = reader.first_line;
    let mut graph = reader.finish(&statements).map_err(|cause| text.error(cause))?;
    if doubts::may_have_pandas_header(&sample, &graph, &options) {
        graph.format.push_str(", with its first row read as an edge and not as a header");
    }
    match doubts::of(&sample, &graph, &options) {
        None => Ok(Table::Edges(graph)),
        Some(Doubt::Row(line, cause)) => Err(text.error_at(top + line as u64, cause)),
        Some(Doubt::First(cause)) => Err(text.error_at(first_line, cause)),
        Some(Doubt::Last(cause)) => Err(text.error_at(last_line, cause)),
    }
}

/// Whether a comment may also be a row that starts with a name such as `#rust`.
fn starts_like_a_name(comment: &[u8]) -> bool {
    matches!(comment, [b'#' | b'%', letter, ..] if letter.is_ascii_alphabetic() || !letter.is_ascii())
}

struct Reader<'a> {
    sample: &'a Sample,
    columns: EdgeColumns,
    options: ReadOptions<'a>,
    first_line: u64,
    /// The number of cells in a row.
    width: usize,
    fields: Fields,
    interner: Interner,
    graph: EdgeList,
    /// The NetworkX attribute that holds the weights.
    weight_attribute: Vec<u8>,
    /// The first other numeric attribute on an edge without a weight. It may have been meant as the weight.
    other_attribute: Option<Vec<u8>>,
    decimal_marks: DecimalMarks,
}

impl<'a> Reader<'a> {
    fn new(sample: &'a Sample, columns: EdgeColumns, options: ReadOptions<'a>, top: u64) -> Self {
        let first = &sample.body[0];
        let format = match (sample.titles.is_empty(), sample.header.is_some()) {
            (true, false) => "edge list",
            (true, true) => "edge list with a header",
            (false, false) => "edge list with a title",
            (false, true) => "edge list with a title and a header",
        };
        let mut graph = EdgeList::numbered(0, Direction::Unstated, format);
        let named_cells = [columns.direction, columns.attributes].iter().flatten().count();
        if sample.header.is_none() && first.cells.len() > 2 + named_cells {
            let [from, to] = columns.ends.map(|column| column + 1);
            graph.format += &format!(" whose ends are columns {from} and {to}");
        }
        (graph.weights, graph.ignores_weights) =
            (columns.weight.map(|_| Vec::new()), columns.ignores_weights);
        let header = sample
            .header
            .as_ref()
            .filter(|_| options.columns.is_none() || sample.separator != Separator::Blanks);
        let named = header.map_or(0, JaggedArray::len);
        let width = if options.columns.is_none() && named > 0 { named } else { named.max(first.cells.len()) };
        // If weights are required and only one attribute is a number, that is the weight whatever its name.
        let cells = columns.attributes.into_iter().flat_map(|column| sample::values(&sample.body, column));
        let mut names: Vec<&[u8]> = cells.flat_map(attributes::numeric_names).collect();
        names.dedup();
        let weight_attribute = match (&columns.weight_attribute, &names[..]) {
            (Some(name), _) => name.as_bytes(),
            (None, &[only]) if options.weights == WeightUse::Require => only,
            _ => b"weight",
        };
        Self {
            sample,
            weight_attribute: weight_attribute.to_vec(),
            columns,
            options,
            first_line: top + first.line as u64,
            width,
            fields: Fields::new(sample.separator),
            interner: Interner::default(),
            graph,
            other_attribute: None,
            decimal_marks: DecimalMarks::default(),
        }
    }

    fn check_comment(&mut self, line: &Line) -> Result<(), InputError> {
        let (sample, width) = (self.sample, self.width);
        let has_words = !sample::is_numeric(&sample.body, self.columns.ends[0]);
        let is_row = |cells: &JaggedArray<u8>| cells.len() == width && header::usual_ends(cells).is_none();
        if has_words && starts_like_a_name(line.raw) && self.fields.split(line.raw).is_some_and(is_row) {
            return Err(line.error(
                "this may be a comment or an edge; put a space after its first character, or quote the name",
            ));
        }
        Ok(())
    }

    /// Whether a name is neither a missing value nor ends in another separator.
    #[inline]
    fn is_ordinary(&self, name: &[u8]) -> bool {
        let ends_in_separator =
            self.sample.separator == Separator::Blanks && matches!(name, [.., b',' | b';']);
        !is_missing(name) && !ends_in_separator
    }

    fn read_row(&mut self, line: &Line) -> Result<(), InputError> {
        if is_comment(line.raw) && !line.raw.starts_with(b"#N/A") {
            return self.check_comment(line);
        }
        let (separator, has_header) = (self.sample.separator, self.sample.header.is_some());
        let row = without_comment(line.raw, separator);
        let unclosed = || line.error("a quote is not closed");
        let mut cells = self.fields.take(row).ok_or_else(unclosed)?;
        let has_gap = !has_header && self.columns.ends[0] == 0 && cells.iter().any(<[u8]>::is_empty);
        if separator == Separator::Byte(b'\t') && (cells.len() == 1 || has_gap && cells.len() > self.width) {
            // Typed by hand, with spaces or several tabs for one.
            cells = Fields::new(Separator::Blanks).take(row).ok_or_else(unclosed)?;
        }
        // Files that were joined end to end repeat their header.
        if !cells.is_empty() && self.sample.header.as_ref() != Some(&cells) {
            self.read_cells(line, &cells)?;
        }
        self.fields.give_back(cells);
        Ok(())
    }

    fn read_cells(&mut self, line: &Line, cells: &JaggedArray<u8>) -> Result<(), InputError> {
        let cell =
            |column: usize| (column < cells.len()).then(|| &cells[column]).filter(|cell| !cell.is_empty());
        let [Some(from), Some(to)] = self.columns.ends.map(cell) else {
            return Err(line.expected("the two ends of an edge", Some(line.trimmed())));
        };
        let may_end_early = self.sample.header.is_some() && self.sample.separator != Separator::Blanks;
        if cells.len() > self.width || cells.len() < self.width && !may_end_early {
            let model = match self.sample.header {
                Some(_) => "the header".into(),
                None => format!("line {}", self.first_line),
            };
            let cause = format!("it has {} fields and {model} has {}", cells.len(), self.width);
            return Err(line.error(Remedy::EvenOutRows.because(cause)));
        }
        let is_quoted =
            |name: &[u8]| memchr::memmem::find(line.raw, &[b"\"", name, b"\""].concat()).is_some();
        if let Some(name) = [from, to].into_iter().find(|name| !self.is_ordinary(name) && !is_quoted(name))
            && self.options.format != Some(Format::Edges)
        {
            let cause = if is_missing(name) { "is a missing value" } else { "ends in another separator" };
            return Err(line.error(Remedy::QuoteName.because(format!("{} {cause}", quoted(name)))));
        }
        if let Some(column) = self.columns.direction {
            self.read_direction(line, cell(column))?;
        }
        let weight = match self.columns.attributes {
            Some(column) if self.columns.weight.is_none() => self.read_attributes(line, cell(column))?,
            _ => self.columns.weight.and_then(cell),
        };
        let weight =
            weight.filter(|_| self.graph.weights.is_some()).map(|weight| self.decimal_marks.note(weight));
        self.graph.push(line, [self.interner.name(from), self.interner.name(to)], weight.as_deref())
    }

    fn read_direction(&mut self, line: &Line, cell: Option<&[u8]>) -> Result<(), InputError> {
        match (self.graph.stated_direction, cell.and_then(Direction::of_cell)) {
            (Direction::Unstated, Some(direction)) => self.graph.stated_direction = direction,
            (earlier, Some(direction)) if earlier == direction => {}
            (Direction::Unstated, None) => {
                let cause = format!("{} is not a direction such as `->`", quoted(cell.unwrap_or_default()));
                return Err(line.error(Remedy::NameEnds.because(cause)));
            }
            _ => {
                let cause = "this edge does not state the direction that the first one does";
                return Err(line.error(Remedy::UseOneDirection.because(cause)));
            }
        }
        Ok(())
    }

    /// The weight among the attributes. As in NetworkX, an edge without one weighs 1.
    fn read_attributes<'c>(
        &mut self,
        line: &Line,
        cell: Option<&'c [u8]>,
    ) -> Result<Option<&'c [u8]>, InputError> {
        let cell = cell.filter(|cell| attributes::is_attributes(cell));
        let cell = cell.ok_or_else(|| line.expected("attributes in braces", Some(line.trimmed())))?;
        let Some(weight) = attributes::value(cell, &self.weight_attribute) else {
            if self.other_attribute.is_none() {
                self.other_attribute = attributes::numeric_names(cell).next().map(<[u8]>::to_vec);
            }
            return Ok(Some(b"1"));
        };
        if self.options.weights == WeightUse::Ignore {
            self.graph.ignores_weights = true;
        } else if self.graph.weights.is_none() {
            self.graph.weights = Some(vec![1.0; self.graph.edges.len()]);
        }
        Ok(Some(weight))
    }

    /// Reserves room for `rows` more edges. Returns false if the fast paths cannot be used for this table.
    fn make_room(&mut self, rows: usize) -> bool {
        let EdgeColumns { ends, weight, direction, attributes, .. } = self.columns;
        let is_plain = attributes.is_none()
            && ends.into_iter().chain(weight).chain(direction).all(|column| column < self.width);
        is_plain && self.graph.edges.len() + rows <= MAX_EDGES && {
            self.graph.reserve(rows);
            true
        }
    }

    /// The fast path for rows of integers. Returns false, and adds nothing, if any row needs the checks of
    /// `read_row`.
    fn extend_by_number(&mut self, numbers: &[i32]) -> bool {
        let width = self.width;
        let rows = numbers.chunks_exact(width + 1);
        let regular = |row: &[i32]| row[width] == LINE_END && row[..width].iter().all(|&number| number >= 0);
        let is_regular = rows.remainder().is_empty() && rows.clone().all(regular);
        if !is_regular || self.columns.direction.is_some() || !self.make_room(rows.len()) {
            return false;
        }
        if let (Some(weights), Some(column)) = (&mut self.graph.weights, self.columns.weight) {
            weights.extend(rows.clone().map(|row| f64::from(row[column])));
        }
        let ([from, to], interner) = (self.columns.ends, &mut self.interner);
        self.graph
            .edges
            .extend(rows.map(|row| [interner.number(row[from] as u32), interner.number(row[to] as u32)]));
        true
    }

    /// As `extend_by_number`, for rows with any names.
    fn extend_by_name(&mut self, cells: &[&[u8]]) -> bool {
        let (rows, [from, to]) = (cells.chunks_exact(self.width), self.columns.ends);
        if !self.make_room(rows.len()) {
            return false;
        }
        let header = self.sample.header.as_ref().filter(|names| from < names.len()).map(|names| &names[from]);
        let direction = Some(self.graph.stated_direction);
        let regular = |row: &[&[u8]]| {
            self.is_ordinary(row[from])
                && self.is_ordinary(row[to])
                && Some(row[from]) != header
                && self.columns.direction.is_none_or(|column| Direction::of_cell(row[column]) == direction)
        };
        if !rows.clone().all(regular) {
            return false;
        }
        if let (Some(weights), Some(column)) = (&mut self.graph.weights, self.columns.weight) {
            let fresh = rows.clone().map(|row| weight_of(&self.decimal_marks.note(row[column])));
            let Some(fresh) = fresh.collect::<Option<Vec<_>>>() else { return false };
            weights.extend(fresh);
        }
        let vertices = self.interner.all(rows.flat_map(|row| [row[from], row[to]]));
        self.graph.edges.extend_from_slice(vertices.as_chunks().0);
        true
    }

    fn finish(self, statements: &Statements) -> Result<EdgeList, Refusal> {
        let Self { mut graph, interner, options, other_attribute, sample, columns, decimal_marks, .. } = self;
        decimal_marks.check(sample.separator)?;
        let mut names = sample.header.iter().flat_map(JaggedArray::iter).enumerate();
        let has_keys =
            names.any(|(column, name)| header::is_multigraph_key(name) && !columns.ends.contains(&column));
        match (other_attribute.filter(|_| graph.weights.is_none()), options.weights) {
            (None, _) => {}
            (Some(_), WeightUse::Ignore) => graph.ignores_weights = true,
            (Some(name), WeightUse::IfNamed) => {
                return Err(WeightUse::refuse_unnamed(&format!("the attribute {}", quoted(&name))));
            }
            (Some(_), WeightUse::Require) => {
                return Err(Remedy::NameWeightAttribute.because("no attribute is called `weight`"));
            }
        }
        if (statements.has_parallel_edges || has_keys)
            && graph.weights.is_none()
            && options.weights != WeightUse::Ignore
        {
            graph.weights = Some(vec![1.0; graph.edges.len()]);
        }
        if graph.stated_direction == Direction::Unstated {
            graph.stated_direction = statements.direction.unwrap_or(Direction::Unstated);
        }
        statements.apply(&mut graph, interner, options.format == Some(Format::Edges))?;
        Ok(graph)
    }
}
