//! Reads the input that a job names.

use montecount_problems::formula::Formula;
use montecount_problems::graph::{
    Direction, EdgeList, Format, MOST_EDGES, MOST_VERTICES, Names, ReadOptions, WeightUse, is_weight,
};
use montecount_problems::polytope::Polytope;
use montecount_problems::region::Region;
use montecount_problems::{Text, matrix};

use crate::{Error, Job};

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

/// A graph or a matrix that a caller holds.
#[derive(Clone, Debug)]
pub struct Edges<'a> {
    /// Its vertices.
    pub names: Names,
    /// The ends of each edge, as indices into those.
    pub ends: Vec<[u32; 2]>,
    /// A number for each edge, if there is one.
    pub weights: Option<&'a [f64]>,
    /// Whether those numbers are known to be weights, unlike a bare third column.
    pub weights_are_named: bool,
    /// Whether the edges have a direction.
    pub direction: Direction,
}

impl Input {
    /// What `job` would make of these edges if they stood in a file.
    pub fn of_edges(
        job: &Job,
        Edges { names, ends, weights, weights_are_named, direction }: Edges,
    ) -> Result<Self, Error> {
        let invalid = |cause: &str| Err(Error::Invalid(cause.into()));
        let weights = match (read_options(job).weights, weights) {
            (WeightUse::Ignore, _) => None,
            (WeightUse::Require, None) => {
                return invalid("--weighted is given, and the edges have no weights");
            }
            (WeightUse::IfNamed, Some(_)) if !weights_are_named => return invalid(WeightUse::DOUBT),
            (_, weights) => weights,
        };
        if let Some(weight) = weights.into_iter().flatten().find(|&&weight| !is_weight(weight)) {
            return invalid(&format!("expected a weight from 0 to 1e290, found {weight}"));
        } else if names.len() > MOST_VERTICES || ends.len() > MOST_EDGES {
            return invalid(&format!("the limits are {MOST_VERTICES} vertices and {MOST_EDGES} edges"));
        } else if ends.as_flattened().iter().any(|&end| end as usize >= names.len())
            || weights.is_some_and(|weights| weights.len() != ends.len())
        {
            return invalid("each edge needs two of the vertices, and one weight if any has");
        }
        Ok(Self::Graph(EdgeList {
            names,
            edges: ends,
            weights: weights.map(<[f64]>::to_vec),
            direction,
            format: "edges in memory".into(),
        }))
    }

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
        command if command.scores() && options.unweighted != Some(true) => WeightUse::IfNamed,
        _ => WeightUse::Ignore,
    };
    ReadOptions { format, header: options.header, weights }
}
