//! The names and ids in arguments, and others like them. A reader may create what it does not find.

use std::path::Path;

use hookproof_model::setup::{self, SetupCall};
use hookproof_model::{Secrets, json};
use serde_json::Value;

use super::hints::{IDENTIFIERS, singular_words};

/// The next id may be a real thing's. This one is far from it, and within 16 bits.
const FAR: i64 = 9000;

/// A value that is no list or object.
pub struct Leaf<'a> {
    pub pointer: String,
    /// The key that it, or its list, stands under.
    key: &'a str,
    pub value: &'a Value,
}

impl Leaf<'_> {
    /// One like it would give it away, and no mask would know it. A file's folder is never changed.
    pub(super) fn is_secret(&self, secrets: &Secrets) -> bool {
        let masked = secrets.masked_if_any(&self.value.to_string());
        masked.is_some_and(|masked| masked.rsplit('/').next().is_some_and(Secrets::holds_a_token))
    }
}

/// For each name in `arguments`, its JSON pointer and others like it. `replies` are those of `setup`.
pub fn unknown(
    arguments: &Value,
    setup: &[SetupCall],
    replies: &[Value],
    secrets: &Secrets,
) -> Vec<(String, Value)> {
    let of_setup = Value::from_iter([sent_by(setup), replies.into()]);
    let mut found = Vec::new();
    for name in names_in(arguments, setup, &leaves(&of_setup)).iter().filter(|name| !name.is_secret(secrets))
    {
        found.extend(
            [1, FAR].map(|step| Some((name.pointer.clone(), other(name.value, step)?))).into_iter().flatten(),
        );
    }
    found.dedup();
    found
}

/// Each option that is a name: as it is, and as one that nothing has.
pub fn among_options(options: &serde_json::Map<String, Value>) -> Vec<(String, Value)> {
    let names =
        options.iter().filter(|(pointer, _)| identifies(pointer.rsplit('/').next().unwrap_or_default()));
    let with_unknown = |(pointer, value): (&String, &Value)| {
        Some([(pointer.clone(), value.clone()), (pointer.clone(), other(value, FAR)?)])
    };
    names.filter_map(with_unknown).flatten().collect()
}

pub(super) fn sent_by(setup: &[SetupCall]) -> Value {
    setup.iter().map(|call| Value::from(call.args.clone())).collect()
}

fn identifies(key: &str) -> bool {
    singular_words(key).last().is_some_and(|word| IDENTIFIERS.contains(&word.as_str()))
}

/// What stands under a key like `id`, what is among `shared`, and the number of a thing that `setup` makes.
pub(super) fn names_in<'a>(arguments: &'a Value, setup: &[SetupCall], shared: &[Leaf]) -> Vec<Leaf<'a>> {
    let is_a_name = |Leaf { key, value, .. }: &Leaf| {
        // Small numbers are often equal by chance.
        let is_shared =
            shared.iter().any(|other| other.value == *value && (value.is_string() || other.key == *key));
        let is_a_things_number = || {
            let word = singular_words(key).pop().unwrap_or_default();
            word == "number" || setup.iter().any(|call| singular_words(&call.tool).contains(&word))
        };
        identifies(key) || is_shared || (value.is_i64() && is_a_things_number())
    };
    leaves(arguments).into_iter().filter(is_a_name).collect()
}

/// The texts and whole numbers. References are left out.
pub(super) fn leaves(value: &Value) -> Vec<Leaf<'_>> {
    fn collect<'a>(value: &'a Value, pointer: String, key: &'a str, found: &mut Vec<Leaf<'a>>) {
        match value {
            _ if setup::target_of(value).is_some() => {}
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    collect(item, json::pointer_to(&pointer, index), key, found);
                }
            }
            Value::Object(members) => {
                for (key, member) in members {
                    collect(member, json::pointer_to(&pointer, key), key, found);
                }
            }
            _ if value.is_string() || value.is_i64() => found.push(Leaf { pointer, key, value }),
            _ => {}
        }
    }
    let mut found = Vec::new();
    collect(value, String::new(), "", &mut found);
    found
}

/// A number grows by `step`. Other text keeps its length and its form: an extension, a date, a hexadecimal id.
pub(super) fn other(name: &Value, step: i64) -> Option<Value> {
    let Some(name) = name.as_str() else { return Some(name.as_i64()?.checked_add(step)?.into()) };
    if let Some(number) = name.parse::<i64>().ok().filter(|number| number.to_string() == name) {
        return Some(number.checked_add(step)?.to_string().into());
    }
    let stem = name.rsplit_once('.').filter(|(_, end)| !end.contains('/')).map_or(name, |(stem, _)| stem);
    let is_numeric = name.starts_with(char::is_numeric);
    let at = stem.rfind(if is_numeric { char::is_numeric } else { char::is_alphanumeric })?;
    // A folder, a host or a port says where the data is.
    let is_in_a_host = name[..at].split_once("://").is_some_and(|(_, rest)| !rest.contains('/'));
    if is_in_a_host || name.parse::<std::net::SocketAddr>().is_ok() || Path::new(name).is_dir() {
        return None;
    }
    let letter = name[at..].chars().next()?;
    let other = match letter {
        '0'..='8' | 'A' | 'B' | 'a' | 'b' => char::from(letter as u8 + 1),
        '9' => '0',
        'C'..='Z' => 'A',
        _ => 'a',
    };
    Some(format!("{}{other}{}", &name[..at], &name[at + letter.len_utf8()..]).into())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn another_name_has_the_same_form() {
        for (name, expected) in [
            ("sample", "sampla"),
            ("book.xlsx", "booa.xlsx"),
            ("m-19", "m-10"),
            ("user:7", "user:8"),
            ("café", "cafa"),
            ("https://a.test/x", "https://a.test/a"),
            ("2026-01-01T00:00:00Z", "2026-01-01T00:00:01Z"),
            ("7", "9007"),
            ("007", "008"),
        ] {
            assert_eq!(other(&name.into(), FAR), Some(expected.into()));
        }
    }

    #[test]
    fn a_place_is_no_name() {
        for place in ["/", "redis://db", "http://a.test:80/", "127.0.0.1:6379", ""] {
            assert_eq!(other(&place.into(), FAR), None, "{place}");
        }
    }

    #[test]
    fn a_name_is_known_by_its_key_or_from_setup() {
        let args = json!({ "label": "sample", "month": 5 }).as_object().cloned().unwrap_or_default();
        let setup = [SetupCall { tool: "create_project".into(), args }];
        let arguments = json!({
            "in": ["sample"], "ref": "m-1", "noteIds": [4], "project": 1, "month": 5, "limit": 1, "q": "own",
            "api_key": 4_829_137, "name": "/data/notes/a.txt",
        });
        let secrets = Secrets::default();
        secrets.add("PIN", "4829137");
        secrets.add("NOTES", "/data/notes");
        assert_eq!(
            json!(unknown(&arguments, &setup, &[json!({ "id": 1, "ref": "m-1" })], &secrets)),
            json!([
                ["/in/0", "sampla"],
                ["/ref", "m-2"],
                ["/noteIds/0", 5],
                ["/noteIds/0", 9004],
                ["/project", 2],
                ["/project", 9001],
                ["/month", 6],
                ["/month", 9005],
                ["/name", "/data/notes/b.txt"],
            ])
        );
    }

    #[test]
    fn an_optional_name_is_tried_known_and_unknown() {
        let options = json!({ "/filter/user_name": "sample", "/limit": 1 });
        assert_eq!(
            json!(options.as_object().map(among_options)),
            json!([["/filter/user_name", "sample"], ["/filter/user_name", "sampla"]])
        );
    }
}
