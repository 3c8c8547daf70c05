use std::time::Duration;

use Decision::{Allow, Block, Deny};
use hookproof_model::{Exit, ExitReason, Schedule};
use serde_json::json;

use super::*;

fn permission(decision: &str) -> String {
    json!({ "hookSpecificOutput": { "hookEventName": "PreToolUse", "permissionDecision": decision } })
        .to_string()
}

fn read(
    event: &str,
    (code, stdout, stderr): (i32, &str, &str),
    change: impl FnOnce(&mut HookContext),
) -> Reading {
    let exit = Outcome::Exited(Exit::new(ExitReason::Code(code), stdout, stderr));
    let mut hook = RULES.event(event).map(|event| event.context(HookKind::Command, false));
    hook.as_mut().map(change);
    hook.map(|hook| Reading::of(&Call::new(exit, Duration::ZERO), &hook)).unwrap_or_default()
}

#[test]
fn json_counts_at_any_exit_code_and_exit_2_outranks_it() {
    let (deny, allow, noisy) =
        (permission("deny"), permission("allow"), format!("hi\n{}", permission("deny")));
    for (event, ending, decision) in [
        ("PreToolUse", (1, &*deny, ""), Deny),
        ("PreToolUse", (1, &*allow, ""), Allow),
        ("PreToolUse", (2, &*allow, ""), Deny),
        ("PreToolUse", (0, &*noisy, ""), Decision::None),
        ("PermissionRequest", (2, "", "no"), Decision::None),
        ("UserPromptSubmit", (2, "", "No such file"), Block),
        ("Stop", (2, "", "No such file"), Decision::None),
        ("SessionStart", (2, "", "no"), Decision::None),
    ] {
        assert_eq!(read(event, ending, |_| ()).outcome.decision, decision, "{event} {ending:?}");
    }
}

#[test]
fn on_failure_makes_no_denial_of_exit_2_on_a_permission_request() {
    let decision = |code| {
        let reading =
            read("PermissionRequest", (code, "", "no"), |hook| hook.strictness = Strictness::ErrorsBlock);
        reading.outcome.decision
    };
    assert_eq!([1, 2].map(decision), [Deny, Decision::None]);
}

#[test]
fn on_failure_blocks_on_an_exit_code_and_not_on_plain_text() {
    let strict = |ending| {
        read("PreToolUse", ending, |hook| hook.strictness = Strictness::ErrorsBlock).outcome.decision
    };
    assert_eq!([strict((1, "", "")), strict((0, "fine", ""))], [Deny, Decision::None]);
}

#[test]
fn a_blocking_failure_quotes_stderr_after_a_tool_and_never_broken_json() {
    let reason =
        |event, ending| read(event, ending, |hook| hook.strictness = Strictness::ErrorsBlock).outcome.reason;
    assert!(reason("PostToolUse", (1, "", "lint failed")).ends_with("\nlint failed"));
    assert!(reason("PreToolUse", (0, "{oops}", "")).ends_with("is \"block\""));
}

#[test]
fn output_for_another_event_does_not_make_a_missing_script_block() {
    assert_eq!(
        read("Stop", (2, &permission("deny"), "No such file"), |_| ()).outcome.decision,
        Decision::None
    );
}

#[test]
fn plain_text_is_context_only_at_exit_0() {
    let context = |code| read("UserPromptSubmit", (code, "milk\n", ""), |_| ()).outcome.context;
    assert_eq!([context(0), context(1)], ["milk", ""]);
}

#[test]
fn a_refusal_that_does_not_block_is_told_from_a_crash_and_from_a_warning() {
    let tries = |code, stderr| read("PreToolUse", (code, "", stderr), |_| ()).failed_block.is_some();
    assert!(tries(1, "rm is not allowed here") && tries(0, "🚫 BLOCKED: rm"));
    assert!(tries(127, "Blocked: force push\nsh: 1: powershell.exe: not found"));
    assert!(
        !tries(1, "open x: Permission denied")
            && !tries(0, "note: rm may be blocked later")
            && !tries(2, "Blocked")
    );
    assert!(!tries(1, "Traceback (most recent call last):\n  is_blocked(x)"));
}

#[test]
fn a_deny_on_stderr_is_sent_to_stdout() {
    let told = |decision| read("PreToolUse", (0, "", &permission(decision)), |_| ()).failed_block;
    assert!(told("deny").is_some_and(|why| why.contains("only from stdout")));
    assert_eq!(told("allow"), None);
}

#[test]
fn an_async_hook_never_decides() {
    let reading = read("PreToolUse", (2, "", "no"), |hook| hook.schedule = Schedule::Async);
    assert!(reading.outcome.decision == Decision::None && reading.failed_block.is_some());
}

#[test]
fn a_deny_in_the_body_of_a_403_is_lost() {
    let over_http =
        |status| read("PreToolUse", (status, &permission("deny"), ""), |hook| hook.kind = HookKind::Http);
    assert_eq!(over_http(200).outcome.decision, Deny);
    assert!(over_http(403).outcome.decision == Decision::None && over_http(403).discarded.is_some());
}
