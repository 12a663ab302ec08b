//! Checks that need the whole file: a row that was read as an edge may turn out to be a header or a footer, and
//! a row that was skipped as a title may be a vertex.

use super::sample::{Row, Sample};
use crate::Remedy;
use crate::error::{Refusal, quoted};
use crate::graph::{EdgeList, Format, ReadOptions, header};
use crate::text::{Separator, decimal, parse};

/// Why a row may not be what it was read as, and which row it is.
pub(super) enum Doubt {
    /// A row of the sample, by its line.
    Row(usize, Refusal),
    First(Refusal),
    Last(Refusal),
}

pub(super) fn of(sample: &Sample, graph: &EdgeList, options: &ReadOptions) -> Option<Doubt> {
    let [first, .., last] = graph.edges[..] else { return None };
    let is_vertex = |title: &&Row| title.cells.len() == 1 && graph.names.find(title.cell(0)).is_some();
    if let Some(title) = sample.titles.iter().find(is_vertex) {
        let cause = format!(
            "expected a title or the two ends of an edge, found the vertex {}",
            quoted(title.cell(0))
        );
        return Some(Doubt::Row(title.line, cause.into()));
    }
    let (after_first, before_last) = (&graph.edges[1..], &graph.edges[..graph.edges.len() - 1]);
    if options.header.is_none() && sample.header.is_none() {
        if states_sizes(&sample.body[0], graph) {
            return Some(Doubt::First(
                Remedy::MarkSizes.because("this may be an edge, or the numbers of vertices and edges"),
            ));
        }
        // With another separator than pandas' usual one, an edge is far likelier, and the format gets a note.
        if sample.separator == Separator::Byte(b',')
            && may_have_pandas_header(sample, graph, options)
            && !goes_on_from_first_edge(graph)
        {
            let cause = "this may be an edge, or a header that numbers the columns as pandas does";
            return Some(Doubt::First(Remedy::StateHeader.because(cause)));
        }
        let is_word = |&vertex: &u32| decimal(graph.names.get(vertex).as_bytes()).is_none();
        let is_isolated =
            first[0] != first[1] && first.iter().all(|end| is_word(end) && !appears(*end, after_first));
        let (second, rest) = (after_first[0], &after_first[1..]);
        let is_title_and_header = rest.len() > 1
            && [first[0], second[0], second[1]].iter().all(|end| is_word(end) && !appears(*end, rest));
        if is_title_and_header && !second.contains(&first[0]) && options.format != Some(Format::Edges) {
            let cause = "this may be a title above a header, since their words appear nowhere else";
            return Some(Doubt::First(Remedy::DeleteFooter.because(cause)));
        } else if is_isolated || has_the_only_words(graph, first, after_first) {
            return Some(Doubt::First(
                Remedy::StateHeader
                    .because("this may be an edge or a header, since its names appear nowhere else"),
            ));
        }
    }
    if options.format == Some(Format::Edges) {
        return None;
    }
    let vertices = graph.names.len();
    let has_zero = |row: &&Row| row.cells.iter().last().and_then(decimal) == Some(0.0);
    if graph.ignores_weights
        && graph.edges.len() > 10
        && graph.edges.len() >= vertices * (vertices - 1) / 2
        && let Some(row) = sample.body.iter().find(has_zero)
    {
        let cause =
            "every pair of vertices has a row, as in a stacked matrix, so a row with a 0 may be no edge";
        return Some(Doubt::Row(row.line, Remedy::DeleteFooter.because(cause)));
    }
    let is_new = |end: u32| !appears(end, before_last);
    let is_total = |&end: &u32| header::is_total(graph.names.get(end).as_bytes()) && is_new(end);
    let has_the_only_number = before_last.len() > 2
        && graph.names.text_count() + 1 == vertices
        && graph.names.number(last[1]).is_some()
        && last.into_iter().all(is_new);
    let is_footer =
        last.iter().any(is_total) || has_the_only_number || has_the_only_words(graph, last, before_last);
    let cause = "this may be an edge or a footer, since it has a word that no other row has";
    is_footer.then(|| Doubt::Last(Remedy::DeleteFooter.because(cause)))
}

/// Whether the first row is read as an edge, and may be the names 0, 1, ... that pandas gives to columns.
pub(super) fn may_have_pandas_header(sample: &Sample, graph: &EdgeList, options: &ReadOptions) -> bool {
    let is_repeated = || graph.weights.is_none() && graph.edges[1..].contains(&graph.edges[0]);
    options.header.is_none()
        && sample.header.is_none()
        && sample.body[0].cells.iter().zip(0..).all(|(cell, column)| parse(cell) == Some(column))
        && graph.edges.len() > 1
        && !is_repeated()
}

/// A list that really starts with the edge 0,1 is sorted, or numbers its vertices as they appear.
fn goes_on_from_first_edge(graph: &EdgeList) -> bool {
    let rest = &graph.edges[1..];
    rest[0].iter().any(|&end| matches!(graph.names.number(end), Some(0..=2)))
        && graph.edges[0].iter().all(|&end| appears(end, rest))
}

fn appears(vertex: u32, edges: &[[u32; 2]]) -> bool {
    edges.as_flattened().contains(&vertex)
}

/// Whether `edge` has a word such as `Total` for an end, and the `others` have nothing but numbers.
fn has_the_only_words(graph: &EdgeList, edge: [u32; 2], others: &[[u32; 2]]) -> bool {
    let words = edge.into_iter().filter(|&end| graph.names.get(end).chars().any(char::is_alphabetic));
    let count = words.clone().count();
    count > 0
        && others.len() > 1
        && graph.names.text_count() <= count
        && words.clone().all(|end| !appears(end, others))
}

/// Whether `row` is `VERTICES EDGES`, or `ROWS COLUMNS ENTRIES` as Matrix Market has it.
fn states_sizes(row: &Row, graph: &EdgeList) -> bool {
    let numbers: Option<Vec<u32>> = row.cells.iter().map(parse).collect();
    let (vertices, edges) = match numbers.as_deref() {
        Some(&[rows, columns, entries]) if rows == columns => (rows, entries),
        Some(&[vertices, edges, ..]) => (vertices, edges),
        _ => return false,
    };
    let fits = |&vertex: &u32| graph.names.number(vertex).is_some_and(|number| number <= vertices.into());
    edges as usize == graph.edges.len() - 1 && graph.edges[1..].as_flattened().iter().all(fits)
}
