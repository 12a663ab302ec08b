//! Proposes matchings. Each free vertex picks a later partner or none, with odds from the tree of self-avoiding walks
//! that start at it (Godsil's recursion), cut off where a branch has little influence.

use std::ops::Range;

use montecount_blocks::interrupt::{self, Ticking};
use montecount_blocks::memory;
use montecount_chains::Fugacities;
use montecount_methods::importance::{Driver, LaneBytes, LaneWeights, Proposal};
use montecount_problems::JaggedArray;
use montecount_problems::graph::Graph;
use montecount_rng_streams::simd::vectorized;
use montecount_rng_streams::{LANES, Lanes};
use rayon::prelude::*;

use super::frontier::{Frontier, UNTOUCHED};
use super::fugacities::{bits_per_step, guiding};
use super::messages::{LaterSums, propagate};
use crate::sets::part::SiteIndex;

/// At each level of effort, a branch is followed if its share in the root's odds is at least this.
const MIN_INFLUENCES: [f64; 4] = [0.02, 0.004, 0.001, 0.0003];
const MAX_DEPTH: usize = 8;
/// Probabilities are whole multiples of the reciprocal of this.
const SCALE: i32 = 1 << 23;
/// A step keeps odds for each lane and each partner, and each partner needs a probability above 0.
const MAX_DEGREE: usize = 1 << 17;

type LaneOdds = [f32; LANES];

/// A vertex at the end of a walk. Its odds are λ / (`base` + its children's odds) if it is free, and 0 if not.
#[derive(Clone, Copy)]
struct Node {
    slot: u32,
    /// The λ of the edge from its parent.
    fugacity: f32,
    /// 1, and the typical odds of the branches that are cut off.
    base: f32,
    /// 0 for the partners.
    depth: u8,
    has_children: bool,
    is_first_child: bool,
}

/// The proposal for matchings.
pub struct WalkTreeProposal {
    frontier: Frontier,
    /// The trees of each step's partners, children before their parent.
    trees: JaggedArray<Node>,
    /// The edge that each arc is, as a site of the original graph, and its fugacity.
    sites: Vec<u32>,
    fugacities: Vec<f64>,
    bits_per_step: u32,
}

impl WalkTreeProposal {
    /// Roughly the work of building it, or `None` if there is no such level of `effort`.
    pub fn building_work(graph: &Graph, effort: usize) -> Option<f64> {
        Some(
            400.0 * graph.edge_count() as f64
                + 20.0 * graph.vertices() as f64 / MIN_INFLUENCES.get(effort)?,
        )
    }

    /// `None` if the fugacity or a degree is too extreme.
    pub fn new(graph: &Graph, fugacities: Fugacities, effort: usize) -> Option<Self> {
        if graph.adjacency().iter().any(|neighbours| neighbours.len() > MAX_DEGREE) {
            return None;
        }
        let (frontier, index) = (Frontier::new(graph), SiteIndex::new(graph));
        let mut sites = Vec::with_capacity(2 * graph.edge_count());
        for (neighbours, &vertex) in frontier.graph.adjacency().iter().zip(&frontier.order).ticking() {
            sites.extend(
                neighbours.iter().map(|&other| index.site([vertex, frontier.order[other as usize]]) as u32),
            );
        }
        let fugacities = Vec::from_iter(sites.iter().map(|&site| fugacities.of(site)));
        let bits_per_step = bits_per_step(&fugacities)?;
        let builder = TreeBuilder::new(&frontier, &fugacities, MIN_INFLUENCES[effort]);
        let mut trees = JaggedArray::default();
        for steps in frontier.waves() {
            let wave: Vec<Vec<Node>> = steps.into_par_iter().map(|step| builder.trees(step)).collect();
            wave.into_iter().for_each(|nodes| trees.push_checked(nodes));
        }
        Some(Self { frontier, trees, sites, fugacities, bits_per_step })
    }

    /// Puts the odds of each partner of `step` into `partners`, and returns 1 plus their sum.
    #[inline(always)]
    fn odds(
        &self,
        step: usize,
        flags: &[LaneBytes],
        sums: &mut [LaneOdds; MAX_DEPTH + 1],
        partners: &mut Vec<LaneOdds>,
    ) -> LaneOdds {
        let mut total = [1.0; LANES];
        partners.clear();
        for node in &self.trees[step] {
            let (depth, mut odds) = (usize::from(node.depth), [node.fugacity / node.base; LANES]);
            if node.has_children {
                odds.iter_mut()
                    .zip(&sums[depth + 1])
                    .for_each(|(odds, sum)| *odds = node.fugacity / (node.base + sum));
            }
            for (odds, &flag) in odds.iter_mut().zip(&flags[node.slot as usize]) {
                *odds = if flag == 0 { *odds } else { 0.0 };
            }
            if depth == 0 {
                total.iter_mut().zip(&odds).for_each(|(total, odds)| *total += odds);
                partners.push(odds);
            } else if node.is_first_child {
                sums[depth] = odds;
            } else {
                sums[depth].iter_mut().zip(&odds).for_each(|(sum, odds)| *sum += odds);
            }
        }
        total
    }

    /// Takes `steps`. Without a driver, every vertex picks no partner.
    fn decide(
        &self,
        steps: Range<usize>,
        flags: &mut [LaneBytes],
        mut driver: Option<&mut Driver>,
        weights: &mut LaneWeights,
    ) {
        let (mut sums, mut partners, mut words) =
            ([[0.0; LANES]; MAX_DEPTH + 1], Vec::new(), [u64::MAX; LANES / 2]);
        let mut forced = Lanes::NONE;
        driver.iter().flat_map(|driver| driver.forced).for_each(|&lane| forced.set(lane, true));
        vectorized(
            #[inline(always)]
            || {
                for step in steps {
                    let matched =
                        std::mem::replace(&mut flags[self.frontier.own_slot(step as u32)], [0; LANES]);
                    let arcs = self.frontier.arcs_from(step as u32, step as u32);
                    if arcs.is_empty() {
                        continue;
                    }
                    let mut scales = self.odds(step, flags, &mut sums, &mut partners);
                    // The margin covers the rounding of the sum, so that picking nobody keeps a probability above 0.
                    let room = (SCALE - 4 * arcs.len() as i32 - 8) as f32;
                    scales.iter_mut().for_each(|scale| *scale = room / *scale);
                    if let Some(driver) = &mut driver {
                        driver.stream.fill(&mut words);
                    }
                    let mut picks: [i32; LANES] = bytemuck::cast(words.map(u64::to_le));
                    picks.iter_mut().for_each(|pick| *pick = i32::from_le(*pick) & (SCALE - 1));
                    forced.for_each(|lane| picks[lane] = SCALE - 1);
                    // Each partner owns the next `share` values of the pick, and nobody owns the last ones.
                    let (mut owned, mut factors) = ([0i32; LANES], [0.0; LANES]);
                    for (arc, odds) in arcs.zip(&partners) {
                        if let Some(driver) = driver.as_ref().filter(|_| forced.any()) {
                            (driver.reference[self.sites[arc] as usize] & forced)
                                .for_each(|lane| picks[lane] = owned[lane]);
                        }
                        let taken = &mut flags[self.frontier.own_slot(self.frontier.head(arc))];
                        let per_share = 1.0 / (f64::from(SCALE) * self.fugacities[arc]);
                        for lane in 0..LANES {
                            let is_possible = matched[lane] | taken[lane] == 0;
                            let share =
                                if is_possible { 1 + nearest_whole(odds[lane] * scales[lane]) } else { 0 };
                            let is_chosen = (picks[lane].wrapping_sub(owned[lane]) as u32) < share as u32;
                            factors[lane] += f64::from(if is_chosen { share } else { 0 }) * per_share;
                            taken[lane] |= u8::from(is_chosen);
                            owned[lane] += share;
                        }
                    }
                    let reciprocals = weights.reciprocals(self.bits_per_step);
                    for lane in 0..LANES {
                        let unmatched = f64::from(SCALE - owned[lane]) / f64::from(SCALE);
                        reciprocals[lane] *= if factors[lane] > 0.0 { factors[lane] } else { unmatched };
                    }
                }
            },
        );
    }
}

/// Rounds a number from 0 to 2^23. Unlike a cast, which must saturate, this becomes vector instructions.
#[inline(always)]
fn nearest_whole(value: f32) -> i32 {
    ((value + SCALE as f32).to_bits() - (SCALE as f32).to_bits()) as i32
}

impl Proposal for WalkTreeProposal {
    fn steps(&self) -> usize {
        self.trees.len()
    }

    fn memory(&self) -> usize {
        self.frontier.slot_count
    }

    fn work(&self) -> f64 {
        450.0 * self.steps() as f64 + 50.0 * self.sites.len() as f64 + 50.0 * self.trees.items().len() as f64
    }

    fn look_ahead_share(&self) -> f64 {
        self.frontier.horizon_share()
    }

    fn advance(
        &self,
        steps: Range<usize>,
        memory: &mut [LaneBytes],
        driver: &mut Driver,
        weights: &mut LaneWeights,
    ) {
        self.decide(steps, memory, Some(driver), weights);
    }

    /// The empty completion has weight 1, so the reciprocal of its probability estimates the total.
    fn look_ahead(&self, step: usize, memory: &mut [LaneBytes], weights: &mut LaneWeights) {
        self.decide(self.frontier.horizon(step), memory, None, weights);
    }
}

/// The trees of one step, as they grow.
struct Growth {
    step: u32,
    walk: Vec<u32>,
    nodes: Vec<Node>,
}

/// Builds the trees of any step.
struct TreeBuilder<'a> {
    frontier: &'a Frontier,
    fugacities: &'a [f64],
    min_influence: f64,
    /// For each arc, the typical odds of its head, were the arc not there.
    messages: Vec<f64>,
    /// The arcs of each vertex, by falling message.
    strongest: JaggedArray<u32>,
    later_sums: LaterSums,
}

impl<'a> TreeBuilder<'a> {
    fn new(frontier: &'a Frontier, fugacities: &'a [f64], min_influence: f64) -> Self {
        let adjacency = frontier.graph.adjacency();
        let messages = propagate(&frontier.graph, |_, arc, sum| guiding(fugacities[arc]) / (1.0 + sum));
        let arcs = (0..adjacency.len()).map(|vertex| adjacency.range(vertex));
        let later_sums = LaterSums::new(&frontier.graph, &messages);
        let mut strongest: JaggedArray<u32> = arcs.map(|arcs| arcs.start as u32..arcs.end as u32).collect();
        strongest.edit(|arcs| {
            arcs.sort_by(|&a, &b| messages[b as usize].total_cmp(&messages[a as usize]));
            Some(arcs.len())
        });
        Self { frontier, fugacities, min_influence, messages, strongest, later_sums }
    }

    fn trees(&self, step: u32) -> Vec<Node> {
        let (arcs, mut growth) =
            (self.frontier.arcs_from(step, step), Growth { step, walk: Vec::new(), nodes: Vec::new() });
        let total = 1.0 + self.later_sums.of(arcs.clone());
        for arc in arcs {
            // The errors of many partners are independent, so each matters by the root of its probability.
            let node = self.grow(arc, (self.messages[arc] / total).sqrt() * 0.5, &mut growth);
            growth.nodes.push(node);
        }
        growth.nodes
    }

    /// Lists the descendants of the vertex at the end of `last_arc`, and returns its own node.
    fn grow(&self, last_arc: usize, influence: f64, growth: &mut Growth) -> Node {
        let step = growth.step;
        let (vertex, fugacity) = (self.frontier.head(last_arc), guiding(self.fugacities[last_arc]) as f32);
        let (depth, mut has_children) = (growth.walk.len(), false);
        let mut base = 1.0 + self.later_sums.of(self.frontier.arcs_from(vertex, step + 1));
        for &earlier in &growth.walk {
            let arcs = self.frontier.arcs_from(vertex, earlier);
            base -= arcs
                .take(1)
                .filter(|&arc| self.frontier.head(arc) == earlier)
                .map(|arc| self.messages[arc])
                .sum::<f64>();
        }
        let influence_per_odds = influence / base.max(1.0);
        growth.walk.push(vertex);
        for place in self.strongest.range(vertex as usize) {
            interrupt::tick(1);
            let arc = self.strongest.items()[place] as usize;
            let (next, message) = (self.frontier.head(arc), self.messages[arc]);
            if influence_per_odds * message < self.min_influence || depth + 1 == MAX_DEPTH {
                break;
            }
            if next > step && !growth.walk.contains(&next) {
                let child = self.grow(arc, influence_per_odds * message, growth);
                base -= message;
                if child.slot == UNTOUCHED && !child.has_children {
                    // No decision can change this branch.
                    base += f64::from(child.fugacity / child.base);
                } else {
                    memory::reserve(&mut growth.nodes, 1);
                    growth.nodes.push(Node { is_first_child: !has_children, ..child });
                    has_children = true;
                }
            }
        }
        growth.walk.pop();
        let slot = self.frontier.slot(vertex, step);
        Node {
            slot,
            fugacity,
            base: base.max(1.0) as f32,
            depth: depth as u8,
            has_children,
            is_first_child: false,
        }
    }
}
