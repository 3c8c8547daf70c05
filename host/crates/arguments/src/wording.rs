//! Takes values out of a description or an error message: formats, examples and choices.

use std::sync::LazyLock;

use regex::Regex;

#[expect(clippy::unwrap_used, reason = "the patterns are constants")]
fn pattern(text: &str) -> Regex {
    Regex::new(text).unwrap()
}

/// A date or a time in the form that the text writes out, as in "YYYY-MM" or "dd.mm.yyyy HH:MM".
pub fn time_in(text: &str) -> Option<String> {
    static FORM: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i-u)\b(?:(?:yyyy|dd|mm)(?:[-/.]?(?:yyyy|dd|mm)){1,2}(?:[t ]hh:mm(?::ss)?z?)?|hh:mm(?::ss)?)\b",
        )
    });
    let Some(form) = FORM.find(text) else {
        let words = text.to_lowercase().replace([' ', '-'], "");
        return ["iso8601", "rfc3339"]
            .iter()
            .any(|name| words.contains(name))
            .then(|| "2026-01-02T03:04:05Z".into());
    };
    let parts = [("hh:mm", "03:04"), ("ss", "05"), ("yyyy", "2026"), ("mm", "01"), ("dd", "02")];
    Some(
        parts
            .iter()
            .fold(form.as_str().to_lowercase(), |time, (part, digits)| time.replace(part, digits))
            .to_uppercase(),
    )
}

/// What follows "for example" or the like, and then what stands in quotes.
pub fn examples_in(text: &str) -> Vec<String> {
    static INTRODUCED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?i-u)\b(?:e\.g\.?|for example|for instance|such as|examples?:|like)[,: ]+(?:['"`]([ -!#-&(-_a-~]{1,60})['"`]|([\w*/:.+-]*[\w*]))"#,
        )
    });
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?-u)['"`]([\w*][\w*+:-]{0,29})['"`]"#));
    // Without quotes, a plain word is more likely prose.
    let is_a_value = |word: &str| word.contains(|character: char| !character.is_ascii_lowercase());
    let introduced = INTRODUCED
        .captures_iter(text)
        .filter_map(|found| found.get(1).or(found.get(2).filter(|word| is_a_value(word.as_str()))));
    let quoted = QUOTED.captures_iter(text).filter_map(|found| found.get(1));
    let mut examples: Vec<String> = introduced.chain(quoted).map(|found| found.as_str().into()).collect();
    let mut seen = std::collections::HashSet::new();
    examples.retain(|example| !may_be_a_place(example) && seen.insert(example.clone()));
    examples.truncate(4);
    examples
}

/// The list after "one of" or the like.
pub fn choices_in(text: &str) -> Vec<String> {
    static LIST: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?i-u)(?:\bone of\b:?|\b(?:valid|allowed|supported|available|accepted|expected|options|choices)\b[\w ]{0,24}(?::| are\b:?))([ -~]+)"#,
        )
    });
    let list = LIST.captures(text).and_then(|found| found.get(1)).map_or("", |list| list.as_str());
    let items =
        list.split(". ").next().unwrap_or_default().split([',', '|']).flat_map(|item| item.split(" or "));
    let items =
        items.map(|item| item.trim_matches([' ', '\'', '"', '`', '[', ']', '(', ')', '{', '}', '.', '\\']));
    items
        .filter(|item| !item.is_empty() && !item.contains(' ') && !may_be_a_place(item))
        .take(3)
        .map(String::from)
        .collect()
}

/// What stands in the text's first pair of quotes.
pub fn first_quote(text: &str) -> Option<&str> {
    static QUOTE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?-u)\B['"`]([ !#-&(-_a-~]{2,60})['"`]"#));
    Some(QUOTE.captures(text)?.get(1)?.as_str())
}

/// The endings of files that the text names, such as `.xlsx`.
pub fn endings_in(text: &str) -> impl Iterator<Item = &str> {
    static ENDING: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?-u)[ ('"`*](\.[a-z][a-z0-9]{1,7})\b"#));
    ENDING.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str()))
}

/// A host or a path from a text might be real.
fn may_be_a_place(value: &str) -> bool {
    static HOST: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i-u)localhost|\w\.[a-z]{2,}\b|\d+\.\d+\.\d+\.\d+"));
    value.starts_with(['/', '~', '.'])
        || value.contains("://")
        || value.contains("..")
        || HOST.is_match(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_written_as_it_is_described() {
        for (text, time) in [
            ("The month, as YYYY-MM.", "2026-01"),
            ("dd.mm.yyyy", "02.01.2026"),
            ("(YYYY-MM-DDTHH:mm:ssZ)", "2026-01-02T03:04:05Z"),
            ("24 hours, HH:MM", "03:04"),
            ("an ISO 8601 date", "2026-01-02T03:04:05Z"),
        ] {
            assert_eq!(time_in(text).as_deref(), Some(time));
        }
        assert_eq!(time_in("a width in mm"), None);
    }

    #[test]
    fn examples_are_values_and_never_places() {
        assert_eq!(examples_in("Its label, for example B07/3."), ["B07/3"]);
        assert_eq!(examples_in("a duration such as '15m' or '2h'"), ["15m", "2h"]);
        assert!(examples_in("e.g. /etc/passwd, such as 'example.com', for example the first").is_empty());
    }

    #[test]
    fn choices_are_read_from_a_list() {
        for text in [
            "It must be one of: a, b or c. Try again.",
            "Valid modes are ['a', 'b', 'c']",
            "Expected: a | b | c",
        ] {
            assert_eq!(choices_in(text), ["a", "b", "c"], "{text}");
        }
    }
}
