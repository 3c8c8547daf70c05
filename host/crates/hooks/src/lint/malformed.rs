//! An entry or a file that Claude Code cannot read.

use hookproof_model::Rule;
use hookproof_model::Verdict::Fail;

use super::{Flag, Lint, Wiring};
use crate::fault::FaultKind;

pub const RULE: Rule = Rule::new(
    "WIRE-008",
    Fail,
    "A malformed entry",
    "Claude Code drops the entry, and under PreToolUse or PermissionRequest the whole file with it. Before 2.1.122 it always dropped the whole file.",
    "Write it as {\"hooks\": {\"EVENT\": [{\"matcher\": \"...\", \"hooks\": [ENTRY]}]}}, in strict JSON. An entry has a `type` and what that needs: `command`, `url`, `prompt`, or `server` and `tool`.",
);
pub const LINT: Lint =
    Lint { rule: RULE, check, dead_end: Some("Never fires: Claude Code does not load it.") };

fn check(wiring: &Wiring) -> Vec<Flag> {
    wiring.faults(FaultKind::Malformed, &RULE)
}
