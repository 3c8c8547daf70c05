//! Runs a server under bubblewrap, on overlays that take all of its writes.

mod bubblewrap;
mod credentials;
mod downloads;
mod help;
mod layers;
mod mounts;
mod overlays;
mod services;
mod written;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
pub use bubblewrap::Bubblewrap;
pub use downloads::Downloads;
pub use help::help_for;
pub use layers::Layers;
use layers::folders_of;
pub use mounts::Wanted;
pub use overlays::{join_and_run, mount_and_run};
use parking_lot::Mutex;
pub use services::Services;
#[cfg(target_os = "linux")]
pub use written::refuses;
pub use written::written_paths;

use hookproof_model::{Containment, Launch};

/// Where the sandbox sees the folder that it shares with the host.
pub const SHARED_FOLDER: &str = "/dev/hookproof";

/// Parks a second copy of the server until the host opens its FIFOs. Two sandboxes on one
/// overlay would not see each other's writes, so both must run in this one.
const PARK_TWIN: &str = r#""$@" >/dev/null 2>&1 <"$0/twin-in" >"$0/twin-out" &"#;

/// A sandbox with the network serves a whole audit, and so may be asked for a second copy again.
const PARK_TWINS: &str =
    r#"while :; do "$@" >/dev/null 2>&1 <"$0/twin-in" >"$0/twin-out"; done >/dev/null 2>&1 &"#;

pub struct Sandbox {
    bubblewrap: Bubblewrap,
    shared_folder: tempfile::TempDir,
    live_folder: Option<PathBuf>,
    layers: Arc<Layers>,
    pub services: Services,
    has_network: bool,
    /// The real files that got a rotated token.
    kept: Mutex<BTreeSet<PathBuf>>,
    sent: Mutex<HashSet<String>>,
}

impl Sandbox {
    /// Without `layers`, it gets fresh ones.
    pub fn new(bubblewrap: &Bubblewrap, wanted: &Wanted, layers: Option<Arc<Layers>>) -> Result<Self> {
        let layers = match layers {
            Some(layers) => layers,
            None => Layers::new(wanted, bubblewrap.has_overlays())?.into(),
        };
        let shared_folder = tempfile::tempdir_in(layers.scratch.path())?;
        let shared = shared_folder.path();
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
            services: Services::new(&wanted.services, shared)?,
            shared_folder,
            layers,
            live_folder: wanted.live_folder.clone(),
            has_network: wanted.has_network,
            kept: Mutex::default(),
            sent: Mutex::default(),
        })
    }

    pub fn containment(&self) -> Containment {
        if self.has_network { Containment::Networked } else { Containment::Isolated }
    }

    /// What its package managers have fetched so far.
    pub fn downloads(&self) -> std::io::Result<Downloads> {
        let scratch = self.layers.scratch.path();
        Downloads::take_from(self.overlays(), scratch.parent().unwrap_or(scratch))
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
            kept.extend(credentials::keep_rotated(
                self.overlays(),
                &self.sent.lock(),
                &self.layers.foreign.lock(),
            ));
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
        self.shared_folder.path().into()
    }

    pub fn overlays(&self) -> &[(PathBuf, PathBuf)] {
        &self.layers.mounts.overlays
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
        args.extend(self.layers.mounts.arguments.iter().cloned());
        if let Some(folder) = &self.live_folder {
            args.extend(["--bind".into(), text(folder), text(folder)]);
        }
        if self.has_network && self.layers.are_shared() {
            args.extend(mounts::binding_all_sockets());
        }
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
        let mut line = self.layers.bubblewrap_line(&self.bubblewrap);
        Launch { program: line.remove(0), args: [line, args].concat(), env, ..launch.clone() }
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.keep_credentials();
    }
}
