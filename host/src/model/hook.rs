//! The event that a tool is judged for. Mirrors `event.wit`, which documents each field.

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HookContext {
    pub event: String,
    pub client_version: String,
    pub output_schema: Value,
    pub specific_fields: Vec<String>,
    pub blocking: Blocking,
    pub plain_text: PlainText,
    pub plain_text_since: Option<String>,
    pub strictness: Strictness,
    pub context_cap: u32,
    pub conditional: bool,
    pub arguments_when_active: Option<Value>,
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
