//! Merges what the hooks of one event answered.

use hookproof_model::{Decision, EventOutcome, EventRun};

use super::{Event, RULES, Reading, permissions};

/// What Claude Code makes of each hook's result, and of all together.
pub fn read(event: &Event, run: &EventRun) -> (Vec<Reading>, EventOutcome) {
    let readings = Vec::from_iter(run.runs.iter().map(|hook| Reading::of(&hook.call, &hook.context)));
    let outcome = merge(event, &Vec::from_iter(readings.iter().map(|reading| &reading.outcome)));
    let outcome = after_the_hooks(event, run, outcome);
    (readings, outcome)
}

/// What the permission rules say of the tool call, as the hooks have left it.
pub fn rule_on(event: &Event, run: &EventRun, outcome: &EventOutcome) -> Option<(Decision, String)> {
    let mut call = run.input.clone();
    if let Some(input) = &outcome.updated_input {
        call["tool_input"] = input.clone();
    }
    if event.guards { permissions::decide(&run.permissions, &call) } else { None }
}

/// Whether a deny rule kept the call from every hook.
pub fn was_refused_first(run: &EventRun) -> bool {
    permissions::refusal_before_hooks(&run.permissions, &run.input).is_some()
}

/// A tool refuses an input of the wrong shape, and a hook's allow does not outrank a deny or an ask rule.
pub fn after_the_hooks(event: &Event, run: &EventRun, mut outcome: EventOutcome) -> EventOutcome {
    if let Some(reason) = permissions::refusal_before_hooks(&run.permissions, &run.input) {
        return EventOutcome { decision: Decision::Deny, reason, ..EventOutcome::default() };
    }
    let rewrite = outcome.updated_input.as_ref().zip(run.input["tool_name"].as_str());
    let stricter = match (
        rewrite.and_then(|(input, tool)| RULES.why_invalid(tool, input)),
        rule_on(event, run, &outcome),
    ) {
        (Some(why), _) => Some((Decision::Deny, format!("the tool fails on the new input, which {why}"))),
        (_, Some((decision, rule))) if outcome.decision != Decision::None && decision > outcome.decision => {
            // On PermissionRequest the hook answers the very question that an ask rule has raised.
            (decision == Decision::Deny || event.name == "PreToolUse")
                .then(|| (decision, format!("{rule} outranks the hook")))
        }
        _ => None,
    };
    if let Some((decision, reason)) = stricter {
        (outcome.decision, outcome.reason) = (decision, reason);
        if decision.is_refusal() {
            outcome.updated_input = None;
        }
    }
    outcome
}

/// `answers` are in the order in which the hooks finished.
pub fn merge(event: &Event, answers: &[&EventOutcome]) -> EventOutcome {
    let mut merged = EventOutcome::default();
    let mut contexts = Vec::new();
    let mut reasons = Vec::new();
    for answer in answers {
        if event.name == "PermissionRequest" && merged.decision != Decision::None {
            break;
        }
        // An input that comes with an allow is lost if a stricter decision came before it.
        if answer.decision == Decision::None || answer.decision >= merged.decision {
            merged.updated_input = answer.updated_input.clone().or(merged.updated_input);
        }
        let is_a_later_ask = answer.decision == Decision::Ask && merged.decision == Decision::Ask;
        if answer.decision > merged.decision
            || (!is_a_later_ask && answer.decision == merged.decision && event.guards)
        {
            reasons.clear();
        }
        if answer.decision >= merged.decision && !is_a_later_ask {
            merged.decision = answer.decision;
            reasons.extend(Some(answer.reason.as_str()).filter(|reason| !reason.is_empty()));
        }
        contexts.extend(Some(answer.context.as_str()).filter(|context| !context.is_empty()));
        merged.ends_turn |= answer.ends_turn;
    }
    (merged.reason, merged.context) = (reasons.join("\n"), contexts.join("\n"));
    if merged.ends_turn && event.keeps_claude_working() {
        return EventOutcome { ends_turn: true, ..EventOutcome::default() };
    }
    if merged.decision.is_refusal() {
        merged.updated_input = None;
    }
    // A prompt that is dropped takes its context with it.
    if merged.decision.is_refusal() && event.name.starts_with("UserPrompt") {
        merged.context.clear();
    }
    merged
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::RULES;
    use Decision::{Allow, Ask, Block, Deny};

    fn said(decision: Decision, reason: &str) -> EventOutcome {
        EventOutcome { decision, reason: reason.into(), ..EventOutcome::default() }
    }

    fn on(event: &str, answers: &[EventOutcome]) -> EventOutcome {
        RULES.event(event).map(|event| merge(event, &Vec::from_iter(answers))).unwrap_or_default()
    }

    #[test]
    fn before_a_tool_the_strictest_wins_with_the_last_reason() {
        assert_eq!(on("PreToolUse", &[said(Deny, "a"), said(Deny, "b"), said(Allow, "c")]), said(Deny, "b"));
    }

    #[test]
    fn of_two_asks_the_first_reason_is_shown() {
        assert_eq!(on("PreToolUse", &[said(Ask, "a"), said(Ask, "b")]), said(Ask, "a"));
    }

    #[test]
    fn on_a_permission_request_the_first_wins() {
        assert_eq!(on("PermissionRequest", &[said(Allow, ""), said(Deny, "late")]), said(Allow, ""));
    }

    #[test]
    fn a_stop_gets_every_reason_unless_the_turn_is_ended() {
        assert_eq!(on("Stop", &[said(Block, "a"), said(Block, "b")]), said(Block, "a\nb"));
        let ends = EventOutcome { ends_turn: true, ..EventOutcome::default() };
        assert_eq!(on("Stop", &[said(Block, "a"), ends.clone()]), ends);
    }

    #[test]
    fn an_input_that_comes_with_an_allow_is_lost_after_an_ask() {
        let rewrites = EventOutcome { updated_input: Some(json!({})), ..said(Allow, "") };
        assert!(on("PreToolUse", &[said(Ask, ""), rewrites.clone()]).updated_input.is_none());
        assert!(on("PreToolUse", &[rewrites, said(Ask, "")]).updated_input.is_some());
    }
}
