//! `schema`: JSON Schema validation.

use hookproof_model::{Secrets, json};

use super::parse;
use crate::bindings::wit::schema::{Host, Violation};
use crate::bindings::wit::types::HostError;
use crate::guest::Guest;

impl Host for Guest {
    async fn validate(&mut self, schema: String, value: String) -> Result<Vec<Violation>, HostError> {
        let schema = parse("the schema", &schema)?;
        let value = parse("the value", &value)?;
        // On another thread, so that the component's deadline also ends a schema that takes for ever.
        let found = tokio::task::spawn_blocking(move || {
            // What a masked secret really was cannot be checked.
            let is_masked = |pointer: &str| {
                value.pointer(pointer).and_then(|found| found.as_str()).is_some_and(Secrets::holds_a_token)
            };
            Ok(json::violations(&schema, &value)?
                .into_iter()
                .filter(|violation| !is_masked(&violation.pointer))
                .collect::<Vec<_>>())
        })
        .await;
        let found = found.map_err(|panic| panic.to_string()).flatten().map_err(HostError::Other)?;
        Ok(found
            .into_iter()
            .map(|json::Violation { pointer, message, .. }| Violation { pointer, message })
            .collect())
    }
}
