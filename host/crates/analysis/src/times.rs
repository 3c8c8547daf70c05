//! Recognises the values that are times, or that move with one.

use std::path::Path;
use std::sync::LazyLock;

use hookproof_model::text::words_of;
use hookproof_model::{Change, SourceKind};
use regex::Regex;
use serde_json::Value;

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

/// An office document holds the time of its save, compressed, so its size moves with that.
pub fn is_a_document(path: &str) -> bool {
    let known = ["xlsx", "xlsm", "docx", "pptx", "ods", "odt", "odp"];
    Path::new(path).extension().is_some_and(|end| known.iter().any(|known| end.eq_ignore_ascii_case(known)))
}

/// Whether a reader shows only that the file `saved` is a few bytes longer or shorter.
pub fn is_size_after_a_save(change: &Change, saved: &str) -> bool {
    let saved = Path::new(saved);
    let is_named = || {
        saved.file_name().is_some_and(|name| change.place.ends_with(&*name.to_string_lossy()))
            || words_of(&change.place).last().is_some_and(|word| word == "size" || word == "bytes")
    };
    let size = |text: &Option<String>| text.as_deref()?.parse::<u64>().ok().filter(|size| *size >= 1000);
    change.kind == SourceKind::Reader
        && size(&change.before).zip(size(&change.after)).is_some_and(|(old, new)| old.abs_diff(new) <= 8)
        && is_named()
}
