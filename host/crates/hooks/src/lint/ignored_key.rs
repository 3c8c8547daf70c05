//! Keys and events that Claude Code passes over.

use hookproof_claude::RULES;
use hookproof_model::HookKind;
use hookproof_model::Rule;
use hookproof_model::Verdict::Warn;
use hookproof_model::json::pointer_to;
use hookproof_model::text::nearest;

use super::{Flag, Lint, Wiring};
use crate::hook::{Hook, Origin, quoted};

pub const RULE: Rule = Rule::new(
    "WIRE-009",
    Warn,
    "A key is ignored",
    "Claude Code passes over keys and events that it does not know, so `arguments` in place of `input` sends nothing.",
    "Rename or remove the key.",
);
pub const LINT: Lint = Lint { rule: RULE, check, dead_end: None };

const OF_ALL: [&str; 4] = ["type", "timeout", "if", "statusMessage"];
const MEANT_AS_INPUT: [&str; 7] =
    ["arguments", "args", "params", "parameters", "payload", "toolInput", "tool_input"];
/// People write these as comments, and mean nothing more by them.
const COMMENTS: [&str; 5] = ["description", "comment", "name", "id", "note"];

fn known_keys(kind: HookKind) -> impl Iterator<Item = &'static str> + Clone {
    let own: &[&str] = match kind {
        HookKind::McpTool => &["server", "tool", "input", "onFailure"],
        HookKind::Command => &[
            "command",
            "args",
            "shell",
            "async",
            "asyncRewake",
            "rewakeMessage",
            "rewakeSummary",
            "onFailure",
        ],
        HookKind::Http => &["url", "headers", "allowedEnvVars", "onFailure"],
        HookKind::Prompt | HookKind::Agent => &["prompt", "model", "continueOnBlock"],
    };
    own.iter().copied().chain(OF_ALL)
}

pub fn check(wiring: &Wiring) -> Vec<Flag> {
    let Some(hook) = wiring.valid_hook() else { return Vec::new() };
    let keys = hook.entry.as_object().into_iter().flat_map(|members| members.keys());
    let mut flags = Vec::from_iter(keys.filter_map(|key| unknown_key(hook, key)));
    flags.extend(unknown_event(hook).or_else(|| idle_matcher(hook)));
    if let Some(place) = &wiring.routed.copies.loses_on_failure_to {
        let message = format!("the copy at {place} runs in its place, with no `onFailure`");
        flags.push(Flag::new(&RULE, message, hook.key_at("/onFailure")));
    }
    flags
}

fn unknown_key(hook: &Hook, key: &str) -> Option<Flag> {
    let (known, is_a_tool) = (known_keys(hook.kind), hook.kind == HookKind::McpTool);
    let is_a_comment = !is_a_tool && (COMMENTS.contains(&key) || key.starts_with(['_', '$', '/']));
    if is_a_comment || known.clone().any(|known| known == key) {
        return None;
    }
    let is_meant_as_input = is_a_tool && MEANT_AS_INPUT.contains(&key);
    let meant = nearest(key, known)
        .or(is_meant_as_input.then_some("input"))
        .filter(|meant| hook.entry.get(*meant).is_none());
    let message = match (key, meant) {
        ("once", _) if matches!(hook.origin, Origin::Frontmatter { is_agent: false, .. }) => return None,
        ("once", _) => "`once` works only in a skill's frontmatter".into(),
        ("async", _) => {
            format!("`async` is ignored on an {} hook: the person waits for the call", hook.kind.name())
        }
        ("matcher", _) => "`matcher` belongs on the group around the entry; here it is ignored".into(),
        (_, Some("input")) => format!("`{key}` is ignored, so the tool gets {{}}"),
        _ => format!("Claude Code {} ignores `{key}`", RULES.version),
    };
    let flag = Flag::new(&RULE, message, hook.key_at(&pointer_to("", key))).suggesting(meant.map(quoted));
    let inputs = MEANT_AS_INPUT.iter().filter(|other| hook.entry.get(other).is_some()).count();
    if is_meant_as_input && inputs == 1 && hook.entry[key].is_object() {
        return Some(flag.fixed_by(hook.renaming(&pointer_to(&hook.pointer, key), "input")));
    }
    Some(flag)
}

fn unknown_event(hook: &Hook) -> Option<Flag> {
    if hook.event().is_some() || RULES.event_spelt(&hook.event_name).is_some() {
        return None;
    }
    let message =
        format!("Claude Code {} has no event `{}`, and ignores its hooks", RULES.version, hook.event_name);
    let meant = nearest(&hook.event_name.replace(['_', '-'], ""), RULES.event_names());
    Some(Flag::new(&RULE, message, hook.source.key_at(&hook.event_pointer)).suggesting(meant.map(quoted)))
}

fn idle_matcher(hook: &Hook) -> Option<Flag> {
    let event = hook.event().filter(|event| event.subject.is_none())?;
    hook.matcher.as_deref().filter(|matcher| !["", "*", ".*"].contains(matcher))?;
    let message = format!("{} has nothing to match, so the hook fires every time", event.name);
    Some(Flag::new(&RULE, message, hook.matcher_excerpt()))
}
