//! Makes up a tool's arguments from its input schema. They are the same on every run.

mod build;
mod flatten;
mod guess;
mod hints;
mod samples;

use std::time::Duration;

use build::{Builder, Options, Slot};
pub use hints::Hints;
pub use samples::holds_a_stand_in;
use serde_json::{Map, Value, json};

use crate::model::{Tool, json};

/// How many sets of arguments are tried for one tool.
const CANDIDATES: usize = 8;
/// How many ways through a schema's alternatives are tried.
const VARIANTS: usize = 6;
/// A schema can take for ever to check.
const PATIENCE: Duration = Duration::from_secs(2);

/// Valid arguments, the most promising first. With `hints` they may hold real paths and ids.
/// `may_write` allows guesses that would change data. The error says why there are none.
pub async fn candidates(tool: &Tool, hints: Option<&Hints>, may_write: bool) -> Result<Vec<Value>, String> {
    let schema = tool.input_schema();
    if schema["type"] == "object"
        && !tool.needs_arguments()
        && schema["properties"].as_object().is_none_or(Map::is_empty)
    {
        return Ok(vec![json!({})]);
    }
    let (tool, hints) = (tool.clone(), hints.cloned());
    let making = tokio::task::spawn_blocking(move || {
        let mut candidates = Vec::new();
        let schema = Schema::of(&tool)?;
        let (plain, slots) = schema.build(Options::None)?;
        if let Some(hints) = hints {
            let vary =
                |base: &Value, slots: &[Slot]| guess::variations(base, slots, &tool, &hints, may_write);
            // Some tools need one of their options all the same.
            let mut last_resorts = vec![plain.clone()];
            for (options, most) in [(Options::Paths, 2), (Options::WithoutDefault, 1)] {
                if let Some((fuller, slots)) =
                    schema.build(options).ok().filter(|(fuller, _)| *fuller != plain)
                {
                    last_resorts.extend(vary(&fuller, &slots).into_iter().take(most));
                }
            }
            candidates = vary(&plain, &slots);
            candidates.truncate(CANDIDATES - last_resorts.len());
            candidates.extend(last_resorts);
        }
        let mut valid: Vec<Value> = Vec::new();
        for candidate in candidates.into_iter().chain([plain]) {
            if !valid.contains(&candidate) && schema.validator.is_valid(&candidate) {
                valid.push(candidate);
            }
        }
        Ok(valid)
    });
    let made = tokio::time::timeout(PATIENCE, making).await.ok().and_then(Result::ok);
    made.unwrap_or_else(|| Err("it is too involved to work through".into()))
        .map_err(|why: String| format!("no arguments can be made from its input schema: {why}"))
}

struct Schema {
    root: Value,
    validator: jsonschema::Validator,
}

impl Schema {
    fn of(tool: &Tool) -> Result<Self, String> {
        let root = match tool.input_schema() {
            Value::Null => json!({}),
            Value::String(why) => return Err(why.clone()),
            schema => schema.clone(),
        };
        Ok(Self { validator: json::validator(&root)?, root })
    }

    fn build(&self, options: Options) -> Result<(Value, Vec<Slot>), String> {
        let mut why = "it requires something endless, huge or impossible".to_owned();
        // A schema's own defaults and examples need not satisfy it.
        for (trusts_examples, variant) in
            [true, false].into_iter().flat_map(|trusts| (0..VARIANTS).map(move |variant| (trusts, variant)))
        {
            let Some((arguments, slots)) =
                Builder::new(&self.root, variant, trusts_examples).arguments(options)
            else {
                continue;
            };
            match self.validator.validate(&arguments) {
                Ok(()) => return Ok((arguments, slots)),
                Err(error) => {
                    why = format!(
                        "at {}, {}",
                        Some(error.instance_path().as_str()).filter(|at| !at.is_empty()).unwrap_or("the top"),
                        error.masked()
                    )
                }
            }
        }
        Err(why)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn made_from(schema: &Value) -> Result<Value, String> {
        let tool = Tool { name: "t".into(), listing: json!({ "inputSchema": schema }) };
        Ok(Schema::of(&tool)?.build(Options::None)?.0)
    }

    /// Only schemas that some value satisfies.
    fn satisfiable() -> impl Strategy<Value = Value> {
        let formats =
            ["date", "date-time", "time", "uri", "email", "hostname", "ipv4", "ipv6", "uuid", "duration"];
        let patterns = [
            r"^[A-Z]{3}-\d{4}$",
            r"^\w+/\w+$",
            "^v[0-9]+(\\.[0-9]+){2}$",
            "^(on|off)$",
            "^[^/]{8,}$",
            "^https://",
            "json$",
        ];
        let leaf = prop_oneof![
            (0..40_u64, 0..9_u64).prop_map(|(least, more)| json!({ "type": "string", "minLength": least, "maxLength": least + more })),
            prop::sample::select(formats.to_vec()).prop_map(|format| json!({ "type": "string", "format": format })),
            prop::sample::select(patterns.to_vec()).prop_map(|pattern| json!({ "type": "string", "pattern": pattern })),
            (-99..99_i64, 1..7_i64).prop_map(|(least, step)| json!({ "type": "integer", "exclusiveMinimum": least, "maximum": least + step, "multipleOf": step })),
            (-9.0..9.0_f64).prop_map(|least| json!({ "type": "number", "exclusiveMinimum": least, "exclusiveMaximum": least + 0.25 })),
            Just(json!({ "type": ["null", "boolean"] })),
            Just(json!({ "enum": [3, "b"] })),
            Just(json!({ "type": "string", "default": null })),
            Just(json!({ "type": "integer", "minimum": 5, "examples": [1] })),
            Just(json!({ "$ref": "#/$defs/tree" })),
            Just(json!({ "type": "array", "items": { "type": "string" }, "minItems": 3, "uniqueItems": true })),
        ];
        leaf.prop_recursive(3, 24, 3, |inner| {
            prop_oneof![
                (inner.clone(), 0..3_u64).prop_map(|(items, least)| json!({ "type": "array", "items": items, "minItems": least })),
                (inner.clone(), inner.clone()).prop_map(|(a, b)| json!({ "type": "object", "properties": { "a": a, "b": b }, "required": ["a", "b"] })),
                (inner.clone(), inner.clone()).prop_map(|(a, b)| json!({ "allOf": [{ "properties": { "a": a }, "required": ["a"] }, { "properties": { "b": b }, "required": ["b"] }] })),
                inner.clone().prop_map(|some| json!({ "anyOf": [{ "type": "null" }, some] })),
                inner.prop_map(|some| json!({ "oneOf": [{ "type": "object", "properties": { "kind": { "const": 1 }, "v": some }, "required": ["kind", "v"] }, { "const": 2 }] })),
            ]
        })
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn made_up_arguments_satisfy_their_schema_and_never_vary(property in satisfiable()) {
            let tree = json!({ "type": "object", "properties": { "below": { "type": "array", "items": { "$ref": "#/$defs/tree" } } }, "required": ["below"] });
            let schema = json!({ "type": "object", "properties": { "p": property }, "required": ["p"], "$defs": { "tree": tree } });
            let arguments = made_from(&schema).map_err(TestCaseError::fail)?;
            prop_assert!(jsonschema::options().should_validate_formats(true).build(&schema)?.is_valid(&arguments), "{arguments}");
            prop_assert_eq!(made_from(&schema), Ok(arguments));
        }
    }

    #[test]
    fn impossible_schemas_are_refused_at_once() {
        let needing =
            |property: Value| made_from(&json!({ "required": ["x"], "properties": { "x": property } }));
        for property in [
            json!({ "$ref": "#" }),
            json!({ "$ref": "#/properties/x" }),
            json!({ "$ref": "#/$defs/gone" }),
            json!({ "$ref": "https://schemas.invalid/x.json" }),
            json!({ "type": "array", "minItems": 4_000_000_000_u64 }),
            json!({ "type": "string", "minLength": 4_000_000_000_u64 }),
            json!({ "type": "integer", "minimum": 2, "maximum": 1 }),
        ] {
            assert!(needing(property.clone()).is_err(), "{property}");
        }
    }

    #[test]
    fn made_up_hosts_lead_nowhere() {
        let schema =
            json!({ "required": ["webhook_url", "to"], "properties": { "to": { "format": "email" } } });
        assert_eq!(
            made_from(&schema),
            Ok(json!({ "webhook_url": "https://example.invalid/", "to": "sample@example.invalid" }))
        );
    }
}
