//! Repairs JSON text that JavaScript accepts and Rust's strings cannot hold.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Replaces each `\ud800` escape that lacks its other half, as JavaScript's encoder would.
pub fn without_lone_surrogates(line: &str) -> Cow<'_, str> {
    #[expect(clippy::unwrap_used, reason = "the pattern is a constant")]
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})").unwrap()
    });
    let may_have_some = line.contains("\\ud") || line.contains("\\uD");
    if !may_have_some || !ESCAPE.captures_iter(line).any(|escape| escape.get(1).is_some()) {
        return line.into();
    }
    ESCAPE.replace_all(
        line,
        |escape: &Captures| if escape.get(1).is_some() { "\\ufffd".into() } else { escape[0].to_owned() },
    )
}
