//! Asks the person which servers and commands may be run.

use std::collections::BTreeMap;

use anyhow::Result;
use hookproof_model::Service;
use hookproof_model::text::printable;
use hookproof_runner::consent::Policy;

use super::{Agreed, Progress, ProjectHooks};
use crate::launch;
use crate::route::Route;

impl ProjectHooks {
    async fn confirm(&self, question: String) -> Result<bool> {
        let console = self.context.console.clone();
        Ok(tokio::task::spawn_blocking(move || console.confirm(&question)).await?)
    }

    /// Asks once, and first, so that the person need not stay for the audits.
    pub async fn ask_for_consent(
        &mut self,
        has_consent: bool,
        policy: &Policy,
        services: &[Service],
    ) -> Result<Vec<Agreed>> {
        let router = self.router.clone();
        let (mut servers, mut handlers) = (BTreeMap::new(), Vec::new());
        for hook in self.in_state(Progress::Waiting) {
            if let Route::Server(server, endpoint) = &router.hooks[hook].route {
                servers.entry(*server).or_insert((endpoint, Vec::new())).1.push(hook);
            } else if let Some(next_step) = self.handler_of(hook).and_then(|spec| policy.refusal_of(&spec)) {
                self.give_up(&[hook], "it was not run, since it may write", Some(&next_step));
            } else {
                handlers.push(hook);
            }
        }

        let described =
            Vec::from_iter(servers.iter().map(|(server, (endpoint, _))| {
                launch::description(&router.project.servers[*server], endpoint)
            }));
        let has_nothing_to_run = servers.is_empty() && handlers.is_empty();
        if has_consent
            || has_nothing_to_run
            || self.confirm(self.question(&described, &handlers, services, policy)).await?
        {
            let of_servers = servers.into_values().map(|(_, hooks)| Agreed(hooks));
            return Ok(of_servers.chain(handlers.into_iter().map(|hook| Agreed(vec![hook]))).collect());
        }
        for (endpoint, hooks) in servers.into_values() {
            let why =
                format!("there was no consent to start or contact `{}`; --yes gives it", endpoint.describe());
            self.give_up(&hooks, &why, Some("run again with --yes to start the servers and call the tools"));
        }
        self.give_up(
            &handlers,
            "there was no consent to run it; --yes gives it",
            Some("run again with --yes"),
        );
        Ok(Vec::new())
    }

    /// All that the person agrees to, in full.
    fn question(
        &self,
        servers: &[String],
        handlers: &[usize],
        services: &[Service],
        policy: &Policy,
    ) -> String {
        let mut lines = servers.to_vec();
        if !handlers.is_empty() {
            lines.push("The hooks run or contact:".into());
        }
        for hook in handlers.iter().map(|index| &self.router.hooks[*index].hook) {
            lines.push(format!(
                "    {}: {}",
                hook.event_name,
                printable(&(hook.command_line() + &hook.url_in_short()))
            ));
        }
        lines.extend(
            services
                .iter()
                .map(|service| format!("    after starting the service: {}", printable(&service.describe()))),
        );
        lines.push(match (policy.has_sandbox(), servers.is_empty()) {
            (true, true) => "Run them to audit them, on throwaway files and with no network?".into(),
            (true, false) if !policy.has_overlays() => {
                "Run them to audit them? Commands get throwaway files and no network. Servers get no sandbox, so only their read-only tools are called.".into()
            }
            (true, false) => {
                "Run them to audit them, on throwaway files? Only read-only tools get the network.".into()
            }
            (false, _) => "Run them to audit them, with no sandbox?".into(),
        });
        lines.join("\n")
    }
}
