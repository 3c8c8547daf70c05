//! `schema`: JSON Schema validation.

use super::parse;
use crate::component::bindings::wit::schema::{Host, Violation};
use crate::component::bindings::wit::types::HostError;
use crate::component::guest::Guest;
use crate::model::json;

impl Host for Guest {
    async fn validate(&mut self, schema: String, value: String) -> Result<Vec<Violation>, HostError> {
        let (schema, value) = (parse("the schema", &schema)?, parse("the value", &value)?);
        // On another thread, so that the component's deadline also ends a schema that takes for ever.
        let found = tokio::task::spawn_blocking(move || json::violations(&schema, &value)).await;
        let found = found.map_err(|panic| panic.to_string()).flatten().map_err(HostError::Other)?;
        Ok(found.into_iter().map(|(pointer, message)| Violation { pointer, message }).collect())
    }
}
