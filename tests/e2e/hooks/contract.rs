//! What a hook's settings say reaches the hook-contract suite.

use super::*;

fn judged(event: &str, members: Value, does: Value, verdict: &str, codes: &[&str]) {
    let scratch = Scratch::serving([reader("it", does)]);
    scratch.write_json(SETTINGS, &on(event, entry("it").with(members)));
    scratch.audit(CONTRACT_ONLY).judges(verdict, codes);
}

fn block() -> Value {
    json!({ "decision": "block", "reason": "not yet" })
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

cases! { judged:
    hook_002_the_flag_is_taken_for_a_boolean("Stop", passing_the_flag(), blocking_until(json!(true)), "FAIL", &["HOOK-002"]);
    a_stop_hook_that_lets_go("Stop", passing_the_flag(), blocking_until(json!("true")), "PASS", &[]);
    hook_003_text_with_on_failure("UserPromptSubmit", json!({ "onFailure": "block" }), json!({ "text": "ok" }), "FAIL", &["HOOK-003"]);
    hook_003_every_tool_call("PreToolUse", json!({}), json!({ "json": permission("deny") }), "FAIL", &["HOOK-003"]);
    a_deny_under_a_condition("PreToolUse", json!({ "if": "Bash(rm *)" }), json!({ "json": permission("deny") }), "PASS", &[]);

}
