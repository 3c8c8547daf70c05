use hookproof_claude::past_runs;
use hookproof_model::{HookKind, HookName};
use serde_json::{Value, json};

use super::*;

/// Each hook as its event, its command and its file.
fn report(hooks: &[(&str, &str, &str)], rows: &[Value]) -> HistoryReport {
    let configured = |(index, &(event, command, source)): (usize, &(&str, &str, &str))| ConfiguredHook {
        name: HookName {
            index,
            source: source.into(),
            line: 1,
            kind: HookKind::Command,
            event: event.into(),
            label: command.into(),
            action: command.into(),
        },
        labels: vec![command.into()],
        matcher: None,
        budget_ms: 300.0,
        blocks_on_failure: false,
    };
    let mut ledger = Ledger::new(hooks.iter().enumerate().map(configured).collect());
    for row in rows {
        ledger.add(past_runs::in_line(row.to_string().as_bytes()).unwrap().unwrap(), Position::default());
    }
    judge(
        &ledger,
        |_, _| Circumstances { prompts: vec!["Merge with Acme".into()], ..Circumstances::default() },
        &Secrets::default(),
    )
}

fn failure(command: Option<&str>, id: &str, stderr: &str) -> Value {
    let attachment = json!({ "type": "hook_non_blocking_error", "hookEvent": "PreToolUse", "command": command, "toolUseID": id, "stderr": stderr });
    json!({ "type": "attachment", "uuid": id, "timestamp": "2026-03-01T10:00:00Z", "attachment": attachment })
}

#[test]
fn a_call_that_another_hook_refused_did_not_go_through_and_a_copied_line_counts_once() {
    let result = json!({ "is_error": true, "tool_use_id": "a", "content": "PreToolUse:Bash hook error: [x ]: y]: no" });
    let [first, second] = ["a", "b"].map(|id| failure(Some("gone.sh"), id, "not found"));
    let rows = [first, json!({ "type": "user", "message": { "content": [result] } }), second.clone(), second];
    let hooks = report(
        &[("PreToolUse", "gone.sh", "s"), ("PreToolUse", "x ]: y", "s"), ("Stop", "gone.sh", "s")],
        &rows,
    )
    .hooks;
    assert!(
        hooks[0].evidence[0]
            .message
            .starts_with("it failed 2 times, last on 2026-03-01, and 1 call went through")
    );
    assert_eq!(
        (hooks[1].counts.refusals, hooks[1].verdict, hooks[2].verdict),
        (1, Verdict::Pass, Verdict::Indeterminate)
    );
}

#[test]
fn no_hook_is_guessed() {
    let rows =
        [failure(None, "a", ""), failure(Some("same.sh"), "b", ""), failure(Some("removed.sh"), "c", "")];
    let report = report(&[("PreToolUse", "same.sh", "one"), ("PreToolUse", "same.sh", "other")], &rows);
    assert!(report.hooks.iter().all(|hook| hook.counts.failures == 0));
    assert_eq!(
        (report.events[0].counts.failures, report.events[0].verdict, report.records_of_removed_hooks),
        (2, Verdict::Warn, 1)
    );
}

#[test]
fn blocks_count_within_one_turn() {
    let block = |turn: &str| json!({ "type": "user", "isMeta": true, "promptId": turn, "message": { "content": "Stop hook feedback:\n[gate]: go on" } });
    let codes =
        |turns: [&str; 3]| report(&[("Stop", "gate", "s")], &turns.map(block)).hooks[0].findings.join(" ");
    assert_eq!([["a", "a", "a"], ["a", "a", "b"]].map(codes), ["HIST-003", ""]);
}

#[test]
fn an_error_is_quoted_without_the_prompt() {
    let hooks = report(
        &[("PreToolUse", "a", "s")],
        &[failure(Some("a"), "a", "Traceback\n  line 1\nKeyError: 'Merge with Acme'")],
    )
    .hooks;
    assert_eq!(hooks[0].evidence[0].place.after, Some("KeyError: '… … …'".into()));
}
