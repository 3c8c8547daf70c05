//! A tool, as its server lists it.

use std::collections::BTreeMap;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{text, verbs};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tool {
    pub name: String,
    /// The whole entry of `tools/list`.
    pub listing: Arc<Value>,
    /// Whether it stands for a command or an HTTP hook. Neither its name nor its listing then says anything.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_handler: bool,
}

impl Tool {
    pub fn from_listing(listing: Value) -> Option<Self> {
        let name = listing["name"].as_str().filter(|name| !name.is_empty())?.to_owned();
        Some(Self { name, listing: listing.into(), is_handler: false })
    }

    /// A tool that the server does not list, and so claims nothing.
    pub fn unlisted(name: &str) -> Self {
        Self { name: name.into(), listing: json!({ "name": name }).into(), is_handler: false }
    }

    pub fn handler(name: &str) -> Self {
        Self { is_handler: true, ..Self::unlisted(name) }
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

    /// The word of its name that is a verb of writing, if there is one.
    pub fn writing_verb(&self) -> Option<String> {
        if self.is_handler {
            None
        } else {
            verbs::writing_verb(&text::words_of(&self.name)).map(String::from)
        }
    }

    pub fn is_named_as_a_reader(&self) -> bool {
        self.writing_verb().is_none() && text::words_of(&self.name).iter().any(|word| verbs::reads(word))
    }

    /// Whether its annotations or its name say that it writes.
    pub fn is_declared_writer(&self) -> bool {
        !self.claims("readOnlyHint")
            && (self.listing["annotations"]["readOnlyHint"] == false
                || self.claims("destructiveHint")
                || self.writing_verb().is_some())
    }

    /// A short hash of each part of its definition.
    pub fn fingerprints(&self) -> BTreeMap<String, String> {
        let fingerprint = |name: &str| {
            let mut part = self.listing.get(name)?.clone();
            part.sort_all_objects();
            Some((name.into(), hex::encode(&Sha256::digest(part.to_string())[..6])))
        };
        ["description", "inputSchema", "outputSchema", "annotations"]
            .into_iter()
            .filter_map(fingerprint)
            .collect()
    }

    pub fn needs_arguments(&self) -> bool {
        let schema = self.input_schema();
        schema["required"].as_array().is_some_and(|required| !required.is_empty())
            || ["$ref", "allOf", "anyOf", "oneOf", "minProperties"]
                .iter()
                .any(|keyword| schema.get(keyword).is_some())
    }
}
