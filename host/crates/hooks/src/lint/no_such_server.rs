//! A server that Claude Code does not know.

use hookproof_model::Rule;
use hookproof_model::Verdict::Fail;

use super::{Flag, Lint, Wiring};
use crate::hook::quoted;
use crate::route::Lookup;

pub const RULE: Rule = Rule::new(
    "WIRE-001",
    Fail,
    "The hook names no configured server",
    "Claude Code notes \"not connected\" in its debug log, and goes on as if the hook had passed.",
    "Use the server's name as it is configured. A plugin's server is `plugin:PLUGIN:KEY`, even in that plugin's own hooks.",
);
pub const LINT: Lint = Lint {
    rule: RULE,
    check: |wiring| Vec::from_iter(check(wiring)),
    dead_end: Some("Fails silently each time: there is no such server."),
};

fn check(wiring: &Wiring) -> Option<Flag> {
    let (hook, lookup) = (&wiring.routed.hook, wiring.routed.server.as_ref()?);
    let Lookup::Missing { meant, .. } = lookup else { return None };
    let flag = Flag::new(&RULE, lookup.why_none(hook.server())?, hook.value_at("/server"));
    Some(match meant {
        Some((meant, is_sure)) => {
            flag.suggesting(Some(quoted(meant))).fixed_by(is_sure.then(|| hook.rewriting("server", meant)))
        }
        None => flag,
    })
}
