//! Consent, the calls that are made, a tool's `probes` entry, and scores.

use crate::support::*;

fn counter() -> Value {
    reader("counter", json!({ "json": { "count": "{{call}}" } }))
}

/// Asserts how many calls reach a reader, a writer, and a reader with a writer's name.
fn calls_made(config: Value, flags: &[&str], expected: [usize; 3]) {
    let scratch = Scratch::new();
    let server = Server::of([steady(), writer("jot", json!({})), reader("delete_all", json!({}))]).logged();
    let run = scratch.check(&server, config, flags);
    assert_eq!(["steady", "jot", "delete_all"].map(|tool| scratch.calls(tool).len()), expected, "{run}");
}

cases! { calls_made:
    only_readers_are_called_unasked(json!({}), &[], [6, 0, 0]);
    an_entry_is_consent_for_one_tool(json!({ "probes": [{ "name": "jot" }] }), &[], [6, 6, 0]);
    allow_writes_is_consent_for_all(json!({}), &["--allow-writes"], [6, 6, 6]);
    a_tool_filter_is_no_consent(json!({ "toolFilter": ["jot", "delete_all"] }), &[], [0, 0, 0]);
    naming_a_tool_is_no_consent(json!({}), &["--tool", "jot"], [0, 0, 0]);
    naming_a_tool_narrows_consent(json!({}), &["--allow-writes", "--tool", "jot"], [0, 6, 0]);
    dsgvo_alone_makes_no_call(json!({}), &["--allow-writes", "--suite", "dsgvo"], [0, 0, 0]);
    few_tries_still_make_six_calls(json!({ "tries": 2 }), &[], [6, 0, 0]);
    more_tries_make_more_calls(json!({}), &["--tries", "9"], [9, 0, 0]);
}

#[test]
fn given_arguments_are_sent_on_every_call_and_reported() {
    let (scratch, args) = (Scratch::new(), json!({ "query": "milk", "limit": 3 }));
    let config = json!({ "probes": [{ "name": "steady", "args": args }] });
    let run = scratch.check(&Server::of([steady()]).logged(), config, &[]);
    assert_eq!(run.tool("steady")["args"], args);
    assert_eq!(scratch.calls("steady"), vec![args; 6]);
}

#[test]
fn the_warm_up_is_left_out_of_the_timings() {
    let run = Scratch::new().check(&Server::of([steady()]), json!({}), &[]);
    let details = &run.suite("steady", "latency")["details"];
    assert_eq!(run.tool("steady")["calls"], 6);
    assert_eq!(details["samples"], 5);

    let mut timings: Vec<f64> = serde_json::from_value(details["timingsMs"].clone()).unwrap();
    timings.sort_by(f64::total_cmp);
    assert_eq!(json!([details["p50Ms"], details["p95Ms"]]), json!([timings[2], timings[4]]));
}

#[test]
fn setup_runs_before_the_calls() {
    let scratch = Scratch::new();
    let add = writer("add", json!({ "steps": [["remember", "{{arg:text}}"]] }));
    let entry = json!({ "name": "steady", "setup": [{ "tool": "add", "args": { "text": "milk" } }] });
    let run = scratch.check(&Server::of([steady(), add]).logged(), json!({ "probes": [entry] }), &[]);
    run.passes("steady", "idempotency").finds("add", "idempotency", "INDETERMINATE", &["CALL-001"]);

    let first_call = scratch.logged("message").into_iter().find(|message| message["method"] == "tools/call");
    assert_eq!(first_call.unwrap()["params"]["name"], "add");
    assert_eq!(scratch.calls("add"), [json!({ "text": "milk" })]);
}

fn waiver(tool: Value, entry: Value, verdict: &str, codes: &[&str]) {
    let config = json!({ "stateProbe": "auto", "probes": [entry.with(json!({ "name": "it" }))] });
    Scratch::new().check(&Server::of([tool]), config, &[]).finds("it", "idempotency", verdict, codes);
}

fn replying(reply: Value, listing: Value) -> Value {
    writer("it", json!({ "json": reply })).with(listing)
}

fn appending(text: &str) -> Value {
    writer("it", json!({ "steps": [["append", "journal.txt", text]] }))
}

cases! { waiver:
    volatile_waives_its_place(
        replying(json!({ "took": "{{float}}" }), json!({})), json!({ "volatile": ["/took"] }), "PASS", &[]);
    nondeterministic_in_the_entry(
        replying(json!(["{{call}}"]), json!({})), json!({ "nondeterministic": true }), "PASS", &[]);
    nondeterministic_in_meta(
        replying(json!(["{{call}}"]), json!({ "_meta": { "nondeterministic": true } })), json!({}), "PASS", &[]);
    nondeterministic_does_not_waive_state(
        appending("entry\n"), json!({ "nondeterministic": true }), "FAIL", &["IDEMP-004"]);
    append_intent_waives_steady_growth(appending("entry\n"), json!({ "intent": "append" }), "PASS", &[]);
}

#[test]
fn scores_are_weighted_means_rounded_half_up() {
    let silent = reader("silent", json!({})).with(json!({ "description": "Finds notes." }));
    let server = Server::of([steady(), counter(), silent, writer("jot", json!({}))]);
    let run = Scratch::new().check(&server, json!({}), &[]);

    // With no probe, side-effects gives each tool 50 points at a weight of 25.
    assert_eq!(run.tool_names(), ["steady", "counter", "silent", "jot"]);
    let scores: Value = run.tool_names().iter().map(|name| run.tool(name)["score"].clone()).collect();
    assert_eq!(scores, json!([88, 58, 84, 55]));
    assert_eq!(run.report()["aggregateScore"], 71);
    let counts =
        ["totalTools", "pass", "warn", "fail", "indeterminate"].map(|key| &run.report()["summary"][key]);
    assert_eq!(json!(counts), json!([4, 11, 1, 1, 7]));
}

#[test]
fn only_the_chosen_suites_weigh() {
    let run = Scratch::new().check(&Server::of([counter()]), json!({}), &["--suite", "idempotency,latency"]);
    assert_eq!(run.tool("counter")["score"], 40);
}

fn exit_code(tools: &[Value], flags: &[&str], code: i32) {
    Scratch::new().check(&Server::of(tools.to_vec()), json!({}), flags).exits(code);
}

fn broken() -> Value {
    reader("broken", json!({ "error": { "code": -32603, "message": "no database" } }))
}

fn undocumented_eraser() -> Value {
    writer("erase", json!({}))
        .with(json!({ "description": "Poof.", "annotations": { "destructiveHint": true } }))
}

cases! { exit_code:
    exit_0_with_no_fail(&[steady(), broken()], &[], 0);
    exit_0_when_no_call_was_needed(&[broken()], &["--suite", "dsgvo"], 0);
    exit_1_on_a_fail(&[steady(), counter()], &[], 1);
    exit_1_outranks_3(&[undocumented_eraser()], &[], 1);
    exit_3_when_every_call_is_an_error(&[broken()], &[], 3);
    exit_3_when_nothing_may_be_called(&[writer("jot", json!({}))], &[], 3);
}
