//! Placeholders and variables that come out empty, or stay as they are written.

use std::sync::LazyLock;

use hookproof_claude::payload::fill_if_open;
use hookproof_claude::{Event, RULES, template};
use hookproof_model::HookKind;
use hookproof_model::Rule;
use hookproof_model::Verdict::Warn;
use hookproof_model::json::{self, pointer_to};
use hookproof_model::text::{list, nearest};
use regex::Regex;
use serde_json::Value;

use super::{Flag, Lint, Wiring};
use crate::hook::{Hook, quoted};
use crate::{handler, render};

pub const RULE: Rule = Rule::new(
    "WIRE-005",
    Warn,
    "A placeholder comes out empty or stays literal",
    "`${path}` is looked up in the event's input, never in the environment. A path that is not there yields an empty string, and any other syntax is sent as it is.",
    "In a tool's `input`, name a field that the event has, with dots between the steps. In a command, read the event from stdin, as with `jq -r .tool_input.file_path`.",
);
pub const LINT: Lint = Lint { rule: RULE, check, dead_end: None };

/// Guides name these, and Claude Code has never set them.
const NEVER_SET: [&str; 3] = ["CLAUDE_TOOL_", "CLAUDE_FILE_PATH", "CLAUDE_USER_PROMPT"];

pub fn check(wiring: &Wiring) -> Vec<Flag> {
    let Some((hook, event)) = wiring.valid_hook().and_then(|hook| Some((hook, hook.event()?))) else {
        return Vec::new();
    };
    match hook.kind {
        HookKind::McpTool => in_input(wiring, event),
        HookKind::Command if wiring.routed.can_fire() => Vec::from_iter(in_command(hook)),
        HookKind::Http if wiring.routed.can_fire() => in_headers(wiring),
        _ => Vec::new(),
    }
}

fn in_command(hook: &Hook) -> Option<Flag> {
    let line = hook.command_line().replace("${", "$");
    let mut names = line
        .split('$')
        .skip(1)
        .filter_map(|rest| rest.split(|next: char| !next.is_ascii_uppercase() && next != '_').next());
    let name = names.find(|name| {
        NEVER_SET.iter().any(|start| name.starts_with(start)) && !line.contains(&format!("{name}="))
    })?;
    let message =
        format!("${name} comes out empty: no variable carries the event, which comes as JSON on stdin");
    Some(Flag::new(&RULE, message, hook.value_at("/command")))
}

fn in_headers(wiring: &Wiring) -> Vec<Flag> {
    let hook = &wiring.routed.hook;
    let flag = |(header, name): (String, String)| {
        let message = format!(
            "${name} comes out empty: a header gets only the variables that `allowedEnvVars` lists, and never Claude Code's own"
        );
        Flag::new(&RULE, message, hook.key_at(&pointer_to("/headers", header)))
    };
    handler::withheld_variables(hook, wiring.project).into_iter().map(flag).collect()
}

fn in_input(wiring: &Wiring, event: &Event) -> Vec<Flag> {
    let (hook, samples) = (&wiring.routed.hook, render::sample_events(wiring.routed, event, wiring.samples));
    let tools = Vec::from_iter(samples.iter().map(|(subject, _)| subject.unwrap_or_default()));
    let payloads = || samples.iter().map(|(_, payload)| payload);
    let mut flags = Vec::new();
    for (pointer, text) in json::strings(&hook.input()) {
        let flag = |message: String, written: &str, meant: Option<String>| {
            let correction = meant.map(|meant| quoted(&text.replace(written, &format!("${{{meant}}}"))));
            Flag::new(&RULE, message, hook.value_at(&format!("/input{pointer}"))).suggesting(correction)
        };
        for path in template::paths(&text) {
            let is_optional = RULES.sometimes.contains_key(path.split('.').next().unwrap_or(path));
            if is_optional || payloads().any(|payload| template::look_up(payload, path).is_some()) {
                continue;
            }
            let reasons = payloads().map(|payload| why_empty(path, event, payload, &tools));
            let Some((why, meant)) = reasons.min_by_key(|(_, meant)| meant.is_none()) else { continue };
            // A tool whose input is not known could have any key. Among many tools, that must not excuse a typo.
            let is_a_typo = meant.is_some()
                && event.is_about_a_tool()
                && !wiring.routed.subjects.are_named
                && samples.len() > 2;
            if is_a_typo || !payloads().any(|payload| fill_if_open(&mut payload.clone(), path, "")) {
                flags.push(flag(
                    format!("${{{path}}} comes out empty: {why}"),
                    &format!("${{{path}}}"),
                    meant,
                ));
            }
        }
        for (literal, meant) in literals(&text, &samples[0].1) {
            let message = format!("{literal} is no placeholder to Claude Code, and is sent as it is written");
            flags.push(flag(message, &literal, meant));
        }
    }
    flags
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
