//! A user's probe: its snapshots, its limits and its failures.

use super::*;

fn contained(component: &str, config: Value, flags: &[&str], cause: &str) {
    let run = watch(&Scratch::new(), json!({}), json!({ "component": component, "config": config }), flags);
    fails_alone(&run, "it", "side-effects", "SIDE-003", cause);
}

cases! { contained:
    a_trap(PROBE, told("trap", ""), &[], "crashed");
    a_panic(PROBE, told("panic", "out of string"), &[], "out of string");
    a_bad_config(PROBE, told("dance", ""), &[], "no action is called dance");
    an_empty_snapshot_with_no_grant(PROBE, told("empty", ""), &[], "its snapshot is empty");
    spinning(PROBE, told("spin", ""), &["--limit", "componentSeconds=2"], "componentSeconds");
    sleeping(WASI_PROBE, json!("sleep 3600"), &["--limit", "componentSeconds=2"], "componentSeconds");
    hoarding(PROBE, told("hoard", 300), &[], "componentMemoryMiB");
    flooding(PROBE, told("flood", 65), &[], "componentOutputMiB");
}

fn can_be_moved(config: Value, limit: &str, too_low: u32, enough: u32) {
    let scratch = Scratch::new();
    let under = |value| snapshot(&scratch, PROBE, config.clone(), &["--limit", &format!("{limit}={value}")]);
    under(too_low).exits(2).says(limit);
    under(enough).exits(0);
}

cases! { can_be_moved:
    the_memory_limit(told("hoard", 16), "componentMemoryMiB", 8, 32);
    the_output_limit(told("flood", 2), "componentOutputMiB", 1, 3);
}

#[test]
fn an_empty_store_is_a_snapshot() {
    let probe = json!({ "config": told("empty", ""), "grants": { "read": ["../state"] } });
    watch(&Scratch::new(), json!({}), probe, &[]).passes("it", "side-effects");
}

#[test]
fn a_second_entry_with_the_same_key_and_value_is_a_change() {
    let scratch = Scratch::new();
    let config = told("repeat-key", text(scratch.write("state/note.txt", "x")));
    let probe = json!({ "config": config, "grants": { "read": ["../state"] } });
    let run = watch(&scratch, json!({ "steps": [["append", "note.txt", "x"]] }), probe, &[]);
    run.finds("it", "side-effects", "FAIL", &["SIDE-001"]);
}

fn printing(component: &str, config: Value, lines: &[&str]) {
    let run = watch(&Scratch::new(), json!({}), json!({ "component": component, "config": config }), &[]);
    run.passes("it", "side-effects");
    assert!(lines.iter().all(|line| run.stderr.contains(line)) && !run.stdout.contains("ahoy"), "{run}");
}

cases! { printing:
    the_log_stays_out_of_the_report(PROBE, told("print", "ahoy"), &["ahoy"]);
    wasi_streams_stay_out_of_the_report(WASI_PROBE, json!("print ahoy"), &["out ahoy", "err ahoy"]);
}

#[test]
fn validation_needs_no_grant() {
    let schema = json!({ "schema": { "properties": { "count": { "type": "integer" } } } });
    let config = told("validate", json!({ "count": "three" })).with(schema);
    snapshot(&Scratch::new(), PROBE, config, &[]).exits(0).says("/count").says("integer");
}
