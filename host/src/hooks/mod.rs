//! Finds a project's `mcp_tool` hooks, renders their input, checks their wiring, and audits their tools.

pub mod codes;
mod find;
mod hook;
mod launch;
mod outlook;
mod preview;
mod wiring;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use codes::NOT_AUDITABLE;
pub use find::Home;
use find::Project;
use hook::Hook;
pub use preview::Preview;
use wiring::Rendered;

use crate::audit::{Auditor, Case, Kit, Settings};
use crate::claude::RULES;
use crate::claude::payload::Scene;
use crate::config::Config;
use crate::model::report::{HooksReport, HooksSummary, Run, ToolReport};
use crate::model::{Advice, Context, Endpoint, Target, Tool};

/// A hook, and how far its audit has got.
struct Job {
    hook: Hook,
    rendered: Rendered,
    tool_report: Option<ToolReport>,
    /// Whether it waits for its server.
    is_pending: bool,
}

/// The audit of one project. It keeps what it has measured if it is interrupted.
pub struct HookAudit {
    project: Project,
    scene: Scene,
    jobs: Vec<Job>,
    /// Each server that some hook can reach, with the indexes of those hooks.
    servers: BTreeMap<usize, (Endpoint, Vec<usize>)>,
    running: Option<Arc<dyn Target>>,
    context: Context,
}

impl HookAudit {
    /// Does all that needs only the files. `is_wanted` gets a hook's event and tool.
    pub fn read(
        root: &Path,
        home: Option<&Home>,
        is_wanted: impl Fn(&str, &str) -> bool,
        context: &Context,
    ) -> Result<Self> {
        let mut project = find::find(root, home, context);
        let scene = Scene::new(root)?;
        let mut hooks = std::mem::take(&mut project.hooks);
        wiring::merge_duplicates(&mut hooks);
        hooks.retain(|hook| {
            is_wanted(hook.event().map_or(&hook.event_name, |event| &event.name), hook.tool())
        });

        let mut audit = Self {
            project,
            scene,
            jobs: Vec::new(),
            servers: BTreeMap::new(),
            running: None,
            context: context.clone(),
        };
        for mut hook in hooks {
            let rendered = match hook.is_valid {
                true => wiring::check(&mut hook, &audit.scene),
                false => Rendered { usual: hook.input(), ..Rendered::default() },
            };
            let server = hook.is_valid.then(|| wiring::server::resolve(&mut hook, &audit.project)).flatten();
            let is_pending = server.is_some_and(|server| audit.assign(&mut hook, server));
            audit.jobs.push(Job { hook, rendered, tool_report: None, is_pending });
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
            self.scene.scratch(),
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
    pub async fn run(
        &mut self,
        kit: &Kit,
        config: &Config,
        settings: &Settings,
        has_consent: bool,
    ) -> Result<()> {
        let mut agreed = Vec::new();
        for (server, (endpoint, jobs)) in std::mem::take(&mut self.servers) {
            let (console, question) =
                (self.context.console.clone(), launch::question(&self.project.servers[server], &endpoint));
            if has_consent || tokio::task::spawn_blocking(move || console.confirm(&question)).await? {
                agreed.push((server, endpoint, jobs));
            } else {
                self.give_up(
                    &jobs,
                    &format!(
                        "there was no consent to start or contact `{}`; --yes gives it",
                        endpoint.describe()
                    ),
                );
            }
        }
        let total = agreed.iter().map(|(.., jobs)| jobs.len()).sum();
        let mut done = 0;
        for (server, endpoint, jobs) in agreed {
            match launch::connect(
                &self.project.servers[server],
                endpoint,
                &self.project.root,
                settings.isolate,
                &self.context,
            )
            .await
            {
                Ok((target, tools)) => {
                    let mut auditor =
                        Auditor::new(kit, config, settings, self.running.insert(target).clone(), &tools);
                    for &job in &jobs {
                        self.context.console.progress(done, total, self.jobs[job].hook.tool());
                        self.jobs[job].audit(&mut auditor, &tools).await;
                        done += 1;
                    }
                    self.close().await;
                }
                Err(error) => {
                    let help = error
                        .downcast_ref::<Advice>()
                        .map(|advice| format!("\n{}", advice.help))
                        .unwrap_or_default();
                    self.give_up(&jobs, &format!("{error:#}{help}"));
                }
            }
        }
        Ok(())
    }

    fn give_up(&mut self, jobs: &[usize], why: &str) {
        for &job in jobs {
            let Job { hook, is_pending, .. } = &mut self.jobs[job];
            hook.report(&NOT_AUDITABLE, why, hook.value_at("/server"), None);
            *is_pending = false;
        }
    }

    pub async fn close(&mut self) {
        if let Some(target) = self.running.take() {
            target.close().await;
        }
    }

    pub fn into_report(mut self, kit: &Kit, run: Run) -> HooksReport {
        let pending: Vec<usize> = (0..self.jobs.len()).filter(|&job| self.jobs[job].is_pending).collect();
        self.give_up(&pending, "the audit was interrupted before its turn");
        let secrets = self.context.console.secrets();
        let hooks: Vec<_> = self
            .jobs
            .into_iter()
            .map(|job| outlook::hook_report(&job.hook, job.rendered.usual, job.tool_report, secrets))
            .collect();
        HooksReport {
            run,
            client_version: RULES.version.clone(),
            summary: HooksSummary {
                total_hooks: hooks.len(),
                other_hooks: self.project.other_hooks,
                tally: hooks.iter().map(|hook| hook.verdict).collect(),
            },
            events: outlook::waits(&hooks),
            appendix: kit.appendix(hooks.iter().flat_map(|hook| &hook.evidence), &codes::ALL),
            hooks,
        }
    }
}

impl Job {
    async fn audit(&mut self, auditor: &mut Auditor<'_>, tools: &[Tool]) {
        let hook = &mut self.hook;
        let (listed, unlisted) =
            (tools.iter().find(|tool| tool.name == hook.tool()), Tool::unlisted(hook.tool()));
        if let Some(tool) = listed {
            wiring::tool::fit_guesses(&mut self.rendered, tool).await;
            wiring::tool::check_input(hook, tool, &self.rendered.usual).await;
        }
        let rendered = self.rendered.clone();
        // A server may serve a tool that it hides from the model.
        let tool = listed.or(Some(&unlisted).filter(|unlisted| auditor.may_call(unlisted)));
        if let Some((tool, event)) = tool.zip(hook.event()) {
            let case = Case {
                tool,
                arguments: Some(rendered.usual),
                varied_arguments: Some(rendered.varied),
                budget: event.budget(hook.entry["timeout"].as_f64(), hook.origin.plugin().is_some()),
                hook: Some(event.context(
                    hook.blocks_on_failure(),
                    hook.condition().is_some(),
                    rendered.when_active,
                )),
            };
            self.tool_report = Some(auditor.audit(case).await);
        }
        if listed.is_none() && !self.tool_report.as_ref().is_some_and(|report| report.replied) {
            wiring::tool::report_unlisted(
                hook,
                tools,
                self.tool_report.take().is_some_and(|report| report.calls > 0),
            );
        }
        self.is_pending = false;
    }
}
