//! Refuses the cases that could test nothing.

use hookproof_claude::{Event, RULES};
use hookproof_model::json::pointer_to;
use hookproof_model::{Decision, UserError, text};
use serde_json::{Map, Value};

use super::Expected;
use crate::Source;

/// A key that no hook reads would leave the sample in its place, and the case would test nothing.
pub fn check_input(
    input: &Map<String, Value>,
    event: &Event,
    source: &Source,
    at: &str,
) -> Result<(), UserError> {
    let refuse = |at: &str, key: &str, cause: String, help: String| {
        Err(UserError::new(cause, help).at(source.key_at(&pointer_to(at, key))))
    };
    if let Some(key) = input.keys().find(|key| event.field_names().all(|field| field != *key)) {
        let help = match RULES.renamed.get(key).filter(|meant| event.fields.contains_key(*meant)) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None if event.is_about_a_tool() && ["command", "file_path"].contains(&key.as_str()) => {
                "put it under `tool_input`".into()
            }
            None => text::suggest(key, event.field_names()),
        };
        return refuse(at, key, format!("{} has no field `{key}`", event.name), help);
    }
    let Some(given) = input.get("tool_input") else { return Ok(()) };
    let (Some(given), Some(tool)) =
        (given.as_object(), input.get("tool_name").map_or(Some("Bash"), Value::as_str))
    else {
        return refuse(
            at,
            "tool_input",
            "`tool_input` must be an object, and `tool_name` text".into(),
            "write it as `tool_input: { command: ls }`".into(),
        );
    };
    if let Some(known) = RULES.tool_names().find(|known| *known != tool && known.eq_ignore_ascii_case(tool)) {
        return refuse(
            at,
            "tool_name",
            format!("there is no tool `{tool}`"),
            format!("did you mean `{known}`?"),
        );
    }
    // The tools gain options, so an unknown key counts only where it seems to stand for a missing one.
    let known = Vec::from_iter(RULES.input_keys(tool).into_iter().flatten());
    let lacks_its_subject = RULES.required_input(tool).take(1).any(|key| !given.contains_key(key));
    let is_a_slip = |key: &str| {
        lacks_its_subject || text::nearest(key, known.iter().copied().filter(|key| key.len() > 5)).is_some()
    };
    match given.keys().find(|key| !known.is_empty() && !known.contains(&key.as_str()) && is_a_slip(key)) {
        Some(key) => refuse(
            &format!("{at}/tool_input"),
            key,
            format!("the input of {tool} has no `{key}`"),
            text::suggest(key, known),
        ),
        None => Ok(()),
    }
}

pub fn check_expected(
    expected: &Expected,
    event: &Event,
    source: &Source,
    at: &str,
) -> Result<(), UserError> {
    let takes_a_permission = event.guards || event.name == "PreModelSwitch";
    let is_a_permission =
        |decision: &&Decision| matches!(decision, Decision::Allow | Decision::Ask | Decision::Defer);
    match expected.decisions().iter().find(is_a_permission) {
        Some(decision)
            if !takes_a_permission
                && expected.decisions().iter().all(|decision| is_a_permission(&decision)) =>
        {
            let cause = format!("no hook can decide `{decision}` on {}", event.name);
            Err(source.error_at(
                &format!("{at}/decision"),
                cause,
                "write `none` for an event that goes ahead".into(),
            ))
        }
        _ => Ok(()),
    }
}
