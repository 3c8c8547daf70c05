//! `tools`, under the `tools` grant.

use std::sync::Arc;

use super::{denied, parse};
use crate::component::bindings::wit::tools::Host;
use crate::component::bindings::wit::types::HostError;
use crate::component::guest::Guest;
use crate::model::{Call, Outcome, Refusal, Target};

impl Guest {
    fn permit_call(&mut self, name: &str) -> Result<Arc<dyn Target>, Refusal> {
        if !self.component.grants.tools.iter().any(|granted| granted == name) {
            return Err(denied(&format!("calling {name}"), "tools", name));
        }
        self.spend_calls(1)?;
        self.reach.target.clone().ok_or_else(|| Refusal::Other("there is no server to call".into()))
    }
}

fn result_of(name: &str, call: &Call) -> Result<String, HostError> {
    match &call.outcome {
        Outcome::Replied { raw, .. } => Ok(raw.to_string()),
        _ => Err(HostError::Other(format!("{name}: {}", call.complaint().unwrap_or_default()))),
    }
}

impl Host for Guest {
    async fn call_tool(&mut self, name: String, arguments: String) -> Result<String, HostError> {
        let (arguments, target) = (parse("`arguments`", &arguments)?, self.permit_call(&name)?);
        result_of(
            &name,
            &self.stopwatch.paused_for(target.call(&name, &arguments, self.reach.deadline)).await,
        )
    }

    async fn list_resources(&mut self) -> Result<Vec<String>, HostError> {
        let target = self.permit_call("resources/list")?;
        Ok(self
            .stopwatch
            .paused_for(target.list_resources(self.reach.deadline))
            .await
            .map_err(Refusal::from)?)
    }

    async fn read_resource(&mut self, uri: String) -> Result<String, HostError> {
        let target = self.permit_call(&uri)?;
        result_of(&uri, &self.stopwatch.paused_for(target.read_resource(&uri, self.reach.deadline)).await)
    }
}
