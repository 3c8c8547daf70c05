//! Throwaway files for a target: overlays where the system has them, else copies.

mod copy;
mod help;
mod overlay;
mod services;

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
pub use copy::{Copies, check, confine_and_run};
pub use help::help_for;
use hookproof_model::{Containment, Launch, Service};
use overlay::Overlays;
#[cfg(target_os = "linux")]
pub use overlay::refuses;
pub use overlay::{Bubblewrap, Downloads, Layers, join_and_run, mount_and_run};
use parking_lot::Mutex;
pub use services::Services;
use tempfile::TempDir;

use super::Alias;

/// Where a sandbox of overlays sees the folder that it shares with the host.
pub const SHARED_FOLDER: &str = "/dev/hookproof";
/// The variable that names that folder in a sandbox of copies.
pub const SHARED_VARIABLE: &str = "HOOKPROOF_SHARED";

/// What a sandbox is made for.
#[derive(Clone, Default)]
pub struct Wanted {
    /// Overlaid, beside home and the temporary folder.
    pub paths: Vec<PathBuf>,
    /// The project of the hooks. Without overlays, only that is copied whole.
    pub project: Option<PathBuf>,
    pub aliases: Vec<Alias>,
    pub live_folder: Option<PathBuf>,
    pub services: Vec<Service>,
    pub has_network: bool,
    pub downloads: Vec<Arc<Downloads>>,
}

/// One way to keep a target from the real files.
trait Backend: Send + Sync {
    /// The same launch, inside. `program` is its resolved path.
    fn wrap(&self, launch: &Launch, program: &Path, sandbox: &Sandbox) -> Launch;

    /// Whether one that was made for `paths` would take no more writes than this one.
    fn covers(&self, paths: &[PathBuf]) -> bool;

    /// Every path that was written, made or deleted. It serves where there is no trace.
    fn written_paths(&self) -> io::Result<Vec<PathBuf>>;

    fn layers(&self) -> Option<&Layers> {
        None
    }

    fn copies(&self) -> Option<&Copies> {
        None
    }
}

pub struct Sandbox {
    shared_folder: TempDir,
    backend: Box<dyn Backend>,
    pub services: Services,
    has_network: bool,
    /// The real files that got a rotated token.
    kept: Mutex<BTreeSet<PathBuf>>,
    sent: Mutex<HashSet<String>>,
}

impl Sandbox {
    /// Without `layers`, it gets fresh ones.
    pub fn of_overlays(
        bubblewrap: &Bubblewrap,
        wanted: &Wanted,
        layers: Option<Arc<Layers>>,
    ) -> Result<Self> {
        let layers = match layers {
            Some(layers) => layers,
            None => Layers::new(wanted, bubblewrap.has_overlays())?.into(),
        };
        let shared_folder = tempfile::tempdir_in(layers.folder())?;
        #[cfg(target_os = "linux")]
        for fifo in ["twin-in", "twin-out", "go"] {
            use rustix::fs::{CWD, Mode, mkfifoat};
            mkfifoat(CWD, shared_folder.path().join(fifo), Mode::RUSR | Mode::WUSR)?;
        }
        let overlays =
            Overlays { bubblewrap: bubblewrap.clone(), layers, live_folder: wanted.live_folder.clone() };
        Self::new(overlays, shared_folder, wanted)
    }

    /// It has no network and no services.
    pub fn of_copies(wanted: &Wanted) -> Result<Self> {
        let copies = Copies::new(wanted)?;
        let shared_folder = tempfile::tempdir_in(copies.folder())?;
        Self::new(copies, shared_folder, &Wanted::default())
    }

    fn new(backend: impl Backend + 'static, shared_folder: TempDir, wanted: &Wanted) -> Result<Self> {
        Ok(Self {
            services: Services::new(&wanted.services, shared_folder.path())?,
            shared_folder,
            backend: Box::new(backend),
            has_network: wanted.has_network,
            kept: Mutex::default(),
            sent: Mutex::default(),
        })
    }

    pub fn containment(&self) -> Containment {
        if self.has_network { Containment::Networked } else { Containment::Isolated }
    }

    /// What its package managers have fetched so far.
    pub fn downloads(&self) -> io::Result<Downloads> {
        self.backend.layers().ok_or(io::ErrorKind::Unsupported)?.downloads()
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
        if let Some(layers) = self.backend.layers().filter(|_| self.has_network) {
            kept.extend(layers.keep_rotated(&self.sent.lock()));
        }
        kept.clone()
    }

    /// The stdin and stdout of the second server.
    #[cfg(target_os = "linux")]
    pub fn twin_fifos(&self) -> [PathBuf; 2] {
        ["twin-in", "twin-out"].map(|name| self.shared_folder().join(name))
    }

    /// The host's side of [`SHARED_FOLDER`].
    pub fn shared_folder(&self) -> PathBuf {
        self.shared_folder.path().into()
    }

    pub fn copies(&self) -> Option<&Copies> {
        self.backend.copies()
    }

    pub fn covers(&self, paths: &[PathBuf]) -> bool {
        self.backend.covers(paths)
    }

    pub fn written_paths(&self) -> io::Result<Vec<PathBuf>> {
        self.backend.written_paths()
    }

    /// The same launch, inside the sandbox. `program` is its resolved path.
    pub fn wrap(&self, launch: &Launch, program: &Path) -> Launch {
        let mut launch = launch.clone();
        if !self.has_network {
            // `npx` and `uvx` then use their caches or fail at once, instead of waiting for a network.
            for (name, value) in [("npm_config_offline", "true"), ("UV_OFFLINE", "1")] {
                launch.env.entry(name.into()).or_insert(value.into());
            }
        }
        self.backend.wrap(&launch, program, self)
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.keep_credentials();
    }
}

/// Lets a folder be removed. The kernel leaves one with no permissions in each overlay's workspace, and a hook may too.
fn unlock(folder: &Path) {
    #[cfg(unix)]
    let _ = std::fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700));
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            unlock(&entry.path());
        }
    }
}
