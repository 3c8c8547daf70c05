//! The sandbox of overlays: bubblewrap shows the real files at their own places, and takes all writes to them.

mod bubblewrap;
mod credentials;
mod downloads;
mod layers;
mod mounting;
mod mounts;
mod written;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use bubblewrap::Bubblewrap;
pub use downloads::Downloads;
use hookproof_model::Launch;
pub use layers::Layers;
pub use mounting::{FAILURE, join_and_run, mount_and_run};
#[cfg(target_os = "linux")]
pub use written::refuses;

use super::{Backend, SHARED_FOLDER, Sandbox};

/// Parks a second copy of the server until the host opens its FIFOs. Two sandboxes on one
/// overlay would not see each other's writes, so both must run in this one.
const PARK_TWIN: &str = r#""$@" >/dev/null 2>&1 <"$0/twin-in" >"$0/twin-out" &"#;

/// A sandbox with the network serves a whole audit, and so may be asked for a second copy again.
const PARK_TWINS: &str =
    r#"while :; do "$@" >/dev/null 2>&1 <"$0/twin-in" >"$0/twin-out"; done >/dev/null 2>&1 &"#;

pub struct Overlays {
    pub bubblewrap: Bubblewrap,
    pub layers: Arc<Layers>,
    pub live_folder: Option<PathBuf>,
}

impl Backend for Overlays {
    fn layers(&self) -> Option<&Layers> {
        Some(&self.layers)
    }

    fn covers(&self, paths: &[PathBuf]) -> bool {
        layers::folders_of(paths.iter().cloned())
            .all(|folder| self.layers.overlays().iter().any(|(outer, _)| folder.starts_with(outer)))
    }

    fn written_paths(&self) -> io::Result<Vec<PathBuf>> {
        written::written_paths(self.layers.overlays())
    }

    fn wrap(&self, launch: &Launch, program: &Path, sandbox: &Sandbox) -> Launch {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let namespaces =
            "--unshare-pid --unshare-ipc --unshare-uts --unshare-cgroup-try --die-with-parent --cap-drop ALL";
        let mut args: Vec<String> = namespaces.split(' ').map(String::from).collect();
        if !sandbox.has_network {
            args.push("--unshare-net".into());
        }
        if mounts::is_root() {
            // Root must still be able to write what it could write outside, but not to mount.
            let mut rights = vec!["CAP_DAC_OVERRIDE", "CAP_FOWNER", "CAP_CHOWN"];
            // A database may refuse to run as root.
            rights.extend(
                ["CAP_SETUID", "CAP_SETGID", "CAP_SETFCAP"]
                    .iter()
                    .filter(|_| !sandbox.services.list.is_empty()),
            );
            args.extend(rights.into_iter().flat_map(|right| ["--cap-add".into(), right.into()]));
        }
        args.extend(self.layers.mounts.arguments.iter().cloned());
        if let Some(folder) = &self.live_folder {
            args.extend(["--bind".into(), text(folder), text(folder)]);
        }
        if sandbox.has_network && self.layers.are_shared() {
            args.extend(mounts::binding_all_sockets());
        }
        args.extend(
            [
                "--bind",
                &text(&sandbox.shared_folder()),
                SHARED_FOLDER,
                "--remount-ro",
                "/",
                "--chdir",
                &text(&launch.cwd),
            ]
            .map(String::from),
        );
        let park = if sandbox.has_network { PARK_TWINS } else { PARK_TWIN };
        let script = match sandbox.services.list[..] {
            [] => format!(r#"{park} exec "$@""#),
            _ => sandbox.services.script(park),
        };
        args.extend(["--", "/bin/sh", "-c", &script, SHARED_FOLDER, &text(program)].map(String::from));
        args.extend(launch.args.iter().cloned());

        let mut line = self.layers.bubblewrap_line(&self.bubblewrap);
        Launch { program: line.remove(0), args: [line, args].concat(), ..launch.clone() }
    }
}
