//! Tells a rotated token from any other change to a file, and takes over the token alone.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use super::files::{credentials_in, is_named_as_one, last_step, settings_in};
use super::{Author, is_one};
use crate::json::pointer_to;
use crate::text::words_of;

/// A file with any name holds credentials if a token of such a kind has changed in it.
const ROTATED: [&str; 4] = ["refresh", "access", "oauth", "id"];
/// No service hands out a shorter one.
const SHORTEST: usize = 8;

/// What the real file should hold, if `new` has a token that `old` lacks. All else stays as it is in `old`.
/// A value that `was_sent` by hookproof is no token.
pub fn rotated(
    path: &Path,
    old: Option<&[u8]>,
    new: &[u8],
    was_sent: impl Fn(&str) -> bool,
) -> Option<Vec<u8>> {
    let is_named = is_named_as_one(path);
    let Ok(new_text) = str::from_utf8(new) else {
        // Such as a pickled token, of which nothing more can be told.
        let is_alike =
            old.is_some_and(|old| str::from_utf8(old).is_err() && old != new && 2 * new.len() >= old.len());
        return (is_named && is_alike).then(|| new.to_vec());
    };
    let old_text = String::from_utf8_lossy(old.unwrap_or_default());
    let [before, after] = [&*old_text, new_text].map(|text| BTreeMap::from_iter(settings_in(text)));
    let mut tokens =
        Vec::from_iter(after.iter().filter(|(name, _)| is_a_token(name)).map(|(_, value)| value.clone()));
    if is_named {
        tokens.extend(credentials_in(path, new_text).into_iter().map(|(_, value)| value));
    }
    tokens.retain(|token| !old_text.contains(token));
    let is_lost = |(name, value): (&String, &String)| {
        is_one(last_step(name), value, Author::User) && after.get(name).is_none_or(String::is_empty)
    };
    let are_real = tokens.iter().all(|token| token.len() >= SHORTEST && !was_sent(token));
    if tokens.is_empty() || !are_real || before.iter().any(is_lost) {
        return None;
    }

    let moves =
        |name: &str| is_about_a_token(name) || after.get(name).is_some_and(|value| tokens.contains(value));
    let merged = match (serde_json::from_str(&old_text), serde_json::from_str::<Value>(new_text)) {
        _ if old_text.trim().is_empty() => is_named.then(|| new_text.to_owned())?,
        (Ok(mut document), Ok(newer)) => {
            take_over(&mut document, &newer, "", &moves);
            if document == newer { new_text.into() } else { format!("{document:#}\n") }
        }
        _ if old_text.split_whitespace().count() == 1 && before.is_empty() => new_text.into(),
        _ => old_text.split_inclusive('\n').map(|line| with_new_value(line, &after, &moves)).collect(),
    };
    (merged != old_text).then(|| merged.into_bytes())
}

fn is_a_token(name: &str) -> bool {
    matches!(&words_of(last_step(name))[..], [.., kind, last] if last == "token" && ROTATED.contains(&kind.as_str()))
}

fn is_about_a_token(name: &str) -> bool {
    let words = words_of(last_step(name));
    words
        .iter()
        .any(|word| word.starts_with("expir") || ["token", "scope", "scopes"].contains(&word.as_str()))
}

fn take_over(old: &mut Value, new: &Value, pointer: &str, moves: &impl Fn(&str) -> bool) {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            for (key, value) in new {
                let pointer = pointer_to(pointer, key);
                match old.get_mut(key) {
                    Some(earlier) => take_over(earlier, value, &pointer, moves),
                    None if moves(&pointer) => drop(old.insert(key.clone(), value.clone())),
                    None => {}
                }
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (index, (earlier, value)) in old.iter_mut().zip(new).enumerate() {
                take_over(earlier, value, &pointer_to(pointer, index), moves);
            }
        }
        (old, new) if moves(pointer) => *old = new.clone(),
        _ => {}
    }
}

fn with_new_value(line: &str, after: &BTreeMap<String, String>, moves: &impl Fn(&str) -> bool) -> String {
    let Some((name, old)) = settings_in(line).pop() else { return line.into() };
    match (after.get(&name), line.rsplit_once(&old)) {
        (Some(new), Some((start, end))) if moves(&name) => format!("{start}{new}{end}"),
        _ => line.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str = r#"{"users": ["bob"], "refresh_token": "first-Zk3mP9qL", "expires_at": 1}"#;

    fn kept(name: &str, old: &str, new: &str) -> Option<String> {
        let content =
            rotated(Path::new(name), Some(old.as_bytes()), new.as_bytes(), |token| token.contains("sent"));
        content.map(|content| String::from_utf8(content).unwrap())
    }

    #[test]
    fn a_new_token_is_kept_as_the_server_wrote_it() {
        let new = OLD.replace("first", "later").replace(": 1", ": 2");
        assert_eq!(kept("credentials.json", OLD, &new), Some(new.clone()));
        assert_eq!(kept("config.json", OLD, &new), Some(new));
        assert_eq!(kept("token", "first-Zk3mP9qL\n", "later-Zk3mP9qL").unwrap(), "later-Zk3mP9qL");
    }

    #[test]
    fn damage_and_hookproofs_own_arguments_are_not() {
        let with = |token| OLD.replace("first-Zk3mP9qL", token);
        for new in [
            "".into(),
            "{}".into(),
            "gone for good".into(),
            with(""),
            with("sample"),
            with("sent-Zk3mP9qL"),
            OLD.into(),
        ] {
            assert_eq!(kept("credentials.json", OLD, &new), None, "{new}");
        }
    }

    #[test]
    fn the_rest_of_the_file_stays() {
        let merged = kept("auth.json", OLD, r#"{"users": [], "refresh_token": "later-Zk3mP9qL"}"#).unwrap();
        assert_eq!(merged.parse::<Value>().unwrap(), OLD.replace("first", "later").parse::<Value>().unwrap());
        let merged =
            kept(".env", "# mine\nMODE=a\nAPI_TOKEN=\"first-Zk3mP9qL\"\n", "API_TOKEN=later-Zk3mP9qL");
        assert_eq!(merged.unwrap(), "# mine\nMODE=a\nAPI_TOKEN=\"later-Zk3mP9qL\"\n");
    }
}
