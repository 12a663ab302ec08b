//! Orders in which to eliminate vertices, and the trees that they make.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashSet;
use montecount_blocks::interrupt::{self, Ticking};
use montecount_blocks::memory;
use montecount_problems::JaggedArray;
use montecount_problems::graph::Graph;

/// Wider bags are out of reach, unless the graph is so dense that their order hardly matters.
const MAX_BAG_SIZE: usize = 48;
const NONE: u32 = u32::MAX;

/// An elimination tree, with vertices renumbered so that each subtree is a run that ends at its root.
/// Every edge joins a vertex to one of its ancestors.
pub(super) struct Tree {
    /// The original number of each vertex.
    pub vertices: Vec<u32>,
    pub graph: Graph,
    pub children: JaggedArray<u32>,
}

impl Tree {
    /// The tree of a connected graph whose vertices are eliminated in this order.
    pub fn new(graph: &Graph, order: &[u32]) -> Self {
        let count = order.len();
        memory::require::<[u32; 7]>(count);
        let (mut parents, mut tops, mut sizes) = (vec![NONE; count], vec![NONE; count], vec![1; count]);
        let mut eliminated = vec![false; count];
        for &vertex in order {
            interrupt::tick(1 + graph.neighbours(vertex).len());
            for mut below in
                graph.neighbours(vertex).iter().copied().filter(|&other| eliminated[other as usize])
            {
                while below != vertex {
                    let top = std::mem::replace(&mut tops[below as usize], vertex);
                    if top == NONE {
                        parents[below as usize] = vertex;
                        sizes[vertex as usize] += sizes[below as usize];
                        break;
                    }
                    below = top;
                }
            }
            eliminated[vertex as usize] = true;
        }
        // Each child takes the end of the room that is left in its parent's run.
        let (mut places, mut room_ends, mut vertices) = (vec![0; count], tops, vec![0; count]);
        for &vertex in order.iter().rev().ticking() {
            let end = room_ends
                .get_mut(parents[vertex as usize] as usize)
                .map_or(count as u32, |end| std::mem::replace(end, *end - sizes[vertex as usize]));
            (places[vertex as usize], room_ends[vertex as usize], vertices[end as usize - 1]) =
                (end - 1, end - 1, vertex);
        }
        let links = vertices
            .iter()
            .zip(0..)
            .filter_map(|(&vertex, place)| Some((*places.get(parents[vertex as usize] as usize)?, place)));
        Self { children: JaggedArray::from_pairs(count, links), graph: graph.induced(&vertices), vertices }
    }

    /// Visits the bag of each vertex: the ancestors that its subtree touches, in rising order. Returns false as
    /// soon as one has more than `width`.
    pub fn visit_bags(&self, width: usize, mut visit: impl FnMut(&[u32])) -> bool {
        let mut stack = Vec::<Vec<u32>>::new();
        for (vertex, children) in (0..).zip(self.children.iter()) {
            let mut touched = stack.split_off(stack.len() - children.len()).concat();
            touched.extend(self.graph.neighbours(vertex));
            interrupt::tick(8 * (1 + touched.len()));
            touched.retain(|&other| other > vertex);
            touched.sort_unstable();
            touched.dedup();
            if touched.len() > width {
                return false;
            }
            visit(&touched);
            stack.push(touched);
        }
        true
    }

    /// A guess at the number of states, from the bags.
    pub fn estimated_states(&self, neighbours_conflict: bool) -> f64 {
        let (mut states, mut marked) = (0.0, vec![false; self.vertices.len()]);
        let is_within_reach = self.visit_bags(MAX_BAG_SIZE, |touched| {
            // Right for a clique, and for ancestors with no edges between them.
            let choices = |&ancestor: &u32| {
                marked[ancestor as usize] = true;
                let neighbours = self.graph.neighbours(ancestor).iter().rev().take(MAX_BAG_SIZE);
                let conflicts = if neighbours_conflict {
                    neighbours.filter(|&&other| marked[other as usize]).count()
                } else {
                    0
                };
                1.0 + 1.0 / (1 + conflicts) as f64
            };
            states += touched.iter().map(choices).product::<f64>();
            touched.iter().for_each(|&ancestor| marked[ancestor as usize] = false);
        });
        if is_within_reach { states } else { f64::INFINITY }
    }
}

/// Whether some subgraph has no degree below `degree`. The treewidth is then at least that.
pub(super) fn has_core(graph: &Graph, degree: usize) -> bool {
    memory::require::<[usize; 2]>(graph.vertices());
    let mut degrees = Vec::from_iter(graph.adjacency().iter().map(<[u32]>::len));
    let mut removed =
        Vec::from_iter((0..graph.vertices() as u32).filter(|&vertex| degrees[vertex as usize] < degree));
    while let Some(vertex) = removed.pop() {
        interrupt::tick(1 + graph.neighbours(vertex).len());
        for &other in graph.neighbours(vertex) {
            removed.extend((degrees[other as usize] == degree).then_some(other));
            degrees[other as usize] -= 1;
        }
    }
    degrees.into_iter().any(|own| own >= degree)
}

/// The graph as elimination fills it in.
struct Filled {
    /// These may still hold eliminated vertices.
    neighbours: Vec<Vec<u32>>,
    degrees: Vec<usize>,
    edges: HashSet<[u32; 2]>,
    eliminated: Vec<bool>,
    work: f64,
}

impl Filled {
    fn living_neighbours(&mut self, vertex: u32) -> Vec<u32> {
        self.neighbours[vertex as usize].retain(|&other| !self.eliminated[other as usize]);
        self.neighbours[vertex as usize].clone()
    }

    /// The edges that eliminating `vertex` would add, less those that it would remove.
    fn growth(&mut self, vertex: u32) -> i64 {
        if self.degrees[vertex as usize] > MAX_BAG_SIZE {
            return i64::MAX;
        }
        let around = self.living_neighbours(vertex);
        interrupt::tick(1 + around.len() * around.len());
        self.work += 60.0 + 5.0 * (around.len() * around.len()) as f64;
        pairs(&around).filter(|pair| !self.edges.contains(pair)).count() as i64 - around.len() as i64
    }
}

fn pairs(vertices: &[u32]) -> impl Iterator<Item = [u32; 2]> {
    vertices
        .iter()
        .enumerate()
        .flat_map(|(index, &u)| vertices[..index].iter().map(move |&v| [u.min(v), u.max(v)]))
}

/// The min-fill heuristic. Eliminates the vertex that adds the fewest edges, for as long as `budget` lasts and bags are at most
/// `widest`. What is left then follows in order of degree.
pub(super) fn min_fill(graph: &Graph, widest: usize, budget: f64) -> Vec<u32> {
    let count = graph.vertices();
    memory::require::<u8>(120 * count + 40 * graph.edge_count());
    let mut edges = HashSet::with_capacity_and_hasher(graph.edge_count(), Default::default());
    edges.extend(graph.edges());
    let mut filled = Filled {
        neighbours: graph
            .adjacency()
            .iter()
            .inspect(|list| interrupt::tick(1 + list.len()))
            .map(<[u32]>::to_vec)
            .collect(),
        degrees: graph.adjacency().iter().map(<[u32]>::len).collect(),
        edges,
        eliminated: vec![false; count],
        work: 0.0,
    };
    let mut scores: Vec<i64> = (0..count as u32).map(|vertex| filled.growth(vertex)).collect();
    let mut queue: BinaryHeap<_> = scores.iter().copied().zip(0u32..).map(Reverse).collect();
    let mut order = Vec::with_capacity(count);
    while let Some(Reverse((score, vertex))) = queue.pop() {
        interrupt::tick(4);
        if filled.eliminated[vertex as usize] || score != scores[vertex as usize] {
            continue;
        } else if filled.degrees[vertex as usize] > widest.min(MAX_BAG_SIZE) || filled.work > budget {
            break;
        }
        let around = filled.living_neighbours(vertex);
        filled.eliminated[vertex as usize] = true;
        order.push(vertex);
        around.iter().for_each(|&other| filled.degrees[other as usize] -= 1);
        for [u, v] in pairs(&around) {
            if !filled.edges.insert([u, v]) {
                continue;
            }
            memory::require::<[u8; 64]>(1);
            // A vertex that sees both ends now has one edge less to add.
            let (near, far) =
                if filled.degrees[u as usize] < filled.degrees[v as usize] { (u, v) } else { (v, u) };
            for &both in filled.neighbours[near as usize].iter().take(4 * MAX_BAG_SIZE) {
                let score = &mut scores[both as usize];
                if !filled.eliminated[both as usize]
                    && *score != i64::MAX
                    && !around.contains(&both)
                    && filled.edges.contains(&[both.min(far), both.max(far)])
                {
                    *score -= 1;
                    queue.push(Reverse((*score, both)));
                }
                filled.work += 10.0;
            }
            for (end, other) in [(u, v), (v, u)] {
                filled.neighbours[end as usize].push(other);
                filled.degrees[end as usize] += 1;
            }
        }
        for other in around {
            scores[other as usize] = filled.growth(other);
            queue.push(Reverse((scores[other as usize], other)));
        }
    }
    let done = order.len();
    order.extend((0..count as u32).filter(|&vertex| !filled.eliminated[vertex as usize]));
    order[done..].sort_by_key(|&vertex| graph.neighbours(vertex).len());
    order
}
