//! Small JSON helpers that several modules need.

use std::ops::Range;

use serde::Deserialize;
use serde_json::Value;

/// Parses text whose nesting was already held against the `jsonDepth` limit.
pub fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> serde_json::Result<T> {
    let mut parser = serde_json::Deserializer::from_str(text);
    parser.disable_recursion_limit();
    let value = T::deserialize(&mut parser)?;
    parser.end().map(|()| value)
}

/// The bytes of JSON text that lie outside its strings, with their offsets.
pub fn outside_strings(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let bytes = text.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        while *bytes.get(at)? == b'"' {
            at += 1;
            loop {
                at += memchr::memchr2(b'"', b'\\', bytes.get(at..)?)? + 1;
                if bytes[at - 1] == b'"' {
                    break;
                }
                at += 1;
            }
        }
        at += 1;
        Some((at - 1, bytes[at - 1]))
    })
}

/// The bytes of each string, with its quotes, and of each number in JSON text.
pub fn scalars(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_separator = |byte: &u8| b"{}[],: \t\r\n".contains(byte);
    let ends = outside_strings(text).filter(move |(_, byte)| is_separator(byte)).map(|(at, _)| at);
    let mut start = 0;
    ends.chain([text.len()])
        .map(move |end| std::mem::replace(&mut start, end + 1)..end)
        .filter(|span| !span.is_empty())
}

pub fn is_deeper_than(text: &str, limit: usize) -> bool {
    let mut depth = 0_usize;
    outside_strings(text).any(|(_, byte)| {
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > limit
    })
}

/// The JSON pointer to a member of the value at `parent`.
pub fn pointer_to(parent: &str, key: impl ToString) -> String {
    format!("{parent}/{}", key.to_string().replace('~', "~0").replace('/', "~1"))
}

/// Visits each string of a value with the key that it, or its array, stands under.
pub fn for_each_string<'a>(value: &'a Value, key: &'a str, visit: &mut impl FnMut(&'a str, &'a str)) {
    match value {
        Value::String(text) => visit(key, text),
        Value::Array(items) => items.iter().for_each(|item| for_each_string(item, key, visit)),
        Value::Object(members) => {
            members.iter().for_each(|(key, member)| for_each_string(member, key, visit))
        }
        _ => {}
    }
}

/// Rewrites each string of a value in place, given its JSON pointer. Keys stay as they are.
pub fn rewrite_strings(value: &mut Value, pointer: &str, rewrite: &mut impl FnMut(&str, &mut String)) {
    match value {
        Value::String(text) => rewrite(pointer, text),
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                rewrite_strings(item, &pointer_to(pointer, index), rewrite);
            }
        }
        Value::Object(members) => {
            for (key, member) in members {
                rewrite_strings(member, &pointer_to(pointer, key), rewrite);
            }
        }
        _ => {}
    }
}

/// `None` if it is not JSON. A number that a `Value` would round becomes a string, so that no change in it is lost.
pub fn parse_exactly(text: &str) -> Option<Value> {
    let value = serde_json::from_str(text).ok()?;
    let is_rounded = |number: &str| {
        number.len() > 15
            && !number.starts_with('"')
            && !number.parse().is_ok_and(|parsed: serde_json::Number| parsed.to_string() == number)
    };
    let (mut quoted, mut copied) = (String::new(), 0);
    for span in scalars(text).filter(|span| is_rounded(&text[span.clone()])) {
        quoted.extend([&text[copied..span.start], "\"", &text[span.clone()], "\""]);
        copied = span.end;
    }
    if copied == 0 { Some(value) } else { serde_json::from_str(&(quoted + &text[copied..])).ok() }
}

/// Each string of a value, after its JSON pointer.
pub fn strings(value: &Value) -> Vec<(String, String)> {
    let mut found = Vec::new();
    rewrite_strings(&mut value.clone(), "", &mut |pointer, text| found.push((pointer.into(), text.clone())));
    found
}

/// An error if the schema is not usable. No `$ref` is fetched.
pub fn validator(schema: &Value) -> Result<jsonschema::Validator, String> {
    let mut schema = schema.clone();
    // A dialect that the validator does not know would have to be fetched.
    if let Some(keywords) = schema.as_object_mut()
        && keywords
            .get("$schema")
            .is_some_and(|dialect| !dialect.to_string().contains("json-schema.org/draft"))
    {
        keywords.remove("$schema");
    }
    // Many schemas are written to draft 7 and do not say so.
    let validator = jsonschema::validator_for(&schema)
        .or_else(|error| jsonschema::draft7::new(&schema).map_err(|_| error));
    validator.map_err(|error| error.masked().to_string())
}

/// One way in which a value breaks a schema.
pub struct Violation {
    pub pointer: String,
    pub message: String,
    pub is_of_type: bool,
}

/// The first few. An error if the schema is not usable.
pub fn violations(schema: &Value, value: &Value) -> Result<Vec<Violation>, String> {
    let violation = |error: jsonschema::ValidationError| Violation {
        pointer: error.instance_path().to_string(),
        message: error.masked_with("the value").to_string(),
        is_of_type: matches!(error.kind(), jsonschema::error::ValidationErrorKind::Type { .. }),
    };
    Ok(validator(schema)?.iter_errors(value).take(20).map(violation).collect())
}

/// A copy with `value` at `pointer`. Its last step may be a new key.
pub fn with(document: &Value, pointer: &str, value: &Value) -> Value {
    let mut copy = document.clone();
    if let Some(place) = copy.pointer_mut(pointer) {
        place.clone_from(value);
    } else if let Some((above, key)) = pointer.rsplit_once('/')
        && let Some(Value::Object(members)) = copy.pointer_mut(above)
    {
        members.insert(key.replace("~1", "/").replace("~0", "~"), value.clone());
    }
    copy
}

/// Also takes what only JavaScript does: half a surrogate pair, and a number such as `1e999`.
pub fn parse_as_javascript(text: &str) -> serde_json::Result<Value> {
    serde_json::from_str(text).or_else(|_| {
        let mut repaired = super::surrogates::without_lone_surrogates(text).into_owned();
        for span in Vec::from_iter(scalars(&repaired)).into_iter().rev() {
            let scalar = &repaired[span.clone()];
            if scalar.ends_with(|last: char| last.is_ascii_digit())
                && scalar.parse().is_ok_and(f64::is_infinite)
            {
                repaired.replace_range(span, "1e308");
            }
        }
        serde_json::from_str(&repaired)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_in_strings_are_no_nesting() {
        assert!(!is_deeper_than(r#"{"a":"[[[\"[[\\","b":[1]}"#, 2));
        assert!(is_deeper_than(r#"{"a":"\\","b":[[1]]}"#, 2));
        assert!(!is_deeper_than(r#"["unterminated [[[\"#, 1));
    }
}
