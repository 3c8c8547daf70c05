//! A valid entry whose call is never made.

use hookproof_model::HookKind;
use hookproof_model::Rule;
use hookproof_model::Verdict::Fail;

use super::{Flag, Lint, Wiring};
use crate::fault::FaultKind;
use crate::route::{Lookup, Route};

pub const RULE: Rule = Rule::new(
    "WIRE-006",
    Fail,
    "The hook never fires",
    "The entry is valid, but the call is never made, and Claude Code does not say so.",
    "Correct what is marked. For an event that fires before servers connect, use a `command` hook.",
);
pub const LINT: Lint = Lint { rule: RULE, check, dead_end: Some("Never fires.") };

fn check(wiring: &Wiring) -> Vec<Flag> {
    let (routed, hook) = (wiring.routed, &wiring.routed.hook);
    let mut flags = wiring.faults(FaultKind::NeverFires, &RULE);
    match (&routed.server, &routed.route) {
        _ if !routed.can_fire() => {}
        (Some(Lookup::Unloaded(_)), Route::Refused(why)) => {
            flags.push(Flag::new(&RULE, why, hook.value_at("/server")))
        }
        (_, Route::Refused(why)) if hook.kind == HookKind::Http => {
            flags.push(Flag::new(&RULE, why, hook.value_at("/url")))
        }
        _ => {}
    }
    flags
}
