//! A `timeout` of many minutes.

use hookproof_model::Rule;
use hookproof_model::Verdict::Warn;

use super::{Flag, Lint, Wiring};

pub const RULE: Rule = Rule::new(
    "WIRE-014",
    Warn,
    "The timeout seems to be in milliseconds",
    "`timeout` is in seconds. A hook that hangs then holds the session for that long.",
    "Give it in seconds.",
);
pub const LINT: Lint = Lint { rule: RULE, check: |wiring| Vec::from_iter(check(wiring)), dead_end: None };

fn check(wiring: &Wiring) -> Option<Flag> {
    let hook = wiring.valid_hook()?;
    let seconds = hook.entry["timeout"].as_f64().filter(|seconds| *seconds >= 1000.0)?;
    let message = format!("a timeout of {seconds} is {:.0} minutes", seconds / 60.0);
    Some(
        Flag::new(&RULE, message, hook.value_at("/timeout")).suggesting(Some((seconds / 1000.0).to_string())),
    )
}
