//! Two entries that make the same call, and are not merged.

use hookproof_model::Rule;
use hookproof_model::Verdict::Warn;

use super::{Flag, Lint, Wiring};

pub const RULE: Rule = Rule::new(
    "WIRE-010",
    Warn,
    "The same hook runs twice",
    "Equal entries in settings files run once. A plugin's or a skill's copy is not merged with them, so both calls are made at once.",
    "Keep one of the two.",
);
pub const LINT: Lint = Lint { rule: RULE, check: |wiring| Vec::from_iter(check(wiring)), dead_end: None };

fn check(wiring: &Wiring) -> Option<Flag> {
    let place = wiring.routed.copies.runs_beside.as_ref()?;
    Some(Flag::new(&RULE, format!("{place} has the same hook"), wiring.routed.hook.place()))
}
