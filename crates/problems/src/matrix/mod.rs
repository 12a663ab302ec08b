//! The transition matrices of finite Markov chains.

mod table;

use std::io::{self, Write};

use crate::family::{self, Arguments, Family};
use crate::graph::{
    self, Direction, EdgeList, Format, MOST_VERTICES, Names, Network, ReadOptions, WeightUse,
};
use crate::{InputError, Lists, Text};

/// A row that was printed to six digits sums to 1 this nearly.
const PRINTING_ERROR: f64 = 1e-5;

pub(crate) const FAMILIES: &[Family<EdgeList>] = &[Family { usage: "line:N[,P]", build: line }];

/// Reads a matrix or builds a `gen:` spec, as the list of its entries that are not 0.
pub fn load(input: &str, options: ReadOptions) -> Result<EdgeList, InputError> {
    family::build(input, "matrix", FAMILIES).unwrap_or_else(|| read(Text::open(input)?, options))
}

/// Reads a table of numbers or Matrix Market, or the graph format that `options` names.
pub fn read(mut text: Text, options: ReadOptions) -> Result<EdgeList, InputError> {
    if options.format.is_none() && graph::detect(&mut text)? != Format::MatrixMarket {
        return table::read(&mut text, options.header);
    }
    let weights = if options.format == Some(Format::Edges) { WeightUse::Require } else { WeightUse::IfNamed };
    EdgeList::read(text, ReadOptions { weights, ..options })
}

/// Says which row of `matrix` does not sum to 1, and what to do about it.
pub fn check_rows(matrix: &Network, names: &Names) -> Result<(), String> {
    let (mut rows, mut columns) = (vec![0.0; matrix.vertices()], vec![0.0; matrix.vertices()]);
    for (row, heads) in matrix.arcs.iter().enumerate() {
        for (arc, &column) in matrix.arcs.range(row).zip(heads) {
            let entry = matrix.weights.as_ref().map_or(1.0, |weights| weights[arc]);
            rows[row] += entry;
            columns[column as usize] += entry;
        }
    }
    let is_wrong = |sum: &f64| (sum - 1.0).abs() > PRINTING_ERROR;
    let Some(row) = rows.iter().position(is_wrong) else { return Ok(()) };
    let remedy = if columns.iter().any(is_wrong) {
        "write fractions such as 1/3 in full, or give --normalize to scale each row"
    } else {
        "the columns do, so give --reverse to transpose the matrix"
    };
    let sum: f64 = format!("{:.9e}", rows[row]).parse().unwrap_or(rows[row]);
    Err(format!("the row of state {} sums to {sum}, not 1; {remedy}", names.get(row as u32)))
}

/// A finite Markov chain on the states 0, 1, 2, ...
#[derive(Clone, Debug, PartialEq)]
pub struct Transitions {
    targets: Lists<u32>,
    chances: Vec<f64>,
    degrees: Option<Vec<f64>>,
}

impl Transitions {
    /// The walk that takes each arc in proportion to its weight, and stays at a vertex without one.
    pub fn new(network: &Network) -> Self {
        let (states, arcs) = (network.vertices(), network.arcs.items.len());
        let (mut targets, mut chances) = (Lists::with_capacity(states, arcs), Vec::with_capacity(arcs));
        let mut degrees = Vec::with_capacity(states);
        for (state, heads) in network.arcs.iter().enumerate() {
            let weights =
                network.arcs.range(state).map(|arc| network.weights.as_ref().map_or(1.0, |all| all[arc]));
            let degree: f64 = weights.clone().sum();
            let stay = heads.is_empty().then_some(state as u32);
            targets.push(heads.iter().copied().chain(stay));
            chances.extend(weights.map(|weight| weight / degree).chain(stay.map(|_| 1.0)));
            degrees.push(if stay.is_some() { 1.0 } else { degree });
        }
        Self { targets, chances, degrees: network.symmetric.then_some(degrees) }
    }

    /// The chain with these rows of (target, weight), in any order and with repeats.
    pub fn from_rows<R: IntoIterator<Item = (u32, f64)>>(rows: impl IntoIterator<Item = R>) -> Self {
        let (mut targets, mut chances, mut row) = (Lists::default(), Vec::new(), Vec::new());
        for entries in rows {
            row.clear();
            row.extend(entries);
            row.sort_by_key(|&(target, _)| target);
            let total: f64 = row.iter().map(|entry| entry.1).sum();
            let repeats = row.chunk_by(|a, b| a.0 == b.0);
            targets.push(repeats.clone().map(|same| same[0].0));
            chances.extend(repeats.map(|same| same.iter().map(|entry| entry.1).sum::<f64>() / total));
        }
        Self { targets, chances, degrees: None }
    }

    /// How many states it has.
    pub fn states(&self) -> usize {
        self.targets.len()
    }

    /// The states that each state leads to, in rising order.
    pub fn targets(&self) -> &Lists<u32> {
        &self.targets
    }

    /// The chance of each of those steps, in the same order.
    pub fn chances(&self) -> &[f64] {
        &self.chances
    }

    /// The steps from `state`, with their chances.
    #[inline]
    pub fn row(&self, state: u32) -> impl Iterator<Item = (u32, f64)> + Clone {
        let arcs = self.targets.range(state as usize);
        self.targets.items[arcs.clone()].iter().copied().zip(self.chances[arcs].iter().copied())
    }

    /// The chance of the step from `from` to `to`.
    pub fn chance(&self, from: u32, to: u32) -> f64 {
        let place = self.targets[from as usize].binary_search(&to);
        place.map_or(0.0, |place| self.chances[self.targets.range(from as usize).start + place])
    }

    /// The weight at each vertex, if this is the walk on an undirected graph.
    pub fn degrees(&self) -> Option<&[f64]> {
        self.degrees.as_deref()
    }
}

/// The walk on 1 to N that steps up with probability P and down otherwise, and stays where that would leave
/// the line.
fn line(arguments: &Arguments) -> Result<EdgeList, String> {
    let (states, up) = (arguments.count(0)?, arguments.probability_or(1, 0.5)?);
    if !(1..=MOST_VERTICES).contains(&states) {
        return Err(format!("N must lie between 1 and {MOST_VERTICES}"));
    }
    let last = states as u32 - 1;
    let steps = (0..=last)
        .flat_map(|state| [([state, state.saturating_sub(1)], 1.0 - up), ([state, last.min(state + 1)], up)]);
    let (edges, weights) = steps.filter(|&(_, chance)| chance > 0.0).unzip();
    Ok(EdgeList {
        edges,
        weights: Some(weights),
        ..EdgeList::numbered(states, Direction::Directed, "built in")
    })
}

/// Writes a built-in matrix as Matrix Market.
pub(crate) fn write(matrix: &EdgeList, out: &mut dyn Write) -> io::Result<()> {
    let states = matrix.names.len();
    writeln!(out, "%%MatrixMarket matrix coordinate real general\n{states} {states} {}", matrix.edges.len())?;
    let mut entries = matrix.edges.iter().zip(matrix.weights.iter().flatten());
    entries.try_for_each(|([row, column], chance)| writeln!(out, "{} {} {chance}", row + 1, column + 1))
}
