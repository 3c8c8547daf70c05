//! Which hooks reach their tool in a session that raises their event, against those that hookproof audits.

use std::collections::BTreeSet;

use super::stage::{Session, Stage, bash};
use crate::hooks::{entry, has, on, on_matching};
use crate::support::*;

pub const SETTINGS: &str = ".claude/settings.json";

/// An entry that the server can tell from the others.
pub fn hook(id: &str) -> Value {
    entry("it").with(json!({ "input": { "id": id } }))
}

pub fn compare(stage: &Stage, folder: &str, flags: &[&str]) {
    let tool_calls =
        [bash("echo hello"), json!({ "name": "mcp__fixture__steady", "input": { "by": "model" } })];
    compare_after(&tool_calls, stage, folder, flags);
}

pub fn compare_after(tool_calls: &[Value], stage: &Stage, folder: &str, flags: &[&str]) -> Session {
    // It shows that the server was connected, so that silence means something.
    stage.scratch.write("home/.claude/settings.json", on("Stop", entry("steady")).to_string());
    let allowed = ["--allowedTools", "Bash", "Skill", "mcp__fixture"];
    let session = stage.run_client(tool_calls, &[&allowed, flags].concat());
    assert!(!stage.scratch.calls("steady").is_empty(), "the client never reached the server");

    let hooks = stage.predict(folder);
    let hooks: Vec<&Value> = hooks.iter().filter(|hook| hook["tool"] != "steady").collect();
    assert!(!hooks.is_empty(), "hookproof overlooked the hook");
    let fires = |hook: &&&Value| hook["toolReport"]["calls"].as_u64() > Some(0) && !has(hook, "WIRE-003");
    let predicted: BTreeSet<_> = hooks.iter().filter(fires).map(|hook| hook["input"].to_string()).collect();
    let observed: BTreeSet<_> = session.calls.iter().map(Value::to_string).collect();
    let outlooks: Vec<_> = hooks.iter().map(|hook| hook["outlook"].to_string()).collect();
    assert_eq!(predicted, observed, "hookproof (left) and the client (right) disagree: {outlooks:#?}");
    session
}

fn in_settings(settings: impl ToString) {
    let stage = Stage::new(json!({ "text": "" }));
    stage.write(SETTINGS, settings);
    compare(&stage, ".", &[]);
}

/// A group for each matcher.
fn matchers(event: &str, matchers: &[&str]) -> Value {
    let group = |matcher: &&str| json!({ "matcher": matcher, "hooks": [hook(matcher)] });
    json!({ "hooks": { event: Value::from_iter(matchers.iter().map(group)) } })
}

/// An entry for each variation of a sound one.
pub fn variations(event: &str, variations: Value) -> Value {
    let vary = |members: &Value| hook(&members.to_string()).with(members.clone());
    json!({ "hooks": { event: [{ "hooks": Value::from_iter(variations.as_array().unwrap().iter().map(vary)) }] } })
}

/// Adds a sound hook on another event, which is lost if the whole file is.
fn with_bystander(mut settings: Value) -> Value {
    settings["hooks"]["UserPromptSubmit"] = json!([{ "hooks": [hook("bystander")] }]);
    settings
}

scenarios! { in_settings:
    session_start_at_launch(on_matching("SessionStart", "startup", hook("launch")));
    an_unknown_event(with_bystander(on("preToolUse", hook("unknown"))));
    matchers_of_plain_words(matchers("PreToolUse", &["Bash", "bash", "Edit|Bash", "Edit, Bash", "*", ""]));
    matchers_as_regexes(matchers("PreToolUse", &["^Ba", "as.", "(Bash", "*sh", "Bash(echo *)"]));
    matchers_for_mcp_tools(matchers("PostToolUse", &["mcp__fixture", "mcp__fixture__.*", "mcp__fixture__steady", "mcp__fixture__*"]));
    a_matcher_with_nothing_to_match(matchers("Stop", &["Bash"]));
    an_invalid_matcher_with_nothing_to_match(matchers("Stop", &["(Bash"]));
    if_on_a_tool_event(variations("PreToolUse", json!([{ "if": "Bash(echo *)" }, { "if": "" }])));
    if_outside_the_matcher(on_matching("PreToolUse", "mcp__fixture__steady", hook("if").with(json!({ "if": "Bash(echo *)" }))));
    if_for_another_tool(on_matching("PreToolUse", "Bash", hook("if").with(json!({ "if": "Write(*.md)" }))));
    if_on_stop(variations("Stop", json!([{ "if": "Bash(echo *)" }, { "if": "" }])));
    names_of_servers_and_tools(variations("Stop", json!([{}, { "server": "Fixture" }, { "server": "mcp__fixture" }, { "tool": "mcp__fixture__it" }])));
    ignored_keys(variations("PreToolUse", json!([{ "async": true }, { "once": true }, { "colour": "red" }])));
    malformed_entries_on_stop(variations("Stop", json!([{}, { "timeout": 0 }, { "timeout": "5" }, { "timeout": 9.5 }, { "type": "mcp" }, { "input": "text" }, { "if": 1 }, { "statusMessage": 1 }])));
    odd_values(variations("Stop", json!([{ "input": null }, { "timeout": null }, { "onFailure": 1 }, { "onFailure": "deny" }, { "once": "yes" }, { "async": "yes" }])));
    a_malformed_entry_before_a_tool(with_bystander(variations("PreToolUse", json!([{ "timeout": 0 }]))));
    a_malformed_entry_on_a_permission_request(with_bystander(variations("PermissionRequest", json!([{ "tool": null }]))));
    a_malformed_entry_after_a_tool(with_bystander(variations("PostToolUse", json!([{ "timeout": 0 }]))));
    a_malformed_command_hook(with_bystander(on("PreToolUse", json!({ "type": "command" }))));
    a_command_hook_with_text_for_a_switch(with_bystander(on("PreToolUse", json!({ "type": "command", "command": "true", "async": "yes" }))));
    an_http_hook_with_no_url(with_bystander(on_matching("PreToolUse", "Absent", json!({ "type": "http", "url": "nowhere" }))));
    a_command_in_place_of_the_groups(with_bystander(json!({ "hooks": { "PreToolUse": "true" } })));
    a_group_with_no_entries(with_bystander(json!({ "hooks": { "PreToolUse": [{ "matcher": "Bash" }] } })));
    nothing_in_place_of_the_groups(with_bystander(json!({ "hooks": { "PreToolUse": null, "PostToolUse": "true" } })));
    a_guard_beside_the_outer_key(with_bystander(on("PreToolUse", hook("beside"))["hooks"].clone()));
    an_unknown_type(with_bystander(on("PreToolUse", json!({ "type": "script", "command": "true" }))));
    an_entry_outside_a_group_on_stop(with_bystander(json!({ "hooks": { "Stop": [hook("bare")] } })));
    an_entry_outside_a_group_before_a_tool(with_bystander(json!({ "hooks": { "PreToolUse": [hook("bare")] } })));
    a_list_as_matcher(with_bystander(json!({ "hooks": { "PostToolUse": [{ "matcher": ["Bash"], "hooks": [hook("list")] }] } })));
    no_outer_key(on("Stop", hook("outside"))["hooks"].clone());
    a_comment(format!("// mine\n{}", on("Stop", hook("comment"))));
    a_trailing_comma(format!("{{\"hooks\": {},}}", on("Stop", hook("comma"))["hooks"]));
    a_byte_order_mark(format!("\u{feff}{}", on("Stop", hook("mark"))));
    all_hooks_disabled(on("Stop", hook("off")).with(json!({ "disableAllHooks": true })));
}
