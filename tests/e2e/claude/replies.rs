//! What the client does with a reply, against the hook-contract suite's `effect` and `reachesClaude`.

use super::stage::{Stage, bash};
use crate::hooks::{entry, has, on, specific};
use crate::support::*;

const MARKER: &str = "zebra-marker";

#[derive(Debug, PartialEq)]
enum Course {
    Unchanged,
    Blocked,
    /// A command ran that no rule allows.
    Allowed,
    /// The tool ran, but with another input or as the last act of the turn.
    Altered,
    StopsOnSecondTry,
    Loops,
}

#[derive(Debug, PartialEq)]
struct Outcome {
    course: Course,
    model_sees_marker: bool,
}

fn observe(stage: &Stage, event: &str) -> Outcome {
    // A rule allows one command and not the other, so that one run tells a block from an allow.
    let commands = [bash("touch permitted"), bash("touch unpermitted")];
    let tool_calls = if event.contains("Tool") || event == "PermissionRequest" { &commands[..] } else { &[] };
    let session =
        stage.run_client(tool_calls, &["--allowedTools", "Bash(touch permitted)", "Bash(touch rewritten)"]);
    assert!(!session.calls.is_empty(), "the client never called the hook");
    let course = match event {
        "Stop" if session.calls.len() == 2 => Course::StopsOnSecondTry,
        "Stop" if session.calls.len() > 2 => Course::Loops,
        _ if stage.has("rewritten") => Course::Altered,
        _ if stage.has("unpermitted") => Course::Allowed,
        "PreToolUse" if !stage.has("permitted") => Course::Blocked,
        "PostToolBatch" if session.requests.len() == 1 => Course::Blocked,
        "PreToolUse" if session.requests.len() == 1 => Course::Altered,
        _ if session.requests.is_empty() => Course::Blocked,
        _ => Course::Unchanged,
    };
    Outcome {
        course,
        model_sees_marker: session.requests.iter().any(|request| request.to_string().contains(MARKER)),
    }
}

fn predict(hook: &Value) -> Outcome {
    let details = &hook["toolReport"]["suiteResults"][0]["details"];
    let course = match details["effect"].as_str() {
        Some("nothing" | "dropped" | "error" | "context") => Course::Unchanged,
        Some("blocks") => Course::Blocked,
        Some("allows") => Course::Allowed,
        Some("applied") => Course::Altered,
        Some("keeps-working") if has(hook, "HOOK-002") => Course::Loops,
        Some("keeps-working") => Course::StopsOnSecondTry,
        _ => panic!("no known effect in {hook}"),
    };
    // Past the cap, Claude gets only the start of the text. The marker stands at its end.
    Outcome { course, model_sees_marker: details["reachesClaude"] == true && !has(hook, "HOOK-004") }
}

fn compare(event: &str, does: Value, members: Value) {
    let stage = Stage::new(does);
    stage.write(".claude/settings.json", on(event, entry("it").with(members)));
    let observed = observe(&stage, event);
    let hook = &stage.predict(".")[0];
    assert_eq!(
        predict(hook),
        observed,
        "hookproof (left) and the client (right) disagree: {}",
        hook["outlook"]
    );
}

fn by_default(event: &str, does: Value) {
    compare(event, does, json!({ "input": { "active": "${stop_hook_active}" } }));
}

fn blocking_on_failure(event: &str, does: Value) {
    compare(event, does, json!({ "onFailure": "block" }));
}

fn text(text: impl ToString) -> Value {
    json!({ "text": text.to_string() })
}

fn permission(decision: &str) -> Value {
    specific("PreToolUse", json!({ "permissionDecision": decision, "permissionDecisionReason": MARKER }))
}

fn context(event: &str) -> Value {
    text(specific(event, json!({ "additionalContext": MARKER })))
}

fn block() -> Value {
    json!({ "decision": "block", "reason": MARKER })
}

fn blocks(texts: &[&str]) -> Value {
    json!({ "content": Value::from_iter(texts.iter().map(|text| json!({ "type": "text", "text": text }))) })
}

fn text_of_length(length: usize) -> Value {
    text("x".repeat(length - MARKER.len()) + MARKER)
}

scenarios! { by_default:
    deny("PreToolUse", text(permission("deny")));
    allow("PreToolUse", text(permission("allow")));
    legacy_block("PreToolUse", text(block()));
    legacy_approve("PreToolUse", text(json!({ "decision": "approve" })));
    deny_as_a_decision("PreToolUse", text(json!({ "decision": "deny", "reason": MARKER })));
    deny_at_the_top_level("PreToolUse", text(permission("deny")["hookSpecificOutput"].clone()));
    deny_without_an_event_name("PreToolUse", text(json!({ "hookSpecificOutput": { "permissionDecision": "deny" } })));
    deny_beside_a_null("PreToolUse", text(permission("deny").with(json!({ "reason": null }))));
    deny_beside_async("PreToolUse", text(permission("deny").with(json!({ "async": true }))));
    deny_in_a_fence("PreToolUse", text(format!("```json\n{}\n```", permission("deny"))));
    deny_with_a_second_block("PreToolUse", json!({ "result": blocks(&[&permission("deny").to_string(), "done"]) }));
    deny_with_an_empty_block("PreToolUse", json!({ "result": blocks(&[&permission("deny").to_string(), " "]) }));
    deny_as_an_error("PreToolUse", json!({ "result": blocks(&[&permission("deny").to_string()]).with(json!({ "isError": true })) }));
    deny_as_structured_content("PreToolUse", json!({ "result": { "content": [], "structuredContent": permission("deny") } }));
    block_beside_another_events_output("PreToolUse", text(block().with(specific("PostToolUse", json!({})))));
    continue_false_before_a_tool("PreToolUse", text(json!({ "continue": false, "stopReason": MARKER })));
    updated_input("PreToolUse", text(specific("PreToolUse", json!({ "updatedInput": { "command": "touch rewritten" } }))));
    text_before_a_tool("PreToolUse", text(MARKER));
    context_before_a_tool("PreToolUse", context("PreToolUse"));
    permission_granted("PermissionRequest", text(specific("PermissionRequest", json!({ "decision": { "behavior": "allow" } }))));
    permission_granted_in_the_wrong_shape("PermissionRequest", text(specific("PermissionRequest", json!({ "permissionDecision": "allow" }))));
    text_after_a_tool("PostToolUse", text(MARKER));
    block_after_a_tool("PostToolUse", text(block()));
    block_after_a_batch("PostToolBatch", text(block()));
    text_on_a_prompt("UserPromptSubmit", text(MARKER));
    data_on_a_prompt("UserPromptSubmit", text(json!({ "notes": [MARKER] })));
    an_array_on_a_prompt("UserPromptSubmit", text(json!([MARKER])));
    broken_json_on_a_prompt("UserPromptSubmit", text(format!("{{notes: {MARKER}}}")));
    context_on_a_prompt("UserPromptSubmit", context("UserPromptSubmit"));
    context_for_another_event("UserPromptSubmit", context("SessionStart"));
    context_at_the_top_level("UserPromptSubmit", text(json!({ "additionalContext": MARKER })));
    text_at_the_cap("UserPromptSubmit", text_of_length(10_000));
    text_over_the_cap("UserPromptSubmit", text_of_length(10_001));
    block_on_a_prompt("UserPromptSubmit", text(block()));
    continue_false_on_a_prompt("UserPromptSubmit", text(json!({ "continue": false, "stopReason": MARKER })));
    json_lines_on_a_prompt("UserPromptSubmit", text(format!("{0}\n{0}", json!({ "note": MARKER }))));
    text_on_stop("Stop", text(MARKER));
    block_on_every_stop("Stop", text(block()));
    context_on_every_stop("Stop", context("Stop"));
    block_until_active("Stop", text(block()).with(json!({ "when": [{ "arg": "active", "equals": "true", "text": "{}" }] })));
    block_until_active_is_a_boolean("Stop", text(block()).with(json!({ "when": [{ "arg": "active", "equals": true, "text": "{}" }] })));
}

scenarios! { blocking_on_failure:
    strict_text_on_a_prompt("UserPromptSubmit", text(MARKER));
    strict_data_before_a_tool("PreToolUse", text(json!({ "ok": true })));
    strict_empty_object_before_a_tool("PreToolUse", text("{}"));
    strict_reason_alone_before_a_tool("PreToolUse", text(json!({ "reason": MARKER })));
    strict_async_before_a_tool("PreToolUse", text(json!({ "async": true })));
    strict_text_after_a_tool("PostToolUse", text(MARKER));
}
