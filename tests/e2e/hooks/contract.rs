//! A failing and a clean case for each `HOOK-*` code.

use super::*;

fn judged(event: &str, members: Value, does: Value, verdict: &str, codes: &[&str]) {
    let scratch = Scratch::serving([reader("it", does)]);
    scratch.write_json(SETTINGS, &on(event, entry("it").with(members)));
    scratch.audit(CONTRACT_ONLY).judges(verdict, codes);
}

fn replying(event: &str, reply: Value, verdict: &str, codes: &[&str]) {
    judged(event, json!({}), json!({ "json": reply }), verdict, codes);
}

fn block() -> Value {
    json!({ "decision": "block", "reason": "not yet" })
}

fn context(length: usize) -> Value {
    specific("UserPromptSubmit", json!({ "additionalContext": "x".repeat(length) }))
}

fn permission(decision: &str) -> Value {
    specific("PreToolUse", json!({ "permissionDecision": decision }))
}

fn passing_the_flag() -> Value {
    json!({ "input": { "active": "${stop_hook_active}" } })
}

fn blocking_until(active: Value) -> Value {
    json!({ "json": block(), "when": [{ "arg": "active", "equals": active, "text": "{}" }] })
}

cases! { replying:
    no_objection("PreToolUse", json!({}), "PASS", &[]);
    data_is_no_attempt_to_decide("PreToolUse", json!({ "count": 3 }), "PASS", &[]);
    hook_001_context_at_the_top_level("UserPromptSubmit", json!({ "additionalContext": "milk" }), "FAIL", &["HOOK-001"]);
    hook_001_a_wrong_decision("PreToolUse", json!({ "decision": "deny" }), "FAIL", &["HOOK-001"]);
    hook_001_another_event("PostToolUse", context(4), "FAIL", &["HOOK-001"]);
    hook_002_a_block_on_every_stop("Stop", block(), "FAIL", &["HOOK-002"]);
    hook_002_context_on_every_stop("Stop", specific("Stop", json!({ "additionalContext": "milk" })), "FAIL", &["HOOK-002"]);
    hook_003_every_prompt("UserPromptSubmit", block(), "FAIL", &["HOOK-003"]);
    hook_003_every_tool_call("PreToolUse", permission("deny"), "FAIL", &["HOOK-003"]);
    feedback_after_a_tool_blocks_nothing("PostToolUse", block(), "PASS", &[]);
    hook_004_over_the_cap("UserPromptSubmit", context(10_001), "WARN", &["HOOK-004"]);
    context_at_the_cap("UserPromptSubmit", context(10_000), "PASS", &[]);
    hook_005_allows_everything("PreToolUse", permission("allow"), "WARN", &["HOOK-005"]);
}

cases! { judged:
    hook_001_a_fence("PreToolUse", json!({}), json!({ "text": format!("```json\n{}\n```", block()) }), "FAIL", &["HOOK-001"]);
    hook_001_only_structured_content(
        "PreToolUse", json!({}), json!({ "result": { "content": [], "structuredContent": block() } }), "FAIL", &["HOOK-001"]);
    hook_002_the_flag_is_taken_for_a_boolean("Stop", passing_the_flag(), blocking_until(json!(true)), "FAIL", &["HOOK-002"]);
    a_stop_hook_that_lets_go("Stop", passing_the_flag(), blocking_until(json!("true")), "PASS", &[]);
    hook_003_text_with_on_failure("UserPromptSubmit", json!({ "onFailure": "block" }), json!({ "text": "ok" }), "FAIL", &["HOOK-003"]);
    a_deny_under_a_condition("PreToolUse", json!({ "if": "Bash(rm *)" }), json!({ "json": permission("deny") }), "PASS", &[]);
    an_allow_under_a_condition("PreToolUse", json!({ "if": "Bash(ls *)" }), json!({ "json": permission("allow") }), "PASS", &[]);
}
