//! The other values of a tool's enums and booleans, any of which may make a reader write.

use hookproof_model::json::pointer_to;
use serde_json::{Value, json};

use super::flatten::flatten;

const DEEPEST: usize = 4;

/// Each as a JSON pointer and a value. `arguments` say which objects are there to look into.
pub fn of(root: &Value, arguments: &Value) -> Vec<(String, Value)> {
    let mut found = Vec::new();
    collect(root, root, Some(arguments), "", 0, &mut found);
    found
}

fn collect(
    root: &Value,
    schema: &Value,
    value: Option<&Value>,
    pointer: &str,
    depth: usize,
    found: &mut Vec<(String, Value)>,
) {
    if depth > 2 * DEEPEST || found.len() >= 1000 {
        return;
    }
    let Some(flat) = flatten(root, schema, DEEPEST) else { return };
    let flat = Value::from(flat);
    let is_a = |kind: &str| {
        flat["type"] == kind || flat["type"].as_array().is_some_and(|kinds| kinds.contains(&kind.into()))
    };
    let mut choices = flat["enum"].as_array().cloned().unwrap_or_default();
    choices.extend(flat.get("const").cloned());
    if is_a("boolean") && flat["enum"].is_null() {
        choices.extend([json!(true), json!(false)]);
    }
    for choice in choices.into_iter().filter(|choice| !choice.is_null()) {
        let variant = (pointer.to_owned(), choice);
        if !found.contains(&variant) {
            found.push(variant);
        }
    }
    for branch in ["anyOf", "oneOf"].iter().filter_map(|keyword| flat[keyword].as_array()).flatten() {
        collect(root, branch, value, pointer, depth + 1, found);
    }

    // What lies in a list or an object that is not sent comes with that around it.
    let members =
        flat["properties"].as_object().into_iter().flatten().map(|(name, schema)| (Some(name), schema));
    for (name, schema) in members.chain(flat.get("items").map(|items| (None, items))) {
        let (inner, place) = match name {
            Some(name) => (value.and_then(|value| value.get(name)), pointer_to(pointer, name)),
            None => (value.and_then(|value| value.get(0)), pointer_to(pointer, 0)),
        };
        let start = found.len();
        collect(root, schema, inner, &place, depth + 1, found);
        if value.is_some() {
            continue;
        }
        for (at, choice) in &mut found[start..] {
            *at = pointer.into();
            *choice = name.map_or_else(|| json!([choice]), |name| json!({ name: choice }));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_value_is_found_wherever_it_is_declared() {
        let schema = json!({
            "properties": {
                "mode": { "$ref": "#/$defs/mode" },
                "pin": { "anyOf": [{ "type": "boolean" }, { "type": "null" }] },
                "options": { "properties": { "steps": { "items": { "const": "fix" } } } },
                "text": { "type": "string" },
            },
            "$defs": { "mode": { "enum": ["a", "b"] } },
        });
        assert_eq!(
            json!(of(&schema, &json!({ "mode": "a" }))),
            json!([["/mode", "a"], ["/mode", "b"], ["/pin", true], ["/pin", false], ["/options", { "steps": ["fix"] }]])
        );
    }
}
