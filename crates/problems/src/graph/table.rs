//! Edge lists: one edge a row, as SNAP, NetworkX and spreadsheets write them.

use super::columns::{Columns, is_comment, split_attributes};
use super::names::Interner;
use super::{Direction, EdgeList, MOST_EDGES, MOST_VERTICES, ReadOptions, WeightUse, is_weight};
use crate::text::{Fields, LINE_END, Line, Separator, decimal};
use crate::{InputError, Text};

struct Table {
    columns: Columns,
    weight_use: WeightUse,
    fields: Fields,
    interner: Interner,
    graph: EdgeList,
    /// The line of the first edge, and how many fields it has.
    first: Option<(u64, usize)>,
}

pub(super) fn read(text: &mut Text, options: ReadOptions) -> Result<EdgeList, InputError> {
    text.skip_lines(is_comment)?;
    let columns = Columns::of(text.long_preview()?, options.header);
    let columns =
        columns.map_err(|(line, cause)| text.error_at(text.line_number() + 1 + line as u64, cause))?;
    for _ in 0..columns.preamble {
        text.next_line()?;
    }
    let format = if columns.header { "edge list with a header" } else { "edge list" };
    let mut table = Table {
        fields: Fields::new(columns.separator),
        columns,
        weight_use: options.weights,
        interner: Interner::default(),
        graph: EdgeList::numbered(0, Direction::Unstated, format),
        first: None,
    };
    while let Some(line) = text.next_line()? {
        table.read_row(&line)?;
        text.integer_rows(table.columns.separator, |rows| table.extend(rows))?;
        if let Some((_, width)) = table.first {
            text.plain_rows(table.columns.separator, width, |cells| table.extend_by_name(cells, width))?;
        }
        if table.interner.names.len() > MOST_VERTICES {
            return Err(text.error(format!("there are more vertices than the limit of {MOST_VERTICES}")));
        }
    }
    let Some((first_line, _)) = table.first else { return Err(text.error("there are no edges in it")) };
    if let Some(doubt) = table.doubt_about_first_row().filter(|_| options.header.is_none()) {
        return Err(text.error_at(first_line, doubt));
    }
    Ok(EdgeList { names: table.interner.names, ..table.graph })
}

impl Table {
    fn read_row(&mut self, line: &Line) -> Result<(), InputError> {
        let Columns { separator, header, ends, .. } = self.columns;
        let (row, attributes) = split_attributes(line.raw, separator);
        if is_comment(row) {
            let hashtag = matches!(row, [b'#' | b'%', letter, ..] if letter.is_ascii_alphabetic());
            if hashtag
                && header
                && self.fields.split(row).is_some_and(|fields| {
                    fields.len() > ends[1] && fields.len() <= self.first.map_or(2, |first| first.1)
                })
            {
                return Err(line.error("this may be a comment or an edge; put a space after its first character, or quote the name"));
            }
            return Ok(());
        }
        let mut blanks;
        let mut fields = self.fields.split(row).ok_or_else(|| line.error("a quote is not closed"))?;
        if separator == Separator::Byte(b'\t')
            && (fields.len() == 1 || !header && fields.iter().any(<[u8]>::is_empty) && ends[0] == 0)
        {
            // Typed by hand, with spaces or several tabs for one.
            blanks = Fields::new(Separator::Blanks);
            fields = blanks.split(row).ok_or_else(|| line.error("a quote is not closed"))?;
        }
        if fields.is_empty() {
            return Ok(());
        }
        if self.first.is_none() {
            let named = self.columns.weight.is_some()
                || attributes.is_some_and(|all| weight_attribute(all).is_some());
            let third = (0..fields.len()).find(|column| *column > ends[0].max(ends[1]));
            match self.weight_use {
                WeightUse::IfNamed if !named && !header && third.is_some() => {
                    return Err(line.error(WeightUse::DOUBT));
                }
                WeightUse::Require if !named => self.columns.weight = third,
                _ => {}
            }
            let keep = self.weight_use != WeightUse::Ignore && (named || self.columns.weight.is_some());
            self.graph.weights = keep.then(Vec::new);
        }
        let (first_line, width) = *self.first.get_or_insert((line.number, fields.len()));
        let field = |column: usize| {
            (column < fields.len()).then(|| &fields[column]).filter(|field| !field.is_empty())
        };
        let (Some(from), Some(to)) = (field(ends[0]), field(ends[1])) else {
            return Err(line.expected("the two ends of an edge", Some(line.trimmed())));
        };
        if fields.len() != width && (!header || separator == Separator::Blanks) {
            let cause = format!("it has {} fields and line {first_line} has {width}", fields.len());
            return Err(line.error(
                cause + "; quote names with blanks or commas in them, or for METIS give --format metis",
            ));
        }
        let weight = attributes
            .map_or(self.columns.weight.and_then(field), |all| weight_attribute(all).or(Some(b"1")));
        self.graph.push(line, [self.interner.name(from), self.interner.name(to)], weight)
    }

    /// Takes in rows of integers, unless any of them needs a closer look.
    fn extend(&mut self, numbers: &[i32]) -> bool {
        let Some((_, width)) = self.first else { return false };
        let rows = numbers.chunks_exact(width + 1);
        let regular = |row: &[i32]| row[width] == LINE_END && row[..width].iter().all(|&number| number >= 0);
        let weight = self.columns.weight.filter(|&column| column < width);
        if !rows.remainder().is_empty()
            || !rows.clone().all(regular)
            || self.graph.edges.len() + rows.len() > MOST_EDGES
            || self.graph.weights.is_some() && weight.is_none()
        {
            return false;
        }
        if let (Some(weights), Some(column)) = (&mut self.graph.weights, weight) {
            weights.extend(rows.clone().map(|row| f64::from(row[column])));
        }
        let ([from, to], interner) = (self.columns.ends, &mut self.interner);
        self.graph
            .edges
            .extend(rows.map(|row| [interner.number(row[from] as u32), interner.number(row[to] as u32)]));
        true
    }

    /// The same for rows of any names.
    fn extend_by_name(&mut self, cells: &[&[u8]], width: usize) -> bool {
        let rows = cells.chunks_exact(width);
        if self.graph.edges.len() + rows.len() > MOST_EDGES {
            return false;
        }
        if let Some(weights) = &mut self.graph.weights {
            let weight =
                |row: &[&[u8]]| decimal(row.get(self.columns.weight?)?).filter(|&weight| is_weight(weight));
            let Some(fresh) = rows.clone().map(weight).collect::<Option<Vec<_>>>() else { return false };
            weights.extend(fresh);
        }
        let [from, to] = self.columns.ends;
        let vertices = self.interner.all(rows.flat_map(|row| [row[from], row[to]]));
        self.graph.edges.extend_from_slice(vertices.as_chunks().0);
        true
    }

    /// Why the first row, which was read as an edge, may be something else.
    fn doubt_about_first_row(&self) -> Option<&'static str> {
        let ([first, rest @ ..], false) = (&self.graph.edges[..], self.columns.header) else { return None };
        let names = &self.interner.names;
        let [from, to] = first.map(|vertex| names.get(vertex).to_ascii_lowercase());
        if rest.is_empty() {
            return None;
        }
        if let (Ok(vertices), Ok(edges)) = (from.parse::<u32>(), to.parse::<u32>()) {
            let fits = |vertex: u32| {
                names.numbers().nth(vertex as usize).flatten().is_some_and(|number| number <= vertices)
            };
            let others_fit = || {
                names
                    .numbers()
                    .skip(first[1] as usize + 1)
                    .all(|number| number.is_some_and(|number| number <= vertices))
            };
            let sizes = edges as usize == rest.len()
                && others_fit()
                && (fits(first[1]) || !rest.as_flattened().contains(&first[1]));
            return sizes.then_some(
                "this may be an edge, or the numbers of vertices and edges; give --header no, or put `p tw ` before it, \
                 or for METIS give --format metis",
            );
        }
        let usual_names = matches!(
            (from.as_str(), to.as_str()),
            ("u", "v") | ("i", "j") | ("v1", "v2") | ("head", "tail") | ("tail", "head")
        );
        let words = decimal(from.as_bytes()).or(decimal(to.as_bytes())).is_none();
        let alone =
            || first[0] != first[1] && rest.as_flattened().iter().all(|vertex| !first.contains(vertex));
        (words && (usual_names || self.columns.separator != Separator::Blanks) && alone())
            .then_some("this may be an edge or a header, since its names appear nowhere else; give --header yes or --header no")
    }
}

/// The value of `weight` in NetworkX's `{'weight': 3, 'colour': 'red'}`.
fn weight_attribute(attributes: &[u8]) -> Option<&[u8]> {
    const KEY: &[u8] = b"'weight':";
    let value = &attributes[memchr::memmem::find(attributes, KEY)? + KEY.len()..];
    value.split(|byte| b",}".contains(byte)).next().map(<[u8]>::trim_ascii)
}
