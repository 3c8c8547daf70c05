//! Plans the sandbox's file system, as arguments for bubblewrap.
//!
//! Without the network, even the read-only part is made of overlays. A read-only bind lets the server
//! connect to any unix socket of the host, and write to any FIFO; through an overlay, they lead nowhere.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::mounting::Plan;
use crate::sandbox::Wanted;

/// File systems that hold no sockets, and that an overlay may refuse.
const PLAIN: [&str; 6] = ["vfat", "exfat", "msdos", "squashfs", "iso9660", "erofs"];
/// File systems that can take an overlay's writes.
const UPPER: [&str; 5] = ["ext4", "xfs", "btrfs", "tmpfs", "f2fs"];
/// File systems that an overlay can cover. Any other kind stays out of the sandbox, unless the
/// server names a path in it.
const LOWER: [&str; 11] =
    ["ext2", "ext3", "ext4", "xfs", "btrfs", "tmpfs", "f2fs", "zfs", "bcachefs", "overlay", "ramfs"];

pub struct Mounts {
    pub arguments: Vec<String>,
    /// Each writable folder, with the folder that takes its writes.
    pub overlays: Vec<(PathBuf, PathBuf)>,
    /// The overlays that hookproof mounts itself.
    pub own: Option<Plan>,
    /// The machine's mount points, with their file systems.
    table: Vec<(PathBuf, String)>,
}

impl Mounts {
    pub fn plan(
        mut writable: Vec<PathBuf>,
        wanted: &Wanted,
        bubblewrap_has_overlays: bool,
    ) -> Result<(Self, TempDir)> {
        let mut mounts =
            Self { arguments: Vec::new(), overlays: Vec::new(), own: None, table: mount_table()? };
        let scratch = mounts.scratch_outside(&writable)?;
        if !bubblewrap_has_overlays {
            fs::create_dir(
                &mounts
                    .own
                    .insert(Plan { folder: scratch.path().join("mounts"), overlays: Vec::new() })
                    .folder,
            )?;
        }
        if wanted.has_network {
            mounts.add(["--ro-bind", "/", "/"].map(Path::new));
        } else {
            mounts.add(["--ro-bind-try", "/sys", "/sys"].map(Path::new));
            mounts.mirror(Path::new("/"), None)?;
        }
        mounts.add(["--dev", "/dev", "--proc", "/proc"].map(Path::new));

        writable.sort();
        writable.dedup();
        for folder in &writable {
            let outer =
                mounts.overlays.iter().map(|(outer, _)| outer).rfind(|outer| folder.starts_with(outer));
            // Only folders of the user's own can be copied up on the way down from an outer overlay.
            if !outer.is_some_and(|outer| folder.ancestors().take_while(|step| step != outer).all(is_mine)) {
                mounts.mirror(folder, Some(scratch.path()))?;
            }
        }
        let mut caches: BTreeMap<&PathBuf, Vec<PathBuf>> = BTreeMap::new();
        for (cache, layer) in wanted.downloads.iter().flat_map(|downloads| &downloads.layers) {
            caches.entry(cache).or_insert_with(|| vec![cache.clone()]).push(layer.clone());
        }
        for (cache, mut lower) in caches {
            lower.retain(|folder| folder.is_dir());
            mounts.overlay(cache, lower, scratch.path())?;
        }
        for alias in &wanted.aliases {
            let upper = mounts.overlay(&alias.shown_at, vec![alias.folder.clone()], scratch.path())?;
            if alias.hides_git {
                white_out(&upper.join(".git"))?;
            }
        }
        if wanted.has_network {
            mounts.keep_sockets();
        }
        Ok((mounts, scratch))
    }

    /// An overlay's writes cannot go to a folder that it covers.
    fn scratch_outside(&self, writable: &[PathBuf]) -> Result<TempDir> {
        let runtime = std::env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from);
        let candidates = ["/var/tmp".into(), "/dev/shm".into()]
            .into_iter()
            .chain(runtime)
            .filter_map(|folder: PathBuf| folder.canonicalize().ok());
        let mut usable = candidates.filter(|folder| {
            UPPER.contains(&self.file_system(folder))
                && !writable.iter().any(|covered| folder.starts_with(covered))
        });
        let scratch =
            usable.find_map(|folder| tempfile::Builder::new().prefix(".hookproof-").tempdir_in(folder).ok());
        scratch.context("neither /var/tmp nor /dev/shm can take the server's writes")
    }

    fn file_system(&self, path: &Path) -> &str {
        let above = self.table.iter().filter(|(point, _)| path.starts_with(point));
        above.max_by_key(|(point, _)| point.as_os_str().len()).map_or("", |(_, kind)| kind)
    }

    fn add<const N: usize>(&mut self, words: [&Path; N]) {
        self.arguments.extend(words.map(|word| word.to_string_lossy().into_owned()));
    }

    /// Shows `folder` in the sandbox: writable with its writes kept under `scratch`, else read-only.
    fn mirror(&mut self, folder: &Path, scratch: Option<&Path>) -> Result<()> {
        let flag = Path::new;
        let kind = self.file_system(folder);
        if self.table.iter().any(|(point, _)| point != folder && point.starts_with(folder)) {
            self.mirror_children(folder, scratch)?;
        } else if let Some(scratch) = scratch {
            self.overlay(folder, vec![folder.into()], scratch)?;
        } else if PLAIN.contains(&kind) {
            self.add([flag("--ro-bind-try"), folder, folder]);
        } else if (LOWER.contains(&kind) || kind == self.file_system(flag("/")))
            && fs::read_dir(folder).is_ok()
        {
            match self.own.as_mut().map(|plan| plan.add(vec![folder.into()], None)) {
                Some(point) => self.add([flag("--ro-bind"), &point, folder]),
                None => self.add([
                    flag("--overlay-src"),
                    folder,
                    flag("--tmp-overlay"),
                    folder,
                    flag("--remount-ro"),
                    folder,
                ]),
            }
        }
        Ok(())
    }

    /// Shows the `lower` folders at `folder`, the last on top, and returns the folder under `scratch` that takes the writes.
    fn overlay(&mut self, folder: &Path, lower: Vec<PathBuf>, scratch: &Path) -> Result<PathBuf> {
        let flag = Path::new;
        let [upper, work] =
            ["upper", "work"].map(|name| scratch.join(format!("{name}{}", self.overlays.len())));
        fs::create_dir(&upper).and_then(|()| fs::create_dir(&work))?;
        // The overlay's top shows the mode and the owner of this folder, and PostgreSQL checks both.
        if folder.is_dir() && is_mine(folder) {
            copy_attributes(folder, &upper)?;
        }
        if let Some(plan) = &mut self.own {
            let point = plan.add(lower, Some([upper.clone(), work]));
            self.add([flag("--bind"), &point, folder]);
        } else {
            lower.iter().for_each(|layer| self.add([flag("--overlay-src"), layer]));
            self.add([flag("--overlay"), &upper, &work, folder]);
        }
        self.overlays.push((folder.to_owned(), upper.clone()));
        Ok(upper)
    }

    /// Binds the sockets that an overlay would cut off, such as PostgreSQL's in `/tmp`.
    fn keep_sockets(&mut self) {
        for socket in listening_sockets() {
            if self.overlays.iter().any(|(covered, _)| socket.starts_with(covered)) {
                self.add([Path::new("--ro-bind-try"), &socket, &socket]);
            }
        }
    }

    /// An overlay cannot cover a folder that has mounts below it, so that is rebuilt piece by piece.
    fn mirror_children(&mut self, folder: &Path, scratch: Option<&Path>) -> Result<()> {
        let flag = Path::new;
        self.add([flag("--dir"), folder]);
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let path = entry.path();
            match entry.file_type()? {
                _ if ["/dev", "/proc", "/sys"].iter().any(|special| path == flag(special)) => {}
                kind if kind.is_dir() => self.mirror(&path, scratch)?,
                // The read-only pass has made these already.
                _ if scratch.is_some() => {}
                kind if kind.is_symlink() => self.add([flag("--symlink"), &fs::read_link(&path)?, &path]),
                _ if path.is_file() && self.file_system(&path) != "nsfs" => {
                    self.add([flag("--ro-bind-try"), &path, &path])
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// The arguments that give a sandbox on shared overlays the machine's sockets back.
pub fn binding_all_sockets() -> Vec<String> {
    let paths = listening_sockets().into_iter().map(|socket| socket.to_string_lossy().into_owned());
    paths.flat_map(|path| ["--ro-bind-try".into(), path.clone(), path]).collect()
}

/// In an upper folder, this device stands for a file that was deleted.
#[cfg(target_os = "linux")]
fn white_out(path: &Path) -> std::io::Result<()> {
    use rustix::fs::{CWD, FileType, Mode, mknodat};
    Ok(mknodat(CWD, path, FileType::CharacterDevice, Mode::empty(), 0)?)
}

#[cfg(not(target_os = "linux"))]
fn white_out(_: &Path) -> std::io::Result<()> {
    Err(std::io::ErrorKind::Unsupported.into())
}

pub fn copy_attributes(from: &Path, to: &Path) -> std::io::Result<()> {
    let metadata = from.metadata()?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, chown};
        // Root in a user namespace cannot name every owner.
        let _ = chown(to, Some(metadata.uid()), Some(metadata.gid()));
    }
    fs::set_permissions(to, metadata.permissions())
}

#[cfg(target_os = "linux")]
fn mount_table() -> Result<Vec<(PathBuf, String)>> {
    let mounts = procfs::mounts().context("cannot read /proc/mounts")?;
    Ok(mounts
        .into_iter()
        .map(|mount| (mount.fs_file.replace("\\040", " ").into(), mount.fs_vfstype))
        .collect())
}

#[cfg(not(target_os = "linux"))]
fn mount_table() -> Result<Vec<(PathBuf, String)>> {
    Ok(Vec::new())
}

#[cfg(target_os = "linux")]
fn listening_sockets() -> BTreeSet<PathBuf> {
    let named = procfs::net::unix().unwrap_or_default().into_iter().filter_map(|socket| socket.path);
    named.filter(|path| path.is_absolute()).filter_map(|path| path.canonicalize().ok()).collect()
}

#[cfg(not(target_os = "linux"))]
fn listening_sockets() -> BTreeSet<PathBuf> {
    BTreeSet::new()
}

#[cfg(unix)]
pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

#[cfg(unix)]
pub fn is_mine(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let mine = (rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw());
    is_root() || fs::metadata(path).is_ok_and(|metadata| (metadata.uid(), metadata.gid()) == mine)
}

#[cfg(not(unix))]
pub fn is_root() -> bool {
    false
}

#[cfg(not(unix))]
pub fn is_mine(_: &Path) -> bool {
    false
}
