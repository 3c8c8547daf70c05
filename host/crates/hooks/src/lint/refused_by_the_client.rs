//! A command that Claude Code fails without starting it.

use hookproof_model::Rule;
use hookproof_model::Verdict::Fail;

use super::{Flag, Lint, Wiring};
use crate::handler;
use crate::route::Route;

pub const RULE: Rule = Rule::new(
    "WIRE-017",
    Fail,
    "Claude Code refuses to start the command",
    "It puts a plugin's options only into `args`, where no shell reads them, and only those that the user has set.",
    "Read the option from the variable `CLAUDE_PLUGIN_OPTION_<KEY>`, with the key in capitals. For `level`, that is `\"${CLAUDE_PLUGIN_OPTION_LEVEL:-info}\"`.",
);
pub const LINT: Lint = Lint {
    rule: RULE,
    check: |wiring| Vec::from_iter(check(wiring)),
    dead_end: Some("Fires, and fails at once."),
};

pub fn check(wiring: &Wiring) -> Option<Flag> {
    let (hook, Route::Refused(why)) = (&wiring.routed.hook, &wiring.routed.route) else { return None };
    (wiring.routed.can_fire() && handler::unset_option(hook).is_some())
        .then(|| Flag::new(&RULE, why, hook.value_at("/command")))
}
