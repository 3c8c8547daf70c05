//! The traits through which modules of one row meet.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use serde_json::Value;

use super::{Call, Limits, Observation, Secrets, Tool, View};

/// What every part of a run shares.
#[derive(Clone)]
pub struct Context {
    pub limits: Limits,
    pub console: Arc<dyn Console>,
}

/// The person at the terminal. Nothing that is said here reaches the report.
pub trait Console: Send + Sync {
    /// Shown once, however often it is said.
    fn warn(&self, text: &str);
    /// A line that a component printed.
    fn log(&self, component: &str, line: &str);
    /// Something that will take a while.
    fn announce(&self, text: &str);
    fn progress(&self, done: usize, total: usize, doing: &str);
    /// Asks a yes-or-no question. With nobody to ask, the answer is no.
    fn confirm(&self, question: &str) -> bool;
    fn secrets(&self) -> &Secrets;
}

/// Something that has tools: an MCP server or a mod.
#[async_trait]
pub trait Target: Send + Sync {
    /// What it calls itself.
    fn name(&self) -> String;

    /// What else a reader of the report should know of it.
    fn about(&self) -> Vec<String> {
        Vec::new()
    }

    async fn list_tools(&self) -> Result<Vec<Tool>>;

    /// Sends the call once. After `deadline` it is cancelled.
    async fn call(&self, tool: &str, arguments: &Value, deadline: Duration) -> Call;

    /// The URIs of its resources.
    async fn list_resources(&self, deadline: Duration) -> Result<Vec<String>>;

    async fn read_resource(&self, uri: &str, deadline: Duration) -> Call;

    /// Starts it again if it is dead or stuck.
    async fn revive(&self) -> Result<()>;

    /// Under `--isolate`, starts it again on a fresh overlay that also covers `paths`.
    async fn reset(&self, paths: &[PathBuf]) -> Result<()>;

    /// A second process, or session, on the same store.
    async fn twin(&self) -> Result<Arc<dyn Target>>;

    fn whereabouts(&self) -> Whereabouts;

    async fn close(&self);
}

/// Where a target runs, and so where its state may be.
#[derive(Clone, Debug, Default)]
pub struct Whereabouts {
    /// Whether its state is out of this machine's sight.
    pub remote: bool,
    /// The process whose family can be watched for writes and connections.
    pub pid: Option<u32>,
    pub cwd: Option<PathBuf>,
    /// The paths that it was given, or was seen to use.
    pub paths: Vec<PathBuf>,
    /// Folders of its own that no overlay covers, each with the globs to leave out.
    pub stores: Vec<(PathBuf, &'static [&'static str])>,
    pub view: View,
    /// Under `--isolate`, each overlaid folder with the folder that takes its writes.
    pub overlays: Option<Vec<(PathBuf, PathBuf)>>,
}

/// More calls of the tool under audit, on a suite's behalf.
#[async_trait]
pub trait Experiments: Send + Sync {
    async fn call_together(&self, arguments: Vec<Value>, spread: Spread) -> Result<Vec<Call>, Refusal>;
    async fn picture(&self) -> Result<Observation, Refusal>;
    /// Returns the fresh sandbox's view.
    async fn reset(&self) -> Result<View, Refusal>;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spread {
    OneConnection,
    TwoProcesses,
}

/// Why the host did not do what a component asked.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Refusal {
    #[error("{0}")]
    Denied(String),
    #[error("{0}")]
    OverLimit(String),
    #[error("{0}")]
    Other(String),
}

impl From<anyhow::Error> for Refusal {
    fn from(error: anyhow::Error) -> Self {
        error.downcast().unwrap_or_else(|error| Self::Other(format!("{error:#}")))
    }
}
