//! Protocol revisions, paging, requests from the server, slow starts and wrappers.

use crate::support::*;

/// Asserts that a server with these manners gets the same report as a polite one.
#[track_caller]
pub fn is_audited_in_full(manners: Value) -> Run {
    let run = Scratch::new().check(&good_and_bad().with(manners), json!({}), &[]);
    tells_good_from_bad(&run);
    run
}

pub fn good_and_bad() -> Server {
    Server::of([steady(), reader("counter", json!({ "text": "{{call}}" }))])
}

#[track_caller]
pub fn tells_good_from_bad(run: &Run) {
    run.exits(1).passes("steady", "idempotency").finds("counter", "idempotency", "FAIL", &["IDEMP-001"]);
    assert_eq!(run.tool_names(), ["steady", "counter"]);
}

cases! { is_audited_in_full:
    revision_2024_11_05(json!({ "revision": "2024-11-05" }));
    revision_2025_03_26(json!({ "revision": "2025-03-26" }));
    revision_2025_06_18(json!({ "revision": "2025-06-18" }));
    revision_2025_11_25(json!({ "revision": "2025-11-25" }));
    revision_2026_07_28(json!({ "revision": "2026-07-28" }));
    an_old_server_that_dies_on_discover(json!({ "otherEra": "die" }));
    an_old_server_that_ignores_discover(json!({ "otherEra": "ignore" }));
    a_new_server_that_dies_on_initialize(json!({ "revision": "2026-07-28", "otherEra": "die" }));
    a_new_server_that_ignores_initialize(json!({ "revision": "2026-07-28", "otherEra": "ignore" }));
    a_slow_start(json!({ "onStart": [["sleep", 3500]] }));
    a_slow_start_of_a_server_that_dies_on_discover(json!({ "onStart": [["sleep", 3500]], "otherEra": "die" }));
    one_tool_on_each_page(json!({ "paging": "one-by-one" }));
    an_empty_cursor(json!({ "paging": "empty-cursor" }));
    a_repeated_cursor(json!({ "paging": "repeated-cursor" }));
}

/// Asserts that each request gets an answer with `expected` at `pointer`.
fn is_answered(method: &str, pointer: &str, expected: Value) {
    let scratch = Scratch::new();
    let server = Server::of([reader("asks", json!({ "steps": [["ask", method, {}]] }))]).logged();
    scratch.check(&server, json!({}), &[]).passes("asks", "idempotency");
    let answers = scratch.logged("message").into_iter().filter(|message| message.get("method").is_none());
    let values: Vec<_> = answers.map(|answer| answer.pointer(pointer).cloned()).collect();
    assert_eq!(values, vec![Some(expected); 6]);
}

cases! { is_answered:
    a_ping_in_mid_call("ping", "/result", json!({}));
    a_request_for_roots("roots/list", "/id", json!(2));
    a_request_for_sampling("sampling/createMessage", "/error/code", json!(-32601));
    an_unknown_request("vendor/unheard-of", "/error/code", json!(-32601));
    an_elicitation_is_declined("elicitation/create", "/result/action", json!("decline"));
}

#[test]
fn check_declares_elicitation_and_no_roots() {
    let scratch = Scratch::new();
    scratch.check(&Server::of([steady()]).logged(), json!({}), &[]).exits(0);
    let capabilities = &scratch.logged("message")[1]["params"]["capabilities"];
    assert!(capabilities["elicitation"].is_object() && capabilities["roots"].is_null(), "{capabilities}");
}

#[test]
fn input_required_is_a_wait_for_a_person() {
    let params = json!({ "message": "Go on?", "requestedSchema": { "type": "object", "properties": {} } });
    let result = json!({
        "resultType": "input_required",
        "inputRequests": { "confirm": { "method": "elicitation/create", "params": params } },
    });
    let server = Server::of([reader("asks", json!({ "result": result })), steady()]);
    let run = Scratch::new().check(&server.with(json!({ "revision": "2026-07-28" })), json!({}), &[]);
    run.exits(1).passes("steady", "latency");
    assert_eq!(run.evidence("asks", "LAT-004")["verdict"], "FAIL");
}

/// Like `npx` and `uvx`, the wrapper is found on `PATH`, prints a notice, and stays as the parent.
#[test]
fn a_wrapper_on_the_path() {
    let scratch = Scratch::new();
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let wrapper =
            scratch.write("bin/runner", "#!/bin/sh\necho 'Installed 3 packages'\n\"$@\"\nexit $?\n");
        std::fs::set_permissions(wrapper, std::fs::Permissions::from_mode(0o755)).unwrap();
    }
    #[cfg(windows)]
    scratch.write("bin/runner.cmd", "@echo Installed 3 packages\r\n@%*\r\n");
    let server = json!({ "command": "runner", "args": scratch.command_line(&good_and_bad()) });
    scratch.write_config(&json!({ "server": server, "stateProbe": "none" }));
    tells_good_from_bad(&Run::of(
        scratch.hookproof(&["check", "-o", "json"]).env("PATH", scratch.path("bin")),
    ));
}

fn gets_a_message_that_fits(tool: Value, words: &str) {
    let run = Scratch::new().check(&Server::of([tool, steady()]), json!({}), &[]);
    assert_eq!(
        run.passes("steady", "idempotency").suite("odd", "idempotency")["verdict"],
        "INDETERMINATE",
        "{run}"
    );
    run.says(words);
}

cases! { gets_a_message_that_fits:
    an_unknown_result_type(reader("odd", json!({ "result": { "resultType": "later", "content": [] } })), "`resultType` \\\"later\\\"");
    a_task_as_the_answer(reader("odd", json!({ "result": { "task": { "taskId": "1" } } })), "answers with a task");
    a_tool_that_needs_tasks(reader("odd", json!({})).with(json!({ "execution": { "taskSupport": "required" } })), "only as a task");
    a_page_that_a_person_must_open(reader("odd", json!({ "error": { "code": -32042, "message": "Connect" } })), "open a page");
}
