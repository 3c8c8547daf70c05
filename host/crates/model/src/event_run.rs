//! What one event's hooks are to do, and what they did, as plain data.

use std::sync::Arc;

use serde_json::Value;

use super::{Call, HookCall, HookContext, HookKind, HookTrace, Permissions};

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
    /// Its whole command line or URL.
    pub action: String,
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
pub struct PlannedRun {
    pub name: HookName,
    pub context: Arc<HookContext>,
    /// The error says why Claude Code fails the hook without running it.
    pub call: Result<HookCall, String>,
}

/// One step of a scenario of events. Its lists are those of [`EventRun`].
#[derive(Clone, Debug, Default)]
pub struct PlannedEvent {
    pub input: Value,
    pub runs: Vec<PlannedRun>,
    pub skipped: Vec<(HookName, String)>,
    pub unknown: Vec<(HookName, String)>,
    /// The mods that see the tool call before any hook does. They are not run.
    pub mods: Vec<String>,
    pub permissions: Arc<Permissions>,
}

#[derive(Clone, Debug)]
pub struct HookRun {
    pub name: HookName,
    pub context: Arc<HookContext>,
    pub input: Value,
    pub call: Call,
    /// The index of its target, if it has one.
    pub target: Option<usize>,
    /// `None` if it was not traced.
    pub trace: Option<HookTrace>,
}

#[derive(Clone, Debug, Default)]
pub struct EventRun {
    pub input: Value,
    /// In the order of finishing.
    pub runs: Vec<HookRun>,
    /// The event's hooks that did not fire, and those that could not be run here. Each comes with the reason.
    pub skipped: Vec<(HookName, String)>,
    pub unknown: Vec<(HookName, String)>,
    /// The mods that see the tool call before any hook does. They are not run.
    pub mods: Vec<String>,
    pub permissions: Arc<Permissions>,
}

impl HookRun {
    /// What the sandbox kept it from, such as an address.
    pub fn refusals(&self) -> Vec<String> {
        let says_so =
            self.call.exit().is_some_and(|exit| exit.stderr.to_lowercase().contains("read-only file system"));
        match &self.trace {
            Some(trace) => trace.refusals(),
            None => Vec::from_iter(says_so.then(|| "writing outside the project".into())),
        }
    }
}

impl EventRun {
    pub fn refusals(&self) -> Vec<String> {
        self.runs.iter().flat_map(HookRun::refusals).collect()
    }
}
