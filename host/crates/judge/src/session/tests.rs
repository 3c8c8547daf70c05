//! Whole sessions of plain data.

use std::time::Duration;

use hookproof_claude::RULES;
use hookproof_model::{Call, EventRun, Exit, ExitReason, HookKind, HookRun, Outcome, Resources};
use serde_json::json;

use super::*;

fn name(index: usize) -> HookName {
    HookName {
        index,
        source: "s".into(),
        line: 1,
        kind: HookKind::Command,
        event: "UserPromptSubmit".into(),
        label: "it".into(),
        action: String::new(),
    }
}

fn add(totals: &mut Totals, index: usize, (code, output, ms): (i32, &str, u64), held: Option<Resources>) {
    let event = RULES.event("UserPromptSubmit").unwrap();
    let call = Call::new(
        Outcome::Exited(Exit::new(ExitReason::Code(code), output, "no")),
        Duration::from_millis(ms),
    );
    let context = event.context(HookKind::Command, false).into();
    let runs =
        vec![HookRun { name: name(index), context, input: json!({}), call, target: Some(0), trace: None }];
    let input = json!({ "prompt": format!("use ghp_{}", "a1B2".repeat(9)) });
    totals.add(event, &EventRun { runs, input, ..EventRun::default() }, |_| held, &Secrets::default());
}

/// Ten turns. `does` gives each one's exit code, output and milliseconds.
fn played(does: impl Fn(usize) -> (i32, String, u64)) -> SessionHook {
    let mut totals = Totals::new([name(0)].iter());
    for (code, output, ms) in (0..10).map(does) {
        totals.begin_turn();
        add(&mut totals, 0, (code, &output, ms), None);
    }
    judge(&totals.hooks[0], totals.turns, Vec::new(), Thresholds::default(), &Secrets::default())
}

#[test]
fn each_cost_has_its_code() {
    let rules = "Follow the house rules, and run the tests before you stop.\n".repeat(4);
    assert!(played(|turn| (0, turn.to_string().repeat(2000), 2000)).findings.is_empty());
    assert_eq!(played(|turn| (0, turn.to_string().repeat(2001), 1)).findings, ["SESSION-001"]);
    assert_eq!(
        played(|turn| (0, format!("At {turn}: {}", rules.replace(".\n", ", ")), 1)).findings,
        ["SESSION-002"]
    );
    assert!(played(|turn| (0, if turn < 5 { rules.clone() } else { String::new() }, 1)).findings.is_empty());
    assert_eq!(played(|turn| (0, String::new(), if turn == 3 { 2001 } else { 1 })).findings, ["SESSION-003"]);
    assert_eq!(played(|_| (1, String::new(), 1)).findings, ["SESSION-004"]);
}

#[test]
fn of_a_text_over_the_cap_only_the_start_is_counted() {
    assert_eq!(played(|_| (0, "x".repeat(10_000), 1)).context_chars, 100_000);
    assert_eq!(played(|_| (0, "x".repeat(10_001), 1)).context_chars, 20_000);
}

#[test]
fn what_a_guard_stopped_is_listed_without_its_token() {
    let hook = played(|turn| (if turn == 4 { 2 } else { 0 }, String::new(), 1));
    assert_eq!((hook.refusals(), hook.stopped[0].turn), (1, 5));
    assert!(hook.stopped[0].what.starts_with("use ") && !hook.stopped[0].what.contains("a1B2"));
}

#[test]
fn a_leak_is_held_against_the_hook_in_whose_events_it_grows() {
    let mut totals = Totals::new([name(0), name(1)].iter());
    for processes in 1..=5000 {
        (0..2).for_each(|hook| {
            add(&mut totals, hook, (0, "", 1), Some(Resources { processes, ..Resources::default() }))
        });
    }
    let last = totals.hooks.into_iter().map(|hook| {
        let calls = hook.series.into_played(None).measurements;
        (calls.len(), calls.last().and_then(|call| call.resources).map(|held| held.processes))
    });
    assert_eq!(Vec::from_iter(last), [(1250, Some(5000)), (1250, Some(1))]);
}
