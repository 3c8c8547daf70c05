//! The event that a tool is judged for, and what hooks make of it. `event.wit` documents most fields.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HookContext {
    pub event: String,
    pub client_version: String,
    pub output_schema: Arc<Value>,
    pub specific_fields: Vec<String>,
    pub blocking: Blocking,
    pub plain_text: PlainText,
    pub plain_text_since: Option<String>,
    pub strictness: Strictness,
    pub context_cap: u32,
    pub conditional: bool,
    pub arguments_when_active: Option<Value>,
    #[serde(default)]
    pub kind: HookKind,
    #[serde(default)]
    pub schedule: Schedule,
    #[serde(default)]
    pub in_plugin: bool,
    /// The tool that the event is about.
    #[serde(default)]
    pub tool: Option<String>,
    #[serde(default)]
    pub samples: Vec<Sample>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum HookKind {
    #[default]
    McpTool,
    Command,
    Http,
    Prompt,
    Agent,
}

impl HookKind {
    pub const ALL: [Self; 5] = [Self::McpTool, Self::Command, Self::Http, Self::Prompt, Self::Agent];

    /// Its `type`.
    pub fn name(self) -> &'static str {
        ["mcp_tool", "command", "http", "prompt", "agent"][self as usize]
    }

    pub fn needs_a_model(self) -> bool {
        matches!(self, Self::Prompt | Self::Agent)
    }
}

/// Whether Claude Code waits for a command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Schedule {
    #[default]
    Awaited,
    Async,
    AsyncRewake,
}

/// The hook's arguments for another event of the same kind.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Sample {
    pub arguments: Value,
    /// Whether it looks like something that a guard would stop.
    pub looks_risky: bool,
}

/// `deny` is the refusal of a tool call or of a permission, and `block` any other.
// Among several hooks, the later one here wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    #[default]
    None,
    Allow,
    Ask,
    Defer,
    Block,
    Deny,
}

impl Decision {
    pub fn is_refusal(self) -> bool {
        self >= Self::Block
    }
}

impl std::fmt::Display for Decision {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

/// What Claude Code does after one event's hooks, or after one of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EventOutcome {
    pub decision: Decision,
    pub reason: String,
    /// What is added to Claude's context. The reason of a refusal is no part of it.
    pub context: String,
    /// The input that the tool gets in place of Claude's.
    pub updated_input: Option<Value>,
    /// Whether `"continue": false` ends Claude's turn.
    #[serde(default)]
    pub ends_turn: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Blocking {
    #[default]
    Ignored,
    StopsAction,
    FeedsBack,
    KeepsWorking,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PlainText {
    #[default]
    Dropped,
    Context,
    Instructions,
    Path,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Strictness {
    #[default]
    Lenient,
    ErrorsBlock,
    TextBlocks,
}
