//! Each expectation of a case, and whether a hook that was not run could turn it.

use hookproof_claude::Event;
use hookproof_config::cases::{Expected, ExpectedContext};
use hookproof_model::text::clip;
use hookproof_model::{EventOutcome, EventRun, Secrets};
use serde_json::Value;

pub struct Check {
    /// Under `expect`.
    pub key: &'static str,
    pub holds: bool,
    pub is_open: bool,
    /// What was expected, and what came.
    pub words: String,
}

pub fn all(
    expected: &Expected,
    event: &Event,
    run: &EventRun,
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
        checks.push(Check { key, holds, is_open: is_open || !run.refusals().is_empty(), words })
    };
    if let Some(decision) = expected.decision {
        let holds = decision == outcome.decision || (decision.is_refusal() && outcome.decision.is_refusal());
        let is_open = !is_settled && (may_answer || (may_refuse && (holds || decision.is_refusal())));
        check("decision", holds, is_open, format!("expected {decision}, got {}", outcome.decision));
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
    if let Some(context) = &expected.context {
        let (is_found, wanted) = match context {
            ExpectedContext::Contains(text) => {
                (outcome.context.contains(text), format!("context with {}", quoted(text)))
            }
            ExpectedContext::Any(is_wanted) => {
                (!outcome.context.is_empty(), if *is_wanted { "some context" } else { "no context" }.into())
            }
        };
        let is_open = if is_found { may_refuse && event.name.starts_with("UserPrompt") } else { may_answer };
        let holds = is_found != matches!(context, ExpectedContext::Any(false));
        check(
            "context",
            holds,
            is_open,
            format!("expected {wanted}, and Claude gets {}", quoted(&outcome.context)),
        );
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
