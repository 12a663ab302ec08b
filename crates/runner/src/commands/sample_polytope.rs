use montecount_estimators::convex::{Body, WalkKind, WalkOptions};
use montecount_methods::sample::{SampleSize, Sampled, Summary};
use montecount_methods::{Guarantee, Obstacle};
use montecount_problems::polytope::Polytope;
use serde::Serialize;

use super::definition::CommandSpec;
use super::shared::polytopes::{describe, shortfall};
use crate::Error;
use crate::options::{Auto, ReplicaOptions, SampleOptions, options};
use crate::output::rows::Coordinates;
use crate::results::SamplesResult;
use crate::task::Task;

options! {
    pub(super) struct SamplePolytopeOptions {
        /// Go on until every variable has this effective sample size. A number of samples is then a minimum
        ess("N"): Option<u64>, range 1..=1 << 40;
        /// The random walk in the polytope
        walk: Auto<WalkKind> = Auto(None);
    }
    include {
        rows: SampleOptions;
        replicas: ReplicaOptions;
    }
}

#[derive(Serialize)]
pub(super) struct BodyFacts {
    dimension: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    tolerance: Option<f64>,
    summary: Vec<VariableSummary>,
}

#[derive(Serialize)]
struct VariableSummary {
    variable: String,
    mean: f64,
    error: f64,
    sd: f64,
    q5: f64,
    q25: f64,
    q50: f64,
    q75: f64,
    q95: f64,
    ess: Option<f64>,
    r_hat: Option<f64>,
}

impl VariableSummary {
    fn new(variable: String, summary: &Summary) -> Self {
        let Summary { mean, deviation: sd, quantiles: [q5, q25, q50, q75, q95], diagnostics } = *summary;
        let (ess, r_hat) = diagnostics.map(|own| (own.ess, own.r_hat)).unzip();
        Self { variable, mean, error: summary.error(), sd, q5, q25, q50, q75, q95, ess, r_hat }
    }
}

pub(super) struct SamplePolytope;

impl CommandSpec for SamplePolytope {
    const WORDS: &'static [&'static str] = &["sample", "polytope"];
    const ABOUT: &'static str = "Draw nearly uniform points from a polytope";
    const QUANTITY: &'static str = "samples";
    const SAMPLING: u32 = 2;

    type Input = Polytope;
    type Options = SamplePolytopeOptions;
    type Output = SamplesResult<BodyFacts>;

    fn settings(_: &SamplePolytopeOptions) {}

    fn run(
        task: &mut Task,
        polytope: Polytope,
        options: &SamplePolytopeOptions,
    ) -> Result<Self::Output, Error> {
        describe(task, &polytope);
        let none =
            |guarantee, shortfall| Ok(SamplesResult::new(&Sampled::none("walk", guarantee, shortfall), None));
        let body = match Body::new(task.engine, &polytope, true) {
            Ok(_) if task.guarantee == Some(Guarantee::Proved) => {
                return none(Guarantee::Proved, Obstacle::WalkHasNoProof.into());
            }
            Ok(body) => body,
            Err(error) => return none(Guarantee::Diagnosed, shortfall(task, error)?),
        };
        let columns = Coordinates(polytope.names().into_iter().map(String::into_bytes).collect());
        let walk =
            WalkOptions { kind: options.walk.0, chains: options.replicas.accepting(Guarantee::Diagnosed) };
        let size = SampleSize { count: options.rows.count(), ess: options.ess.map(|ess| ess as f64) };
        let expected = size.count.max(options.ess.unwrap_or(0));
        let sampled = task
            .write_samples(&columns, expected, |engine, output| body.sample(engine, size, &walk, output))?;
        let summaries = polytope.names().into_iter().zip(&sampled.summaries);
        let summary = summaries.map(|(name, summary)| VariableSummary::new(name, summary)).collect();
        let facts = BodyFacts { dimension: body.dimension(), tolerance: body.tolerance(), summary };
        Ok(SamplesResult::new(&sampled, Some(facts)))
    }
}
