//! Gives each column of an edge list its role. A table whose first rows leave a role in doubt is refused.

use super::attributes::is_attributes;
use super::ends;
use super::sample::{Fault, Sample, Table, is_number, values};
use crate::Remedy;
use crate::error::Refusal;
use crate::graph::{Direction, ReadOptions, WeightUse, header};

/// The columns of an edge list, counted from 0.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct EdgeColumns {
    /// The source and the target.
    pub ends: [usize; 2],
    /// The weight, if the options call for one and the table has it.
    pub weight: Option<usize>,
    /// Whether the table has numbers that may be weights, and the options leave them out.
    pub ignores_weights: bool,
    /// A column that says whether edges are directed, as Gephi's `Type` and an arrow do.
    pub direction: Option<usize>,
    /// A column of NetworkX's attributes.
    pub attributes: Option<usize>,
    /// The attribute that the user calls the weight.
    pub weight_attribute: Option<String>,
}

/// Arrows that would reverse an edge. They mark a column of directions, but are not obeyed.
const BACKWARD_ARROWS: [&str; 4] = ["<-", "<--", "<=", "←"];

fn is_one_of(cell: &[u8], words: &[&str]) -> bool {
    words.iter().any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
}

impl Direction {
    /// The direction that a word such as `Undirected` or an arrow states.
    pub(super) fn of_word(word: &[u8]) -> Option<Self> {
        if is_one_of(word, &["directed", "->", "-->", "=>", "→"]) {
            Some(Self::Directed)
        } else {
            is_one_of(word, &["undirected", "mutual", "--", "<->", "↔"]).then_some(Self::Undirected)
        }
    }

    /// The direction that a cell in a column of directions states. True means directed.
    pub fn of_cell(cell: &[u8]) -> Option<Self> {
        Self::of_word(cell)
            .or_else(|| is_one_of(cell, &["true", "yes", "1"]).then_some(Self::Directed))
            .or_else(|| is_one_of(cell, &["false", "no", "0"]).then_some(Self::Undirected))
    }
}

impl EdgeColumns {
    /// In a KONECT file the third column is known to be the weight.
    pub(super) fn of(sample: &Sample, options: &ReadOptions, is_konect: bool) -> Result<Self, Fault> {
        let table = Table::new(sample);
        table.columns(options, is_konect).map_err(|cause| (sample.body[0].line, cause))
    }
}

impl Table<'_> {
    /// The column with this name, or else with this number counted from 1.
    fn find(&self, word: &str) -> Option<usize> {
        let width = self.used[self.used.len() - 1] + 1;
        let is_named = |&column: &usize| {
            self.name(column)
                .is_some_and(|name| !is_number(name) && name.eq_ignore_ascii_case(word.as_bytes()))
        };
        (0..width)
            .find(is_named)
            .or_else(|| word.parse::<usize>().ok()?.checked_sub(1).filter(|&c| c < width))
    }

    fn columns(&self, options: &ReadOptions, is_konect: bool) -> Result<EdgeColumns, Refusal> {
        let given: Vec<&str> =
            options.columns.iter().flat_map(|list| list.split(',').map(str::trim)).collect();
        let find = |word: &str| {
            self.find(word)
                .ok_or_else(|| Remedy::CorrectColumns.because(format!("there is no column `{word}`")))
        };
        let states_direction = |&column: &usize| {
            let is_direction = |cell| Direction::of_word(cell).is_some() || is_one_of(cell, &BACKWARD_ARROWS);
            self.name(column).is_some_and(header::is_directedness)
                || values(self.rows, column).next().is_some_and(is_direction)
        };
        let mut direction =
            self.used.iter().copied().skip(1).find(states_direction).filter(|_| self.used.len() > 2);
        let attributes = self.used.iter().copied().skip(2).find(|&column| self.is_all(column, is_attributes));
        let plain: Vec<usize> = self
            .used
            .iter()
            .copied()
            .filter(|&column| ![direction, attributes].contains(&Some(column)))
            .collect();
        let ends = match given[..] {
            [] if is_konect => [0, 1],
            [] => ends::find(self, &plain, options)?,
            [from, to] | [from, to, _] if find(from)? != find(to)? => [find(from)?, find(to)?],
            _ => {
                return Err(
                    Remedy::CorrectColumns.because(format!("`{}` cannot be the columns", given.join(",")))
                );
            }
        };
        direction
            .take_if(|column| ends.contains(column) || options.columns.is_some() && self.is_mixed(*column));
        let mut columns = EdgeColumns { ends, direction, attributes, ..EdgeColumns::default() };
        let others: Vec<usize> = plain.into_iter().filter(|column| !ends.contains(column)).collect();
        let named = match given.get(2) {
            Some(&name) if attributes.is_some() && self.find(name).is_none() => {
                columns.weight_attribute = Some(name.to_owned());
                return Ok(columns);
            }
            Some(name) => Some(find(name)?),
            None if is_konect => others.first().copied(),
            None => others.iter().copied().find(|&column| self.name(column).is_some_and(header::is_weight)),
        };
        let candidates =
            named.map_or_else(|| self.possible_weights(&others, options.weights), |column| vec![column]);
        match (options.weights, &candidates[..]) {
            (_, []) => {}
            (WeightUse::Ignore, _) => columns.ignores_weights = true,
            (WeightUse::IfNamed, &[column, ..]) if named.is_none() => {
                return Err(WeightUse::refuse_unnamed(&self.describe(column)));
            }
            (_, &[first, second, ..]) if self.sample.header.is_some() => {
                let [first, second] = [first, second].map(|column| self.describe(column));
                return Err(
                    Remedy::NameWeightColumn.because(format!("{first} and {second} may both be the weight"))
                );
            }
            (_, &[column, ..]) => columns.weight = Some(column),
        }
        Ok(columns)
    }

    fn is_mixed(&self, column: usize) -> bool {
        let first = values(self.rows, column).next().and_then(Direction::of_cell);
        first.is_none() || !self.is_all(column, |cell| Direction::of_cell(cell) == first)
    }

    fn possible_weights(&self, others: &[usize], weights: WeightUse) -> Vec<usize> {
        // `1,000`, `5%` and `$5` cannot be read as weights, but they may be meant as weights.
        let looks_numeric = |cell: &[u8]| {
            let text = String::from_utf8_lossy(cell);
            is_number(cell)
                || text
                    .trim_start_matches(['$', '€', '£', '¥', '₹', '-', ' '])
                    .starts_with(|c: char| c.is_ascii_digit())
        };
        let (labels, unknown): (Vec<usize>, _) = others
            .iter()
            .filter(|&&column| values(self.rows, column).any(looks_numeric))
            .filter(|&&column| !self.name(column).is_some_and(header::is_multigraph_key))
            .partition(|&&column| self.name(column).is_some_and(header::is_label));
        if unknown.is_empty() && weights == WeightUse::Require { labels } else { unknown }
    }
}
