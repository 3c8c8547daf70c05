//! The calls that `--isolate` makes first neither hide a tool's write nor pass for one.

use crate::support::*;

/// `create_note` with these steps, and then `other`. Both take a name.
fn notes(creates: Value, other: Value) -> Server {
    let schema =
        json!({ "type": "object", "properties": { "name": { "type": "string" } }, "required": ["name"] });
    let tools = [writer("create_note", json!({ "steps": creates })), other];
    Server::of(tools.map(|tool| tool.with(json!({ "inputSchema": schema }))))
}

fn audit(server: &Server, tool: &str) -> Run {
    let scratch = Scratch::new();
    scratch.write("state/notes.txt", "");
    let run = scratch.check(server, json!({ "stateProbe": "auto" }), &["--isolate", "--tool", tool]);
    assert_eq!(run.tool(tool)["setup"][0]["tool"], "create_note");
    run
}

fn saving_at_exit(steps_of_reader: Value) -> Server {
    notes(json!([["remember", "{{arg:name}}\n"]]), reader("get_note", json!({ "steps": steps_of_reader })))
        .with(json!({ "onExit": [["append-remembered", "notes.txt"]] }))
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_reader_that_creates_what_it_does_not_find_fails() {
    let steps = json!([["append-if-new", "notes.txt", "{{arg:name}}\n", 0]]);
    let server = notes(steps.clone(), reader("get_note", json!({ "steps": steps })));
    audit(&server, "get_note").finds("get_note", "side-effects", "FAIL", &["SIDE-001"]);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_reader_is_not_blamed_for_what_setup_saves_at_exit() {
    audit(&saving_at_exit(json!([])), "get_note").passes("get_note", "side-effects");
}

#[test]
#[ignore = "needs bubblewrap"]
fn what_setup_saves_at_exit_hides_no_write() {
    let run = audit(&saving_at_exit(json!([["remember", "seen\n"]])), "get_note");
    run.finds("get_note", "side-effects", "FAIL", &["SIDE-001"]);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_late_write_is_repeated_without_another_setup() {
    // Another `setup` would give it something new to copy.
    let copies = json!({ "steps": [["remember", "copy"]] });
    let server = notes(json!([["shell", "echo note >> notes.txt"]]), writer("copy_note", copies));
    let copy = "case '{{memory}}' in *copy*) cp notes.txt copy.txt;; esac";
    audit(&server.with(json!({ "onExit": [["shell", copy]] })), "copy_note")
        .passes("copy_note", "idempotency");
}
