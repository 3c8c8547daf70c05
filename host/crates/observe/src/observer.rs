//! Watches one target, from its start to its exit.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use hookproof_model::recording::{Entry, TraceEvent};
use hookproof_model::{Address, Gap, GapKind, Limit, Location, Target, View};
use hookproof_system::{Activity, Environment, locate};
use parking_lot::Mutex;

use super::databases::Databases;
use super::observed::Ask;
use super::probes::{Choice, Probes};
use super::source::{Source, Watched};
use super::writes::{Method, Writes};

pub struct Observer {
    pub(super) probes: Arc<Probes>,
    pub(super) target: Arc<dyn Target>,
    pub(super) environment: Arc<Environment>,
    location: Location,
    pub(super) view: View,
    pub(super) writes: Arc<Mutex<Writes>>,
    /// How often the target had been started when `view` and `writes` were made.
    starts: usize,
    pub(super) is_auto: bool,
    /// The paths that the server and the tool name. What lies above them is never bookkeeping.
    pub(super) roots: Vec<PathBuf>,
    pub(super) sources: Vec<Watched>,
    pub(super) databases: Databases,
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
        let method = self.method();
        let environment = self.environment.clone();
        let probes = self.probes.clone();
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
            None => self.environment.activity(),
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

    /// Whether it follows all that the server does, and not only the probes that the user named.
    pub fn is_auto(&self) -> bool {
        self.is_auto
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
        let method = self.method();
        let location = &self.location;
        let named: Vec<PathBuf> = location.cwd.iter().chain(&location.paths).chain(paths).cloned().collect();
        let stores = location.stores.iter().map(|(folder, _)| folder.clone());
        self.roots =
            named.iter().cloned().chain(stores).chain(self.probes.usual_roots.iter().cloned()).collect();
        self.is_auto = choice.auto;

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
            let unseen = match method {
                Method::OpenFiles => {
                    Some("writes outside the watched folders, and connections, cannot be seen")
                }
                Method::Overlay if !self.environment.containment().is_isolated() => {
                    Some("what is sent over a connection cannot be seen")
                }
                _ => None,
            };
            let unseen = unseen.filter(|_| choice.sources.is_empty());
            entries.extend(unseen.map(|unseen| {
                Entry::Gap(Gap::new(GapKind::Untraced, "", format!("without the trace, {unseen}")))
            }));
            entries.extend(location.remote.iter().map(|place| {
                let cause =
                    format!("the server runs at {place}, and no reader or resource of its own was seen to show its state");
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
}

pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Gap> + Send + 'static,
) -> Result<T, Gap> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Gap::unreadable("the server's files", error))?
}
