//! A tool that is asked to judge an event of which it gets nothing.

use hookproof_claude::{RULES, template};
use hookproof_model::Rule;
use hookproof_model::Verdict::Warn;
use hookproof_model::{HookKind, json};

use super::{Flag, Lint, Wiring};
use super::{ignored_key, placeholder_fails};

pub const RULE: Rule = Rule::new(
    "WIRE-015",
    Warn,
    "The tool is told nothing of the event",
    "Unlike a command, an `mcp_tool` hook gets only its `input`. With no placeholder in that, it cannot judge the call or the prompt.",
    "Pass what it should judge, as in `\"input\": {\"command\": \"${tool_input.command}\"}`.",
);
pub const LINT: Lint = Lint { rule: RULE, check: |wiring| Vec::from_iter(check(wiring)), dead_end: None };

fn check(wiring: &Wiring) -> Option<Flag> {
    let hook = wiring.valid_hook().filter(|hook| hook.kind == HookKind::McpTool)?;
    let event = hook.event().filter(|event| event.guards || event.name == "UserPromptSubmit")?;
    let is_told = json::strings(&hook.input()).iter().any(|(_, text)| template::paths(text).next().is_some());
    // A matcher or an `if` that picks the calls may be all that the hook needs to know.
    let tools = &wiring.routed.subjects.values;
    let is_picked = hook.condition().is_some()
        || (!tools.is_empty() && tools.iter().all(|tool| RULES.input_keys(tool).is_none()));
    let has_a_cause =
        || !placeholder_fails::check(wiring).is_empty() || !ignored_key::check(wiring).is_empty();
    if is_told || is_picked || !wiring.routed.can_fire() || has_a_cause() {
        return None;
    }
    let excerpt = hook.value_at(if hook.entry.get("input").is_some() { "/input" } else { "/tool" });
    Some(Flag::new(&RULE, format!("its `input` holds no field of the {} event", event.name), excerpt))
}
