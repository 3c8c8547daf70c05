//! Folds `$ref`, `allOf` and the like into one schema that a value can be built from.

use serde_json::{Map, Value, json};

pub type Flat = Map<String, Value>;

/// Follows local references and merges `allOf`. `None` if that never ends or leads nowhere.
pub fn flatten(root: &Value, schema: &Value, depth: usize) -> Option<Flat> {
    let mut flat = match schema {
        Value::Bool(false) => return None,
        Value::Object(keywords) => keywords
            .iter()
            .filter(|(keyword, _)| !["$defs", "definitions"].contains(&keyword.as_str()))
            .map(|(keyword, value)| (keyword.clone(), value.clone()))
            .collect(),
        _ => Flat::new(),
    };
    if let Some(reference) = flat.remove("$ref") {
        let pointer: String = url::form_urlencoded::parse(reference.as_str()?.strip_prefix('#')?.as_bytes())
            .map(|(decoded, _)| decoded)
            .collect();
        merge(&mut flat, flatten(root, root.pointer(&pointer)?, depth.checked_sub(1)?)?);
    }
    if let Some(Value::Array(parts)) = flat.remove("allOf") {
        for part in parts {
            merge(&mut flat, flatten(root, &part, depth.checked_sub(1)?)?);
        }
    }
    Some(flat)
}

/// Narrows `flat` so that it also satisfies `other`, as far as building a value needs.
pub fn merge(flat: &mut Flat, other: Flat) {
    for (keyword, theirs) in other {
        let Some(ours) = flat.get_mut(&keyword) else {
            flat.insert(keyword, theirs);
            continue;
        };
        match (keyword.as_str(), ours, theirs) {
            ("required", Value::Array(ours), Value::Array(theirs)) => ours.extend(theirs),
            ("enum" | "type", Value::Array(ours), Value::Array(theirs)) => {
                ours.retain(|choice| theirs.contains(choice))
            }
            ("type", ours, theirs) if ours.is_array() || theirs == "integer" => *ours = theirs,
            ("properties", Value::Object(ours), Value::Object(theirs)) => {
                for (name, schema) in theirs {
                    let both = ours
                        .get(&name)
                        .map_or_else(|| schema.clone(), |own| json!({ "allOf": [own, schema] }));
                    ours.insert(name, both);
                }
            }
            ("items", ours, theirs) => *ours = json!({ "allOf": [ours.take(), theirs] }),
            // Two choices must both be made; the second waits until the first is.
            ("anyOf" | "oneOf", Value::Array(ours), theirs) => {
                for branch in ours.iter_mut() {
                    *branch = json!({ "allOf": [branch.take(), { keyword.clone(): theirs }] });
                }
            }
            (bound, ours, theirs)
                if bound.to_lowercase().contains("min") && theirs.as_f64() > ours.as_f64() =>
            {
                *ours = theirs
            }
            (bound, ours, theirs)
                if bound.to_lowercase().contains("max") && theirs.as_f64() < ours.as_f64() =>
            {
                *ours = theirs
            }
            _ => {}
        }
    }
}
