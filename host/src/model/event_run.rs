//! What one event's hooks did, as plain data.

use std::sync::Arc;

use serde_json::Value;

use super::{Call, HookContext, HookKind};

#[derive(Clone, Debug)]
pub struct HookName {
    /// Among the project's hooks.
    pub index: usize,
    pub source: String,
    pub line: usize,
    pub kind: HookKind,
    pub event: String,
    /// Its script, its URL or its tool.
    pub label: String,
}

impl HookName {
    pub fn place(&self) -> String {
        format!("{}:{}", self.source, self.line)
    }
}

impl std::fmt::Display for HookName {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}", format!("{} ({})", self.label, self.place()).trim_start())
    }
}

#[derive(Clone, Debug)]
pub struct HookRun {
    pub name: HookName,
    pub context: Arc<HookContext>,
    pub input: Value,
    pub call: Call,
    /// The index of its target, if it has one.
    pub target: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct EventRun {
    pub input: Value,
    /// In the order of finishing.
    pub runs: Vec<HookRun>,
    /// The event's hooks that did not fire, and those that could not be run here. Each comes with the reason.
    pub skipped: Vec<(HookName, String)>,
    pub unknown: Vec<(HookName, String)>,
    /// What the sandbox kept some hook from, such as an address.
    pub refused: Vec<String>,
}
