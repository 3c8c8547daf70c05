//! WIRE-009 and WIRE-014: keys and events that Claude Code passes over, or reads otherwise than meant.

use crate::claude::RULES;
use crate::hooks::codes::{IGNORED_KEY, NEVER_REACHED, TIMEOUT_IN_MILLISECONDS};
use crate::hooks::hook::{Hook, Origin, quoted};
use crate::model::HookKind;
use crate::model::json::pointer_to;
use crate::model::text::nearest;

const OF_ALL: [&str; 4] = ["type", "timeout", "if", "statusMessage"];
pub const MEANT_AS_INPUT: [&str; 7] =
    ["arguments", "args", "params", "parameters", "payload", "toolInput", "tool_input"];
/// People write these as comments, and mean nothing more by them.
const COMMENTS: [&str; 5] = ["description", "comment", "name", "id", "note"];

fn known_keys(kind: HookKind) -> impl Iterator<Item = &'static str> + Clone {
    let own: &[&str] = match kind {
        HookKind::McpTool => &["server", "tool", "input", "onFailure"],
        HookKind::Command => &["command", "args", "shell", "async", "asyncRewake", "onFailure"],
        HookKind::Http => &["url", "headers", "allowedEnvVars", "onFailure"],
        HookKind::Prompt | HookKind::Agent => &["prompt", "model", "continueOnBlock"],
    };
    own.iter().copied().chain(OF_ALL)
}

pub fn check(hook: &mut Hook) {
    if let Some(seconds) = hook.entry["timeout"].as_f64().filter(|seconds| *seconds >= 1000.0) {
        let message = format!("a timeout of {seconds} is {:.0} minutes", seconds / 60.0);
        hook.report(
            &TIMEOUT_IN_MILLISECONDS,
            message,
            hook.value_at("/timeout"),
            Some((seconds / 1000.0).to_string()),
        );
    }
    let (known, is_a_tool) = (known_keys(hook.kind), hook.kind == HookKind::McpTool);
    let is_a_comment =
        |key: &str| !is_a_tool && (COMMENTS.contains(&key) || key.starts_with(['_', '$', '/']));
    let keys: Vec<String> =
        hook.entry.as_object().into_iter().flat_map(|members| members.keys().cloned()).collect();
    for key in keys.iter().filter(|key| !is_a_comment(key) && known.clone().all(|known| known != *key)) {
        let meant = nearest(key, known.clone())
            .or((is_a_tool && MEANT_AS_INPUT.contains(&key.as_str())).then_some("input"))
            .filter(|meant| hook.entry.get(*meant).is_none());
        let message = match (key.as_str(), meant) {
            ("once", _) if matches!(hook.origin, Origin::Frontmatter { is_agent: false, .. }) => continue,
            ("once", _) => "`once` works only in a skill's frontmatter".into(),
            ("async", _) => {
                format!("`async` is ignored on an {} hook: the person waits for the call", hook.kind.name())
            }
            ("matcher", _) => "`matcher` belongs on the group around the entry; here it is ignored".into(),
            (_, Some("input")) => format!("`{key}` is ignored, so the tool gets {{}}"),
            _ => format!("Claude Code {} ignores `{key}`", RULES.version),
        };
        hook.report(&IGNORED_KEY, message, hook.key_at(&pointer_to("", key)), meant.map(quoted));
    }

    match hook.event() {
        None => {
            let message = format!(
                "Claude Code {} has no event `{}`, and ignores its hooks",
                RULES.version, hook.event_name
            );
            let meant = nearest(&hook.event_name.replace(['_', '-'], ""), RULES.event_names());
            // The list of events grows, but not by another spelling of one that is in it.
            let rule =
                if RULES.event_spelt(&hook.event_name).is_some() { NEVER_REACHED } else { IGNORED_KEY };
            hook.report(&rule, message, hook.source.key_at(&hook.event_pointer), meant.map(quoted));
        }
        Some(event)
            if event.subject.is_none()
                && hook.matcher.as_deref().is_some_and(|matcher| !["", "*", ".*"].contains(&matcher)) =>
        {
            hook.report(
                &IGNORED_KEY,
                format!("{} has nothing to match, so the hook fires every time", event.name),
                hook.matcher_excerpt(),
                None,
            );
        }
        Some(_) => {}
    }
}
