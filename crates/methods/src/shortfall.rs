//! Why a goal was not met. A front end adds the remedy, in the words of its own options.

use montecount_blocks::Wide;

/// Why a goal was not met.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Shortfall {
    /// The executor stopped the run. More time would have helped.
    #[error("the run was stopped before it reached the accuracy asked for")]
    Stopped,
    /// The method gave up.
    #[error(transparent)]
    OutOfReach(#[from] Obstacle),
}

/// What made a method give up.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages describe the variants")]
pub enum Obstacle {
    #[error("this method and plan need at least {needed:.2} trials, and the limit is {limit:.2}")]
    TooManyTrials { needed: Wide, limit: Wide },
    #[error("the limit of {0} trials was reached")]
    TrialLimit(u64),
    #[error("this accuracy needs {needed} replicas, and the limit is {limit}")]
    TooManyReplicas { needed: u64, limit: u64 },
    #[error("the answer is 0, or too near it for a relative error")]
    NearZero,
    #[error("the answer is 0, or too near it beside its rounding errors")]
    LostInRounding,
    #[error("the bounding chains do not meet, so nothing proves that the chain mixes")]
    NoCoalescence,
    #[error("the bounding chains do not meet within a burn-in of {0}, so it is not certified")]
    NoCoalescenceWithin(u64),
    #[error("replicas from different starts do not come to agree: the chain mixes too slowly")]
    SlowMixing,
    #[error("the replicas disagree, so the chain has not mixed")]
    ReplicasDisagree,
    #[error("R-hat is {0:.3}, so the replicas have not mixed and the samples cannot be trusted")]
    HighRHat(f64),
    #[error("R-hat is {r_hat:.3} after {burn_in} steps, so the replicas remember their starts")]
    HighRHatAfter { r_hat: f64, burn_in: u64 },
    #[error("walkers from all states do not meet in time, so no burn-in is proved")]
    WalkersDoNotMeet { burn_in_was_given: bool },
    #[error("the interval does not close, since rare states carry much of some ratio")]
    RareStates,
    #[error("the importance weights vary too much for the interval to close")]
    PoorProposal,
    #[error("this method or chain takes no weights")]
    NoWeights,
    #[error("the integrand cannot be bounded, so no interval is proved")]
    UnboundedIntegrand,
    #[error("this polytope has no exact samples, so no interval is proved")]
    NoExactSamples,
    #[error("a walk's answer cannot be proved")]
    WalkHasNoProof,
    #[error("the billiard walk takes at most {0} rows")]
    TooManyWalls(usize),
    #[error("iteration can bound the error by {0:.1e} only")]
    IterationBound(f64),
    #[error("rounding would hide how this chain drifts over so many steps")]
    DriftLostInRounding,
    #[error("an exact solve would fill in {entries:.1e} entries, and the limit is {limit:.1e}")]
    TooMuchFill { entries: f64, limit: f64 },
    #[error(
        "the polytope is too ill-conditioned for floating point, and exact arithmetic cannot settle it; it may be empty, flat or unbounded"
    )]
    IllConditioned,
    #[error("the polytope is the single point {0:?}")]
    SinglePoint(Vec<f64>),
    /// An exact method met this limit, and sampling may still succeed.
    #[error("{0}")]
    TooLargeForExact(&'static str),
    /// No choice of options is known to help.
    #[error("{0}")]
    Other(&'static str),
}
