//! `session` rebuilds, from the transcript that the client wrote, the events that the client fired.

use super::stage::{Stage, bash};
use crate::support::*;

const EVENTS: [&str; 8] = [
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "PostToolBatch",
    "Stop",
    "SessionEnd",
];

/// What the hooks have logged since this was last asked.
fn take_events(stage: &Stage) -> (Vec<Value>, String) {
    let events = Vec::from_iter(
        stage.scratch.read("project/events").lines().map(|line| serde_json::from_str::<Value>(line).unwrap()),
    );
    stage.write("events", "");
    let places = [
        "/hook_event_name",
        "/prompt",
        "/tool_name",
        "/tool_input/command",
        "/tool_response/stdout",
        "/last_assistant_message",
    ];
    let essentials = |event: &Value| Value::from_iter(places.map(|place| event.pointer(place).cloned()));
    // The client runs the calls of one message at once.
    let mut all = Vec::from_iter(events.iter().map(essentials));
    all.sort_by_key(Value::to_string);
    (all, events[0]["transcript_path"].as_str().unwrap().into())
}

#[test]
#[ignore = "needs Claude Code"]
fn the_events_of_a_real_transcript_are_those_that_fired() {
    let stage = Stage::without_server();
    let line = r#"event=$(cat); printf '%s\n' "$event" >> events; case $event in *'"PreToolUse"'*forbidden*) exit 2; esac"#;
    let hooks = EVENTS.map(|event| (event, json!([{ "hooks": [{ "type": "command", "command": line }] }])));
    stage.write(".claude/settings.json", json!({ "hooks": Value::from_iter(hooks) }));
    stage.run_client(
        &["echo \"it's 日本\"", "echo forbidden", "ls /no-such-folder"].map(bash),
        &["--allowedTools", "Bash"],
    );
    let (fired, transcript) = take_events(&stage);
    stage
        .scratch
        .run(&["session", &transcript, "--allow-writes"])
        .exits(0)
        .says("turn 1: Bash echo forbidden");
    assert_eq!(take_events(&stage).0, fired);
    assert!(EVENTS.iter().all(|name| fired.iter().any(|event| event[0] == *name)), "{fired:?}");
}

#[test]
#[ignore = "needs Claude Code"]
fn history_finds_the_transcript_and_the_hook_that_failed_in_it() {
    let stage = Stage::without_server();
    let hook = json!({ "type": "command", "command": "./gone.sh" });
    stage.write(".claude/settings.json", json!({ "hooks": { "PreToolUse": [{ "hooks": [hook] }] } }));
    stage.run_client(&["echo one", "echo two"].map(bash), &["--allowedTools", "Bash"]);
    let run = stage.scratch.run(&["history", "-o", "json"]);
    let found = &run.exits(1).report()["hooks"][0];
    assert_eq!((&found["verdict"], &found["failures"]), (&json!("FAIL"), &json!(2)), "{run}");
}
