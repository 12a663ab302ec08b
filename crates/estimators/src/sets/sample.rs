//! Samples sets: exactly by coupling or from elimination's tables, and otherwise from replicas.

use std::io;

use montecount_blocks::{Block, Done, Executor, memory};
use montecount_chains::{Chain, Observables, Replicas, Start};
use montecount_methods::elimination::TableSampler;
use montecount_methods::rounds::pilot;
use montecount_methods::sample::{
    BitRows, ChainRun, Marginal, Output, Sampled, Samples, Walk, Written, even_replicas, independent_rows,
    run_walk,
};
use montecount_methods::start::{find_start, no_start};
use montecount_methods::{ChainOptions, Goal, Guarantee, Obstacle, Shortfall};
use montecount_problems::graph::Graph;
use montecount_rng_streams::{LANES, Lanes};
use montecount_statistics::chernoff_interval;

use super::part::SiteIndex;
use super::problem::ChosenChain;
use super::{Model, Sets};

/// What is asked of a sampler.
struct Request<'a> {
    count: u64,
    /// Whether the count is just what the marginals need, so that every sample must be independent.
    for_marginals: bool,
    rows: BitRows<'a>,
    sink: &'a mut dyn io::Write,
}

/// The vertices of a component, and its tables.
type ComponentSampler<M> = (Vec<u32>, TableSampler<<M as Model>::Choices>);

/// The outcome, its counts, and how many independent samples those are worth for certain.
type Drawn = (Sampled, Written, u64);

impl<M: Model> Sets<'_, M> {
    /// Draws `count` samples. A row lists the sites that are occupied.
    pub fn draw(&self, executor: &mut impl Executor, count: u64) -> Samples<usize> {
        Samples::of_sets(|output| self.sample(executor, Some(count), None, output))
    }

    /// Writes `count` samples. They are exact where a chain couples or the graph can be eliminated.
    ///
    /// With `marginals` it also gives every site's probability, with that goal's δ. If there is then no
    /// `count`, it takes enough samples for the goal's ε as an absolute error; otherwise the default is 1.
    ///
    /// # Errors
    /// Those of the output's sink.
    pub fn sample(
        &self,
        executor: &mut impl Executor,
        count: Option<u64>,
        marginals: Option<&Goal>,
        output: Output<u64>,
    ) -> io::Result<Sampled> {
        let ln_inv_delta =
            marginals.map(|goal| goal.ln_inv_delta() + libm::log(M::sites(self.graph).max(1) as f64));
        let needed = marginals.zip(ln_inv_delta).map(|(goal, ln_inv_delta)| {
            (ln_inv_delta / (2.0 * goal.epsilon() * goal.epsilon())).ceil() as u64
        });
        let rows = BitRows { encode: output.encode, count_occupied: marginals.is_some() };
        let request = Request {
            count: count.or(needed).unwrap_or(1),
            for_marginals: count.is_none(),
            rows,
            sink: output.sink,
        };

        let ChainOptions { burn_in, thin, replicas, .. } = self.options;
        let choice = self.choose_chain(executor);
        let may_eliminate = !matches!(choice, Ok(ChosenChain { coalescence: Some(_), .. }))
            && self.chain.is_none()
            && burn_in.or(thin).or(replicas).is_none();
        let (mut sampled, written, independent) =
            match (may_eliminate.then(|| self.table_samplers(executor)).flatten(), choice) {
                (Some(table_samplers), _) => self.by_elimination(executor, &table_samplers, request)?,
                (None, Ok(ChosenChain { kind, coalescence: met })) => {
                    self.by_chain(executor, &*self.dynamics(kind).chain(self.fugacities()), met, request)?
                }
                (None, Err(shortfall)) => return Ok(Sampled::none("coupling", Guarantee::Exact, shortfall)),
            };
        if let Some(ln_inv_delta) = ln_inv_delta
            .filter(|_| written.rows > 0 && !matches!(sampled.shortfall, Some(Shortfall::OutOfReach(_))))
        {
            let marginal = |&occupied: &u64| {
                let probability = occupied as f64 / written.rows as f64;
                Marginal { probability, interval: chernoff_interval(probability, independent, ln_inv_delta) }
            };
            sampled.marginals = Some(written.occupied.iter().map(marginal).collect());
            sampled.guarantee = sampled.guarantee.min(Guarantee::Proved);
        }
        Ok(sampled)
    }

    /// `met` is when the chain's bounds met in a pilot, if they did.
    fn by_chain(
        &self,
        executor: &mut impl Executor,
        chain: &dyn Chain,
        met: Option<u64>,
        request: Request,
    ) -> io::Result<Drawn> {
        let (options, count, rows) = (&self.options, request.count, request.rows);
        let found = match met {
            Some(sweeps) => Ok(Some(options.start_after_coalescence(sweeps))),
            None => pilot(executor, |block| {
                find_start(&mut Replicas::default(), chain, (options, options.limit()), block)
            }),
        };
        let none = |shortfall| {
            Ok((Sampled::none("replicas", options.weakest_guarantee, shortfall), Written::default(), 0))
        };
        let start = match found.and_then(|start| start.ok_or_else(|| no_start(options))) {
            Ok(start) => start,
            Err(shortfall) => return none(shortfall),
        };
        let as_chains =
            options.weakest_guarantee == Guarantee::Diagnosed && options.thin.or(options.replicas).is_some();
        if matches!(start, Start::Exact { .. }) && !as_chains {
            let work = start.sweeps() as f64 * chain.work() / LANES as f64 + chain.sites() as f64;
            return self.independently(
                executor,
                ("coupling", work),
                request,
                Replicas::default,
                |replicas, _, block| replicas.start(chain, start, block).map(|()| replicas.state()),
            );
        }
        let burn_in = options.burn_in.unwrap_or(start.sweeps());
        let usual = if request.for_marginals {
            count
        } else {
            even_replicas(LANES as u64 * (count / (16 * LANES as u64)).clamp(1, 64), count, LANES as u64)
        };
        let replicas = options.replicas.unwrap_or(usual).min(count);
        if replicas > ChainOptions::MAX_REPLICAS {
            let limit = ChainOptions::MAX_REPLICAS;
            return none(Obstacle::TooManyReplicas { needed: replicas, limit }.into());
        }
        // An odd number, since the flip chain may have period 2.
        let thin = options.thin.unwrap_or((burn_in / 8) | 1);
        let walk = Sweeps { chain, start, rows, observables: Observables::new(chain) };
        let chains = ChainRun { replicas, burn_in, thin, diagnostics: None };
        let (sampled, written) = run_walk(executor, &walk, "replicas", (count.into(), chains), request.sink)?;
        // Only replicas are independent, and those with an extra draw weigh more.
        let independent = written.rows.div_ceil(count.div_ceil(replicas));
        Ok((sampled, written, independent))
    }

    /// The tables of every component, with its vertices, if they are within reach.
    fn table_samplers(&self, executor: &mut impl Executor) -> Option<Vec<ComponentSampler<M>>> {
        let part_of = self.splitter();
        let table_sampler = |(vertices, component): (Vec<u32>, Graph)| {
            let share = component.edge_count() as f64 / self.graph.edge_count().max(1) as f64;
            let part = part_of(&vertices, component);
            let elimination =
                self.of(&part).elimination(executor, self.last_resort().share(share, &part.graph))?;
            Some((vertices, TableSampler::new(executor, elimination, self.fugacity)?))
        };
        self.graph.components().map(table_sampler).collect()
    }

    fn by_elimination(
        &self,
        executor: &mut impl Executor,
        table_samplers: &[ComponentSampler<M>],
        request: Request,
    ) -> io::Result<Drawn> {
        let index = SiteIndex::new(self.graph);
        let work = 100.0 * self.graph.vertices() as f64;
        self.independently(
            executor,
            ("elimination", work),
            request,
            <(Vec<Lanes>, Vec<u32>)>::default,
            |(state, scratch), lanes, block| {
                state.clear();
                memory::resize(state, M::sites(self.graph), Lanes::NONE);
                for (vertices, table_sampler) in table_samplers {
                    for lane in 0..lanes {
                        table_sampler.draw(&mut block.stream, scratch, |ends| {
                            state[index.site(ends.map(|end| vertices[end as usize]))].set(lane, true)
                        });
                    }
                }
                Some(state)
            },
        )
    }

    /// Writes exact samples. `fill` puts one in each of the first so many lanes.
    fn independently<S>(
        &self,
        executor: &mut impl Executor,
        (method, work_per_sample): (&'static str, f64),
        Request { count, rows, sink, .. }: Request,
        scratch: impl Fn() -> S + Sync,
        fill: impl for<'s> Fn(&'s mut S, usize, &mut Block) -> Option<&'s [Lanes]> + Sync,
    ) -> io::Result<Drawn> {
        let draw = |scratch: &mut S, block: &mut Block, count: u64, out: &mut Vec<u8>| {
            let mut written = Written::default();
            while written.rows < count && !written.failed {
                let lanes = LANES.min((count - written.rows) as usize);
                match fill(scratch, lanes, block) {
                    Some(state) => rows.write(state, Lanes::first(lanes), &mut written, out),
                    None => written.failed = true,
                }
            }
            written
        };
        let Done { tally, stopped } = independent_rows(
            executor,
            method,
            (count, work_per_sample.max(1.0), LANES as u64),
            scratch,
            draw,
            sink,
        )?;
        let shortfall =
            if tally.failed { Some(no_start(&self.options)) } else { stopped.then_some(Shortfall::Stopped) };
        let independent = tally.rows;
        Ok((Sampled::new(method, Guarantee::Exact, &tally, shortfall), tally, independent))
    }
}

struct Sweeps<'a> {
    chain: &'a dyn Chain,
    start: Start,
    rows: BitRows<'a>,
    observables: Observables,
}

impl Walk for Sweeps<'_> {
    type Group = Replicas;

    fn lanes(&self) -> u64 {
        LANES as u64
    }

    fn watched_groups(&self) -> u64 {
        1
    }

    fn width(&self) -> usize {
        self.chain.sites()
    }

    fn work(&self) -> f64 {
        self.chain.work()
    }

    fn start(&self, block: &mut Block) -> Option<Replicas> {
        let mut replicas = Replicas::default();
        replicas.start(self.chain, self.start, block).map(|()| replicas)
    }

    fn advance(&self, replicas: &mut Replicas, steps: u64, block: &mut Block) -> Option<()> {
        replicas.advance(self.chain, steps, block)
    }

    fn write(
        &self,
        replicas: &Replicas,
        lanes: usize,
        written: &mut Written,
        _: &mut Vec<f64>,
        out: &mut Vec<u8>,
    ) {
        self.rows.write(replicas.state(), Lanes::first(lanes), written, out);
    }

    fn watch(&self, replicas: &Replicas, values: &mut Vec<f64>) {
        values.extend(self.observables.read(replicas.state()).as_flattened());
    }
}
