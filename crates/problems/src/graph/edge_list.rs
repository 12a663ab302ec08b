use std::io::{self, Write};

use montecount_blocks::interrupt::Ticking;
use montecount_blocks::memory;
use xxhash_rust::xxh3::Xxh3Default;

use super::{MAX_EDGES, Names, header};
use crate::text::{Line, decimal, digits, parse, underflows};
use crate::{InputError, hash_all};

/// Whether an edge may weigh this much. Sums of such weights stay finite.
pub fn is_weight(weight: f64) -> bool {
    (0.0..=1e290).contains(&weight)
}

/// The weight that a file writes as `word`.
#[inline]
pub(super) fn weight_of(word: &[u8]) -> Option<f64> {
    decimal(word).filter(|&weight| is_weight(weight) && !underflows(word, weight))
}

/// What a format says of the direction of its edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Each edge goes from its first end to its second.
    Directed,
    /// Each edge goes both ways.
    Undirected,
    /// The format does not say.
    Unstated,
}

/// A graph as its file gives it, with repeated edges and loops.
#[derive(Clone, Debug, PartialEq)]
pub struct EdgeList {
    /// The vertices.
    pub names: Names,
    /// The ends of each edge, as indices into `names`.
    pub edges: Vec<[u32; 2]>,
    /// The weight of each edge, if there are weights and they were asked for.
    pub weights: Option<Vec<f64>>,
    /// Whether the input has weights that were not asked for.
    pub ignores_weights: bool,
    /// Whether edges have a direction, by the format's definition.
    pub direction: Direction,
    /// What an edge list says of its direction, in a comment or a column. A user may overrule this.
    pub stated_direction: Direction,
    /// The format, in words.
    pub format: String,
}

impl EdgeList {
    /// The vertices 1 to `vertices`, and no edges yet.
    pub fn numbered(vertices: usize, direction: Direction, format: &str) -> Self {
        Self {
            names: Names::counted(vertices),
            edges: Vec::new(),
            weights: None,
            ignores_weights: false,
            direction,
            stated_direction: Direction::Unstated,
            format: format.into(),
        }
    }

    /// The index of the vertex that a format with numbered vertices writes as `word`.
    pub(super) fn vertex(&self, line: &Line, word: Option<&[u8]>) -> Result<u32, InputError> {
        let known = |number: &u64| (1..=self.names.len() as u64).contains(number);
        let error = || line.expected(&format!("a vertex from 1 to {}", self.names.len()), word);
        Ok(word.and_then(|word| digits(word).or_else(|| parse(word))).filter(known).ok_or_else(error)? as u32
            - 1)
    }

    /// Adds an edge, with the weight `word` if this list keeps weights.
    pub(super) fn push(
        &mut self,
        line: &Line,
        ends: [u32; 2],
        word: Option<&[u8]>,
    ) -> Result<(), InputError> {
        if self.edges.len() >= MAX_EDGES {
            return Err(line.error(format!("there are more edges than the limit of {MAX_EDGES}")));
        }
        self.reserve(1);
        if let Some(weights) = &mut self.weights {
            let expected = || line.expected("a weight of 0, or from 1e-308 to 1e290", word);
            weights.push(word.and_then(weight_of).ok_or_else(expected)?);
        }
        self.edges.push(ends);
        Ok(())
    }

    /// Makes room for more edges.
    #[inline]
    pub(super) fn reserve(&mut self, edges: usize) {
        memory::reserve(&mut self.edges, edges);
        if let Some(weights) = &mut self.weights {
            memory::reserve(weights, edges);
        }
    }

    /// Whether each edge is matched by one of its weight that runs the other way, as far as a 64-bit hash can
    /// tell.
    pub fn is_listed_both_ways(&self) -> bool {
        let balance = |sum: u64, (edge, &[u, v]): (usize, &[u32; 2])| {
            let weight = self.weights.as_ref().map_or(0, |weights| weights[edge].to_bits());
            let hash = |ends: [u32; 2]| {
                xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(&[bytemuck::cast(ends), weight]))
            };
            sum.wrapping_add(hash([u, v])).wrapping_sub(hash([v, u]))
        };
        self.edges.iter().enumerate().ticking().fold(0, balance) == 0
    }

    /// Refuses a cross table with margins, whose last entry is in the row and the column of the sums.
    ///
    /// # Errors
    /// If the last edge is a loop at a vertex that has a name such as `Total`, or whose row and column each weigh as
    /// much as all other entries. The error names `input`.
    pub fn check_for_margins(&self, input: &str) -> Result<(), InputError> {
        let Some(&[corner, _]) = self.edges.last().filter(|[from, to]| from == to) else { return Ok(()) };
        // The corner, the rest of its row, the rest of its column, and all other entries.
        let mut sums = [0.0; 4];
        for (ends, weight) in self.edges.iter().ticking().zip(self.weights.iter().flatten()) {
            sums[2 * usize::from(ends[0] != corner) + usize::from(ends[1] != corner)] += weight;
        }
        let are_equal = sums.iter().all(|sum| (sum - sums[0]).abs() < 1e-6 * sums[0]);
        let name = self.names.get(corner);
        let is_word = name.chars().filter(|letter| letter.is_alphabetic()).count() > 2;
        if header::is_total(name.as_bytes()) || are_equal && is_word && self.names.len() > 2 {
            let cause = format!("the row and the column `{name}` seem to hold sums; leave them out");
            return Err(InputError::new(input, cause));
        }
        Ok(())
    }

    /// A hash of the vertices, edges and weights, whatever file they came from.
    pub fn digest(&self) -> u128 {
        let mut hasher = Xxh3Default::new();
        hasher.update(bytemuck::cast_slice(&[
            self.names.len() as u64,
            self.edges.len() as u64,
            self.direction as u64,
        ]));
        self.names.hash(&mut hasher);
        hash_all(&mut hasher, &self.edges);
        hash_all(&mut hasher, self.weights.as_deref().unwrap_or_default());
        hasher.digest128()
    }

    /// Writes a built-in graph: as DIMACS if it is undirected, and otherwise as an edge list.
    pub(crate) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let undirected = self.direction == Direction::Undirected;
        if undirected {
            writeln!(out, "p edge {} {}", self.names.len(), self.edges.len())?;
        }
        let mut row = Vec::new();
        for &[from, to] in &self.edges {
            row.clear();
            row.extend_from_slice(if undirected { b"e " } else { b"" });
            self.names.write(from, &mut row);
            row.push(b' ');
            self.names.write(to, &mut row);
            row.push(b'\n');
            out.write_all(&row)?;
        }
        Ok(())
    }
}
