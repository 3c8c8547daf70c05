//! What the user asks of an audit, beside the config.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use hookproof_config::Loaded;
use hookproof_hooks::ClientFlags;
use hookproof_judge::Selection;
use hookproof_model::report::{Named, Run};
use hookproof_model::{Context, Secrets, UserError, Verdict};
use hookproof_runner::consent::Policy;
use hookproof_runner::{Aftermath, find_bubblewrap, try_copies, try_overlays};

/// How many of the places that one tool really changed are named.
const MOST_PLACES: usize = 200;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum SandboxChoice {
    /// The best that works here
    #[default]
    Auto,
    /// Throwaway overlays, with bubblewrap (Linux)
    Overlay,
    /// A throwaway copy of the project, for command hooks (Linux and macOS)
    Copy,
    /// The real files. Commands, and tools that may write, then need --allow-writes
    None,
}

#[derive(Clone, Default)]
pub struct Options {
    /// Empty for those of the config.
    pub suites: Vec<String>,
    pub tool: Vec<String>,
    pub tries: Option<u32>,
    pub allow_writes: bool,
    pub isolate: bool,
    pub sandbox: SandboxChoice,
    /// Whether what the hooks name may be started and contacted without a question.
    pub yes: bool,
    pub no_trace: bool,
    pub event: Option<String>,
    pub record: Option<PathBuf>,
    pub baseline: Option<PathBuf>,
    /// The mildest verdict that fails the run, if that is not FAIL.
    pub fail_on: Option<Verdict>,
    pub min_score: Option<u32>,
    pub keep_guards: bool,
    pub client: ClientFlags,
    /// The name of the project's folder.
    pub project: Option<String>,
}

impl Options {
    /// An error if a sandbox was asked for by name, and cannot be had.
    pub(super) async fn policy(&self) -> Result<Policy> {
        let policy = Policy { allow_writes: self.allow_writes, isolate: self.isolate, ..Policy::default() };
        let without = |why: &str| Policy { no_sandbox: Some(why.into()), ..policy.clone() };
        let with_copies = Policy { uses_copies: true, ..policy.clone() };
        Ok(match self.sandbox {
            SandboxChoice::Copy if self.isolate || !self.allow_writes => {
                let (copies, overlays) = futures::join!(try_copies(), try_overlays());
                copies?;
                let no_overlays =
                    overlays.err().filter(|_| !self.isolate).map(|error| UserError::in_one_line(&error));
                Policy { no_overlays, ..with_copies }
            }
            _ if self.isolate => find_bubblewrap().await.map(|_| policy)?,
            SandboxChoice::Overlay if !self.allow_writes => try_overlays().await.map(|()| policy)?,
            SandboxChoice::Auto if !self.allow_writes => match try_overlays().await {
                Ok(()) => policy,
                Err(no_overlays) => match try_copies().await {
                    Ok(()) => {
                        Policy { no_overlays: Some(UserError::in_one_line(&no_overlays)), ..with_copies }
                    }
                    Err(no_copies) => without(&UserError::in_one_line(if cfg!(target_os = "linux") {
                        &no_overlays
                    } else {
                        &no_copies
                    })),
                },
            },
            _ if self.allow_writes => without("--allow-writes was given"),
            _ => without("it is switched off"),
        })
    }

    /// How a report starts.
    pub(super) fn run(
        &self,
        policy: &Policy,
        aftermath: Aftermath,
        interrupted: bool,
        secrets: &Secrets,
    ) -> Run {
        let named = |(name, places): (String, BTreeSet<String>)| Named {
            name: secrets.masked_name(&name),
            what: places.iter().take(MOST_PLACES).map(|place| secrets.masked(place)).collect(),
        };
        let was_wanted = self.sandbox == SandboxChoice::Auto && !self.allow_writes;
        Run {
            project: self.project.clone(),
            isolated: self.isolate,
            not_sandboxed: policy.no_sandbox.clone().filter(|_| was_wanted),
            really_changed: aftermath.changed.into_iter().map(named).collect(),
            kept_credentials: aftermath
                .kept_credentials
                .iter()
                .map(|path| path.display().to_string())
                .collect(),
            interrupted,
            ..Run::now()
        }
    }

    pub(super) fn selection(&self, has_event: bool, is_mod: bool) -> Selection {
        Selection { names: self.suites.clone(), has_event, is_mod, ..Selection::default() }
    }
}

/// The config that the user named, else the default file if there is one. Its `server` is not read.
pub fn optional_config(path: Option<&Path>, default: &Path, context: &mut Context) -> Result<Loaded> {
    match path {
        Some(path) => Loaded::read_without_server(path, context),
        None if default.exists() => {
            Ok(Loaded { was_found: true, ..Loaded::read_without_server(default, context)? })
        }
        None => Ok(Loaded::default()),
    }
}
