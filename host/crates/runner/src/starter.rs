//! Starts a target: on the machine or in a sandbox of its own, and under the trace if that can be had.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use futures::future::join_all;
use hookproof_model::{Console, Containment, Context, Service, Target, TargetSpec, Tool};
use hookproof_system::sandbox::{Downloads, Layers, Wanted};
use hookproof_system::{Changes, Environment, Files, Tracer, locate};
use hookproof_target::services::{self, Running};
use hookproof_target::{self as target, Factory};
use parking_lot::Mutex;

use super::gate::Gate;
use super::sandboxes::{new_copies, new_sandbox};

const MOST_AT_ONCE: usize = 4;

/// What a server fetched at its first start with the network. All of its sandboxes share that.
pub type SharedDownloads = Arc<OnceLock<Arc<Downloads>>>;

#[derive(Clone, Default)]
pub struct StartOptions {
    pub containment: Containment,
    /// Whether its sandboxes are copies of the first of `roots`, and not overlays.
    pub uses_copies: bool,
    /// The folders that an MCP client declares as its roots.
    pub roots: Vec<PathBuf>,
    pub services: Vec<Service>,
    pub downloads: SharedDownloads,
}

pub struct Starter {
    factory: Box<dyn Factory>,
    /// Git stops at the edge of an overlay, so one must cover the whole of a project's repository.
    repositories: Vec<PathBuf>,
    pub containment: Containment,
    uses_copies: bool,
    project: Option<PathBuf>,
    /// What the trace reads files with. `None` for no trace.
    files: Option<Arc<Files>>,
    /// Those that each sandbox starts for itself.
    services: Vec<Service>,
    pub running: Running,
    downloads: SharedDownloads,
    /// The last sandbox with the network, and the credentials that were kept from those before it.
    networked: Mutex<Option<Arc<Environment>>>,
    kept: Mutex<BTreeSet<PathBuf>>,
    /// If they are set, no other tools can be called.
    only_tools: Option<Arc<[String]>>,
    /// Sandboxes that were started ahead, and how many have been asked for.
    spares: Vec<Started>,
    asked_for: usize,
}

/// A target that runs, with its environment.
pub struct Started {
    pub target: Arc<dyn Target>,
    pub environment: Arc<Environment>,
}

impl Started {
    fn overlays(&self, paths: &[PathBuf]) -> bool {
        self.environment.sandbox.as_ref().is_some_and(|sandbox| sandbox.covers(paths))
    }

    pub fn put_sample_files(&self, files: Vec<(PathBuf, &[u8])>, console: &dyn Console) {
        for (path, content) in files {
            if let Err(error) = self.environment.put_file(&path, content) {
                console.warn(&format!("the sample file {} cannot be made: {error}", path.display()));
            }
        }
    }
}

impl Starter {
    /// With `files`, which is what the trace reads them with, a local target is traced.
    pub async fn new(
        spec: &TargetSpec,
        options: StartOptions,
        files: Option<Arc<Files>>,
        context: &Context,
    ) -> Result<Self> {
        Self::of(target::factory(spec, options.roots.clone(), context)?, options, files, context).await
    }

    pub(super) async fn of(
        factory: Box<dyn Factory>,
        options: StartOptions,
        files: Option<Arc<Files>>,
        context: &Context,
    ) -> Result<Self> {
        let is_local = factory.paths().is_some();
        let (services, outside) = match options.containment {
            Containment::Real => (Vec::new(), options.services),
            // It could not reach them.
            _ if options.uses_copies => Default::default(),
            _ => (options.services, Vec::new()),
        };
        if options.containment == Containment::Networked {
            for service in &services {
                services::require_a_free_port(service).await?;
            }
        }
        Ok(Self {
            factory,
            repositories: options.roots.iter().flat_map(|root| locate::repository_of(root)).collect(),
            containment: options.containment,
            uses_copies: options.uses_copies,
            project: options.roots.first().cloned(),
            services,
            running: Running::start(&outside, &context.limits).await?,
            downloads: options.downloads,
            networked: Mutex::default(),
            kept: Mutex::default(),
            only_tools: None,
            spares: Vec::new(),
            asked_for: 0,
            files: files.filter(|_| is_local),
        })
    }

    /// The paths that a sandbox must overlay for the target and its services.
    pub fn paths(&self) -> Vec<PathBuf> {
        let mut paths = [self.factory.paths().unwrap_or_default(), self.repositories.clone()].concat();
        for Service { launch, .. } in &self.services {
            paths.extend(locate::named_by(launch).into_iter().chain([launch.cwd.clone()]));
        }
        paths
    }

    /// A sandbox is a fresh one. It overlays `paths`, beside those of the target itself.
    pub async fn start(&self, paths: &[PathBuf]) -> Result<Started> {
        self.start_with(paths, Changes::default(), None).await
    }

    /// With `layers`, its sandbox shares its files with others.
    pub async fn start_with(
        &self,
        paths: &[PathBuf],
        changes: Changes,
        layers: Option<Arc<Layers>>,
    ) -> Result<Started> {
        let has_network = self.containment == Containment::Networked;
        let mut sandbox = None;
        if self.containment.is_sandboxed() {
            // The new one must find the token that the last one rotated.
            self.keep_credentials();
            let wanted = Wanted {
                paths: [self.paths(), paths.to_vec()].concat(),
                project: self.project.clone(),
                aliases: changes.aliases.clone(),
                live_folder: changes.live_folder.clone(),
                services: self.services.clone(),
                has_network,
                downloads: Vec::from_iter(self.downloads.get().cloned()),
            };
            sandbox = Some(if self.uses_copies {
                new_copies(wanted).await?
            } else {
                new_sandbox(wanted, layers).await?
            });
        }
        let tracer = self.files.as_ref().map(|files| Tracer::new(files, self.containment));
        let environment = Environment::new(sandbox, tracer, changes);
        if has_network {
            *self.networked.lock() = Some(environment.clone());
        }
        let started = self.start_in(environment).await?;
        if has_network && self.downloads.get().is_none() {
            // Without them, a later sandbox fetches the server again, or says that it cannot.
            let downloads = started.environment.sandbox.as_ref().and_then(|sandbox| sandbox.downloads().ok());
            downloads.map(|downloads| self.downloads.set(downloads.into()));
        }
        Ok(started)
    }

    /// For when the last start has ended. With the network, the files stay as that left them, as real ones would.
    pub async fn start_again(&self, paths: &[PathBuf]) -> Result<Started> {
        let last = self.networked.lock().clone();
        match last.filter(|last| last.sandbox.as_ref().is_some_and(|sandbox| sandbox.covers(paths))) {
            Some(environment) => self.start_in(environment).await,
            None => self.start(paths).await,
        }
    }

    /// Saves the tokens that the target has rotated, and returns all files that got one.
    pub fn keep_credentials(&self) -> BTreeSet<PathBuf> {
        let mut kept = self.kept.lock();
        if let Some(sandbox) = self.networked.lock().as_ref().and_then(|last| last.sandbox.as_ref()) {
            kept.extend(sandbox.keep_credentials());
        }
        kept.clone()
    }

    /// The ports of the services whose data goes with the sandbox.
    pub fn throwaway_ports(&self) -> Vec<u16> {
        self.services.iter().map(|service| service.ready.port).collect()
    }

    /// From now on no `setup`, probe or suite can call another tool than these.
    pub fn confine<'a>(&mut self, started: Started, tools: impl Iterator<Item = &'a Tool>) -> Started {
        self.only_tools = Some(tools.map(|tool| tool.name.clone()).collect());
        self.behind_the_gate(started.target, started.environment)
    }

    fn behind_the_gate(&self, target: Arc<dyn Target>, environment: Arc<Environment>) -> Started {
        let gate = Gate { target, environment: environment.clone(), only_tools: self.only_tools.clone() };
        Started { target: Arc::new(gate), environment }
    }

    pub fn has_spare_for(&self, paths: &[PathBuf]) -> bool {
        self.spares.iter().any(|spare| spare.overlays(paths))
    }

    /// Once a few sandboxes have been needed, it starts one for each core at a time. That is never during a timed call.
    pub async fn start_ahead(&mut self, paths: &[PathBuf]) -> Result<Started> {
        if let Some(index) = self.spares.iter().position(|spare| spare.overlays(paths)) {
            return Ok(self.spares.remove(index));
        }
        self.asked_for += 1;
        let cores = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_AT_ONCE);
        let ahead = if self.containment.is_isolated() && self.spares.is_empty() {
            cores.min(self.asked_for) - 1
        } else {
            0
        };
        let (started, spares) =
            futures::join!(self.start_again(paths), join_all((0..ahead).map(|_| self.start(paths))));
        // One that failed is started again when it is needed.
        self.spares.extend(spares.into_iter().flatten());
        started
    }

    pub async fn close_spares(&mut self) {
        join_all(self.spares.drain(..).map(async |spare| spare.target.close(false).await)).await;
    }

    /// In a sandbox, it finds what was written there before.
    pub async fn start_in(&self, environment: Arc<Environment>) -> Result<Started> {
        Ok(self.behind_the_gate(self.factory.open(&environment).await?, environment))
    }

    /// Why a target that runs on this machine is not traced, if it is not.
    pub fn why_not_traced(&self, started: &Started) -> Option<String> {
        self.factory.paths()?;
        let elsewhere = started.target.location().remote.map(|place| format!("it runs at {place}"));
        let unwanted = self.files.is_none().then(|| "--no-trace was given".into());
        unwanted.or(elsewhere).or_else(|| started.environment.trace_failure())
    }
}
