//! What makes Claude Code drop an entry, wherever that stands.

use hookproof_model::json::pointer_to;
use hookproof_model::{Excerpt, HookKind, text};
use serde_json::Value;

use crate::hook::{Hook, quoted};

/// Something that is wrong with an entry or with where it stands.
pub struct Flaw {
    pub what: String,
    pub excerpt: Excerpt,
    pub correction: Option<String>,
}

/// A key, a test of its value, and that in words.
type Field = (&'static str, fn(&Value) -> bool, &'static str);

const OF_ALL: [Field; 3] = [
    ("if", Value::is_string, "a string"),
    ("statusMessage", Value::is_string, "a string"),
    ("once", Value::is_boolean, "true or false"),
];
const ON_FAILURE: Field =
    ("onFailure", |value| value == "continue" || value == "block", "\"continue\" or \"block\"");
const OF_A_TOOL: [Field; 1] = [("input", Value::is_object, "an object")];
const OF_A_COMMAND: [Field; 5] = [
    ("args", is_a_list_of_strings, "a list of strings"),
    ("shell", |value| value == "bash" || value == "powershell", "\"bash\" or \"powershell\""),
    ("async", Value::is_boolean, "true or false"),
    ("asyncRewake", Value::is_boolean, "true or false"),
    ON_FAILURE,
];
const OF_HTTP: [Field; 4] = [
    (
        "url",
        |value| value.as_str().is_none_or(|url| url::Url::parse(url).is_ok()),
        "a whole URL, with no variable in it",
    ),
    (
        "headers",
        |value| value.as_object().is_some_and(|headers| headers.values().all(Value::is_string)),
        "an object of strings",
    ),
    ("allowedEnvVars", is_a_list_of_strings, "a list of strings"),
    ON_FAILURE,
];

fn is_a_list_of_strings(value: &Value) -> bool {
    value.as_array().is_some_and(|items| items.iter().all(Value::is_string))
}

/// The type that an entry has, or else seems meant to have.
pub fn kind_of(entry: &Value) -> HookKind {
    let (written, has) =
        (entry["type"].as_str().unwrap_or_default().to_lowercase(), |key| entry.get(key).is_some());
    match HookKind::ALL.into_iter().find(|kind| kind.name() == written) {
        Some(kind) => kind,
        None if written.starts_with("mcp") || (has("server") && has("tool")) => HookKind::McpTool,
        None if has("url") => HookKind::Http,
        None if has("prompt") => HookKind::Prompt,
        None => HookKind::Command,
    }
}

pub fn flaws_of(hook: &Hook) -> Vec<Flaw> {
    let (entry, kind) = (&hook.entry, hook.kind.name());
    let at = |key: &str, what: String, correction: Option<String>| Flaw {
        what,
        excerpt: hook.value_at(&pointer_to("", key)),
        correction,
    };
    let (required, own): (&[&str], &[Field]) = match hook.kind {
        HookKind::McpTool => (&["server", "tool"], &OF_A_TOOL),
        HookKind::Command => (&["command"], &OF_A_COMMAND),
        HookKind::Http => (&["url"], &OF_HTTP),
        HookKind::Prompt | HookKind::Agent => (&["prompt"], &[]),
    };
    let mut flaws = Vec::new();
    if entry["type"] != kind {
        flaws.push(at("type", format!("`type` must be \"{kind}\""), entry.get("type").map(|_| quoted(kind))));
    }
    for &key in required.iter().filter(|key| !entry[**key].is_string()) {
        let keys = || entry.as_object().into_iter().flat_map(|members| members.keys().map(String::as_str));
        let meant = text::nearest(key, keys()).or_else(|| {
            keys().find(|other| other.to_lowercase().contains(key) || (key == "tool" && *other == "name"))
        });
        flaws.push(match meant.filter(|meant| *meant != key) {
            Some(meant) => Flaw {
                what: format!("the entry has no `{key}`"),
                excerpt: hook.key_at(&pointer_to("", meant)),
                correction: Some(quoted(key)),
            },
            None => at(key, format!("the entry needs a `{key}` that is a string"), None),
        });
    }
    if let Some(timeout) =
        entry.get("timeout").filter(|timeout| !timeout.as_f64().is_some_and(|seconds| seconds > 0.0))
    {
        let seconds = timeout
            .as_str()
            .and_then(|text| text.trim_end_matches('s').parse::<u32>().ok())
            .filter(|seconds| *seconds > 0);
        flaws.push(at(
            "timeout",
            "`timeout` must be a number of seconds above 0".into(),
            seconds.map(|seconds| seconds.to_string()),
        ));
    }
    let wrong =
        own.iter().chain(&OF_ALL).filter(|(key, fits, _)| entry.get(*key).is_some_and(|value| !fits(value)));
    flaws.extend(wrong.map(|(key, _, wanted)| at(key, format!("`{key}` must be {wanted}"), None)));
    flaws
}
