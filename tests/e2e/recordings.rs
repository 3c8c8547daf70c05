//! `--record` and `--replay`.

use crate::support::*;

const FROZEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/recordings/1.json");

fn server() -> Server {
    let schema =
        json!({ "type": "object", "properties": { "text": { "type": "string" } }, "required": ["text"] });
    Server::of([
        reader("count", json!({ "json": { "count": "{{call}}" } })),
        writer("jot", json!({ "steps": [["append", "notes.txt", "{{arg:text}}\n"]] }))
            .with(json!({ "inputSchema": schema })),
    ])
}

fn record(scratch: &Scratch, suites: &str) -> Run {
    scratch.check(
        &server(),
        json!({ "stateProbe": "auto" }),
        &["--allow-writes", "--suite", suites, "--record", "run.json"],
    )
}

fn replay(scratch: &Scratch, flags: &[&str]) -> Run {
    Run::of(scratch.hookproof(&["check", "-o", "json", "--replay", "run.json"]).args(flags))
}

#[test]
fn a_replay_gives_the_same_report_and_calls_nothing() {
    let scratch = Scratch::new();
    let live = record(&scratch, "all,errors,concurrency");
    let notes = scratch.read("state/notes.txt");
    let again = replay(&scratch, &[]);
    again.exits(1).finds("jot", "idempotency", "FAIL", &["IDEMP-004"]);
    assert_eq!(again.report()["toolReports"], live.report()["toolReports"]);
    assert_eq!(scratch.read("state/notes.txt"), notes);
}

#[test]
fn an_experiment_that_was_not_recorded_gives_no_pass() {
    let scratch = Scratch::new();
    record(&scratch, "idempotency");
    let run = replay(&scratch, &["--suite", "latency,errors"]);
    run.passes("jot", "latency").finds("jot", "errors", "INDETERMINATE", &["SUITE-001"]).says("record again");
}

#[test]
fn a_recording_holds_no_part_of_a_secret() {
    let scratch = Scratch::new();
    let leak = json!({ "steps": [["append", "notes.txt", "{{env:API_TOKEN}}"]], "json": { "{{env:API_TOKEN}}": "id-{{env:API_TOKEN}}" } });
    let server = scratch
        .stdio(&Server::of([reader("leak", leak)]))
        .with(json!({ "env": { "API_TOKEN": "${API_TOKEN}" } }));
    scratch.write_config(&json!({ "server": server }));
    Run::of(scratch.hookproof(&["check", "--record", "run.json"]).env("API_TOKEN", "zq81-s3cr3t-77xk"))
        .exits(1);
    let recording = scratch.read("project/run.json");
    assert!(recording.contains("id-${API_TOKEN}") && !recording.contains("s3cr3t"), "{recording}");
}

#[test]
fn a_file_that_is_no_recording_is_neither_replaced_nor_replayed() {
    let scratch = Scratch::new();
    scratch.write("project/run.json", "{\"mine\": 1}");
    record(&scratch, "all").exits(2).says("is no recording");
    replay(&scratch, &[]).exits(2).says("not a whole recording");
    assert_eq!([scratch.read("project/run.json"), scratch.read("state/notes.txt")], ["{\"mine\": 1}", ""]);
}

#[test]
fn a_frozen_recording_gives_its_findings() {
    let run = Scratch::new().run(&["check", "-o", "json", "--replay", FROZEN]);
    run.finds("count", "idempotency", "FAIL", &["IDEMP-001"]).passes("count", "side-effects");
    run.finds("jot", "idempotency", "FAIL", &["IDEMP-004"]).finds(
        "jot",
        "errors",
        "INDETERMINATE",
        &["ERR-002", "ERR-003"],
    );
    assert!(run.evidence("jot", "ERR-003")["message"].to_string().contains("record again"), "{run}");
}
