use montecount_estimators::sets::Sets;
use montecount_estimators::{Goal, Guarantee};
use montecount_problems::graph::EdgeList;
use serde::Serialize;

use super::definition::CommandSpec;
use super::shared::sets::{self, EdgeWeightOptions, Marginals, SampleSetsOptions, SimpleGraph};
use crate::Error;
use crate::Options;
use crate::inputs::GraphSettings;
use crate::options::options;
use crate::output::rows::BitColumns;
use crate::results::SamplesResult;
use crate::task::Task;

#[derive(Serialize)]
pub(super) struct Edge {
    from: String,
    to: String,
}

options! {
    pub(super) struct SampleMatchingsOptions {}
    include {
        weights: EdgeWeightOptions;
        sampling: SampleSetsOptions;
    }
}

pub(super) struct SampleMatchings;

impl CommandSpec for SampleMatchings {
    const WORDS: &'static [&'static str] = &["sample", "matchings"];
    const ABOUT: &'static str = "Draw matchings of a graph, uniformly or in proportion to fugacity^size";
    const QUANTITY: &'static str = "samples";
    const SAMPLING: u32 = 2;

    type Input = EdgeList;
    type Options = SampleMatchingsOptions;
    type Output = SamplesResult<Marginals<Edge>>;

    fn settings(options: &SampleMatchingsOptions) -> GraphSettings {
        GraphSettings::for_matchings(&options.sampling.model.file, options.weights.weighted)
    }

    fn goal(options: &SampleMatchingsOptions, common: &Options) -> Result<Goal, Error> {
        sets::goal(&options.sampling.model, common, Guarantee::Diagnosed)
    }

    fn run(task: &mut Task, file: EdgeList, options: &SampleMatchingsOptions) -> Result<Self::Output, Error> {
        let SimpleGraph { names, graph, weights, .. } = SimpleGraph::for_matchings(task, file);
        let columns = BitColumns::of_edges(&names, graph.edges());
        let sampled =
            sets::sample(task, Sets::matchings(&graph), weights.as_deref(), &columns, &options.sampling)?;
        let edges = graph.edges().map(|[from, to]| Edge { from: names.get(from), to: names.get(to) });
        Ok(SamplesResult::new(
            &sampled,
            sampled.marginals.as_ref().map(|marginals| Marginals::new(edges, marginals)),
        ))
    }
}
