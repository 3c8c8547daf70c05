//! The overlays that take a sandbox's writes. Several sandboxes may share them, and then see the same files.

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use tempfile::TempDir;

use super::bubblewrap::Bubblewrap;
use super::credentials;
use super::downloads::Downloads;
use super::mounting::FAILURE;
use super::mounts::Mounts;
use crate::locate;
use crate::sandbox::{Wanted, unlock};

/// They outlive a restart of the target, and go when this is dropped.
pub struct Layers {
    scratch: TempDir,
    pub(super) mounts: Mounts,
    /// Two mounts of one overlay would not see each other's writes. So a process holds shared ones in a
    /// namespace, which each sandbox joins.
    holder: Option<Child>,
    /// The files that a hook with no network wrote. None of them holds a rotated token.
    foreign: Mutex<HashSet<PathBuf>>,
    _downloads: Vec<Arc<Downloads>>,
}

impl Layers {
    pub(in crate::sandbox) fn new(wanted: &Wanted, by_bubblewrap: bool) -> Result<Self> {
        let usual = std::env::home_dir().into_iter().chain([std::env::temp_dir(), "/tmp".into()]);
        let writable = folders_of(usual.chain(wanted.paths.iter().cloned())).collect();
        let (mounts, scratch) = Mounts::plan(writable, wanted, by_bubblewrap)
            .context("the sandbox cannot set up its overlays")?;
        Ok(Self {
            scratch,
            mounts,
            holder: None,
            foreign: Mutex::default(),
            _downloads: wanted.downloads.clone(),
        })
    }

    pub fn shared(wanted: &Wanted) -> Result<Self> {
        let mut layers = Self::new(wanted, false)?;
        let mut command = Command::new(std::env::current_exe()?);
        command.args([
            "mount-overlays",
            &serde_json::json!(layers.mounts.own).to_string(),
            "--",
            "/bin/sh",
            "-c",
            "echo; read _",
        ]);
        let holder = layers
            .holder
            .insert(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?);
        ensure!(holder.stdout.take().is_some_and(|mut said| said.read_exact(&mut [0]).is_ok()), FAILURE);
        Ok(layers)
    }

    pub fn disown(&self, paths: impl Iterator<Item = PathBuf>) {
        self.foreign.lock().extend(paths);
    }

    pub(in crate::sandbox) fn folder(&self) -> &Path {
        self.scratch.path()
    }

    /// Each writable folder, with the folder that takes its writes.
    pub(super) fn overlays(&self) -> &[(PathBuf, PathBuf)] {
        &self.mounts.overlays
    }

    pub(in crate::sandbox) fn downloads(&self) -> std::io::Result<Downloads> {
        Downloads::take_from(self.overlays(), self.folder().parent().unwrap_or(self.folder()))
    }

    pub(in crate::sandbox) fn keep_rotated(&self, sent: &HashSet<String>) -> Vec<PathBuf> {
        credentials::keep_rotated(self.overlays(), sent, &self.foreign.lock())
    }

    pub(super) fn are_shared(&self) -> bool {
        self.holder.is_some()
    }

    /// The command line that starts bubblewrap where it finds these overlays.
    pub(super) fn bubblewrap_line(&self, bubblewrap: &Bubblewrap) -> Vec<String> {
        let program = bubblewrap.program.to_string_lossy().into();
        let own = || std::env::current_exe().unwrap_or_default().to_string_lossy().into();
        match (&self.holder, &self.mounts.own) {
            (Some(holder), _) => {
                vec![own(), "join-overlays".into(), holder.id().to_string(), "--".into(), program]
            }
            (None, Some(plan)) => vec![
                own(),
                "mount-overlays".into(),
                serde_json::json!(plan).to_string(),
                "--".into(),
                program,
            ],
            (None, None) => vec![program],
        }
    }
}

/// The nearest folder of each path that can be overlaid.
pub(super) fn folders_of(paths: impl Iterator<Item = PathBuf>) -> impl Iterator<Item = PathBuf> {
    let folders =
        paths.filter_map(|path| path.ancestors().find(|folder| folder.is_dir())?.canonicalize().ok());
    folders.filter(|folder| folder.parent().is_some() && !locate::is_system(folder))
}

impl Drop for Layers {
    fn drop(&mut self) {
        // That closes its stdin first, on which it exits.
        let _ = self.holder.as_mut().map(Child::wait);
        unlock(self.scratch.path());
    }
}
