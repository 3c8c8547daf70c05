//! Fires a suite's events at one of the project's hooks, and records what comes of them.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use futures::StreamExt;
use hookproof_claude::{RULES, Reading, merge};
use hookproof_hooks::Router;
use hookproof_model::credentials::files::is_named_as_one;
use hookproof_model::recording::Entry;
use hookproof_model::{
    Answer, ChangedFile, Decision, EventRun, Experiment, ExperimentResult, Experiments, Fired, FiringRequest,
    HookCall, HookKind, HookRun, Input, Pace, PlannedEvent, Refusal, SeenRun, Surroundings, View,
};
use hookproof_runner::{EventRunner, Live, Recorder, Targets};

const MOST_FILES: usize = 50;
const LARGEST_TEXT: u64 = 256 << 10;
const MOST_AT_ONCE: usize = 8;

/// A project's hooks, ready for events.
pub struct Project {
    pub router: Arc<Router>,
    pub targets: Targets,
    /// The hooks that the person has agreed to run.
    pub agreed: Vec<usize>,
}

/// The runner, as one suite sees it while it judges a project's hook.
pub struct HookExperiments {
    pub live: Live,
    pub recorder: Recorder,
    pub project: Arc<Project>,
    pub hook: usize,
}

#[async_trait]
impl Experiments for HookExperiments {
    async fn run(&self, experiment: Experiment) -> Result<ExperimentResult, Refusal> {
        let Experiment::Fire(request) = &experiment else { return self.live.run(experiment).await };
        experiment.exempt_from(self.recorder.secrets());
        let shared = self.recorder.lock().made_for_another_suite(&experiment, &self.live.suite);
        if let Some(index) = shared {
            return hookproof_analysis::experiment(&self.recorder.lock(), index);
        }
        let index = self.recorder.lock().entries.len();
        self.recorder.push(Entry::Experiment { suite: self.live.suite.clone(), request: experiment.clone() });
        let fired = self.fire(request).await;
        self.recorder.push(fired.map_or_else(Entry::Refused, |fired| Entry::Answer(Answer::Fired(fired))));
        hookproof_analysis::experiment(&self.recorder.lock(), index)
    }

    async fn view(&self) -> View {
        self.live.view().await
    }
}

impl HookExperiments {
    async fn fire(&self, request: &FiringRequest) -> Result<Fired, Refusal> {
        let Project { router, targets, agreed } = &*self.project;
        let is_a_command = |hook: usize| router.name(hook).kind == HookKind::Command;
        if !is_a_command(self.hook)
            && (request.surroundings != Surroundings::default() || request.pace == Pace::AtOnce)
        {
            return Err(Refusal::Denied(
                "only a command can be run in other surroundings, or at once".into(),
            ));
        }
        // The server under audit runs already, and a second copy would want its ports.
        let is_wanted = |sibling| {
            request.with_siblings
                && agreed.contains(&sibling)
                && (is_a_command(self.hook) || is_a_command(sibling))
        };
        let plan = |fields| {
            router.plan_for(self.hook, &request.surroundings.around(fields, router.root()), is_wanted)
        };
        let mut plans = Vec::from_iter(request.events.iter().filter_map(plan));
        let own_runs =
            if is_a_command(self.hook) { Vec::new() } else { self.call_the_live_target(&mut plans).await? };

        let runner = EventRunner::new(targets, &request.surroundings).await.map_err(Refusal::Denied)?;
        let at_once = match request.pace {
            Pace::AnyOrder => {
                std::thread::available_parallelism().map_or(1, |cores| cores.get() + 1).min(MOST_AT_ONCE)
            }
            Pace::InOrder => 1,
            Pace::AtOnce => plans.len().max(1),
        };
        let firing = Vec::from_iter(plans.into_iter().map(|plan| runner.fire(plan)));
        let mut events: Vec<EventRun> = futures::stream::iter(firing).buffered(at_once).collect().await;
        for (index, run) in own_runs {
            events[index].runs.push(run);
        }
        let runs = Vec::from_iter(events.into_iter().map(|event| self.part_in(event)));
        let files = if targets.are_sandboxed() {
            changed_files(&runs, &runner, request, router.root())
        } else {
            Vec::new()
        };
        let invocations = runner.invocations();
        runner.close().await;
        Ok(Fired { runs, files, invocations })
    }

    /// Takes the hook's own calls out of the plans, and makes them. Each run comes with its plan's index.
    async fn call_the_live_target(
        &self,
        plans: &mut [PlannedEvent],
    ) -> Result<Vec<(usize, HookRun)>, Refusal> {
        let mut own = Vec::new();
        for (index, plan) in plans.iter_mut().enumerate() {
            for run in plan.runs.extract_if(.., |run| run.name.index == self.hook) {
                if let Ok(HookCall { input: Input::Tool { arguments, .. }, .. }) = run.call {
                    own.push((index, run.name, run.context, Arc::unwrap_or_clone(arguments)));
                }
            }
        }
        let calls =
            self.live.call_each(own.iter().map(|(.., arguments)| arguments.clone()).collect()).await?;
        let run = |((index, name, context, input), call)| {
            (index, HookRun { name, context, input, call, target: None, trace: None })
        };
        Ok(own.into_iter().zip(calls).map(run).collect())
    }

    fn part_in(&self, event: EventRun) -> SeenRun {
        let rules = event.input["hook_event_name"].as_str().and_then(|name| RULES.event(name));
        let overall = rules.map_or(Decision::None, |rules| {
            let (_, outcome) = merge::read(rules, &event);
            let by_rule = merge::rule_on(rules, &event, &outcome).map(|(decision, _)| decision);
            // An allow rule is no answer of the hooks'.
            by_rule.filter(|decision| *decision != Decision::Allow).unwrap_or_default().max(outcome.decision)
        });
        let rewrites = |run: &&HookRun| Reading::of(&run.call, &run.context).outcome.updated_input.is_some();
        let others = event.runs.iter().filter(|run| run.name.index != self.hook);
        let mut other_rewriters = Vec::from_iter(others.filter(rewrites).map(|run| run.name.label.clone()));
        other_rewriters.sort();

        let EventRun { input, runs, skipped, unknown, .. } = event;
        let (call, trace) = match runs.into_iter().find(|run| run.name.index == self.hook) {
            Some(run) => (Ok(run.call), run.trace),
            None => {
                let why = skipped.into_iter().chain(unknown).find(|(name, _)| name.index == self.hook);
                (Err(why.map_or_else(|| "it is on another event".into(), |(_, why)| why)), None)
            }
        };
        SeenRun { input, call, trace, overall, other_rewriters }
    }
}

fn changed_files(
    runs: &[SeenRun],
    runner: &EventRunner,
    request: &FiringRequest,
    root: &Path,
) -> Vec<ChangedFile> {
    let written = BTreeSet::from_iter(runs.iter().flat_map(|run| &run.trace).flat_map(|trace| &trace.wrote));
    let file = |path: &String| {
        let now = runner.locate(path).filter(|now| !now.is_dir())?;
        let given = request.surroundings.files.iter().find(|(name, _)| root.join(name) == Path::new(path));
        let before = given.map_or_else(|| text_of(path.as_ref()), |(_, text)| text.clone());
        Some(ChangedFile {
            path: path.clone(),
            before,
            after: text_of(&now),
            size: now.metadata().ok().map(|file| file.len()),
        })
    };
    written
        .into_iter()
        .filter(|path| !path.contains("__pycache__"))
        .filter_map(file)
        .take(MOST_FILES)
        .collect()
}

fn text_of(path: &Path) -> Option<String> {
    let is_small = path.metadata().is_ok_and(|file| file.is_file() && file.len() <= LARGEST_TEXT);
    if is_small && !is_named_as_one(path) { std::fs::read_to_string(path).ok() } else { None }
}
