//! A test file as it is written. Doc comments here become the published JSON Schema.

use std::collections::BTreeMap;

use hookproof_claude::RULES;
use hookproof_model::Decision;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::{Map, Value};

/// Cases for `hookproof test`.
#[derive(JsonSchema)]
#[schemars(title = "hookproof test file", deny_unknown_fields)]
#[expect(dead_code, reason = "the defaults are merged into each case before that is read")]
pub struct TestFile {
    #[schemars(rename = "$schema")]
    schema: Option<String>,
    /// Any keys of a case, for each case of this file.
    defaults: Option<WrittenCase>,
    #[schemars(length(min = 1))]
    cases: Vec<WrittenCase>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct WrittenCase {
    /// `-k` picks cases by it. The default is what the event is about.
    #[schemars(length(min = 1))]
    pub name: Option<String>,
    /// The skills and agents whose own hooks fire too.
    #[serde(default)]
    pub active: Vec<String>,
    #[serde(default)]
    pub given: Given,
    /// Events that follow each other, in one sandbox and one session.
    #[serde(default)]
    #[schemars(length(min = 1))]
    pub steps: Vec<WrittenStep>,
    #[serde(flatten)]
    pub own: WrittenStep,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct WrittenStep {
    /// With `bash`, `write`, `edit` and `read` the default is PreToolUse, and with `prompt` UserPromptSubmit.
    #[serde(default)]
    #[schemars(schema_with = "event_names")]
    pub event: Option<String>,
    /// A command that Claude wants to run. It is never run. A list makes one case of each.
    pub bash: Option<OneOrMore<String>>,
    /// The path of a file that Claude wants to write.
    pub write: Option<OneOrMore<String>>,
    /// The same, for an edit.
    pub edit: Option<OneOrMore<String>>,
    /// The same, for a read.
    pub read: Option<OneOrMore<String>>,
    /// What the person types.
    pub prompt: Option<OneOrMore<String>>,
    /// Laid over a sample of the event.
    #[serde(default)]
    pub input: Map<String, Value>,
    pub expect: Option<WrittenExpectation>,
}

/// What is different around the hooks. `files` and `run` need a sandbox, and never touch real files.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Given {
    /// The text of each file, by its path from the project. Null removes the file.
    pub files: BTreeMap<String, Option<String>>,
    /// Null unsets the variable.
    pub env: BTreeMap<String, Option<String>>,
    /// Programs that are not on PATH.
    pub without: Vec<String>,
    /// The event's working directory, from the project.
    pub cwd: Option<String>,
    /// A shell line that is run in the project, after `files` are written.
    pub run: Option<String>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum OneOrMore<T> {
    One(T),
    More(#[schemars(length(min = 1))] Vec<T>),
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum WrittenExpectation {
    Decision(OneOrMore<Decision>),
    Whole(Box<Expected>),
}

/// At least one of these.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Expected {
    /// Of a list, any. On PreToolUse and PermissionRequest, `block` and `deny` are one.
    pub decision: Option<OneOrMore<Decision>>,
    /// A text that the reason contains.
    #[schemars(length(min = 1))]
    pub reason: Option<String>,
    /// A text in the context that is added for Claude, `true` for any context, or `false` for none.
    pub context: Option<TextOrAny>,
    /// The same, for a `systemMessage` to the person.
    pub message: Option<TextOrAny>,
    /// The same, for some hook's stderr.
    pub stderr: Option<TextOrAny>,
    /// A subset of the input that the tool would get.
    pub updated_input: Map<String, Value>,
    /// By its path, a text that each file holds afterwards, `true` if it exists, or `false` if it does not.
    pub files: BTreeMap<String, TextOrAny>,
    /// For each text, a hook whose command or tool holds it has fired. `true` for any hook, and `false` for none.
    pub fired: Option<Fired>,
    /// Whether some hook has failed. Unless it is `true`, a hook that fails is TEST-004.
    pub failed: Option<bool>,
    /// The longest wait for the event's hooks.
    #[schemars(range(min = 0))]
    pub within_ms: Option<f64>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum TextOrAny {
    Contains(#[schemars(length(min = 1))] String),
    Any(bool),
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Fired {
    Any(bool),
    Named(OneOrMore<String>),
}

impl<T> OneOrMore<T> {
    pub fn all(&self) -> &[T] {
        match self {
            Self::One(one) => std::slice::from_ref(one),
            Self::More(all) => all,
        }
    }
}

impl Expected {
    pub fn decisions(&self) -> &[Decision] {
        self.decision.as_ref().map_or(&[], OneOrMore::all)
    }

    pub fn is_empty(&self) -> bool {
        let Self {
            decision,
            reason,
            context,
            message,
            stderr,
            updated_input,
            files,
            fired,
            failed,
            within_ms,
        } = self;
        [context, message, stderr].iter().all(|text| text.is_none())
            && (decision.is_none()
                && reason.is_none()
                && fired.is_none()
                && failed.is_none()
                && within_ms.is_none())
            && (updated_input.is_empty() && files.is_empty())
    }
}

fn event_names(_: &mut SchemaGenerator) -> Schema {
    json_schema!({ "type": "string", "enum": Vec::from_iter(RULES.event_names()) })
}
