//! What is started and called, and on whose word.

use super::*;

fn with_a_writer() -> Scratch {
    let scratch = Scratch::serving([writer("save", json!({ "steps": [["write", "note.txt", "milk"]] }))]);
    scratch.write_json(SETTINGS, &on("Stop", entry("save")));
    scratch
}

#[test]
fn nothing_starts_without_a_terminal_or_yes() {
    let scratch = with_a_writer();
    scratch
        .run(&["hooks", "--allow-writes", "-o", "json"])
        .says("--yes")
        .judges("INDETERMINATE", &["WIRE-002"]);
    assert!(scratch.logged("pid").is_empty());
}

#[test]
fn nothing_is_contacted_or_run_for_headers_without_yes() {
    let scratch = with_a_writer();
    let server = scratch.listen(&Server::of([steady()]).logged());
    let server_entry = json!({ "type": "http", "url": server.url, "headersHelper": "echo {} > helped" });
    scratch.write_json("project/.mcp.json", &json!({ "mcpServers": { "fixture": server_entry } }));
    scratch.run(&["hooks", "-o", "json"]).judges("INDETERMINATE", &["WIRE-002"]);
    assert!(scratch.logged("http").is_empty() && !scratch.path("project/helped").exists());
}

#[test]
fn each_server_starts_once_and_only_for_a_hook_that_fires() {
    let scratch = Scratch::serving([]);
    let server = scratch.declare(&Server::of([steady()]).logged());
    let servers = json!({ "fixture": server, "unused": server, "unreached": server });
    scratch.write_json("project/.mcp.json", &json!({ "mcpServers": servers }));
    scratch.write_json(SETTINGS, &on("Stop", entry("steady")));
    scratch.write_json("project/.claude/settings.local.json", &on("PreToolUse", entry("steady")));
    scratch.write_json(
        "home/.claude/settings.json",
        &on("Setup", entry("steady").with(json!({ "server": "unreached" }))),
    );
    assert_eq!(scratch.audit(&[]).hooks().len(), 3);
    assert_eq!(scratch.logged("pid").len(), 1);
}

#[test]
fn a_hook_is_no_consent_to_write() {
    let scratch = with_a_writer();
    scratch.audit(&[]).judges("INDETERMINATE", &["CALL-001"]);
    assert!(scratch.calls("save").is_empty());
}

#[test]
fn nor_to_call_a_tool_that_is_not_listed() {
    let scratch = with_a_writer();
    scratch.write_json(SETTINGS, &on("Stop", entry("hidden")));
    scratch.audit(&[]).judges("FAIL", &["WIRE-003"]);
    assert!(scratch.calls("hidden").is_empty());
}

fn consent_to_write(flags: &[&str]) {
    let scratch = with_a_writer();
    scratch.write_json("project/mine.json", &json!({ "stateProbe": "none", "probes": [{ "name": "save" }] }));
    scratch.audit(&[flags, CONTRACT_ONLY].concat()).judges("PASS", &[]);
    assert_eq!(scratch.read("state/note.txt"), "milk");
}

cases! { consent_to_write:
    by_the_flag(&["--allow-writes"]);
    by_an_entry_in_the_config(&["--config", "mine.json"]);
}

#[test]
fn other_hooks_are_counted_and_never_run() {
    let scratch = Scratch::serving([]);
    scratch.write_json(SETTINGS, &on("Stop", json!({ "type": "command", "command": "echo > ran" })));
    assert_eq!(
        scratch.audit(&["--allow-writes", "--type", "mcp_tool"]).exits(0).report()["summary"]["otherHooks"],
        1
    );
    assert!(!scratch.path("project/ran").exists());
}
