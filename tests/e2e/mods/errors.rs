//! The `errors` suite on a server: what Claude is told when its input is wrong.

use crate::support::*;

/// It answers the configured input well, and any other with `otherwise`.
fn taking_a_word(tool: fn(&str, Value) -> Value, otherwise: Value) -> Server {
    let does = otherwise.with(json!({ "when": [{ "arg": "word", "equals": "good" }] }));
    let schema =
        json!({ "type": "object", "properties": { "word": { "type": "string" } }, "required": ["word"] });
    Server::of([tool("it", does).with(json!({ "inputSchema": schema }))]).logged()
}

fn config() -> Value {
    json!({
        "probes": [{ "name": "it", "args": { "word": "good" } }],
        "thresholds": { "latencyP50Ms": 1000, "latencyP95Ms": 1000 },
    })
}

fn complaining(text: &str) -> Value {
    json!({ "result": { "content": [{ "type": "text", "text": text }], "isError": true } })
}

fn rejecting(code: i32) -> Value {
    json!({ "error": { "code": code, "message": "`word` must be a string" } })
}

fn judges(otherwise: Value, verdict: &str, codes: &[&str]) {
    Scratch::new()
        .check(&taking_a_word(reader, otherwise), config(), &["--suite", "errors"])
        .finds("it", "errors", verdict, codes)
        .exits(i32::from(verdict == "FAIL"));
}

cases! { judges:
    a_message_with_is_error(complaining("`word` must be a string"), "PASS", &[]);
    invalid_params(rejecting(-32602), "PASS", &[]);
    err_001_an_internal_error(rejecting(-32603), "FAIL", &["ERR-001"]);
    err_001_a_crash(json!({ "steps": [["exit", 1]] }), "FAIL", &["ERR-001", "CALL-003"]);
    err_001_a_hang(json!({ "steps": [["await", "never"]] }), "FAIL", &["ERR-001"]);
    err_002_an_empty_message(complaining(" "), "WARN", &["ERR-002"]);
    err_002_a_stack_trace(complaining("TypeError: x\n    at serve (main.js:1:1)"), "WARN", &["ERR-002"]);
    err_002_bad_input_is_accepted(json!({}), "WARN", &["ERR-002"]);
}

#[test]
fn a_server_gets_bad_input_only_when_the_suite_is_asked_for() {
    let scratch = Scratch::new();
    scratch.check(&taking_a_word(reader, json!({})), config(), &[]).exits(0);
    assert_eq!(scratch.calls("it"), vec![json!({ "word": "good" }); 6]);
}

#[test]
fn a_writer_gets_no_bad_input_unasked() {
    let scratch = Scratch::new();
    let run = scratch.check(&taking_a_word(writer, json!({})), json!({}), &["--suite", "errors"]);
    run.finds("it", "errors", "INDETERMINATE", &["CALL-001"]);
    assert!(scratch.calls("it").is_empty());
}
