//! A file of cases for `hookproof test`. Doc comments here become the published JSON Schema.

use std::path::Path;

use hookproof_claude::{Event, RULES};
use hookproof_model::json::pointer_to;
use hookproof_model::{Decision, Limits, UserError, text};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Source, conform};

pub const DEFAULT_FILE: &str = ".claude/hooks.test.yaml";

/// Cases for `hookproof test`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "hookproof test file")]
pub struct TestFile {
    #[serde(rename = "$schema")]
    _schema: Option<String>,
    #[schemars(length(min = 1))]
    pub cases: Vec<TestCase>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TestCase {
    /// `-k` picks cases by it.
    #[schemars(length(min = 1))]
    pub name: String,
    #[schemars(schema_with = "event_names")]
    pub event: String,
    /// Laid over a sample of the event.
    #[serde(default)]
    pub input: Map<String, Value>,
    /// The skills and agents whose own hooks fire too.
    #[serde(default)]
    pub active: Vec<String>,
    pub expect: Expected,
}

/// At least one of these.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Expected {
    /// On PreToolUse and PermissionRequest, `block` and `deny` are one.
    pub decision: Option<Decision>,
    /// A text that the reason contains.
    #[schemars(length(min = 1))]
    pub reason: Option<String>,
    /// A text in the context that is added for Claude, `true` for any context, or `false` for none.
    pub context: Option<ExpectedContext>,
    /// A subset of the input that the tool would get.
    #[serde(default)]
    pub updated_input: Map<String, Value>,
    /// The longest wait for the event's hooks.
    #[schemars(range(min = 0))]
    pub within_ms: Option<f64>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum ExpectedContext {
    Contains(#[schemars(length(min = 1))] String),
    Any(bool),
}

fn event_names(_: &mut SchemaGenerator) -> Schema {
    json_schema!({ "type": "string", "enum": Vec::from_iter(RULES.event_names()) })
}

pub fn read(path: &Path, limits: &Limits) -> Result<(Source, Vec<TestCase>), UserError> {
    let (source, mut document) = Source::read_yaml(path, limits)?;
    if document.is_null()
        || document.get("cases").is_some_and(|cases| cases.is_null() || *cases == Value::Array(Vec::new()))
    {
        let cause = format!("{} has no case", super::shown(path));
        return Err(source.error_at(
            "/cases",
            cause,
            "list some under `cases`; `hookproof test --init` writes a first file".into(),
        ));
    }
    conform::part_to_schema::<TestFile>(&mut document, "", &source, None)?;
    let file: TestFile = serde_json::from_value(document)
        .map_err(|error| source.error_at("", error.to_string(), "see `hookproof schema test`".into()))?;
    for (index, case) in file.cases.iter().enumerate() {
        let (event, at) = (RULES.event_called(&case.event)?, pointer_to("/cases", index));
        check_input(case, event, &source, &format!("{at}/input"))?;
        check_expected(&case.expect, event, &source, &format!("{at}/expect"))?;
    }
    Ok((source, file.cases))
}

/// A key that no hook reads would leave the sample in its place, and the case would test nothing.
fn check_input(case: &TestCase, event: &Event, source: &Source, at: &str) -> Result<(), UserError> {
    let refuse = |at: &str, key: &str, cause: String, help: String| {
        Err(UserError::new(cause, help).at(source.key_at(&pointer_to(at, key))))
    };
    if let Some(key) = case.input.keys().find(|key| event.field_names().all(|field| field != *key)) {
        let help = match RULES.renamed.get(key).filter(|meant| event.fields.contains_key(*meant)) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None if event.is_about_a_tool() && ["command", "file_path"].contains(&key.as_str()) => {
                "put it under `tool_input`".into()
            }
            None => text::suggest(key, event.field_names()),
        };
        return refuse(at, key, format!("{} has no field `{key}`", event.name), help);
    }
    let Some(given) = case.input.get("tool_input") else { return Ok(()) };
    let (Some(given), Some(tool)) =
        (given.as_object(), case.input.get("tool_name").map_or(Some("Bash"), Value::as_str))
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

fn check_expected(expected: &Expected, event: &Event, source: &Source, at: &str) -> Result<(), UserError> {
    let Expected { decision, reason, context, updated_input, within_ms } = expected;
    if decision.is_none()
        && reason.is_none()
        && context.is_none()
        && updated_input.is_empty()
        && within_ms.is_none()
    {
        let help = "under `expect`, give a `decision`, `reason`, `context`, `updatedInput` or `withinMs`";
        return Err(source.error_at(
            at,
            "this case expects nothing, so it could not fail".into(),
            help.into(),
        ));
    }
    match decision {
        Some(decision @ (Decision::Allow | Decision::Ask | Decision::Defer))
            if !event.guards && event.name != "PreModelSwitch" =>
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
