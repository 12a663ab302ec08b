//! Reads the input that a job names.

use montecount_problems::formula::Formula;
use montecount_problems::graph::{EdgeList, Format, ReadOptions, WeightUse};
use montecount_problems::polytope::Polytope;
use montecount_problems::region::Region;
use montecount_problems::{Text, matrix};

use crate::{Command, Error, Job};

/// What a job works on.
#[derive(Clone, Debug)]
pub enum Input {
    /// For `pi`, and integrals over a box.
    Nothing,
    /// A formula.
    Formula(Formula),
    /// A graph, or the entries of a matrix.
    Graph(EdgeList),
    /// A region.
    Region(Region),
    /// A polytope.
    Polytope(Polytope),
}

impl Input {
    /// Reads the file that `job` names, or builds its `gen:` spec.
    pub fn load(job: &Job) -> Result<Self, Error> {
        Self::load_with(job, None)
    }

    /// The same, from `text` if that is given.
    pub(crate) fn load_with(job: &Job, text: Option<Text>) -> Result<Self, Error> {
        let Some(path) = job.source() else { return Ok(Self::Nothing) };
        let (negate, options) = (job.options.negate == Some(true), read_options(job));
        Ok(match job.command.input() {
            Some("FORMULA") => Self::Formula(
                text.map_or_else(|| Formula::load(path, negate), |text| Formula::read(text, negate))?,
            ),
            Some("GRAPH") => Self::Graph(
                text.map_or_else(|| EdgeList::load(path, options), |text| EdgeList::read(text, options))?,
            ),
            Some("MATRIX") => Self::Graph(
                text.map_or_else(|| matrix::load(path, options), |text| matrix::read(text, options))?,
            ),
            Some("REGION") => Self::Region(text.map_or_else(|| Region::load(path), Region::read)?),
            _ => Self::Polytope(text.map_or_else(|| Polytope::load(path), Polytope::read)?),
        })
    }

    /// A hash of what was read, whatever its encoding or compression.
    pub(crate) fn digest(&self) -> Option<String> {
        let digest = match self {
            Self::Nothing => return None,
            Self::Formula(formula) => formula.digest(),
            Self::Graph(graph) => graph.digest(),
            Self::Region(region) => region.digest(),
            Self::Polytope(polytope) => polytope.digest(),
        };
        Some(format!("{digest:032x}"))
    }
}

fn read_options(job: &Job) -> ReadOptions {
    let options = &job.options;
    let format = options.format.as_deref().map(|format| match format {
        "dimacs" => Format::Dimacs,
        "metis" => Format::Metis,
        "mtx" => Format::MatrixMarket,
        _ => Format::Edges,
    });
    let weights = match job.command {
        _ if options.weighted == Some(true) => WeightUse::Require,
        Command::Walk | Command::Pagerank if options.unweighted != Some(true) => WeightUse::IfNamed,
        _ => WeightUse::Ignore,
    };
    ReadOptions { format, header: options.header, weights }
}
