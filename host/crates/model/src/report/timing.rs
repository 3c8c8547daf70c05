//! How long a tool's calls took.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Budget, Call, Outcome};

/// All in milliseconds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Timing {
    /// The calls after the first that were answered.
    pub timings_ms: Vec<f64>,
    pub first_call_ms: Option<f64>,
    /// With an input that no cache had seen.
    pub varied_call_ms: Option<f64>,
    /// When a call with no answer was cancelled.
    pub cancelled_after_ms: Option<f64>,
    pub p50_budget_ms: f64,
    pub p95_budget_ms: f64,
}

impl Timing {
    pub fn of(calls: &[Call], varied: Option<&Call>, budget: Budget) -> Self {
        let timed_out = calls.iter().chain(varied).find(|call| matches!(call.outcome, Outcome::TimedOut));
        Self {
            timings_ms: calls
                .iter()
                .skip(1)
                .filter(|call| call.was_answered())
                .map(Call::milliseconds)
                .collect(),
            first_call_ms: calls.first().map(Call::milliseconds),
            varied_call_ms: varied.filter(|call| call.was_answered()).map(Call::milliseconds),
            cancelled_after_ms: timed_out.map(Call::milliseconds),
            p50_budget_ms: budget.p50_ms,
            p95_budget_ms: budget.p95_ms,
        }
    }

    /// By nearest rank, so it is always a time that was measured.
    pub fn percentile(&self, percent: usize) -> Option<f64> {
        let mut sorted = self.timings_ms.clone();
        sorted.sort_by(f64::total_cmp);
        sorted.get((sorted.len() * percent).div_ceil(100).checked_sub(1)?).copied()
    }

    /// Of all calls, the first included.
    pub fn slowest(&self) -> Option<f64> {
        [self.percentile(95), self.first_call_ms, self.varied_call_ms].into_iter().flatten().reduce(f64::max)
    }
}
