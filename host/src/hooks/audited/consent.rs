//! Asks the person which servers and commands may be run.

use anyhow::Result;

use super::{Agreed, ProjectHooks, Runs};
use crate::hooks::launch;
use crate::model::Service;
use crate::model::text::printable;
use crate::runner::consent::Policy;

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
        let mut agreed = Vec::new();
        for (server, (endpoint, hooks)) in std::mem::take(&mut self.servers) {
            if has_consent
                || self.confirm(launch::question(&self.project.servers[server], &endpoint, services)).await?
            {
                agreed.push(Agreed { runs: Runs::Server(server, endpoint), hooks });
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
        let (mut specs, mut hooks) = (Vec::new(), Vec::new());
        for (spec, hook) in std::mem::take(&mut self.handlers) {
            if let Some(next_step) = policy.refusal_of(&spec) {
                self.give_up(&[hook], "it was not run, since it may write", Some(&next_step));
            } else {
                specs.push(spec);
                hooks.push(hook);
            }
        }
        if hooks.is_empty() {
            return Ok(agreed);
        }
        let line = |index: &usize| {
            let hook = &self.jobs[*index].hook;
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
        let question = format!(
            "The hooks run or contact:\n{}Run them to audit them?",
            String::from_iter(hooks.iter().map(line).chain(starts))
        );
        if has_consent || self.confirm(question).await? {
            let each = |(spec, hook)| Agreed { runs: Runs::Handler(spec), hooks: vec![hook] };
            agreed.extend(specs.into_iter().zip(hooks).map(each));
        } else {
            self.give_up(
                &hooks,
                "there was no consent to run it; --yes gives it",
                Some("run again with --yes"),
            );
        }
        Ok(agreed)
    }
}
