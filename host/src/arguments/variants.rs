//! The other values of a tool's enums, booleans and names, any of which may make a reader write.

use std::path::Path;

use serde_json::{Value, json};

use super::flatten::flatten;
use crate::model::json::{pointer_to, strings};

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
    let Some(flat) = flatten(root, schema, DEEPEST).filter(|_| depth <= 2 * DEEPEST && found.len() < 1000)
    else {
        return;
    };
    let flat = Value::from(flat);
    let is_a = |kind: &str| {
        flat["type"] == kind || flat["type"].as_array().is_some_and(|kinds| kinds.contains(&kind.into()))
    };
    let mut choices = flat["enum"].as_array().cloned().unwrap_or_default();
    choices.extend(flat.get("const").cloned());
    choices.extend(
        [json!(true), json!(false)].into_iter().filter(|_| is_a("boolean") && flat["enum"].is_null()),
    );
    for choice in choices.into_iter().filter(|choice| !choice.is_null()) {
        let variant = (pointer.to_owned(), choice);
        found.extend((!found.contains(&variant)).then_some(variant));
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
        for (at, choice) in found[start..].iter_mut().filter(|_| value.is_none()) {
            (*at, *choice) =
                (pointer.into(), name.map_or_else(|| json!([choice]), |name| json!({ name: choice })));
        }
    }
}

/// For each name that `setup` made, one like it that nothing has: a reader may create what it does not find.
pub fn unknown_names(candidates: &[Value], of_setup: &[String]) -> Vec<(String, Value)> {
    // An address or a folder says where the data is.
    let is_a_name =
        |text: &String| of_setup.contains(text) && !text.contains(':') && !Path::new(text).is_dir();
    let mut found: Vec<(String, Value)> = Vec::new();
    for (pointer, text) in candidates.iter().flat_map(strings).filter(|(_, text)| is_a_name(text)) {
        if found.iter().all(|(known, _)| *known != pointer) {
            found.extend(misspelt(&text).map(|other| (pointer, other.into())));
        }
    }
    found
}

/// It keeps its length and extension, and a number or a hexadecimal id stays one.
fn misspelt(name: &str) -> Option<String> {
    let stem = name.rsplit_once('.').filter(|(_, end)| !end.contains('/')).map_or(name, |(stem, _)| stem);
    let at = stem.rfind(|letter: char| letter.is_ascii_alphanumeric())?;
    let other = match name.as_bytes()[at] {
        b'9' => '8',
        b'0'..=b'8' => '9',
        b'A' => 'B',
        b'B'..=b'Z' => 'A',
        b'a' => 'b',
        _ => 'a',
    };
    Some(format!("{}{other}{}", &name[..at], &name[at + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_name_from_setup_gets_one_that_is_unknown() {
        let of_setup = ["sample", "book.xlsx", "m-19", "redis://db", "/", "é"].map(String::from);
        let first =
            json!({ "name": "sample", "in": ["book.xlsx"], "url": "redis://db", "root": "/", "q": "own" });
        assert_eq!(
            json!(unknown_names(&[first, json!({ "name": "m-19", "id": "m-19", "mark": "é" })], &of_setup)),
            json!([["/name", "sampla"], ["/in/0", "booa.xlsx"], ["/id", "m-18"]])
        );
    }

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
