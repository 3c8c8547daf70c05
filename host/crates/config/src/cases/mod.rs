//! Reads a test file, and writes out its defaults, short forms and lists.

#[cfg(test)]
mod tests;
mod validate;
mod written;

use std::path::Path;

use hookproof_claude::payload::lay_over;
use hookproof_claude::{Event, RULES};
use hookproof_model::json::pointer_to;
use hookproof_model::{Limits, Surroundings, UserError, text};
use serde_json::{Value, json};
pub use written::{Expected, Fired, TestFile, TextOrAny};
use written::{Given, WrittenCase, WrittenExpectation, WrittenStep};

use super::{Source, conform, shown};

pub const DEFAULT_FILE: &str = ".claude/hooks.test.yaml";
const SHORT_FORMS: [&str; 5] = ["bash", "write", "edit", "read", "prompt"];

pub struct TestCase {
    pub name: String,
    /// Its JSON pointer in the file.
    pub at: String,
    pub given: Surroundings,
    pub active: Vec<String>,
    /// At least one.
    pub steps: Vec<TestStep>,
}

pub struct TestStep {
    pub event: &'static Event,
    /// The fields that are laid over a sample of the event.
    pub input: Value,
    pub expect: Expected,
    /// The JSON pointer of the step, or of the case if that has no `steps`.
    pub at: String,
}

pub fn read(path: &Path, limits: &Limits) -> Result<(Source, Vec<TestCase>), UserError> {
    if path.is_dir() {
        return Err(UserError::new(
            format!("{} is a folder, and not a test file", shown(path)),
            "name a project with --project",
        ));
    }
    let (source, document) = Source::read_yaml(path, limits)?;
    let cases = of_document(document, &source)?;
    Ok((source, cases))
}

pub fn of_document(mut document: Value, source: &Source) -> Result<Vec<TestCase>, UserError> {
    if document.is_null() || document.get("cases").is_some_and(|cases| cases.is_null() || *cases == json!([]))
    {
        let help = "list some under `cases`; `hookproof test --init` writes a first file";
        return Err(source.error_at("/cases", format!("{} has no case", shown(&source.path)), help.into()));
    }
    conform::part_to_schema::<TestFile>(&mut document, "", source, None)?;
    let mut cases = Vec::new();
    for (index, own) in document["cases"].as_array().into_iter().flatten().enumerate() {
        let at = pointer_to("/cases", index);
        let written = serde_json::from_value(with_defaults(own, &document["defaults"]))
            .map_err(|error| source.error_at(&at, error.to_string(), "see `hookproof schema test`".into()))?;
        cases.extend(written_out(&written, source, &at)?);
    }
    Ok(cases)
}

/// Objects are merged key by key. What says which event it is comes from the case alone, if that says so.
fn with_defaults(own: &Value, defaults: &Value) -> Value {
    let [mut own, mut merged] =
        [own, defaults].map(|case| Value::from(case.as_object().cloned().unwrap_or_default()));
    for expect in [&mut own, &mut merged].into_iter().filter_map(|case| case.get_mut("expect")) {
        if !expect.is_object() {
            *expect = json!({ "decision": expect });
        }
    }
    let has_its_own = |key: &str| own.get(key).is_some();
    let is_for_a_tool =
        merged["event"].as_str().and_then(|name| RULES.event(name)).is_some_and(Event::is_about_a_tool);
    if let Some(defaults) = merged.as_object_mut()
        && (has_its_own("steps") || SHORT_FORMS.into_iter().any(has_its_own))
    {
        let keeps_the_event = has_its_own("steps") || is_for_a_tool != has_its_own("prompt");
        defaults.retain(|key, _| {
            !SHORT_FORMS.contains(&key.as_str()) && key != "steps" && (key != "event" || keeps_the_event)
        });
    }
    lay_over(&mut merged, &own);
    merged
}

fn written_out(case: &WrittenCase, source: &Source, at: &str) -> Result<Vec<TestCase>, UserError> {
    let Given { files, env, without, cwd, run } = &case.given;
    let given = Surroundings {
        files: files.clone(),
        env: env.clone(),
        without: without.clone(),
        cwd: cwd.clone(),
        run: run.clone(),
        ..Surroundings::default()
    };
    let mut variants = Vec::new();
    if case.steps.is_empty() {
        variants.extend(steps_of(&case.own, source, at)?.into_iter().map(|step| vec![step]));
    } else if let Some((key, _)) = short_forms_of(&case.own).next() {
        return Err(source.error_at(
            &pointer_to(at, key),
            format!("this case has both `steps` and `{key}`"),
            "move it into a step".into(),
        ));
    } else {
        let mut steps = Vec::new();
        for (index, step) in case.steps.iter().enumerate() {
            let is_last = index + 1 == case.steps.len();
            steps.extend(steps_of(
                &within(step, &case.own, is_last),
                source,
                &format!("{at}/steps/{index}"),
            )?);
        }
        variants.push(steps);
    }
    if variants.iter().flatten().all(|step| step.expect.is_empty()) {
        let help = "add `expect`, with a decision such as `deny` or `none`";
        return Err(source.error_at(
            &format!("{at}/expect"),
            "this case expects nothing, so it could not fail".into(),
            help.into(),
        ));
    }
    let is_a_list = variants.len() > 1;
    let named = |steps: Vec<TestStep>| {
        let about = Vec::from_iter(steps.iter().map(|step| name_of(step.event, &step.input))).join(", then ");
        let name = match &case.name {
            Some(name) if is_a_list => format!("{name}: {about}"),
            name => name.clone().unwrap_or(about),
        };
        TestCase { name, at: at.into(), given: given.clone(), active: case.active.clone(), steps }
    };
    Ok(variants.into_iter().map(named).collect())
}

/// A step has its case's `event` and `input` unless it says otherwise, and the last step its `expect`.
fn within(step: &WrittenStep, case: &WrittenStep, is_last: bool) -> WrittenStep {
    let mut step = step.clone();
    if step.prompt.is_none() {
        step.event = step.event.or(case.event.clone());
    }
    let mut input = Value::from(case.input.clone());
    lay_over(&mut input, &step.input.into());
    step.input = input.as_object().cloned().unwrap_or_default();
    if is_last {
        step.expect = step.expect.or(case.expect.clone());
    }
    step
}

fn short_forms_of(step: &WrittenStep) -> impl Iterator<Item = (&'static str, &[String])> {
    let values = [&step.bash, &step.write, &step.edit, &step.read, &step.prompt];
    SHORT_FORMS.into_iter().zip(values).filter_map(|(key, values)| Some((key, values.as_ref()?.all())))
}

/// One for each item of its short form's list.
fn steps_of(step: &WrittenStep, source: &Source, at: &str) -> Result<Vec<TestStep>, UserError> {
    let refuse =
        |key: &str, cause: String, help: &str| Err(source.error_at(&pointer_to(at, key), cause, help.into()));
    let (usual_event, inputs) = match Vec::from_iter(short_forms_of(step))[..] {
        [] => (None, vec![json!({})]),
        [(key, values)] => {
            let event = if key == "prompt" { "UserPromptSubmit" } else { "PreToolUse" };
            (Some((key, event)), values.iter().map(|value| fields_of(key, value)).collect())
        }
        [(one, _), (other, _), ..] => {
            return refuse(
                other,
                format!("one event cannot have both `{one}` and `{other}`"),
                "make two cases of it, or two `steps`",
            );
        }
    };
    let Some(name) = step.event.as_deref().or(usual_event.map(|(_, event)| event)) else {
        return refuse(
            "event",
            "this case names no event".into(),
            "add `event`, or one of `bash`, `write`, `edit`, `read` and `prompt`",
        );
    };
    let event = RULES.event_called(name)?;
    if let Some((key, _)) = usual_event
        && !event.fields.contains_key(if key == "prompt" { "prompt" } else { "tool_input" })
    {
        return refuse(
            key,
            format!("{name} has no use for `{key}`"),
            "take out `event`, or give its fields under `input`",
        );
    }
    let expect = match step.expect.clone() {
        Some(WrittenExpectation::Whole(expected)) => *expected,
        Some(WrittenExpectation::Decision(decision)) => {
            Expected { decision: Some(decision), ..Expected::default() }
        }
        None => Expected::default(),
    };
    validate::check_expected(&expect, event, source, &format!("{at}/expect"))?;
    let complete = |mut input: Value| {
        lay_over(&mut input, &step.input.clone().into());
        validate::check_input(
            &input.as_object().cloned().unwrap_or_default(),
            event,
            source,
            &format!("{at}/input"),
        )?;
        Ok(TestStep { event, input, expect: expect.clone(), at: at.into() })
    };
    inputs.into_iter().map(complete).collect()
}

fn fields_of(short_form: &str, value: &str) -> Value {
    let about_a_file = |tool| json!({ "tool_name": tool, "tool_input": { "file_path": value } });
    match short_form {
        "bash" => json!({ "tool_name": "Bash", "tool_input": { "command": value } }),
        "write" => about_a_file("Write"),
        "edit" => about_a_file("Edit"),
        "read" => about_a_file("Read"),
        _ => json!({ "prompt": value }),
    }
}

/// Such as `git push -f`, `Write .env` or `Stop`.
pub fn name_of(event: &Event, input: &Value) -> String {
    let tool = input["tool_name"].as_str().filter(|tool| *tool != "Bash");
    let places = [
        "/tool_input/command",
        "/tool_input/file_path",
        "/prompt",
        "/source",
        "/trigger",
        "/last_assistant_message",
    ];
    let about = Vec::from_iter(
        tool.into_iter().chain(places.iter().filter_map(|place| input.pointer(place)?.as_str())),
    );
    let goes_without_saying =
        ["PreToolUse", "UserPromptSubmit"].contains(&event.name.as_str()) && !about.is_empty();
    let words = (!goes_without_saying).then_some(event.name.as_str()).into_iter().chain(about);
    text::clip(&Vec::from_iter(words).join(" ").replace('\n', " ⏎ "), 120).into()
}
