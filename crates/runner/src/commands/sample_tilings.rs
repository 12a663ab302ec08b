use montecount_estimators::tilings;
use montecount_problems::region::Region;

use super::definition::CommandSpec;
use super::shared::regions::describe;
use crate::Error;
use crate::options::SampleOptions;
use crate::output::pictures::Pictures;
use crate::results::SamplesResult;
use crate::task::Task;

pub(super) struct SampleTilings;

impl CommandSpec for SampleTilings {
    const WORDS: &'static [&'static str] = &["sample", "tilings"];
    const ABOUT: &'static str = "Draw domino tilings of a region, exactly uniformly";
    const QUANTITY: &'static str = "samples";
    const SAMPLING: u32 = 2;

    type Input = Region;
    type Options = SampleOptions;
    type Output = SamplesResult;

    fn settings(_: &SampleOptions) {}

    fn run(task: &mut Task, region: Region, options: &SampleOptions) -> Result<Self::Output, Error> {
        describe(task, &region);
        if !tilings::exists(&region) {
            return Err(task.refuse("the region has no tiling, so there is nothing to sample"));
        }
        let count = options.count();
        let sampled = task.write_samples(&Pictures::new(&region), count, |engine, output| {
            tilings::sample(engine, &region, count, output)
        })?;
        Ok(SamplesResult::new(&sampled, None))
    }
}
