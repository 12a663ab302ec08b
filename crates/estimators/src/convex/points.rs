//! Uniform points of a body.

use std::io;

use montecount_blocks::{Block, Executor};
use montecount_chains::convex::{Across, Affine, Group, REPLICAS, Walker};
use montecount_methods::sample::{
    ChainRun, Encode, Output, SampleSize, Sampled, Samples, Summary, Walk, Written, even_replicas, run_walk,
};
use montecount_methods::{ChainOptions, Guarantee, Obstacle, Shortfall};
use montecount_rng_streams::simd::vectorized;

use super::rounding::Rounded;
use super::{Body, WalkOptions};

/// The default burn-in, in autocorrelation times of the walk. Replicas start at the centre.
const BURN_IN: f64 = 20.0;
/// The least ESS of many variables is lower than the ESS that the slowest one should have.
const ESS_MARGIN: f64 = 1.3;

impl Body {
    /// Draws nearly uniform points, in the polytope's own variables. `size` may be a plain count.
    pub fn draw(
        &self,
        executor: &mut impl Executor,
        size: impl Into<SampleSize>,
        options: &WalkOptions,
    ) -> Samples<f64> {
        Samples::collect(|output| self.sample(executor, size, options, output))
    }

    /// Writes nearly uniform points, in the polytope's own variables. `size` may be a plain count.
    ///
    /// # Errors
    /// Those of the output's sink.
    pub fn sample(
        &self,
        executor: &mut impl Executor,
        size: impl Into<SampleSize>,
        options: &WalkOptions,
        output: Output<f64>,
    ) -> io::Result<Sampled> {
        if self.dimension() == 0 {
            let only_point = Obstacle::SinglePoint(self.centre().to_vec());
            return Ok(Sampled::none("walk", Guarantee::Diagnosed, Shortfall::OutOfReach(only_point)));
        }
        let rounded = match Rounded::new(executor, self, options.kind) {
            Ok(rounded) => rounded,
            Err(shortfall) => return Ok(Sampled::none("walk", Guarantee::Diagnosed, shortfall)),
        };
        let (walker, variables) = (rounded.walker(), rounded.frame.variables());
        // A variable that is fixed, or varies by little more than its rounding, says nothing about mixing.
        let moves = |&variable: &usize| {
            variables.rows[variable]
                .iter()
                .any(|(_, entry)| entry.abs() > 1e-12 * variables.offsets[variable].abs())
        };
        let moving = Vec::from_iter((0..variables.offsets.len()).filter(moves));
        // Where steps cost little compared with writing a row, it pays to make rows nearly independent.
        let row_work = (200 * variables.offsets.len() + 4 * variables.rows.items().len()) as f64;
        let (size, chains) = plan(size.into(), options.chains, rounded.memory, row_work / walker.work());
        let burn_in = chains.burn_in;
        let points = Points {
            slacks: &rounded.slacks,
            walker: &*walker,
            variables,
            moving,
            burn_in,
            encode: output.encode,
        };
        let mut sampled = run_walk(executor, &points, rounded.kind.name(), (size, chains), output.sink)?.0;
        if sampled.chains.is_some_and(|chains| chains.diagnostics.is_some()) {
            let mut all = Vec::from_iter(points.variables.offsets.iter().copied().map(Summary::fixed));
            points
                .moving
                .iter()
                .zip(sampled.summaries)
                .for_each(|(&variable, summary)| all[variable] = summary);
            sampled.summaries = all;
        }
        Ok(sampled)
    }
}

/// The first number of samples, and how to run the chains. `memory` is the walk's autocorrelation time, and writing a
/// row costs as much as `steps_per_row`.
fn plan(size: SampleSize, options: ChainOptions, memory: f64, steps_per_row: f64) -> (SampleSize, ChainRun) {
    // Each row of a run with a target ESS is also ranked, which costs several times as much as writing it.
    let steps_per_row = steps_per_row * if size.ess.is_some() { 8.0 } else { 1.0 };
    let spacing = 0.3 + 0.6 * steps_per_row / (steps_per_row + memory);
    let thin = options.thin.unwrap_or((spacing * memory).round().max(1.0) as u64);
    let correlation = libm::pow((memory - 1.0) / (memory + 1.0), thin as f64);
    let for_ess = ESS_MARGIN * size.ess.unwrap_or(0.0) * (1.0 + correlation) / (1.0 - correlation);
    let count = size.count.max(for_ess as u64);
    let usual = REPLICAS as u64 * (count / 4096).clamp(2, 256);
    let replicas = match size.ess {
        Some(_) => options.replicas.unwrap_or(usual),
        None => options.replicas.unwrap_or(even_replicas(usual, count, REPLICAS as u64)).min(count),
    };
    let burn_in = options.burn_in.unwrap_or((BURN_IN * memory) as u64);
    (SampleSize { count, ..size }, ChainRun { replicas, burn_in, thin, diagnostics: None })
}

struct Points<'a> {
    slacks: &'a Affine,
    walker: &'a dyn Walker,
    variables: Affine,
    /// The variables that are observed.
    moving: Vec<usize>,
    burn_in: u64,
    encode: Option<Encode<'a, f64>>,
}

impl Points<'_> {
    fn variables(&self, group: &Group) -> Vec<Across> {
        let mut values = Vec::with_capacity(self.width());
        vectorized(
            #[inline(always)]
            || self.variables.apply(&group.points, &mut values),
        );
        values
    }
}

impl Walk for Points<'_> {
    type Group = Group;

    const IS_CONTINUOUS: bool = true;

    fn lanes(&self) -> u64 {
        REPLICAS as u64
    }

    fn watched_groups(&self) -> u64 {
        2
    }

    fn width(&self) -> usize {
        self.variables.offsets.len()
    }

    fn work(&self) -> f64 {
        self.walker.work()
    }

    fn start(&self, block: &mut Block) -> Option<Group> {
        let mut group = Group::new(self.slacks, vec![[0.0; REPLICAS]; self.slacks.dimension]);
        self.advance(&mut group, self.burn_in, block).map(|()| group)
    }

    fn advance(&self, group: &mut Group, steps: u64, block: &mut Block) -> Option<()> {
        (1..=steps).try_for_each(|step| {
            (!step.is_multiple_of(16) || !(block.cancelled)())
                .then(|| self.walker.step(group, 0.0, &mut block.stream))
        })
    }

    fn write(
        &self,
        group: &Group,
        lanes: usize,
        written: &mut Written,
        sums: &mut Vec<f64>,
        out: &mut Vec<u8>,
    ) {
        let (values, mut row) = (self.variables(group), vec![0.0; self.width()]);
        sums.resize(self.moving.len(), 0.0);
        for (sum, &variable) in sums.iter_mut().zip(&self.moving) {
            *sum += values[variable][..lanes].iter().sum::<f64>();
        }
        for replica in 0..lanes {
            row.iter_mut().zip(&values).for_each(|(cell, values)| *cell = values[replica]);
            written.add(&row);
            self.encode.inspect(|encode| encode(&row, out));
        }
    }

    fn watch(&self, group: &Group, values: &mut Vec<f64>) {
        let all = self.variables(group);
        values.extend(self.moving.iter().flat_map(|&variable| all[variable]));
    }
}
