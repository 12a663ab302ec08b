//! Exactly uniform tilings: the dominoes across the cut from exact counts, and the rest by monotone CFTP.

use montecount_blocks::{Block, Executor};
use montecount_chains::{CoalescenceLimit, DominoFlipChain, Kernel, Replicas, Start};
use montecount_problems::region::Region;

use super::cut::Cut;
use super::dissection::{Dissection, MAX_CUT_PER_LINE};
use super::matching::Tiling;
use montecount_methods::start::pilot_coalescence;

pub(super) struct Sampler {
    pub region: Region,
    tiling: Tiling,
    /// Without holes every copy starts from `tiling`, and this is ready for use.
    chain: DominoFlipChain,
    crossings: Option<Dissection>,
    start: Start,
}

impl Sampler {
    /// A sampler that makes up to `wanted` tilings at once, if they fit side by side. `None` if cancelled.
    pub fn new(executor: &mut impl Executor, region: Region, tiling: Tiling, wanted: u64) -> Option<Self> {
        let cut = Cut::new(&region);
        let crossings = if cut.dominoes.is_empty() {
            None
        } else {
            Some(Dissection::new(executor, &region, cut.dominoes, MAX_CUT_PER_LINE)?)
        };
        // Copies share their sweeps, but not the work on the cut. With a long cut, threads gain more.
        let wanted =
            if crossings.as_ref().is_some_and(|crossings| crossings.work() > 2e7) { 1 } else { wanted };
        let mut chain = DominoFlipChain::new(&region, &cut.corners, wanted);
        chain.start_from(&region, |_, domino| tiling.has(&region, domino));
        let met = pilot_coalescence(executor, &chain, CoalescenceLimit::Sweeps(u64::MAX));
        Some(Self { start: Start::after_coalescence(met.ok()??), region, tiling, chain, crossings })
    }

    pub fn chain(&self) -> &DominoFlipChain {
        &self.chain
    }

    /// The counted work of one tiling.
    pub fn work(&self) -> f64 {
        let cut = self
            .crossings
            .as_ref()
            .map_or(0.0, |crossings| crossings.work() + 50.0 * self.region.area() as f64);
        cut + self.start.sweeps() as f64 * self.chain.work() / self.chain.copies() as f64
    }

    /// Puts an independent, uniform tiling in each copy of the chain. `None` if cancelled.
    pub fn draw(&self, replicas: &mut Replicas, block: &mut Block) -> Option<()> {
        let Some(crossings) = &self.crossings else { return self.couple(&self.chain, replicas, block) };
        let mut chain = self.chain.clone();
        let tiling = |_| {
            Some(self.tiling.obeying(&self.region, &crossings.draw(&self.region, &mut block.stream)?))
                .filter(|_| !(block.cancelled)())
        };
        let tilings: Vec<Tiling> = (0..chain.copies()).map(tiling).collect::<Option<_>>()?;
        chain.start_from(&self.region, |copy, domino| tilings[copy].has(&self.region, domino));
        self.couple(&chain, replicas, block)
    }

    fn couple(&self, chain: &DominoFlipChain, replicas: &mut Replicas, block: &mut Block) -> Option<()> {
        let Start::Exact { epoch } = self.start else { unreachable!("a monotone chain always coalesces") };
        replicas.sample_exactly(chain, epoch, block)
    }
}
