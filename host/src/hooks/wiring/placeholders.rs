//! WIRE-005 and WIRE-015: placeholders that come out empty, stay as they are written, or are missing.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::firing::Subjects;
use crate::claude::payload::{SampleFiles, Wording, fill_if_open};
use crate::claude::{Event, RULES, template};
use crate::hooks::codes::{IGNORED_KEY, PLACEHOLDER_FAILS, TOLD_NOTHING};
use crate::hooks::hook::{Hook, quoted};
use crate::model::json::rewrite_strings;
use crate::model::text::{list, nearest};

/// Returns the subject whose event fills the most placeholders, to stand for them all.
pub fn check(hook: &mut Hook, event: &Event, subjects: &Subjects, files: &SampleFiles) -> Option<String> {
    let mut texts = Vec::new();
    rewrite_strings(&mut hook.input(), "/input", &mut |pointer, text| {
        texts.push((pointer.to_owned(), text.clone()))
    });
    let mut samples: Vec<(Option<&str>, Value)> = subjects
        .values
        .iter()
        .map(|value| (Some(value.as_str()), files.payload(event, Some(value), Wording::Usual)))
        .collect();
    if samples.is_empty() {
        samples.push((None, files.payload(event, None, Wording::Usual)));
    }
    let is_known = |payload: &Value, path: &str| template::look_up(payload, path).is_some();
    let is_open = |payload: &Value, path: &str| fill_if_open(&mut payload.clone(), path, "");

    for (pointer, text) in &texts {
        for path in template::paths(text) {
            let is_optional = RULES.sometimes.contains_key(path.split('.').next().unwrap_or(path));
            if is_optional || samples.iter().any(|(_, payload)| is_known(payload, path)) {
                continue;
            }
            let tools: Vec<&str> = samples.iter().map(|(subject, _)| subject.unwrap_or_default()).collect();
            let reasons = || samples.iter().map(|(_, payload)| why_empty(path, event, payload, &tools));
            let Some((why, meant)) = reasons().min_by_key(|(_, meant)| meant.is_none()) else { continue };
            // A tool whose input is not known could have any key. Among many tools, that must not excuse a typo.
            let is_a_typo =
                meant.is_some() && event.is_about_a_tool() && !subjects.are_named && samples.len() > 2;
            if is_a_typo || !samples.iter().any(|(_, payload)| is_open(payload, path)) {
                let correction = meant
                    .map(|meant| quoted(&text.replace(&format!("${{{path}}}"), &format!("${{{meant}}}"))));
                hook.report(
                    &PLACEHOLDER_FAILS,
                    format!("${{{path}}} comes out empty: {why}"),
                    hook.value_at(pointer),
                    correction,
                );
            }
        }
        for (literal, meant) in literals(text, &samples[0].1) {
            let correction = meant.map(|meant| quoted(&text.replace(&literal, &format!("${{{meant}}}"))));
            hook.report(
                &PLACEHOLDER_FAILS,
                format!("{literal} is no placeholder to Claude Code, and is sent as it is written"),
                hook.value_at(pointer),
                correction,
            );
        }
    }

    let judges = event.guards || event.name == "UserPromptSubmit";
    let is_told_nothing = texts.iter().all(|(_, text)| template::paths(text).next().is_none());
    // A matcher or an `if` that picks the calls may be all that the hook needs to know.
    let is_picked = hook.condition().is_some()
        || samples.iter().all(|(tool, _)| tool.is_some_and(|tool| RULES.input_keys(tool).is_none()));
    if judges
        && hook.can_fire()
        && is_told_nothing
        && !is_picked
        && !hook.has(&PLACEHOLDER_FAILS)
        && !hook.has(&IGNORED_KEY)
    {
        let excerpt = hook.value_at(if hook.entry.get("input").is_some() { "/input" } else { "/tool" });
        hook.report(
            &TOLD_NOTHING,
            format!("its `input` passes nothing of the {}", event.name),
            excerpt,
            None,
        );
    }

    let filled = |payload: &Value| {
        texts
            .iter()
            .flat_map(|(_, text)| template::paths(text))
            .filter(|path| is_known(payload, path))
            .count()
    };
    samples
        .iter()
        .min_by_key(|(_, payload)| std::cmp::Reverse(filled(payload)))
        .and_then(|(subject, _)| subject.map(String::from))
}

/// The reason, and the path that was meant.
fn why_empty(path: &str, event: &Event, payload: &Value, tools: &[&str]) -> (String, Option<String>) {
    let (field, rest) = path.split_once('.').map_or((path, None), |(field, rest)| (field, Some(rest)));
    let keys = |value: &Value| {
        value.as_object().into_iter().flat_map(|members| members.keys().cloned()).collect::<Vec<_>>()
    };
    if let Some((inner, rest)) = payload.get(field).zip(rest) {
        let owner = if event.is_about_a_tool() { list(tools, 3) } else { event.name.clone() };
        let meant = nearest(rest, keys(inner).iter().map(String::as_str)).map(|key| format!("{field}.{key}"));
        return (format!("the `{field}` of {owner} has no `{rest}`"), meant);
    }
    let fields = keys(payload);
    let renamed = RULES.renamed.get(field).map(String::as_str).filter(|name| payload.get(*name).is_some());
    let nested = payload["tool_input"].get(field).map(|_| format!("tool_input.{field}"));
    let meant = renamed
        .or_else(|| nearest(field, fields.iter().chain(RULES.sometimes.keys()).map(String::as_str)))
        .map(|name| path.replacen(field, name, 1));
    let why = match field == "user_config" || field == field.to_uppercase() {
        true => "it is looked up in the event's input, not in the environment or the plugin's options".into(),
        false => format!("in Claude Code {}, {} has no `{field}`", RULES.version, event.name),
    };
    (why, nested.or(meant))
}

/// What looks like a placeholder and is none, with the path that was meant.
fn literals(text: &str, payload: &Value) -> Vec<(String, Option<String>)> {
    #[expect(clippy::unwrap_used, reason = "the pattern is a constant")]
    static LOOKALIKE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)\$\{([ -|]*)\}|\{\{ *([\w.]+) *\}\}|\$([A-Za-z_][\w.]*\w)").unwrap()
    });
    let rest = template::left_over(text);
    let lookalike = |found: regex::Captures| {
        let inside = found.iter().skip(1).flatten().next()?.as_str();
        let path = inside
            .split(":-")
            .next()
            .unwrap_or(inside)
            .trim()
            .replace('[', ".")
            .replace([']', '"', '\''], "");
        let path = RULES.renamed.get(&path).cloned().unwrap_or(path);
        let is_field = path.split('.').next().is_some_and(|field| payload.get(field).is_some());
        // `$5` or `$price` may be meant as it is.
        let is_suspect =
            found.get(1).is_some() || is_field || (found.get(3).is_some() && inside == inside.to_uppercase());
        is_suspect.then(|| (found[0].to_owned(), Some(path).filter(|path| is_field && !path.contains('-'))))
    };
    LOOKALIKE.captures_iter(&rest).filter_map(lookalike).collect()
}
