//! The one description of a job, and its one validation.

mod command;
mod options;
mod setting;

use std::path::Path;

pub use command::Command;
use montecount_chains::Fugacity;
use montecount_estimators::{ChainOptions, Goal, Guarantee, Plan};
pub use options::{OPTIONS, OptionInfo, Options};
use serde_json::{Map, Value};

use crate::error::{Error, suggestion};
use crate::output::canonical;

const MOST_THREADS: u64 = 4096;
const MOST_REPLICAS: u64 = 1 << 24;
const MOST_STEPS: u64 = 1 << 40;

/// A command with its input and options.
///
/// ```
/// use montecount_runner::{Command, Context, Job, run};
///
/// let mut job = Job::new(Command::Dnf, "gen:uniform:100,50,10");
/// job.options.seed = Some(7);
/// let report = run(&job, Context::default())?;
/// assert_eq!(report.result["quantity"], "count");
/// # Ok::<(), montecount_runner::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    /// What to do.
    pub command: Command,
    /// A path, `-` or a `gen:` spec; empty for a command without input.
    pub input: String,
    /// The options.
    pub options: Options,
}

impl Job {
    /// A job with every option at its default.
    pub fn new(command: Command, input: &str) -> Self {
        Self { command, input: input.to_owned(), options: Options::default() }
    }

    /// The name by which `key` is known: hyphens and letter case do not matter, `n` is `samples`, and
    /// Python's `from_` is `from`.
    pub(crate) fn option_name(key: &str) -> String {
        match key.to_lowercase().replace('-', "_").trim_end_matches('_') {
            "n" => "samples".into(),
            name => name.into(),
        }
    }

    /// Sets `input` or an option by name. Numbers may be given as text.
    pub fn set(&mut self, key: &str, value: &Value) -> Result<(), Error> {
        let (name, command) = (Self::option_name(key), self.command);
        let wrong = |expected: &str| Error::Invalid(format!("{key} must be {expected}, and it is {value}"));
        if name == "input" && command.input().is_some() {
            self.input = value.as_str().ok_or_else(|| wrong("text"))?.to_owned();
            return Ok(());
        }
        let own = || OPTIONS.iter().filter(|option| (option.applies)(command));
        let Some(option) = own().find(|option| option.name == name) else {
            let known = own().map(|option| option.name).chain(command.input().map(|_| "input"));
            return Err(Error::Invalid(format!(
                "`{}` has no option `{key}`{}",
                command.words().join(" "),
                suggestion(&name, known)
            )));
        };
        match value {
            Value::String(text) if !option.choices(command).is_empty() => {
                self.options.set(&name, &text.to_lowercase().replace('_', "-").into())
            }
            _ => self.options.set(&name, value),
        }
        .map_err(wrong)
    }

    /// The job that a table describes, such as the `job` of a report.
    pub fn from_table(table: &Map<String, Value>) -> Result<Self, Error> {
        let text = |key: &str| table.get(key).and_then(Value::as_str);
        let name = text("command").ok_or_else(|| Error::Invalid("the job has no `command`".into()))?;
        let mut job = Self::new(Command::named(name, text("kind"))?, "");
        for (key, value) in
            table.iter().filter(|(key, _)| !matches!(key.as_str(), "command" | "kind" | "input_digest"))
        {
            job.set(key, value)?;
        }
        Ok(job)
    }

    /// The job as a table, with the options that are set.
    pub fn to_table(&self) -> Map<String, Value> {
        let mut table: Map<_, _> = ["command", "kind"]
            .into_iter()
            .zip(self.command.words())
            .map(|(key, &word)| (key.into(), word.into()))
            .collect();
        if self.command.input().is_some() {
            table.insert("input".into(), self.input.as_str().into());
        }
        self.options.write(&mut table);
        table
    }

    /// Checks all that can be checked without reading the input.
    pub fn validate(&self) -> Result<(), Error> {
        let (command, options) = (self.command, &self.options);
        let invalid = |message: String| Err(Error::Invalid(message));
        if command.input().is_some() && self.input.is_empty() {
            return invalid(format!("`{}` needs an `input`", command.words().join(" ")));
        }
        let mut table = Map::new();
        options.write(&mut table);
        for (option, value) in OPTIONS.iter().filter_map(|option| Some((option, table.get(option.name)?))) {
            let choices = option.choices(command);
            if !(option.applies)(command) {
                return invalid(format!("`{}` has no option `{}`", command.words().join(" "), option.name));
            } else if let Some(given) =
                value.as_str().filter(|given| !choices.is_empty() && !choices.contains(given))
            {
                return invalid(format!(
                    "{} cannot be `{given}`{}",
                    option.name,
                    suggestion(given, choices.iter().copied())
                ));
            }
        }
        for (name, value, range) in [
            ("threads", options.threads, 1..=MOST_THREADS),
            ("samples", options.samples, 1..=MOST_STEPS),
            ("top", options.top, 1..=u64::MAX),
            ("burn-in", options.burn_in, 0..=MOST_STEPS),
            ("thin", options.thin, 1..=MOST_STEPS),
            ("replicas", options.replicas, 1..=MOST_REPLICAS),
        ] {
            if let Some(value) = value.filter(|value| !range.contains(value)) {
                return invalid(format!(
                    "{name} must lie between {} and {}, and it is {value}",
                    range.start(),
                    range.end()
                ));
            }
        }
        if self.goal()?.plan() == Plan::Textbook {
            if matches!(self.method(), "exact" | "annealing") {
                return invalid(format!("the method `{}` has no textbook plan", self.method()));
            } else if self.fugacity()?.value() > 1.0 {
                return invalid(
                    "the textbook plan needs ratios of at least 1/2, so a fugacity of at most 1".into(),
                );
            }
        }
        if options.chain.as_deref() == Some("flip") && self.chain_options().weakest != Guarantee::Diagnosed {
            return invalid("the flip chain cannot be certified; give --guarantee diagnosed with it".into());
        }
        let given = |switch: Option<bool>| switch == Some(true);
        for (clash, message) in [
            (
                given(options.weighted) && given(options.unweighted),
                "give --weighted or --unweighted, not both",
            ),
            (
                given(options.undirected) && given(options.directed),
                "give --directed or --undirected, not both",
            ),
            (options.steps.is_some() && options.start.is_none(), "--steps needs a --start"),
            (
                command.scores()
                    && self.method() != "simulate"
                    && options.burn_in.or(options.thin).or(options.replicas).is_some(),
                "--burn-in, --thin and --replicas are for --method simulate",
            ),
        ] {
            if clash {
                return invalid(message.into());
            }
        }
        self.damping().and(self.fugacity()).map(drop)
    }

    /// Takes the job's paths to be relative to `folder`.
    pub(crate) fn relative_to(&mut self, folder: &Path) {
        let input = (self.command != Command::Integrate).then_some(&mut self.input);
        for path in input
            .into_iter()
            .chain(&mut self.options.output)
            .chain(&mut self.options.polytope)
            .chain(&mut self.options.checkpoint)
        {
            if !path.is_empty() && path != "-" && !path.starts_with("gen:") {
                *path = folder.join(&*path).to_string_lossy().into_owned();
            }
        }
    }

    /// The file or `gen:` spec that it reads, if any.
    pub(crate) fn source(&self) -> Option<&str> {
        match self.command {
            Command::Integrate => self.options.polytope.as_deref(),
            command => command.input().map(|_| self.input.as_str()),
        }
    }

    /// Sets the file or `gen:` spec that it reads: its input, or the polytope of an integral.
    pub fn set_source(&mut self, source: &str) {
        *if self.command == Command::Integrate {
            self.options.polytope.insert(String::new())
        } else {
            &mut self.input
        } = source.into();
    }

    /// The file that it writes, if any.
    pub(crate) fn output_path(&self) -> Option<&Path> {
        self.options.output.as_deref().filter(|&path| path != "-").map(Path::new)
    }

    /// The files that it writes: its output and its checkpoint.
    pub(crate) fn written(&self) -> impl Iterator<Item = &str> {
        self.options
            .output
            .iter()
            .filter(|&path| path != "-")
            .chain(&self.options.checkpoint)
            .map(String::as_str)
    }

    /// Refuses a file to write that would replace the job's input, or its other file.
    pub(crate) fn check_paths(&self) -> Result<(), Error> {
        let mut others = Vec::from_iter(self.source().map(|source| (source, "input")));
        for path in self.written() {
            if let Some((_, role)) = others.iter().find(|(other, _)| canonical(other) == canonical(path)) {
                return Err(Error::Invalid(format!("{path} is the {role}; give another file to write")));
            }
            others.push((path, "output"));
        }
        Ok(())
    }

    /// All that shapes its result and its output, but for its seed and the contents of its input.
    pub(crate) fn identity(&self) -> Map<String, Value> {
        let mut table = self.to_table();
        let path = if self.command == Command::Integrate { "polytope" } else { "input" };
        table.retain(|key, _| {
            ![path, "seed", "threads", "time_limit", "checkpoint", "profile", "output"]
                .contains(&key.as_str())
        });
        let ending = self
            .output_path()
            .map(|path| path.extension().unwrap_or_default().to_string_lossy().to_lowercase());
        table.extend(ending.map(|ending| ("output".into(), format!("*.{ending}").into())));
        table
    }

    /// Whether its samples or scores go to standard output, if the caller lets them.
    pub fn writes_to_stdout(&self) -> bool {
        let by_default = self.command.samples() && self.options.marginals != Some(true);
        self.options.dry_run != Some(true)
            && self.options.output.as_ref().map_or(by_default, |output| output == "-")
    }

    pub(crate) fn damping(&self) -> Result<f64, Error> {
        match self.options.damping.unwrap_or(0.85) {
            damping @ 0.0..1.0 => Ok(damping),
            1.0 => Err(Error::Invalid(
                "at a damping of 1 the surfer never starts again; that is `montecount walk --directed`"
                    .into(),
            )),
            damping => {
                Err(Error::Invalid(format!("damping must lie from 0 to below 1, and it is {damping}")))
            }
        }
    }

    pub(crate) fn method(&self) -> &str {
        self.options.method.as_deref().unwrap_or("auto")
    }

    pub(crate) fn goal(&self) -> Result<Goal, Error> {
        let (epsilon, delta) = (self.options.epsilon, self.options.delta.unwrap_or(0.05));
        let goal = match (self.command, self.method()) {
            (Command::Pagerank, "simulate") => Goal::new(epsilon.unwrap_or(0.001), delta),
            (Command::Pagerank, _) => Goal::of_scores(epsilon.unwrap_or(1e-9), delta),
            (Command::Chain | Command::Walk, "simulate") => Goal::new(epsilon.unwrap_or(0.01), delta),
            (Command::Chain | Command::Walk, _) => Goal::of_scores(epsilon.unwrap_or(1e-6), delta),
            _ => Goal::new(epsilon.unwrap_or(0.1), delta),
        }?;
        let goal = self.options.abs_error.map_or(Ok(goal), |error| goal.or_absolute_error(error))?;
        Ok(if self.options.plan.as_deref() == Some("textbook") {
            goal.with_plan(Plan::Textbook)
        } else {
            goal
        })
    }

    pub(crate) fn fugacity(&self) -> Result<Fugacity, Error> {
        let value = self.options.fugacity.unwrap_or(1.0);
        Fugacity::new(value).ok_or_else(|| {
            Error::Invalid(format!("fugacity must lie between 1e-100 and 1e100, and it is {value}"))
        })
    }

    /// The weakest guarantee that the user has said will do.
    pub(crate) fn weakest(&self) -> Option<Guarantee> {
        self.options
            .guarantee
            .as_ref()
            .map(|word| if word == "diagnosed" { Guarantee::Diagnosed } else { Guarantee::Proved })
    }

    pub(crate) fn chain_options(&self) -> ChainOptions {
        let Options { burn_in, thin, replicas, chain, .. } = &self.options;
        // To say how a sampler's chains are to be run is to ask for chains.
        let asks_for_chains = self.command.samples()
            && (burn_in.or(*thin).or(*replicas).is_some() || chain.as_deref() == Some("flip"));
        let no_hidden_modes = matches!(self.command, Command::Matchings | Command::SampleMatchings);
        let weakest = self.weakest().unwrap_or(if asks_for_chains || no_hidden_modes {
            Guarantee::Diagnosed
        } else {
            Guarantee::Proved
        });
        ChainOptions { weakest, burn_in: *burn_in, thin: *thin, replicas: *replicas }
    }
}
