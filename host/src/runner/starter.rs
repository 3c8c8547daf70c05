//! Starts a target: on the machine or in a sandbox of its own, and under the trace if that can be had.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use tokio::task::spawn_blocking;

use crate::model::{Context, Target, TargetSpec, UserError};
use crate::system::sandbox::{Bubblewrap, Sandbox};
use crate::system::{Environment, Files, Tracer};
use crate::target::{self, Factory};

#[derive(Clone, Default)]
pub struct Options {
    pub isolate: bool,
    pub no_trace: bool,
    /// The folders that an MCP client declares as its roots.
    pub roots: Vec<PathBuf>,
}

pub struct Starter {
    factory: Box<dyn Factory>,
    bubblewrap: Option<Bubblewrap>,
    /// What the trace reads files with. `None` for no trace.
    files: Option<Arc<Files>>,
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

impl Starter {
    pub async fn new(
        spec: &TargetSpec,
        options: Options,
        files: &Arc<Files>,
        context: &Context,
    ) -> Result<Self> {
        let factory = target::factory(spec, options.roots, context)?;
        let is_local = factory.paths().is_some();
        if options.isolate && !is_local {
            bail!(UserError::new(
                "--isolate cannot contain a server that is reached by URL",
                "only a server that hookproof starts can be isolated; point it at scratch data and use --allow-writes"
            ));
        }
        let bubblewrap = if options.isolate { Some(find_bubblewrap().await?) } else { None };
        Ok(Self { factory, bubblewrap, files: (is_local && !options.no_trace).then(|| files.clone()) })
    }

    /// A sandbox overlays `paths`, beside those of the target itself.
    pub async fn start(&self, paths: &[PathBuf]) -> Result<Started> {
        let mut sandbox = None;
        if let Some(bubblewrap) = self.bubblewrap.clone() {
            let paths = [self.factory.paths().unwrap_or_default(), paths.to_vec()].concat();
            sandbox = Some(spawn_blocking(move || Sandbox::new(&bubblewrap, &paths)).await??);
        }
        let tracer = self.files.as_ref().map(|files| Tracer::new(files, sandbox.is_some()));
        self.start_in(Environment::new(sandbox, tracer)).await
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
