//! What `check` and `hooks` share: they hand over tools, and this gets each one run, recorded and judged.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use hookproof_component::{Needs, Runtime};
use hookproof_config::{Loaded, ToolEntry};
use hookproof_judge::{Selection, Suites};
use hookproof_model::recording::{Entry, NotCalled};
use hookproof_model::report::{Report, Run};
use hookproof_model::{
    Case, Containment, Context, Experiments, HookInput, Outcome, Target, TargetSpec, Tool,
};
use hookproof_observe::Probes;
use hookproof_runner::consent::{Consent, Policy};
use hookproof_runner::{
    Aftermath, Completed, Live, Recorder, Runner, SharedDownloads, StartOptions, Starter,
};
use serde_json::Value;
use tokio::sync::Mutex;

use super::firing::{HookExperiments, Project};
use super::options::Options;
use super::outline::Outline;
use super::planner::{Given, Planner};
use super::recording_file::{Destination, RecordedTool, RecordingFile};
use super::results::{Audited, Results};
use super::{interrupt, scenario};

/// Compiled before any call is timed.
struct Components {
    suites: Suites,
    probes: Arc<Probes>,
}

/// It keeps what it has measured if it is interrupted.
pub struct Audit<'a> {
    loaded: &'a Loaded,
    options: &'a Options,
    context: &'a Context,
    selection: Selection,
    destination: Option<Destination>,
    entries: HashMap<&'a str, &'a ToolEntry>,
    pub policy: Policy,
    /// For the target that is open.
    pub consent: Consent,
    runtime: Arc<Runtime>,
    components: Option<Components>,
    runner: Option<Arc<Mutex<Runner>>>,
    pub planner: Option<Planner>,
    /// In an audit of hooks, what a suite fires its events at.
    pub project: Option<Arc<Project>>,
    results: Results,
    /// The tool that the suites are at, and its place.
    being_judged: Option<(Tool, usize)>,
    not_traced: Option<String>,
    /// Whether a server ran on the machine itself, since a sandbox of copies holds none.
    has_a_bare_server: bool,
    aftermath: Aftermath,
}

/// How one target is run.
#[derive(Clone, Default)]
pub struct Setting {
    pub containment: Containment,
    /// The folders that an MCP client declares as its roots.
    pub roots: Vec<PathBuf>,
    /// Whether it is the user's own server, for which a config that came with the project cannot speak.
    pub is_foreign: bool,
    pub downloads: SharedDownloads,
}

impl<'a> Audit<'a> {
    pub fn new(
        loaded: &'a Loaded,
        options: &'a Options,
        policy: Policy,
        selection: Selection,
        context: &'a Context,
    ) -> Result<Self> {
        Ok(Self {
            loaded,
            options,
            context,
            selection,
            destination: options.record.as_deref().map(Destination::new).transpose()?,
            entries: loaded.config.probes.iter().map(|entry| (entry.name.as_str(), entry)).collect(),
            policy,
            consent: Consent::default(),
            aftermath: Aftermath::default(),
            runtime: Runtime::new(context),
            components: None,
            runner: None,
            planner: None,
            project: None,
            results: Results::default(),
            being_judged: None,
            not_traced: None,
            has_a_bare_server: false,
        })
    }

    pub async fn load_components(&mut self) -> Result<&Arc<Probes>> {
        if self.components.is_none() {
            let suites = Suites::load(&self.runtime, self.loaded, &self.selection);
            let (suites, mut probes) =
                futures::try_join!(suites, Probes::load(&self.runtime, &self.loaded.config))?;
            if !suites.needs(Needs::STATE) {
                probes.switch_off();
            }
            self.components = Some(Components { suites, probes: Arc::new(probes) });
        }
        Ok(&self.components.as_ref().context("no components are loaded")?.probes)
    }

    pub fn suites(&self) -> Option<&Suites> {
        self.components.as_ref().map(|components| &components.suites)
    }

    /// Starts a target and lists its tools. The components are compiled meanwhile.
    pub async fn open(
        &mut self,
        spec: &TargetSpec,
        Setting { containment, roots, is_foreign, downloads }: Setting,
    ) -> Result<(Arc<dyn Target>, Vec<Tool>)> {
        let named = self.entries.keys().map(|name| name.to_string());
        let named = if is_foreign && self.loaded.was_found { None } else { Some(named.collect()) };
        self.consent = Consent { allow_writes: self.policy.allow_writes, containment, named };
        let (context, files) =
            (self.context, (!self.options.no_trace).then(|| self.runtime.services.files.clone()));
        let uses_copies = self.policy.copies(spec);
        if self.policy.uses_copies && spec.can_be_sandboxed() && !containment.is_sandboxed() {
            self.has_a_bare_server = true;
        }
        let options = StartOptions {
            containment,
            uses_copies,
            downloads,
            roots,
            services: self.loaded.services.clone(),
        };
        let starting = async {
            let starter = Starter::new(spec, options, files, context).await?;
            let started = starter.start(&[]).await?;
            let tools = started.target.list_tools().await;
            if tools.is_err() {
                started.target.close(true).await;
            }
            anyhow::Ok((starter, started, tools?))
        };
        let ((mut starter, mut started, tools), probes) =
            futures::try_join!(starting, self.load_components())?;
        let probes = probes.clone();
        if self.consent.named.is_none() && !self.consent.is_unlimited() {
            started = starter.confine(started, tools.iter().filter(|tool| self.consent.is_harmless(tool)));
        }
        let target = started.target.clone();
        self.not_traced = self.not_traced.take().or_else(|| starter.why_not_traced(&started));
        probes.find_databases(target.location().launch.as_ref()).await?;
        self.planner = Some(Planner::new(target.location(), &tools, &self.consent, context));

        let filter: Option<HashSet<&String>> =
            self.loaded.config.tool_filter.as_ref().map(|names| names.iter().collect());
        let is_in_scope = |tool: &&Tool| {
            filter.as_ref().is_none_or(|filter| filter.contains(&tool.name))
                && (self.options.tool.is_empty() || self.options.tool.contains(&tool.name))
        };
        let runner =
            Runner::new(starter, started, &tools, is_in_scope, &probes, self.consent.clone(), context);
        self.runner = Some(Arc::new(Mutex::new(runner)));
        Ok((target, tools))
    }

    pub fn given_arguments(&self, tool: &Tool) -> Option<Value> {
        self.entries.get(tool.name.as_str())?.args.clone().map(Value::from)
    }

    /// Calls a tool of the target that is open. Without `input` it takes the config's arguments, or makes some up.
    pub async fn run(&mut self, mut case: Case, input: Option<HookInput>) -> Result<Completed> {
        let (runner, Components { suites, .. }) =
            self.runner.as_ref().zip(self.components.as_ref()).context("no target is open")?;
        let (config, entry) = (&self.loaded.config, self.entries.get(case.tool.name.as_str()).copied());
        scenario::apply_config(&mut case, config, entry);
        case.isolated = self.consent.is_isolated();
        let given = Given {
            arguments: input
                .as_ref()
                .map(|input| input.usual.clone())
                .or_else(|| entry?.args.clone().map(Value::from)),
            setup: entry.map_or(&[], |entry| &entry.setup),
            tries: self.options.tries.or(config.tries),
            input,
        };
        let completed = match self.planner.as_mut().filter(|_| suites.needs(Needs::CALLS)) {
            Some(planner) => planner.run(&mut *runner.lock().await, case, given).await,
            None => runner.lock().await.skip(case, NotCalled::NotNeeded),
        };

        let recording = completed.recorder.lock();
        let lost = recording
            .calls()
            .find(|call| matches!(call.outcome, Outcome::Lost(_) | Outcome::Unauthorized(_)));
        if let Some(why) = lost
            .filter(|_| recording.calls().any(|call| call.was_answered()))
            .and_then(|call| call.error_text())
        {
            self.context.console.warn(&format!("some calls got no answer, and were not sent again: {why}"));
        }
        drop(recording);
        Ok(completed)
    }

    /// Gets the run that was made last judged, and into the report at `place`. `hook` is its index in the project.
    pub async fn keep(
        &mut self,
        completed: Completed,
        place: usize,
        snippet: Option<Value>,
        hook: Option<usize>,
    ) {
        let Some((runner, Components { suites, .. })) = self.runner.as_ref().zip(self.components.as_ref())
        else {
            return;
        };
        let (mut tool, secrets) = (
            Audited { place, snippet, recorder: completed.recorder, report: None },
            self.context.console.secrets(),
        );
        if !suites.need_only_the_recording() {
            let recorder = tool.recorder.clone();
            let live = |suite: &str| -> Arc<dyn Experiments> {
                let live = Live { runner: runner.clone(), run: completed.id, suite: suite.into() };
                match self.project.clone().zip(hook) {
                    Some((project, hook)) => {
                        Arc::new(HookExperiments { live, recorder: recorder.clone(), project, hook })
                    }
                    None => Arc::new(live),
                }
            };
            self.being_judged = Some((recorder.lock().case.tool.clone(), place));
            tool.judge(suites, &live, secrets).await;
            self.being_judged = None;
        }
        self.results.add(tool, suites, secrets).await;
    }

    /// Gets a tool into the report that an interrupt has kept from its turn.
    pub fn keep_unfinished(&mut self, tool: Tool, place: usize) {
        if self.results.tools.iter().all(|kept| kept.place != place) {
            let recorder = Recorder::new(Case::new(tool), &self.context.console);
            recorder.push(Entry::NotCalled(NotCalled::Interrupted));
            self.results.tools.push(Audited { place, snippet: None, recorder, report: None });
        }
    }

    /// Waits for the target's late writes, and closes it.
    pub async fn close(&mut self) {
        if let Some(runner) = &self.runner {
            self.context.console.progress(0, 1, "waiting for late writes");
            let mut runner = runner.lock().await;
            runner.finish().await;
            self.aftermath.add(runner.aftermath());
        }
        self.runner = None;
    }

    /// `ending` is how the measuring ended: `None` if it was interrupted. Also returns whether any suite needed calls.
    pub async fn conclude(
        mut self,
        ending: Option<Result<()>>,
        mut outline: Outline,
    ) -> Result<(Report, bool)> {
        let runner = self.runner.take();
        let aborting = futures::future::OptionFuture::from(
            runner.as_ref().map(async |runner| runner.lock().await.abort().await),
        );
        interrupt::wind_up(async { _ = aborting.await }, self.context).await;
        if let Some(runner) = runner {
            self.aftermath.add(runner.lock().await.aftermath());
        }
        if let Some(project) = self.project.take() {
            self.aftermath.add(project.targets.aftermath());
        }
        let interrupted = ending.transpose()?.is_none();
        if let Some((tool, place)) = self.being_judged.take() {
            self.keep_unfinished(tool, place);
        }

        let (secrets, (run, appendix)) = (self.context.console.secrets(), outline.ends_mut());
        *run = Run {
            not_traced: self.not_traced.map(|why| match self.policy.uses_copies {
                true => format!("{why}. So a refused write that a hook hides cannot be seen"),
                false => why,
            }),
            ..self.options.run(&self.policy, self.aftermath, interrupted, secrets)
        };
        if self.has_a_bare_server {
            let why = self.policy.no_overlays.iter().map(|why| format!(", and {why}"));
            run.not_sandboxed = Some(format!("a server needs overlays{}", String::from_iter(why)));
        }
        appendix.components =
            self.components.iter().flat_map(|components| components.probes.usage()).collect();
        appendix
            .components
            .iter_mut()
            .flat_map(|probe| probe.grants.values_mut().flatten())
            .for_each(|granted| secrets.mask(granted));
        let suites = self.components.as_ref().map(|components| &components.suites);
        if let Some((destination, suites)) = self.destination.zip(suites) {
            let recorded = |tool: &Audited| {
                let mut recording = tool.recorder.lock().clone();
                recording.mask_again(secrets);
                RecordedTool { place: tool.place, snippet: tool.snippet.clone(), recording }
            };
            let names =
                suites.usage().into_iter().filter(|suite| suite.builtin).map(|suite| suite.name).collect();
            let tools = self.results.tools.iter().map(recorded).collect();
            destination.write(
                &RecordingFile::new(outline.clone(), names, suites.unasked(), self.selection.is_mod, tools),
                self.context,
            )?;
        }
        if let Some(suites) = suites {
            self.results.judge_from(0, suites, secrets).await;
        }
        Ok((
            outline.complete(self.results.tools, suites, secrets),
            suites.is_some_and(|suites| suites.needs(Needs::CALLS)),
        ))
    }
}
