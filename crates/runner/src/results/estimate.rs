use montecount_blocks::{Wide, interrupt};
use montecount_methods::{Estimate, Guarantee, Shortfall};
use serde::Serialize;

use super::unmet::explain;
use super::{Answer, ResultKind};

/// One number with its interval. Values are decimal strings, since they may be far too large for a float.
#[derive(Serialize)]
pub(crate) struct EstimateResult {
    quantity: &'static str,
    estimate: Option<String>,
    lower: Option<String>,
    upper: Option<String>,
    ln_estimate: Option<f64>,
    guarantee: &'static str,
    method: &'static str,
    trials: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    unmet: Option<String>,
    /// The dimension of the polytope that was measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dimension: Option<usize>,
    /// The relative rounding that was allowed for in its decimals.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl EstimateResult {
    pub fn new(quantity: &'static str, estimate: Estimate) -> Self {
        let count =
            estimate.count.map(|count| interrupt::detached(count.bits() as usize, move || count.to_string()));
        let text = |value: Option<Wide>| count.clone().or(value.map(|value| value.to_string()));
        Self {
            quantity,
            estimate: text(estimate.value),
            lower: text(estimate.lower),
            upper: text(estimate.upper),
            ln_estimate: estimate.value.filter(|&value| value > Wide::ZERO).map(Wide::ln),
            guarantee: estimate.guarantee.name(),
            method: estimate.method,
            trials: estimate.trials,
            unmet: estimate.shortfall.as_ref().map(explain),
            dimension: None,
            tolerance: None,
            note: None,
        }
    }
}

impl Answer for EstimateResult {
    const KIND: ResultKind = ResultKind::Estimate;

    fn is_met(&self) -> bool {
        self.unmet.is_none()
    }

    fn unfinished(quantity: &'static str, guarantee: Guarantee) -> Self {
        Self::new(quantity, Estimate::unknown("none", guarantee, Shortfall::Stopped))
    }
}
