//! A user's suite: its findings, its weight, its experiments and its failures.

use super::*;

#[test]
fn a_finding_is_reported_like_a_built_in_one() {
    let run = judge(&Scratch::new(), json!({ "config": told("find", "") }), &[]);
    run.exits(1).finds("steady", SUITE_NAME, "FAIL", &["PUPPET-001"]).says("steady is tangled");
    let evidence = run.evidence("steady", "PUPPET-001");
    assert_eq!(json!([evidence["pointer"], evidence["before"], evidence["after"]]), json!(["/knots", 0, 3]));
}

/// Latency passes with its weight of 20, and the suite fails.
fn score(weight: Value, expected: u32) {
    let run = judge(&Scratch::new(), json!({ "config": told("find", "") }).with(weight), &[]);
    assert_eq!(run.tool("steady")["score"], expected);
}

cases! { score:
    the_manifest_gives_the_weight(json!({}), 25);
    the_config_replaces_the_weight(json!({ "weight": 5 }), 80);
    a_weight_of_zero_leaves_the_score_alone(json!({ "weight": 0 }), 100);
}

#[test]
fn the_suite_flag_selects_it_or_leaves_it_out() {
    let scratch = Scratch::new();
    for name in [SUITE_NAME, "latency"] {
        let run = judge(&scratch, json!({}), &["--suite", name]);
        assert_eq!(run.passes("steady", name).tool("steady")["suiteResults"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn it_gets_the_evidence_of_the_calls() {
    let run = judge(&Scratch::new(), json!({ "config": told("evidence", "") }), &[]);
    let expected = json!({
        "calls": 6, "reply": r#"{"content":[{"type":"text","text":"ok"}]}"#, "arguments": "{}", "p95Ms": 60_000,
        "volatile": [], "isVaried": false, "changes": 0, "event": null, "isMod": false,
    });
    assert_eq!(run.suite("steady", SUITE_NAME)["details"], expected);
}

fn contained(config: Value, flags: &[&str], cause: &str) {
    let run = judge(&Scratch::new(), json!({ "config": config }), flags);
    fails_alone(&run, "steady", SUITE_NAME, "SUITE-001", cause);
}

cases! { contained:
    a_panic(told("panic", "out of string"), &[], "out of string");
    spinning(told("spin", ""), &["--limit", "componentSeconds=2"], "componentSeconds");
    a_bad_config(told("dance", ""), &[], "no action is called dance");
    an_undeclared_code(told("undeclared", "PUPPET-002"), &[], "does not declare");
    a_built_in_code_that_it_did_not_declare(told("undeclared", "SIDE-001"), &[], "does not declare");
    details_that_are_no_object(told("details", json!([1])), &[], "not a JSON object");
    details_that_are_too_long(told("details", json!({ "text": "x".repeat(70_000) })), &[], "64 KiB");
    a_reset_without_isolation(told("reset", ""), &[], "--isolate");
}

fn added_calls(asked: u32, flags: &[&str], made: usize, codes: &[&str]) {
    let scratch = Scratch::new();
    let run = judge(&scratch, json!({ "config": told("call", asked) }), flags);
    match codes {
        [] => run.passes("steady", SUITE_NAME),
        codes => run.finds("steady", SUITE_NAME, "INDETERMINATE", codes).says("addedCalls"),
    };
    assert_eq!(scratch.calls("steady").iter().filter(|args| args["added"].is_number()).count(), made);
    assert_eq!(run.suite("steady", SUITE_NAME)["addedCalls"].as_array().unwrap().len(), made);
}

cases! { added_calls:
    calls_up_to_the_limit_are_made(50, &[], 50, &[]);
    the_call_past_the_limit_is_not(51, &[], 50, &["SUITE-001"]);
    the_limit_on_calls_can_be_raised(51, &["--limit", "addedCalls=51"], 51, &[]);
}

#[test]
fn people_see_the_calls_that_it_added() {
    let scratch = Scratch::new();
    scratch.configure(
        &Server::of([steady()]),
        json!({ "components": [{ "suite": SUITE, "config": told("call", 1) }] }),
    );
    scratch.run(&["check"]).says(r#"Calls added by puppet-show: 1 × steady {"added":"#);
}

#[test]
fn it_can_overlap_calls() {
    let run = judge(&Scratch::new(), json!({ "config": told("overlap", "") }), &[]);
    assert_eq!(run.passes("steady", SUITE_NAME).suite("steady", SUITE_NAME)["details"]["calls"], 2);
}

#[test]
fn experiments_need_the_same_consent_as_the_calls() {
    let scratch = Scratch::new();
    let config = json!({ "components": [{ "suite": SUITE, "config": told("call", 1) }] });
    let run = scratch.check(&Server::of([writer("wipe", json!({}))]).logged(), config, &[]);
    run.finds("wipe", SUITE_NAME, "INDETERMINATE", &["CALL-001"]);
    assert!(scratch.calls("wipe").is_empty());
}

fn refused(old: &str, new: &str, cause: &str) {
    let scratch = Scratch::new();
    judge(&scratch, json!({ "suite": altered(&scratch, SUITE, old, new) }), &[]).exits(2).says(cause);
}

cases! { refused:
    a_prefix_of_the_host("PUPPET-001", "CALL-00099", "would pass for a built-in code");
    a_prefix_of_the_host_in_lower_case("PUPPET-001", "call-00099", "would pass for a built-in code");
    a_suite_for_another_wit("@0.1.0", "@0.9.0", "hookproof:audit@0.9.0, and this hookproof runs hookproof:audit@0.1");
}

#[test]
fn it_takes_the_place_of_a_built_in_suite_with_its_name() {
    let scratch = Scratch::new();
    let suite = altered(&scratch, SUITE, SUITE_NAME, "idempotency");
    judge(&scratch, json!({ "suite": suite, "config": told("find", "") }), &[]).finds(
        "steady",
        "idempotency",
        "FAIL",
        &["PUPPET-001"],
    );
}

#[test]
fn a_prefix_that_was_free_in_the_first_release_still_is() {
    let scratch = Scratch::new();
    let suite = altered(&scratch, SUITE, "PUPPET-001", "GROW-00001");
    judge(&scratch, json!({ "suite": suite, "config": told("find", "") }), &[]).finds(
        "steady",
        SUITE_NAME,
        "FAIL",
        &["GROW-00001"],
    );
}

#[test]
fn one_suite_cannot_be_listed_twice() {
    let config = json!({ "components": [{ "suite": SUITE }, { "suite": SUITE }] });
    Scratch::new().check(&Server::of([steady()]), config, &[]).exits(2).says("share a name or a code");
}
