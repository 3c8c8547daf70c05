//! `tools`, under the `tools` grant.

use hookproof_model::{Call, Experiment, Input, Outcome, Refusal};

use super::parse;
use crate::bindings::wit::tools::Host;
use crate::bindings::wit::types::HostError;
use crate::grants::denied;
use crate::guest::Guest;

impl Guest {
    /// `name` is what the grant must list.
    async fn request(&mut self, name: &str, input: Input) -> Result<Call, Refusal> {
        if !self.component.grants.tools.iter().any(|granted| granted == name) {
            return Err(self.refuse(denied(&format!("calling {name}"), "tools", name)));
        }
        self.spend_calls(1)?;
        match &self.access.server {
            Some(server) => Ok(self.stopwatch.paused_for(server.call(&input, self.access.deadline)).await),
            None => {
                self.ask_runner(Experiment::Request(input)).await?.calls.pop().ok_or(Refusal::NotRecorded)
            }
        }
    }
}

fn failure(name: &str, call: &Call) -> HostError {
    HostError::Other(format!("{name}: {}", call.error_text().unwrap_or_default()))
}

fn result_of(name: &str, call: &Call) -> Result<String, HostError> {
    match &call.outcome {
        Outcome::Replied { raw, .. } => Ok(raw.to_string()),
        _ => Err(failure(name, call)),
    }
}

impl Host for Guest {
    async fn call_tool(&mut self, name: String, arguments: String) -> Result<String, HostError> {
        let input = Input::tool(&name, &parse("`arguments`", &arguments)?);
        result_of(&name, &self.request(&name, input).await?)
    }

    async fn list_resources(&mut self) -> Result<Vec<String>, HostError> {
        let call = self.request("resources/list", Input::ListResources).await?;
        call.resources().ok_or_else(|| failure("resources/list", &call))
    }

    async fn read_resource(&mut self, uri: String) -> Result<String, HostError> {
        result_of(&uri, &self.request(&uri, Input::Resource(uri.clone())).await?)
    }
}
