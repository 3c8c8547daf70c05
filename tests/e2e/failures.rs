//! Calls that give no verdict of their own, as a real server makes them fail.

use crate::support::*;

fn reading(does: Value) -> Value {
    reader("it", does)
}

#[test]
fn a_tool_that_waits_for_a_person_fails() {
    let question = json!({ "message": "Go on?", "requestedSchema": { "type": "object", "properties": {} } });
    let tool = reading(json!({ "steps": [["ask", "elicitation/create", question]] }));
    Scratch::new().check(&Server::of([tool]), json!({}), &[]).finds("it", "latency", "FAIL", &["LAT-004"]);
}

#[test]
fn a_probe_that_fails_rules_out_a_pass() {
    let jot = writer("jot", json!({ "steps": [["write", "note.txt", "milk"]] }));
    let config = json!({ "stateProbe": { "resource": "memo://absent" } });
    let run = Scratch::new().check(&Server::of([steady(), jot]), config, &["--allow-writes"]);
    run.finds("steady", "side-effects", "INDETERMINATE", &["SIDE-003"]);
    run.finds("jot", "idempotency", "INDETERMINATE", &["IDEMP-007"]);
}

fn every_suite_that_calls(tool: Value, verdict: &str, code: &str) {
    let run = Scratch::new().check(&Server::of([tool, steady()]), json!({ "stateProbe": "auto" }), &[]);
    for suite in ["idempotency", "latency", "determinism"] {
        run.finds("it", suite, verdict, &[code]);
    }
    // Calls that are cut short are also a gap, which this suite adds as SIDE-002.
    let side_effects = run.suite("it", "side-effects");
    assert_eq!(side_effects["verdict"], verdict);
    assert!(side_effects["findings"].as_array().unwrap().contains(&json!(code)), "{side_effects}");
    run.passes("it", "dsgvo").passes("steady", "idempotency").passes("steady", "latency");
}

fn refusal() -> Value {
    json!({ "content": [{ "type": "text", "text": "no such note" }], "isError": true })
}

cases! { every_suite_that_calls:
    call_001_no_consent(writer("it", json!({})), "INDETERMINATE", "CALL-001");
    call_002_every_reply_is_an_error(reading(json!({ "result": refusal() })), "INDETERMINATE", "CALL-002");
    call_002_every_call_is_rejected(
        reading(json!({ "error": { "code": -32603, "message": "broken" } })), "INDETERMINATE", "CALL-002");
    call_003_the_server_dies(reading(json!({ "steps": [["exit", 70]] })), "FAIL", "CALL-003");
}
