//! Makes up a tool's arguments from its input schema. They are the same on every run.

mod build;
mod chains;
mod correct;
pub mod files;
mod flatten;
mod guess;
mod hints;
pub mod names;
mod profile;
mod related;
mod samples;
mod search;
mod second;
mod variants;
mod witnesses;
mod wording;

use std::time::Duration;

use build::{Builder, Options, Slot};
pub use chains::{Chain, Created, Creators, lists_things};
pub use guess::Freedom;
pub use hints::Hints;
pub use related::related;
pub use samples::holds_a_stand_in;
pub use search::Search;
pub use second::{Second, second};
use serde_json::{Map, Value, json};
pub use witnesses::witnesses;

use hookproof_model::{Corrections, Tool, json};

/// How many sets of arguments are tried for one tool.
const CANDIDATES: usize = 8;
/// How many ways through a schema's alternatives are tried.
const VARIANTS: usize = 6;
/// A schema can take for ever to check.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct MadeUp {
    /// Valid arguments, the most promising first.
    pub candidates: Vec<Value>,
    pub corrections: Option<Corrections>,
    /// For a reader in a sandbox: each value of an enum or a boolean, and each optional path or name, with its JSON pointer.
    pub variants: Vec<(String, Value)>,
}

/// The error says why there are none.
pub async fn make_up(tool: &Tool, hints: &Hints, freedom: Freedom) -> Result<MadeUp, String> {
    let schema = tool.input_schema();
    if schema["type"] == "object"
        && !tool.needs_arguments()
        && schema["properties"].as_object().is_none_or(Map::is_empty)
    {
        return Ok(MadeUp { candidates: vec![json!({})], ..MadeUp::default() });
    }
    let tool = tool.clone();
    let hints = if freedom == Freedom::None { Hints::default() } else { hints.clone() };
    let making = tokio::task::spawn_blocking(move || Schema::of(&tool)?.make_up(&tool, &hints, freedom));
    let made = tokio::time::timeout(PATIENCE, making).await.ok().and_then(Result::ok);
    made.unwrap_or_else(|| Err("it is too involved to work through".into()))
        .map_err(|why: String| format!("no arguments can be made from its input schema: {why}"))
}

/// The first set alone, with no call to follow. Only with `hints` may it name something real.
pub async fn sample(tool: &Tool, hints: Option<&Hints>) -> Result<Value, String> {
    let freedom = if hints.is_some() { Freedom::Read } else { Freedom::None };
    let made_up = make_up(tool, hints.unwrap_or(&Hints::default()), freedom).await?;
    Ok(made_up.candidates.into_iter().next().unwrap_or_default())
}

/// What `fuller` has and `plain` lacks, each after its JSON pointer.
fn added(plain: &Value, fuller: &Value, pointer: &str) -> Vec<(String, Value)> {
    match (plain, fuller) {
        (Value::Null, _) => vec![(pointer.into(), fuller.clone())],
        (_, Value::Object(members)) => members
            .iter()
            .flat_map(|(name, member)| added(&plain[name], member, &json::pointer_to(pointer, name)))
            .collect(),
        (_, Value::Array(items)) => items
            .iter()
            .take(1)
            .flat_map(|item| added(&plain[0], item, &json::pointer_to(pointer, 0)))
            .collect(),
        _ => Vec::new(),
    }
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

    fn make_up(&self, tool: &Tool, hints: &Hints, freedom: Freedom) -> Result<MadeUp, String> {
        let (plain, slots) = self.build(Options::None)?;
        let vary = |base: &Value, slots: &[Slot]| guess::variations(base, slots, tool, hints, freedom);
        // An option may be the `force` that a careful writer waits for.
        let with_options = |options| {
            let fuller = (freedom != Freedom::None).then(|| self.build(options).ok()).flatten();
            fuller
                .filter(|(fuller, _)| *fuller != plain)
                .map(|(fuller, slots)| vary(&fuller, &slots))
                .unwrap_or_default()
        };
        // Some tools need one of their options all the same.
        let with_paths = with_options(Options::Paths);
        let mut last_resorts = vec![plain.clone()];
        last_resorts.extend(
            with_paths
                .iter()
                .take(2)
                .cloned()
                .chain(with_options(Options::WithoutDefault).into_iter().take(1)),
        );
        let mut candidates: Vec<Value> = Vec::new();
        for candidate in
            vary(&plain, &slots).into_iter().take(CANDIDATES - last_resorts.len()).chain(last_resorts)
        {
            if !candidates.contains(&candidate) && self.validator.is_valid(&candidate) {
                candidates.push(candidate);
            }
        }

        let optional = |fuller: Vec<Value>| {
            fuller.iter().take(2).flat_map(|fuller| added(&plain, fuller, "")).collect::<Vec<_>>()
        };
        let may_write = freedom == Freedom::Write;
        let choices = variants::of(&self.root, &plain);
        let is_tried_further = may_write && tool.claims("readOnlyHint");
        let options = optional(with_options(Options::All)).into_iter().rev().collect();
        let mut variants = Vec::new();
        if is_tried_further {
            let mut names = names::among_options(&options);
            names.retain(|(pointer, _)| choices.iter().all(|(choice, _)| choice != pointer));
            variants = [choices.clone(), optional(with_paths), names].concat();
        }
        let is_harmless = freedom != Freedom::None;
        let all = if is_harmless { self.build(Options::All).ok() } else { None };
        let guesses = all.map(|(all, slots)| guess::for_each_slot(&all, &slots, tool, hints, freedom));
        let corrections =
            Corrections { options, choices, guesses: guesses.unwrap_or_default(), may_write, is_harmless };
        Ok(MadeUp { candidates, corrections: Some(corrections), variants })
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
    use hookproof_testing::seeded;

    fn made_from(schema: &Value) -> Result<Value, String> {
        let tool = Tool { listing: json!({ "inputSchema": schema }).into(), ..Tool::unlisted("t") };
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
