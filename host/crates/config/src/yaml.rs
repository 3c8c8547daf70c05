//! Reads YAML as JSON, with the place of each value.

use std::collections::HashMap;
use std::ops::Range;

use hookproof_model::json::pointer_to;
use saphyr_parser::{Event, Parser, ScalarStyle, Span};
use serde_json::{Map, Value};

use super::spans::Spans;

const DEEPEST: usize = 64;
/// How many bytes of the file aliases may stand for in all, so that they cannot multiply.
const ALIASED: usize = 1 << 20;

/// The place and the words of a mistake.
type Mistake = (Range<usize>, String);
pub type Parsed = Result<(Value, Spans), Mistake>;

/// With each line end that is a lone CR as LF, byte for byte.
pub fn with_line_feeds(text: &str) -> String {
    Vec::from_iter(text.split("\r\n").map(|part| part.replace('\r', "\n"))).join("\r\n")
}

/// With `is_strict`, a key that appears twice is a mistake.
pub fn parse(text: &str, is_strict: bool) -> Parsed {
    let yaml = with_line_feeds(text);
    let mut lines = Vec::new();
    yaml.split('\n').fold(0, |start, line| {
        // The parser counts columns in characters.
        let columns = (!line.is_ascii()).then(|| Vec::from_iter(line.char_indices().map(|(at, _)| at)));
        lines.push((start, line.len(), columns));
        start + line.len() + 1
    });
    let offset = |line: usize, column: usize| match lines.get(line.saturating_sub(1)) {
        Some((start, length, Some(columns))) => start + columns.get(column).unwrap_or(length),
        Some((start, length, None)) => start + column.min(*length),
        None => yaml.len(),
    };
    let bytes =
        |span: Span| offset(span.start.line(), span.start.col())..offset(span.end.line(), span.end.col());
    let events: Result<Vec<_>, _> =
        Parser::new_from_str(&yaml).map(|event| event.map(|(event, span)| (event, bytes(span)))).collect();
    let mut events = events.map_err(|error| {
        let at = offset(error.marker().line(), error.marker().col());
        (at..at + 1, error.info().to_owned())
    })?;

    events.retain(|(event, _)| {
        !matches!(event, Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd | Event::StreamEnd)
    });
    let mut reader = Reader {
        events: events.into_iter().peekable(),
        spans: Spans::default(),
        anchors: HashMap::new(),
        aliased: 0,
        is_strict,
    };
    let document = if reader.events.peek().is_some() { reader.value("", 0)? } else { Value::Null };
    match reader
        .events
        .find(|(event, _)| !matches!(event, Event::Scalar(text, ..) if ["", "~"].contains(&&**text)))
    {
        Some((_, span)) => Err((span, "a second document starts here".into())),
        None => Ok((document, reader.spans)),
    }
}

struct Reader<'a> {
    events: std::iter::Peekable<std::vec::IntoIter<(Event<'a>, Range<usize>)>>,
    spans: Spans,
    anchors: HashMap<usize, Value>,
    aliased: usize,
    is_strict: bool,
}

impl Reader<'_> {
    fn value(&mut self, pointer: &str, depth: usize) -> Result<Value, Mistake> {
        let (event, span) = self.events.next().ok_or((0..0, "it ends too soon".into()))?;
        let too_far = || (span.clone(), "its nesting or its aliases go too far".to_owned());
        let next_start = self.events.peek().map_or(span.end, |(_, next)| next.end);
        let (value, anchor, end) = match event {
            _ if depth >= DEEPEST => return Err(too_far()),
            Event::Scalar(text, style, anchor, _) => (scalar(&text, style), anchor, span.end),
            Event::Alias(anchor) => {
                let value = self.anchors.get(&anchor).ok_or_else(too_far)?.clone();
                self.aliased += value.to_string().len();
                ((self.aliased <= ALIASED).then_some(value).ok_or_else(too_far)?, 0, span.end)
            }
            Event::SequenceStart(anchor, ..) => {
                let mut items = Vec::new();
                while self.events.next_if(|(event, _)| matches!(event, Event::SequenceEnd)).is_none() {
                    items.push(self.value(&pointer_to(pointer, items.len()), depth + 1)?);
                }
                (items.into(), anchor, next_start)
            }
            Event::MappingStart(anchor, ..) => (self.members(pointer, depth)?.into(), anchor, next_start),
            _ => return Err(too_far()),
        };
        self.spans.values.insert(pointer.into(), span.start..end);
        if anchor > 0 {
            self.anchors.insert(anchor, value.clone());
        }
        Ok(value)
    }

    fn members(&mut self, pointer: &str, depth: usize) -> Result<Map<String, Value>, Mistake> {
        let mut members = Map::new();
        while let Some((event, span)) =
            self.events.next().filter(|(event, _)| !matches!(event, Event::MappingEnd))
        {
            let Event::Scalar(key, ..) = event else { return Err((span, "a key must be text".into())) };
            let below = pointer_to(pointer, &key);
            let value = self.value(&below, depth + 1)?;
            if members.insert(key.to_string(), value).is_some() && self.is_strict {
                return Err((span, format!("the key `{key}` appears twice")));
            }
            self.spans.keys.insert(below, span);
        }
        // `<<: *other` takes over the members that are not given here.
        if let Some(Value::Object(merged)) = members.get("<<").cloned() {
            members.shift_remove("<<");
            for (key, value) in merged {
                members.entry(key).or_insert(value);
            }
        }
        Ok(members)
    }
}

fn scalar(text: &str, style: ScalarStyle) -> Value {
    match (style, text) {
        (ScalarStyle::Plain, "" | "~" | "Null" | "NULL") => Value::Null,
        (ScalarStyle::Plain, "True" | "TRUE") => true.into(),
        (ScalarStyle::Plain, "False" | "FALSE") => false.into(),
        (ScalarStyle::Plain, _) => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
        _ => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn any_line_ends_and_a_merge_key_are_read() {
        let document = parse("a: &a {x: 1, y: é}\rb:\r\n  <<: *a\n  x: True\n", true)
            .map(|(document, _)| document["b"].clone());
        assert_eq!(document, Ok(json!({ "x": true, "y": "é" })));
    }

    #[test]
    fn nothing_is_lost_in_silence() {
        for text in ["a: 1\na: 2", "a: 1\n---\nb: 2"] {
            assert!(parse(text, true).is_err(), "{text}");
        }
    }
}
