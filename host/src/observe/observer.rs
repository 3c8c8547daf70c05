//! Watches one target, from its start to its exit.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::databases::Databases;
use super::observed::{Ask, Observed};
use super::probes::{Choice, Probes};
use super::source::{self, Source, Watched};
use super::writes::{Method, Writes, Written};
use crate::analysis::is_bookkeeping;
use crate::component::Access;
use crate::model::recording::{Delta, Entry, Moment, Part, SnapshotSet, TraceEvent};
use crate::model::{Address, Gap, GapKind, Limit, Location, SourceKind, Target, View};
use crate::system::{self, Activity, Environment, locate};

pub struct Observer {
    probes: Arc<Probes>,
    target: Arc<dyn Target>,
    environment: Arc<Environment>,
    location: Location,
    view: View,
    writes: Arc<Mutex<Writes>>,
    /// How often the target had been started when `view` and `writes` were made.
    starts: usize,
    is_auto: bool,
    /// Whether a write that no snapshot shows is a gap: no trace, no sandbox and no probe would see it.
    may_miss_writes: bool,
    /// The paths that the server and the tool name. What lies above them is never bookkeeping.
    roots: Vec<PathBuf>,
    sources: Vec<Watched>,
    databases: Databases,
    /// The labels of the readers and resources that `"auto"` found, and that failed.
    pub failed: Vec<String>,
}

impl Observer {
    pub fn new(probes: &Arc<Probes>, target: &Arc<dyn Target>, environment: &Arc<Environment>) -> Self {
        Self {
            probes: probes.clone(),
            target: target.clone(),
            environment: environment.clone(),
            location: target.location(),
            view: View::default(),
            writes: Arc::default(),
            starts: usize::MAX,
            is_auto: false,
            may_miss_writes: false,
            roots: Vec::new(),
            sources: Vec::new(),
            databases: Databases::default(),
            failed: Vec::new(),
        }
    }

    pub fn view(&self) -> &View {
        &self.view
    }

    pub fn location(&self) -> &Location {
        &self.location
    }

    fn method(&self) -> Method {
        match self.environment.tracer() {
            _ if self.location.remote.is_some() => Method::Nothing,
            Some(tracer) => Method::Trace(tracer.clone()),
            None if self.environment.sandbox.is_some() => Method::Overlay,
            None => Method::OpenFiles,
        }
    }

    /// Follows the target's processes, if they are new. Returns whether they were.
    pub async fn attach(&mut self) -> Result<bool, Gap> {
        let starts = self.environment.starts();
        if self.starts == starts {
            return Ok(false);
        }
        let (method, environment, probes) = (self.method(), self.environment.clone(), self.probes.clone());
        let scratch = self.location.scratch.clone();
        let attaching =
            move || Writes::attach(method, &environment, probes.files_reader(), scratch, probes.are_used());
        let writes = blocking(attaching).await?;
        (self.view, self.starts) = (writes.view().clone(), starts);
        self.writes = Arc::new(Mutex::new(writes));
        Ok(true)
    }

    /// For a second process that was started beside the first, which is no restart.
    pub fn forget_start(&mut self) {
        self.starts = self.environment.starts();
    }

    pub fn activity(&self) -> Activity {
        match self.location.remote {
            Some(_) => Activity::Unknown,
            None => self.environment.activity(self.probes.limits().duration(Limit::SettleSeconds)),
        }
    }

    /// Whether the trace has seen something since the last snapshot.
    pub fn has_news(&self) -> bool {
        self.environment.tracer().is_some_and(|tracer| tracer.has_news())
    }

    /// Whether it has tried, since the last snapshot, a loopback address at which the sandbox has nothing.
    pub fn was_refused_a_service(&self) -> bool {
        let events = self.environment.tracer().map(|tracer| tracer.events()).unwrap_or_default();
        let mut connections = events.iter().filter_map(|event| match event {
            TraceEvent::Connected { address, refused } => Some((Address::parse(address)?, *refused)),
            _ => None,
        });
        connections.clone().any(|(address, _)| address.is_loopback())
            && connections.all(|(_, refused)| refused)
    }

    pub fn time_held(&self) -> Duration {
        self.environment.tracer().map(|tracer| tracer.time_held()).unwrap_or_default()
    }

    pub fn is_watching(&self) -> bool {
        !self.sources.is_empty() || (self.is_auto && self.location.remote.is_none())
    }

    /// Whether a snapshot would make a request to the server.
    pub fn would_ask_the_server(&self, ask: Ask) -> bool {
        self.sources.iter().any(|watched| watched.source.asks_the_server() && watched.is_due(ask))
    }

    pub fn has_source(&self, test: impl Fn(&Source) -> bool) -> bool {
        self.sources.iter().any(|watched| test(&watched.source))
    }

    /// Sets what is watched for one tool. `paths` are those in its arguments, and `found` the
    /// readers and resources that `"auto"` may ask.
    pub fn watch(&mut self, choice: &Choice, paths: &[PathBuf], found: Vec<Source>) -> Vec<Entry> {
        let (method, location) = (self.method(), &self.location);
        let named: Vec<PathBuf> = location.cwd.iter().chain(&location.paths).chain(paths).cloned().collect();
        let stores = location.stores.iter().map(|(folder, _)| folder.clone());
        self.roots =
            named.iter().cloned().chain(stores).chain(self.probes.usual_roots.iter().cloned()).collect();
        self.is_auto = choice.auto;
        self.may_miss_writes =
            choice.auto && choice.sources.is_empty() && matches!(method, Method::OpenFiles);

        let mut entries = vec![Entry::Traced(matches!(method, Method::Trace(_)))];
        let mut sources = [choice.sources.clone(), found].concat();
        entries.extend(choice.gap.clone().map(Entry::Gap));
        if choice.auto {
            let store = |(folder, ignore): &(PathBuf, &[&str])| {
                self.probes.files(vec![folder.clone()], ignore, "the mod's store and home".into())
            };
            sources.extend(location.stores.iter().map(store));
            entries.extend(
                method.source(self.probes.limits().duration(Limit::SettleSeconds)).map(Entry::Source),
            );
            if matches!(method, Method::OpenFiles | Method::Nothing) {
                let guessed = locate::roots(named).into_iter();
                sources.extend(guessed.map(|root| {
                    let description = format!("files at {}", root.display());
                    self.probes.files(vec![root], &locate::SKIPPED, description)
                }));
            }
            entries.extend(location.remote.iter().map(|place| {
                let cause =
                    format!("the server runs at {place}, and has no reader or resource that shows its state");
                Entry::Gap(Gap::new(GapKind::Remote, place, cause))
            }));
        }
        if let Method::Trace(tracer) = &method {
            let is_named = |address: &String| {
                choice.sources.iter().any(|source| source.info.reads.addresses.contains(address))
            };
            let mut found = self.probes.databases.lock().clone();
            found.retain(|source| choice.auto && !source.info.reads.addresses.iter().any(is_named));
            sources.extend(self.databases.expect(found, tracer, &self.view, self.probes.limits()));
        }
        sources.sort_by_key(|source| source.info.kind);
        entries.extend(sources.iter().map(|source| Entry::Source(source.info.clone())));

        let mut earlier = std::mem::take(&mut self.sources);
        for source in sources {
            let known = earlier.iter().position(|watched| watched.source.is_same_as(&source));
            self.sources.push(known.map(|at| earlier.swap_remove(at)).unwrap_or_else(|| {
                self.probes.record_use(&source);
                Watched::new(source)
            }));
        }
        entries
    }

    /// All that happened since the last snapshot. `deadline` is for each request of a probe that the user named.
    pub async fn snapshot(
        &mut self,
        moment: Moment,
        pending: bool,
        ask: Ask,
        deadline: Duration,
    ) -> Observed {
        let mut entries = Vec::new();
        let mut parts = self.collect_writes(moment, &mut entries).await;
        for (watched, first) in self.databases.started() {
            if self.has_source(|source| source.is_same_as(&watched.source)) {
                continue;
            }
            self.probes.record_use(&watched.source);
            entries.push(Entry::Source(watched.source.info.clone()));
            match first {
                Ok(gaps) => {
                    entries.extend(gaps.into_iter().map(Entry::Gap));
                    self.sources.push(watched);
                }
                Err(cause) => entries.extend(watched.gap(&cause, moment).map(Entry::Gap)),
            }
        }
        let mut index = 0;
        while let Some(watched) = self.sources.get_mut(index) {
            let access = Access {
                server: Some(self.target.clone()),
                deadline,
                view: self.view.clone(),
                ..Access::default()
            };
            let taken = if watched.is_due(ask) {
                watched.take(access, self.probes.limits()).await.map(Some)
            } else {
                Ok(None)
            };
            match taken {
                Ok(taken) => {
                    for (mut part, gaps) in taken.into_iter() {
                        if let Some(own) = &watched.source.roots {
                            mark_bookkeeping(&mut part.deltas, &[&own[..], &self.roots].concat());
                        }
                        entries.extend(gaps.into_iter().map(Entry::Gap));
                        add_part(&mut parts, part);
                    }
                    index += 1;
                }
                Err(cause) => {
                    let watched = self.sources.remove(index);
                    entries.extend(watched.gap(&cause, moment).map(Entry::Gap));
                    self.failed
                        .extend((!watched.source.info.configured).then_some(watched.source.info.label));
                }
            }
        }
        Observed { entries, set: SnapshotSet { moment, pending, parts } }
    }

    /// The trace's events go into `entries`. Returns the files' part, if there is one.
    async fn collect_writes(&mut self, moment: Moment, entries: &mut Vec<Entry>) -> Vec<Part> {
        let written = match self.written(moment).await {
            Ok(written) => written,
            Err(gap) => Written { gaps: vec![gap], ..Written::default() },
        };
        let is_named_so = |path: &String| is_bookkeeping(path, &self.roots);
        entries.extend(written.events.into_iter().map(|mut event| {
            if let TraceEvent::Wrote { path, bookkeeping } | TraceEvent::WriteRefused { path, bookkeeping } =
                &mut event
            {
                *bookkeeping |=
                    is_named_so(path) || (written.folders.contains(path) && is_named_so(&format!("{path}/")));
            }
            Entry::Trace(event)
        }));
        entries.extend(written.gaps.into_iter().map(Entry::Gap));
        if self.may_miss_writes && moment != Moment::Start && written.wrote_to_disk {
            let cause = "the server wrote to disk, and without the trace it is not known to which files";
            entries.push(Entry::Gap(Gap::new(GapKind::Untraced, "", cause)));
        }
        if self.may_miss_writes && moment == Moment::AfterCall {
            entries.extend(self.unwatched_paths().map(Entry::Gap));
        }
        if !self.is_auto || written.changed.is_empty() {
            return Vec::new();
        }
        match self.probes.compare(written.changed).await {
            Ok((mut deltas, gaps)) => {
                mark_bookkeeping(&mut deltas, &self.roots);
                entries.extend(gaps.into_iter().map(Entry::Gap));
                return vec![Part { source: source::FILES.into(), kind: SourceKind::Files, size: 0, deltas }];
            }
            Err(cause) => entries.push(Entry::Gap(source::failure(source::FILES, &cause))),
        }
        Vec::new()
    }

    async fn written(&mut self, moment: Moment) -> Result<Written, Gap> {
        if self.environment.sandbox.is_some() && self.attach().await? && moment != Moment::Start {
            return Err(Gap::new(
                GapKind::Incomplete,
                "",
                "the server had to be started again between two snapshots",
            ));
        }
        if self.writes.lock().is_quiet() {
            return Ok(Written::default());
        }
        let (writes, environment) = (self.writes.clone(), self.environment.clone());
        blocking(move || writes.lock().collect(&environment, moment == Moment::AfterCall)).await
    }

    /// A mod tells which paths it writes, but only after the fact.
    fn unwatched_paths(&self) -> impl Iterator<Item = Gap> {
        let is_covered = |path: &PathBuf| {
            self.has_source(|source| {
                source.info.reads.paths.iter().any(|root| locate::covers(root.as_ref(), path))
            })
        };
        let paths =
            self.target.location().paths.into_iter().map(|path| system::database_of(&self.view, path));
        paths.filter(move |path| !is_covered(path) && !self.roots.contains(path)).map(|path| {
            let cause =
                format!("the server wrote to {} before that was known to be its state", path.display());
            Gap::new(GapKind::Untraced, path.to_string_lossy(), cause)
        })
    }
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Gap> + Send + 'static,
) -> Result<T, Gap> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Gap::unreadable("the server's files", error))?
}

fn mark_bookkeeping(deltas: &mut [Delta], roots: &[PathBuf]) {
    for delta in deltas {
        let name = delta.file.as_ref().filter(|_| !delta.key.ends_with('/')).unwrap_or(&delta.key);
        delta.bookkeeping = is_bookkeeping(name, roots);
    }
}

/// Sources with one label make one part, in which an entry that two of them see appears once.
fn add_part(parts: &mut Vec<Part>, part: Part) {
    let Some(same) = parts.iter_mut().find(|other| other.source == part.source) else {
        return parts.push(part);
    };
    let known: std::collections::HashSet<String> =
        same.deltas.iter().map(|delta| delta.key.clone()).collect();
    same.deltas.extend(part.deltas.into_iter().filter(|delta| !known.contains(&delta.key)));
    same.size += part.size;
}
