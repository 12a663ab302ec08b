use montecount_blocks::{Block, memory};
use montecount_rng_streams::{LANES, Lanes};
use serde::{Deserialize, Serialize};

use crate::{Bounds, Chain, Kernel};

/// Bounding chains that have not met after this many sweeps are given up, unless the user says otherwise.
const MAX_SWEEPS: u64 = 1 << 14;
/// Counted work between two looks at whether the run is being stopped.
const WORK_BETWEEN_POLLS: f64 = 1e6;

/// How long to wait for bounding chains to meet.
#[derive(Clone, Copy, Debug)]
pub enum CoalescenceLimit {
    /// For as long as they make headway, within a fixed limit.
    Usual,
    /// The same, but for at most this many sweeps.
    UsualWithin(u64),
    /// For this many sweeps.
    Sweeps(u64),
}

/// How replicas reach the stationary distribution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Start {
    /// Exactly, by coupling from the past.
    Exact {
        /// The sweeps of the first try. Any number from 1 is right; a little over the meeting time is
        /// fastest.
        epoch: u64,
    },
    /// Nearly, it is hoped, from starts that lie far apart.
    Scattered {
        /// The sweeps before the first sample.
        burn_in: u64,
    },
}

impl Start {
    /// An exact start for a chain whose bounds met after `coalescence_time` sweeps in a pilot.
    pub fn after_coalescence(coalescence_time: u64) -> Self {
        Self::Exact { epoch: Self::epoch_after(coalescence_time) }
    }

    /// The epoch of that start.
    pub fn epoch_after(coalescence_time: u64) -> u64 {
        coalescence_time + coalescence_time / 4
    }

    /// About how many sweeps it takes.
    pub fn sweeps(self) -> u64 {
        match self {
            Self::Exact { epoch } => epoch + epoch / 2,
            Self::Scattered { burn_in } => burn_in,
        }
    }
}

/// One independent replica of a chain in each lane, and the memory to advance them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Replicas {
    state: Vec<Lanes>,
    #[serde(skip)]
    coins: Vec<Lanes>,
    #[serde(skip)]
    bounds: Vec<Bounds>,
    #[serde(skip)]
    unpolled_work: f64,
}

impl Replicas {
    /// For each site, the lanes in which it is occupied.
    #[inline]
    pub fn state(&self) -> &[Lanes] {
        &self.state
    }

    /// Starts every replica from the empty set.
    pub fn clear(&mut self, chain: &dyn Kernel) {
        self.state.clear();
        memory::resize(&mut self.state, chain.sites(), Lanes::NONE);
    }

    /// Starts the replicas as `start` says. `None` if cancelled, or if exact samples cannot be had.
    pub fn start(&mut self, chain: &dyn Chain, start: Start, block: &mut Block) -> Option<()> {
        match start {
            Start::Exact { epoch } => self.sample_exactly(chain, epoch, block),
            Start::Scattered { burn_in } => {
                self.clear(chain);
                chain.scatter(&mut block.stream, &mut self.state);
                self.advance(chain, burn_in, block)
            }
        }
    }

    /// Makes this many sweeps: a burn-in, or the thinning between two samples. `None` if cancelled.
    pub fn advance(&mut self, chain: &dyn Kernel, sweeps: u64, block: &mut Block) -> Option<()> {
        for _ in 0..sweeps {
            self.toss(chain, block)?;
            chain.sweep(&self.coins, &mut self.state);
        }
        Some(())
    }

    /// The sweeps after which the bounding chains had met in every lane, or `None` if they had not by the `limit`.
    ///
    /// This is for pilots. It leaves the state in which they met, which is biased and no sample.
    pub fn coalescence_time(
        &mut self,
        chain: &dyn Kernel,
        limit: CoalescenceLimit,
        block: &mut Block,
    ) -> Option<u64> {
        chain.widest_bounds(&mut self.bounds);
        let most = match limit {
            CoalescenceLimit::Usual => MAX_SWEEPS,
            CoalescenceLimit::UsualWithin(sweeps) => sweeps.min(MAX_SWEEPS),
            CoalescenceLimit::Sweeps(sweeps) => sweeps,
        };
        let mut open_sites = f64::INFINITY;
        for sweeps in 1..=most {
            self.toss(chain, block)?;
            let open = chain.sweep_bounds(&self.coins, &mut self.bounds);
            if !open.any() {
                self.take_lower_bound();
                return Some(sweeps);
            }
            if !matches!(limit, CoalescenceLimit::Sweeps(_))
                && sweeps >= (most / 8).clamp(4, 64)
                && sweeps.is_power_of_two()
            {
                // Give up if the open lanes have stalled, and too few meet by luck for all to do so in time.
                let sites = self.bounds.iter().map(|site| u64::from(site.open().count())).sum::<u64>();
                let share_open = f64::from(open.count()) / LANES as f64;
                let left_at_the_limit = LANES as f64 * libm::pow(share_open, (MAX_SWEEPS / sweeps) as f64);
                let hopeless = open == Lanes::ALL || sweeps >= 1024 && left_at_the_limit > 20.0;
                let now = sites as f64 / share_open;
                // A short limit leaves time for few more doublings, so each must gain more.
                let stall = if sweeps < 64 { 0.75 } else { 0.95 };
                if now > stall * std::mem::replace(&mut open_sites, now) && hopeless {
                    return None;
                }
            }
        }
        None
    }

    /// Draws an exact sample by coupling from the past, first from `epoch` sweeps back. `None` if cancelled, or if
    /// coalescence takes far longer than that.
    pub fn sample_exactly(&mut self, chain: &dyn Kernel, epoch: u64, block: &mut Block) -> Option<()> {
        // Each epoch lies further in the past than the one before. Once every lane has forgotten its start
        // in some epoch, the later epochs are replayed with the same coins.
        let (mut later, mut open) = (Vec::new(), Lanes::ALL);
        loop {
            let (position, sweeps) = (block.stream.position(), epoch.max(1) << later.len().saturating_sub(1));
            open &= self.run_epoch(chain, sweeps, block)?;
            if !open.any() {
                break;
            }
            if sweeps > MAX_SWEEPS.max(epoch.saturating_mul(16)) {
                return None;
            }
            later.push((position, sweeps));
        }
        if !later.is_empty() {
            let unused = block.stream.position();
            for &(position, sweeps) in later.iter().rev() {
                block.stream.seek(position);
                self.advance(chain, sweeps, block)?;
            }
            block.stream.seek(unused);
        }
        Some(())
    }

    /// Runs the bounds from no knowledge for exactly `sweeps`, and leaves the lower one as the state.
    /// Returns the lanes where they did not meet.
    fn run_epoch(&mut self, chain: &dyn Kernel, mut sweeps: u64, block: &mut Block) -> Option<Lanes> {
        chain.widest_bounds(&mut self.bounds);
        let mut open = Lanes::ALL;
        while sweeps > 0 && open.any() {
            self.toss(chain, block)?;
            open = chain.sweep_bounds(&self.coins, &mut self.bounds);
            sweeps -= 1;
        }
        self.take_lower_bound();
        self.advance(chain, sweeps, block)?;
        Some(open)
    }

    fn take_lower_bound(&mut self) {
        self.state.clear();
        memory::reserve(&mut self.state, self.bounds.len());
        self.state.extend(self.bounds.iter().map(|site| site.lower));
    }

    #[inline]
    fn toss(&mut self, chain: &dyn Kernel, block: &mut Block) -> Option<()> {
        chain.toss(&mut block.stream, &mut self.coins);
        self.unpolled_work += 20.0 * (self.coins.len() + 1) as f64;
        if self.unpolled_work > WORK_BETWEEN_POLLS {
            self.unpolled_work = 0.0;
            return (!(block.cancelled)()).then_some(());
        }
        Some(())
    }
}
