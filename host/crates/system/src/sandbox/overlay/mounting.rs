//! Mounts the overlays that sandboxes share, or that a bubblewrap before 0.11 cannot mount. A copy of hookproof does that
//! in namespaces of its own, and becomes bubblewrap.

use std::ffi::OsString;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub const FAILURE: &str = "cannot mount the overlays";

#[derive(Serialize, Deserialize)]
pub struct Plan {
    /// Gets a tmpfs with the mount points.
    pub folder: PathBuf,
    /// The lower folders of each, the last on top, with its upper and its work folder if it is writable.
    pub overlays: Vec<(Vec<PathBuf>, Option<[PathBuf; 2]>)>,
}

impl Plan {
    /// Returns where it will be mounted.
    pub fn add(&mut self, lower: Vec<PathBuf>, writes: Option<[PathBuf; 2]>) -> PathBuf {
        self.overlays.push((lower, writes));
        self.point(self.overlays.len() - 1)
    }

    fn point(&self, index: usize) -> PathBuf {
        self.folder.join(index.to_string())
    }
}

/// Returns only if it fails. The process must have one thread.
#[cfg(target_os = "linux")]
pub fn mount_and_run(plan: &str, command: &[OsString]) -> anyhow::Error {
    run_after(serde_json::from_str(plan).map_err(anyhow::Error::from).and_then(|plan| mount(&plan)), command)
}

/// The same, in the namespaces in which the process `holder` has mounted them.
#[cfg(target_os = "linux")]
pub fn join_and_run(holder: u32, command: &[OsString]) -> anyhow::Error {
    use std::os::fd::AsFd;
    let join = |kind: &&str| {
        let namespace = std::fs::File::open(format!("/proc/{holder}/ns/{kind}"))?;
        Ok(crate::platform::join_namespace(namespace.as_fd())?)
    };
    let kinds: &[&str] = if rustix::process::geteuid().is_root() { &["mnt"] } else { &["user", "mnt"] };
    run_after(kinds.iter().try_for_each(join), command)
}

#[cfg(target_os = "linux")]
fn run_after(mounting: anyhow::Result<()>, command: &[OsString]) -> anyhow::Error {
    use std::os::unix::process::CommandExt;
    match (mounting, command) {
        (Err(error), _) => error.context(FAILURE),
        (Ok(()), [program, args @ ..]) => std::process::Command::new(program).args(args).exec().into(),
        (Ok(()), []) => anyhow::anyhow!("there is no command"),
    }
}

#[cfg(not(target_os = "linux"))]
pub fn mount_and_run(_: &str, _: &[OsString]) -> anyhow::Error {
    anyhow::anyhow!(FAILURE)
}

#[cfg(not(target_os = "linux"))]
pub fn join_and_run(_: u32, _: &[OsString]) -> anyhow::Error {
    anyhow::anyhow!(FAILURE)
}

#[cfg(target_os = "linux")]
fn mount(plan: &Plan) -> anyhow::Result<()> {
    use std::fs;

    use anyhow::Context;
    use rustix::mount::{self, MountFlags, MountPropagationFlags};

    let (user, group) = (rustix::process::geteuid(), rustix::process::getegid().as_raw());
    crate::platform::unshare_mounts(!user.is_root()).context("no namespace")?;
    if !user.is_root() {
        let maps = [
            ("setgroups", "deny".into()),
            ("uid_map", format!("{0} {0} 1", user.as_raw())),
            ("gid_map", format!("{group} {group} 1")),
        ];
        maps.iter()
            .try_for_each(|(name, text)| fs::write(format!("/proc/self/{name}"), text).context(*name))?;
    }
    mount::mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?;
    mount::mount("tmpfs", &plan.folder, "tmpfs", MountFlags::empty(), None)?;
    // An overlay with no upper folder needs two lower ones.
    let empty = plan.folder.join("empty");
    fs::create_dir(&empty)?;
    let option =
        |path: &PathBuf| path.to_string_lossy().replace('\\', "\\\\").replace(',', "\\,").replace(':', "\\:");
    for (index, (lower, writes)) in plan.overlays.iter().enumerate() {
        let rest = match writes {
            Some([upper, work]) => format!(",upperdir={},workdir={}", option(upper), option(work)),
            None => format!(":{}", option(&empty)),
        };
        let lower = Vec::from_iter(lower.iter().rev().map(option)).join(":");
        let options = std::ffi::CString::new(format!("userxattr,lowerdir={lower}{rest}"))?;
        fs::create_dir(plan.point(index))?;
        mount::mount("overlay", plan.point(index), "overlay", MountFlags::empty(), &*options)
            .context(lower)?;
    }
    Ok(())
}
