//! Hides secrets in a file's own text, so that an error can show its lines.

use std::sync::LazyLock;

use regex::Regex;

/// The text with stars for credentials and the values under `env` and `headers`, byte for byte. It goes by
/// tokens, since the file may not parse.
pub fn redacted(text: &str) -> String {
    #[expect(clippy::unwrap_used, reason = "the pattern is a constant")]
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"("(?:[^"\\\n]|\\.)*"?|[^\s"{}\[\],:]+)(\s*:)?|[{}\[\]]"#).unwrap());
    let mut redacted_text = hookproof_model::credentials::starred(text);
    // How many brackets are open since a secret key, if one is in force.
    let mut depth: Option<usize> = None;
    for token in TOKEN.captures_iter(text) {
        match (token.get(1), token.get(2).is_some(), depth) {
            (Some(key), _, None)
                if ["env", "headers"]
                    .contains(&key.as_str().trim_matches(['"', '\'']).to_lowercase().as_str()) =>
            {
                depth = Some(0)
            }
            (Some(value), false, Some(open)) => {
                if !value.as_str().starts_with("\"${") {
                    let quotes = usize::from(
                        value.len() > 1 && value.as_str().starts_with('"') && value.as_str().ends_with('"'),
                    );
                    let inner = value.start() + quotes..value.end() - quotes;
                    redacted_text.replace_range(inner.clone(), &"*".repeat(inner.len()));
                }
                if open == 0 {
                    depth = None;
                }
            }
            (None, _, Some(open)) if matches!(&token[0], "{" | "[") => depth = Some(open + 1),
            (None, _, Some(open)) => depth = open.checked_sub(1).filter(|open| *open > 0),
            _ => {}
        }
    }
    redacted_text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_shows_no_secret_even_of_a_broken_file() {
        let redacted_text =
            redacted(r#"{"env": {"A": "señor", "B" "t0p", "C": 1234}, "headers": "x: y", "tries": 3}"#);
        assert_eq!(
            redacted_text,
            r#"{"env": {"A": "******", "*" "***", "C": ****}, "headers": "****", "tries": 3}"#
        );
    }
}
