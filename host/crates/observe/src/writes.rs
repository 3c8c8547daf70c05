//! Finds the files that a server wrote and the connections that it used since the last look.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use hookproof_model::recording::{Reads, SourceInfo, TraceEvent};
use hookproof_model::{Gap, SourceKind, View};
use hookproof_system::sandbox::Sandbox;
use hookproof_system::{
    Connection, Drained, Environment, Files, Handles, Kind, Listeners, Node, Touch, Tracer, database_of,
    locate,
};

use super::source::FILES;

/// How the files that are written become known.
#[derive(Clone, Default)]
pub enum Method {
    Trace(Arc<Tracer>),
    /// By what the sandbox's overlays or copies hold.
    Overlay,
    /// Only those that are held open.
    OpenFiles,
    #[default]
    Nothing,
}

impl Method {
    /// The source that stands for all files that are written, where they are all known.
    pub fn source(&self, settle: Duration) -> Option<SourceInfo> {
        let description = match self {
            Self::Trace(_) => "every file that the server writes",
            Self::Overlay => "every file that the sandboxed server writes",
            Self::OpenFiles | Self::Nothing => return None,
        };
        Some(SourceInfo {
            label: FILES.into(),
            description: format!("{description} within {} s of a reply", settle.as_secs()),
            kind: SourceKind::Files,
            reads: Reads { paths: vec!["/".into()], ..Reads::default() },
            configured: false,
        })
    }
}

/// A file whose content differs, before and after. `None` if there was no such file.
pub type Changed = (PathBuf, [Option<Node>; 2]);

#[derive(Default)]
pub struct Written {
    /// A write is marked as bookkeeping only if it left no file behind.
    pub events: Vec<TraceEvent>,
    /// The paths among them that are folders.
    pub folders: HashSet<String>,
    pub changed: Vec<Changed>,
    pub gaps: Vec<Gap>,
}

#[derive(Default)]
pub struct Writes {
    method: Method,
    view: View,
    /// `None` if no content is wanted.
    files: Option<Arc<Files>>,
    scratch: Option<PathBuf>,
    /// The files that can be written with no call that the trace sees, as they were at the last look.
    held: BTreeMap<PathBuf, Option<Node>>,
    connections: Vec<Connection>,
    /// All that it was ever seen to have. A connection to one stays among the server's own processes.
    listeners: Listeners,
    /// Whether the last look may have come between a trapped call and its outcome.
    may_lag: bool,
    last_look: Option<SystemTime>,
}

fn unlisted(error: std::io::Error) -> Gap {
    Gap::unreadable("the list of the server's files and connections", error)
}

impl Writes {
    /// What is written from now on is noted. Without `reads_contents`, only its path is.
    pub fn attach(
        method: Method,
        environment: &Environment,
        files: &Arc<Files>,
        scratch: Option<PathBuf>,
        reads_contents: bool,
    ) -> Result<Self, Gap> {
        let view = environment.view().map_err(|error| Gap::unreadable("the sandbox's files", error))?;
        if let Method::Trace(tracer) = &method {
            tracer.resume(view.clone(), scratch.clone(), reads_contents);
        }
        let files = reads_contents.then(|| files.clone());
        let mut writes = Self { method, view, files, scratch, may_lag: true, ..Self::default() };
        writes.collect(environment, false).map(|_| writes)
    }

    pub fn view(&self) -> &View {
        &self.view
    }

    /// Whether a look would be sure to find nothing.
    pub fn is_quiet(&self) -> bool {
        match &self.method {
            Method::Trace(tracer) => {
                !tracer.has_news()
                    && !self.may_lag
                    && self.held.is_empty()
                    && self.connections.is_empty()
                    && !tracer.shares_memory()
            }
            Method::Overlay | Method::OpenFiles => self.files.is_none(),
            Method::Nothing => true,
        }
    }

    pub fn collect(&mut self, environment: &Environment, after_a_call: bool) -> Result<Written, Gap> {
        let since = self.last_look.replace(SystemTime::now());
        let Drained { mut touched, refused, events, gaps, opened, accepted, .. } = match &self.method {
            Method::Trace(tracer) => tracer.drain(),
            Method::Nothing => return Ok(Written::default()),
            _ => Drained { opened: true, ..Drained::default() },
        };
        let mut written = Written { events, gaps, ..Written::default() };
        let refused =
            refused.iter().map(|path| TraceEvent::WriteRefused { path: text(path), bookkeeping: false });
        written.events.extend(refused);
        let Some(files) = self.files.clone() else {
            let wrote =
                touched.into_iter().filter(|(path, touch)| touch.is_write || self.was_modified(path, since));
            written
                .events
                .extend(wrote.map(|(path, _)| TraceEvent::Wrote { path: text(&path), bookkeeping: false }));
            self.may_lag = false;
            return Ok(written);
        };

        // Where the kernel does not count a connection's traffic, any call may have used it.
        let used = self.connections.iter().filter(|connection| connection.was_used().unwrap_or(after_a_call));
        written
            .events
            .extend(used.map(|used| TraceEvent::Connected { address: used.address.clone(), refused: false }));
        let mut to_hold: BTreeSet<PathBuf> = if opened || self.may_lag || !self.connections.is_empty() {
            self.open_handles(environment)?
        } else {
            self.held.keys().cloned().collect()
        };
        let is_own = |event: &TraceEvent| matches!(event, TraceEvent::Connected { address, .. } if self.listeners.has(address));
        let has_a_client = accepted && written.events.extract_if(.., |event| is_own(event)).count() == 0;
        written.events.retain(|event| !is_own(event));
        let connected = |address| TraceEvent::Connected { address, refused: false };
        written.events.extend(has_a_client.then(|| connected(self.listeners.client())));
        match &self.method {
            Method::Trace(tracer) => {
                let may_have_shared = after_a_call && tracer.shares_memory();
                written
                    .events
                    .extend(may_have_shared.then(|| connected("another program's shared memory".into())));
                let mapped = tracer.mapped().into_iter().filter(|path| !self.is_scratch(path));
                for path in mapped {
                    files.forget(&path);
                    to_hold.insert(path);
                }
                // The trace sees a call before it is made, so its outcome may still be to come.
                self.may_lag = opened || !touched.is_empty();
            }
            Method::Overlay => to_hold = self.overlaid(environment, &files, &mut touched)?,
            Method::OpenFiles | Method::Nothing => {}
        }
        self.compare(&files, touched, &to_hold, &mut written);
        Ok(written)
    }

    fn compare(
        &mut self,
        files: &Files,
        mut touched: BTreeMap<PathBuf, Touch>,
        to_hold: &BTreeSet<PathBuf>,
        written: &mut Written,
    ) {
        let trapped: HashSet<PathBuf> = touched.keys().cloned().collect();
        for (path, before) in std::mem::take(&mut self.held) {
            touched.entry(path).or_insert(Touch { before: None, is_write: false }).before = before;
        }
        let only_held =
            to_hold.iter().filter(|path| !touched.contains_key(*path)).cloned().collect::<Vec<_>>();
        let all = touched
            .into_iter()
            .map(|(path, touch)| (path, Some(touch)))
            .chain(only_held.into_iter().map(|path| (path, None)));
        for (path, touch) in all {
            let after = match files.node(&self.view, &path) {
                Ok(after) => after,
                Err(gap) => {
                    written.gaps.push(gap);
                    continue;
                }
            };
            if to_hold.contains(&path) || (self.may_lag && trapped.contains(&path)) {
                self.held.insert(path.clone(), after.clone());
            }
            let Some(Touch { before, is_write }) = touch else { continue };
            // A tool that runs hookproof removes folders that the kernel made for an overlay, unseen.
            if after.is_none() && locate::is_hookproofs(&path) {
                continue;
            }
            let (is_written, differs) = match (&before, &after) {
                (Some(before), Some(after)) => {
                    (after.was_written_since(before), !after.has_content_of(before))
                }
                (None, None) => (false, false),
                _ => (true, true),
            };
            if is_write || is_written {
                let bookkeeping = before.is_none() && after.is_none();
                written.events.push(TraceEvent::Wrote { path: text(&path), bookkeeping });
                written.folders.extend(
                    before.iter().chain(&after).filter(|node| node.kind == Kind::Folder).map(|_| text(&path)),
                );
            }
            if differs {
                written.changed.push((path, [before, after]));
            }
        }
    }

    /// Returns the files that are open for writing, and keeps the connections.
    fn open_handles(&mut self, environment: &Environment) -> Result<BTreeSet<PathBuf>, Gap> {
        let Handles { files, mut connections, listeners } = environment.open_handles().map_err(unlisted)?;
        self.listeners.ports.extend(listeners.ports);
        self.listeners.paths.extend(listeners.paths);
        connections.retain(|Connection { address, is_accepted, .. }| {
            !self.is_scratch(address.as_ref())
                && match &self.method {
                    Method::Trace(tracer) => *is_accepted || tracer.has_connected_to(address),
                    _ => !environment.containment().is_isolated(),
                }
        });
        self.connections = connections;
        Ok(files
            .into_iter()
            .filter(|path| !self.is_scratch(path))
            .map(|path| database_of(&self.view, path))
            .collect())
    }

    /// All that the sandbox has written. The real files are its own as they were before that.
    fn overlaid(
        &self,
        environment: &Environment,
        files: &Files,
        touched: &mut BTreeMap<PathBuf, Touch>,
    ) -> Result<BTreeSet<PathBuf>, Gap> {
        let paths = environment.sandbox.as_ref().map(Sandbox::written_paths).transpose().map_err(unlisted)?;
        let paths = paths.into_iter().flatten().map(|path| database_of(&self.view, path));
        // Without the trace, only its folder tells a service's writes from the server's.
        let services = environment.sandbox.iter().flat_map(|sandbox| &sandbox.services.list);
        let theirs: Vec<PathBuf> = services.flat_map(|service| locate::named_by(&service.launch)).collect();
        let is_own =
            |path: &PathBuf| !self.is_scratch(path) && !theirs.iter().any(|folder| path.starts_with(folder));
        let paths: BTreeSet<PathBuf> = paths.filter(is_own).collect();
        for path in paths.iter().filter(|path| !self.held.contains_key(*path)) {
            touched
                .insert(path.clone(), Touch { before: files.node(&View::default(), path)?, is_write: false });
        }
        Ok(paths)
    }

    fn is_scratch(&self, path: &Path) -> bool {
        self.scratch.as_ref().is_some_and(|scratch| path.starts_with(scratch))
    }

    fn was_modified(&self, path: &Path, since: Option<SystemTime>) -> bool {
        // File times lag behind the clock.
        let modified = self.view.locate(path).symlink_metadata().and_then(|file| file.modified()).ok();
        modified.zip(since).is_none_or(|(modified, since)| modified + Duration::from_millis(20) >= since)
    }
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into()
}
