//! Volumes of polytopes, and uniform samples from them.

mod cooling;
mod frame;
mod points;
mod presolve;
mod rounding;
mod walk_kind;

use montecount_blocks::{Block, Executor};
use montecount_chains::convex::{Across, Group, REPLICAS, Walker};
use montecount_methods::{ChainOptions, Estimate, Goal, Guarantee, Obstacle, Shortfall};

use self::rounding::Rounded;

pub use self::presolve::{Body, PolytopeError};
pub use self::walk_kind::WalkKind;

/// How a body is to be walked. By default, pilots choose everything.
#[derive(Clone, Copy, Debug, Default)]
pub struct WalkOptions {
    /// The walk.
    pub kind: Option<WalkKind>,
    /// The replicas; and for samples, the burn-in and the thinning. Answers are always diagnosed.
    pub chains: ChainOptions,
}

impl Body {
    /// Estimates the volume, in the body's own dimension.
    #[expect(clippy::missing_panics_doc, reason = "only an integrand can fail")]
    pub fn volume(&self, executor: &mut impl Executor, goal: &Goal, options: &WalkOptions) -> Estimate {
        if self.dimension() > 1 {
            return self.integrate(executor, goal, options, None).expect("a volume has no integrand to fail");
        }
        let reach = |sign: f64| {
            self.frame.axes.first().map_or(0.5, |axis| {
                axis[..self.frame.rows].iter().map(|rate| sign * rate).fold(0.0, f64::max).recip()
            })
        };
        match self.unit_volume() {
            Some(unit) => Estimate::exact(unit * (reach(1.0) + reach(-1.0))),
            None => Estimate::unknown("exact", Guarantee::Exact, Obstacle::IllConditioned.into()),
        }
    }

    /// Estimates the integral of a function that gives its values at a group's points, or a fault.
    pub(crate) fn integrate(
        &self,
        executor: &mut impl Executor,
        goal: &Goal,
        options: &WalkOptions,
        function: Option<GroupFunction>,
    ) -> Result<Estimate, String> {
        let unit = executor.interruptible(|_| self.unit_volume()).ok_or(Shortfall::Stopped);
        let unit = unit.and_then(|unit| unit.ok_or(Obstacle::IllConditioned.into()));
        let (unit, rounded) =
            match unit.and_then(|unit| Ok((unit, Rounded::new(executor, self, options.kind)?))) {
                Ok(found) => found,
                Err(shortfall) => {
                    return Ok(Estimate::unknown("gaussian-cooling", Guarantee::Diagnosed, shortfall));
                }
            };
        let variables = rounded.frame.variables();
        let average = |group: &mut Group, walker: &dyn Walker, steps: u64, block: &mut Block| {
            let (mut sums, mut points, mut function) =
                ([0.0; REPLICAS], Vec::new(), function.expect("it is called only for a function")());
            let passes = steps.div_ceil(walker.steps_per_pass());
            for _ in (0..passes).take_while(|_| !(block.cancelled)()) {
                variables.apply(&group.points, &mut points);
                sums.iter_mut()
                    .zip(function(&points)?)
                    .for_each(|(sum, value)| *sum += value / passes as f64);
                (0..walker.steps_per_pass()).for_each(|_| walker.step(group, 0.0, &mut block.stream));
            }
            Ok(sums)
        };
        cooling::estimate(
            executor,
            (&rounded, unit),
            goal,
            options.chains.replicas,
            function.and(Some(&average)),
        )
    }
}

/// Creates a function, with its own scratch memory, that evaluates the integrand at a group's points.
pub(crate) type GroupFunction<'a> = &'a (dyn Fn() -> GroupValues<'a> + Sync);
pub(crate) type GroupValues<'a> = Box<dyn FnMut(&[Across]) -> Result<Across, String> + 'a>;
