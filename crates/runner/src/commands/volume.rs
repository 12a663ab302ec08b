use montecount_methods::{Estimate, Guarantee, Obstacle};
use montecount_problems::polytope::Polytope;

use super::definition::CommandSpec;
use super::shared::polytopes::measure;
use crate::Error;
use crate::options::PolytopeWalkOptions;
use crate::results::EstimateResult;
use crate::task::Task;

pub(super) struct Volume;

impl CommandSpec for Volume {
    const WORDS: &'static [&'static str] = &["volume"];
    const ABOUT: &'static str = "Estimate the volume of a polytope";
    const QUANTITY: &'static str = "volume";
    const SAMPLING: u32 = 2;

    type Input = Polytope;
    type Options = PolytopeWalkOptions;
    type Output = EstimateResult;

    fn settings(_: &PolytopeWalkOptions) {}

    fn run(
        task: &mut Task,
        polytope: Polytope,
        options: &PolytopeWalkOptions,
    ) -> Result<Self::Output, Error> {
        measure(task, Self::QUANTITY, &polytope, options, |task, body, walk| {
            if task.guarantee == Some(Guarantee::Proved) && body.dimension() > 1 {
                return Ok(Estimate::unknown(
                    "gaussian-cooling",
                    Guarantee::Diagnosed,
                    Obstacle::WalkHasNoProof.into(),
                ));
            }
            Ok(body.volume(task.engine, &task.goal, walk))
        })
    }
}
