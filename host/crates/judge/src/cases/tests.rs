use std::time::Duration;

use hookproof_claude::RULES;
use hookproof_model::{Call, Exit, ExitReason, HookKind, HookName, HookRun, Outcome};
use serde_json::{Value, json};

use super::*;

fn name(kind: HookKind) -> HookName {
    HookName {
        index: 0,
        source: "settings.json".into(),
        line: 1,
        kind,
        event: String::new(),
        label: "guard".into(),
        action: "sh guard.sh".into(),
    }
}

/// Each hook has its exit code, its stdout and its milliseconds. `unrun` is the type of one that could not be run.
fn codes(
    event: &str,
    hooks: &[(i32, Value, u64)],
    unrun: Option<HookKind>,
    expect: Value,
) -> anyhow::Result<String> {
    let event = RULES.event_called(event)?;
    let ran = |(code, output, ms): &(i32, Value, u64)| {
        let exit = Exit::new(ExitReason::Code(*code), &output.to_string(), "");
        let call = Call::new(Outcome::Exited(exit), Duration::from_millis(*ms));
        HookRun {
            name: name(HookKind::Command),
            context: event.context(HookKind::Command, false).into(),
            input: Value::Null,
            call,
            target: None,
            trace: None,
        }
    };
    let unknown = Vec::from_iter(unrun.map(|kind| (name(kind), String::new())));
    let run = EventRun { runs: hooks.iter().map(ran).collect(), unknown, ..EventRun::default() };
    let step =
        TestStep { event, input: json!({}), expect: serde_json::from_value(expect)?, at: String::new() };
    let shown = Evidence { run: &run, files: &Default::default() };
    let report = judge(&step, &Source::empty("cases.yaml".as_ref()), shown, false, &Secrets::default());
    Ok(Finding::codes(&report.evidence).join(" "))
}

#[test]
fn a_hook_that_was_not_run_matters_only_where_it_could_turn_the_check() -> anyhow::Result<()> {
    let (model, remote) = (Some(HookKind::Prompt), Some(HookKind::Http));
    for (code, unrun, decision, expected) in [
        (2, model, "deny", ""),
        (2, remote, "none", "TEST-001"),
        (0, model, "none", "TEST-003"),
        (0, model, "deny", "TEST-003"),
        (0, model, "allow", "TEST-001"),
        (0, remote, "allow", "TEST-003"),
        (2, None, "block", ""),
    ] {
        assert_eq!(
            codes("PreToolUse", &[(code, json!({}), 1)], unrun, json!({ "decision": decision }))?,
            expected,
            "{code} {decision}"
        );
    }
    Ok(())
}

#[test]
fn an_outcome_that_hangs_on_a_race_is_no_pass() -> anyhow::Result<()> {
    let answer = |behavior: &str| json!({ "hookSpecificOutput": { "hookEventName": "PermissionRequest", "decision": { "behavior": behavior } } });
    let after = |ms| {
        codes(
            "PermissionRequest",
            &[(0, answer("deny"), 5), (0, answer("allow"), ms)],
            None,
            json!({ "decision": "deny" }),
        )
    };
    assert_eq!([after(9)?, after(900)?], ["TEST-003", ""]);
    Ok(())
}

#[test]
fn a_refusals_reason_is_no_context_and_a_refused_call_has_no_input() -> anyhow::Result<()> {
    let specific = json!({ "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": "no", "updatedInput": { "a": 1 } });
    let expecting =
        |expect| codes("PreToolUse", &[(0, json!({ "hookSpecificOutput": specific }), 400)], None, expect);
    assert_eq!(expecting(json!({ "reason": "no", "context": false, "withinMs": 500 }))?, "");
    assert_eq!(expecting(json!({ "context": "no" }))?, "TEST-001");
    assert_eq!(expecting(json!({ "updatedInput": { "a": 1 }, "withinMs": 300 }))?, "TEST-001 TEST-002");
    Ok(())
}

#[test]
fn a_hook_that_fails_is_no_pass_unless_that_is_expected() -> anyhow::Result<()> {
    let (crash, quiet) = ([(1, json!("oops"), 1)], [(0, json!({ "systemMessage": "All done." }), 1)]);
    assert_eq!(codes("PreToolUse", &crash, None, json!({ "decision": "none" }))?, "TEST-004");
    assert_eq!(codes("PreToolUse", &crash, None, json!({ "decision": "none", "failed": true }))?, "");
    assert_eq!(codes("PreToolUse", &quiet, None, json!({ "failed": true }))?, "TEST-001");
    assert_eq!(
        codes(
            "PreToolUse",
            &quiet,
            None,
            json!({ "message": "done", "fired": "guard.sh", "stderr": false })
        )?,
        ""
    );
    assert_eq!(codes("PreToolUse", &quiet, None, json!({ "fired": false }))?, "TEST-001");
    Ok(())
}
