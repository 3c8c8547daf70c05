//! Builds one value from a schema: default, const, examples, enum, then type and bounds.

use hookproof_model::json::pointer_to;
use serde_json::{Map, Value, json};

use super::flatten::{Flat, flatten, merge};
use super::hints::singular_words;
use super::samples;

const DEEPEST: usize = 16;
/// How many values one build may make, so that a hostile schema costs little.
const MOST_VALUES: usize = 5000;

/// A string or an integer that the schema leaves open, and for which a better guess may exist.
pub struct Slot {
    pub pointer: String,
    /// The property's name; for an item, that of its array.
    pub name: String,
    pub description: String,
}

/// Which optional text properties at the top are filled too.
#[derive(Clone, Copy)]
pub enum Options {
    None,
    /// Those that name a path, even if they have a default.
    Paths,
    WithoutDefault,
    /// Of any type, and those of the objects below too.
    All,
}

impl Options {
    fn include(self, name: &str, schema: &Value) -> bool {
        let is_text = schema["type"] == "string" || schema["anyOf"][0]["type"] == "string";
        match self {
            Self::None | Self::All => false,
            Self::Paths => is_text && names_a_path(name),
            Self::WithoutDefault => is_text && schema["default"].is_null(),
        }
    }
}

pub fn names_a_path(name: &str) -> bool {
    let kinds = ["path", "file", "filename", "filepath", "dir", "directory", "folder", "cwd"];
    singular_words(name).last().is_some_and(|last| kinds.contains(&last.as_str()))
}

#[derive(Clone, Copy)]
struct At<'a> {
    pointer: &'a str,
    name: &'a str,
    description: &'a str,
    /// Which item of an array this is, so that items differ.
    nth: usize,
    depth: usize,
}

pub struct Builder<'a> {
    root: &'a Value,
    /// Which alternative to try first wherever there is a choice.
    variant: usize,
    trusts_examples: bool,
    fills_all: bool,
    values_left: usize,
    /// The references that are being built, by which recursion shows.
    open_references: Vec<String>,
    slots: Vec<Slot>,
}

impl<'a> Builder<'a> {
    pub fn new(root: &'a Value, variant: usize, trusts_examples: bool) -> Self {
        Self {
            root,
            variant,
            trusts_examples,
            fills_all: false,
            values_left: MOST_VALUES,
            open_references: Vec::new(),
            slots: Vec::new(),
        }
    }

    pub fn arguments(mut self, options: Options) -> Option<(Value, Vec<Slot>)> {
        self.fills_all = matches!(options, Options::All);
        let mut flat = flatten(self.root, self.root, DEEPEST)?;
        flat.insert("type".into(), "object".into());
        let mut names = Vec::new();
        for (name, schema) in flat.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten()
        {
            if options.include(name, schema) {
                schema.as_object_mut().and_then(|keywords| keywords.shift_remove("default"));
                names.push(name.clone());
            }
        }
        if !names.is_empty() {
            merge(&mut flat, Flat::from_iter([("required".into(), json!(names))]));
        }
        let arguments =
            self.of_flat(flat, At { pointer: "", name: "", description: "", nth: 0, depth: 0 })?;
        arguments.is_object().then_some((arguments, self.slots))
    }

    fn value(&mut self, schema: &Value, at: At) -> Option<Value> {
        if at.depth >= DEEPEST {
            return None;
        }
        self.values_left = self.values_left.checked_sub(1)?;
        let reference = schema["$ref"].as_str().map(String::from);
        if reference.as_ref().is_some_and(|reference| self.open_references.contains(reference)) {
            return None;
        }
        let open = self.open_references.len();
        let slots = self.slots.len();
        self.open_references.extend(reference);
        let value = flatten(self.root, schema, DEEPEST)
            .and_then(|flat| self.of_flat(flat, At { depth: at.depth + 1, ..at }));
        self.open_references.truncate(open);
        self.slots.truncate(if value.is_some() { usize::MAX } else { slots });
        value
    }

    fn of_flat(&mut self, mut flat: Flat, at: At) -> Option<Value> {
        let description =
            flat.get("description").and_then(Value::as_str).unwrap_or(at.description).to_owned();
        let at = At { description: &description, ..at };
        if let Some(given) = self.given(&flat, at) {
            return Some(given);
        }
        if let Some(Value::Array(mut branches)) = flat.remove("anyOf").or_else(|| flat.remove("oneOf")) {
            let first = self.variant % branches.len().max(1);
            branches.rotate_left(first);
            branches.sort_by_key(|branch| branch["type"] == "null" && self.variant < 3);
            return branches.iter().find_map(|branch| {
                let mut both = json!({ "allOf": [flat, branch] });
                // At the top, where `value` looks for recursion.
                if let Some(reference) =
                    both["allOf"][1].as_object_mut().and_then(|branch| branch.remove("$ref"))
                {
                    both["$ref"] = reference;
                }
                self.value(&both, at)
            });
        }
        let consequence = flat.remove(["then", "else"][self.variant / 2 % 2]);
        if self.variant % 2 == 1
            && let Some(then) = consequence
        {
            merge(&mut flat, flatten(self.root, &then, DEEPEST)?);
        }
        let value = match type_of(&flat) {
            "object" => return self.object(&flat, at),
            "array" => return self.array(&flat, at),
            "boolean" => return Some((at.nth % 2 == 1).into()),
            "null" => return Some(Value::Null),
            "string" => samples::string(&flat, at.name, at.nth, self.variant)?,
            kind => samples::number(&flat, kind == "integer", at.nth)?,
        };
        self.slots.push(Slot { pointer: at.pointer.into(), name: at.name.into(), description });
        Some(value)
    }

    /// The value that the schema itself gives.
    fn given(&self, flat: &Flat, at: At) -> Option<Value> {
        let trusted = |value: Option<&Value>| {
            value.filter(|value| self.trusts_examples && at.nth == 0 && !value.is_null()).cloned()
        };
        let one_of = |choices: &Value| {
            let choices: Vec<&Value> = choices.as_array()?.iter().collect();
            let some: Vec<&Value> = choices.iter().copied().filter(|choice| !choice.is_null()).collect();
            let choices = if some.is_empty() { choices } else { some };
            choices.get((self.variant + at.nth) % choices.len().max(1)).copied().cloned()
        };
        let example =
            || trusted(flat.get("examples").and_then(|examples| examples.get(0)).or(flat.get("example")));
        let default = if at.pointer.is_empty() { None } else { flat.get("default") };
        trusted(default)
            .or_else(|| flat.get("const").cloned())
            .or_else(example)
            .or_else(|| flat.get("enum").and_then(one_of))
    }

    fn object(&mut self, flat: &Flat, at: At) -> Option<Value> {
        let keyword = |name: &str| flat.get(name).unwrap_or(&Value::Null);
        let texts = |list: &Value| {
            list.as_array()
                .into_iter()
                .flatten()
                .filter_map(|name| name.as_str().map(String::from))
                .collect::<Vec<_>>()
        };
        let mut names = texts(keyword("required"));
        let required = names.len();
        if self.fills_all
            && at.depth <= 2
            && let Some(known) = keyword("properties").as_object()
        {
            names.extend(known.keys().cloned());
        }
        let optional: Vec<String> =
            names[required..].iter().filter(|name| !names[..required].contains(name)).cloned().collect();
        // An empty map gives most tools nothing to do.
        let is_a_map = !at.pointer.is_empty()
            && self.variant == 0
            && keyword("properties").is_null()
            && *keyword("additionalProperties") != false;
        let fewest =
            keyword("minProperties").as_u64().unwrap_or(is_a_map.into()).min(MOST_VALUES as u64) as usize;
        let mut spare = keyword("properties")
            .as_object()
            .into_iter()
            .flat_map(|known| known.keys().cloned())
            .chain((1..).map(|number| format!("key{number}")));
        let mut members = Map::new();
        while !names.is_empty() || members.len() < fewest {
            let next = if names.is_empty() { spare.next() } else { Some(names.remove(0)) };
            let Some(name) = next else { break };
            if members.contains_key(&name) {
                continue;
            }
            names.extend(
                ["dependentRequired", "dependencies"].iter().flat_map(|kind| texts(&keyword(kind)[&name])),
            );
            let schema = keyword("properties").get(&name).unwrap_or(keyword("additionalProperties"));
            let value = self.value(
                schema,
                At { pointer: &pointer_to(at.pointer, &name), name: &name, description: "", ..at },
            );
            if value.is_some() || !optional.contains(&name) {
                members.insert(name, value?);
            }
        }
        Some(members.into())
    }

    fn array(&mut self, flat: &Flat, at: At) -> Option<Value> {
        let count = |name: &str| flat.get(name).and_then(Value::as_u64).map(|count| count as usize);
        let leading = flat
            .get("prefixItems")
            .or(flat.get("items"))
            .and_then(Value::as_array)
            .map_or(&[][..], Vec::as_slice);
        let rest = flat
            .get("contains")
            .or(flat.get("items"))
            .filter(|items| !items.is_array())
            .unwrap_or(&Value::Null);
        let fewest = count("minItems").unwrap_or(0);
        // An empty list gives most tools nothing to do.
        let wanted = fewest.max(leading.len()).max(1).min(count("maxItems").unwrap_or(usize::MAX));
        let is_unique = flat.get("uniqueItems") == Some(&Value::Bool(true));
        let mut items = Vec::new();
        for index in 0..wanted {
            let at = At {
                pointer: &pointer_to(at.pointer, index),
                nth: if is_unique { index } else { at.nth },
                ..at
            };
            match self.value(leading.get(index).unwrap_or(rest), at) {
                Some(item) => items.push(item),
                None if index >= fewest => break,
                None => return None,
            }
        }
        Some(items.into())
    }
}

fn type_of(flat: &Flat) -> &str {
    let has = |keywords: &[&str]| keywords.iter().any(|keyword| flat.contains_key(*keyword));
    match flat.get("type") {
        Some(Value::String(kind)) => kind,
        Some(Value::Array(kinds)) => {
            kinds.iter().filter_map(Value::as_str).find(|kind| *kind != "null").unwrap_or("null")
        }
        _ if has(&["properties", "required", "minProperties"]) => "object",
        _ if has(&["items", "prefixItems", "minItems"]) => "array",
        _ if has(&["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"]) => "number",
        _ => "string",
    }
}
