use montecount_estimators::sets::Sets;
use montecount_estimators::{Goal, sample::Marginal};
use serde::Serialize;

use super::definition::CommandSpec;
use super::shared::sets::{self, Marginals, SampleSetsOptions, SimpleGraph, VertexWeightOptions};
use crate::Error;
use crate::Options;
use crate::inputs::{GraphSettings, VertexWeighted};
use crate::options::options;
use crate::output::rows::BitColumns;
use crate::results::SamplesResult;
use crate::task::Task;

#[derive(Serialize)]
pub(super) struct Vertex {
    node: String,
}

options! {
    pub(super) struct SampleIndependentSetsOptions {}
    include {
        weights: VertexWeightOptions;
        sampling: SampleSetsOptions;
    }
}

pub(super) struct SampleIndependentSets;

impl CommandSpec for SampleIndependentSets {
    const WORDS: &'static [&'static str] = &["sample", "independent-sets"];
    const ABOUT: &'static str =
        "Draw independent sets of a graph, uniformly or in proportion to fugacity^size";
    const QUANTITY: &'static str = "samples";
    const SAMPLING: u32 = 2;

    type Input = VertexWeighted;
    type Options = SampleIndependentSetsOptions;
    type Output = SamplesResult<Marginals<Vertex>>;

    fn settings(options: &SampleIndependentSetsOptions) -> GraphSettings {
        GraphSettings::for_independent_sets(&options.sampling.model.file, &options.weights.fugacities)
    }

    fn goal(options: &SampleIndependentSetsOptions, common: &Options) -> Result<Goal, Error> {
        sets::goal(&options.sampling.model, common, options.sampling.default_guarantee())
    }

    fn run(
        task: &mut Task,
        file: VertexWeighted,
        options: &SampleIndependentSetsOptions,
    ) -> Result<Self::Output, Error> {
        let SimpleGraph { names, graph, kept, weights } = SimpleGraph::for_independent_sets(task, file);
        let columns = BitColumns::of_vertices(&names, &kept);
        let sampled =
            sets::sample(task, Sets::independent(&graph), weights.as_deref(), &columns, &options.sampling)?;
        let marginals = sampled.marginals.as_ref().map(|marginals| {
            let mut by_vertex = vec![Marginal { probability: 0.0, interval: [0.0; 2] }; names.len()];
            kept.iter().zip(marginals).for_each(|(&vertex, &marginal)| by_vertex[vertex as usize] = marginal);
            Marginals::new(
                (0..names.len() as u32).map(|vertex| Vertex { node: names.get(vertex) }),
                &by_vertex,
            )
        });
        Ok(SamplesResult::new(&sampled, marginals))
    }
}
