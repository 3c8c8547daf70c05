//! How long will the person wait?

use hookproof_guest::host::trial::{self, Outcome};
use hookproof_guest::{Code, Failure, Judgement, Needs, Severity, Suite, Tool, Value, json};

const OVER_P95: Code = Code {
    id: "LAT-001",
    severity: Severity::Fail,
    title: "Too slow: p95 is over budget, or the deadline passed",
    explanation: "The person waits for a hook. At its timeout Claude Code cancels the call and \
        goes on without the answer, and without a word.",
    fix: "Reply first and do the slow part afterwards; a command that decides nothing can be `async`. If the wait is acceptable, raise \
        `thresholds.latencyP95Ms` or the hook's `timeout`.",
};
const OVER_P50: Code = Code {
    id: "LAT-002",
    severity: Severity::Warn,
    title: "The usual call is over the p50 budget",
    explanation: "The tool finishes in time, but the person notices the wait on every event.",
    fix: "Cache or defer the slow part, or hook the tool to a rarer event.",
};
const SLOW_FIRST_CALL: Code = Code {
    id: "LAT-003",
    severity: Severity::Warn,
    title: "Only the first call is over the p95 budget",
    explanation: "Each session starts the server anew, so its first event pays this cost or times out.",
    fix: "Load models, indexes and connections when the server starts.",
};
const WAITS_FOR_PERSON: Code = Code {
    id: "LAT-004",
    severity: Severity::Fail,
    title: "The tool waits for a person",
    explanation: "A question that nobody answers holds the hook until its timeout.",
    fix: "Take the answer as an argument, settle it before the hook runs, or fall back to a safe default.",
};

const VARIED_TOOK: &str = "with an input that no cache had seen, a call took";

pub struct Latency;

impl Suite for Latency {
    const NAME: &str = "latency";
    const DESCRIPTION: &str = "The tool answers within the budget, with nobody's help";
    const WEIGHT: u32 = 20;
    const NEEDS: Needs = Needs::CALLS;
    const CODES: &[Code] = &[OVER_P95, OVER_P50, SLOW_FIRST_CALL, WAITS_FOR_PERSON];

    fn assess(_: &Tool, _: &Value) -> Result<Judgement, Failure> {
        let calls = trial::calls();
        let budget = trial::latency_budget();
        let first_ms = calls.first().map(|call| call.duration_ms);
        let timings: Vec<f64> =
            calls.iter().skip(1).filter(|call| call.was_answered()).map(|call| call.duration_ms).collect();
        let varied = trial::varied_call();
        let varied_ms = varied.as_ref().filter(|call| call.was_answered()).map(|call| call.duration_ms);
        let (p50, p95) = (percentile(&timings, 50), percentile(&timings, 95));
        let over = |code: &Code, what: &str, measured: Option<f64>, budget: f64| {
            let measured = measured.filter(|&measured| measured > budget)?;
            Some(code.finding(format!("{what} {}; the budget is {}", duration(measured), duration(budget))))
        };

        let timed_out = calls.iter().chain(&varied).find(|call| matches!(call.outcome, Outcome::TimedOut));
        let too_slow = timed_out
            .map(|call| {
                OVER_P95.finding(format!(
                    "call {} had no answer after {} and was cancelled",
                    call.id + 1,
                    duration(call.duration_ms)
                ))
            })
            .or_else(|| over(&OVER_P95, "p95 is", p95, budget.p95_ms))
            .or_else(|| over(&OVER_P95, VARIED_TOOK, varied_ms, budget.p95_ms));
        let mut findings = Vec::new();
        if too_slow.is_none() {
            findings.extend(over(&SLOW_FIRST_CALL, "the first call took", first_ms, budget.p95_ms));
        }
        findings.extend(too_slow);
        let usually_slow = over(&OVER_P50, "p50 is", p50, budget.p50_ms);
        let uncached = varied_ms.filter(|varied| shows_a_cache(*varied, p50));
        findings.extend(usually_slow.or_else(|| over(&OVER_P50, VARIED_TOOK, uncached, budget.p50_ms)));
        if let Some(call) = calls.iter().find(|call| call.asked_person) {
            findings.push(
                WAITS_FOR_PERSON
                    .finding(format!("call {} asked for a person's input, which was declined", call.id + 1)),
            );
        }

        let details = json!({
            "samples": timings.len(),
            "p50Ms": p50,
            "p95Ms": p95,
            "timingsMs": timings,
            "firstCallMs": first_ms,
            "variedCallMs": varied_ms,
            "cancelledAfterMs": timed_out.map(|call| call.duration_ms),
            "p50BudgetMs": budget.p50_ms,
            "p95BudgetMs": budget.p95_ms,
            "timed": {
                OVER_P95.id: { "times": ["cancelled", "p95", "varied"], "budget": "p95" },
                OVER_P50.id: { "times": ["p50", "varied"], "budget": "p50" },
                SLOW_FIRST_CALL.id: { "times": ["first"], "budget": "p95" },
            },
        });
        Ok(Judgement::new(findings, &details))
    }
}

/// One call that is a little slower than the others is chance.
fn shows_a_cache(varied_ms: f64, p50_ms: Option<f64>) -> bool {
    p50_ms.is_none_or(|p50_ms| varied_ms > 2.0 * p50_ms)
}

/// Nearest rank: always a time that was measured.
fn percentile(timings: &[f64], percent: usize) -> Option<f64> {
    let rank = (timings.len() * percent).div_ceil(100);
    let reaches_rank = |limit: &f64| timings.iter().filter(|&timing| timing <= limit).count() >= rank;
    timings.iter().copied().filter(reaches_rank).reduce(f64::min)
}

fn duration(ms: f64) -> String {
    let (tenths, unit) = if ms < 1000.0 { (ms * 10.0, "ms") } else { (ms / 100.0, "s") };
    match tenths.round() as u64 {
        tenths if tenths % 10 == 0 || tenths >= 1000 => format!("{} {unit}", (tenths + 5) / 10),
        tenths => format!("{}.{} {unit}", tenths / 10, tenths % 10),
    }
}

hookproof_guest::export!(suite Latency);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_nearest_rank() {
        let timings = [40.0, 10.0, 50.0, 20.0, 30.0];
        assert_eq!((percentile(&timings, 50), percentile(&timings, 95)), (Some(30.0), Some(50.0)));
        assert_eq!(percentile(&timings[..4], 50), Some(20.0));
        assert_eq!(percentile(&[], 50), None);
    }

    #[test]
    fn only_a_much_slower_call_shows_a_cache() {
        assert_eq!([290.0, 20.0].map(|p50| shows_a_cache(323.0, Some(p50))), [false, true]);
    }

    #[test]
    fn times_are_written_for_people() {
        assert_eq!([0.24, 201.37, 1520.0, 60_000.0].map(duration), ["0.2 ms", "201 ms", "1.5 s", "60 s"]);
    }
}
