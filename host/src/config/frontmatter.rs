//! Reads the `hooks` of a skill's or an agent's YAML frontmatter, with the place of each value.

use std::collections::HashMap;
use std::ops::Range;

use saphyr_parser::{Event, Parser, ScalarStyle, Span};
use serde_json::{Map, Value};

use super::spans::Spans;
use crate::model::json::pointer_to;

const DEEPEST: usize = 64;
/// How many bytes of the file aliases may stand for in all, so that they cannot multiply.
const ALIASED: usize = 1 << 20;

/// The document with only its `hooks` key, or the place and the words of an error.
pub fn hooks_in(text: &str) -> Result<(Value, Spans), (Range<usize>, String)> {
    let yaml = only_hooks(text);
    if !yaml.trim().is_empty() && !text.lines().skip(1).any(|line| line.trim_end() == "---") {
        return Err((0..3, "no second `---` closes it".into()));
    }
    let line_starts: Vec<usize> =
        std::iter::once(0).chain(yaml.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let offset = |line: usize, column: usize| {
        let start = line_starts.get(line.saturating_sub(1)).copied().unwrap_or(yaml.len());
        yaml[start..].char_indices().nth(column).map_or(yaml.len(), |(at, _)| start + at)
    };
    let bytes =
        |span: Span| offset(span.start.line(), span.start.col())..offset(span.end.line(), span.end.col());
    let events: Result<Vec<_>, _> =
        Parser::new_from_str(&yaml).map(|event| event.map(|(event, span)| (event, bytes(span)))).collect();
    let events = events.map_err(|error| {
        let at = offset(error.marker().line(), error.marker().col());
        (at..at + 1, error.info().to_owned())
    })?;

    let is_content = |(event, _): &(Event, _)| {
        !matches!(event, Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd | Event::StreamEnd)
    };
    let mut reader = Reader {
        events: events.into_iter().filter(is_content).collect::<Vec<_>>().into_iter().peekable(),
        spans: Spans::default(),
        anchors: HashMap::new(),
        aliased: 0,
    };
    let document = if reader.events.peek().is_some() { reader.value("", 0) } else { Some(Value::Null) };
    Ok((document.ok_or((0..0, "its nesting or its aliases go too far".into()))?, reader.spans))
}

/// The frontmatter with all other keys blanked out, byte for byte. Claude Code forgives YAML
/// mistakes in a `description`, and they must not hide the hooks here.
fn only_hooks(text: &str) -> String {
    let mut lines = text.split_inclusive('\n');
    let Some(opening) = lines.next().filter(|line| line.trim_end() == "---") else { return String::new() };
    let blank = |line: &str| " ".repeat(line.len() - 1) + "\n";
    let mut in_hooks = false;
    let kept = lines.take_while(|line| line.trim_end() != "---").map(|line| {
        if !line.starts_with([' ', '\t', '-', '#', '\r', '\n', '}']) {
            in_hooks = line
                .trim_start_matches(['"', '\''])
                .strip_prefix("hooks")
                .is_some_and(|rest| rest.trim_start_matches(['"', '\'', ' ']).starts_with(':'));
        }
        if in_hooks { line.to_owned() } else { blank(line) }
    });
    blank(opening) + &kept.collect::<String>()
}

struct Reader<'a> {
    events: std::iter::Peekable<std::vec::IntoIter<(Event<'a>, Range<usize>)>>,
    spans: Spans,
    anchors: HashMap<usize, Value>,
    aliased: usize,
}

impl Reader<'_> {
    fn value(&mut self, pointer: &str, depth: usize) -> Option<Value> {
        let (event, span) = self.events.next().filter(|_| depth < DEEPEST)?;
        let next_start = self.events.peek().map_or(span.end, |(_, next)| next.end);
        let (value, anchor, end) = match event {
            Event::Scalar(text, style, anchor, _) => (scalar(&text, style), anchor, span.end),
            Event::Alias(anchor) => {
                let value = self.anchors.get(&anchor)?.clone();
                self.aliased += value.to_string().len();
                ((self.aliased <= ALIASED).then_some(value)?, 0, span.end)
            }
            Event::SequenceStart(anchor, ..) => {
                let mut items = Vec::new();
                while self.events.next_if(|(event, _)| matches!(event, Event::SequenceEnd)).is_none() {
                    items.push(self.value(&pointer_to(pointer, items.len()), depth + 1)?);
                }
                (items.into(), anchor, next_start)
            }
            Event::MappingStart(anchor, ..) => {
                let mut members = Map::new();
                while self.events.next_if(|(event, _)| matches!(event, Event::MappingEnd)).is_none() {
                    let (Event::Scalar(key, ..), key_span) = self.events.next()? else { return None };
                    let below = pointer_to(pointer, &key);
                    members.insert(key.into(), self.value(&below, depth + 1)?);
                    self.spans.keys.insert(below, key_span);
                }
                (members.into(), anchor, next_start)
            }
            _ => return None,
        };
        self.spans.values.insert(pointer.into(), span.start..end);
        if anchor > 0 {
            self.anchors.insert(anchor, value.clone());
        }
        Some(value)
    }
}

fn scalar(text: &str, style: ScalarStyle) -> Value {
    match (style, text) {
        (ScalarStyle::Plain, "" | "~") => Value::Null,
        (ScalarStyle::Plain, _) => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
        _ => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_sloppy_description_does_not_hide_the_hooks() -> Result<(), (Range<usize>, String)> {
        let text = "---\r\ndescription: Use when: añadir [a\r\nhooks:\r\n  Stop:\r\n    - {timeout: 5, tool: \"5\"}\r\nname: x\r\n---\r\nhooks: body";
        let (document, spans) = hooks_in(text)?;
        assert_eq!(document, json!({ "hooks": { "Stop": [{ "timeout": 5, "tool": "5" }] } }));
        assert_eq!(&text[spans.values["/hooks/Stop/0/tool"].clone()], "\"5\"");
        Ok(())
    }
}
