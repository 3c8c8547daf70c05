//! Compares two pictures field by field: JSON by pointer, other text by line.

use std::time::{Duration, Instant};

use serde_json::Value;
use similar::{Algorithm, DiffTag};

use super::Files;
use super::contents::Content;
use crate::model::Picture;
use crate::model::json::pointer_to;

/// One field that differs.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// The entry that holds it.
    pub key: String,
    /// The key, and after `#` the place inside the entry's value.
    pub place: String,
    /// JSON text.
    pub before: Option<String>,
    pub after: Option<String>,
    pub added_bytes: i64,
}

impl Field {
    /// 1 for an entry that is new, -1 for one that is gone.
    pub fn added_entries(&self) -> i64 {
        i64::from(self.key == self.place)
            * (i64::from(self.after.is_some()) - i64::from(self.before.is_some()))
    }
}

pub fn differences(before: &Picture, after: &Picture, files: &Files) -> Vec<Field> {
    let mut found = Vec::new();
    if before == after {
        return found;
    }
    for key in before.keys().chain(after.keys().filter(|key| !before.contains_key(*key))) {
        let (old, new) = (before.get(key), after.get(key));
        if old == new || is_filled_container(key, old.xor(new), if old.is_some() { after } else { before }) {
            continue;
        }
        let mut comparison = Comparison { key, found: &mut found };
        let (old, new) = (old.map(|value| Side::of(value, files)), new.map(|value| Side::of(value, files)));
        match (
            old.as_ref().and_then(|side| side.content.text.as_ref()),
            new.as_ref().and_then(|side| side.content.text.as_ref()),
        ) {
            (Some(old), Some(new)) => comparison.documents("", old, new),
            _ => {
                let size =
                    |side: &Option<Side>| side.as_ref().map_or(0, |side| side.content.size.cast_signed());
                comparison.push(
                    "",
                    old.as_ref().map(Side::shown),
                    new.as_ref().map(Side::shown),
                    size(&new) - size(&old),
                );
            }
        }
    }
    found
}

/// A probe with an entry for each pointer has one for `[]`, until the list gets its first item.
fn is_filled_container(key: &str, lone_value: Option<&String>, other: &Picture) -> bool {
    let below = format!("{key}/");
    lone_value.is_some_and(|value| value == "[]" || value == "{}")
        && other.range(below.clone()..).next().is_some_and(|(next, _)| next.starts_with(&below))
}

/// An entry's value, or the file's content if the value is a digest.
struct Side<'a> {
    value: &'a str,
    content: Content,
}

impl<'a> Side<'a> {
    fn of(value: &'a str, files: &Files) -> Self {
        Self {
            value,
            content: files
                .content(value)
                .unwrap_or_else(|| Content { size: value.len() as u64, text: Some(value.into()) }),
        }
    }

    fn shown(&self) -> String {
        match &self.content.text {
            Some(text) => as_json(text),
            None => as_json(&format!(
                "{} bytes ({})",
                self.content.size,
                crate::model::text::clip(self.value, 32)
            )),
        }
    }
}

fn as_json(text: &str) -> String {
    match serde_json::from_str::<serde::de::IgnoredAny>(text) {
        Ok(_) => text.trim().into(),
        Err(_) => Value::from(text).to_string(),
    }
}

struct Comparison<'a> {
    key: &'a str,
    found: &'a mut Vec<Field>,
}

impl Comparison<'_> {
    fn push(&mut self, inside: &str, before: Option<String>, after: Option<String>, added_bytes: i64) {
        let place = if inside.is_empty() { self.key.into() } else { format!("{}#{inside}", self.key) };
        self.found.push(Field { key: self.key.into(), place, before, after, added_bytes });
    }

    fn whole(&mut self, inside: &str, before: Option<&str>, after: Option<&str>) {
        let length = |text: Option<&str>| text.map_or(0, |text| text.len() as i64);
        self.push(inside, before.map(as_json), after.map(as_json), length(after) - length(before));
    }

    /// Two texts that differ, and that may be JSON.
    fn documents(&mut self, inside: &str, old: &str, new: &str) {
        // A `Value` rounds an integer of 20 digits or more, and would hide a change in it.
        let is_exact =
            |text: &str| text.as_bytes().split(|byte| !byte.is_ascii_digit()).all(|digits| digits.len() < 20);
        let parse = |text| serde_json::from_str::<Value>(text).ok().filter(|_| is_exact(text));
        match parse(old).and_then(|old| Some((old, parse(new)?))) {
            Some((old, new)) => self.values(inside, Some(&old), Some(&new)),
            None => self.lines(inside, old, new),
        }
    }

    fn values(&mut self, inside: &str, old: Option<&Value>, new: Option<&Value>) {
        match (old, new) {
            _ if old == new => {}
            (Some(Value::Object(old)), Some(Value::Object(new))) => {
                for key in old.keys().chain(new.keys().filter(|key| !old.contains_key(*key))) {
                    self.values(&pointer_to(inside, key), old.get(key), new.get(key));
                }
            }
            (Some(Value::Array(old)), Some(Value::Array(new))) => {
                for index in 0..old.len().max(new.len()) {
                    self.values(&pointer_to(inside, index), old.get(index), new.get(index));
                }
            }
            (Some(Value::String(old)), Some(Value::String(new)))
                if old.contains('\n') || new.contains('\n') =>
            {
                self.lines(inside, old, new)
            }
            _ => {
                self.whole(inside, old.map(Value::to_string).as_deref(), new.map(Value::to_string).as_deref())
            }
        }
    }

    fn lines(&mut self, inside: &str, old: &str, new: &str) {
        let (old_lines, new_lines): (Vec<&str>, Vec<&str>) = (old.lines().collect(), new.lines().collect());
        if old_lines == new_lines || !(old.contains('\n') || new.contains('\n')) {
            return self.whole(inside, Some(old), Some(new));
        }
        let deadline = Instant::now() + Duration::from_secs(1);
        for step in
            similar::capture_diff_slices_deadline(Algorithm::Myers, &old_lines, &new_lines, Some(deadline))
        {
            let (tag, removed, added) = step.as_tag_tuple();
            let line =
                |index: usize| format!("{inside}{}L{}", if inside.is_empty() { "" } else { "#" }, index + 1);
            let paired = if tag == DiffTag::Equal { continue } else { removed.len().min(added.len()) };
            for (old, new) in removed.clone().zip(added.clone()) {
                self.documents(&line(new), old_lines[old], new_lines[new]);
            }
            let rest = |lines: &[&str]| (lines.len() > paired).then(|| lines[paired..].join("\n") + "\n");
            let (gone, come) = (rest(&old_lines[removed]), rest(&new_lines[added.clone()]));
            if gone.is_some() || come.is_some() {
                let length = |text: &Option<String>| text.as_ref().map_or(0, |text| text.len() as i64);
                let shown =
                    |text: &Option<String>| text.as_ref().map(|text| as_json(&text[..text.len() - 1]));
                self.push(
                    &line(added.start + paired),
                    shown(&gone),
                    shown(&come),
                    length(&come) - length(&gone),
                );
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changes(old: &str, new: &str) -> Vec<String> {
        let picture = |value: &str| Picture::from([("k".into(), value.into())]);
        let spell = |field: Field| {
            format!(
                "{} {} {} {:+}",
                field.place,
                field.before.unwrap_or_default(),
                field.after.unwrap_or_default(),
                field.added_bytes
            )
        };
        differences(&picture(old), &picture(new), &Files::default()).into_iter().map(spell).collect()
    }

    #[test]
    fn json_is_compared_by_field_in_any_key_order() {
        assert_eq!(changes(r#"{"a":1,"b":[2]}"#, r#"{"b":[2,30],"a":1}"#), ["k#/b/1  30 +2"]);
        assert!(changes(r#"{"a":1,"b":2}"#, r#"{"b":2, "a":1}"#).is_empty());
    }

    #[test]
    fn text_is_compared_by_line_and_json_lines_by_field() {
        assert_eq!(changes("a\n", "a\nb\nc\n"), [r#"k#L2  "b\nc" +4"#]);
        assert_eq!(changes("{\"n\":1}\n{\"n\":1}\n", "{\"n\":1}\n{\"n\":2}\n"), ["k#L2/n 1 2 +0"]);
    }

    #[test]
    fn no_change_is_lost_to_rounding_or_line_endings() {
        assert_eq!(changes("1180591620717411303425", "1180591620717411303426").len(), 1);
        assert_eq!(changes("a\nb", "a\nb\n").len(), 1);
    }
}
