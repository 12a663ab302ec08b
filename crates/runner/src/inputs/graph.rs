//! Graphs and matrices.

use montecount_problems::graph::{Direction, EdgeList, ReadOptions, VertexWeights, WeightUse, is_weight};
use montecount_problems::{Footprint, Text, matrix};

use super::{Edges, Input, InputKind, InputType, Source};
use crate::Error;
use crate::options::{GraphFileOptions, InputPath};

/// The entries of a square matrix that are not 0.
pub(crate) struct Matrix(pub EdgeList);

/// A graph, with a weight for each vertex if a table of them is given.
pub(crate) struct VertexWeighted {
    pub file: EdgeList,
    pub weights: Option<VertexWeights>,
}

pub(crate) struct GraphSettings {
    file: GraphFileOptions,
    weights: WeightUse,
    /// The least memory that any method takes. Later steps check for what they need beyond it.
    footprint: Footprint,
    /// Whether parallel edges of a multigraph add up.
    counts_parallel_edges: bool,
    /// The direction that the job would assume, if the file may overrule it.
    default_direction: Option<Direction>,
    /// The file of the vertices' weights.
    vertex_table: Option<InputPath>,
}

impl GraphSettings {
    /// For counting and sampling sets, where direction does not matter.
    fn for_sets(file: &GraphFileOptions) -> Self {
        Self {
            file: file.clone(),
            weights: WeightUse::Ignore,
            footprint: Footprint { per_vertex: 20, per_linked_vertex: 128, per_edge: 24 },
            counts_parallel_edges: false,
            default_direction: None,
            vertex_table: None,
        }
    }

    pub fn for_independent_sets(file: &GraphFileOptions, vertex_table: &Option<InputPath>) -> Self {
        Self { vertex_table: vertex_table.clone(), ..Self::for_sets(file) }
    }

    pub fn for_matchings(file: &GraphFileOptions, is_weighted: bool) -> Self {
        Self {
            weights: if is_weighted { WeightUse::Require } else { WeightUse::Ignore },
            ..Self::for_sets(file)
        }
    }

    pub fn for_walks(
        file: &GraphFileOptions,
        weights: WeightUse,
        default_direction: Option<Direction>,
    ) -> Self {
        Self {
            file: file.clone(),
            weights,
            footprint: Footprint { per_vertex: 16, per_linked_vertex: 0, per_edge: 16 },
            counts_parallel_edges: true,
            default_direction,
            vertex_table: None,
        }
    }

    pub fn read_options(&self) -> ReadOptions<'_> {
        ReadOptions {
            format: self.file.format,
            header: self.file.header.map(|answer| answer.0),
            separator: self.file.separator,
            columns: self.file.columns.as_ref().map(|columns| columns.0.as_str()),
            weights: self.weights,
            footprint: self.footprint,
        }
    }

    /// What the job would make of these edges if they stood in a file.
    fn edge_list(&self, edges: Edges) -> Result<EdgeList, Error> {
        let Edges { names, ends, weights, direction, stated_direction, .. } = edges;
        let invalid = |cause: &str| Err(Error::Invalid(cause.into()));
        let ignores_weights = edges.ignores_weights || self.weights == WeightUse::Ignore && weights.is_some();
        let weights = match (self.weights, weights) {
            (WeightUse::Ignore, _) => None,
            (WeightUse::Require, None) => {
                return invalid("--weighted is given, and the edges have no weights");
            }
            (WeightUse::IfNamed, Some(_)) if !edges.weights_are_named => {
                return Err(WeightUse::unnamed_weights_error("the edges", "the third column").into());
            }
            (_, weights) => weights,
        };
        if let Some(weight) = weights.iter().flatten().find(|&&weight| !is_weight(weight)) {
            return invalid(&format!("expected a weight from 0 to 1e290, found {weight}"));
        } else if let Err(cause) = self.footprint.check(names.len(), ends.len()) {
            return invalid(&cause.to_string());
        } else if ends.as_flattened().iter().any(|&end| end as usize >= names.len())
            || weights.as_ref().is_some_and(|weights| weights.len() != ends.len())
        {
            return invalid("each edge needs two of the vertices, and one weight if any has");
        }
        let weights = weights
            .or_else(|| (edges.are_parallel && self.counts_parallel_edges).then(|| vec![1.0; ends.len()]));
        let empty = EdgeList::numbered(0, direction, "edges in memory");
        let graph = EdgeList { names, edges: ends, weights, ignores_weights, stated_direction, ..empty };
        graph.check_for_margins("the table")?;
        Ok(graph)
    }

    /// Lets a direction that an edge list states overrule the default. One that changes nothing stays out of the
    /// digest, so that the list is the same input with or without it.
    fn with_stated_direction(&self, mut graph: EdgeList) -> EdgeList {
        let stated = graph.stated_direction;
        if stated != Direction::Unstated && self.default_direction.is_some_and(|default| default != stated) {
            graph.direction = stated;
        }
        graph
    }
}

impl InputType for EdgeList {
    const KIND: InputKind = InputKind::Graph;
    type Settings = GraphSettings;

    fn read(source: Source, settings: &GraphSettings) -> Result<Self, Error> {
        Ok(settings.with_stated_direction(match source {
            Source::Named(name) => Self::load(name, settings.read_options())?,
            Source::Text(text) => Self::read(text, settings.read_options())?,
            Source::Held(Input::Graph(edges)) => settings.edge_list(edges)?,
            _ => return Err(Source::wrong_kind()),
        }))
    }

    fn digest(&self) -> Option<u128> {
        Some(self.digest())
    }
}

impl InputType for VertexWeighted {
    const KIND: InputKind = InputKind::Graph;
    type Settings = GraphSettings;

    fn read(source: Source, settings: &GraphSettings) -> Result<Self, Error> {
        let file: EdgeList = InputType::read(source, settings)?;
        let read = |InputPath(path): &InputPath| VertexWeights::read(Text::open(path)?, &file.names);
        Ok(Self { weights: settings.vertex_table.as_ref().map(read).transpose()?, file })
    }

    fn digest(&self) -> Option<u128> {
        Some(self.file.digest() ^ self.weights.as_ref().map_or(0, VertexWeights::digest))
    }
}

impl InputType for Matrix {
    const KIND: InputKind = InputKind::Matrix;
    type Settings = GraphSettings;

    fn read(source: Source, settings: &GraphSettings) -> Result<Self, Error> {
        Ok(Self(settings.with_stated_direction(match source {
            Source::Named(name) => matrix::load(name, settings.read_options())?,
            Source::Text(text) => matrix::read(text, settings.read_options())?,
            held => return InputType::read(held, settings).map(Self),
        })))
    }

    fn digest(&self) -> Option<u128> {
        Some(self.0.digest())
    }
}
