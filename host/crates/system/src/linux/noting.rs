//! Notes the files that one trapped call is about to change, and reads them as they still are.

use std::io;
use std::path::{Path, PathBuf};

use hookproof_model::recording::TraceEvent;
use hookproof_model::{Gap, GapKind, HookTrace, Limit, View};

use super::filter::{self, Action, WRITING_FLAGS};
use super::thread::Thread;
use crate::files::Files;
use crate::paths::{database_of, is_absent, resolve};
use crate::sandbox;
use crate::seen::{Drained, Touch};

/// What is written here is kept nowhere.
const SINKS: [&str; 13] = [
    "/dev/null",
    "/dev/zero",
    "/dev/tty",
    "/dev/pts",
    "/dev/ptmx",
    "/dev/stdout",
    "/dev/stderr",
    "/dev/urandom",
    "/dev/random",
    "/dev/full",
    "/proc/self",
    "/proc/thread-self",
    sandbox::SHARED_FOLDER,
];
/// How many connections and programs are noted between two snapshots.
const MOST_EVENTS: usize = 1000;

#[derive(Clone)]
pub struct Watching {
    pub view: View,
    pub scratch: Option<PathBuf>,
    pub keeps_contents: bool,
}

pub struct Noting<'a> {
    pub files: &'a Files,
    pub is_sandboxed: bool,
    pub watching: Watching,
    pub seen: &'a mut Drained,
    /// That of the hook's run which makes the call.
    pub run: Option<&'a mut HookTrace>,
    /// Whether a call in a sandbox of copies is aimed outside.
    pub would_change_a_real_file: bool,
}

impl Noting<'_> {
    pub fn note(&mut self, thread: &Thread, action: Action) -> io::Result<()> {
        // In a sandbox of copies, a process names the files as the machine does.
        let view = Some(self.watching.view.clone()).filter(|view| view.copied.is_empty()).unwrap_or_default();
        let target = |path: PathBuf| resolve(&view, &path).filter(|_| !is_sink(&path));
        let entry = |path: PathBuf| Some(target(path.parent()?.to_owned())?.join(path.file_name()?));
        match action {
            Action::Open { path, flags } => {
                self.open(target(thread.path(path)?), thread.arguments[flags] as i32)
            }
            Action::OpenIndirect => {
                let [flags] = thread.words(thread.arguments[2])?;
                self.open(target(thread.path(filter::PathAt(Some(0), 1))?), flags as i32);
            }
            Action::Create(path) => self.open(target(thread.path(path)?), libc::O_CREAT | libc::O_TRUNC),
            Action::Change(path) => self.touch(target(thread.path(path)?), false),
            Action::ChangeEntry(path) => self.touch(entry(thread.path(path)?), false),
            Action::ChangeOpen => self.touch(Some(thread.path_of(thread.arguments[0] as i32)?), false),
            Action::MakeFolder(path) => {
                self.touch(entry(thread.path(path)?).filter(|path| !view.locate(path).exists()), false)
            }
            Action::Rename(from, to) => {
                if let Some((from, to)) = entry(thread.path(from)?).zip(entry(thread.path(to)?)) {
                    self.rename(&from, &to)?;
                    self.rename(&to, &from)?;
                }
            }
            Action::Run(path) => {
                // A search of PATH tries many that are not there.
                let program = thread.path(path)?;
                if target(program.clone()).is_some_and(|program| view.locate(&program).is_file()) {
                    add_event(
                        self.seen,
                        self.run.as_deref_mut(),
                        TraceEvent::Ran(
                            self.watching
                                .view
                                .original_of(&program)
                                .unwrap_or(program)
                                .to_string_lossy()
                                .into(),
                        ),
                    );
                }
            }
            // The others name no file.
            _ => {}
        }
        Ok(())
    }

    fn open(&mut self, path: Option<PathBuf>, flags: i32) {
        let Some(path) = path.filter(|path| flags & WRITING_FLAGS != 0 && !self.is_ignored(path)) else {
            return;
        };
        self.seen.opened = true;
        let place = if self.watching.view.copied.is_empty() {
            self.watching.view.locate(&path)
        } else {
            path.clone()
        };
        match place.metadata() {
            // A file with no name yet. Giving it one is a call of its own.
            Ok(found) if found.is_dir() => {}
            // What goes into a FIFO, a device or the kernel is out of sight, as over a connection.
            Ok(found) if !found.is_file() || path.starts_with("/sys") || path.starts_with("/proc") => {
                add_event(
                    self.seen,
                    self.run.as_deref_mut(),
                    TraceEvent::Connected { address: path.to_string_lossy().into(), refused: false },
                );
            }
            Err(_) if flags & libc::O_CREAT == 0 => {}
            _ => self.touch(Some(path), flags & libc::O_TRUNC != 0),
        }
    }

    /// All below a folder moves with it.
    fn rename(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        let start = self.watching.view.locate(from);
        self.touch(Some(from.to_owned()), false);
        let walk = walkdir::WalkDir::new(&start).follow_root_links(false).min_depth(1);
        for entry in walk.into_iter().take(self.files.limits().count(Limit::Files) + 1) {
            let entry = match entry {
                Err(error) if error.depth() == 0 && error.io_error().is_some_and(is_absent) => break,
                entry => entry?,
            };
            let below = entry.path().strip_prefix(&start).unwrap_or(entry.path());
            [from, to].into_iter().for_each(|top| self.touch(Some(top.join(below)), false));
        }
        Ok(())
    }

    /// In a sandbox of copies, that is all beside their root.
    fn is_shared_with_the_host(&self, path: &Path) -> bool {
        let View { root, copied, .. } = &self.watching.view;
        root.as_ref().is_some_and(|root| {
            !copied.is_empty()
                && !path.starts_with(root)
                && root.parent().is_some_and(|above| path.starts_with(above))
        })
    }

    fn is_ignored(&self, path: &Path) -> bool {
        !path.is_absolute()
            || is_sink(path)
            || self.is_shared_with_the_host(path)
            || self.watching.scratch.as_ref().is_some_and(|scratch| path.starts_with(scratch))
    }

    fn touch(&mut self, path: Option<PathBuf>, is_write: bool) {
        let Some(named) = path.filter(|path| !self.is_ignored(path)) else { return };
        let view = &self.watching.view;
        let original = if view.copied.is_empty() { Some(named.clone()) } else { view.original_of(&named) };
        let (is_a_real_file, named) = (original.is_none(), original.unwrap_or(named));
        self.would_change_a_real_file |= is_a_real_file;
        let path = database_of(view, named.clone());
        let is_write = is_write && path == named;
        if let Some(run) = &mut self.run {
            let is_refused = is_a_real_file || (self.is_sandboxed && sandbox::refuses(view, &path));
            let path = path.to_string_lossy().into();
            run.add(if is_refused {
                TraceEvent::WriteRefused { path, bookkeeping: false }
            } else {
                TraceEvent::Wrote { path, bookkeeping: false }
            });
            // Nothing of a sandbox's files is really changed, so there is no more to note.
            if self.is_sandboxed {
                return;
            }
        }
        if let Some(touch) = self.seen.touched.get_mut(&path) {
            touch.is_write |= is_write;
        } else if self.seen.touched.len() + self.seen.refused.len() >= self.files.limits().count(Limit::Files)
        {
            let cause =
                format!("the number of files written is over {}", self.files.limits().describe(Limit::Files));
            self.seen.gaps = vec![Gap::new(GapKind::TooLarge, "", cause)];
        } else if is_a_real_file || (self.is_sandboxed && sandbox::refuses(view, &path)) {
            self.seen.refused.push(path);
        } else {
            if !self.watching.keeps_contents && view.locate(&path).symlink_metadata().is_err() {
                self.seen.absent.insert(path.clone());
            }
            match if self.watching.keeps_contents { self.files.node(view, &path) } else { Ok(None) } {
                Ok(before) => _ = self.seen.touched.insert(path, Touch { before, is_write }),
                Err(gap) => self.seen.gaps.push(gap),
            }
        }
    }
}

fn is_sink(path: &Path) -> bool {
    SINKS.iter().any(|sink| path.starts_with(sink))
}

pub fn add_event(seen: &mut Drained, run: Option<&mut HookTrace>, event: TraceEvent) {
    if let Some(run) = run {
        run.add(event.clone());
    }
    if seen.events.len() < MOST_EVENTS && !seen.events.contains(&event) {
        seen.events.push(event);
    }
}
