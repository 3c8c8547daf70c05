//! WIRE-005: placeholders that come out empty or stay as they are written.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::firing::Subjects;
use crate::claude::payload::{SampleFiles, Wording, fill_if_open};
use crate::claude::{Event, RULES, template};
use crate::hooks::codes::PLACEHOLDER_FAILS;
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
    // A tool whose input is not known could have any key. Among many tools, that must not excuse a typo.
    let trusts_unknown_tools = subjects.are_named
        || !samples.iter().any(|(_, payload)| {
            is_known(payload, "tool_input.command") || is_known(payload, "tool_input.file_path")
        });
    let has = |payload: &Value, path: &str| {
        is_known(payload, path)
            || ((trusts_unknown_tools || !event.is_about_a_tool())
                && fill_if_open(&mut payload.clone(), path, ""))
    };

    for (pointer, text) in &texts {
        let paths: Vec<&str> = template::paths(text).collect();
        for path in &paths {
            let lacking: Vec<&str> = samples
                .iter()
                .filter(|(_, payload)| !has(payload, path))
                .map(|(subject, _)| subject.unwrap_or_default())
                .collect();
            if lacking.len() == samples.len() {
                let (why, meant) = why_empty(path, event, &samples[0].1, &lacking);
                let correction = meant
                    .map(|meant| quoted(&text.replace(&format!("${{{path}}}"), &format!("${{{meant}}}"))));
                hook.report(
                    &PLACEHOLDER_FAILS,
                    format!("${{{path}}} comes out empty: {why}"),
                    hook.value_at(pointer),
                    correction,
                );
            } else if subjects.are_named
                && paths.len() == 1
                && lacking.iter().any(|tool| RULES.tool_names().any(|known| known == *tool))
            {
                hook.report(
                    &PLACEHOLDER_FAILS,
                    format!("${{{path}}} comes out empty for {}", list(&lacking, 5)),
                    hook.value_at(pointer),
                    None,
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
        .or_else(|| nearest(field, fields.iter().map(String::as_str)))
        .map(|name| path.replacen(field, name, 1));
    let why = match RULES.sometimes.get(field) {
        Some(when) => format!("`{field}` is there {when}"),
        None if field == "user_config" || field == field.to_uppercase() => {
            "it is looked up in the event's input, not in the environment or the plugin's options".into()
        }
        None => format!("in Claude Code {}, {} has no `{field}`", RULES.version, event.name),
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
