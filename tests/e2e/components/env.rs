//! The `env` grant.

use super::*;

#[test]
fn a_variable_is_read_only_by_grant_and_never_shown() {
    let scratch = Scratch::new();
    let read = |grant| snapshot(&scratch, PROBE, told("env", "SAMPLE"), &["--env", grant]);
    read("HOME").exits(2).says("add \"SAMPLE\" to `grants.env`");
    read("SAMPLE").exits(0).says("${SAMPLE}").never_says("hunter2");
}

#[test]
fn wasi_holds_only_the_granted_variables() {
    let scratch = Scratch::new();
    let read = |grant| snapshot(&scratch, WASI_PROBE, json!("env SAMPLE"), &["--env", grant]);
    read("HOME").exits(0).says("unset");
    read("SAMPLE").exits(0).says("${SAMPLE}").never_says("hunter2");
}

#[test]
fn a_suite_has_grants_too() {
    let (scratch, suite) = (Scratch::new(), json!({ "config": told("env", "HOME") }));
    fails_alone(&judge(&scratch, suite.clone(), &[]), "steady", SUITE_NAME, "SUITE-001", "grants.env");
    let run = judge(&scratch, suite.with(json!({ "grants": { "env": ["HOME"] } })), &[]);
    assert_eq!(run.suite("steady", SUITE_NAME)["details"]["isSet"], true);
    let mut used = run.report()["components"].as_array().unwrap().iter();
    assert_eq!(used.find(|it| it["name"] == SUITE_NAME).unwrap()["grants"], json!({ "env": ["HOME"] }));
}
