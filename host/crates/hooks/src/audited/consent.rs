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

    /// Asks about everything first, so that the person need not stay for the audits.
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

        let mut agreed = Vec::new();
        for (server, (endpoint, hooks)) in servers {
            if has_consent
                || self.confirm(launch::question(&router.project.servers[server], endpoint, services)).await?
            {
                agreed.push(Agreed(hooks));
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
        if handlers.is_empty() || has_consent || self.confirm(self.question_on(&handlers, services)).await? {
            agreed.extend(handlers.into_iter().map(|hook| Agreed(vec![hook])));
        } else {
            self.give_up(
                &handlers,
                "there was no consent to run it; --yes gives it",
                Some("run again with --yes"),
            );
        }
        Ok(agreed)
    }

    fn question_on(&self, handlers: &[usize], services: &[Service]) -> String {
        let line = |index: &usize| {
            let hook = &self.router.hooks[*index].hook;
            format!(
                "    {}: {}{}\n",
                hook.event_name,
                printable(&hook.command_line()),
                printable(&hook.url_in_short())
            )
        };
        let starts = services
            .iter()
            .map(|service| format!("    after starting the service: {}\n", printable(&service.describe())));
        format!(
            "The hooks run or contact:\n{}Run them to audit them?",
            String::from_iter(handlers.iter().map(line).chain(starts))
        )
    }
}
