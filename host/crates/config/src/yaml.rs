//! Reads YAML as JSON, with the place of each value.

use std::fmt;
use std::ops::Range;

use hookproof_model::json::pointer_to;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use serde_saphyr::options::{DuplicateKeyPolicy, NonFiniteFloatPolicy};
use serde_saphyr::{Location, MessageFormatter, Spanned, UserMessageFormatter};

use super::spans::Spans;

/// The place and the words of a mistake.
type Mistake = (Range<usize>, String);
pub type Parsed = Result<(Value, Spans), Mistake>;

/// With each line end that is a lone CR as LF, byte for byte.
pub fn with_line_feeds(text: &str) -> String {
    Vec::from_iter(text.split("\r\n").map(|part| part.replace('\r', "\n"))).join("\r\n")
}

/// With `is_strict`, a key that appears twice is a mistake.
pub fn parse(text: &str, is_strict: bool) -> Parsed {
    let options = serde_saphyr::options! {
        duplicate_keys: if is_strict { DuplicateKeyPolicy::Error } else { DuplicateKeyPolicy::LastWins },
        // Many cases may share one anchor.
        budget: serde_saphyr::budget! { enforce_alias_anchor_ratio: false, max_merge_keys: usize::MAX },
        strict_booleans: true,
        null_as_string: true,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        with_snippet: false,
    };
    // This leaves out empty documents, such as the one after a closing `---`.
    let documents =
        serde_saphyr::from_multiple_with_options::<Spanned<Node>>(text, options).map_err(|error| {
            let start = error.location().map_or(0, |location| bytes_at(location).start);
            (start..start + 1, UserMessageFormatter.format_message(&error).into_owned())
        })?;
    if let Some(second) = documents.get(1) {
        return Err((bytes_at(second.referenced), "a second document starts here".into()));
    }
    let mut spans = Spans::default();
    let document = documents.into_iter().next().map(|root| to_json(root, text, String::new(), &mut spans));
    Ok((document.unwrap_or_default(), spans))
}

fn bytes_at(location: Location) -> Range<usize> {
    let start = location.span().byte_offset().unwrap_or_default() as usize;
    start..start + location.span().byte_len().unwrap_or_default() as usize
}

fn to_json(node: Spanned<Node>, text: &str, pointer: String, spans: &mut Spans) -> Value {
    let value = match node.value {
        Node::Scalar(value) => value,
        // What JSON would not call a number, such as `0755` or `0x1F`, stays text.
        Node::Number => {
            let written = text.get(bytes_at(node.defined)).unwrap_or_default();
            serde_json::from_str(written).unwrap_or_else(|_| written.into())
        }
        Node::List(items) => {
            let numbered = items.into_iter().enumerate();
            numbered.map(|(index, item)| to_json(item, text, pointer_to(&pointer, index), spans)).collect()
        }
        Node::Mapping(entries) => {
            let mut members = Map::new();
            for (key, value) in entries {
                let below = pointer_to(&pointer, &key.value);
                spans.keys.insert(below.clone(), bytes_at(key.referenced));
                members.insert(key.value, to_json(value, text, below, spans));
            }
            members.into()
        }
    };
    spans.values.insert(pointer, bytes_at(node.referenced));
    value
}

/// Like a JSON value, with the place of each part.
enum Node {
    Scalar(Value),
    Number,
    List(Vec<Spanned<Node>>),
    Mapping(Vec<(Spanned<String>, Spanned<Node>)>),
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a value that JSON can hold")
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Scalar(Value::Null))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Node, E> {
        Ok(Node::Scalar(value.into()))
    }

    fn visit_str<E>(self, value: &str) -> Result<Node, E> {
        Ok(Node::Scalar(value.into()))
    }

    fn visit_i64<E>(self, _: i64) -> Result<Node, E> {
        Ok(Node::Number)
    }

    fn visit_u64<E>(self, _: u64) -> Result<Node, E> {
        Ok(Node::Number)
    }

    fn visit_f64<E>(self, _: f64) -> Result<Node, E> {
        Ok(Node::Number)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| entries.next_entry().transpose()).collect::<Result<_, _>>().map(Node::Mapping)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn document(text: &str) -> Result<Value, Mistake> {
        parse(text, true).map(|(document, _)| document)
    }

    #[test]
    fn any_line_ends_and_a_merge_key_are_read() {
        let read = document("a: &a {x: 1, y: é, z: 2}\rb:\r\n  <<: *a\n  x: True\n").unwrap();
        assert_eq!(read["b"], json!({ "x": true, "y": "é", "z": 2 }));
    }

    #[test]
    fn only_what_json_would_call_a_number_or_a_boolean_is_one() {
        let read = document("[1, -2.5, 1e3, 0755, 0x1F, 1_000, .5, .inf, no, on, '1', ~, {1: a, null: b}]");
        let texts = ["0755", "0x1F", "1_000", ".5", ".inf", "no", "on", "1"].map(Value::from);
        let expected = [json!(1), json!(-2.5), json!(1e3)].into_iter().chain(texts);
        assert_eq!(read, Ok(expected.chain([json!(null), json!({ "1": "a", "null": "b" })]).collect()));
    }

    #[test]
    fn an_empty_document_is_no_mistake() {
        assert_eq!(document("# nothing\n"), Ok(Value::Null));
        assert_eq!(document("---\na: 1\n---\n"), Ok(json!({ "a": 1 })));
    }

    #[test]
    fn nothing_is_lost_in_silence() {
        for text in ["a: 1\na: 2", "a: 1\n---\nb: 2"] {
            assert!(document(text).is_err(), "{text}");
        }
    }

    #[test]
    fn aliases_cannot_multiply() {
        let level =
            |number: usize| format!("a{}: &a{0} [{}]\n", number + 1, format!("*a{number},").repeat(9));
        assert!(document(&format!("a0: &a0 x\n{}", String::from_iter((0..12).map(level)))).is_err());
    }
}
