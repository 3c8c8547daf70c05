//! Other names and ids than a reader was given. It may create what it does not find, or select what it finds.

use std::path::Path;

use serde_json::Value;

use super::hints::{IDENTIFIERS, singular_words};
use crate::model::json;
use crate::model::setup::{self, SetupCall};

/// Far enough from the ids of a sandbox's things, and within 16 bits.
const FAR: i64 = 9000;

/// For each name in `arguments`, its JSON pointer and one like it that nothing has. `replies` are those of `setup`.
pub fn unknown(arguments: &Value, setup: &[SetupCall], replies: &[Value]) -> Vec<(String, Value)> {
    let sent = setup.iter().map(|call| Value::from(call.args.clone()));
    let of_setup = Value::from_iter(sent.chain(replies.iter().cloned()));
    let names = names_in(arguments, setup, &of_setup).into_iter();
    names.filter_map(|(pointer, name)| Some((pointer, other(&name, FAR)?))).collect()
}

/// The calls that follow `setup` to make a second of each thing. None if `arguments` name nothing.
pub fn second_setup(setup: &[SetupCall], arguments: &Value) -> Vec<SetupCall> {
    let sent = Value::from_iter(setup.iter().map(|call| Value::from(call.args.clone())));
    let has_a_reference = setup::replace_references(arguments, &|_| Err(())).is_err();
    if !has_a_reference && names_in(arguments, setup, &sent).is_empty() {
        return Vec::new();
    }
    let renumber = |pointer: &str| {
        let index = pointer.split('/').nth(1).ok_or(())?;
        let shifted = index.parse::<usize>().map_err(drop)? + setup.len();
        Ok::<_, ()>(setup::reference(shifted, &pointer[1 + index.len()..]))
    };
    // A later call may name under any key what an earlier one made.
    let own = names_in(&sent, setup, arguments).into_iter().map(|(_, name)| name);
    let own = Value::from_iter(own);
    let again = |call: &SetupCall| {
        let mut args = setup::replace_references(&call.args.clone().into(), &renumber).ok()?;
        for (pointer, name) in names_in(&args, setup, &own) {
            // Where the server counts ids up, the second thing has the next.
            args = json::with(&args, &pointer, &other(&name, 1).unwrap_or(name));
        }
        Some(SetupCall { tool: call.tool.clone(), args: args.as_object()?.clone() })
    };
    setup.iter().map(again).collect::<Option<_>>().unwrap_or_default()
}

/// What stands under a key like `id`, each text that `shared` has too, and each number of a thing that `setup` makes.
fn names_in(arguments: &Value, setup: &[SetupCall], shared: &Value) -> Vec<(String, Value)> {
    let shared: Vec<&Value> = leaves(shared, "", "").into_iter().map(|(_, _, value)| value).collect();
    let is_a_name = |key: &str, value: &Value| {
        let word = singular_words(key).pop().unwrap_or_default();
        let identifies = IDENTIFIERS.contains(&word.as_str());
        if value.is_i64() {
            identifies
                || word == "number"
                || setup.iter().any(|call| singular_words(&call.tool).contains(&word))
        } else {
            value.is_string() && (identifies || shared.contains(&value))
        }
    };
    let names = leaves(arguments, "", "").into_iter().filter(|(_, key, value)| is_a_name(key, value));
    names.map(|(pointer, _, value)| (pointer, value.clone())).collect()
}

/// Each after its JSON pointer and the key that it, or its list, stands under. References are left out.
fn leaves<'a>(value: &'a Value, pointer: &str, key: &'a str) -> Vec<(String, &'a str, &'a Value)> {
    match value {
        _ if setup::target_of(value).is_some() => Vec::new(),
        Value::Array(items) => (items.iter().enumerate())
            .flat_map(|(index, item)| leaves(item, &json::pointer_to(pointer, index), key))
            .collect(),
        Value::Object(members) => (members.iter())
            .flat_map(|(key, member)| leaves(member, &json::pointer_to(pointer, key), key))
            .collect(),
        _ => vec![(pointer.into(), key, value)],
    }
}

/// A number grows by `step`. Other text keeps its length and extension, and a hexadecimal id stays one.
fn other(name: &Value, step: i64) -> Option<Value> {
    let Some(name) = name.as_str() else { return Some(name.as_i64()?.checked_add(step)?.into()) };
    if let Some(number) = name.parse::<i64>().ok().filter(|number| number.to_string() == name) {
        return Some(number.checked_add(step)?.to_string().into());
    }
    let stem = name.rsplit_once('.').filter(|(_, end)| !end.contains('/')).map_or(name, |(stem, _)| stem);
    let at = stem.rfind(|letter: char| letter.is_alphanumeric())?;
    // A folder, a host or a port says where the data is.
    let is_in_a_host = name[..at].split_once("://").is_some_and(|(_, rest)| !rest.contains('/'));
    if is_in_a_host || name.parse::<std::net::SocketAddr>().is_ok() || Path::new(name).is_dir() {
        return None;
    }
    let letter = name[at..].chars().next()?;
    let other = match letter {
        '9' => '8',
        '0'..='8' => '9',
        'A' => 'B',
        'B'..='Z' => 'A',
        'a' => 'b',
        _ => 'a',
    };
    Some(format!("{}{other}{}", &name[..at], &name[at + letter.len_utf8()..]).into())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn calls(calls: Value) -> Vec<SetupCall> {
        serde_json::from_value(calls).unwrap_or_default()
    }

    #[test]
    fn another_name_has_the_same_form() {
        let names =
            json!(["sample", "book.xlsx", "m-19", "user:7", "café", "https://a.test/x", 7, "7", "007"]);
        let others =
            json!(["sampla", "booa.xlsx", "m-18", "user:9", "cafa", "https://a.test/a", 9007, "9007", "009"]);
        assert_eq!(
            Value::from_iter(names.as_array().into_iter().flatten().map(|name| other(name, FAR))),
            others
        );
    }

    #[test]
    fn a_place_is_no_name() {
        for place in ["/", "redis://db", "http://a.test:80/", "127.0.0.1:6379", ""] {
            assert_eq!(other(&place.into(), FAR), None, "{place}");
        }
    }

    #[test]
    fn a_name_is_known_by_its_key_or_from_setup() {
        let setup = calls(json!([{ "tool": "create_project", "args": { "label": "sample" } }]));
        let arguments =
            json!({ "in": ["sample"], "ref": "m-1", "noteIds": [4], "project": 1, "limit": 1, "q": "own" });
        assert_eq!(
            json!(unknown(&arguments, &setup, &[json!({ "id": 1, "ref": "m-1" })])),
            json!([["/in/0", "sampla"], ["/ref", "m-9"], ["/noteIds/0", 9004], ["/project", 9001]])
        );
    }

    #[test]
    fn a_second_setup_builds_on_its_own_things() {
        let setup = calls(json!([
            { "tool": "create_board", "args": { "name": "x", "color": "red" } },
            { "tool": "add_card", "args": { "on": "x", "column": { "$setup": "/0/first" }, "board_id": 1, "label": "l" } },
        ]));
        assert_eq!(
            json!(second_setup(&setup, &json!({ "card": "l" }))),
            json!([
                { "tool": "create_board", "args": { "name": "a", "color": "red" } },
                { "tool": "add_card", "args": { "on": "a", "column": { "$setup": "/2/first" }, "board_id": 2, "label": "a" } },
            ])
        );
    }

    #[test]
    fn only_a_reader_that_names_something_needs_a_second_setup() {
        let setup = calls(json!([{ "tool": "new_session" }]));
        assert_eq!(second_setup(&setup, &json!({ "limit": 5 })), []);
        assert_eq!(second_setup(&setup, &json!({ "in": { "$setup": "/0/id" } })), setup);
    }
}
