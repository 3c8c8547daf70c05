//! The sandbox of copies, which needs no namespaces. Hooks run in a copy of the project, with a throwaway home and
//! temporary folder, and the system refuses them every other write and the network.
//!
//! Each copy lies at its real path below one root, so a path is moved by putting that root in front of it.

pub mod check;
#[cfg(target_os = "linux")]
mod landlock;
mod mirror;
mod seatbelt;
#[cfg(test)]
#[cfg(unix)]
mod tests;

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};
use hookproof_model::{Launch, RealPath, View};
use mirror::{Allowance, Mirror};
use parking_lot::Mutex;
use tempfile::TempDir;
use walkdir::WalkDir;

use super::{Backend, SHARED_VARIABLE, Sandbox, Wanted, unlock};
use crate::stamp::Stamp;
use crate::{locate, resolve};

/// The folders of home that hooks write to. In all of home, only links would be too little and copies too much.
const WRITTEN_AT_HOME: [(&str, Allowance); 8] = [
    (".claude", Allowance::SETTINGS),
    (".cache/uv", Allowance::SETTINGS),
    (".cache", Allowance::LINKS),
    (".config", Allowance::LINKS),
    (".local/share", Allowance::LINKS),
    (".local/state", Allowance::LINKS),
    (".npm", Allowance::LINKS),
    ("", Allowance::LINKS),
];

/// Variables that name a folder, mostly in home.
const FOLDER_VARIABLES: [&str; 6] =
    ["HOME", "CLAUDE_CONFIG_DIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"];

/// By their real paths.
type Entries = HashMap<PathBuf, Option<Stamp>>;

pub struct Copies {
    scratch: TempDir,
    view: View,
    /// The folders whose paths are moved in all that a hook is given. None lies in another.
    moved: Vec<PathBuf>,
    temporary_folder: PathBuf,
    made: Mutex<Entries>,
}

impl Copies {
    pub(super) fn new(wanted: &Wanted) -> Result<Self> {
        let home = std::env::home_dir()
            .and_then(|home| home.real_path().ok())
            .filter(|home| home.parent().is_some());
        Self::around(wanted, home, std::env::temp_dir().real_path()?).context("the project cannot be copied")
    }

    fn around(wanted: &Wanted, home: Option<PathBuf>, temporary_folder: PathBuf) -> io::Result<Self> {
        // Many guards let everything in the temporary folder through, so the copies lie elsewhere if they can.
        let make_in = |place: &Path| tempfile::Builder::new().prefix(".hookproof-").tempdir_in(place).ok();
        let scratch = home.as_ref().and_then(|home| make_in(&home.join(".cache").real_path().ok()?));
        let scratch =
            scratch.or_else(|| make_in(&temporary_folder)).ok_or(io::ErrorKind::PermissionDenied)?;
        let root = scratch.path().join("root");
        let everything = View { root: Some(root.clone()), ..View::default() };
        let mut moved: Vec<PathBuf> = Vec::new();
        let mut copy = |real: &Path, shown_at: &Path, hides_git, allowance| {
            let (copy, finished) = (
                everything.locate(shown_at),
                Vec::from_iter(moved.iter().map(|folder| everything.locate(folder))),
            );
            moved.push(shown_at.to_owned());
            if finished.contains(&copy) {
                Ok(())
            } else {
                Mirror { real, copy: &copy, hides_git, finished: &finished }.make(allowance)
            }
        };

        let is_too_wide =
            |folder: &PathBuf| home.iter().chain([&temporary_folder]).any(|usual| usual.starts_with(folder));
        let projects = wanted
            .project
            .iter()
            .flat_map(|project| [project.clone()].into_iter().chain(locate::repository_of(project)));
        // A plugin's data and the session's file of variables are hookproof's own, and start afresh too.
        let own = wanted.paths.iter().filter(|path| locate::is_hookproofs(path));
        let own =
            own.filter_map(|path| path.ancestors().take(2).find(|folder| folder.is_dir()).map(PathBuf::from));
        for folder in projects.filter(|folder| !is_too_wide(folder)).chain(own) {
            if !wanted
                .live_folder
                .as_ref()
                .is_some_and(|live| locate::is_hookproofs(&folder) && live.starts_with(&folder))
            {
                copy(&folder, &folder, false, Allowance::PROJECT)?;
            }
        }
        for alias in &wanted.aliases {
            // The project comes first, since it may lie in a part of its repository that is not copied.
            let below = wanted.project.as_ref().and_then(|project| project.strip_prefix(&alias.folder).ok());
            if let Some(below) = below.filter(|below| !below.as_os_str().is_empty()) {
                copy(&alias.folder.join(below), &alias.shown_at.join(below), false, Allowance::PROJECT)?;
            }
            copy(&alias.folder, &alias.shown_at, alias.hides_git, Allowance::PROJECT)?;
        }
        if let Some(home) = &home {
            let written = WRITTEN_AT_HOME
                .map(|(name, allowance)| (home.join(name).components().collect::<PathBuf>(), allowance));
            for (folder, allowance) in written.iter().filter(|(folder, _)| folder.is_dir()) {
                copy(folder, folder, false, *allowance)?;
            }
        }
        fs::create_dir_all(everything.locate(&temporary_folder))?;

        moved.sort();
        moved.dedup_by(|inner, outer| inner.starts_with(outer));
        let view =
            View { copied: [&moved[..], std::slice::from_ref(&temporary_folder)].concat(), ..everything };
        let copies = Self { scratch, view, moved, temporary_folder, made: Mutex::default() };
        *copies.made.lock() = copies.entries_below(&root)?;
        Ok(copies)
    }

    pub(super) fn folder(&self) -> &Path {
        self.scratch.path()
    }

    pub fn view(&self) -> &View {
        &self.view
    }

    fn root(&self) -> &Path {
        self.view.root.as_deref().unwrap_or(self.folder())
    }

    /// The text with each path that it holds at its copy's place.
    pub fn moved(&self, text: &str) -> String {
        let is_in_a_name = |letter: char| letter.is_alphanumeric() || "._-~".contains(letter);
        let folders = self.moved.iter().filter_map(|folder| folder.to_str());
        let starts = folders.flat_map(|folder| text.match_indices(folder)).filter(|(at, folder)| {
            !text[..*at].ends_with(is_in_a_name) && !text[at + folder.len()..].starts_with(is_in_a_name)
        });
        let mut starts = Vec::from_iter(starts.map(|(at, _)| at));
        starts.sort_unstable();
        let ends = starts.iter().copied().chain([text.len()]);
        Vec::from_iter([0].iter().chain(&starts).zip(ends).map(|(start, end)| &text[*start..end]))
            .join(&self.root().to_string_lossy())
    }

    pub fn moved_back(&self, text: &str) -> String {
        text.replace(&*self.root().to_string_lossy(), "")
    }

    /// Where the host may change the file that hooks know by this path. Links to real files on the way become copies.
    pub fn writable(&self, path: &Path) -> io::Result<PathBuf> {
        let outside = || io::Error::other("a sandbox of copies holds only the project and home");
        let path = resolve(&self.view, path)
            .filter(|path| self.moved.iter().any(|folder| path.starts_with(folder)))
            .ok_or_else(outside)?;
        for real in
            Vec::from_iter(path.ancestors()).into_iter().rev().filter(|real| self.view.has_a_copy_of(real))
        {
            let copy = self.view.locate(real);
            if copy.is_symlink() {
                fs::remove_file(&copy)?;
                match real.is_dir() {
                    true => Mirror { real, copy: &copy, hides_git: false, finished: &[] }
                        .make(Allowance::LINKS)?,
                    // What cannot be copied starts empty.
                    false => _ = mirror::copy_file(real, &copy),
                }
                self.made.lock().extend(self.entries_below(&copy).unwrap_or_default());
            }
        }
        Ok(self.view.locate(&path))
    }

    /// What was written, made or deleted since this was last asked.
    pub fn newly_written(&self) -> Vec<PathBuf> {
        let (now, mut made) = (self.entries_below(self.root()).unwrap_or_default(), self.made.lock());
        differences(&std::mem::replace(&mut made, now), &made)
    }

    /// A folder has no stamp, since that moves with all that is in it.
    fn entries_below(&self, top: &Path) -> io::Result<Entries> {
        let mut entries = HashMap::new();
        for entry in WalkDir::new(top).follow_root_links(false) {
            // A hook may still be at work, or have locked a folder.
            let Ok((entry, found)) = entry.and_then(|entry| entry.metadata().map(|found| (entry, found)))
            else {
                continue;
            };
            let real = self.view.original_of(entry.path()).ok_or(io::ErrorKind::NotFound)?;
            entries.insert(real, (!found.is_dir()).then(|| Stamp::of(&found)));
        }
        Ok(entries)
    }
}

fn differences(old: &Entries, new: &Entries) -> Vec<PathBuf> {
    let changed = new.iter().filter(|(path, stamp)| old.get(*path) != Some(stamp)).map(|(path, _)| path);
    changed.chain(old.keys().filter(|path| !new.contains_key(*path))).cloned().collect()
}

impl Backend for Copies {
    fn copies(&self) -> Option<&Copies> {
        Some(self)
    }

    fn covers(&self, _: &[PathBuf]) -> bool {
        true
    }

    fn written_paths(&self) -> io::Result<Vec<PathBuf>> {
        Ok(differences(&self.made.lock(), &self.entries_below(self.root())?))
    }

    fn wrap(&self, launch: &Launch, program: &Path, sandbox: &Sandbox) -> Launch {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let mut env = launch.env.clone();
        for (name, folder) in FOLDER_VARIABLES
            .iter()
            .filter_map(|name| Some((name, Path::new(&std::env::var_os(name)?).real_path().ok()?)))
        {
            env.insert(name.to_string(), self.moved(&text(&folder)));
        }
        env.insert("TMPDIR".into(), text(&self.view.locate(&self.temporary_folder)));
        env.insert(SHARED_VARIABLE.into(), text(&sandbox.shared_folder()));
        let (confiner, confinement) = match cfg!(target_os = "macos") {
            true => (seatbelt::PROGRAM.into(), vec!["-p".into(), seatbelt::profile(self.folder())]),
            false => (
                text(&std::env::current_exe().unwrap_or_default()),
                vec!["confine".into(), text(self.folder()), "--".into()],
            ),
        };
        let args = [confinement, vec![text(program)], launch.args.clone()].concat();
        Launch { program: confiner, args, env, ..launch.clone() }
    }
}

impl Drop for Copies {
    fn drop(&mut self) {
        unlock(self.folder());
    }
}

/// Runs the command so that it can write only in `writable`. It returns only if that fails.
#[cfg(target_os = "linux")]
pub fn confine_and_run(writable: &Path, command: &[OsString]) -> anyhow::Error {
    use std::os::unix::process::CommandExt;
    match (landlock::confine(writable), command) {
        (Ok(()), [program, args @ ..]) => std::process::Command::new(program).args(args).exec().into(),
        (Ok(()), []) => anyhow::anyhow!("no command was given"),
        (Err(error), _) => error,
    }
}

#[cfg(not(target_os = "linux"))]
pub fn confine_and_run(_: &Path, _: &[OsString]) -> anyhow::Error {
    anyhow::anyhow!("this system has no way to confine a program to one folder")
}
