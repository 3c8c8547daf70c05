//! WIRE-009: keys and events that Claude Code passes over.

use crate::claude::RULES;
use crate::hooks::codes::IGNORED_KEY;
use crate::hooks::hook::{Hook, Origin, quoted};
use crate::model::json::pointer_to;
use crate::model::text::nearest;

const KNOWN: [&str; 8] = ["type", "server", "tool", "input", "timeout", "if", "onFailure", "statusMessage"];
const MEANT_AS_INPUT: [&str; 7] =
    ["arguments", "args", "params", "parameters", "payload", "toolInput", "tool_input"];

pub fn check(hook: &mut Hook) {
    let keys: Vec<String> =
        hook.entry.as_object().into_iter().flat_map(|members| members.keys().cloned()).collect();
    for key in keys.iter().filter(|key| !KNOWN.contains(&key.as_str())) {
        let meant = nearest(key, KNOWN)
            .or(MEANT_AS_INPUT.contains(&key.as_str()).then_some("input"))
            .filter(|meant| hook.entry.get(*meant).is_none());
        let message = match (key.as_str(), meant) {
            ("once", _) if matches!(hook.origin, Origin::Frontmatter { is_agent: false, .. }) => continue,
            ("once", _) => "`once` works only in a skill's frontmatter".into(),
            ("async", _) => "`async` is ignored on an mcp_tool hook: the person waits for the call".into(),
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
            hook.report(&IGNORED_KEY, message, hook.source.key_at(&hook.event_pointer), meant.map(quoted));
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
