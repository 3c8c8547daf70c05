//! The calls that `--isolate` makes first neither hide a tool's write nor pass for one.

use crate::support::*;

/// `create_note` with these steps, and then `other`. Both take a name.
fn notes(creates: Value, other: Value) -> Server {
    notes_by("string", creates, other)
}

fn notes_by(kind: &str, creates: Value, other: Value) -> Server {
    let schema =
        json!({ "type": "object", "properties": { "name": { "type": kind } }, "required": ["name"] });
    let tools = [writer("create_note", json!({ "steps": creates })), other];
    Server::of(tools.map(|tool| tool.with(json!({ "inputSchema": schema }))))
}

fn audit(server: &Server, tool: &str) -> Run {
    audit_with(server, tool, json!([]))
}

fn audit_with(server: &Server, tool: &str, probes: Value) -> Run {
    let scratch = Scratch::new();
    scratch.write("state/notes.txt", "");
    let config = json!({ "stateProbe": "auto", "probes": probes });
    let run = scratch.check(server, config, &["--isolate", "--tool", tool]);
    assert_eq!(run.tool(tool)["setup"][0]["tool"], "create_note");
    run
}

fn getting(steps: Value) -> Value {
    reader("get_note", json!({ "steps": steps }))
}

fn saving_at_exit(steps_of_reader: Value) -> Server {
    notes(json!([["remember", "{{arg:name}}\n"]]), getting(steps_of_reader))
        .with(json!({ "onExit": [["append-remembered", "notes.txt"]] }))
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_reader_that_creates_what_it_does_not_find_fails() {
    let steps = json!([["append-if-new", "notes.txt", "[{{arg:name}}]\n", 0]]);
    for kind in ["string", "integer"] {
        let server = notes_by(kind, steps.clone(), getting(steps.clone()));
        audit(&server, "get_note").finds("get_note", "side-effects", "FAIL", &["SIDE-001"]);
    }
    let args = json!({ "name": "user:7" });
    let probes =
        json!([{ "name": "get_note", "args": args, "setup": [{ "tool": "create_note", "args": args }] }]);
    let run = audit_with(&notes(steps.clone(), getting(steps)), "get_note", probes);
    run.finds("get_note", "side-effects", "FAIL", &["SIDE-001"]);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_reader_that_selects_what_setup_selected_fails() {
    let at_once = json!([["write", "current.txt", "{{arg:name}}"]]);
    let server = notes(at_once.clone(), getting(at_once.clone()));
    audit(&server, "get_note").finds("get_note", "side-effects", "FAIL", &["SIDE-001"]);
    let only_the_first = json!([[
        "shell",
        "echo {{arg:name}} >> notes.txt; [ -e current.txt ] || printf {{arg:name}} > current.txt"
    ]]);
    let server = notes(
        only_the_first,
        getting(json!([[
            "shell",
            "grep -q {{arg:name}} notes.txt && printf {{arg:name}} > current.txt; true"
        ]])),
    );
    audit(&server, "get_note").finds("get_note", "side-effects", "FAIL", &["SIDE-001"]);
    audit(&notes(at_once, getting(json!([]))), "get_note").passes("get_note", "side-effects");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_selection_that_is_saved_at_exit_fails() {
    let selects = json!(["remember", "{{arg:name}}"]);
    let finds = json!([["shell", "grep -q {{arg:name}} notes.txt"], selects]);
    let server = notes(json!([["shell", "echo {{arg:name}} >> notes.txt"], selects]), getting(finds));
    let saves_the_last =
        "last=$(echo '{{memory}}' | grep -o 'sampl.' | tail -n 1); [ -z $last ] || echo $last > current.txt";
    let run = audit(&server.with(json!({ "onExit": [["shell", saves_the_last]] })), "get_note");
    run.finds("get_note", "side-effects", "FAIL", &["SIDE-001"]);
    assert!(
        run.evidence("get_note", "SIDE-001").to_string().contains("after a further create_note"),
        "{run}"
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_server_may_refuse_the_second_setup() {
    let only_one = json!([["rename", "notes.txt", "taken.txt"]]);
    let run = audit(&notes(only_one, getting(json!([]))), "get_note");
    run.passes("get_note", "side-effects");
    run.says("get_note was tried on one thing only");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_reader_is_not_blamed_for_what_setup_saves_at_exit() {
    let scratch = Scratch::new();
    scratch.write("state/notes.txt", "");
    // The creator's own audit comes first, and leaves no trace until the exit.
    let run = scratch.check(&saving_at_exit(json!([])), json!({ "stateProbe": "auto" }), &["--isolate"]);
    run.passes("get_note", "side-effects");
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
