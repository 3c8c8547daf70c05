//! Arguments that break a tool's input schema, each in one way.

use serde_json::{Value, json};

use crate::host::{schema, trial};
use crate::{Failure, Tool};

pub struct InvalidArgs {
    /// Such as "without `query`".
    pub how: String,
    /// JSON text.
    pub arguments: String,
}

/// The measured calls' arguments with one left out, with one of another type, and with one out of range.
/// Empty if the schema allows anything.
pub fn bad_inputs(tool: &Tool) -> Result<Vec<InvalidArgs>, Failure> {
    let input_schema = tool.parsed_listing()?["inputSchema"].take();
    let good: Value = serde_json::from_str(&trial::arguments())?;
    let properties = || input_schema["properties"].as_object().into_iter().flatten();
    let required = || input_schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let names = || required().chain(properties().map(|(name, _)| name.as_str()));

    let invalid = |name: &str, how: String, value: Option<Value>| {
        let mut arguments = good.as_object()?.clone();
        match value {
            Some(value) => arguments.insert(name.into(), value),
            None => arguments.remove(name),
        };
        let arguments = Value::from(arguments).to_string();
        let is_bad = schema::validate(&input_schema.to_string(), &arguments)
            .is_ok_and(|violations| !violations.is_empty());
        is_bad.then_some(InvalidArgs { how, arguments })
    };
    let with =
        |name: &str, what: &str, value: Value| invalid(name, format!("with {what} as `{name}`"), Some(value));
    let missing = required().find_map(|name| invalid(name, format!("without `{name}`"), None));
    let mistyped = names().take(20).find_map(|name| {
        with(name, "a number", json!(12345)).or_else(|| with(name, "a word", json!("wrong")))
    });
    let out_of_range =
        properties().take(20).find_map(|(name, property)| match property["minimum"].as_i64() {
            Some(least) => with(name, "too small a number", json!(least.saturating_sub(1))),
            None => {
                property.get("enum").and_then(|_| with(name, "an unknown choice", json!("no-such-choice")))
            }
        });
    Ok([missing, mistyped, out_of_range].into_iter().flatten().collect())
}
