//! Runs a server under bubblewrap, on overlays that take all of its writes.

mod bubblewrap;
mod credentials;
mod downloads;
mod help;
mod mounts;
mod overlays;
mod services;
mod written;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
pub use bubblewrap::Bubblewrap;
pub use downloads::Downloads;
pub use help::help_for;
use mounts::Mounts;
pub use overlays::mount_and_run;
use parking_lot::Mutex;
pub use services::Services;
#[cfg(target_os = "linux")]
pub use written::refuses;
pub use written::written_paths;

use crate::model::{Containment, Launch, Service};

/// Where the sandbox sees the folder that it shares with the host.
pub const SHARED_FOLDER: &str = "/dev/hookproof";

/// Parks a second copy of the server until the host opens its FIFOs. Two sandboxes on one
/// overlay would not see each other's writes, so both must run in this one.
const PARK_TWIN: &str = r#""$@" >/dev/null 2>&1 <"$0/twin-in" >"$0/twin-out" &"#;

/// A sandbox with the network serves a whole audit, and so may be asked for a second copy again.
const PARK_TWINS: &str =
    r#"while :; do "$@" >/dev/null 2>&1 <"$0/twin-in" >"$0/twin-out"; done >/dev/null 2>&1 &"#;

/// What a sandbox is made for.
#[derive(Clone, Default)]
pub struct Wanted {
    /// Overlaid, beside home and the temporary folder.
    pub paths: Vec<PathBuf>,
    pub services: Vec<Service>,
    pub has_network: bool,
    pub downloads: Option<Arc<Downloads>>,
}

/// One set of overlays. They outlive a restart of the server, and go when this is dropped.
pub struct Sandbox {
    bubblewrap: Bubblewrap,
    scratch: tempfile::TempDir,
    mounts: Mounts,
    pub services: Services,
    has_network: bool,
    /// The real files that got a rotated token.
    kept: Mutex<BTreeSet<PathBuf>>,
    sent: Mutex<HashSet<String>>,
    /// Held for as long as they are mounted.
    _downloads: Option<Arc<Downloads>>,
}

impl Sandbox {
    pub fn new(bubblewrap: &Bubblewrap, wanted: Wanted) -> Result<Self> {
        let usual = std::env::home_dir().into_iter().chain([std::env::temp_dir(), "/tmp".into()]);
        let writable = folders_of(usual.chain(wanted.paths.iter().cloned())).collect();
        let (mounts, scratch) = Mounts::plan(writable, &wanted, bubblewrap.has_overlays())
            .context("the sandbox cannot set up its overlays")?;
        let shared = scratch.path().join("shared");
        std::fs::create_dir(&shared)?;
        #[cfg(target_os = "linux")]
        for fifo in ["twin-in", "twin-out", "go"] {
            rustix::fs::mkfifoat(
                rustix::fs::CWD,
                shared.join(fifo),
                rustix::fs::Mode::RUSR | rustix::fs::Mode::WUSR,
            )?;
        }
        Ok(Self {
            bubblewrap: bubblewrap.clone(),
            services: Services::new(&wanted.services, &shared)?,
            scratch,
            mounts,
            has_network: wanted.has_network,
            kept: Mutex::default(),
            sent: Mutex::default(),
            _downloads: wanted.downloads,
        })
    }

    pub fn containment(&self) -> Containment {
        if self.has_network { Containment::Networked } else { Containment::Isolated }
    }

    /// What its package managers have fetched so far.
    pub fn downloads(&self) -> std::io::Result<Downloads> {
        Downloads::take_from(self.overlays(), self.scratch.path().parent().unwrap_or(self.scratch.path()))
    }

    /// A text that hookproof hands over must not come back as a rotated token.
    pub fn note_sent(&self, text: &str) {
        if self.has_network {
            self.sent.lock().insert(text.into());
        }
    }

    /// Copies each rotated token to the real file, since the service may have revoked the old one.
    /// Returns all files that were ever kept in this way.
    pub fn keep_credentials(&self) -> BTreeSet<PathBuf> {
        let mut kept = self.kept.lock();
        if self.has_network {
            kept.extend(credentials::keep_rotated(self.overlays(), &self.sent.lock()));
        }
        kept.clone()
    }

    /// The stdin and stdout of the second copy.
    #[cfg(target_os = "linux")]
    pub fn twin_fifos(&self) -> [PathBuf; 2] {
        ["twin-in", "twin-out"].map(|name| self.shared_folder().join(name))
    }

    /// The host's side of [`SHARED_FOLDER`].
    pub fn shared_folder(&self) -> PathBuf {
        self.scratch.path().join("shared")
    }

    pub fn overlays(&self) -> &[(PathBuf, PathBuf)] {
        &self.mounts.overlays
    }

    /// Whether a sandbox that was made for `paths` would have no more overlays than this one.
    pub fn covers(&self, paths: &[PathBuf]) -> bool {
        folders_of(paths.iter().cloned())
            .all(|folder| self.overlays().iter().any(|(outer, _)| folder.starts_with(outer)))
    }

    /// The same launch, inside the sandbox. `program` is its resolved path.
    pub fn wrap(&self, launch: &Launch, program: &Path) -> Launch {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let namespaces =
            "--unshare-pid --unshare-ipc --unshare-uts --unshare-cgroup-try --die-with-parent --cap-drop ALL";
        let mut args: Vec<String> = namespaces.split(' ').map(String::from).collect();
        if !self.has_network {
            args.push("--unshare-net".into());
        }
        if mounts::is_root() {
            // Root must still be able to write what it could write outside, but not to mount.
            let mut rights = vec!["CAP_DAC_OVERRIDE", "CAP_FOWNER", "CAP_CHOWN"];
            // A database may refuse to run as root.
            rights.extend(
                ["CAP_SETUID", "CAP_SETGID", "CAP_SETFCAP"].iter().filter(|_| !self.services.list.is_empty()),
            );
            args.extend(rights.into_iter().flat_map(|right| ["--cap-add".into(), right.into()]));
        }
        args.extend(self.mounts.arguments.iter().cloned());
        args.extend(
            [
                "--bind",
                &text(&self.shared_folder()),
                SHARED_FOLDER,
                "--remount-ro",
                "/",
                "--chdir",
                &text(&launch.cwd),
            ]
            .map(String::from),
        );
        let park = if self.has_network { PARK_TWINS } else { PARK_TWIN };
        let script = match self.services.list[..] {
            [] => format!(r#"{park} exec "$@""#),
            _ => self.services.script(park),
        };
        args.extend(["--", "/bin/sh", "-c", &script, SHARED_FOLDER, &text(program)].map(String::from));
        args.extend(launch.args.iter().cloned());

        let mut env = launch.env.clone();
        if !self.has_network {
            // `npx` and `uvx` then use their caches or fail at once, instead of waiting for a network.
            for (name, value) in [("npm_config_offline", "true"), ("UV_OFFLINE", "1")] {
                env.entry(name.into()).or_insert(value.into());
            }
        }
        let mut program = text(&self.bubblewrap.program);
        if let Some(plan) = &self.mounts.own {
            args.splice(
                0..0,
                ["mount-overlays".into(), serde_json::json!(plan).to_string(), "--".into(), program],
            );
            program = text(&std::env::current_exe().unwrap_or_default());
        }
        Launch { program, args, env, ..launch.clone() }
    }
}

/// The nearest folder of each path that can be overlaid.
fn folders_of(paths: impl Iterator<Item = PathBuf>) -> impl Iterator<Item = PathBuf> {
    let folders =
        paths.filter_map(|path| path.ancestors().find(|folder| folder.is_dir())?.canonicalize().ok());
    folders.filter(|folder| folder.parent().is_some() && !super::locate::is_system(folder))
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.keep_credentials();
        unlock(self.scratch.path());
    }
}

/// The kernel leaves a folder with no permissions in each overlay's workspace, and a server may too.
fn unlock(folder: &Path) {
    #[cfg(unix)]
    let _ = std::fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .for_each(|entry| unlock(&entry.path()));
}
