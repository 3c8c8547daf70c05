//! What the hook-contract suite makes of a reply on an event.

use hookproof_claude::RULES;
use hookproof_model::recording::{Entry, Purpose};
use hookproof_model::{Call, Experiment, HookContext, HookKind, Spread};
use hookproof_testing::{Recorded, reply, result};
use serde_json::{Value, json};

use super::verdicts;

fn hooked(event: &str, call: &Call, change: impl FnOnce(&mut HookContext)) -> Recorded {
    let mut recorded = Recorded::reader().replying(|_| call.clone());
    recorded.recording.case.hook =
        RULES.event(event).map(|event| event.context(HookKind::McpTool, false).into());
    recorded.recording.case.hook.as_deref_mut().map(change);
    recorded
}

fn on(event: &str, text: impl ToString) -> Recorded {
    hooked(event, &reply(text), |_| ())
}

fn under_a_condition(text: &Value) -> Recorded {
    hooked("PreToolUse", &reply(text), |hook| hook.conditional = true)
}

fn block() -> Value {
    json!({ "decision": "block", "reason": "not yet" })
}

fn context(event: &str, length: usize) -> Value {
    json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": "x".repeat(length) } })
}

fn permission(decision: &str) -> Value {
    json!({ "hookSpecificOutput": { "hookEventName": "PreToolUse", "permissionDecision": decision } })
}

/// A Stop hook that blocks, and gives this answer when it is told that it has blocked already.
fn when_active(answer: &Value) -> Recorded {
    let arguments = json!({ "active": "true" });
    let request = Experiment::Together(vec![arguments.clone()], Spread::OneConnection);
    hooked("Stop", &reply(block()), |hook| hook.arguments_when_active = Some(arguments))
        .with(Entry::Experiment { suite: "hook-contract".into(), request })
        .call_for(Purpose::Experiment, reply(answer))
}

verdicts! { "hook-contract":
    no_objection: on("PreToolUse", json!({})) => "PASS";
    data_is_no_attempt_to_decide: on("PreToolUse", json!({ "count": 3 })) => "PASS";
    context_at_the_top_level: on("UserPromptSubmit", json!({ "additionalContext": "milk" })) => "FAIL HOOK-001";
    a_wrong_decision: on("PreToolUse", json!({ "decision": "deny" })) => "FAIL HOOK-001";
    output_for_another_event: on("PostToolUse", context("UserPromptSubmit", 4)) => "FAIL HOOK-001";
    json_in_a_fence: on("PreToolUse", format!("```json\n{}\n```", block())) => "FAIL HOOK-001";
    only_structured_content:
        hooked("PreToolUse", &result(&json!({ "content": [], "structuredContent": block() })), |_| ()) => "FAIL HOOK-001";
    a_block_on_every_stop: on("Stop", block()) => "FAIL HOOK-002";
    context_on_every_stop: on("Stop", context("Stop", 4)) => "FAIL HOOK-002";
    a_stop_hook_that_ignores_the_flag: when_active(&block()) => "FAIL HOOK-002";
    a_stop_hook_that_lets_go: when_active(&json!({})) => "PASS";
    a_block_on_every_prompt: on("UserPromptSubmit", block()) => "FAIL HOOK-003";
    a_deny_on_every_tool_call: on("PreToolUse", permission("deny")) => "FAIL HOOK-003";
    a_deny_under_a_condition: under_a_condition(&permission("deny")) => "PASS";
    feedback_after_a_tool_blocks_nothing: on("PostToolUse", block()) => "PASS";
    context_over_the_cap: on("UserPromptSubmit", context("UserPromptSubmit", 10_001)) => "WARN HOOK-004";
    context_at_the_cap: on("UserPromptSubmit", context("UserPromptSubmit", 10_000)) => "PASS";
    an_allow_for_everything: on("PreToolUse", permission("allow")) => "WARN HOOK-005";
    an_allow_under_a_condition: under_a_condition(&permission("allow")) => "PASS";
}
