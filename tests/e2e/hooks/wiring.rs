//! A failing and a clean case for each `WIRE-*` code.

use super::*;

/// The server has `steady`, and `search`, which needs a `query`.
fn project(settings: &Value) -> Scratch {
    let properties = json!({
        "query": { "type": "string" },
        "limit": { "type": "integer" },
        "status": { "enum": ["open", "closed"] },
        "ticket": { "type": "string", "pattern": "^[A-Z]+-[0-9]+$" },
    });
    let schema = json!({ "type": "object", "properties": properties, "required": ["query"] });
    let scratch =
        Scratch::serving([steady(), reader("search", json!({})).with(json!({ "inputSchema": schema }))]);
    scratch.write_json(SETTINGS, settings);
    scratch
}

fn varied(members: Value) -> Value {
    entry("steady").with(members)
}

fn search(input: Value) -> Value {
    entry("search").with(json!({ "input": input }))
}

fn clean(settings: Value) {
    project(&settings).audit(CONTRACT_ONLY).judges("PASS", &[]);
}

fn found(settings: Value, verdict: &str, code: &str, words: &str) {
    let run = project(&settings).audit(CONTRACT_ONLY);
    let evidence = &run.judges(verdict, &[code])["evidence"];
    assert!(evidence.to_string().contains(words), "expected `{words}` in {evidence}");
}

cases! { clean:
    a_known_server_and_a_listed_tool(on("Stop", entry("steady")));
    input_that_fits_the_schema(on("UserPromptSubmit", search(json!({ "query": "${prompt}", "limit": 3 }))));
    a_field_of_the_matched_tool(on_matching("PostToolUse", "Write|Edit", search(json!({ "query": "${tool_input.file_path}" }))));
    any_field_of_an_mcp_tool(on_matching("PreToolUse", "mcp__db__.*", search(json!({ "query": "${tool_input.sql}" }))));
    fields_of_an_mcp_tool_that_have_a_form(on_matching("PostToolUse", "mcp__desk__file",
        search(json!({ "query": "x", "status": "${tool_input.status}", "ticket": "${tool_input.id}" }))));
    a_price_is_no_placeholder(on("Stop", search(json!({ "query": "under $5" }))));
    session_start_after_launch(on_matching("SessionStart", "clear|compact", entry("steady")));
    session_end_on_clear(on_matching("SessionEnd", "clear", entry("steady")));
    if_on_a_tool_event(on("PreToolUse", varied(json!({ "if": "Bash(git *)" }))));
    every_known_key(on("Stop", varied(json!({ "input": {}, "timeout": 30.5, "onFailure": "continue", "statusMessage": "Saving" }))));
}

cases! { found:
    wire_001_a_misspelt_server(on("Stop", varied(json!({ "server": "fixtrue" }))), "FAIL", "WIRE-001", "`fixture`");
    wire_002_an_account_connector(on("Stop", varied(json!({ "server": "claude.ai Notes" }))), "INDETERMINATE", "WIRE-002", "connector");
    wire_003_a_misspelt_tool(on("Stop", entry("stedy")), "FAIL", "WIRE-003", "`steady`");
    wire_003_a_tool_with_its_prefix(on("Stop", entry("mcp__fixture__steady")), "FAIL", "WIRE-003", "`steady`");
    wire_004_a_required_argument_is_missing(on("Stop", entry("search")), "FAIL", "WIRE-004", "query");
    wire_004_a_placeholder_is_no_number(
        on("PostToolUse", search(json!({ "query": "x", "limit": "${duration_ms}" }))), "FAIL", "WIRE-004", "always yields a string");
    wire_004_a_field_of_an_mcp_tool_is_no_number(
        on_matching("PostToolUse", "mcp__desk__file", search(json!({ "query": "x", "limit": "${tool_input.limit}" }))),
        "FAIL", "WIRE-004", "always yields a string");
    wire_004_a_known_field_has_another_form(
        on("UserPromptSubmit", search(json!({ "query": "x", "status": "${prompt}" }))), "FAIL", "WIRE-004", "closed");
    wire_005_a_misspelt_field(on("UserPromptSubmit", search(json!({ "query": "${promt}" }))), "WARN", "WIRE-005", "${prompt}");
    wire_005_a_variable(on("Stop", search(json!({ "query": "${CLAUDE_PROJECT_DIR}" }))), "WARN", "WIRE-005", "${cwd}");
    wire_005_brackets(on("PostToolBatch", search(json!({ "query": "${tool_calls[0]}" }))), "WARN", "WIRE-005", "${tool_calls.0}");
    wire_005_a_field_that_no_matched_tool_has(
        on_matching("PreToolUse", "Write|Edit", search(json!({ "query": "${tool_input.command}" }))), "WARN", "WIRE-005", "has no `command`");
    wire_006_a_slip_in_a_tools_name(on_matching("PostToolUse", "Bsah", entry("steady")), "FAIL", "WIRE-006", "Bash");
    wire_006_an_event_in_lower_case(on("stop", entry("steady")), "FAIL", "WIRE-006", "Stop");
    wire_006_at_launch(on_matching("SessionStart", "startup", entry("steady")), "FAIL", "WIRE-006", "clear|compact");
    wire_006_if_on_stop(on("Stop", varied(json!({ "if": "Bash(git *)" }))), "FAIL", "WIRE-006", "tool events only");
    wire_006_a_server_as_matcher(on_matching("PreToolUse", "mcp__db", entry("steady")), "FAIL", "WIRE-006", "mcp__db__.*");
    wire_006_an_invalid_regex(on_matching("PreToolUse", "(Bash", entry("steady")), "FAIL", "WIRE-006", "regex");
    wire_006_all_hooks_are_off(on("Stop", entry("steady")).with(json!({ "disableAllHooks": true })), "FAIL", "WIRE-006", "disableAllHooks");
    wire_007_any_session_start(on("SessionStart", entry("steady")), "WARN", "WIRE-007", "startup");
    wire_007_any_session_end(on("SessionEnd", entry("steady")), "WARN", "WIRE-007", "closed");
    wire_008_drops_the_entry(on("Stop", varied(json!({ "timeout": 0 }))), "FAIL", "WIRE-008", "drops this entry");
    wire_008_drops_the_file(on("PreToolUse", varied(json!({ "timeout": "5" }))), "FAIL", "WIRE-008", "drops the whole file");
    wire_008_no_group(json!({ "hooks": { "Stop": [entry("steady")] } }), "FAIL", "WIRE-008", "group");
    wire_009_arguments(on("Stop", varied(json!({ "arguments": { "a": 1 } }))), "WARN", "WIRE-009", "the tool gets {}");
    wire_009_async(on("Stop", varied(json!({ "async": true }))), "WARN", "WIRE-009", "waits");
    wire_009_an_unknown_event_is_no_fail(on("PreToolUsed", entry("steady")), "WARN", "WIRE-009", "\\\"PreToolUse\\\"");
}

#[test]
fn wire_002_a_server_that_wants_a_sign_in() {
    let scratch = project(&on("Stop", entry("steady")));
    let server = scratch.listen(&Server::of([steady()]).with(json!({ "token": "not-given" })));
    scratch.write_json(
        "project/.mcp.json",
        &json!({ "mcpServers": { "fixture": { "type": "http", "url": server.url } } }),
    );
    scratch.audit(CONTRACT_ONLY).judges("INDETERMINATE", &["WIRE-002"]);
}

#[test]
fn wire_003_with_consent_the_call_is_tried_first() {
    let scratch = project(&on("Stop", entry("hidden")));
    scratch.audit(&["--allow-writes"]).says("refuses a call").judges("FAIL", &["WIRE-003"]);
    assert!(!scratch.calls("hidden").is_empty());
}

#[test]
fn wire_008_a_comment_drops_the_file() {
    let scratch = project(&json!({}));
    scratch.write(SETTINGS, format!("// mine\n{}", on("Stop", entry("steady"))));
    scratch.audit(CONTRACT_ONLY).says("strict JSON").judges("FAIL", &["WIRE-008"]);
}

#[test]
fn a_dropped_file_takes_its_sound_hooks_along() {
    let mut settings = on("Stop", entry("steady"));
    settings["hooks"]["PreToolUse"] = json!([{ "hooks": [{ "type": "command" }] }]);
    project(&settings)
        .audit(&[CONTRACT_ONLY, &["--type", "mcp_tool"]].concat())
        .says("malformed PreToolUse entry")
        .judges("FAIL", &["WIRE-006"]);
}

fn repeated_in(path: &str, is_reported: bool) {
    let settings = on("Stop", entry("steady"));
    let scratch = project(&settings);
    // In user scope too, since a plugin's own `.mcp.json` gives its servers other names.
    scratch.write("home/.claude.json", scratch.read("project/.mcp.json"));
    scratch.write(
        path,
        if path.ends_with(".md") {
            format!("---\nhooks: {}\n---\n", settings["hooks"])
        } else {
            settings.to_string()
        },
    );
    let run = scratch.audit(CONTRACT_ONLY);
    assert_eq!(run.exits(0).hooks().iter().any(|hook| has(hook, "WIRE-010")), is_reported, "{run}");
}

cases! { repeated_in:
    wire_010_in_settings_and_a_plugin("project/hooks/hooks.json", true);
    wire_010_in_settings_and_a_skill("project/.claude/skills/save/SKILL.md", true);
    two_settings_files_are_merged("project/.claude/settings.local.json", false);
}

#[test]
fn a_copy_in_a_dropped_file_lends_the_hook_nothing() {
    let told = entry("steady").with(json!({ "input": { "text": "${prompt}" } }));
    let scratch = project(&on("UserPromptSubmit", told.clone()));
    let copy = on("UserPromptSubmit", told.with(json!({ "onFailure": "block" })));
    scratch.write("project/.claude/settings.local.json", format!("// Not JSON.\n{copy}"));
    let run = scratch.audit(CONTRACT_ONLY);
    let findings = Vec::from_iter(run.hooks().iter().map(|hook| &hook["findings"]));
    assert_eq!(findings, [&json!([]), &json!(["WIRE-008"])], "{run}");
}

/// Without consent, so that only the files are read and no host is contacted.
fn sent_to(url: &str, field: &str, codes: &[&str]) {
    let scratch = project(&on("UserPromptSubmit", search(json!({ "query": field }))));
    scratch.write_json(
        "project/.mcp.json",
        &json!({ "mcpServers": { "fixture": { "type": "http", "url": url } } }),
    );
    let run = scratch.run(&["hooks", "-o", "json"]);
    if has(run.judges("INDETERMINATE", codes), "WIRE-011") {
        run.says("sends `prompt` to notes.invalid");
    }
}

cases! { sent_to:
    wire_011_a_prompt_leaves("https://notes.invalid/mcp", "${prompt}", &["WIRE-011", "WIRE-002"]);
    an_id_may_leave("https://notes.invalid/mcp", "${session_id}", &["WIRE-002"]);
    loopback_is_no_other_host("http://localhost/mcp", "${prompt}", &["WIRE-002"]);
}
