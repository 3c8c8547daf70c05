//! The hooks of one project, on their way through an audit.

mod consent;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use hookproof_claude::{self as claude, RULES};
use hookproof_model::report::{Finding, HooksReport, HooksSummary};
use hookproof_model::{Case, Context, HookInput, HookKind, Recording, TargetSpec, Tool};
use hookproof_runner::consent::objection;

use super::lint::Learned;
use super::render::{self, Rendered};
use super::route::{Route, Router};
use super::{command, prediction};

/// What an audit takes in.
#[derive(Clone, Default)]
pub struct Scope {
    /// Empty for all.
    pub types: Vec<HookKind>,
    pub only_files: bool,
}

impl Scope {
    pub fn takes_in(&self, kind: HookKind) -> bool {
        self.types.is_empty() || self.types.contains(&kind)
    }
}

/// How far a hook's audit has got.
struct Job {
    rendered: Rendered,
    learned: Learned,
    progress: Progress,
    /// From the suites that judge a hook without running it.
    findings: Vec<Finding>,
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    /// It cannot be run, or must not be.
    NotRun,
    Waiting,
    Run,
}

/// The hooks of one server, or one other hook, that the person has agreed to run. They go by their indexes.
pub struct Agreed(pub Vec<usize>);

pub struct ProjectHooks {
    pub router: Arc<Router>,
    scope: Scope,
    /// By the hooks' indexes.
    jobs: BTreeMap<usize, Job>,
    summary: HooksSummary,
    context: Context,
}

impl ProjectHooks {
    /// Does all that needs only the files. `is_wanted` gets a hook's event and tool.
    pub fn new(
        router: Router,
        scope: &Scope,
        is_wanted: impl Fn(&str, &str) -> bool,
        context: &Context,
    ) -> Self {
        let (mut jobs, mut summary) = (BTreeMap::new(), HooksSummary::default());
        for routed in &router.hooks {
            let hook = &routed.hook;
            if !scope.takes_in(hook.kind) {
                summary.other_hooks += usize::from(!hook.pointer.is_empty());
                continue;
            } else if !is_wanted(hook.event().map_or(&hook.event_name, |event| &event.name), &hook.tool()) {
                summary.filtered_hooks += 1;
                continue;
            }
            let start_failure = match &routed.route {
                Route::Command(handler) if routed.can_fire() => {
                    command::why_it_cannot_start(hook, &handler.place, router.samples.scratch())
                }
                _ => None,
            };
            // No server is started, and no tool called, for a hook that never fires.
            let can_run =
                routed.can_fire() && router.target_of(routed.name.index).is_some() && start_failure.is_none();
            let job = Job {
                rendered: render::of_hook(routed, &router.samples),
                learned: Learned { start_failure, ..Learned::default() },
                progress: if can_run && !scope.only_files { Progress::Waiting } else { Progress::NotRun },
                findings: Vec::new(),
            };
            jobs.insert(routed.name.index, job);
        }
        summary.total_hooks = jobs.len();
        Self { router: router.into(), scope: scope.clone(), jobs, summary, context: context.clone() }
    }

    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    /// A hook's place in the report.
    pub fn place_of(&self, hook: usize) -> usize {
        self.jobs.range(..hook).count()
    }

    fn in_state(&self, progress: Progress) -> Vec<usize> {
        self.jobs.iter().filter(|(_, job)| job.progress == progress).map(|(index, _)| *index).collect()
    }

    /// Those that can fire, and that no suite has seen.
    pub fn not_run(&self) -> Vec<usize> {
        let mut hooks = self.in_state(Progress::NotRun);
        hooks.retain(|index| self.router.hooks[*index].can_fire());
        hooks
    }

    /// A command or a URL by itself, under the name that the report knows it by. `None` for a server's tool.
    pub fn handler_of(&self, hook: usize) -> Option<TargetSpec> {
        let (routed, project) = (&self.router.hooks[hook], self.router.root().into());
        match &routed.route {
            Route::Command(handler) => Some(TargetSpec::Commands {
                project,
                handlers: [(routed.hook.tool(), handler.clone())].into(),
            }),
            Route::Http(handler) => Some(TargetSpec::HttpHook(routed.hook.tool(), handler.clone())),
            _ => None,
        }
    }

    /// Whether it calls a server that the user's own files define.
    pub fn is_on_a_foreign_server(&self, hook: usize) -> bool {
        let Route::Server(server, _) = self.router.hooks[hook].route else { return false };
        let server = &self.router.project.servers[server];
        !(server.came_from_others() && server.source.path.starts_with(self.router.root()))
    }

    /// Whether the hook's tool is among `tools`, and would be called unasked.
    pub fn calls_a_reader(&self, hook: usize, tools: &[Tool]) -> bool {
        let name = self.router.hooks[hook].hook.tool();
        tools.iter().any(|tool| tool.name == name && objection(tool).is_none())
    }

    /// Checks a hook against its server's tools, and says how to call its own. A server may serve a
    /// tool that it does not list.
    pub async fn case(
        &mut self,
        hook: usize,
        tools: &[Tool],
        start_time: Option<Duration>,
    ) -> Option<(Case, HookInput)> {
        let (routed, Job { rendered, learned, .. }) = (&self.router.hooks[hook], self.jobs.get_mut(&hook)?);
        let (event, name) = (routed.hook.event()?, routed.hook.tool());
        let listed = tools.iter().find(|tool| tool.name == name);
        learned.server_start = start_time;
        if let Some(tool) = listed.filter(|tool| !tool.is_handler) {
            render::fit_guesses(rendered, tool).await;
            learned.checked_input =
                Some((rendered.usual.clone(), render::violations(tool, &rendered.usual).await));
        }
        let case = Case {
            budget: routed.budget(event),
            hook: Some(rendered.context(routed.context(event)).into()),
            ..Case::new(listed.cloned().unwrap_or_else(|| Tool::unlisted(&name)))
        };
        Some((case, HookInput { usual: rendered.usual.clone(), varied: rendered.varied.clone() }))
    }

    /// Returns whether there is something to judge: a command that runs, or a tool that is listed or `replied` all the same.
    pub fn conclude(&mut self, hook: usize, tools: &[Tool], recording: &Recording, replied: bool) -> bool {
        let Some(Job { learned, progress, .. }) = self.jobs.get_mut(&hook) else { return false };
        let hook = &self.router.hooks[hook].hook;
        if hook.kind == HookKind::Command {
            learned.start_failure = recording.calls().find_map(claude::why_it_cannot_run);
        } else if !replied && tools.iter().all(|tool| tool.name != hook.tool()) {
            let names = tools.iter().map(|tool| tool.name.clone()).collect();
            learned.unlisted = Some((names, recording.calls().any(|call| call.requests > 0)));
        }
        let is_there = learned.start_failure.is_none() && learned.unlisted.is_none();
        *progress = if is_there { Progress::Run } else { Progress::NotRun };
        is_there
    }

    pub fn give_up(&mut self, hooks: &[usize], why: &str, next_step: Option<&str>) {
        for hook in hooks {
            if let Some(job) = self.jobs.get_mut(hook) {
                job.learned.not_run = Some((why.into(), next_step.map(String::from)));
                job.progress = Progress::NotRun;
            }
        }
    }

    pub fn add_findings(&mut self, hook: usize, findings: Vec<Finding>) {
        if let Some(job) = self.jobs.get_mut(&hook) {
            job.findings.extend(findings);
        }
    }

    /// The report on the wiring alone. [`prediction::add_tools`] completes it.
    pub fn into_report(mut self) -> HooksReport {
        self.give_up(&self.in_state(Progress::Waiting), "the audit was interrupted before its turn", None);
        let hook_report = |(index, job): (usize, Job)| {
            let flags = self.router.wiring(index, &job.learned, self.scope.only_files).flags();
            let findings = flags.into_iter().map(|flag| flag.finding).chain(job.findings).collect();
            prediction::hook_report(
                &self.router.hooks[index].hook,
                job.rendered.usual,
                findings,
                self.context.console.secrets(),
            )
        };
        let has_none = self.router.hooks.is_empty();
        HooksReport {
            searched: if has_none { self.router.searched() } else { Vec::new() },
            servers: if has_none { self.router.own_servers() } else { Vec::new() },
            client_version: RULES.version.clone(),
            all_types: HookKind::ALL.iter().all(|kind| self.scope.takes_in(*kind)),
            types: self.scope.types.clone(),
            only_files: self.scope.only_files,
            summary: self.summary,
            mods: self.router.mods(),
            hooks: self.jobs.into_iter().map(hook_report).collect(),
            ..HooksReport::default()
        }
    }
}
