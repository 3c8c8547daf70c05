//! A command that never gets to its work.

use hookproof_model::HookKind;
use hookproof_model::Rule;
use hookproof_model::Verdict::Fail;

use super::{Flag, Lint, Wiring, fragile_path, refused_by_the_client};
use crate::route::Route;

pub const RULE: Rule = Rule::new(
    "WIRE-013",
    Fail,
    "The command cannot run",
    "A program that is missing or not executable lets every action through. A missing script or a syntax error mostly gives exit code 2, which blocks every one.",
    "Correct the path, or install what is missing. Name a script as `\"$CLAUDE_PROJECT_DIR\"/path`, or in PowerShell as `& \"$env:CLAUDE_PROJECT_DIR/path\"`, and make it executable. On Linux and macOS the command itself runs in /bin/sh, so put bash's syntax into a script.",
);
pub const LINT: Lint = Lint {
    rule: RULE,
    check: |wiring| Vec::from_iter(check(wiring)),
    dead_end: Some("Fires, and cannot do its work."),
};

fn check(wiring: &Wiring) -> Option<Flag> {
    let hook = &wiring.routed.hook;
    let why = match &wiring.routed.route {
        Route::Refused(why) if hook.kind == HookKind::Command && wiring.routed.can_fire() => why,
        _ => wiring.learned.start_failure.as_ref()?,
    };
    let has_its_own_finding =
        refused_by_the_client::check(wiring).is_some() || fragile_path::breaks_it(wiring);
    (!has_its_own_finding).then(|| Flag::new(&RULE, why, hook.value_at("/command")))
}
