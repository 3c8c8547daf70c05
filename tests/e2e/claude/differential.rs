//! Generated scenarios, run through the client and through `hookproof test`.
//! `HOOKPROOF_SCENARIOS` sets how many there are, and `HOOKPROOF_SEED` which.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::Duration;

use fastrand::Rng;
use regex::Regex;

use super::generated::{Hook, Scenario, scenario};
use super::stage::{Session, Stage, bash};
use crate::support::*;

/// The event of each session, and how many scenarios share it. A hook answers only its own scenario's call.
const SESSIONS: [(&str, usize); 9] = [
    ("PreToolUse", 6),
    ("UserPromptSubmit", 1),
    ("PermissionRequest", 4),
    ("Stop", 1),
    ("PostToolUse", 3),
    ("UserPromptSubmit", 1),
    ("PreToolUse", 6),
    ("Stop", 1),
    ("UserPromptSubmit", 1),
];

#[derive(Debug, PartialEq)]
struct Outcome {
    decision: String,
    /// The hook whose input the tool got.
    rewritten_by: Option<String>,
    /// The markers that reach Claude.
    heard: BTreeSet<String>,
}

fn markers(text: &str, kinds: &str, number: usize) -> BTreeSet<String> {
    Regex::new(&format!(r"({kinds})-{number}-\dz"))
        .unwrap()
        .find_iter(text)
        .map(|found| found.as_str().into())
        .collect()
}

/// A rule permits the files that start with `p`, so two calls tell an allow from no decision.
fn command(scenario: &Scenario, number: usize, letter: &str) -> String {
    scenario.command.replace('@', &format!("{letter}-{number}z"))
}

fn script(hook: &Hook, event: &str, number: usize) -> String {
    let is_mine = match event {
        "Stop" => r#"*'"stop_hook_active":false'*) ;;"#.into(),
        "UserPromptSubmit" => "*prompt*) ;;".into(),
        _ => format!("*'touch p-{number}z'*) letter=p;; *'touch u-{number}z'*) letter=u;;"),
    };
    let (seconds, output) = (hook.delay_ms as f64 / 1000.0, hook.output.replace('@', "'$letter'"));
    format!(
        "case $(cat) in {is_mine} *) exit 0;; esac\nsleep {seconds}\nprintf %s '{output}'\nprintf %s '{}' >&2\nexit {}\n",
        hook.stderr, hook.code
    )
}

fn serve(hook: Hook, number: usize) -> String {
    serve_hooks(move |_, event| {
        let command = event["tool_input"]["command"].as_str();
        let letter = ["p", "u"].into_iter().find(|letter| {
            command.is_none_or(|command| command.contains(&format!("touch {letter}-{number}z")))
        });
        let Some(letter) = letter.filter(|_| event["stop_hook_active"] != true) else {
            return (200, String::new());
        };
        std::thread::sleep(Duration::from_millis(hook.delay_ms));
        (hook.code, hook.output.replace('@', letter))
    })
}

fn wire(stage: &Stage, scenarios: &[Scenario]) {
    let mut groups = Vec::new();
    for (number, scenario) in scenarios.iter().enumerate() {
        for (index, hook) in scenario.hooks.iter().enumerate() {
            let path = format!("hook{number}_{index}.sh");
            stage.write(&path, script(hook, scenario.event, number));
            let entry = match hook.is_http {
                true => json!({ "type": "http", "url": serve(hook.clone(), number) }),
                false => json!({ "type": "command", "command": format!("sh {path}") }),
            };
            let entries = [entry.clone().with(hook.members.clone())]
                .into_iter()
                .chain(hook.has_a_copy.then_some(entry));
            groups.push(json!({ "matcher": hook.matcher, "hooks": Value::from_iter(entries) }));
        }
    }
    stage.write(".claude/settings.json", json!({ "hooks": { scenarios[0].event: groups } }));
}

/// What Claude was told of its call with that number.
fn result_of(session: &Session, number: usize) -> String {
    let messages = session.requests.last().unwrap()["messages"].as_array().unwrap();
    let mut blocks = messages.iter().filter_map(|message| message["content"].as_array()).flatten();
    blocks.find(|block| block["tool_use_id"] == format!("toolu_{number}")).unwrap()["content"].to_string()
}

fn observe(stage: &Stage, session: &Session, event: &str, number: usize) -> Outcome {
    let sent = session.requests.last().map(|request| request["messages"].to_string()).unwrap_or_default();
    let rewritten_by =
        (0..3).map(|index| format!("by-{number}-{index}z")).find(|hook| stage.has(&format!("p-{hook}")));
    let ran = |letter: &str| {
        stage.has(&format!("{letter}-{number}z"))
            || (0..3).any(|index| stage.has(&format!("{letter}-by-{number}-{index}z")))
    };
    let decision = match event {
        "UserPromptSubmit" if session.requests.is_empty() => "block",
        "Stop" if session.requests.len() > 1 => "block",
        "PreToolUse" | "PermissionRequest" if ran("u") => "allow",
        "PreToolUse" if !ran("p") => "refused",
        // With nobody to ask, only the words that Claude gets tell a denial from no decision.
        "PermissionRequest" if !result_of(session, number).contains("approval") => "deny",
        _ => "none",
    };
    Outcome { decision: decision.into(), rewritten_by, heard: markers(&sent, "ctx|why", number) }
}

/// With nobody to ask, an ask shows as a refusal.
fn predict(case: &Value, event: &str, number: usize) -> Outcome {
    let outcome = &case["outcome"];
    let decision = outcome["decision"].as_str().unwrap();
    let is_reason_heard = event != "UserPromptSubmit" && ["deny", "block", "ask"].contains(&decision);
    let heard =
        format!("{}{}", outcome["context"], if is_reason_heard { &outcome["reason"] } else { &Value::Null });
    let decision = match (event, decision) {
        ("PreToolUse", "deny" | "ask") => "refused",
        ("PostToolUse", "deny" | "block") => "none",
        (_, decision) => decision,
    };
    let rewritten_by = markers(&outcome["updatedInput"].to_string(), "by", number)
        .pop_first()
        .filter(|_| decision != "refused");
    Outcome { decision: decision.into(), rewritten_by, heard: markers(&heard, "ctx|why", number) }
}

/// The disagreements, in words.
fn compare(scenarios: &[Scenario]) -> Vec<String> {
    let (stage, event) = (Stage::without_server(), scenarios[0].event);
    wire(&stage, scenarios);
    let letters: &[&str] = match event {
        "PreToolUse" => &["p", "u"],
        "PermissionRequest" => &["u"],
        "PostToolUse" => &["p"],
        _ => &[],
    };
    let numbered = || scenarios.iter().enumerate();
    let calls = Vec::from_iter(numbered().flat_map(|(number, scenario)| {
        letters.iter().map(move |letter| bash(&command(scenario, number, letter)))
    }));
    let session =
        stage.run_client(&calls, &["--allowedTools", "Bash(touch p-*)", "Bash(true)", "Bash(echo *)"]);

    let case = |(number, scenario)| {
        let input = letters.first().map_or(
            json!({}),
            |letter| json!({ "tool_input": { "command": command(scenario, number, letter) } }),
        );
        json!({ "name": "generated", "event": event, "input": input, "expect": { "decision": "none" } })
    };
    stage.write("cases.json", json!({ "cases": Value::from_iter(numbered().map(case)) }));
    let run = stage.scratch.run(&["test", "cases.json", "--allow-writes", "-o", "json"]);
    let disagreement = |(number, scenario): (usize, &Scenario)| {
        let (predicted, observed) = (
            predict(&run.report()["cases"][number], event, number),
            observe(&stage, &session, event, number),
        );
        (predicted != observed)
            .then(|| format!("{scenario:?}\n  hookproof: {predicted:?}\n  client:    {observed:?}"))
    };
    numbered().filter_map(disagreement).collect()
}

/// How many scenarios there are to be, and the source of their choices.
pub fn wanted_scenarios() -> (usize, Rng) {
    let setting = |name, default| {
        std::env::var(name).map_or(default, |number: String| number.parse::<usize>().unwrap())
    };
    (setting("HOOKPROOF_SCENARIOS", 24), Rng::with_seed(setting("HOOKPROOF_SEED", 1) as u64))
}

/// Compares two sessions at a time, and fails on any disagreement. `total` is the number of their scenarios.
pub fn assert_agreement<T: Sync>(sessions: &[T], total: usize, compare: impl Fn(&T) -> Vec<String> + Sync) {
    let (queue, disagreements) = (Mutex::new(sessions.iter()), Mutex::new(Vec::new()));
    let next = || queue.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                std::iter::from_fn(next)
                    .map(&compare)
                    .for_each(|found| disagreements.lock().unwrap().extend(found))
            });
        }
    });
    let disagreements = disagreements.into_inner().unwrap();
    println!("{} of {total} scenarios agree", total - disagreements.len());
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}

#[test]
#[ignore = "needs Claude Code"]
fn test_agrees_with_the_client_on_generated_scenarios() {
    let (wanted, mut random) = wanted_scenarios();
    let (mut sessions, mut total) = (Vec::new(), 0);
    for (event, size) in SESSIONS.into_iter().cycle() {
        if total >= wanted {
            break;
        }
        sessions.push(Vec::from_iter((0..size).map(|number| scenario(&mut random, event, number))));
        total += size;
    }
    assert_agreement(&sessions, total, |scenarios| compare(scenarios));
}
