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
    "Pass --yes, which consents to run the hooks. An HTTP hook also needs --allow-writes, and so does a command where there is no sandbox.",
);
pub const LINT: Lint = Lint { rule: RULE, check: |wiring| Vec::from_iter(check(wiring)), dead_end: None };

fn check(wiring: &Wiring) -> Option<Flag> {
    let (routed, hook) = (wiring.routed, &wiring.routed.hook);
    let is_installed_apart = routed.server == Some(Lookup::InstalledApart);
    let (why, next_step) = match (&routed.server, &routed.route) {
        _ if wiring.only_files => return None,
        (Some(lookup), _) if lookup.is_out_of_reach() => (
            lookup.why_none(hook.server())?,
            is_installed_apart.then(|| "install that server, then run again".into()),
        ),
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
