//! A server that is not up in time for its first event.

use hookproof_model::Rule;
use hookproof_model::Verdict::Fail;
use hookproof_model::text::duration;

use super::{Flag, Lint, Wiring};

pub const RULE: Rule = Rule::new(
    "WIRE-012",
    Fail,
    "The server takes longer to start than the hook's timeout",
    "Waiting for the server uses up the hook's own timeout, so the first events of a session go through unchecked.",
    "Raise the hook's `timeout`, or make the server start sooner. With `\"onFailure\": \"block\"` those events are stopped instead.",
);
pub const LINT: Lint = Lint { rule: RULE, check: |wiring| Vec::from_iter(check(wiring)), dead_end: None };

/// The client's own limit, `MCP_TIMEOUT`.
const LONGEST_MS: f64 = 30_000.0;

fn check(wiring: &Wiring) -> Option<Flag> {
    let hook = &wiring.routed.hook;
    let event = hook.event().filter(|event| event.waits_for_servers())?;
    let start_ms = wiring.learned.server_start?.as_secs_f64() * 1000.0;
    let timeout_ms = wiring.routed.budget(event).p95_ms.min(LONGEST_MS);
    let message = format!(
        "`{}` took {} to start, and the hook waits {}",
        hook.server(),
        duration(start_ms),
        duration(timeout_ms)
    );
    (start_ms > timeout_ms).then(|| Flag::new(&RULE, message, hook.value_at("/timeout")))
}
