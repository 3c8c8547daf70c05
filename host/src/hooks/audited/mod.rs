//! The hooks of one project, on their way through an audit.

mod consent;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::codes::{CANNOT_RUN, NEVER_REACHED, NO_SUCH_TOOL, NOT_AUDITABLE, PLACEHOLDER_FAILS};
use super::find::{self, Home, Project};
use super::hook::{Hook, quoted};
use super::wiring::{self, Rendered};
use super::{handler, launch, prediction};
use crate::claude::RULES;
use crate::claude::payload::SampleFiles;
use crate::model::json::pointer_to;
use crate::model::report::{HooksReport, HooksSummary};
use crate::model::{Case, Context, Endpoint, HookInput, HookKind, Recording, TargetSpec, Tool};
use crate::runner::consent::{Policy, objection};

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

/// A hook, and how far its audit has got.
struct Job {
    hook: Hook,
    rendered: Rendered,
    /// Whether it waits to be run.
    is_pending: bool,
}

/// Something that may be started or contacted, with the indexes of its hooks.
pub struct Agreed {
    runs: Runs,
    pub hooks: Vec<usize>,
}

enum Runs {
    Server(usize, Endpoint),
    Handler(TargetSpec),
}

pub struct ProjectHooks {
    project: Project,
    scope: Scope,
    samples: SampleFiles,
    jobs: Vec<Job>,
    left_out: usize,
    filtered: usize,
    /// Each server that some hook can reach, with the indexes of those hooks.
    servers: BTreeMap<usize, (Endpoint, Vec<usize>)>,
    handlers: Vec<(TargetSpec, usize)>,
    context: Context,
}

impl ProjectHooks {
    /// Does all that needs only the files. `is_wanted` gets a hook's event and tool.
    pub fn read(
        root: &Path,
        home: Option<&Home>,
        scope: &Scope,
        is_wanted: impl Fn(&str, &str) -> bool,
        context: &Context,
    ) -> Result<Self> {
        let mut project = find::find(root, home, context);
        let (mut hooks, left_out): (Vec<_>, Vec<_>) =
            std::mem::take(&mut project.hooks).into_iter().partition(|hook| scope.takes_in(hook.kind));
        wiring::merge_duplicates(&mut hooks);
        let of_these_types = hooks.len();
        hooks.retain(|hook| {
            is_wanted(hook.event().map_or(&hook.event_name, |event| &event.name), &hook.tool())
        });

        let mut audit = Self {
            project,
            scope: scope.clone(),
            filtered: of_these_types - hooks.len(),
            samples: SampleFiles::new(root)?,
            jobs: Vec::new(),
            left_out: left_out.iter().filter(|hook| !hook.pointer.is_empty()).count(),
            servers: BTreeMap::new(),
            handlers: Vec::new(),
            context: context.clone(),
        };
        for mut hook in hooks {
            let rendered = match hook.is_valid {
                true => wiring::check(&mut hook, &audit.samples),
                false => Rendered { usual: hook.input(), ..Rendered::default() },
            };
            let is_pending = hook.is_valid
                && if hook.kind == HookKind::McpTool {
                    audit.assign(&mut hook)
                } else {
                    audit.assign_handler(&mut hook)
                };
            if scope.only_files {
                hook.findings.retain(|finding| finding.code != NOT_AUDITABLE.code);
            }
            audit.jobs.push(Job { hook, rendered, is_pending: is_pending && !scope.only_files });
        }
        Ok(audit)
    }

    /// Returns whether the hook's tool is to be audited.
    fn assign(&mut self, hook: &mut Hook) -> bool {
        // No server is started, and no tool called, for a hook that never fires.
        let server = wiring::server::resolve(hook, &self.project);
        let Some(server) = server.filter(|_| hook.can_fire() && hook.event().is_some()) else { return false };
        if let Some(bare) = wiring::tool::without_prefix(hook).filter(|_| self.scope.only_files) {
            hook.report(
                &NO_SUCH_TOOL,
                "the name is sent as it is written, with its `mcp__` prefix",
                hook.value_at("/tool"),
                Some(quoted(&bare)),
            );
        }
        match launch::endpoint(
            &self.project.servers[server],
            &self.project.root,
            self.samples.scratch(),
            &self.context,
        ) {
            Ok(endpoint) => {
                wiring::server::check_destination(hook, &endpoint);
                self.servers.entry(server).or_insert((endpoint, Vec::new())).1.push(self.jobs.len());
            }
            Err(error) => hook.report(&NOT_AUDITABLE, format!("{error:#}"), hook.value_at("/server"), None),
        }
        !hook.has(&NOT_AUDITABLE)
    }

    /// Returns whether the command or the URL is to be audited.
    fn assign_handler(&mut self, hook: &mut Hook) -> bool {
        let Some(event) = hook.event().filter(|_| hook.can_fire() && !hook.kind.needs_a_model()) else {
            return false;
        };
        let spec = if hook.kind == HookKind::Command {
            let handler = handler::command(hook, event, &self.project, self.samples.scratch());
            match &handler {
                Ok(handler) => wiring::command::check(hook, &handler.place, self.samples.scratch()),
                Err(why) => hook.report(&CANNOT_RUN, why, hook.value_at("/command"), None),
            }
            handler
                .ok()
                .filter(|_| !hook.has(&CANNOT_RUN))
                .map(|handler| TargetSpec::Commands([(hook.tool(), handler)].into()))
        } else {
            for (header, name) in handler::withheld_variables(hook, &self.project) {
                let message = format!(
                    "${name} comes out empty: a header gets only the variables that `allowedEnvVars` lists, and never Claude Code's own"
                );
                hook.report(&PLACEHOLDER_FAILS, message, hook.key_at(&pointer_to("/headers", header)), None);
            }
            let handler = handler::http(hook, event, &self.project);
            match &handler {
                Ok(handler) => wiring::server::check_destination(hook, &handler.place),
                Err(why) => hook.report(&NEVER_REACHED, why, hook.value_at("/url"), None),
            }
            handler.ok().map(|handler| TargetSpec::HttpHook(hook.tool(), handler))
        };
        spec.map(|spec| self.handlers.push((spec, self.jobs.len()))).is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    /// Runs a server's `headersHelper`.
    pub async fn spec(&self, agreed: &Agreed, policy: &Policy) -> Result<TargetSpec> {
        match &agreed.runs {
            Runs::Handler(spec) => Ok(spec.clone()),
            Runs::Server(server, endpoint) => {
                let (server, helper) = (&self.project.servers[*server], policy.for_a_helper());
                launch::server(server, endpoint.clone(), &self.project.root, helper)
                    .await
                    .map(TargetSpec::Server)
            }
        }
    }

    /// False for a server that the user's own files define.
    pub fn is_the_projects(&self, agreed: &Agreed) -> bool {
        match agreed.runs {
            Runs::Handler(_) => true,
            Runs::Server(server, _) => {
                let server = &self.project.servers[server];
                server.came_from_others() && server.source.path.starts_with(&self.project.root)
            }
        }
    }

    /// Whether the hook's tool is among `tools`, and would be called unasked.
    pub fn calls_a_reader(&self, index: usize, tools: &[Tool]) -> bool {
        let name = self.jobs[index].hook.tool();
        tools.iter().any(|tool| tool.name == name && objection(tool).is_none())
    }

    /// Checks a hook against its server's tools, and says how to call its own. A server may serve a
    /// tool that it does not list.
    pub async fn case(
        &mut self,
        index: usize,
        tools: &[Tool],
        start_time: Option<Duration>,
    ) -> Option<(Case, HookInput)> {
        let Job { hook, rendered, .. } = &mut self.jobs[index];
        let (event, listed) = (hook.event()?, tools.iter().find(|tool| tool.name == hook.tool()));
        start_time.into_iter().for_each(|start| wiring::tool::check_start(hook, start));
        if let Some(tool) = listed.filter(|tool| !tool.is_handler) {
            wiring::tool::fit_guesses(rendered, tool).await;
            wiring::tool::check_input(hook, tool, &rendered.usual).await;
        }
        let case = Case {
            budget: hook.budget(event),
            hook: Some(rendered.context(hook.context(event, None))),
            ..Case::new(listed.cloned().unwrap_or_else(|| Tool::unlisted(&hook.tool())))
        };
        Some((case, HookInput { usual: rendered.usual.clone(), varied: rendered.varied.clone() }))
    }

    /// Returns whether there is something to judge: a command that runs, or a tool that is listed or `replied` all the same.
    pub fn conclude(&mut self, index: usize, tools: &[Tool], recording: &Recording, replied: bool) -> bool {
        let Job { hook, is_pending, .. } = &mut self.jobs[index];
        *is_pending = false;
        if hook.kind == HookKind::Command {
            wiring::command::check_calls(hook, recording.calls());
            return !hook.has(&CANNOT_RUN);
        }
        let exists = replied || tools.iter().any(|tool| tool.name == hook.tool());
        if !exists {
            wiring::tool::report_unlisted(hook, tools, recording.calls().any(|call| call.requests > 0));
        }
        exists
    }

    pub fn give_up(&mut self, hooks: &[usize], why: &str, next_step: Option<&str>) {
        for &index in hooks {
            let Job { hook, is_pending, .. } = &mut self.jobs[index];
            let key = ["server", "command", "url"].into_iter().find(|key| hook.entry.get(key).is_some());
            hook.report(&NOT_AUDITABLE, why, hook.value_at(&pointer_to("", key.unwrap_or_default())), None);
            hook.findings
                .last_mut()
                .into_iter()
                .for_each(|finding| finding.next_step = next_step.map(String::from));
            *is_pending = false;
        }
    }

    /// The report on the wiring alone. [`prediction::add_tools`] completes it.
    pub fn into_report(mut self) -> HooksReport {
        let pending: Vec<usize> = (0..self.jobs.len()).filter(|&job| self.jobs[job].is_pending).collect();
        self.give_up(&pending, "the audit was interrupted before its turn", None);
        let secrets = self.context.console.secrets();
        HooksReport {
            client_version: RULES.version.clone(),
            all_types: HookKind::ALL.iter().all(|kind| self.scope.takes_in(*kind)),
            types: self.scope.types,
            only_files: self.scope.only_files,
            summary: HooksSummary {
                total_hooks: self.jobs.len(),
                other_hooks: self.left_out,
                filtered_hooks: self.filtered,
                ..HooksSummary::default()
            },
            hooks: self
                .jobs
                .into_iter()
                .map(|job| prediction::hook_report(&job.hook, job.rendered.usual, secrets))
                .collect(),
            ..HooksReport::default()
        }
    }
}
