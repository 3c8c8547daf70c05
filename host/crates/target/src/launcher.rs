//! Starts a local target's processes in the environment that the runner gave it.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use hookproof_model::{Launch, Limits, Location, UserError, View};
use hookproof_system::sandbox::{self, Sandbox};
use hookproof_system::{self as system, Environment};
use tokio::process::{ChildStdin, ChildStdout};

use super::process::{Process, find_program};
use super::services;

pub struct Launcher {
    pub launch: Launch,
    /// The paths that the launch names.
    pub paths: Vec<PathBuf>,
    pub environment: Arc<Environment>,
}

impl Launcher {
    pub fn sandbox(&self) -> Option<&Sandbox> {
        self.environment.sandbox.as_ref()
    }

    pub async fn spawn(&self, limits: &Limits) -> Result<(Process, ChildStdin, ChildStdout)> {
        let (launch, environment) = (&self.launch, &self.environment);
        let Some(sandbox) = self.sandbox() else { return Process::spawn(launch, environment) };
        sandbox.services.reset();
        let spawned = Process::spawn(&sandbox.wrap(launch, &find_program(launch)?), environment)?;
        services::start_in_sandbox(environment, &spawned.0, limits).await?;
        Ok(spawned)
    }

    /// Starts the second copy that waits in the sandbox, and returns its stdin and stdout.
    #[cfg(target_os = "linux")]
    pub fn wake_twin(&self) -> Result<(tokio::net::unix::pipe::Sender, tokio::net::unix::pipe::Receiver)> {
        use anyhow::Context;
        let [stdin, stdout] = self.sandbox().context("there is no sandbox")?.twin_fifos();
        let options = tokio::net::unix::pipe::OpenOptions::new();
        let stdout = options.open_receiver(stdout)?;
        Ok((
            options.open_sender(stdin).context("the sandbox's second server has been used; reset first")?,
            stdout,
        ))
    }

    #[cfg(not(target_os = "linux"))]
    pub fn wake_twin(&self) -> Result<(tokio::io::Sink, tokio::io::Empty)> {
        anyhow::bail!("there is no sandbox")
    }

    /// Explains a start that failed, with what the process printed.
    pub fn start_failure(&self, cause: &str, process: &Process, usual_help: &str) -> UserError {
        let words = process.stderr_tail();
        let help = self
            .sandbox()
            .and_then(|sandbox| sandbox::help_for(&words, sandbox.containment()))
            .unwrap_or(usual_help);
        UserError::new(
            if words.is_empty() {
                cause.into()
            } else {
                format!("{cause}. Its last words on stderr:\n{words}")
            },
            help,
        )
    }

    pub fn location(&self) -> Location {
        Location {
            remote: self.launch.relay().map(|relay| format!("the other end of `{relay}`")),
            cwd: system::resolve(&View::default(), &self.launch.cwd),
            paths: self.paths.clone(),
            launch: Some(self.launch.clone()),
            ..Location::default()
        }
    }
}
