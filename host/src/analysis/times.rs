//! Recognises the values that are times.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::model::Change;
use crate::model::text::words_of;

/// A date with a time of day, or seconds or a finer unit since 1970 under a name that says so.
pub fn is_time(name: &str, value: &Value) -> bool {
    #[expect(clippy::unwrap_used, reason = "the pattern is a constant")]
    static DATE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)^\d{4}-\d\d-\d\d[T ]\d\d:\d\d[-+:.\dZ ]*$").unwrap());
    let names_a_time = || {
        let telling =
            ["at", "ts", "time", "timestamp", "date", "created", "updated", "modified", "accessed", "last"];
        words_of(name).iter().any(|word| telling.contains(&word.as_str()))
    };
    match value {
        Value::String(text) => DATE.is_match(text),
        Value::Number(number) => number.as_f64() > Some(1.5e9) && names_a_time(),
        _ => false,
    }
}

/// Whether a change only notes when something was last read.
pub fn is_access_time(change: &Change) -> bool {
    let Some((_, name)) = change.place.rsplit_once('#').and_then(|(_, inside)| inside.rsplit_once('/'))
    else {
        return false;
    };
    let words = words_of(name);
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
    let after = change.after.as_deref().and_then(|after| serde_json::from_str(after).ok());
    (has(&["accessed", "access", "atime"])
        || (has(&["last"]) && has(&["read", "used", "seen", "viewed", "recalled"])))
        && after.is_some_and(|after| is_time(name, &after))
}
