//! One event: its input, its timeout, and what a hook's output can do on it.

use std::sync::{Arc, LazyLock};

use hookproof_model::{Blocking, Budget, HookContext, HookKind, PlainText, Schedule, Strictness};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::RULES;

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
    #[serde(default)]
    skips_http: bool,
    /// Whether `prompt` and `agent` hooks work on it.
    #[serde(default)]
    takes_a_model: bool,
    /// Whether a command gets `CLAUDE_ENV_FILE`.
    #[serde(default)]
    pub has_env_file: bool,
    #[serde(default)]
    pub(super) ignores_continue: bool,
    #[serde(default)]
    pub(super) timeout_blocks: bool,
    /// When an MCP tool is never reached, and when it may not be.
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

    pub(super) fn passes_on_plain_text(&self) -> bool {
        self.text == PlainText::Context
    }

    pub fn stops_an_action(&self) -> bool {
        self.block == Blocking::StopsAction
    }

    /// Whether a hook can stop what is about to happen, or keep Claude from stopping.
    pub fn can_be_blocked(&self) -> bool {
        matches!(self.block, Blocking::StopsAction | Blocking::KeepsWorking)
    }

    /// Why a hook of this type never runs on it, if it does not.
    pub fn why_not_for(&self, kind: HookKind) -> Option<String> {
        let is_skipped =
            (kind == HookKind::Http && self.skips_http) || (kind.needs_a_model() && !self.takes_a_model);
        is_skipped.then(|| format!("{} runs no `{}` hooks", self.name, kind.name()))
    }

    /// Whether the client waits for a server that is still connecting.
    pub fn waits_for_servers(&self) -> bool {
        self.block != Blocking::Ignored
    }

    /// All the fields that its input may have.
    pub fn field_names(&self) -> impl Iterator<Item = &str> {
        let shared = RULES.common.keys().chain(RULES.in_turn.keys()).chain(RULES.sometimes.keys());
        self.fields.keys().chain(shared).map(String::as_str).chain(["hook_event_name"])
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
    pub fn context(&self, kind: HookKind, blocks_on_failure: bool) -> HookContext {
        let on_failure = match self.on_failure {
            Strictness::TextBlocks if kind != HookKind::McpTool => Strictness::ErrorsBlock,
            other => other,
        };
        HookContext {
            event: self.name.clone(),
            client_version: RULES.version.clone(),
            output_schema: OUTPUT_SCHEMA.clone(),
            specific_fields: self.specific.clone().unwrap_or_default(),
            blocking: self.block,
            plain_text: self.text,
            plain_text_since: (self.text == PlainText::Context && kind == HookKind::McpTool)
                .then(|| PLAIN_TEXT_SINCE.into()),
            strictness: match (self.failure_aborts, blocks_on_failure) {
                (true, _) => Strictness::ErrorsBlock,
                (false, true) => on_failure,
                (false, false) => Strictness::Lenient,
            },
            context_cap: RULES.context_cap,
            conditional: false,
            arguments_when_active: None,
            kind,
            schedule: Schedule::Awaited,
            in_plugin: false,
            tool: None,
            samples: Vec::new(),
        }
    }
}

/// The client checks `hookSpecificOutput` by the event that it names, whichever has fired.
pub(super) static OUTPUT_SCHEMA: LazyLock<Arc<Value>> = LazyLock::new(|| {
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
    Arc::new(json!({ "type": "object", "properties": properties }))
});
