//! Guesses at arguments that work, and replies that show that none did.

use crate::support::*;

/// A reader called `it` whose one property is required, unless it has a default.
fn taking(name: &str, schema: Value, does: Value) -> Value {
    let required = Vec::from_iter(schema.get("default").is_none().then_some(name));
    let schema = json!({ "type": "object", "properties": { name: schema }, "required": required });
    reader("it", does).with(json!({ "inputSchema": schema }))
}

fn described(description: &str) -> Value {
    json!({ "type": "string", "description": description })
}

/// Gives an error, though not as one, for every value but this.
fn working_only_with(name: &str, value: impl Into<Value>) -> Value {
    json!({ "text": "Error: bad input", "when": [{ "arg": name, "equals": value.into(), "text": "fine" }] })
}

fn finds_what_works(name: &str, description: &str, value: &str) {
    let tool = taking(name, described(description), working_only_with(name, value));
    let run = Scratch::new().check(&Server::of([tool]), json!({}), &[]);
    assert_eq!(run.passes("it", "idempotency").tool("it")["args"][name], value);
}

cases! { finds_what_works:
    a_quoted_example("kind", "Either 'local' or 'remote'", "remote");
    a_time_in_the_described_form("time", "In 24-hour format (HH:MM)", "03:04");
    a_date_in_the_described_form("since", "As yyyy-mm-dd", "2026-01-02");
}

#[test]
fn an_optional_path_gets_the_folder_if_its_default_fails() {
    let scratch = Scratch::new();
    let folder = scratch.path("state");
    let schema = described("Path to the repository").with(json!({ "default": "." }));
    let tool = taking("path", schema, working_only_with("path", folder.to_str()));
    let run = scratch.check(&Server::of([tool]), json!({}), &[]);
    assert_eq!(run.passes("it", "idempotency").tool("it")["args"], json!({ "path": folder }));
}

#[test]
fn a_writer_is_not_handed_the_real_folder() {
    let scratch = Scratch::new();
    let schema = described("Path to the repository").with(json!({ "default": "." }));
    let tool =
        taking("path", schema, json!({ "text": "Error: bad input" })).with(json!({ "annotations": {} }));
    scratch.check(&Server::of([tool]).logged(), json!({}), &["--allow-writes"]).exits(3);
    assert_eq!(scratch.calls("it"), vec![json!({}); 6]);
}

fn looking_up(reply: &str, config: Value) -> Run {
    let tool = taking("id", described(""), json!({ "text": reply }));
    Scratch::new().check(&Server::of([tool]), config, &[])
}

fn own_arguments() -> Value {
    json!({ "probes": [{ "name": "it", "args": { "id": "7" } }] })
}

fn is_no_evidence(reply: &str, config: Value) {
    let run = looking_up(reply, config);
    run.exits(3).says("isError").says("Note");
    for suite in ["idempotency", "latency", "determinism"] {
        run.finds("it", suite, "INDETERMINATE", &["CALL-002"]);
    }
}

cases! { is_no_evidence:
    an_error_sent_as_a_result(r#"{"status": "error", "message": "Notes are locked"}"#, json!({}));
    the_same_with_the_users_arguments("Error: Notes are locked", own_arguments());
    a_miss_of_a_made_up_id("Note not found", json!({}));
}

#[test]
fn a_miss_of_the_users_own_id_is_an_answer() {
    looking_up("Note not found", own_arguments()).exits(0).passes("it", "idempotency");
}

#[test]
fn what_init_made_up_is_not_the_users_own() {
    let scratch = Scratch::new();
    let server = Server::of([taking("id", described(""), json!({ "text": "Note not found" }))]);
    Run::of(scratch.hookproof(&["init", "--"]).args(scratch.command_line(&server))).exits(0);
    scratch.run(&["check", "-o", "json"]).finds("it", "idempotency", "INDETERMINATE", &["CALL-002"]);
}

#[test]
fn a_reader_that_only_complains_shows_no_state() {
    let scratch = Scratch::new();
    let complains = reader("list", json!({ "text": "Error: not signed in" }));
    let server = scratch.listen(&Server::of([taking("id", described(""), json!({})), complains]));
    let run = scratch.run(&["check", "-o", "json", "--url", &server.url]);
    run.finds("it", "side-effects", "INDETERMINATE", &["SIDE-002"]);
}

fn echoing(format: &str, reply: &str, verdict: &str, codes: &[&str]) {
    let tool = taking("value", json!({ "type": "string", "format": format }), json!({ "text": reply }));
    Scratch::new().check(&Server::of([tool]), json!({}), &[]).finds("it", "idempotency", verdict, codes);
}

cases! { echoing:
    an_id_that_was_sent_is_not_the_tools("uuid", "showing {{arg:value}}", "PASS", &[]);
    a_time_that_was_sent_is_not_the_tools("date-time", "since {{arg:value}}", "PASS", &[]);
    an_id_beside_the_echo_is("uuid", "{{arg:value}} in 9b1deb4d-3b7d-4bad-9bdd-2b0d7b3dcb6d", "WARN", &["IDEMP-003"]);
}

/// `show` works only with the id that `create_task` gave in this process.
fn tasks() -> Server {
    let text = |name: &str| json!({ "inputSchema": { "type": "object", "properties": { name: { "type": "string" } }, "required": [name] } });
    Server::of([
        reader("show", json!({ "steps": [["shell", "test -e task-{{arg:task_id}}"]] })).with(text("task_id")),
        writer("create_task", json!({ "steps": [["shell", "touch task-t{{pid}}x$(cat /proc/sys/kernel/random/uuid | tee id)"]], "text": "Saved with ID t{{pid}}x{{file:../project/id}}" })).with(text("title")),
    ])
}

#[test]
#[ignore = "needs bubblewrap"]
fn under_isolate_a_tool_gets_the_id_that_another_made_and_the_calls_can_be_pasted() {
    let scratch = Scratch::new();
    let run = scratch.check(&tasks(), json!({ "stateProbe": "auto" }), &["--isolate", "--tool", "show"]);
    let show = run.passes("show", "side-effects").tool("show");
    assert_eq!(show["args"], json!({ "task_id": { "$setup": "/0/id" } }));
    let entry = json!({ "name": "show", "args": show["args"], "setup": show["setup"] });
    scratch.check(&tasks(), json!({ "probes": [entry] }), &["--tool", "show"]).passes("show", "idempotency");
}

#[test]
#[ignore = "needs bubblewrap"]
fn under_isolate_a_reader_is_tried_with_each_mode() {
    let does =
        json!({ "when": [{ "arg": "mode", "equals": "repair", "steps": [["append", "notes.txt", "x"]] }] });
    let schema = json!({ "inputSchema": { "type": "object", "properties": { "mode": { "enum": ["show", "repair"] } } } });
    let (scratch, server) = (Scratch::new(), Server::of([reader("it", does).with(schema)]));
    let audit = |flags| scratch.check(&server, json!({ "stateProbe": "auto" }), flags);
    audit(&["--isolate"]).finds("it", "side-effects", "FAIL", &["SIDE-001"]).says("repair");
    audit(&[]).passes("it", "side-effects");
}

#[test]
#[ignore = "needs bubblewrap"]
fn under_isolate_a_tool_that_imports_gets_a_file_of_its_kind() {
    let schema = json!({ "inputSchema": { "type": "object", "properties": { "csv_path": { "type": "string" } }, "required": ["csv_path"] } });
    let imports =
        json!({ "steps": [["shell", "grep -q , {{arg:csv_path}} && cat {{arg:csv_path}} >> rows"]] });
    let (scratch, server) = (Scratch::new(), Server::of([writer("import_rows", imports).with(schema)]));
    let run = scratch.check(&server, json!({ "stateProbe": "auto" }), &["--isolate"]);
    run.finds("import_rows", "idempotency", "FAIL", &["IDEMP-004"]);
    let path = run.tool("import_rows")["args"]["csv_path"].as_str().unwrap().to_owned();
    assert!(path.ends_with("hookproof-sample.csv") && !std::path::Path::new(&path).exists(), "{path}");
}
