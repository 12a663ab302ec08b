//! What the comments and titles at the top of a file, such as KONECT's or SNAP's, say of the graph.

use montecount_blocks::interrupt::Ticking;
use montecount_blocks::memory;

use crate::Remedy;
use crate::error::Refusal;
use crate::graph::names::Interner;
use crate::graph::{Direction, EdgeList, MAX_VERTICES, Names};

/// KONECT's words for the meaning of the third column.
const KONECT_WEIGHTS: &[&str] = &[
    "unweighted",
    "positive",
    "posweighted",
    "signed",
    "multisigned",
    "weighted",
    "multiweighted",
    "multiposweighted",
    "dynamic",
];

/// Words that may stand around a direction, as in `# This is an undirected, weighted graph`.
const FILLER: &[&str] = &[
    "this",
    "the",
    "is",
    "a",
    "an",
    "and",
    "simple",
    "weighted",
    "unweighted",
    "graph",
    "network",
    "edge",
    "edges",
    "list",
];

#[derive(Default)]
pub(super) struct Statements {
    pub direction: Option<Direction>,
    /// In a KONECT file a third column is the weight or the multiplicity, and a fourth the time.
    pub is_konect: bool,
    /// Whether an edge that is listed twice counts twice.
    pub has_parallel_edges: bool,
    /// The two columns number their vertices separately.
    is_bipartite: bool,
    /// The rows of edges, and the vertices of each column.
    sizes: Option<(usize, [usize; 2])>,
    /// The last comment, without its mark. It may be the header.
    pub last_comment: Vec<u8>,
}

impl Statements {
    pub fn read(&mut self, comment: &[u8]) -> Result<(), &'static str> {
        let marks = comment.iter().take_while(|byte| b"#% \t".contains(byte)).count();
        self.last_comment = comment[marks..].to_vec();
        let text = String::from_utf8_lossy(&comment[marks..]).to_lowercase();
        let words: Vec<_> = text
            .trim_end_matches('.')
            .split([' ', '\t', ':', ',', ';', '(', ')'])
            .filter(|word| !word.is_empty())
            .collect();
        let is_direction = |word: &&str| matches!(*word, "directed" | "undirected");
        let significant: Vec<_> = words.iter().filter(|word| !FILLER.contains(word)).collect();
        match words[..] {
            ["sym" | "asym" | "bip", "dynamic"] => {
                return Err(
                    "this KONECT file adds and removes edges over time; keep the edges of one moment",
                );
            }
            [shape @ ("sym" | "asym" | "bip"), ref weights @ ..]
                if weights.iter().all(|word| KONECT_WEIGHTS.contains(word)) =>
            {
                self.direction =
                    Some(if shape == "asym" { Direction::Directed } else { Direction::Undirected });
                (self.is_konect, self.is_bipartite) = (true, shape == "bip");
                self.has_parallel_edges = weights == ["positive"];
            }
            [word, "graph" | "network", ..] if is_direction(&word) => {
                self.direction = Direction::of_word(word.as_bytes())
            }
            _ if significant.len() == 1 && is_direction(significant[0]) => {
                self.direction = Direction::of_word(significant[0].as_bytes())
            }
            ["nodes", vertices, "edges", rows] => self.read_sizes([rows, vertices, vertices]),
            [rows, left, right] if self.is_konect => self.read_sizes([rows, left, right]),
            _ => {}
        }
        Ok(())
    }

    fn read_sizes(&mut self, words: [&str; 3]) {
        if let [Ok(rows), Ok(left), Ok(right)] = words.map(str::parse) {
            self.sizes = Some((rows, [left, right]));
        }
    }

    /// Applies the comments to `graph` once all edges are read: adds isolated vertices, and separates the sides
    /// of a bipartite graph. Stated sizes that do not match are an error unless `lenient`.
    pub fn apply(&self, graph: &mut EdgeList, interner: Interner, lenient: bool) -> Result<(), Refusal> {
        let (rows, sides) = self.sizes.unwrap_or_default();
        let mismatch = |cause: String| {
            if lenient { Ok(()) } else { Err(Remedy::IgnoreStatedSizes.because(cause)) }
        };
        if graph.edges.len() < rows {
            let found = graph.edges.len();
            mismatch(format!(
                "a comment promises {rows} edges and there are {found}, so the file seems cut short"
            ))?;
        }
        if sides.iter().any(|&side| side > MAX_VERTICES / (1 + usize::from(self.is_bipartite))) {
            return Err(format!("a comment promises more vertices than the limit of {MAX_VERTICES}").into());
        }
        // An isolated vertex appears in no row, but it matters: each one doubles the number of independent
        // sets.
        memory::require::<[u32; 2]>(sides[0]);
        let mut interner = interner;
        let promised = if self.is_bipartite {
            interner = split_sides(graph, &interner.names, sides);
            sides[0] + sides[1]
        } else {
            add_isolated_vertices(&mut interner, sides[0]);
            sides[0]
        };
        graph.names = interner.names;
        let found = graph.names.len();
        if found < promised {
            mismatch(format!("a comment promises {promised} vertices, and the edges name only {found}"))?;
        }
        Ok(())
    }
}

/// Completes the numbers 1 to `count`, or 0 to `count` − 1, if all names are among those.
fn add_isolated_vertices(interner: &mut Interner, count: usize) {
    let first = u32::from(!interner.names.numbers().any(|number| number == Some(0)));
    let all = first..first + count as u32;
    if interner.names.len() < count
        && interner.names.numbers().all(|name| name.is_some_and(|n| all.contains(&n)))
    {
        all.ticking().for_each(|number| _ = interner.number(number));
    }
}

/// Renames vertex 7 of the first column `L7`, and vertex 7 of the second `R7`.
fn split_sides(graph: &mut EdgeList, names: &Names, sizes: [usize; 2]) -> Interner {
    const SIDES: [char; 2] = ['L', 'R'];
    let (mut interner, mut renamed) = (Interner::default(), memory::filled([None; 2], names.len()));
    for ends in graph.edges.iter_mut().ticking() {
        for (side, end) in ends.iter_mut().enumerate() {
            let fresh = || interner.name(format!("{}{}", SIDES[side], names.get(*end)).as_bytes());
            *end = *renamed[*end as usize][side].get_or_insert_with(fresh);
        }
    }
    for (side, size) in sizes.into_iter().enumerate() {
        let mut used = names.numbers().zip(&renamed).filter(|(_, renamed)| renamed[side].is_some());
        if used.all(|(number, _)| number.is_some_and(|number| (1..=size).contains(&(number as usize)))) {
            (1..=size)
                .ticking()
                .for_each(|number| _ = interner.name(format!("{}{number}", SIDES[side]).as_bytes()));
        }
    }
    interner
}
