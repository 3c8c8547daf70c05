//! `check --event`, and the settings that it writes.

use super::*;

fn recall(does: Value) -> Value {
    let schema =
        json!({ "type": "object", "properties": { "query": { "type": "string" } }, "required": ["query"] });
    reader("recall", does).with(json!({ "inputSchema": schema }))
}

fn snippet_is_accepted(event: &str, query: Option<&str>) {
    let tool = recall(json!({ "sleepMs": 1 }));
    let scratch = Scratch::serving([tool.clone()]);
    let run = scratch.check(&Server::of([tool]), json!({}), &["--event", event]);
    let snippet = &run.exits(0).passes("recall", "hook-contract").tool("recall")["snippet"];
    let hook = &snippet["hooks"][event][0]["hooks"][0];
    assert!(hook["timeout"].as_u64() > Some(0), "{snippet}");
    assert!(query.is_none_or(|query| hook["input"]["query"] == query), "{snippet}");

    scratch.write_json(SETTINGS, snippet);
    scratch.audit(CONTRACT_ONLY).judges("PASS", &[]);
}

cases! { snippet_is_accepted:
    on_a_prompt("UserPromptSubmit", Some("${prompt}"));
    on_stop("Stop", Some("${last_assistant_message}"));
    before_a_tool("PreToolUse", Some("${tool_input.command}"));
    on_session_start_it_avoids_the_launch("SessionStart", None);
    on_session_end_it_avoids_the_exit("SessionEnd", None);
}

fn no_snippet(event: &str, tool: Value, exit_code: i32) {
    let run = Scratch::new().check(&Server::of([tool]), json!({}), &["--event", event]);
    assert!(run.exits(exit_code).tool("recall")["snippet"].is_null(), "{run}");
}

cases! { no_snippet:
    for_a_tool_that_fails("Stop", recall(json!({ "json": { "decision": "block" } })), 1);
    for_a_tool_that_was_not_called("Stop", writer("recall", json!({})), 3);
    for_an_event_that_never_reaches_a_server("Setup", recall(json!({})), 0);
}

#[test]
fn the_human_report_prints_the_snippet() {
    let scratch = Scratch::new();
    scratch.configure(&Server::of([recall(json!({}))]), json!({}));
    scratch.run(&["check", "--event", "Stop"]).says("mcp_tool").says("${last_assistant_message}");
}

#[test]
fn a_misspelt_event_is_bad_usage() {
    Scratch::new().check(&Server::of([steady()]), json!({}), &["--event", "Stopp"]).exits(2).says("Stop");
}
