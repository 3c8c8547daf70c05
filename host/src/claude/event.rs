//! One event: its input, its timeout, and what a hook's output can do on it.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::RULES;
use crate::model::{Blocking, Budget, HookContext, PlainText, Strictness};

/// The first release that passes a tool's plain text on to Claude.
const PLAIN_TEXT_SINCE: &str = "2.1.347";

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Event {
    #[serde(skip)]
    pub name: String,
    /// The release that introduced it, if that is later than `mcp_tool` hooks.
    pub since: Option<String>,
    /// The field that a matcher is held against. Empty if it is none of the fields, or not known.
    pub subject: Option<String>,
    /// All that the subject can be. Empty if that is open.
    #[serde(default)]
    pub choices: Vec<String>,
    /// Whether only letters, digits, `_` and `|` are plain in its matcher.
    #[serde(default)]
    pub narrow_matcher: bool,
    /// Its own input, with sample values. A word after `@` is filled in by `payload`.
    pub fields: Map<String, Value>,
    #[serde(default)]
    pub in_turn: bool,
    /// Whether one malformed entry under it makes Claude Code drop the whole file.
    #[serde(default)]
    pub guards: bool,
    /// When the tool is never reached, and when it may not be.
    pub never: Option<Exception>,
    pub not_always: Option<Exception>,
    #[serde(default)]
    pace: Pace,
    /// In seconds. Where there is a longest one, only settings can raise it, not a plugin.
    #[serde(default = "ten_minutes")]
    timeout: f64,
    longest_timeout: Option<f64>,
    #[serde(default)]
    block: Blocking,
    #[serde(default)]
    text: PlainText,
    /// What `"onFailure": "block"` does.
    #[serde(default)]
    on_failure: Strictness,
    /// Whether a failure blocks even without that.
    #[serde(default)]
    failure_aborts: bool,
    /// The fields of `hookSpecificOutput`. Null if the client rejects one that names this event.
    #[serde(default = "no_fields")]
    pub(super) specific: Option<Vec<String>>,
    #[serde(default)]
    requires: Vec<String>,
}

fn ten_minutes() -> f64 {
    600.0
}

fn no_fields() -> Option<Vec<String>> {
    Some(Vec::new())
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exception {
    /// The values of the subject that it holds for. Empty for all.
    #[serde(default)]
    pub on: Vec<String>,
    pub why: String,
    /// A matcher that avoids it.
    pub matcher: Option<String>,
}

/// How often the event comes, and so what wait a person tolerates.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Pace {
    Display = 100,
    Tool = 300,
    Prompt = 1000,
    #[default]
    Rare = 3000,
}

impl Event {
    /// Whether its subject is a tool, so that `if` applies.
    pub fn is_about_a_tool(&self) -> bool {
        self.subject.as_deref() == Some("tool_name")
    }

    pub fn keeps_claude_working(&self) -> bool {
        self.block == Blocking::KeepsWorking
    }

    /// `timeout` is the hook's own, in seconds.
    pub fn budget(&self, timeout: Option<f64>, in_plugin: bool) -> Budget {
        let longest = self
            .longest_timeout
            .map_or(f64::INFINITY, |longest| if in_plugin { self.timeout } else { longest });
        let p95_ms = timeout.unwrap_or(self.timeout).min(longest) * 1000.0;
        Budget { p50_ms: p95_ms.min(f64::from(self.pace as u32)), p95_ms }
    }

    /// The rules as the suites get them.
    pub fn context(
        &self,
        blocks_on_failure: bool,
        conditional: bool,
        arguments_when_active: Option<Value>,
    ) -> HookContext {
        HookContext {
            event: self.name.clone(),
            client_version: RULES.version.clone(),
            output_schema: self.output_schema(),
            specific_fields: self.specific.clone().unwrap_or_default(),
            blocking: self.block,
            plain_text: self.text,
            plain_text_since: (self.text == PlainText::Context).then(|| PLAIN_TEXT_SINCE.into()),
            strictness: match (self.failure_aborts, blocks_on_failure) {
                (true, _) => Strictness::ErrorsBlock,
                (false, true) => self.on_failure,
                (false, false) => Strictness::Lenient,
            },
            context_cap: RULES.context_cap,
            conditional,
            arguments_when_active,
        }
    }

    /// The client checks `hookSpecificOutput` by the event that it names, whichever has fired.
    fn output_schema(&self) -> Value {
        let named = RULES.events.values().filter_map(|event| Some((event, event.specific.as_ref()?)));
        let by_name = named.clone().filter(|(_, fields)| !fields.is_empty()).map(|(event, fields)| {
            let properties = Value::from_iter(fields.iter().map(|field| (field, RULES.specific_output[field].clone())));
            let names_it = json!({ "required": ["hookEventName"], "properties": { "hookEventName": { "const": event.name } } });
            json!({ "if": names_it, "then": { "properties": properties, "required": event.requires } })
        });
        let names: Vec<&String> = named.map(|(event, _)| &event.name).collect();
        let mut properties = RULES.output.clone();
        let specific = json!({ "type": "object", "required": ["hookEventName"], "properties": { "hookEventName": { "enum": names } }, "allOf": Value::from_iter(by_name) });
        properties.insert("hookSpecificOutput".into(), specific);
        json!({ "type": "object", "properties": properties })
    }
}
