//! Each expectation of a case, and whether a hook that was not run could turn it.

use std::collections::BTreeMap;

use hookproof_claude::{Event, Reading, why_its_script_is_broken};
use hookproof_config::cases::{Expected, Fired, TextOrAny};
use hookproof_model::text::clip;
use hookproof_model::{EventOutcome, EventRun, HookRun, Secrets};
use serde_json::Value;

pub struct Check {
    /// Under `expect`.
    pub key: &'static str,
    pub holds: bool,
    pub is_open: bool,
    /// What was expected, and what came.
    pub words: String,
}

/// What one step has shown.
#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub run: &'a EventRun,
    /// Those of the expected files that exist afterwards, with their texts.
    pub files: &'a BTreeMap<String, String>,
}

/// In a few words, how the hook failed.
pub fn failure_of(HookRun { call, .. }: &HookRun, reading: &Reading) -> Option<String> {
    match why_its_script_is_broken(call) {
        Some(why) => Some(format!("cannot run: {why}")),
        None if !reading.is_failure => None,
        None if call.succeeded() => Some("gave output that Claude Code rejects".into()),
        None => Some(format!("failed with {}", call.ending())),
    }
}

/// `text` is `None` if there is none at all.
fn finds(wanted: &TextOrAny, text: Option<&str>) -> bool {
    match wanted {
        TextOrAny::Contains(part) => text.is_some_and(|text| text.contains(part.as_str())),
        TextOrAny::Any(_) => text.is_some(),
    }
}

fn in_words(wanted: &TextOrAny, what: &str, quoted: &impl Fn(&str) -> String) -> String {
    match wanted {
        TextOrAny::Contains(text) => format!("{what} with {}", quoted(text)),
        TextOrAny::Any(true) => format!("some {what}"),
        TextOrAny::Any(false) => format!("no {what}"),
    }
}

pub fn all(
    expected: &Expected,
    event: &Event,
    Evidence { run, files }: Evidence,
    readings: &[Reading],
    outcome: &EventOutcome,
    secrets: &Secrets,
) -> Vec<Check> {
    // A model can only refuse. Any other hook could answer anything, but not undo a refusal.
    let is_first_come = event.name == "PermissionRequest";
    let may_answer = run.unknown.iter().any(|(hook, _)| !hook.kind.needs_a_model());
    let may_refuse = may_answer || (!run.unknown.is_empty() && !is_first_come);
    let is_settled = outcome.decision.is_refusal() && !is_first_come;
    let quoted = |text: &str| {
        if text.is_empty() { "nothing".into() } else { format!("{:?}", clip(&secrets.masked(text), 200)) }
    };

    let mut checks = Vec::new();
    let mut check = |key, holds, is_open: bool, words| {
        checks.push(Check {
            key,
            holds,
            is_open: is_open || !run.refusals().is_empty() || !run.mods.is_empty(),
            words,
        })
    };
    if let decisions @ [_, ..] = expected.decisions() {
        let takes_a_refusal = decisions.iter().any(|decision| decision.is_refusal());
        let holds =
            decisions.contains(&outcome.decision) || (takes_a_refusal && outcome.decision.is_refusal());
        let is_open = !is_settled && (may_answer || (may_refuse && holds != takes_a_refusal));
        let wanted = Vec::from_iter(decisions.iter().map(ToString::to_string)).join(" or ");
        check("decision", holds, is_open, format!("expected {wanted}, got {}", outcome.decision));
    }
    if let Some(reason) = &expected.reason {
        let holds = outcome.reason.contains(reason);
        // Of several denials, Claude gets only the last reason.
        let is_open = may_refuse && (!holds || !is_settled || event.guards);
        check(
            "reason",
            holds,
            is_open,
            format!("expected a reason with {}, got {}", quoted(reason), quoted(&outcome.reason)),
        );
    }
    let streams = Vec::from_iter(run.runs.iter().filter_map(|hook| Some(hook.call.exit()?.stderr.trim())));
    let messages = Vec::from_iter(readings.iter().map(|reading| reading.message.as_str()));
    let texts = [
        ("context", &expected.context, outcome.context.clone(), "Claude gets"),
        ("message", &expected.message, messages.join("\n"), "the person gets"),
        ("stderr", &expected.stderr, streams.join("\n"), "the hooks print"),
    ];
    for (key, wanted, text, verb) in texts {
        let Some(wanted) = wanted else { continue };
        let is_found = finds(wanted, Some(text.as_str()).filter(|text| !text.trim().is_empty()));
        let is_open = if is_found {
            key == "context" && may_refuse && event.name.starts_with("UserPrompt")
        } else {
            may_answer
        };
        let words =
            format!("expected {}, and {verb} {}", in_words(wanted, key, &quoted), quoted(text.trim()));
        check(key, is_found != matches!(wanted, TextOrAny::Any(false)), is_open, words);
    }
    for (path, wanted) in &expected.files {
        let text = files.get(path).map(String::as_str);
        let got =
            text.map_or_else(|| "there is no such file".into(), |text| format!("it holds {}", quoted(text)));
        let words = format!("expected {}, and {got}", in_words(wanted, &format!("file {path}"), &quoted));
        check("files", finds(wanted, text) != matches!(wanted, TextOrAny::Any(false)), may_answer, words);
    }
    // One that could not be run here fires all the same.
    let fired = Vec::from_iter(
        run.runs.iter().map(|hook| &hook.name).chain(run.unknown.iter().map(|(name, _)| name)),
    );
    match &expected.fired {
        Some(Fired::Any(is_wanted)) => {
            let words = format!(
                "expected {} hook to fire, and {} did",
                if *is_wanted { "some" } else { "no" },
                fired.len()
            );
            check("fired", fired.is_empty() != *is_wanted, false, words);
        }
        Some(Fired::Named(texts)) => {
            for text in texts.all() {
                let holds = fired.iter().any(|name| name.action.contains(text) || name.label.contains(text));
                check(
                    "fired",
                    holds,
                    false,
                    format!("expected a hook with {} to fire, and none did", quoted(text)),
                );
            }
        }
        None => {}
    }
    if expected.failed == Some(true) {
        let holds = run.runs.iter().zip(readings).any(|(hook, reading)| failure_of(hook, reading).is_some());
        check("failed", holds, may_answer && !holds, "expected a hook to fail, and none did".into());
    }
    if !expected.updated_input.is_empty() {
        let (part, input) = (
            Value::from(expected.updated_input.clone()),
            outcome.updated_input.as_ref().unwrap_or(&run.input["tool_input"]),
        );
        let holds = is_subset(&part, input) && !outcome.decision.is_refusal();
        let got = if outcome.decision.is_refusal() {
            "the call is refused".into()
        } else {
            format!("it gets {}", clip(&secrets.masked(&input.to_string()), 300))
        };
        check(
            "updatedInput",
            holds,
            !is_settled && (may_answer || (may_refuse && holds)),
            format!("expected the tool to get {part}, and {got}"),
        );
    }
    checks
}

fn is_subset(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::Object(members), Value::Object(all)) => {
            members.iter().all(|(key, member)| all.get(key).is_some_and(|other| is_subset(member, other)))
        }
        (Value::Number(one), Value::Number(other)) => one.as_f64() == other.as_f64(),
        _ => part == whole,
    }
}
