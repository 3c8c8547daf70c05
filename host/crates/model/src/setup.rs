//! The calls that set a tool up, and the places in their replies that its arguments may stand for.

use std::sync::LazyLock;

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Call, json};

const KEY: &str = "$setup";
/// How much of a reply is searched for values.
const SEARCHED: usize = 256 << 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SetupCall {
    pub tool: String,
    /// `{"$setup": "/0/id"}` stands for that place in the replies of the calls before.
    #[serde(default)]
    pub args: Map<String, Value>,
}

/// Stands for a place in the reply of the call `index`.
pub fn reference(index: usize, pointer: &str) -> Value {
    json!({ KEY: format!("/{index}{pointer}") })
}

/// Where a reference points.
pub fn target_of(value: &Value) -> Option<&str> {
    value.as_object().filter(|members| members.len() == 1)?.get(KEY)?.as_str()
}

/// Puts what `replace` makes of each reference's pointer in its place.
pub fn replace_references<E>(value: &Value, replace: &impl Fn(&str) -> Result<Value, E>) -> Result<Value, E> {
    match (target_of(value), value) {
        (Some(pointer), _) => replace(pointer),
        (_, Value::Array(items)) => items.iter().map(|item| replace_references(item, replace)).collect(),
        (_, Value::Object(members)) => members
            .iter()
            .map(|(key, member)| Ok((key.clone(), replace_references(member, replace)?)))
            .collect(),
        (_, other) => Ok(other.clone()),
    }
}

/// Points each reference at the call that `new` gives for its own. `None` if there is none.
pub fn renumbered(value: &Value, new: impl Fn(usize) -> Option<usize>) -> Option<Value> {
    let renumber = |pointer: &str| {
        let index = pointer.split('/').nth(1)?;
        Some(reference(new(index.parse().ok()?)?, &pointer[1 + index.len()..]))
    };
    replace_references(value, &|pointer| renumber(pointer).ok_or(())).ok()
}

/// `replies` is a list of what [`data_of`] gave.
pub fn resolved(arguments: &Value, replies: &Value) -> Result<Value, String> {
    replace_references(arguments, &|pointer| {
        let missing = || {
            format!("`{KEY}` names {pointer}, and the replies of `setup` are {:.300}", replies.to_string())
        };
        replies.pointer(pointer).cloned().ok_or_else(missing)
    })
}

/// A reply as data: its JSON, or for other text an object of the named values in it.
pub fn data_of(call: &Call) -> Value {
    let Some(raw) = call.success().filter(|raw| raw.len() <= SEARCHED) else { return Value::Null };
    let (texts, structured) =
        (call.texts(), || json::parse::<Value>(raw).ok()?.get("structuredContent").cloned());
    let mut documents: Vec<Value> = texts.iter().filter_map(|text| serde_json::from_str(text).ok()).collect();
    match documents.len() {
        0 => {
            let mut data = structured().and_then(|data| data.as_object().cloned()).unwrap_or_default();
            let mut others = Map::new();
            for (name, value) in texts.iter().flat_map(|text| named_values(text)) {
                if *data.entry(&name).or_insert(value.into()) != value {
                    others.entry(name).or_insert(value.into());
                }
            }
            // The second thing of a list may be in a state that the first is not in.
            data.extend((!others.is_empty()).then(|| ("next".into(), others.into())));
            data.into()
        }
        1 => documents.remove(0),
        _ => documents.into(),
    }
}

/// Such as `'name': 'notes'`, `**ID:** 7`, "saved with ID m-17", a bare UUID, "added entry 17000-0", or `TASK-1`.
fn named_values(text: &str) -> impl Iterator<Item = (String, &str)> {
    #[expect(clippy::unwrap_used, reason = "the patterns are constants")]
    static FORMS: LazyLock<[Regex; 5]> = LazyLock::new(|| {
        [
            r#"(?-u)\b(\w+)['"*]* ?[:=]\** ?(?:'([ -&(-~]+)'|"([ !#-~]+)"|`([\w./-]+)`|([\w./-]*\w))"#,
            r#"(?i-u)\b(id|key|slug) ['"`#]?([\w-]*\d[\w-]*)"#,
            r"(?-u)()(?:\b([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})|#(\d+))\b",
            r"(?-u)\b([a-z]+) (\d[\w-]{7,})",
            r"(?m-u)()(?:^[ \t*\[`-]*([A-Za-z]{1,12}-\d+(?:\.\d+)*)|\b([A-Z]{2,12}-\d+))\b",
        ]
        .map(|form| Regex::new(form).unwrap())
    });
    // Compiling the patterns costs as much as a quick tool's audit.
    let may_name_one =
        text.contains(|character: char| character.is_ascii_digit() || ":=".contains(character));
    may_name_one
        .then(|| FORMS.iter())
        .into_iter()
        .flatten()
        .flat_map(move |form| form.captures_iter(text).take(100))
        .filter_map(|found| {
            let name =
                if found[1].is_empty() || found[1].eq_ignore_ascii_case("id") { "id" } else { &found[1] };
            Some((name.to_owned(), found.iter().skip(2).flatten().next()?.as_str()))
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_found_in_a_sentence() {
        for (text, id) in [
            ("Saved the memo with ID m-1a2b.", "m-1a2b"),
            ("**ID:** `t_7`", "t_7"),
            ("Open tasks\n  TASK-1 - Write docs", "TASK-1"),
            ("- doc-2 Journal", "doc-2"),
            ("[{'id': 'x'}]", "x"),
            ("Created issue #12", "12"),
            ("Made 3f2b8c1e-7d4a-4e9b-a6c5-a1b2c3d4e5f6.", "3f2b8c1e-7d4a-4e9b-a6c5-a1b2c3d4e5f6"),
        ] {
            assert_eq!(
                named_values(text).find(|(name, _)| name == "id").map(|(_, value)| value),
                Some(id),
                "{text}"
            );
        }
    }

    #[test]
    fn a_reference_is_replaced_at_any_depth_or_named_in_an_error() {
        let arguments = json!({ "ids": [reference(1, "/id")], "text": "$setup" });
        assert_eq!(
            resolved(&arguments, &json!([{}, { "id": 7 }])),
            Ok(json!({ "ids": [7], "text": "$setup" }))
        );
        assert!(resolved(&arguments, &json!([{}])).is_err_and(|why| why.contains("/1/id")));
    }
}
