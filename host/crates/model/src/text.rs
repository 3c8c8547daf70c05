//! Small helpers for text that people read.

use std::borrow::Cow;

/// Escapes what a terminal or a parser would act on: control characters, line breaks, and the
/// marks that reorder or hide text.
pub fn printable(text: &str) -> Cow<'_, str> {
    let acts = |character: char| {
        character.is_control()
            || matches!(character, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
    };
    if !text.contains(acts) {
        return text.into();
    }
    let mut shown = String::new();
    for character in text.chars() {
        if acts(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown.into()
}

/// Keeps a CI runner from obeying the text: GitHub's takes a line that starts with `::` for a command,
/// and several take `##[`, `##vso[` or `##teamcity[` for one anywhere. `escape` writes a `:` or a `#` in another way.
pub fn inert(text: impl Into<String>, escape: impl Fn(char) -> String) -> String {
    let text = text.into();
    if !text.contains("::") && !text.contains("##") {
        return text;
    }
    let defused = |line: &str| {
        let is_command = line.contains("::")
            && anstream::adapter::strip_str(line).to_string().trim_start().starts_with("::");
        if is_command { line.replacen(':', &escape(':'), 1) } else { line.into() }
    };
    let lines: String = text.split_inclusive('\n').map(defused).collect();
    ["[", "vso[", "teamcity["]
        .iter()
        .fold(lines, |text, rest| text.replace(&format!("##{rest}"), &format!("#{}{rest}", escape('#'))))
}

/// For a terminal, where only a visible change can do that.
pub fn with_backslash(character: char) -> String {
    format!("\\{character}")
}

/// At most `length` characters, with a mark where the rest was.
pub fn clip(text: &str, length: usize) -> Cow<'_, str> {
    match text.char_indices().nth(length.saturating_sub(1)) {
        Some((end, _)) if text[end..].chars().nth(1).is_some() => format!("{}…", &text[..end]).into(),
        _ => text.into(),
    }
}

/// The words of a name such as `getUserID` or `list-notes`, in lower case.
pub fn words_of(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut after_lower = false;
    for character in name.chars() {
        if !character.is_alphanumeric() || (after_lower && character.is_uppercase()) {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| character.is_alphanumeric()) {
            word.extend(character.to_lowercase());
        }
        after_lower = character.is_lowercase();
    }
    words.retain(|word| !word.is_empty());
    words
}

/// The candidate within two edits of `word`, letter case aside.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let near_in_length = candidates.into_iter().filter(|candidate| candidate.len().abs_diff(word.len()) <= 8);
    let distances = near_in_length
        .map(|candidate| (strsim::damerau_levenshtein(&word, &candidate.to_lowercase()), candidate));
    distances
        .filter(|(distance, _)| *distance <= 2)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// The next step after an unknown name: the one that was meant, else the choices.
pub fn suggest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let candidates: Vec<&str> = candidates.into_iter().collect();
    match nearest(word, candidates.iter().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None if candidates.is_empty() => "there are none to choose from".into(),
        None => format!("choose from {}", list(&candidates, 15)),
    }
}

/// Joins up to `most` items, and counts the rest.
pub fn list(items: &[impl AsRef<str>], most: usize) -> String {
    let shown = items.iter().take(most).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if items.len() > most { format!("{shown} and {} more", items.len() - most) } else { shown }
}

/// Such as "0.4 ms", "120 ms" or "1.5 s".
pub fn duration(ms: f64) -> String {
    match ms {
        ..9.95 => format!("{ms:.1} ms"),
        ..999.5 => format!("{ms:.0} ms"),
        _ => format!("{} s", format!("{:.1}", ms / 1000.0).trim_end_matches(".0")),
    }
}

/// Such as "12,500".
pub fn grouped(number: usize) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// Such as "1 tool" or "3 tools".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_split_into_words() {
        assert_eq!(words_of("deleteAll_HTTP-items.v2"), ["delete", "all", "http", "items", "v2"]);
    }

    #[test]
    fn a_runners_commands_are_defused_and_other_text_is_not() {
        let text = "a::b\n  \x1b[1m::error::x\nsee ##vso[task]";
        assert_eq!(inert(text, with_backslash), "a::b\n  \x1b[1m\\::error::x\nsee #\\#vso[task]");
    }

    #[test]
    fn clipping_counts_characters() {
        assert_eq!([clip("señor", 5), clip("señora", 5)], ["señor", "seño…"]);
    }

    #[test]
    fn escapes_and_direction_marks_are_escaped() {
        assert_eq!(printable("a\x1b[2J\n\u{202e}é"), "a\\u{1b}[2J\\n\\u{202e}é");
    }
}
