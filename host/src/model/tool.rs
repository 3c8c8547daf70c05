//! A tool, as its server lists it.

use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub struct Tool {
    pub name: String,
    /// The whole entry of `tools/list`.
    pub listing: Value,
}

impl Tool {
    pub fn from_listing(listing: Value) -> Option<Self> {
        let name = listing["name"].as_str().filter(|name| !name.is_empty())?.to_owned();
        Some(Self { name, listing })
    }

    /// A tool that the server does not list, and so claims nothing.
    pub fn unlisted(name: &str) -> Self {
        Self { name: name.into(), listing: json!({ "name": name }) }
    }

    pub fn description(&self) -> &str {
        self.listing["description"].as_str().unwrap_or_default()
    }

    /// `null` if the tool has none.
    pub fn input_schema(&self) -> &Value {
        &self.listing["inputSchema"]
    }

    /// Whether an annotation is there and true. MCP's defaults claim nothing for the tool.
    pub fn claims(&self, hint: &str) -> bool {
        self.listing["annotations"][hint] == true
    }

    pub fn needs_arguments(&self) -> bool {
        let schema = self.input_schema();
        schema["required"].as_array().is_some_and(|required| !required.is_empty())
            || ["$ref", "allOf", "anyOf", "oneOf", "minProperties"]
                .iter()
                .any(|keyword| schema.get(keyword).is_some())
    }
}
