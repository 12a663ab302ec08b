//! Arcs grouped by vertex, for walks.

use rayon::prelude::*;

use super::EdgeList;
use crate::Lists;

/// Which way the edges of a file are followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Orientation {
    /// From the first end to the second.
    Forwards,
    /// From the second end to the first.
    Backwards,
    /// Both ways. A loop is one way to go, not two.
    BothWays,
}

impl Orientation {
    /// The orientation under which each arc points the other way.
    pub fn reversed(self) -> Self {
        match self {
            Self::Forwards => Self::Backwards,
            Self::Backwards => Self::Forwards,
            Self::BothWays => self,
        }
    }
}

/// A directed graph without repeated arcs.
#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    /// The heads of each vertex's arcs, in rising order.
    pub arcs: Lists<u32>,
    /// The positive weight of each arc, in the same order; `None` if they all weigh the same.
    pub weights: Option<Vec<f64>>,
    /// Whether every arc is known to have a twin of the same weight that runs the other way.
    pub symmetric: bool,
    /// How many edges of the file repeated an earlier one.
    pub merged: usize,
    /// How many vertices have a loop.
    pub loops: usize,
}

impl Network {
    /// The arcs of `file`. Repeated edges are one arc, with the sum of their weights. Edges of weight 0 are none.
    pub fn new(file: &EdgeList, orientation: Orientation) -> Self {
        let symmetric = orientation == Orientation::BothWays;
        // Mirroring a file that lists both directions itself would double every weight but those of loops.
        let mirrored = symmetric && !file.is_listed_both_ways();
        let (tail, vertices) = (usize::from(orientation == Orientation::Backwards), file.names.len());
        let ends = file.edges.iter().map(|ends| (ends[tail], ends[1 - tail]));
        let (arcs, weights) = match &file.weights {
            None => {
                let mirrors = ends.clone().take_while(|_| mirrored).filter(|(from, to)| from != to);
                let mut arcs = Lists::from_pairs(vertices, ends.chain(mirrors.map(|(from, to)| (to, from))));
                merge_repeats(&mut arcs, |list| list.sort_unstable(), |kept, next| *kept == next);
                (arcs, None)
            }
            Some(weights) => {
                let weighed = ends.zip(weights.iter().copied()).filter(|&(_, weight)| weight > 0.0);
                let mirrors = weighed.clone().take_while(|_| mirrored).filter(|((from, to), _)| from != to);
                let all = weighed.chain(mirrors.map(|((from, to), weight)| ((to, from), weight)));
                let mut arcs =
                    Lists::from_pairs(vertices, all.map(|((from, to), weight)| (from, (to, weight))));
                // By weight too, so that the sums do not depend on how the sort treats ties.
                let sort =
                    |list: &mut [(u32, f64)]| list.sort_unstable_by_key(|arc| (arc.0, arc.1.to_bits()));
                merge_repeats(&mut arcs, sort, |kept, next| {
                    kept.1 += if kept.0 == next.0 { next.1 } else { 0.0 };
                    kept.0 == next.0
                });
                let (items, weights) = arcs.items.into_iter().unzip();
                (Lists { items, bounds: arcs.bounds }, Some(weights))
            }
        };
        let has_loop = |&vertex: &usize| arcs[vertex].binary_search(&(vertex as u32)).is_ok();
        let loops = (0..vertices).into_par_iter().with_min_len(1 << 14).filter(has_loop).count();
        let mut network = Self { arcs, weights, symmetric, merged: 0, loops };
        let weightless = file.weights.iter().flatten().filter(|&&weight| weight == 0.0).count();
        let in_file = file.edges.len() - weightless;
        network.merged = in_file - if mirrored { network.edges() } else { network.arcs.items.len() };
        network
    }

    /// How many vertices it has.
    pub fn vertices(&self) -> usize {
        self.arcs.len()
    }

    /// How many arcs it has; twins count once if it is symmetric.
    pub fn edges(&self) -> usize {
        if self.symmetric { (self.arcs.items.len() + self.loops) / 2 } else { self.arcs.items.len() }
    }
}

/// Sorts each list, and drops the items that `absorb` takes into the one before.
fn merge_repeats<T: Copy + Send>(
    lists: &mut Lists<T>,
    sort: impl Fn(&mut [T]) + Sync,
    absorb: impl Fn(&mut T, T) -> bool,
) {
    for_each_list(&lists.bounds, &mut lists.items, &sort);
    lists.edit(|list| {
        let mut last = 0;
        for index in 1..list.len() {
            let next = list[index];
            if !absorb(&mut list[last], next) {
                last += 1;
                list[last] = next;
            }
        }
        Some(list.len().min(last + 1))
    });
}

fn for_each_list<T: Send>(bounds: &[u32], items: &mut [T], visit: &(impl Fn(&mut [T]) + Sync)) {
    let place = |bound: u32| (bound - bounds[0]) as usize;
    if items.len() < 1 << 14 || bounds.len() == 2 {
        return bounds.windows(2).for_each(|list| visit(&mut items[place(list[0])..place(list[1])]));
    }
    let middle = bounds.len() / 2;
    let (left, right) = items.split_at_mut(place(bounds[middle]));
    rayon::join(
        || for_each_list(&bounds[..=middle], left, visit),
        || for_each_list(&bounds[middle..], right, visit),
    );
}
