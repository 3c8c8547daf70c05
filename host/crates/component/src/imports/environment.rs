//! `environment`, under the `env` grant.

use crate::bindings::wit::environment::Host;
use crate::bindings::wit::types::HostError;
use crate::grants::denied;
use crate::guest::Guest;

impl Host for Guest {
    fn get(&mut self, name: String) -> Result<Option<String>, HostError> {
        if !self.component.grants.env.contains(&name) {
            return Err(self.refuse(denied(&format!("the variable {name}"), "env", &name)).into());
        }
        Ok(std::env::var(&name).ok())
    }
}
