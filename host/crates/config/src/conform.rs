//! Holds a document against the schema of its type. What has one clear meaning is repaired: a
//! number written as text, a name in another letter case, a lone item for a list. The rest gets
//! an error that marks the place.

use hookproof_model::{Console, UserError, json, text};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value};

use super::{Config, Source};

pub fn to_schema(document: &mut Value, source: &Source, console: &dyn Console) -> Result<(), UserError> {
    part_to_schema::<Config>(document, "", source, Some(console))
}

/// With no console, unknown keys are another program's and are left alone.
pub fn part_to_schema<T: JsonSchema>(
    part: &mut Value,
    pointer: &str,
    source: &Source,
    console: Option<&dyn Console>,
) -> Result<(), UserError> {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    let schema = settings.into_generator().into_root_schema_for::<T>();
    Reader { source, console }.conform(part, schema.as_value(), pointer)
}

struct Reader<'a> {
    source: &'a Source,
    console: Option<&'a dyn Console>,
}

impl Reader<'_> {
    fn conform(&self, value: &mut Value, schema: &Value, pointer: &str) -> Result<(), UserError> {
        let refuse = |what: String, help: String| {
            Err(self.source.error_at(pointer, format!("{} {what}", name_of(pointer)), help))
        };
        let forms = forms_of(schema);
        let may_be_null = schema["type"].as_array().is_some_and(|kinds| kinds.contains(&"null".into()));
        if forms.is_empty() || (value.is_null() && may_be_null) {
            return Ok(());
        }
        let exact = forms.iter().find(|(kind, _)| has_type(value, kind));
        let Some((_, form)) = exact.or_else(|| forms.iter().find(|(kind, _)| coerce(value, kind))) else {
            let wanted: Vec<&str> = forms.iter().map(|(kind, _)| type_in_words(kind)).collect();
            return refuse(format!("must be {}", wanted.join(" or ")), type_help(forms[0].0, forms[0].1));
        };

        let size = value.as_str().map(|text| text.trim().len()).or(value.as_array().map(Vec::len));
        if size == Some(0) && (form.get("minLength").is_some() || form.get("minItems").is_some()) {
            return refuse("is empty".into(), "fill it in".into());
        }
        match value {
            Value::Object(members) => self.members(members, form, pointer)?,
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.conform(item, &form["items"], &json::pointer_to(pointer, index))?;
                }
            }
            Value::String(word) if form["enum"].is_array() => {
                let choices = || form["enum"].as_array().into_iter().flatten().filter_map(Value::as_str);
                let letters = |name: &str| name.replace(['-', '_', ' '], "").to_lowercase();
                match choices().find(|choice| letters(choice) == letters(word)) {
                    Some(choice) => *word = choice.into(),
                    None => return refuse(format!("cannot be `{word}`"), text::suggest(word, choices())),
                }
            }
            Value::Number(number) => {
                let least = form["minimum"].as_f64();
                let most = form["maximum"].as_f64();
                let number = number.as_f64();
                if number < least || (most.is_some() && number > most) {
                    return refuse("is out of range".into(), type_help("number", form));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn members(
        &self,
        members: &mut Map<String, Value>,
        form: &Value,
        pointer: &str,
    ) -> Result<(), UserError> {
        let Some(known) = form["properties"].as_object() else {
            for (key, member) in members {
                self.conform(member, &form["additionalProperties"], &json::pointer_to(pointer, key))?;
            }
            return Ok(());
        };
        members.retain(|_, member| !member.is_null());
        for (key, member) in members.iter_mut() {
            let below = json::pointer_to(pointer, key);
            match known.get(key) {
                Some(schema) => self.conform(member, schema, &below)?,
                None if form["additionalProperties"] == false => {
                    let help = text::suggest(key, known.keys().map(String::as_str));
                    return Err(
                        UserError::new(format!("unknown key `{key}`"), help).at(self.source.key_at(&below))
                    );
                }
                None => self.unknown_key(key, known, &below)?,
            }
        }
        members.retain(|key, _| known.contains_key(key));
        let mut required = form["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        match required.find(|key| !members.contains_key(*key)) {
            Some(key) => Err(self.source.error_at(
                pointer,
                format!("{} has no `{key}`", name_of(pointer)),
                format!("add \"{key}\""),
            )),
            None => Ok(()),
        }
    }

    /// A near miss is an error: a misspelt `toolFilter` must not widen an audit.
    fn unknown_key(&self, key: &str, known: &Map<String, Value>, pointer: &str) -> Result<(), UserError> {
        if key == "//" {
            return Ok(());
        }
        let Some(console) = self.console else { return Ok(()) };
        let excerpt = self.source.key_at(pointer);
        if let Some(meant) = text::nearest(key, known.keys().map(String::as_str)) {
            return Err(UserError::new(format!("unknown key `{key}`"), format!("did you mean `{meant}`?"))
                .at(excerpt));
        }
        console.warn(&format!("{}: unknown key `{key}` is ignored", excerpt.position()));
        Ok(())
    }
}

/// Each JSON type that the schema allows, with the part of the schema for it. Empty for any value.
fn forms_of(schema: &Value) -> Vec<(&str, &Value)> {
    let kinds = match &schema["type"] {
        Value::Array(kinds) => kinds.iter().collect(),
        kind => vec![kind],
    };
    let own =
        kinds.into_iter().filter_map(Value::as_str).filter(|kind| *kind != "null").map(|kind| (kind, schema));
    own.chain(schema["anyOf"].as_array().into_iter().flatten().flat_map(forms_of)).collect()
}

fn has_type(value: &Value, kind: &str) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(_) => kind == "boolean",
        Value::Number(number) => kind == "number" || (kind == "integer" && !number.is_f64()),
        Value::String(_) => kind == "string",
        Value::Array(_) => kind == "array",
        Value::Object(_) => kind == "object",
    }
}

/// Turns the value into the type if it can mean nothing else.
fn coerce(value: &mut Value, kind: &str) -> bool {
    let repaired = match (&*value, kind) {
        // "1.500" is 1.5 to some and 1500 to others.
        (Value::String(text), "number" | "integer")
            if text.trim().rsplit_once('.').is_some_and(|(_, end)| end.len() == 3) =>
        {
            None
        }
        (Value::String(text), "number" | "integer" | "boolean") => {
            let parsed = serde_json::from_str(&text.to_lowercase())
                .ok()
                .filter(|parsed: &Value| parsed.is_number() || parsed.is_boolean());
            parsed.and_then(|mut parsed| {
                (has_type(&parsed, kind) || coerce(&mut parsed, kind)).then_some(parsed)
            })
        }
        (Value::Number(number), "integer") => {
            number.as_f64().filter(|number| number.fract() == 0.0).map(|number| (number as i64).into())
        }
        (Value::Number(_) | Value::Bool(_), "string") => Some(value.to_string().into()),
        (Value::String(text), "array") if !text.contains([' ', ',']) => Some(vec![value.clone()].into()),
        _ => None,
    };
    repaired.map(|repaired| *value = repaired).is_some()
}

fn type_in_words(kind: &str) -> &str {
    match kind {
        "array" => "a list",
        "object" => "an object",
        "string" => "text",
        "integer" => "a whole number",
        "boolean" => "true or false",
        _ => "a number",
    }
}

fn type_help(kind: &str, form: &Value) -> String {
    match (kind, form["minimum"].as_f64(), form["maximum"].as_f64()) {
        ("array", ..) => "put its entries in a list: [..., ...]".into(),
        ("object", ..) => "write it as {\"key\": value}".into(),
        ("string", ..) => "put it in double quotes".into(),
        ("boolean", ..) => "write true or false".into(),
        (_, Some(least), Some(most)) => {
            format!("give a number from {least} to {most}, with no unit or separator")
        }
        _ => "give a positive number, with no unit or separator".into(),
    }
}

/// Such as `probes[0].name`.
fn name_of(pointer: &str) -> String {
    let step =
        |step: &str| if step.parse::<usize>().is_ok() { format!("[{step}]") } else { format!(".{step}") };
    match pointer.split('/').skip(1).map(step).collect::<String>() {
        name if name.is_empty() => "the file".into(),
        name => format!("`{}`", name.trim_start_matches('.')),
    }
}
