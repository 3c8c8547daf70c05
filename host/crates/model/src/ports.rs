//! The traits through which modules of one row meet.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;

use super::{Call, Experiment, ExperimentResult, Input, Launch, Limits, Refusal, Secrets, Tool, View};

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

/// Something that answers requests.
#[async_trait]
pub trait Caller: Send + Sync {
    /// Sends the request once. After `deadline` it is cancelled.
    async fn call(&self, input: &Input, deadline: Duration) -> Call;
}

/// Something that a hook can call: an MCP server, a mod, commands or a URL. It lives in one sandbox, or in none.
#[async_trait]
pub trait Target: Caller {
    /// What it calls itself.
    fn name(&self) -> String;

    /// What else a reader of the report should know of it.
    fn about(&self) -> Vec<String> {
        Vec::new()
    }

    async fn list_tools(&self) -> Result<Vec<Tool>>;

    /// How long it took from its start to the end of the handshake, for a server that is a process.
    fn start_time(&self) -> Option<Duration> {
        None
    }

    fn has_resources(&self) -> bool {
        false
    }

    /// Starts it again if it is dead or stuck.
    async fn revive(&self) -> Result<()>;

    /// A second process, or session, on the same store.
    async fn twin(&self) -> Result<Arc<dyn Target>>;

    fn location(&self) -> Location;

    /// `gently` asks it to exit, and gives it time to save its state.
    async fn close(&self, gently: bool);
}

/// Where a target runs, and so where its state may be.
#[derive(Clone, Debug, Default)]
pub struct Location {
    /// Where it is, if its state is out of this machine's sight.
    pub remote: Option<String>,
    pub cwd: Option<PathBuf>,
    /// How it was started.
    pub launch: Option<Launch>,
    /// The paths that it was given, or was seen to use.
    pub paths: Vec<PathBuf>,
    /// A folder of hookproof's own making, where what it writes is no state, but for `stores`.
    pub scratch: Option<PathBuf>,
    /// Folders in `scratch`, each with the globs to leave out.
    pub stores: Vec<(PathBuf, &'static [&'static str])>,
}

/// Runs a suite's experiments, or looks them up in a recording.
#[async_trait]
pub trait Experiments: Send + Sync {
    async fn run(&self, experiment: Experiment) -> Result<ExperimentResult, Refusal>;

    /// The server's view of the files, which a reset replaces.
    async fn view(&self) -> View;
}
