//! Takes a job to its estimator, and its answer to a report.

mod convex;
mod formula;
mod graph;
mod input;
mod region;
mod rows;
mod samples;
mod scores;
mod walks;

use std::io::Write;
use std::path::Path;

pub use input::Input;
use montecount_estimators::pi;
use montecount_problems::Lists;
use montecount_problems::graph::Names;
use serde_json::json;

use crate::output::check_not_input;
use crate::report::{Table, estimate_table, table, whole_number};
use crate::{Command, Controls, Engine, Error, Job, Report, Status};

/// What a job gets from its caller, besides its description.
#[derive(Default)]
pub struct Context<'a> {
    /// Progress and interruption.
    pub controls: Controls<'a>,
    /// The input, if the caller holds it already. The job's `input` is then only its name.
    pub input: Option<Input>,
    /// Standard output, for samples as text and scores as CSV.
    pub text: Option<&'a mut dyn Write>,
    /// Where to leave all scores, and samples that go to no file.
    pub arrays: Option<&'a mut Arrays>,
}

/// Samples or scores, for a caller that keeps them in memory.
#[derive(Debug, Default)]
pub struct Arrays {
    /// The samples, row after row: a little-endian `f64` for each coordinate of a point, or else bytes of 0 and 1.
    pub samples: Vec<u8>,
    /// The names of their columns.
    pub columns: Lists<u8>,
    /// The nodes or states that have scores.
    pub nodes: Names,
    /// `score`, and each other number that the result gives a node, for all nodes in their order.
    pub scores: Vec<(&'static str, Vec<f64>)>,
    /// Each state's communicating class, from 1, if there are several.
    pub classes: Vec<u32>,
}

/// A job under way.
struct Task<'a, 'e> {
    job: &'a Job,
    engine: &'a mut Engine<'e>,
    text: Option<&'e mut dyn Write>,
    arrays: Option<&'e mut Arrays>,
    /// Whether to write what the job asks for. A dry run does not.
    writes: bool,
    /// How the input was read.
    facts: Table,
}

impl<'a> Task<'a, '_> {
    fn answer(&mut self, input: Input) -> Result<Table, Error> {
        use Command::*;
        match (self.job.command, input) {
            (Pi, _) => Ok(estimate_table("pi", &pi(self.engine, &self.job.goal()?))),
            (Dnf, Input::Formula(formula)) => formula::count(self, formula),
            (SampleDnf, Input::Formula(formula)) => formula::sample(self, formula),
            (IndependentSets | Matchings, Input::Graph(file)) => graph::count(self, file),
            (SampleIndependentSets | SampleMatchings, Input::Graph(file)) => graph::sample(self, file),
            (Tilings, Input::Region(region)) => region::count(self, region),
            (SampleTilings, Input::Region(region)) => region::sample(self, region),
            (Volume, Input::Polytope(polytope)) => convex::volume(self, &polytope),
            (SamplePolytope, Input::Polytope(polytope)) => convex::sample(self, &polytope),
            (Integrate, Input::Polytope(polytope)) => convex::integrate(self, Some(&polytope)),
            (Integrate, Input::Nothing) => convex::integrate(self, None),
            (Chain | Walk, Input::Graph(file)) => walks::stationary(self, file),
            (Pagerank, Input::Graph(file)) => walks::pagerank(self, file),
            (command, _) => {
                Err(Error::Invalid(format!("`{}` takes another kind of input", command.words().join(" "))))
            }
        }
    }

    fn output_path(&self) -> Option<&'a Path> {
        self.job.options.output.as_deref().filter(|&path| path != "-").map(Path::new)
    }
}

/// Runs a job. A goal that is not met is no error: the report's status says so.
pub fn run(job: &Job, context: Context) -> Result<Report, Error> {
    job.validate()?;
    job.options.output.as_ref().map_or(Ok(()), |output| check_not_input(output, &job.input))?;
    let (mut job, goal) = (job.clone(), job.goal()?);
    let options = &mut job.options;
    (options.epsilon, options.delta) = (Some(goal.epsilon()), Some(goal.delta()));
    // Below 2^53, so that every JSON reader keeps it whole.
    let seed = *options.seed.get_or_insert_with(|| rand::random::<u64>() >> 11);

    let mut engine = Engine::with_controls(seed, context.controls);
    if let Some(threads) = options.threads.take() {
        engine = engine.with_threads(threads as usize);
    }
    if let Some(limit) = options.time_limit {
        engine = engine.with_time_limit(limit);
    }
    let dry_run = options.dry_run == Some(true);
    if dry_run {
        engine.make_dry();
    }
    let input = context.input.map_or_else(|| Input::load(&job), Ok)?;
    let digest = input.digest();
    let (text, arrays) = (context.text, context.arrays);
    let mut task =
        Task { job: &job, engine: &mut engine, text, arrays, writes: !dry_run, facts: Table::new() };
    let mut result = task.answer(input)?;

    let (mut job, input) = (job.to_table(), task.facts);
    job.extend(digest.map(|digest| ("input_digest".into(), digest.into())));
    let mut run = table! { "version": env!("CARGO_PKG_VERSION"), "threads": engine.threads(), "seconds": engine.progress().elapsed.as_secs_f64() };
    if dry_run {
        result = forecast(&engine, result, &mut run);
    } else if let Some(point) = engine.stop_point() {
        result.insert("stopped_at".into(), json!(point));
    }
    let status = match result.contains_key("unmet") && !dry_run {
        _ if engine.was_interrupted() && (dry_run || result.contains_key("unmet")) => Status::Interrupted,
        true => Status::Unmet,
        false => Status::Met,
    };
    Ok(Report { job, input, result, run, status })
}

/// The result of a dry run, from that of its first moments.
fn forecast(engine: &Engine, mut begun: Table, run: &mut Table) -> Table {
    let (progress, stopped) = (engine.progress(), engine.stop_point().is_some());
    let unmet = begun.remove("unmet").filter(|_| !stopped);
    let (method, trials) = match &progress.outlook {
        Some(outlook) if stopped || unmet.is_some() => {
            (Some(outlook.method.into()), Some(whole_number(outlook.trials)))
        }
        None if stopped => (None, None),
        _ => (begun.remove("method"), begun.remove("trials").or(begun.remove("samples"))),
    };
    let left = if stopped { progress.seconds_left } else { unmet.is_none().then_some(0.0) };
    run.insert("projected_seconds".into(), left.map(|left| left + progress.elapsed.as_secs_f64()).into());
    let mut result = table! { "dry_run": true, "method": method, "trials": trials };
    result.extend(unmet.map(|reason| ("unmet".into(), reason)));
    result
}
