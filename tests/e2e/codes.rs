//! A failing and a clean case for each code of the five default suites, and for `CALL-*`.

use crate::support::*;

/// Audits one tool called `it`, with its `state` folder watched.
fn audit(tool: Value, suite: &str, config: Value) -> Run {
    let scratch = Scratch::new();
    let probe = json!({ "builtin": "files", "config": { "paths": [scratch.path("state")] } });
    let config = json!({ "stateProbe": probe, "probes": [{ "name": "it" }] }).with(config);
    scratch.check(&Server::of([tool]), config, &["--suite", suite])
}

fn reading(does: Value) -> Value {
    reader("it", does)
}

fn idempotency(does: Value, verdict: &str, codes: &[&str]) {
    audit(writer("it", does), "idempotency", json!({})).finds("it", "idempotency", verdict, codes);
}

fn with_a_first_reply_of_its_own(first: &str, later: &str) -> Value {
    let steps = json!([["write", "note.txt", "milk"]]);
    json!({ "text": later, "steps": steps, "when": [{ "call": 1, "text": first, "steps": steps }] })
}

cases! { idempotency:
    equal_replies_pass(json!({ "json": { "count": 1 } }), "PASS", &[]);
    idemp_001_replies_differ(json!({ "json": { "count": "{{call}}" } }), "FAIL", &["IDEMP-001"]);
    idemp_001_only_the_last_reply_differs(json!({ "when": [{ "call": 6, "text": "tired" }] }), "FAIL", &["IDEMP-001"]);
    idemp_001_large_integers_are_compared_exactly(
        json!({ "text": "{\"serial\": 900719925474099300000{{call}}}" }), "FAIL", &["IDEMP-001"]);
    key_order_is_no_difference(
        json!({ "json": { "a": 1, "b": 2 }, "when": [{ "call": 3, "json": { "b": 2, "a": 1 } }] }), "PASS", &[]);
    meta_is_no_difference(json!({ "result": { "content": [], "_meta": { "trace": "{{call}}" } } }), "PASS", &[]);
    idemp_002_a_fixed_timestamp(json!({ "json": { "at": "2024-05-06T07:08:09Z" } }), "WARN", &["IDEMP-002"]);
    idemp_002_is_named_as_the_cause(json!({ "json": { "at": "{{now}}" } }), "FAIL", &["IDEMP-001", "IDEMP-002"]);
    idemp_003_a_fixed_uuid(json!({ "text": "9b1deb4d-3b7d-4bad-9bdd-2b0d7b3dcb6d" }), "WARN", &["IDEMP-003"]);
    idemp_003_is_named_as_the_cause(json!({ "json": { "id": "{{uuid}}" } }), "FAIL", &["IDEMP-001", "IDEMP-003"]);
    a_version_is_no_timestamp_or_id(json!({ "text": "release 12.4.1, build 2048" }), "PASS", &[]);
    idemp_004_a_repeat_writes_again(json!({ "steps": [["append", "notes.txt", "milk\n"]] }), "FAIL", &["IDEMP-004"]);
    an_upsert_passes(json!({ "steps": [["write", "note.txt", "milk"]] }), "PASS", &[]);
    idemp_005_only_the_first_reply_differs(with_a_first_reply_of_its_own("created", "exists"), "WARN", &["IDEMP-005"]);
    idemp_006_a_repeat_moves_only_a_timestamp(
        json!({ "steps": [["write", "note.json", "{\"text\": \"milk\", \"updated\": \"{{now}}\"}"]] }), "WARN", &["IDEMP-006"]);
}

#[test]
fn idemp_005_needs_state_as_its_witness() {
    let tool = writer("it", with_a_first_reply_of_its_own("created", "exists"));
    let run = audit(tool, "idempotency", json!({ "stateProbe": "none" }));
    run.finds("it", "idempotency", "FAIL", &["IDEMP-001"]);
}

#[test]
fn a_difference_comes_with_its_place_and_both_values() {
    let run = audit(reading(json!({ "json": { "page": { "hits": "{{call}}" } } })), "idempotency", json!({}));
    let evidence = run.evidence("it", "IDEMP-001");
    assert_eq!(
        json!([evidence["pointer"], evidence["before"], evidence["after"]]),
        json!(["/page/hits", 1, 2])
    );
}

fn side_effects(tool: Value, config: Value, verdict: &str, codes: &[&str]) {
    audit(tool, "side-effects", config).finds("it", "side-effects", verdict, codes);
}

fn appending_to(file: &str) -> Value {
    json!({ "steps": [["append", file, "seen\n"]] })
}

cases! { side_effects:
    a_reader_that_changes_nothing_passes(reading(json!({})), json!({}), "PASS", &[]);
    a_writer_may_write(writer("it", appending_to("views.txt")), json!({}), "PASS", &[]);
    side_001_a_reader_writes(reading(appending_to("views.txt")), json!({}), "FAIL", &["SIDE-001"]);
    side_001_only_the_warm_up_writes(
        reading(json!({ "steps": [["write", "seen.txt", "yes"]] })), json!({}), "FAIL", &["SIDE-001"]);
    side_002_nothing_observes(reading(json!({})), json!({ "stateProbe": "none" }), "INDETERMINATE", &["SIDE-002"]);
    side_003_the_probe_fails(
        reading(json!({})), json!({ "stateProbe": { "resource": "memo://absent" } }), "INDETERMINATE", &["SIDE-003"]);
    side_004_only_a_log_grows(reading(appending_to("access.log")), json!({}), "WARN", &["SIDE-004"]);
}

/// A budget that a case should keep is so wide that no load on the machine can break it.
fn latency(does: Value, [p50, p95]: [u32; 2], verdict: &str, codes: &[&str]) {
    let config = json!({ "thresholds": { "latencyP50Ms": p50, "latencyP95Ms": p95 } });
    audit(reading(does), "latency", config).finds("it", "latency", verdict, codes);
}

fn asking_a_person() -> Value {
    let question = json!({ "message": "Go on?", "requestedSchema": { "type": "object", "properties": {} } });
    json!({ "steps": [["ask", "elicitation/create", question]] })
}

cases! { latency:
    a_quick_tool_passes(json!({}), [30_000, 60_000], "PASS", &[]);
    lat_001_p95_is_over_budget(json!({ "when": [{ "call": 4, "sleepMs": 1100 }] }), [1000, 1000], "FAIL", &["LAT-001"]);
    lat_002_p50_is_over_budget(json!({ "sleepMs": 30 }), [10, 60_000], "WARN", &["LAT-002"]);
    lat_003_only_the_first_call_is_slow(
        json!({ "when": [{ "call": 1, "sleepMs": 3100 }] }), [3000, 3000], "WARN", &["LAT-003"]);
    lat_004_the_tool_waits_for_a_person(asking_a_person(), [30_000, 60_000], "FAIL", &["LAT-004"]);
}

fn determinism(tool: Value, verdict: &str, codes: &[&str]) {
    audit(tool, "determinism", json!({})).finds("it", "determinism", verdict, codes);
}

fn promising_a_total(total: Value) -> Value {
    let schema =
        json!({ "type": "object", "properties": { "total": { "type": "integer" } }, "required": ["total"] });
    reading(json!({ "result": { "content": [], "structuredContent": { "total": total } } }))
        .with(json!({ "outputSchema": schema }))
}

cases! { determinism:
    a_fixed_float_passes(reading(json!({ "json": { "score": 0.75 } })), "PASS", &[]);
    a_counter_is_no_float(reading(json!({ "json": { "count": "{{call}}" } })), "PASS", &[]);
    det_001_a_float_drifts(reading(json!({ "json": { "score": "{{float}}" } })), "FAIL", &["DET-001"]);
    det_002_the_shape_varies(
        reading(json!({ "json": { "a": 1 }, "when": [{ "call": 3, "json": { "a": 1, "b": 2 } }] })), "WARN", &["DET-002"]);
    det_003_the_output_schema_is_broken(promising_a_total(json!("many")), "WARN", &["DET-003"]);
    a_kept_output_schema_passes(promising_a_total(json!(3)), "PASS", &[]);
}

fn dsgvo(description: &str, destructive: bool, verdict: &str, codes: &[&str]) {
    let listing = json!({ "description": description, "annotations": { "destructiveHint": destructive } });
    audit(writer("it", json!({})).with(listing), "gdpr", json!({})).finds("it", "dsgvo", verdict, codes);
}

cases! { dsgvo:
    dsgvo_001_a_destructive_tool_says_nothing("Starts over.", true, "FAIL", &["DSGVO-001"]);
    dsgvo_002_another_tool_says_nothing("Finds a note.", false, "WARN", &["DSGVO-002"]);
    dsgvo_002_part_of_a_word_does_not_count("Shows what was restored.", false, "WARN", &["DSGVO-002"]);
    a_word_on_retention_passes("Starts over. RETENTION is 30 days.", true, "PASS", &[]);
    german_passes("Personenbezogene Daten werden nicht gespeichert.", true, "PASS", &[]);
    spanish_passes("No guarda datos personales.", true, "PASS", &[]);
    french_passes("Ne garde pas de données personnelles.", true, "PASS", &[]);
}

fn every_suite_that_calls(tool: Value, verdict: &str, code: &str) {
    let run = Scratch::new().check(&Server::of([tool, steady()]), json!({ "stateProbe": "auto" }), &[]);
    for suite in ["idempotency", "latency", "determinism"] {
        run.finds("it", suite, verdict, &[code]);
    }
    // A trial that is cut short also lacks its last picture, which this suite adds as SIDE-002.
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
