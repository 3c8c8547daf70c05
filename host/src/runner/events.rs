//! Makes the calls of whole events, on several targets at once. It takes no snapshots.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use futures::StreamExt;
use futures::future::join_all;
use futures::stream::FuturesUnordered;
use tokio::sync::OnceCell;

use super::consent::Consent;
use super::starter::{Options, Started, Starter};
use crate::arguments::files;
use crate::claude::edit::Edit;
use crate::model::recording::TraceEvent;
use crate::model::{Call, Context, HookCall, Input, Limit, Resources, Service, TargetSpec, UserError};
use crate::system::Files;
use crate::target::services::Running;

/// What starts each of a project's targets.
pub struct Targets {
    specs: Vec<(TargetSpec, OnceCell<Result<Starter, String>>)>,
    consent: Consent,
    options: Options,
    running: Running,
    context: Context,
}

/// One set of running targets. Under `--isolate` they begin on fresh overlays.
pub struct EventRunner<'a> {
    targets: &'a Targets,
    started: HashMap<usize, Result<Started, String>>,
}

fn in_words(error: anyhow::Error) -> String {
    UserError::in_one_line(&error)
}

impl Targets {
    /// An error unless the user has agreed that whatever the hooks name is run.
    pub async fn new(
        specs: Vec<TargetSpec>,
        root: PathBuf,
        services: &[Service],
        consent: Consent,
        context: &Context,
    ) -> Result<Self> {
        consent.to_run_any_hook()?;
        if consent.isolate {
            super::starter::find_bubblewrap().await?;
        }
        let (inside, outside) = if consent.isolate { (services, &[][..]) } else { (&[][..], services) };
        Ok(Self {
            specs: specs.into_iter().map(|spec| (spec, OnceCell::new())).collect(),
            options: Options { isolate: consent.isolate, roots: vec![root], services: inside.into() },
            running: Running::start(outside, &context.limits).await?,
            consent,
            context: context.clone(),
        })
    }

    async fn start(&self, index: usize) -> Result<Started, String> {
        let (spec, starter) = &self.specs[index];
        let starting = async || {
            let options =
                match (spec.is_remote(), self.consent.allow_writes) {
                    (false, _) => self.options.clone(),
                    (true, true) => Options { roots: self.options.roots.clone(), ..Options::default() },
                    (true, false) => return Err(
                        "--isolate cannot contain what is reached by URL; add --allow-writes to contact it"
                            .into(),
                    ),
                };
            // The trace shows what the sandbox refuses.
            let files = options.isolate.then(|| Files::new(&self.context.limits));
            Starter::new(spec, options, files, &self.context).await.map_err(in_words)
        };
        let started = starter.get_or_init(starting).await.as_ref()?.start(&[]).await.map_err(in_words)?;
        if let Some(tracer) = started.environment.tracer() {
            tracer.resume(started.environment.view().map_err(|error| error.to_string())?, None, false);
        }
        Ok(started)
    }

    pub fn runner(&self) -> EventRunner<'_> {
        EventRunner { targets: self, started: HashMap::new() }
    }

    pub async fn stop_services(&mut self) {
        self.running.stop().await;
    }
}

impl EventRunner<'_> {
    /// Each call's index with its end, in the order of finishing. An error says why its target does not run.
    /// No target's start is part of a call's time. The `edit` is made first, but only in a sandbox.
    pub async fn run(
        &mut self,
        calls: &[HookCall],
        edit: Option<&Edit>,
    ) -> Vec<(usize, Result<Call, String>)> {
        let mut missing = Vec::from_iter(
            calls.iter().map(|call| call.target).filter(|target| !self.started.contains_key(target)),
        );
        missing.sort_unstable();
        missing.dedup();
        let started = join_all(missing.iter().map(|index| self.targets.start(*index))).await;
        self.started.extend(missing.into_iter().zip(started));

        for (edit, started) in edit
            .into_iter()
            .flat_map(|edit| self.started.values().flatten().map(move |started| (edit, started)))
        {
            if let Err(error) =
                started.environment.change_file(&edit.path, |content| edit.applied_to(content))
            {
                self.targets
                    .context
                    .console
                    .warn(&format!("the hooks do not see the edit to {}: {error}", edit.path.display()));
            }
        }
        let files = calls.iter().filter_map(|call| match (&self.started[&call.target], &call.input) {
            (Ok(started), Input::Tool { arguments, .. }) => Some((started, files::named_in(arguments))),
            _ => None,
        });
        files.for_each(|(started, files)| started.put_sample_files(files, &*self.targets.context.console));

        let make = async |(index, HookCall { target, input, deadline }): (usize, &HookCall)| match &self
            .started[target]
        {
            Ok(started) => match started.target.call(input, *deadline).await {
                call if call.was_unauthorized() => (index, Err(call.error_text().unwrap_or_default())),
                call => (index, Ok(call)),
            },
            Err(why) => (index, Err(why.clone())),
        };
        let mut ends: Vec<_> =
            calls.iter().enumerate().map(make).collect::<FuturesUnordered<_>>().collect().await;
        ends.sort_by_key(|(_, call)| call.as_ref().map(|call| call.duration).ok());
        ends
    }

    /// What the sandbox has kept the hooks from since this was last asked. They have made `calls` since.
    pub fn refusals<'a>(&self, mut calls: impl Iterator<Item = &'a Call>) -> Vec<String> {
        let met_it = |call: &Call| call.exit.iter().any(|exit| exit.stderr.contains("Read-only file system"));
        let write =
            (self.targets.consent.isolate && calls.any(met_it)).then(|| "writing outside the project".into());
        let tracers = self.started.values().flatten().filter_map(|started| started.environment.tracer());
        let refused = |event| match event {
            TraceEvent::Connected { address, refused: true } => Some(address),
            _ => None,
        };
        tracers.flat_map(|tracer| tracer.drain().events).filter_map(refused).chain(write).collect()
    }

    /// `None` if the target has not started, or its processes cannot be seen.
    pub fn resources(&self, target: usize) -> Option<Resources> {
        self.started.get(&target)?.as_ref().ok()?.environment.resources()
    }

    pub async fn resources_at_rest(&self, target: usize) -> Option<Resources> {
        let longest = self.targets.context.limits.duration(Limit::SettleSeconds);
        self.started.get(&target)?.as_ref().ok()?.environment.resources_at_rest(longest).await
    }

    pub async fn close(self) {
        join_all(self.started.values().flatten().map(|started| started.target.close(true))).await;
    }
}
