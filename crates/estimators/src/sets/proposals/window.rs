//! The undecided vertices that matter most to one step, and the exact sum over their independent sets.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use montecount_blocks::interrupt;
use montecount_rng_streams::math::exp;

use super::frontier::{Frontier, UNTOUCHED};
use super::fugacities::guiding;
use super::messages::{LaterSums, propagate};

/// Probabilities are whole multiples of the reciprocal of this.
pub(super) const SCALE: f64 = 65536.0;
/// How many neighbours of a member are considered for a window.
const MAX_SCANNED: usize = 256;
/// Messages keep this many bits, so that the windows inside a lattice come out exactly alike.
const MESSAGE_BITS: u32 = 12;

/// A vertex of a window.
#[derive(Clone, Copy)]
struct Member {
    /// The members that it conflicts with, as a bit mask.
    conflicts: usize,
    /// Its fugacity, given all that is outside the window.
    fugacity: f64,
}

pub(super) struct Window {
    /// The slots of the members whose flags are read.
    pub slots: Vec<u32>,
    /// The inner members, then the flagged ones, and last the vertex of the step.
    members: Vec<Member>,
}

/// Finds the window of any step.
pub(super) struct WindowFinder<'a> {
    frontier: &'a Frontier,
    fugacities: &'a [f64],
    half: usize,
    /// For each arc, −ln of the probability that its head is empty, were the arc not there.
    messages: Vec<f64>,
    later_sums: LaterSums,
}

impl<'a> WindowFinder<'a> {
    /// A window has up to `half` flagged members, and as many inner ones.
    pub fn new(frontier: &'a Frontier, fugacities: &'a [f64], half: usize) -> Self {
        let graph = &frontier.graph;
        let mut messages = propagate(graph, |vertex, _, sum| {
            libm::log1p(guiding(fugacities[vertex]) * exp(-sum.min(500.0)))
        });
        let unit = 1u64 << (f64::MANTISSA_DIGITS - MESSAGE_BITS);
        for message in &mut messages {
            *message = f64::from_bits((message.to_bits() + unit / 2) & !(unit - 1));
        }
        let later_sums = LaterSums::new(graph, &messages);
        Self { frontier, fugacities, half, messages, later_sums }
    }

    /// Grows the window from the vertex of `step`, by the neighbour with the most influence each time.
    pub fn window(&self, step: u32) -> Window {
        let (mut flagged, mut inner) = (Vec::with_capacity(self.half), Vec::with_capacity(2 * self.half + 1));
        let mut candidates: Vec<(f64, u32)> = Vec::with_capacity(8 * self.half);
        let (mut newest, mut influence) = (step, 1.0);
        while flagged.len() < self.half || inner.len() < self.half {
            for arc in self.frontier.arcs_from(newest, step + 1).take(MAX_SCANNED) {
                let (head, message) = (self.frontier.head(arc), self.messages[arc]);
                if !flagged.contains(&head) && !inner.contains(&head) {
                    candidates.push((influence * message / (1.0 + message), head));
                }
            }
            interrupt::tick(candidates.len() / 8);
            // The bits of numbers that are not negative are ordered as the numbers are.
            let Some(&best) = candidates.iter().max_by_key(|candidate| candidate.0.to_bits()) else { break };
            (influence, newest) = best;
            candidates.retain(|candidate| candidate.1 != newest);
            if self.frontier.slot(newest, step) != UNTOUCHED && flagged.len() < self.half {
                flagged.push(newest);
            } else if inner.len() < self.half {
                inner.push(newest);
            } else {
                break;
            }
        }
        let (first_flagged, mut vertices) = (inner.len(), inner);
        vertices.extend(flagged.iter().chain([&step]));
        // A flag tells what the decided neighbours did, so their messages no longer count.
        let member =
            |(place, &vertex)| self.member(vertex, &vertices, if place < first_flagged { 0 } else { step });
        Window {
            slots: flagged.iter().map(|&vertex| self.frontier.slot(vertex, step)).collect(),
            members: vertices.iter().enumerate().map(member).collect(),
        }
    }

    /// Neighbours outside `members` act on `vertex` by their messages, if they are `first` or later.
    fn member(&self, vertex: u32, members: &[u32], first: u32) -> Member {
        let arcs = self.frontier.arcs_from(vertex, first);
        let heads = &self.frontier.graph.adjacency().items()[arcs.clone()];
        let (mut conflicts, mut outside) = (0, self.later_sums.of(arcs.clone()));
        let mut link = |bit: usize, place: usize| {
            conflicts |= 1 << bit;
            outside -= self.messages[arcs.start + place];
        };
        if heads.len() < members.len() {
            for (place, head) in heads.iter().enumerate() {
                members.iter().position(|member| member == head).inspect(|&bit| link(bit, place));
            }
        } else {
            for (bit, member) in members.iter().enumerate() {
                heads.binary_search(member).ok().inspect(|&place| link(bit, place));
            }
        }
        let fugacity = guiding(self.fugacities[vertex as usize]) * exp(-outside.clamp(0.0, 500.0));
        Member { conflicts, fugacity }
    }
}

impl Window {
    /// Windows with the same key can share a table. A collision of the hashes would only make the proposal worse.
    pub fn key(&self) -> (usize, u64) {
        let mix = |hash: u64, member: &Member| {
            FixedState::default().hash_one((hash, member.conflicts as u64, member.fugacity.to_bits()))
        };
        (self.slots.len(), self.members.iter().fold(0, mix))
    }

    /// The probability that the vertex of the step is occupied, for each set of blocked flagged members.
    pub fn table(&self) -> Vec<u16> {
        let (flagged, own) = (self.slots.len(), self.members[self.members.len() - 1]);
        let inner = self.members.len() - 1 - flagged;
        interrupt::tick(flagged << flagged);
        // The total weight of the independent sets within each subset of the inner members.
        let mut within = vec![1.0; 1 << inner];
        for (bit, member) in self.members[..inner].iter().enumerate() {
            for subset in 0..1 << bit {
                within[1 << bit | subset] =
                    within[subset] + member.fugacity * within[subset & !member.conflicts];
            }
        }
        // The weight of each set of occupied flagged members, and the members that it blocks.
        let mut sets = vec![(1.0, 0); 1 << flagged];
        for (bit, member) in self.members[inner..][..flagged].iter().enumerate() {
            for set in 0..1 << bit {
                let (weight, blocked) = sets[set];
                let is_independent = set << inner & member.conflicts == 0;
                sets[1 << bit | set] =
                    (if is_independent { weight * member.fugacity } else { 0.0 }, blocked | member.conflicts);
            }
        }
        let completions = |blocked: usize| within[!blocked & (within.len() - 1)];
        let mut totals = Vec::from_iter(sets.iter().enumerate().map(|(set, &(weight, blocked))| {
            let is_free = set << inner & own.conflicts == 0;
            let occupied = if is_free { own.fugacity * completions(blocked | own.conflicts) } else { 0.0 };
            [weight * completions(blocked), weight * occupied]
        }));
        // Sum over the subsets of each set of free members.
        for half in (0..flagged).map(|bit| 1 << bit) {
            for (without, with) in totals.chunks_exact_mut(2 * half).map(|chunk| chunk.split_at_mut(half)) {
                with.iter_mut()
                    .zip(without)
                    .for_each(|(sum, other)| *sum = [sum[0] + other[0], sum[1] + other[1]]);
            }
        }
        let threshold =
            |[empty, occupied]: &[f64; 2]| ((SCALE * occupied / (empty + occupied) + 0.5) as u16).max(1);
        totals.iter().rev().map(threshold).collect()
    }
}
