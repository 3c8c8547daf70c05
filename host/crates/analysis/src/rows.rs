//! Compares rows by meaning: one that comes back equal under a new rowid or generated id is no change.

use std::collections::HashMap;

use hookproof_model::json::parse_exactly;
use hookproof_model::recording::{Content, Delta};
use serde_json::{Map, Value};

use super::times::is_time;

/// One side of a delta whose key is like `notes[7]`.
struct Row<'a> {
    delta: usize,
    table: &'a str,
    /// Without its generated id.
    columns: Map<String, Value>,
}

impl<'a> Row<'a> {
    fn of(index: usize, delta: &'a Delta, content: &Option<Content>) -> Option<Self> {
        let start = delta.file.as_ref().map_or(0, String::len);
        let (table, key) = delta.key.split_at(start + delta.key.get(start..)?.find('[')?);
        let key = key.strip_prefix('[')?.strip_suffix(']')?;
        let Value::Object(mut columns) = parse_exactly(content.as_ref()?.text()?)? else { return None };
        columns.retain(|name, value| !is_generated_id(name, value, key));
        // A table of nothing but ids is a counter.
        (!columns.is_empty()).then_some(Self { delta: index, table, columns })
    }

    fn identity(&self, with_times: bool) -> (&'a str, String) {
        let kept = self.columns.iter().filter(|(name, value)| with_times || !is_time(name, value));
        (self.table, kept.map(|(name, value)| format!("{name:?}:{value},")).collect())
    }

    fn content(&self) -> Option<Content> {
        Some(Content::Text(Value::from(self.columns.clone()).to_string().into()))
    }
}

fn is_generated_id(name: &str, value: &Value, key: &str) -> bool {
    let name = name.to_lowercase();
    let (text, is_generated) = match value {
        Value::Number(number) => (number.to_string(), number.is_i64()),
        Value::String(text) => {
            let is_token = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
            (text.clone(), text.len() >= 20 && is_token && text.bytes().any(|byte| byte.is_ascii_digit()))
        }
        _ => return false,
    };
    is_generated
        && (["id", "_id", "uuid", "guid"].contains(&name.as_str()) || (name.ends_with("id") && text == key))
}

/// Takes out the rows that only got a new id. One whose times moved too becomes a change of those.
pub fn without_new_ids(deltas: &[Delta]) -> Vec<Delta> {
    let mut result = deltas.to_vec();
    let rows = |side: fn(&Delta) -> &Option<Content>| -> Vec<Row> {
        deltas.iter().enumerate().filter_map(|(index, delta)| Row::of(index, delta, side(delta))).collect()
    };
    let mut olds = rows(|delta| &delta.before);
    let mut news = if olds.is_empty() { Vec::new() } else { rows(|delta| &delta.after) };
    let mut moved = Vec::new();
    for with_times in [true, false] {
        let mut unmatched: HashMap<_, Vec<Row>> = HashMap::new();
        for old in olds.drain(..).rev() {
            unmatched.entry(old.identity(with_times)).or_default().push(old);
        }
        news.retain(|new| {
            let Some(old) = unmatched.get_mut(&new.identity(with_times)).and_then(Vec::pop) else {
                return true;
            };
            (result[old.delta].before, result[new.delta].after) = (None, None);
            if !with_times {
                moved.push(Delta {
                    before: old.content(),
                    after: new.content(),
                    ..deltas[new.delta].clone()
                });
            }
            false
        });
        olds.extend(unmatched.into_values().flatten());
        olds.sort_by_key(|old| old.delta);
    }
    result.retain(|delta| delta.before != delta.after);
    result.extend(moved);
    result
}
