//! Takes a job from its description to its report.

use std::io::{self, Read, Write};
use std::path::Path;
use std::time::Instant;

use montecount_problems::Text;
use serde_json::json;

use crate::checkpoint::Claim;
use crate::commands::Task;
use crate::engine::StopPoint;
use crate::ranks::Briefing;
use crate::report::{Table, table, whole_number};
use crate::{Arrays, Controls, Engine, Error, Input, Job, Ranks, Report, Status, VERSION};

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
    /// Other processes to share the work with. They read the input themselves. Not used with `arrays`.
    pub ranks: Option<&'a Ranks>,
}

/// Runs a job. A goal that is not met is no error: the report's status says so.
pub fn run(job: &Job, context: Context) -> Result<Report, Error> {
    run_until(job, context, None)
}

/// The same, but it stops at `stop` as if it had been interrupted there.
pub(crate) fn run_until(job: &Job, mut context: Context, stop: Option<StopPoint>) -> Result<Report, Error> {
    job.validate()?;
    job.check_paths()?;
    let ranks = context.ranks.filter(|_| context.arrays.is_none());
    let (mut job, goal) = (job.clone(), job.goal()?);
    (job.options.epsilon, job.options.delta) = (Some(goal.epsilon()), Some(goal.delta()));
    let (dry_run, profiled) = (job.options.dry_run == Some(true), job.options.profile.take() == Some(true));
    let hands_over = context.arrays.is_some() || context.text.is_some() && job.writes_to_stdout();
    let checkpoint = job.options.checkpoint.take().filter(|_| !dry_run);
    if checkpoint.is_some() && hands_over && job.command.samples() && job.output_path().is_none() {
        return Err(Error::Invalid(
            "samples can be resumed only in a file; give -o FILE with --checkpoint".into(),
        ));
    }
    let claim = checkpoint.map(|path| Claim::new(Path::new(&path), &job)).transpose()?;
    // Below 2^53, so that every JSON reader keeps it whole.
    let fresh = || claim.as_ref().and_then(Claim::seed).unwrap_or_else(|| rand::random::<u64>() >> 11);
    job.options.seed = Some(job.options.seed.unwrap_or_else(fresh));

    let mut engine = engine(&job, std::mem::take(&mut context.controls), ranks);
    if let Some(limit) = job.options.time_limit {
        engine = engine.with_time_limit(limit);
    }
    engine.prepare(dry_run, profiled, stop);
    let standard_input =
        ranks.filter(|_| job.source() == Some("-")).map(|_| read_standard_input()).transpose()?;
    let encodes = job.output_path().is_some() || hands_over;
    ranks.inspect(|ranks| ranks.begin_job(&job, standard_input.as_deref(), encodes));
    let began = Instant::now();
    let input = context.input.take().map_or_else(|| load(&job, standard_input.as_deref()), Ok);
    let digest = input.as_ref().ok().and_then(Input::digest);
    engine.note_reading(began);
    let ready = ranks.map_or(Ok(()), |ranks| ranks.hear_ready(digest.as_deref()));

    job.options.threads = None;
    let mut described = job.to_table();
    described.extend(digest.clone().map(|digest| ("input_digest".into(), digest.into())));
    let report = input.and_then(|input| {
        ready?;
        engine.checkpoint = claim.map(|claim| claim.open(&job, digest)).transpose()?;
        if let Some(stored) = stored_report(&mut engine).filter(|_| !hands_over) {
            return Ok(Report { job: described, ..stored });
        }
        ranks.inspect(|ranks| _ = ranks.agree(false));
        let (Context { text, arrays, .. }, writes) = (context, !dry_run && stop.is_none());
        let task =
            Task { job: &job, engine: &mut engine, text, arrays, writes, encodes, facts: Table::new() };
        work(task, input, described)
    });
    ranks.inspect(|ranks| ranks.end_job());
    report
}

/// The report of a job that its checkpoint has as finished.
fn stored_report(engine: &mut Engine) -> Option<Report> {
    let mut stored = Report::from_json(engine.checkpoint.as_mut()?.finished.take()?).ok()?;
    stored.run.insert("from_checkpoint".into(), true.into());
    Some(stored)
}

fn work(mut task: Task, input: Input, described: Table) -> Result<Report, Error> {
    let (result, Task { job, engine, facts, .. }) = (task.answer(input), task);
    engine.take_failure()?;
    let report = conclude(engine, job.options.dry_run == Some(true), [described, facts, result?]);
    if let Some(checkpoint) = engine.checkpoint.take().filter(|_| engine.stop_point().is_none()) {
        checkpoint.finish(&report, job.output_path())?;
    }
    Ok(report)
}

/// Does the part of a rank other than 0. It tells `ready` the digest of its input, or why it has none.
pub(crate) fn follow(
    job: Job,
    briefing: &Briefing,
    ranks: &Ranks,
    ready: impl FnOnce(Result<Option<String>, Error>),
) {
    let input = match load(&job, briefing.standard_input.as_deref().map(Vec::as_slice)) {
        Ok(input) => input,
        Err(error) => return ready(Err(error)),
    };
    ready(Ok(input.digest()));
    let engine = &mut engine(&job, Controls::default(), Some(ranks));
    if !ranks.agree(false) {
        // Rank 0 meets the same errors, and reports them.
        _ = Task {
            job: &job,
            engine,
            text: None,
            arrays: None,
            writes: false,
            encodes: briefing.encodes,
            facts: Table::new(),
        }
        .answer(input);
    }
}

fn engine<'a>(job: &Job, controls: Controls<'a>, ranks: Option<&'a Ranks>) -> Engine<'a> {
    let mut engine = Engine::with_controls(job.options.seed.unwrap_or_default(), controls);
    if let Some(ranks) = ranks {
        engine = engine.with_ranks(ranks);
    }
    match job.options.threads {
        Some(threads) => engine.with_threads(threads as usize),
        None => engine,
    }
}

fn read_standard_input() -> Result<Vec<u8>, Error> {
    // One MPI message holds less than 2 GB.
    const MOST_BYTES: usize = 2_000_000_000;
    let mut bytes = Vec::new();
    match io::stdin()
        .take(MOST_BYTES as u64)
        .read_to_end(&mut bytes)
        .map_err(Error::system("standard input"))?
    {
        MOST_BYTES => Err(Error::Invalid("under MPI, standard input is limited to 2 GB; give a file".into())),
        _ => Ok(bytes),
    }
}

fn load(job: &Job, standard_input: Option<&[u8]>) -> Result<Input, Error> {
    Input::load_with(job, standard_input.map(|bytes| Text::new("standard input", bytes)).transpose()?)
}

fn conclude(engine: &mut Engine, dry_run: bool, [job, input, mut result]: [Table; 3]) -> Report {
    let mut run = table! { "version": VERSION };
    run.extend(engine.describe());
    if dry_run {
        result = forecast(engine, result, &mut run);
    } else if let Some(point) = engine.stop_point() {
        result.insert("stopped_at".into(), json!(point));
    }
    let status = match result.contains_key("unmet") && !dry_run {
        _ if engine.was_interrupted() && (dry_run || result.contains_key("unmet")) => Status::Interrupted,
        true => Status::Unmet,
        false => Status::Met,
    };
    Report { job, input, result, run, status }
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
