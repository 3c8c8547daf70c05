//! What a suite may know of a hook without running it. `hook.wit` documents the fields.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Decision, HookContext, HookKind, Secrets};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HookView {
    pub entry: HookEntry,
    pub siblings: Vec<Arc<HookEntry>>,
    pub project: String,
    pub sample: Value,
    pub scripts: Vec<Script>,
    pub cases: Vec<KnownCase>,
    pub context: HookContext,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HookEntry {
    pub name: String,
    pub kind: HookKind,
    pub event: String,
    pub matcher: Option<String>,
    pub condition: Option<String>,
    pub subjects: Vec<String>,
    pub timeout_ms: f64,
    pub is_async: bool,
    pub command: Option<String>,
    pub source: String,
    pub line: usize,
    pub plugin_root: Option<String>,
    pub settings: Value,
    pub wiring: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Script {
    pub path: String,
    pub text: String,
}

/// One event of the project's test file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KnownCase {
    pub event: String,
    pub input: Value,
    pub expects: Vec<Decision>,
}

impl HookEntry {
    pub fn masked(mut self, secrets: &Secrets) -> Self {
        self.name = secrets.masked_name(&self.name);
        self.command = self.command.map(|command| secrets.masked(&command));
        secrets.mask_value(&mut self.settings);
        self
    }
}

impl Script {
    pub fn masked(mut self, secrets: &Secrets) -> Self {
        secrets.mask(&mut self.text);
        self
    }
}

impl KnownCase {
    pub fn masked(mut self, secrets: &Secrets) -> Self {
        secrets.mask_value(&mut self.input);
        self
    }
}
