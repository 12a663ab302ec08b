//! Proposes independent sets. A vertex is decided from an exact sum over a window of the undecided vertices around
//! it, tabulated for each way in which earlier decisions can have blocked them.

use std::ops::Range;

use foldhash::HashMap;
use montecount_blocks::memory;
use montecount_chains::Fugacities;
use montecount_methods::importance::{Driver, LaneBytes, LaneWeights, Proposal};
use montecount_problems::JaggedArray;
use montecount_problems::graph::Graph;
use montecount_rng_streams::LANES;
use montecount_rng_streams::simd::vectorized;
use rayon::prelude::*;

use super::frontier::Frontier;
use super::fugacities::bits_per_step;
use super::window::{SCALE, Window, WindowFinder};

/// At each level of effort, a window has up to this many vertices whose flags are read, and as many others.
const HALF_WINDOWS: [usize; 4] = [6, 8, 10, 12];
/// The entries that all tables together may have.
const MAX_ENTRIES: usize = 1 << 28;

/// The proposal for independent sets.
pub struct WindowProposal {
    frontier: Frontier,
    /// The slots whose flags make up the index into each step's table, lowest bit first.
    read: JaggedArray<u32>,
    table_starts: Vec<u32>,
    /// The probability that the vertex is occupied if it is free, from 1 to 65,535 in 65,536.
    tables: Vec<u16>,
    table_count: usize,
    /// The fugacity of the vertex of each step.
    fugacities: Vec<f64>,
    bits_per_step: u32,
}

impl WindowProposal {
    /// Roughly the work of building it, or `None` if there is no such level of `effort` for this graph. The
    /// `previous` level shows how many tables will be shared.
    pub fn building_work(graph: &Graph, effort: usize, previous: Option<&Self>) -> Option<f64> {
        let half = *HALF_WINDOWS.get(effort)?;
        let tables = previous.map_or(graph.vertices(), |previous| previous.table_count);
        let finding = 250 * half * graph.vertices() + 400 * graph.edge_count();
        (effort == 0 || tables << half <= MAX_ENTRIES).then(|| (20 * (tables << half) + finding) as f64)
    }

    /// `None` if the fugacity is too extreme, or the tables too large. It uses the current pool of threads.
    pub fn new(graph: &Graph, fugacities: Fugacities, effort: usize) -> Option<Self> {
        let frontier = Frontier::new(graph);
        let fugacities = Vec::from_iter(frontier.order.iter().map(|&vertex| fugacities.of(vertex)));
        let bits_per_step = bits_per_step(&fugacities)?;
        let finder = WindowFinder::new(&frontier, &fugacities, HALF_WINDOWS[effort]);
        let (mut read, mut table_starts) = (JaggedArray::default(), Vec::new());
        // A lattice has few distinct tables, which then stay in the cache.
        let (mut tables, mut starts, mut entries) = (Vec::new(), HashMap::default(), 0);
        for steps in frontier.waves() {
            let windows: Vec<Window> = steps.into_par_iter().map(|step| finder.window(step)).collect();
            let mut fresh = Vec::new();
            for window in &windows {
                read.push_checked(window.slots.iter().copied());
                let start = *starts.entry(window.key()).or_insert_with(|| {
                    fresh.push(window);
                    entries += 1 << window.slots.len();
                    entries - (1 << window.slots.len())
                });
                table_starts.push(u32::try_from(start).ok()?);
            }
            if effort > 0 && entries > MAX_ENTRIES {
                return None;
            }
            let added = entries - tables.len();
            memory::reserve(&mut tables, added);
            tables.extend(fresh.into_par_iter().map(Window::table).collect::<Vec<_>>().into_iter().flatten());
        }
        Some(Self {
            frontier,
            read,
            table_starts,
            tables,
            table_count: starts.len(),
            fugacities,
            bits_per_step,
        })
    }

    /// Takes `steps`. Without a driver, every vertex is left empty.
    fn decide(
        &self,
        steps: Range<usize>,
        flags: &mut [LaneBytes],
        mut driver: Option<&mut Driver>,
        weights: &mut LaneWeights,
    ) {
        let mut words = [u64::MAX; LANES / 4];
        vectorized(
            #[inline(always)]
            || {
                for step in steps {
                    let thresholds = self.thresholds(step, flags);
                    if let Some(driver) = &mut driver {
                        driver.stream.fill(&mut words);
                    }
                    let mut picks: [u16; LANES] = bytemuck::cast(words.map(u64::to_le));
                    picks.iter_mut().for_each(|pick| *pick = u16::from_le(*pick));
                    if let Some(driver) = driver.as_ref().filter(|driver| !driver.forced.is_empty()) {
                        let reference = &driver.reference[self.frontier.order[step] as usize];
                        for &lane in driver.forced {
                            picks[lane] = if reference.get(lane) { 0 } else { u16::MAX };
                        }
                    }
                    let (reciprocals, mut occupied) = (weights.reciprocals(self.bits_per_step), [0u8; LANES]);
                    let occupied_factor = 1.0 / (SCALE * self.fugacities[step]);
                    for lane in 0..LANES {
                        let (threshold, is_occupied) =
                            (f64::from(thresholds[lane]), picks[lane] < thresholds[lane]);
                        reciprocals[lane] *=
                            if is_occupied { threshold * occupied_factor } else { 1.0 - threshold / SCALE };
                        occupied[lane] = if is_occupied { u8::MAX } else { 0 };
                    }
                    for arc in self.frontier.arcs_from(step as u32, step as u32) {
                        let blocked = &mut flags[self.frontier.own_slot(self.frontier.head(arc))];
                        blocked.iter_mut().zip(&occupied).for_each(|(flag, &occupied)| *flag |= occupied);
                    }
                }
            },
        );
    }

    /// Each lane's probability of occupying the vertex of `step`, whose flag this clears.
    #[inline(always)]
    fn thresholds(&self, step: usize, flags: &mut [LaneBytes]) -> [u16; LANES] {
        let mut thresholds = [0u16; LANES];
        for (bit, &slot) in self.read[step].iter().enumerate() {
            for (index, &flag) in thresholds.iter_mut().zip(&flags[slot as usize]) {
                *index |= i16::from(flag as i8) as u16 & 1 << bit;
            }
        }
        let table = &self.tables[self.table_starts[step] as usize..];
        thresholds.iter_mut().for_each(|index| *index = table[usize::from(*index)]);
        for (threshold, flag) in thresholds.iter_mut().zip(&mut flags[self.frontier.own_slot(step as u32)]) {
            *threshold &= !(i16::from(std::mem::take(flag) as i8) as u16);
        }
        thresholds
    }
}

impl Proposal for WindowProposal {
    fn steps(&self) -> usize {
        self.table_starts.len()
    }

    fn memory(&self) -> usize {
        self.frontier.slot_count
    }

    fn work(&self) -> f64 {
        500.0 * self.steps() as f64
            + 8.0 * (self.read.items().len() + self.frontier.graph.edge_count()) as f64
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
