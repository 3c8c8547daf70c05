//! A store that cannot be decoded is read through the server's own tools.

use crate::support::*;

/// It saves the note in memory, and scrambles a binary file. `shows` is what the listing tool answers.
fn audit(shows: &str) -> Run {
    let scratch = Scratch::new();
    scratch.write("state/store.bin", b"\0");
    let steps = json!([["remember", "tea"], ["write", "store.bin", "\u{0}{{call}}"]]);
    let lists =
        taking_text(writer("list_notes", json!({ "text": shows }))).with(json!({ "annotations": {} }));
    let server = Server::of([writer("it", json!({ "steps": steps })), lists]);
    scratch.check(&server, json!({ "stateProbe": "auto" }), &["--allow-writes", "--tool", "it"])
}

#[test]
fn a_tool_that_shows_the_first_calls_effect_judges_the_repeats() {
    audit("{{memory}}").finds("it", "idempotency", "FAIL", &["IDEMP-004"]).says("tool list_notes");
}

#[test]
fn one_that_shows_nothing_leaves_the_gap() {
    audit("no notes").finds("it", "idempotency", "INDETERMINATE", &["IDEMP-007"]).says("hookproof new probe");
}

#[test]
fn a_named_tool_that_shows_nothing_leaves_it_too() {
    let scratch = Scratch::new();
    scratch.write("state/store.bin", b"\0");
    let scrambles = writer("it", json!({ "steps": [["write", "store.bin", "\u{0}{{call}}"]] }));
    let server = Server::of([scrambles, reader("list_tables", json!({ "text": "notes" }))]);
    let config = json!({ "stateProbe": ["auto", { "tool": "list_tables" }] });
    let run = scratch.check(&server, config, &["--allow-writes", "--tool", "it"]);
    run.finds("it", "idempotency", "INDETERMINATE", &["IDEMP-007"]);
}

#[test]
#[ignore = "needs bubblewrap"]
fn what_a_tool_without_hints_keeps_in_memory_is_read_through_the_server() {
    let scratch = Scratch::new();
    let unhinted = |name, script| writer(name, script).with(json!({ "annotations": {} }));
    let server = Server::of([
        unhinted("generate", json!({ "steps": [["remember", "tea"]] })),
        unhinted("list_notes", json!({ "text": "{{memory}}" })),
    ]);
    scratch.configure(&server, json!({ "stateProbe": "auto" }));
    let mut check = scratch.hookproof(&["check", "--isolate", "--tool=generate", "-o", "json"]);
    Run::of(check.env_remove("HOOKPROOF_SANDBOX")).finds("generate", "idempotency", "FAIL", &["IDEMP-004"]);
}
