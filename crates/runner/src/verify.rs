//! Runs the job of a stored report again.

use std::fmt;
use std::path::Path;

use montecount_problems::{InputError, Text};
use serde_json::Value;

use crate::display::aligned;
use crate::engine::StopPoint;
use crate::run::run_until;
use crate::{Context, Error, Input, Job, Report, Status, VERSION};

const LONGEST_FILE: usize = 1 << 30;

/// How a stored report compares with a fresh run.
#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    /// Whether the input is the one that the report was made from. If not, the job is not run.
    pub same_input: bool,
    /// The version that made the report.
    pub version: String,
    /// Each key of `result` that differs, with its stored and its fresh value. `None` if the job was not run
    /// to its end.
    pub differences: Option<Vec<(String, Value, Value)>>,
}

impl Verdict {
    /// Whether the result came out the same, bit for bit.
    pub fn holds(&self) -> bool {
        self.differences.as_ref().is_some_and(Vec::is_empty)
    }

    /// The command's exit code for it.
    pub fn exit_code(&self) -> u8 {
        if self.same_input && self.differences.is_none() {
            Status::Interrupted.exit_code()
        } else {
            u8::from(!self.holds())
        }
    }
}

impl Report {
    /// Reads a file with one report, or with an array of them as `run --json` prints it.
    pub fn load(path: &str) -> Result<Vec<Self>, Error> {
        let stored = serde_json::from_str(&Text::open(path)?.into_string(LONGEST_FILE)?);
        let each = match stored
            .map_err(|error| InputError::new(path, format!("this is not a JSON report: {error}")))?
        {
            Value::Array(reports) if !reports.is_empty() => reports,
            report => vec![report],
        };
        each.into_iter()
            .map(|report| Ok(Self::from_json(report).map_err(|cause| InputError::new(path, cause))?))
            .collect()
    }

    /// The job that gives this report again. It writes nothing.
    ///
    /// An input that is not where the report says is looked for in `folder`.
    pub fn job_again(&self, folder: &Path) -> Result<Job, Error> {
        if self.result.contains_key("dry_run") {
            return Err(Error::Invalid(
                "this is the report of a dry run, which has no result to verify".into(),
            ));
        }
        let mut job = Job::from_table(&self.job)?;
        (job.options.output, job.options.checkpoint, job.options.time_limit) = (None, None, None);
        if job.source().is_some_and(|source| !Path::new(source).exists() && folder.join(source).exists()) {
            job.relative_to(folder);
        }
        Ok(job)
    }

    /// Runs `job`, which comes from [`Report::job_again`], as far as this report's run went.
    pub fn verify(&self, job: &Job, mut context: Context) -> Result<Verdict, Error> {
        let version = self.run.get("version").and_then(Value::as_str).unwrap_or("unknown").to_owned();
        let input = context.input.take().map_or_else(|| Input::load(job), Ok)?;
        if input.digest().as_deref() != self.job.get("input_digest").and_then(Value::as_str) {
            return Ok(Verdict { same_input: false, version, differences: None });
        }
        let stop =
            self.result.get("stopped_at").map(|point| serde_json::from_value::<StopPoint>(point.clone()));
        let stop =
            stop.transpose().map_err(|error| Error::Invalid(format!("`stopped_at` is damaged: {error}")))?;
        // Standard input has been used up, so it cannot be passed on to other ranks.
        let ranks = context.ranks.filter(|_| job.source() != Some("-"));
        let fresh = run_until(job, Context { input: Some(input), ranks, ..context }, stop)?;
        let keys =
            self.result.keys().chain(fresh.result.keys().filter(|&key| !self.result.contains_key(key)));
        let values = keys.map(|key| {
            (key.clone(), self.result.get(key).cloned().into(), fresh.result.get(key).cloned().into())
        });
        let differences = values.filter(|(_, stored, fresh)| !is_same(stored, fresh)).collect();
        Ok(Verdict {
            same_input: true,
            version,
            differences: (fresh.status != Status::Interrupted).then_some(differences),
        })
    }
}

/// Equality, except that other JSON tools may have rewritten 1.0 as 1.
fn is_same(stored: &Value, fresh: &Value) -> bool {
    match (stored, fresh) {
        (Value::Array(stored), Value::Array(fresh)) => {
            stored.len() == fresh.len() && stored.iter().zip(fresh).all(|(a, b)| is_same(a, b))
        }
        (Value::Object(stored), Value::Object(fresh)) => {
            stored.len() == fresh.len()
                && stored.iter().all(|(key, a)| fresh.get(key).is_some_and(|b| is_same(a, b)))
        }
        _ => stored == fresh || fresh.is_f64() && stored.as_f64() == fresh.as_f64(),
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let short = |value: &Value| value.to_string().chars().take(60).collect::<String>();
        let version = match &self.version {
            version if version == VERSION => format!("the same, {VERSION}"),
            version => format!("differs: {} then, {VERSION} now", version.escape_debug()),
        };
        let result = match &self.differences {
            None => "not compared",
            Some(differences) if differences.is_empty() => "the same",
            Some(_) => "differs",
        };
        let mut rows = vec![
            vec!["input".into(), if self.same_input { "the same" } else { "differs" }.into()],
            vec!["version".into(), version],
            vec!["result".into(), result.into()],
        ];
        let difference = |(key, stored, fresh): &(String, Value, Value)| {
            vec![
                String::new(),
                format!("{}: {} then, {} now", key.escape_debug(), short(stored), short(fresh)),
            ]
        };
        rows.extend(self.differences.iter().flatten().map(difference));
        out.write_str(&aligned(&rows).join("\n"))
    }
}
