//! Tells a reply that means to steer Claude Code from one that only holds data.

use hookproof_model::text::words_of;
use hookproof_model::{Blocking, HookContext};
use serde_json::Value;

/// Keys that no ordinary data has, without case, `_` or quotes.
const TELLING_KEYS: [&str; 5] =
    ["additionalcontext", "permissiondecision", "updatedinput", "updatedtooloutput", "updatedmcptooloutput"];
/// Keys that tell only with one of these values.
const TELLING_PAIRS: [&str; 8] = [
    "decision:block",
    "decision:deny",
    "decision:approve",
    "decision:allow",
    "decision:ask",
    "continue:false",
    "behavior:deny",
    "behavior:allow",
];
const HOOK_FIELDS: [&str; 7] = [
    "continue",
    "suppressOutput",
    "stopReason",
    "systemMessage",
    "terminalSequence",
    "decision",
    "hookSpecificOutput",
];

fn plain(text: &str) -> String {
    text.chars()
        .filter(|character| !character.is_whitespace() && !matches!(character, '_' | '\\'))
        .map(|character| if character == '\'' { '"' } else { character.to_ascii_lowercase() })
        .collect()
}

/// Whether the text holds a decision or context, as JSON or nearly so.
pub fn in_text(text: &str) -> bool {
    let text = plain(text);
    let has_pair = |pair: &&str| {
        let (key, value) = pair.split_once(':').unwrap_or_default();
        text.contains(&format!("\"{key}\":\"{value}\"")) || text.contains(&format!("\"{key}\":{value}"))
    };
    TELLING_KEYS.iter().any(|key| text.contains(&format!("\"{key}\":"))) || TELLING_PAIRS.iter().any(has_pair)
}

/// Whether the whole text is what a hook prints to deny or to block.
pub fn is_a_refusal_in_json(text: &str) -> bool {
    serde_json::from_str::<Value>(text).is_ok_and(|output| {
        let specific = &output["hookSpecificOutput"];
        output["decision"] == "block"
            || specific["permissionDecision"] == "deny"
            || specific["decision"]["behavior"] == "deny"
    })
}

fn has_phrase(text: &str, phrases: &str) -> bool {
    let words = format!(" {} ", words_of(text).join(" "));
    phrases.split(',').any(|phrase| words.contains(&format!(" {} ", phrase.trim())))
}

pub fn holds_a_refusal(text: &str) -> bool {
    let phrases = "block, blocked, blocking, denied, deny, refused, refusing, rejected, forbidden, prohibited, \
        dangerous, protected, not allowed, not permitted, disallowed";
    has_phrase(text, phrases)
}

/// Whether a line starts as "BLOCKED: ..." does.
pub fn opens_with_a_refusal(text: &str) -> bool {
    let opens = |line: &str| {
        words_of(line).first().is_some_and(|word| ["blocked", "denied", "refused"].contains(&word.as_str()))
    };
    text.lines().filter(|line| !line.trim().is_empty()).take(1).any(opens)
}

/// Whether the words are those of a program that broke.
pub fn is_a_crash(text: &str) -> bool {
    let phrases = "traceback, panicked, exception, errno, not found, no such file, permission denied, connection refused, \
        operation not permitted, read only file system, syntax error, type error, reference error, cannot find module, unbound variable";
    has_phrase(text, phrases)
}

pub fn has_hook_field(output: &Value) -> bool {
    HOOK_FIELDS.iter().any(|field| output.get(field).is_some())
}

/// What a valid object says that has no effect on this event.
pub fn misplaced(output: &Value, hook: &HookContext) -> Option<String> {
    let keys = |value: &Value| {
        value
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| *value != "")
            .map(|(key, _)| key.clone())
            .collect::<Vec<_>>()
    };
    let is_telling = |key: &String| TELLING_KEYS.contains(&plain(key).as_str());
    let specific = &output["hookSpecificOutput"];
    let acts = |key: &String| hook.specific_fields.contains(key);

    // A reply may say the same in several ways, for several clients.
    let at_the_top = keys(output)
        .into_iter()
        .filter(is_telling)
        .find(|key| !keys(specific).iter().any(|inner| acts(inner) && plain(inner) == plain(key)));
    let misspelt =
        keys(output).into_iter().find(|key| specific.is_null() && plain(key) == "hookspecificoutput");
    let idle = keys(specific).into_iter().find(|key| (is_telling(key) || key == "decision") && !acts(key));
    let says_block = |key: &String| output[key] == "block" || output[key] == "deny";
    let can_block = hook.blocking != Blocking::Ignored && !has_hook_field(output);
    if let Some(key) = keys(output).into_iter().find(says_block).filter(|key| can_block && !is_telling(key)) {
        return Some(format!(
            "`{key}` is no key that Claude Code reads; to block, print `\"decision\": \"block\"`"
        ));
    }
    match (at_the_top, misspelt, idle) {
        (Some(key), ..) => Some(format!("`{key}` does nothing outside `hookSpecificOutput`")),
        (_, Some(key), _) => Some(format!("`{key}` is ignored; the key is `hookSpecificOutput`")),
        (.., Some(key)) => Some(format!("`hookSpecificOutput.{key}` does nothing on {}", hook.event)),
        _ if hook.event == "PermissionRequest" && output["decision"].is_string() && specific.is_null() => {
            Some("a top-level `decision` does nothing on PermissionRequest; it takes `hookSpecificOutput.decision`".into())
        }
        _ => (output["decision"] == "block" && hook.blocking == Blocking::Ignored)
            .then(|| format!("{} cannot be blocked", hook.event)),
    }
}
