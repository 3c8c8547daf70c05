//! An `input` that the tool's schema refuses.

use hookproof_claude::template;
use hookproof_model::Rule;
use hookproof_model::Verdict;
use hookproof_model::Verdict::Fail;
use hookproof_model::json::Violation;
use hookproof_model::report::Place;
use serde_json::Value;

use super::{Flag, Lint, Wiring};
use crate::hook::Hook;

pub const RULE: Rule = Rule::new(
    "WIRE-004",
    Fail,
    "The rendered input breaks the tool's schema",
    "Claude Code never checks `input`, and a placeholder always yields a string, even for a number or a boolean.",
    "Pass every required argument. Where a placeholder fills one, let the tool take a string.",
);
pub const LINT: Lint = Lint { rule: RULE, check, dead_end: None };

fn check(wiring: &Wiring) -> Vec<Flag> {
    let hook = &wiring.routed.hook;
    match &wiring.learned.checked_input {
        None => Vec::new(),
        Some((sent, Ok(violations))) => {
            violations.iter().map(|violation| broken(hook, sent, violation)).collect()
        }
        Some((_, Err(why))) => {
            let message = format!("the input could not be held against the tool's schema: {why}");
            let mut flag = Flag::new(&RULE, message, hook.value_at("/tool"));
            flag.finding.verdict = Verdict::Indeterminate;
            vec![flag.with_next_step(Some("correct the tool's input schema".into()))]
        }
    }
}

fn broken(hook: &Hook, sent: &Value, Violation { pointer, message, is_of_type }: &Violation) -> Flag {
    let input = hook.input();
    let written = input.pointer(pointer).and_then(Value::as_str);
    let is_filled_in = written.is_some_and(|text| template::paths(text).next().is_some());
    let hint = if is_filled_in && *is_of_type { "; a placeholder always yields a string" } else { "" };
    let has_no_input = pointer.is_empty() && hook.entry.get("input").is_none();
    let excerpt =
        if has_no_input { hook.value_at("/tool") } else { hook.value_at(&format!("/input{pointer}")) };
    let mut flag = Flag::new(&RULE, format!("{message}{hint}"), excerpt);
    flag.finding.place = Place {
        block: Some("input".into()),
        pointer: Some(pointer.clone()),
        before: None,
        after: sent.pointer(pointer).cloned(),
    };
    flag
}
