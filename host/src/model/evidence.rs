//! All that the suites get to see of one tool. Mirrors the WIT, which documents each field.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::{Call, Observation, Tool};

#[derive(Clone, Debug)]
pub struct Trial {
    pub tool: Tool,
    pub arguments: Value,
    pub calls: Vec<Call>,
    pub varied_call: Option<Call>,
    pub budget: Budget,
    pub expectations: Expectations,
    pub observation: Observation,
    pub hook: Option<HookContext>,
}

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub p50_ms: f64,
    pub p95_ms: f64,
}

impl Default for Budget {
    fn default() -> Self {
        Self { p50_ms: 30_000.0, p95_ms: 60_000.0 }
    }
}

impl Budget {
    /// When a call is cancelled: late enough to say by how much a slow tool missed its budget.
    pub fn deadline(&self) -> Duration {
        const YEAR_MS: f64 = 3.2e10;
        Duration::from_secs_f64(self.p95_ms.clamp(0.0, YEAR_MS) / 1000.0) + Duration::from_secs(5)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Expectations {
    pub volatile: Vec<String>,
    pub nondeterministic: bool,
    pub appends: bool,
}

#[derive(Clone, Debug)]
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Blocking {
    #[default]
    Ignored,
    StopsAction,
    FeedsBack,
    KeepsWorking,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PlainText {
    #[default]
    Dropped,
    Context,
    Instructions,
    Path,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Strictness {
    #[default]
    Lenient,
    ErrorsBlock,
    TextBlocks,
}
