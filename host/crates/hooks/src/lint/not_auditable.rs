//! A hook that was to be run, and could not be.

use hookproof_model::Rule;
use hookproof_model::Verdict::Indeterminate;
use hookproof_model::json::pointer_to;

use super::{Flag, Lint, Wiring};
use crate::route::{Lookup, Route};

pub const RULE: Rule = Rule::new(
    "WIRE-002",
    Indeterminate,
    "The hook was not run",
    "Its server is an account connector, is installed apart, needs a sign-in or did not start, or there was no consent to run it. Only the files were checked.",
    "Where consent is missing, pass --yes; an HTTP hook, or a command with no sandbox, also needs --allow-writes. Where a server did not start, install it or sign in with `hookproof login`. One that only Claude Code can reach needs an `ignore` entry.",
);
pub const LINT: Lint = Lint { rule: RULE, check: |wiring| Vec::from_iter(check(wiring)), dead_end: None };

fn check(wiring: &Wiring) -> Option<Flag> {
    let (routed, hook) = (wiring.routed, &wiring.routed.hook);
    let (why, next_step) = match (&routed.server, &routed.route) {
        _ if wiring.only_files => return None,
        (Some(lookup), _) if lookup.is_out_of_reach() => {
            let next_step = match lookup {
                Lookup::InstalledApart => "install that server, then run again",
                _ => "only Claude Code can reach that server, so accept WIRE-002 with an `ignore` entry",
            };
            (lookup.why_none(hook.server())?, Some(next_step.into()))
        }
        (_, Route::OutOfReach(why)) if routed.can_fire() => (why.clone(), None),
        _ => wiring.learned.not_run.clone()?,
    };
    let key = ["server", "command", "url"].into_iter().find(|key| hook.entry.get(key).is_some())?;
    let mut flag = Flag::new(&RULE, why, hook.value_at(&pointer_to("", key))).with_next_step(next_step);
    // Nothing is wrong with the line, and without it many hooks share one finding.
    if key != "server" && wiring.learned.not_run.is_some() {
        flag.finding.excerpt = None;
    }
    Some(flag)
}
