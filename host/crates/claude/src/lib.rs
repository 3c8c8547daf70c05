//! Claude Code's events and rules. The facts are data, in `rules.json`, which names the release
//! that it describes; the code here only applies them.

pub mod condition;
pub mod edit;
mod event;
pub mod firing;
mod intent;
pub mod made_up_session;
pub mod matcher;
pub mod merge;
mod named_files;
pub mod past_runs;
mod path_pattern;
pub mod payload;
pub mod permissions;
mod reading;
pub mod shell;
pub mod template;
pub mod transcript;
pub mod transcript_copy;
pub mod wire;

use std::collections::BTreeMap;
use std::mem::discriminant;
use std::sync::LazyLock;

pub use event::{Event, Exception};
pub use reading::{Effect, Reading, why_it_cannot_run, why_its_script_is_broken, worktree_path};
use serde::Deserialize;
use serde_json::{Map, Value};

use hookproof_model::{UserError, text};

/// The first release with `mcp_tool` hooks.
pub const FIRST_VERSION: &str = "2.1.118";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Rules {
    pub version: String,
    /// How many characters of a hook's context reach Claude whole.
    context_cap: u32,
    /// The fields of every event, and those added while Claude has the turn.
    common: Map<String, Value>,
    in_turn: Map<String, Value>,
    /// Fields that an event may have beside its own, and when.
    pub sometimes: BTreeMap<String, String>,
    /// Fields that hold prompts, replies or tool content.
    pub sensitive: Vec<String>,
    /// What people write for a field, and what it is called.
    pub renamed: BTreeMap<String, String>,
    /// The JSON Schema of each field of a hook's output, and of `hookSpecificOutput`.
    output: Map<String, Value>,
    specific_output: Map<String, Value>,
    /// Built-in tools, with a sample `input` and, where its shape is known, `response`.
    tools: Map<String, Value>,
    /// By a key of a tool's input, more values for it. None of them does harm if a hook acts on it.
    samples: BTreeMap<String, Samples>,
    other_tools: Vec<String>,
    /// Those that this release no longer has, and those that it leaves out by default on some systems.
    pub gone_tools: Vec<String>,
    pub optional_tools: Vec<String>,
    /// An edit of these files, or below these folders, is asked for even if a hook allows it.
    protected_paths: Vec<String>,
    events: BTreeMap<String, Event>,
    pub permission_modes: Vec<String>,
    pub accepts: Accepts,
}

#[derive(Deserialize)]
struct Samples {
    harmless: Vec<String>,
    risky: Vec<String>,
}

/// JSON Schemas that refuse only what the client was seen to refuse. It checks more.
#[derive(Deserialize)]
pub struct Accepts {
    pub manifest: Value,
    pub settings: Value,
    /// The groups of an event that `guards`.
    pub guard: Value,
    pub server: Value,
}

pub static RULES: LazyLock<Rules> = LazyLock::new(|| {
    #[expect(clippy::unwrap_used, reason = "the file is a constant, and a test reads it")]
    let mut rules: Rules = serde_json::from_str(include_str!("rules.json")).unwrap();
    rules.events.iter_mut().for_each(|(name, event)| event.name.clone_from(name));
    rules
});

impl Rules {
    pub fn event(&self, name: &str) -> Option<&Event> {
        self.events.get(name)
    }

    pub fn event_names(&self) -> impl Iterator<Item = &str> {
        self.events.keys().map(String::as_str)
    }

    /// For `--event`, in any letter case.
    pub fn event_called(&self, name: &str) -> Result<&Event, UserError> {
        self.event_spelt(name).ok_or_else(|| {
            UserError::new(
                format!("Claude Code {} has no event `{name}`", self.version),
                text::suggest(name, self.event_names()),
            )
        })
    }

    /// The event whose name differs from this in letter case, `-` and `_` at most.
    pub fn event_spelt(&self, name: &str) -> Option<&Event> {
        self.events.values().find(|event| event.name.eq_ignore_ascii_case(&name.replace(['-', '_'], "")))
    }

    /// The keys that a built-in tool's input must have.
    pub fn required_input(&self, tool: &str) -> impl Iterator<Item = &str> {
        self.keys_under(tool, "requires")
    }

    /// Why a built-in tool fails on this input, if it does.
    pub fn why_invalid(&self, tool: &str, input: &Value) -> Option<String> {
        if let Some(key) = self.required_input(tool).find(|key| input.get(key).is_none()) {
            return Some(format!("has no `{key}`"));
        }
        // The client reads a number or a boolean that is written as text.
        let fits = |given: &Value, sample: &Value| {
            let read = given.as_str().and_then(|text| text.parse::<Value>().ok());
            [Some(given), read.as_ref()]
                .into_iter()
                .flatten()
                .any(|value| discriminant(value) == discriminant(sample))
        };
        let mut samples = self.tools.get(tool)?["input"].as_object()?.iter();
        let (key, _) =
            samples.find(|(key, sample)| input.get(key).is_some_and(|given| !fits(given, sample)))?;
        Some(format!("has the wrong type of value for `{key}`"))
    }

    fn keys_under(&self, tool: &str, list: &str) -> impl Iterator<Item = &str> {
        let keys = self.tools.get(tool).and_then(|tool| tool[list].as_array());
        keys.into_iter().flatten().filter_map(Value::as_str)
    }

    /// `None` for a tool whose input is not known in full.
    pub fn input_keys(&self, tool: &str) -> Option<impl Iterator<Item = &str>> {
        let tool = self.tools.get(tool).filter(|tool| tool["isOpen"] != true)?;
        Some(tool["input"].as_object()?.keys().map(String::as_str))
    }

    pub fn tool_names(&self) -> impl Iterator<Item = &str> {
        self.tools.keys().chain(&self.other_tools).map(String::as_str)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rules_are_whole_and_consistent() {
        assert_eq!(RULES.events.len(), 35);
        let Accepts { manifest, settings, guard, server } = &RULES.accepts;
        for schema in [manifest, settings, guard, server] {
            assert_eq!(hookproof_model::json::validator(schema).err(), None);
        }
        for event in RULES.events.values() {
            assert!(
                event.specific.iter().flatten().all(|field| RULES.specific_output.contains_key(field)),
                "{}",
                event.name
            );
            assert!(
                event.subject.iter().all(|subject| subject.is_empty() || event.fields.contains_key(subject)),
                "{}",
                event.name
            );
        }
    }
}
