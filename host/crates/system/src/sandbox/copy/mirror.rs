//! Copies a tree of files. What is large, or only ever read, becomes a link to the real thing.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Write};
#[cfg(unix)]
use std::os::unix::fs::symlink;
#[cfg(windows)]
use std::os::windows::fs::symlink_file as symlink;
use std::path::{Path, PathBuf};

use hookproof_model::{View, credentials};

use crate::{locate, resolve};

/// How much is copied. Folders are taken level by level, so it is the deepest that become links.
#[derive(Clone, Copy)]
pub struct Allowance {
    /// How many levels of folders below the top are entered.
    pub depth: usize,
    pub entries: usize,
    pub largest_file: u64,
    pub bytes: u64,
}

impl Allowance {
    pub const PROJECT: Self =
        Self { depth: usize::MAX, entries: 20_000, largest_file: 16 << 20, bytes: 256 << 20 };
    pub const SETTINGS: Self = Self { depth: 2, entries: 500, largest_file: 256 << 10, bytes: 8 << 20 };
    pub const LINKS: Self = Self { depth: 0, entries: 0, largest_file: 0, bytes: 0 };
}

/// The parts of `.git` that no hook changes.
const GIT_STORES: [&str; 4] = ["modules", "lfs", "worktrees", "rr-cache"];

pub struct Mirror<'a> {
    pub real: &'a Path,
    pub copy: &'a Path,
    pub hides_git: bool,
    /// Copies inside this one that are complete.
    pub finished: &'a [PathBuf],
}

impl Mirror<'_> {
    /// What the copy has already stays as it is.
    pub fn make(&self, mut allowance: Allowance) -> io::Result<()> {
        fs::create_dir_all(self.copy)?;
        let (mut folders, mut linked) = (VecDeque::from([(PathBuf::new(), 0)]), Vec::new());
        while let Some((folder, depth)) = folders.pop_front() {
            // What cannot be read here cannot be read by a hook either.
            for entry in fs::read_dir(self.real.join(&folder)).into_iter().flatten().flatten() {
                let (inside, Ok(found)) = (folder.join(entry.file_name()), entry.metadata()) else {
                    continue;
                };
                let (real, copy) = (self.real.join(&inside), self.copy.join(&inside));
                allowance.entries = allowance.entries.saturating_sub(1);
                if (self.hides_git && inside == Path::new(".git"))
                    || locate::is_hookproofs(entry.file_name().as_ref())
                {
                    continue;
                } else if let Ok(there) = copy.symlink_metadata() {
                    folders.extend(
                        (there.is_dir() && found.is_dir() && !self.finished.contains(&copy))
                            .then_some((inside, depth + 1)),
                    );
                } else if found.is_symlink() {
                    symlink(self.target_of(&real)?, copy)?;
                } else if inside.ends_with(".git/objects") {
                    borrow_objects(&real, &copy)?;
                } else if found.is_dir()
                    && depth < allowance.depth
                    && allowance.entries > 0
                    && !is_only_read(&inside)
                {
                    fs::create_dir(copy)?;
                    folders.push_back((inside, depth + 1));
                } else if found.is_file()
                    && found.len() <= allowance.largest_file.min(allowance.bytes)
                    && allowance.bytes > 0
                    && copy_file(&real, &copy).is_ok()
                {
                    allowance.bytes -= found.len();
                } else {
                    symlink(real, copy)?;
                    linked.extend(found.is_dir().then_some(inside));
                }
            }
        }
        self.keep_git_quiet_about(&linked)
    }

    /// A link that leads out of the copy is made to lead where the real one does.
    fn target_of(&self, link: &Path) -> io::Result<PathBuf> {
        let target = fs::read_link(link)?;
        let stays_inside = target.is_relative()
            && resolve(&View::default(), link).is_some_and(|end| end.starts_with(self.real));
        Ok(if stays_inside { target } else { link.into() })
    }

    /// A pattern such as `node_modules/` does not match a link.
    fn keep_git_quiet_about(&self, linked: &[PathBuf]) -> io::Result<()> {
        let git = self.copy.join(".git");
        let exclude = git.join("info/exclude");
        let is_copied = git.symlink_metadata().is_ok_and(|git| git.is_dir())
            && !git.join("info").is_symlink()
            && !exclude.is_symlink();
        if linked.is_empty() || !is_copied {
            return Ok(());
        }
        fs::create_dir_all(git.join("info"))?;
        let patterns = String::from_iter(linked.iter().map(|folder| format!("\n/{}", folder.display())));
        File::options().create(true).append(true).open(exclude)?.write_all(patterns.as_bytes())
    }
}

fn is_only_read(folder: &Path) -> bool {
    let is_named =
        |names: &[&str]| folder.file_name().is_some_and(|own| names.iter().any(|name| own == *name));
    is_named(&locate::SKIPPED)
        || (is_named(&GIT_STORES) && folder.parent().is_some_and(|above| above.ends_with(".git")))
}

/// Git reads the real objects, and writes new ones into the copy.
fn borrow_objects(real: &Path, copy: &Path) -> io::Result<()> {
    fs::create_dir_all(copy.join("info"))?;
    fs::write(copy.join("info/alternates"), format!("{}\n", real.display()))
}

/// It keeps the file's time. Credentials are never copied, so that a kill leaves none behind.
pub fn copy_file(real: &Path, copy: &Path) -> io::Result<()> {
    if credentials::files::is_named_as_one(real) {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let copied =
        fs::copy(real, copy).and_then(|_| File::open(copy)?.set_modified(real.metadata()?.modified()?));
    copied.inspect_err(|_| _ = fs::remove_file(copy))
}
