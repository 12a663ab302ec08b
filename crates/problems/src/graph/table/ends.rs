//! Finds the two columns that hold the ends of the edges, when the caller has not named them.

use foldhash::HashSet;

use super::attributes::is_attributes;
use super::matrix_shape;
use super::sample::{
    MIN_ROWS_OF_GAPPED_INDEX, Table, counts_rows, has_fraction, is_number, is_numeric, share_a_name, values,
};
use crate::Remedy;
use crate::error::Refusal;
use crate::graph::header::{self, EndPair};
use crate::graph::{Format, ReadOptions, WeightUse, foreign};
use crate::text::parse;

/// The columns of the source and the target, among `columns`.
pub(super) fn find(table: &Table, columns: &[usize], options: &ReadOptions) -> Result<[usize; 2], Refusal> {
    let pairs = table.sample.header.as_ref().map(header::end_pairs).unwrap_or_default();
    let ends = match &pairs[..] {
        [likeliest, others @ ..] => by_name(table, columns, likeliest, others)?,
        [] => by_place(table, columns, options)?,
    };
    if options.format != Some(Format::Edges) && lists_neighbours(table, ends) {
        return Err(foreign::refusal("a table with a list of neighbours, or a whole edge, in one cell"));
    }
    Ok(ends)
}

/// Whether each source has one row, and its target is a list such as `[2, 3]` or `b;c` of other sources.
fn lists_neighbours(table: &Table, [from, to]: [usize; 2]) -> bool {
    let sources = HashSet::from_iter(values(table.rows, from));
    let is_list = |cell: &[u8]| {
        let is_made_of_sources = |separators: &[u8]| {
            let mut names = pieces(cell, separators).map(<[u8]>::trim_ascii).filter(|name| !name.is_empty());
            names.clone().count() > 1 && names.any(|name| sources.contains(name))
        };
        !sources.contains(cell) && (is_made_of_sources(b",;|'()") || is_made_of_sources(b" "))
    };
    let is_bracketed = |cell: &[u8]| matches!(cell, [b'[', .., b']'] | [b'{', .., b'}'] | [b'(', .., b')']);
    table.is_all(to, is_bracketed) && !table.is_all(from, is_bracketed)
        || sources.len() == table.rows.len() && values(table.rows, to).any(is_list)
}

fn pieces<'a>(cell: &'a [u8], separators: &'a [u8]) -> impl Iterator<Item = &'a [u8]> + Clone {
    cell.split(|byte| separators.contains(byte)).filter(|piece| !piece.is_empty())
}

/// The first two columns that can be ends, unless a later one has as good a claim.
fn by_place(table: &Table, columns: &[usize], options: &ReadOptions) -> Result<[usize; 2], Refusal> {
    let is_edge_list = options.format == Some(Format::Edges);
    if !is_edge_list && columns.iter().take(2).any(|&column| values(table.rows, column).any(is_attributes)) {
        return Err(foreign::refusal(foreign::ADJACENCY_LIST));
    }
    let is_named = |column: usize, test: fn(&[u8]) -> bool| table.name(column).is_some_and(test);
    let without_times: Vec<_> =
        columns.iter().copied().filter(|&column| !is_named(column, header::is_edge_number_or_time)).collect();
    let has_two_left =
        without_times.iter().filter(|&&column| !is_named(column, header::is_quantity)).count() > 1;
    let candidates = if has_two_left { &without_times[..] } else { columns };
    let [first, second, ref later @ ..] = *candidates else {
        return Err(Remedy::NameEnds.because("there are no two columns of vertices"));
    };
    let (ends, has_header) = ([first, second], table.sample.header.is_some());
    let is_weight = if later.is_empty() { header::is_weight } else { header::is_quantity };
    if !is_edge_list && matrix_shape::may_be_a_matrix(table, columns) {
        return Err(Remedy::ChooseMatrixOrEdges.because("this may be an adjacency matrix or a list of edges"));
    } else if ends.into_iter().any(|column| is_named(column, is_weight)) {
        let cause = "a weight stands where an end of the edge should, and the ends are not called `source` and `target`";
        return Err(Remedy::NameEnds.because(cause));
    } else if options.separator.is_none() && !has_header && mixes_separators(table, ends) {
        return Err(Remedy::NameSeparator.because("the rows may mix two separators"));
    }
    let names = columns.iter().filter_map(|&column| table.name(column));
    let rival = if has_header && !header::is_numbering(names) {
        later.iter().copied().find(|&column| named_column_may_be_an_end(table, ends, column))
    } else {
        let is_the_weight = later.len() == 1 && options.weights == WeightUse::Require;
        later.first().copied().filter(|&third| third_may_be_an_end(table, ends, third, is_the_weight))
    };
    let cause = "may be an end of the edges, and an earlier one an index or a label";
    rival.map_or(Ok(ends), |column| {
        Err(Remedy::NameEnds.because(format!("{} {cause}", table.describe(column))))
    })
}

/// The columns of `pair`, unless other columns have as good a claim.
fn by_name(
    table: &Table,
    columns: &[usize],
    pair: &EndPair,
    others: &[EndPair],
) -> Result<[usize; 2], Refusal> {
    let left = |pair: &EndPair| pair.columns[0].min(pair.columns[1]);
    // `source,target` wins over `source_name,target_name`, and over a `start,end` further right.
    let is_rival = |other: &&EndPair| {
        !pair.is_certain || other.words != pair.words && (other.is_certain || left(other) < left(pair))
    };
    let named_rival = others.iter().filter(is_rival).flat_map(|other| other.columns);
    // In `user,friend,from,to` the last two may be dates.
    let is_unknown = |&column: &usize| !table.name(column).is_some_and(header::describes_edge);
    let earlier = columns.iter().copied().filter(|&column| !pair.is_certain && column < left(pair));
    match named_rival.chain(earlier.filter(is_unknown)).find(|column| !pair.columns.contains(column)) {
        None => Ok(pair.columns),
        Some(rival) => {
            let [from, to] = pair.columns.map(|column| table.describe(column));
            let rival = table.describe(rival);
            Err(Remedy::NameEnds
                .because(format!("{from} and {to} may be the ends of the edges, but so may {rival}")))
        }
    }
}

/// Whether `ends` have names in common with each other and none with `column`.
fn is_unrelated(table: &Table, ends: [usize; 2], column: usize) -> bool {
    share_a_name(table.rows, ends) && !ends.into_iter().any(|end| share_a_name(table.rows, [end, column]))
}

/// Under a header, a further column may be an end unless its name or its values rule that out. Numbers in the first
/// columns rule out nothing, since an edge's number may equal a vertex's.
fn named_column_may_be_an_end(table: &Table, ends: [usize; 2], column: usize) -> bool {
    let are_words = ends.into_iter().all(|end| !is_numeric(table.rows, end));
    let is_ruled_out =
        table.name(column).is_some_and(|name| !name.is_empty() && header::describes_edge(name))
            || values(table.rows, column).next().is_none()
            || has_fraction(table.rows, column)
            || are_words && is_unrelated(table, ends, column);
    !is_ruled_out
}

/// Without names, the first two columns are the ends unless the values suggest that the third is one.
fn third_may_be_an_end(table: &Table, ends: [usize; 2], third: usize, is_the_weight: bool) -> bool {
    let (rows, [first, second]) = (table.rows, ends);
    match ends.map(|column| is_numeric(rows, column)) {
        // Only a row index could push the ends further right.
        [true, true] => {
            let is_integers = |column| table.is_all(column, |cell| parse::<i64>(cell).is_some());
            let is_constant = table.is_all(third, |cell| cell == rows[0].cell(third));
            let is_alike = is_numeric(rows, third) && is_integers(second) == is_integers(third);
            let is_full = rows.iter().all(|row| third < row.cells.len());
            let is_index = counts_rows(rows, first) || is_shuffled_index(table, ends, third);
            let is_before_names = !is_numeric(rows, third) && share_a_name(rows, [third, third + 1]);
            is_index && is_full && (is_alike || is_before_names) && !is_constant && !is_the_weight
        }
        [false, false] => !is_numeric(rows, third) && !is_unrelated(table, ends, third),
        _ => !share_a_name(rows, ends),
    }
}

/// Whether the first column looks like the index of a shuffled, sorted or filtered data frame. No value repeats in
/// it, and either it has every row number, or the second and third columns have most of their values in common.
fn is_shuffled_index(table: &Table, [first, second]: [usize; 2], third: usize) -> bool {
    let rows = table.rows.len();
    let [first, second, third] =
        [first, second, third].map(|column| HashSet::from_iter(values(table.rows, column)));
    let has_every_row_number =
        first.iter().all(|cell| parse::<usize>(cell).is_some_and(|number| number < rows));
    let [with_first, with_third] = [&first, &third].map(|other| second.intersection(other).count());
    let are_alike = 2 * with_third >= second.len().max(third.len()).max(3);
    // In a short table the sources may all differ by chance, so that is not evidence enough.
    let is_no_coincidence = rows >= MIN_ROWS_OF_GAPPED_INDEX || with_third > 2 * with_first;
    first.len() == rows && (has_every_row_number || are_alike && is_no_coincidence)
}

/// Whether every row has another separator inside one end, as in `a b<tab>1.5`.
fn mixes_separators(table: &Table, ends: [usize; 2]) -> bool {
    const SEPARATORS: &[u8] = b" \t,;|";
    let is_split = |column| {
        table.is_all(column, |cell| cell[0].is_ascii_alphanumeric() && pieces(cell, SEPARATORS).count() > 1)
    };
    let has_numbers =
        |column| table.is_all(column, |cell| pieces(cell, SEPARATORS).last().is_some_and(is_number));
    let [first, second] = ends;
    is_split(first) != is_split(second) && has_numbers(second) && !share_a_name(table.rows, ends)
}
