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
    hook_003_text_with_on_failure("UserPromptSubmit", json!({ "onFailure": "block", "input": { "text": "${prompt}" } }), json!({ "text": "ok" }), "FAIL", &["HOOK-003"]);
    hook_003_every_tool_call("PreToolUse", json!({ "input": { "line": "${tool_input.command}" } }), json!({ "json": permission("deny") }), "FAIL", &["HOOK-003"]);
    wire_015_a_guard_that_is_told_nothing("PreToolUse", json!({}), json!({ "text": "{}" }), "WARN", &["WIRE-015"]);
    hook_007_a_null_flag("Stop", json!({}), json!({ "result": { "content": [], "isError": null } }), "FAIL", &["HOOK-007"]);
    a_deny_under_a_condition("PreToolUse", json!({ "if": "Bash(rm *)" }), json!({ "json": permission("deny") }), "PASS", &[]);

}

#[test]
fn wire_012_a_server_that_starts_after_the_timeout() {
    let scratch = Scratch::new();
    let server = scratch.declare(&Server::of([steady()]).with(json!({ "onStart": [["sleep", 600]] })));
    scratch.write_json("project/.mcp.json", &json!({ "mcpServers": { "fixture": server } }));
    scratch.write_json(SETTINGS, &on("Stop", entry("steady").with(json!({ "timeout": 0.5 }))));
    scratch.audit(CONTRACT_ONLY).judges("FAIL", &["WIRE-012"]);
}

#[test]
fn a_tool_with_an_invalid_header_is_not_called() {
    let schema = json!({ "type": "object", "properties": { "zone": { "type": "string", "x-mcp-header": "My Zone" } } });
    let scratch = Scratch::serving([reader("it", json!({})).with(json!({ "inputSchema": schema }))]);
    scratch.write_json(SETTINGS, &on("Stop", entry("it")));
    scratch.audit(CONTRACT_ONLY).judges("FAIL", &["HOOK-007"]);
    assert!(scratch.calls("it").is_empty());
}
