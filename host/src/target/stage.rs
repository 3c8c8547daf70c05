//! Where a local target runs: on the machine itself, or in a sandbox.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, bail};
use tokio::process::{ChildStdin, ChildStdout};

use super::process::{Process, find_program};
use crate::model::{Advice, Launch, View, Whereabouts};
use crate::state::sandbox::{self, Bubblewrap, Sandbox};
use crate::state::{self, locate};

/// These run the real server somewhere else.
const RELAYS: [&str; 6] = ["docker", "podman", "nerdctl", "kubectl", "ssh", "wsl"];

pub struct Stage {
    pub launch: Launch,
    /// The paths that the launch names.
    paths: Vec<PathBuf>,
    bubblewrap: Option<Bubblewrap>,
    sandbox: Mutex<Option<Arc<Sandbox>>>,
}

impl Stage {
    pub fn new(launch: Launch, isolate: bool) -> Result<Self> {
        let paths = locate::named_by(&launch);
        Self::with_paths(launch, paths, isolate)
    }

    pub fn with_paths(launch: Launch, paths: Vec<PathBuf>, isolate: bool) -> Result<Self> {
        let bubblewrap = isolate.then(Bubblewrap::find).transpose()?;
        let stage = Self { paths, launch, bubblewrap, sandbox: Mutex::default() };
        if isolate {
            stage.renew_sandbox(&[])?;
        }
        Ok(stage)
    }

    pub fn sandbox(&self) -> Option<Arc<Sandbox>> {
        self.sandbox.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Throws away all that was written. The process must have ended.
    pub fn renew_sandbox(&self, more_paths: &[PathBuf]) -> Result<()> {
        let Some(bubblewrap) = &self.bubblewrap else { bail!("the state can be reset only under --isolate") };
        let paths = [&self.paths, more_paths, std::slice::from_ref(&self.launch.cwd)].concat();
        *self.sandbox.lock().unwrap_or_else(PoisonError::into_inner) =
            Some(Arc::new(Sandbox::new(bubblewrap, &paths)?));
        Ok(())
    }

    pub fn spawn(&self) -> Result<(Process, ChildStdin, ChildStdout)> {
        let launch = &self.launch;
        match self.sandbox() {
            Some(sandbox) => Process::spawn(&sandbox.wrap(launch, &find_program(launch)?)),
            None => Process::spawn(launch),
        }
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
        bail!("there is no sandbox")
    }

    /// Explains a start that failed, with what the process printed.
    pub fn start_failure(&self, cause: &str, process: &Process, usual_help: &str) -> Advice {
        let words = process.last_words();
        let help = self.bubblewrap.as_ref().and_then(|_| sandbox::advice_on(&words)).unwrap_or(usual_help);
        Advice::new(
            if words.is_empty() {
                cause.into()
            } else {
                format!("{cause}. Its last words on stderr:\n{words}")
            },
            help,
        )
    }

    /// `pid` is that of the running process, if there is one.
    pub fn whereabouts(&self, pid: Option<u32>) -> Whereabouts {
        let overlays = self.sandbox().map(|sandbox| sandbox.overlays());
        // With the sandbox gone, its view must fail rather than fall back to the real files.
        let root = overlays
            .as_ref()
            .map(|_| pid.and_then(state::process::root_inside).unwrap_or_else(|| "/proc/0/root".into()));
        let program = Path::new(&self.launch.program).file_stem().unwrap_or_default();
        Whereabouts {
            remote: RELAYS.iter().any(|relay| program == *relay),
            pid,
            cwd: state::resolve(&View::default(), &self.launch.cwd),
            paths: self.paths.clone(),
            stores: Vec::new(),
            view: View { root },
            overlays,
        }
    }
}
