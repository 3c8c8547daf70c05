//! Picks the entries out of one file, and finds those that Claude Code would not load.

use std::sync::Arc;

use hookproof_claude::RULES;
use hookproof_config::Source;
use hookproof_config::layout::MANIFEST;
use hookproof_model::HookKind;
use hookproof_model::json::pointer_to;
use serde_json::Value;

use super::Rejection;
use super::flaws::{Flaw, flaws_of, kind_of};
use crate::fault::FaultKind;
use crate::hook::{Hook, Origin, quoted};

/// A hook of which nothing is known but its file.
pub fn bare(source: &Arc<Source>, origin: &Origin) -> Hook {
    Hook {
        source: source.clone(),
        origin: origin.clone(),
        event_name: String::new(),
        event_pointer: String::new(),
        group_pointer: String::new(),
        pointer: String::new(),
        matcher: None,
        entry: Value::Null,
        kind: HookKind::McpTool,
        is_valid: false,
        faults: Vec::new(),
        raised_timeout_ms: None,
        distinct_name: None,
    }
}

/// The hooks of the object at the pointer `at`, and an entry that voids them all.
pub fn read(
    source: &Arc<Source>,
    document: &Value,
    at: &str,
    origin: &Origin,
) -> (Vec<Hook>, Option<Rejection>) {
    let found = tables(source, document, at).into_iter().flat_map(|(key, top, table)| {
        let mut found = Vec::new();
        collect(table, &mut vec![key.clone()], &mut found);
        found.into_iter().map(move |(steps, entry)| (top.clone(), steps, entry))
    });

    let (mut hooks, mut rejection) = (Vec::new(), None);
    for (top, steps, entry) in found {
        let pointer_of = |length: usize| {
            steps.iter().take(length).skip(1).fold(top.clone(), |pointer, step| pointer_to(&pointer, step))
        };
        let event_at = steps
            .iter()
            .position(|step| RULES.event(step).is_some())
            .or((steps.len() > 1 && steps[1].parse::<usize>().is_err()).then_some(1));
        let group_pointer = pointer_of(event_at.unwrap_or(0) + 2);
        let mut hook = Hook {
            event_name: event_at.map(|at| steps[at].clone()).unwrap_or_default(),
            event_pointer: pointer_of(event_at.unwrap_or(0) + 1),
            matcher: document
                .pointer(&group_pointer)
                .filter(|_| steps.len() == 5)
                .and_then(|group| group["matcher"].as_str())
                .map(String::from),
            group_pointer,
            pointer: pointer_of(steps.len()),
            entry: entry.clone(),
            kind: kind_of(entry),
            ..bare(source, origin)
        };
        let flaws: Vec<Flaw> =
            misplacement(&hook, &top, &steps, document).into_iter().chain(flaws_of(&hook)).collect();
        let is_noticed = event_at == Some(1) || (event_at == Some(0) && matches!(origin, Origin::Settings));
        let drops_file = !flaws.is_empty() && is_noticed && hook.event().is_some_and(|event| event.guards);
        if drops_file {
            let why = format!("it has this malformed {} entry, where {}", hook.event_name, flaws[0].what);
            rejection.get_or_insert(Rejection { why, excerpt: flaws[0].excerpt.clone() });
        }
        hook.is_valid = flaws.is_empty();
        let dropped = if drops_file {
            format!("{}, hooks on other events included", whole(origin))
        } else {
            "this entry".into()
        };
        for flaw in flaws {
            hook.add_fault(
                FaultKind::Malformed,
                format!("{}, so Claude Code drops {dropped}", flaw.what),
                flaw.excerpt,
                flaw.correction,
            );
        }
        hooks.push(hook);
    }
    let rejection = rejection.or_else(|| Rejection::of_guards(source, document));
    rejection.iter().for_each(|rejection| rejection.report(whole(origin), &mut hooks));
    (hooks, rejection)
}

/// What may hold events, each with its key and its pointer. Only a manifest's `hooks` may list several.
fn tables<'a>(source: &Source, document: &'a Value, at: &str) -> Vec<(&'a String, String, &'a Value)> {
    let mut tables = Vec::new();
    for (key, value) in document.pointer(at).and_then(Value::as_object).into_iter().flatten() {
        let top = pointer_to(at, key);
        match value {
            Value::Array(items) if key == "hooks" && source.path.ends_with(MANIFEST) => {
                tables.extend(items.iter().enumerate().map(|(at, item)| (key, pointer_to(&top, at), item)));
            }
            _ if key.eq_ignore_ascii_case("hooks") || RULES.event(key).is_some() => {
                tables.push((key, top, value))
            }
            _ => {}
        }
    }
    tables
}

fn whole(origin: &Origin) -> &'static str {
    if matches!(origin, Origin::Plugin(_)) { "the whole plugin" } else { "the whole file" }
}

/// Finds whatever looks like an entry, wherever it stands, with the steps that lead to it.
fn collect<'a>(value: &'a Value, steps: &mut Vec<String>, found: &mut Vec<(Vec<String>, &'a Value)>) {
    let is_in_place = steps.len() == 5 && steps[3] == "hooks";
    let children: Vec<(String, &Value)> = match value {
        _ if is_in_place => return found.push((steps.clone(), value)),
        Value::Object(members)
            if steps.len() > 1
                && ["type", "server", "command"]
                    .iter()
                    .any(|key| members.get(*key).is_some_and(Value::is_string))
                && !members.contains_key("hooks") =>
        {
            return found.push((steps.clone(), value));
        }
        Value::Object(members) => members.iter().map(|(key, member)| (key.clone(), member)).collect(),
        Value::Array(items) => {
            items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect()
        }
        _ => Vec::new(),
    };
    for (step, child) in children {
        steps.push(step);
        collect(child, steps, found);
        steps.pop();
    }
}

/// An entry belongs at `/hooks/EVENT/N/hooks/N`. `top` is the pointer of the first of its `steps`.
fn misplacement(hook: &Hook, top: &str, steps: &[String], document: &Value) -> Option<Flaw> {
    let is_list = |pointer: &str| document.pointer(pointer).is_some_and(Value::is_array);
    let group = document.pointer(&hook.group_pointer).unwrap_or(&Value::Null);
    let (what, excerpt, correction) = match steps {
        [key, ..] if key != "hooks" => {
            ("the events must stand under a key `hooks`".into(), hook.source.key_at(top), None)
        }
        [_, second, ..] if second == "hooks" => (
            "here the events stand directly under `hooks`, with no second one".into(),
            hook.source.key_at(&format!("{top}/hooks")),
            None,
        ),
        _ if is_list(top) => {
            ("`hooks` must be an object with a key for each event".into(), hook.source.key_at(top), None)
        }
        _ if !is_list(&hook.event_pointer) => (
            format!("`{}` must be a list of groups", hook.event_name),
            hook.source.key_at(&hook.event_pointer),
            None,
        ),
        [_, _, _] => (
            "the entry is not inside a group's `hooks` list".into(),
            hook.value_at(""),
            Some("{\"hooks\": [ THIS ENTRY ]}".into()),
        ),
        [_, _, _, key, ..] if key != "hooks" => (
            format!("the group has `{key}` where `hooks` belongs"),
            hook.source.key_at(&pointer_to(&hook.group_pointer, key)),
            Some(quoted("hooks")),
        ),
        _ if steps.len() != 5 || !group["hooks"].is_array() => {
            ("a group's `hooks` must be a list of entries".into(), hook.value_at(""), None)
        }
        _ => {
            let matcher = group.get("matcher").filter(|matcher| !matcher.is_string())?;
            let names: Option<Vec<&str>> =
                matcher.as_array().and_then(|names| names.iter().map(Value::as_str).collect());
            (
                "`matcher` must be a string".into(),
                hook.source.value_at(&format!("{}/matcher", hook.group_pointer)),
                names.map(|names| quoted(&names.join("|"))),
            )
        }
    };
    Some(Flaw { what, excerpt, correction })
}
