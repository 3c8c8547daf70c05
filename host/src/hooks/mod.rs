//! Finds a project's `mcp_tool` hooks, renders their input, and checks their wiring.

mod candidate;
pub mod codes;
mod find;
mod hook;
mod launch;
mod plugin;
pub mod prediction;
mod wiring;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
pub use candidate::{Candidates, with_timeout};
use codes::NOT_AUDITABLE;
pub use find::Home;
use find::Project;
use hook::Hook;
use wiring::Rendered;

use crate::claude::RULES;
use crate::claude::payload::SampleFiles;
use crate::model::report::{HooksReport, HooksSummary};
use crate::model::{Case, Context, Endpoint, HookInput, Server, Service, Tool};

/// A hook, and how far its audit has got.
struct Job {
    hook: Hook,
    rendered: Rendered,
    /// Whether it waits for its server.
    is_pending: bool,
}

/// A server that may be started or contacted, with the indexes of its hooks.
pub struct Agreed {
    server: usize,
    endpoint: Endpoint,
    pub hooks: Vec<usize>,
}

/// The hooks of one project.
pub struct ProjectHooks {
    project: Project,
    samples: SampleFiles,
    jobs: Vec<Job>,
    /// Each server that some hook can reach, with the indexes of those hooks.
    servers: BTreeMap<usize, (Endpoint, Vec<usize>)>,
    context: Context,
}

impl ProjectHooks {
    /// Does all that needs only the files. `is_wanted` gets a hook's event and tool.
    pub fn read(
        root: &Path,
        home: Option<&Home>,
        is_wanted: impl Fn(&str, &str) -> bool,
        context: &Context,
    ) -> Result<Self> {
        let mut project = find::find(root, home, context);
        let samples = SampleFiles::new(root)?;
        let mut hooks = std::mem::take(&mut project.hooks);
        wiring::merge_duplicates(&mut hooks);
        hooks.retain(|hook| {
            is_wanted(hook.event().map_or(&hook.event_name, |event| &event.name), hook.tool())
        });

        let mut audit =
            Self { project, samples, jobs: Vec::new(), servers: BTreeMap::new(), context: context.clone() };
        for mut hook in hooks {
            let rendered = match hook.is_valid {
                true => wiring::check(&mut hook, &audit.samples),
                false => Rendered { usual: hook.input(), ..Rendered::default() },
            };
            let server = hook.is_valid.then(|| wiring::server::resolve(&mut hook, &audit.project)).flatten();
            let is_pending = server.is_some_and(|server| audit.assign(&mut hook, server));
            audit.jobs.push(Job { hook, rendered, is_pending });
        }
        Ok(audit)
    }

    /// Returns whether the hook's tool is to be audited.
    fn assign(&mut self, hook: &mut Hook, server: usize) -> bool {
        // No server is started, and no tool called, for a hook that never fires.
        if !hook.can_fire() || hook.event().is_none() {
            return false;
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

    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    /// Asks about every server first, so that the person need not stay for the audits.
    pub async fn ask_for_consent(&mut self, has_consent: bool, services: &[Service]) -> Result<Vec<Agreed>> {
        let mut agreed = Vec::new();
        for (server, (endpoint, hooks)) in std::mem::take(&mut self.servers) {
            let (console, question) = (
                self.context.console.clone(),
                launch::question(&self.project.servers[server], &endpoint, services),
            );
            if has_consent || tokio::task::spawn_blocking(move || console.confirm(&question)).await? {
                agreed.push(Agreed { server, endpoint, hooks });
            } else {
                let why = format!(
                    "there was no consent to start or contact `{}`; --yes gives it",
                    endpoint.describe()
                );
                self.give_up(
                    &hooks,
                    &why,
                    Some("run again with --yes to start the servers and call the tools"),
                );
            }
        }
        Ok(agreed)
    }

    /// Runs its `headersHelper`, unless the audit is isolated.
    pub async fn server(&self, agreed: &Agreed, isolate: bool) -> Result<Server> {
        launch::server(
            &self.project.servers[agreed.server],
            agreed.endpoint.clone(),
            &self.project.root,
            isolate,
        )
        .await
    }

    /// Checks a hook against its server's tools, and says how to call its own. A server may serve a
    /// tool that it does not list.
    pub async fn case(&mut self, index: usize, tools: &[Tool]) -> Option<(Case, HookInput)> {
        let Job { hook, rendered, .. } = &mut self.jobs[index];
        let listed = tools.iter().find(|tool| tool.name == hook.tool());
        if let Some(tool) = listed {
            wiring::tool::fit_guesses(rendered, tool).await;
            wiring::tool::check_input(hook, tool, &rendered.usual).await;
        }
        let (event, Rendered { usual, varied, when_active, .. }) = (hook.event()?, rendered.clone());
        let case = Case {
            budget: event.budget(hook.entry["timeout"].as_f64(), hook.origin.plugin().is_some()),
            hook: Some(event.context(hook.blocks_on_failure(), hook.condition().is_some(), when_active)),
            ..Case::new(listed.cloned().unwrap_or_else(|| Tool::unlisted(hook.tool())))
        };
        Some((case, HookInput { usual, varied }))
    }

    /// Returns whether there is such a tool: it is listed, or it `replied` all the same.
    pub fn conclude(&mut self, index: usize, tools: &[Tool], was_called: bool, replied: bool) -> bool {
        let Job { hook, is_pending, .. } = &mut self.jobs[index];
        let exists = replied || tools.iter().any(|tool| tool.name == hook.tool());
        if !exists {
            wiring::tool::report_unlisted(hook, tools, was_called);
        }
        *is_pending = false;
        exists
    }

    pub fn give_up(&mut self, hooks: &[usize], why: &str, next_step: Option<&str>) {
        for &index in hooks {
            let Job { hook, is_pending, .. } = &mut self.jobs[index];
            hook.report(&NOT_AUDITABLE, why, hook.value_at("/server"), None);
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
            summary: HooksSummary {
                total_hooks: self.jobs.len(),
                other_hooks: self.project.other_hooks,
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
