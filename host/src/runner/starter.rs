//! Starts a target: on the machine or in a sandbox of its own, and under the trace if that can be had.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use futures::future::join_all;
use tokio::task::spawn_blocking;

use crate::model::{Console, Context, Service, Target, TargetSpec, UserError};
use crate::system::sandbox::{Bubblewrap, Sandbox};
use crate::system::{Environment, Files, Tracer, locate};
use crate::target::services::Running;
use crate::target::{self, Factory};

const MOST_AT_ONCE: usize = 4;

#[derive(Clone, Default)]
pub struct Options {
    pub isolate: bool,
    /// The folders that an MCP client declares as its roots.
    pub roots: Vec<PathBuf>,
    pub services: Vec<Service>,
}

pub struct Starter {
    factory: Box<dyn Factory>,
    bubblewrap: Option<Bubblewrap>,
    /// What the trace reads files with. `None` for no trace.
    files: Option<Arc<Files>>,
    /// Those that each sandbox starts for itself.
    services: Vec<Service>,
    pub running: Running,
    /// Sandboxes that were started ahead, and how many have been asked for.
    spares: Vec<Started>,
    asked_for: usize,
}

/// A target that runs, with its environment.
pub struct Started {
    pub target: Arc<dyn Target>,
    pub environment: Arc<Environment>,
}

/// An error unless `--isolate` can be had.
pub async fn find_bubblewrap() -> Result<Bubblewrap> {
    Ok(spawn_blocking(Bubblewrap::find).await??)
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
        options: Options,
        files: Option<Arc<Files>>,
        context: &Context,
    ) -> Result<Self> {
        let factory = target::factory(spec, options.roots, context)?;
        let is_local = factory.paths().is_some();
        if options.isolate && !is_local {
            bail!(UserError::new(
                "--isolate cannot contain a server that is reached by URL",
                "only what hookproof starts can be isolated; point it at scratch data and use --allow-writes"
            ));
        }
        let bubblewrap = if options.isolate { Some(find_bubblewrap().await?) } else { None };
        let (services, outside) =
            if options.isolate { (options.services, Vec::new()) } else { (Vec::new(), options.services) };
        let running = Running::start(&outside, &context.limits).await?;
        Ok(Self {
            factory,
            bubblewrap,
            services,
            running,
            spares: Vec::new(),
            asked_for: 0,
            files: files.filter(|_| is_local),
        })
    }

    /// A sandbox overlays `paths`, beside those of the target itself.
    pub async fn start(&self, paths: &[PathBuf]) -> Result<Started> {
        let mut sandbox = None;
        if let Some(bubblewrap) = self.bubblewrap.clone() {
            let (mut paths, services) =
                ([self.factory.paths().unwrap_or_default(), paths.to_vec()].concat(), self.services.clone());
            for Service { launch, .. } in &services {
                paths.extend(locate::named_by(launch).into_iter().chain([launch.cwd.clone()]));
            }
            sandbox = Some(spawn_blocking(move || Sandbox::new(&bubblewrap, &paths, &services)).await??);
        }
        let tracer = self.files.as_ref().map(|files| Tracer::new(files, sandbox.is_some()));
        self.start_in(Environment::new(sandbox, tracer)).await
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
        let ahead = if self.bubblewrap.is_some() && self.spares.is_empty() {
            cores.min(self.asked_for) - 1
        } else {
            0
        };
        let (started, spares) =
            futures::join!(self.start(paths), join_all((0..ahead).map(|_| self.start(paths))));
        // One that failed is started again when it is needed.
        self.spares.extend(spares.into_iter().flatten());
        started
    }

    pub async fn close_spares(&mut self) {
        join_all(self.spares.drain(..).map(async |spare| spare.target.close(false).await)).await;
    }

    /// In a sandbox, it finds what was written there before.
    pub async fn start_in(&self, environment: Arc<Environment>) -> Result<Started> {
        Ok(Started { target: self.factory.open(&environment).await?, environment })
    }

    /// Why a target that runs on this machine is not traced, if it is not.
    pub fn why_not_traced(&self, started: &Started) -> Option<String> {
        self.factory.paths()?;
        let elsewhere = started.target.location().remote.map(|place| format!("it runs at {place}"));
        let unwanted = self.files.is_none().then(|| "--no-trace was given".into());
        unwanted.or(elsewhere).or_else(|| started.environment.trace_failure())
    }
}
