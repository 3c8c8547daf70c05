//! A hook that misses some of the events that it is meant for.

use hookproof_model::Rule;
use hookproof_model::Verdict::Warn;

use super::{Flag, Lint, Wiring};
use crate::fault::FaultKind;

pub const RULE: Rule = Rule::new(
    "WIRE-007",
    Warn,
    "The hook fires only sometimes",
    "The call is skipped in some cases, most often because the event also fires while the server is not connected.",
    "Correct what is marked, or add a hook for the events that it misses. Where a server is not connected yet, narrow the matcher to the cases that work, such as `clear|compact` on SessionStart, and cover the others with a `command` hook.",
);
pub const LINT: Lint = Lint { rule: RULE, check, dead_end: None };

fn check(wiring: &Wiring) -> Vec<Flag> {
    wiring.faults(FaultKind::SometimesFires, &RULE)
}
