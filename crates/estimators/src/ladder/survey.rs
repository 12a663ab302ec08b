//! The pilot of a ladder: how each rung's replicas can start, and how much they vary.

use montecount_blocks::{Block, Executor, Moments, Round, Wide};
use montecount_chains::{Chain, Patience, Replicas, Start, settling_time};
use serde::{Deserialize, Serialize};

use super::Ladder;
use super::rung::Measured;
use crate::{Guarantee, Shortfall};

/// The user's say in how chains are run. The default leaves all to pilots, and asks for a proof.
#[derive(Clone, Copy, Debug)]
pub struct ChainOptions {
    /// The weakest guarantee to accept.
    pub weakest: Guarantee,
    /// The sweeps before a replica's first sample. For a proof, the bounding chains must meet within them.
    pub burn_in: Option<u64>,
    /// The sweeps between two samples of a replica.
    pub thin: Option<u64>,
    /// The fewest replicas to run.
    pub replicas: Option<u64>,
}

impl Default for ChainOptions {
    fn default() -> Self {
        Self { weakest: Guarantee::Proved, burn_in: None, thin: None, replicas: None }
    }
}

impl ChainOptions {
    /// The most replicas that are kept at once.
    pub const MOST_REPLICAS: u64 = 1 << 24;

    /// The exact start for a chain whose bounds met after `sweeps` in a pilot.
    pub(crate) fn start_after_meeting(&self, sweeps: u64) -> Start {
        self.burn_in.map_or(Start::after_meeting(sweeps), |epoch| Start::Exact { epoch })
    }

    pub(crate) fn patience(&self) -> Patience {
        self.burn_in.map_or(Patience::Usual, Patience::Sweeps)
    }
}

/// The best start that `chain` allows within `options`. It leaves `replicas` nearly stationary.
pub(crate) fn find_start(
    replicas: &mut Replicas,
    chain: &dyn Chain,
    (options, patience): (&ChainOptions, Patience),
    block: &mut Block,
) -> Option<Start> {
    if let Some(sweeps) = replicas.meeting_time(chain, patience, block) {
        return Some(options.start_after_meeting(sweeps));
    }
    if options.weakest > Guarantee::Diagnosed {
        return None;
    }
    match options.burn_in {
        Some(burn_in) => {
            replicas.start(chain, Start::Scattered { burn_in }, block).map(|()| Start::Scattered { burn_in })
        }
        None => settling_time(replicas, chain, block).map(|burn_in| Start::Scattered { burn_in }),
    }
}

/// Why [`find_start`] found none.
pub(crate) fn no_start(options: &ChainOptions) -> Shortfall {
    let remedy =
        "--guarantee diagnosed accepts replicas that merely agree, though they may all miss most of the mass";
    Shortfall::OutOfReach(match (options.weakest, options.burn_in) {
        (Guarantee::Diagnosed, _) => {
            "replicas from different starts do not come to agree: the chain mixes too slowly".into()
        }
        (_, Some(burn_in)) => format!(
            "the bounding chains do not meet within --burn-in {burn_in}, so it is not certified; {remedy}"
        ),
        (_, None) => {
            format!("the bounding chains do not meet, so nothing proves that the chain mixes; {remedy}")
        }
    })
}

#[derive(Serialize, Deserialize)]
pub(super) struct Survey {
    pub start: Start,
    pub thin: u64,
    /// The ratios to the rungs above and below.
    pub means: [Wide; 2],
    /// The relative variance of a replica's average, times its observations.
    pub variance: f64,
    pub start_work: f64,
    pub work_an_observation: f64,
}

pub(super) fn survey(
    executor: &mut impl Executor,
    ladder: &dyn Ladder,
    options: &ChainOptions,
) -> Result<Vec<Survey>, Shortfall> {
    // The top is the likeliest to fail, so it goes first, and the rest in waves that grow.
    let (rungs, mut surveys) = (ladder.rungs(), Vec::<Survey>::new());
    while surveys.len() < rungs {
        let blocks = (rungs - surveys.len()).min((16 * surveys.len()).max(1));
        // Once one rung has no proof, neither has the answer, and a long wait for the others gains nothing.
        let unproved = surveys.iter().any(|survey| matches!(survey.start, Start::Scattered { .. }));
        let patience =
            if unproved { Patience::Sweeps(options.burn_in.unwrap_or(64)) } else { options.patience() };
        let top = rungs - 1 - surveys.len();
        let work = blocks as f64 * surveys.last().map_or(0.0, |survey| 2.0 * survey.start_work);
        let done = executor.reduce(
            Round { phase: "pilot", blocks: blocks as u64, work },
            Replicas::default,
            |replicas, block| {
                vec![survey_rung(replicas, ladder, top - block.index as usize, (options, patience), block)]
            },
        );
        if done.stopped {
            return Err(Shortfall::Stopped);
        }
        surveys.extend(
            done.tally.into_iter().collect::<Option<Vec<_>>>().ok_or_else(|| ladder.failure(options))?,
        );
    }
    surveys.reverse();
    Ok(surveys)
}

fn survey_rung(
    replicas: &mut Replicas,
    ladder: &dyn Ladder,
    index: usize,
    options: (&ChainOptions, Patience),
    block: &mut Block,
) -> Option<Survey> {
    let mut rung = ladder.rung(index);
    let (start, thin) = rung.find_start(replicas, options, block)?;
    let observations = (start.sweeps() / thin / 5).max(4);
    let Measured { ratios, trials } = rung.measure(replicas, observations, thin, block)?;
    let [start_work, work_an_observation] = rung.work(start, thin, trials as f64 / observations as f64);
    let means =
        [0, 1].map(|side| ratios.iter().fold(Wide::ZERO, |sum, lane| sum + lane[side]) / ratios.len() as f64);
    let means = means.map(|mean| if mean > Wide::ZERO { mean } else { Wide::ONE });
    let variances = [0, 1].map(|side| {
        ratios.iter().map(|lane| (lane[side] / means[side]).to_f64()).collect::<Moments>().variance()
    });
    Some(Survey {
        start,
        thin,
        means,
        // A pilot that saw no variation may have missed a rare event.
        variance: (variances[0] + variances[1]) / 2.0 * observations as f64 + 1e-3,
        start_work,
        work_an_observation,
    })
}
