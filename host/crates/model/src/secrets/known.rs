//! Finds the secrets whose values are known, in the forms in which a server may echo them.

use std::ops::Range;

use aho_corasick::AhoCorasick;
use serde_json::Value;

use super::{SHORTEST, encoded};
use crate::json;

/// This many characters in a row give a secret away, wherever they are.
const PART: usize = 8;
/// Verdicts hang on these keys. A value such as `MODE=readOnly` is a part of one, and no secret.
const PROTOCOL_WORDS: &str = "annotations readOnlyHint destructiveHint openWorldHint nondeterministic cacheable \
    description inputSchema outputSchema properties required structuredContent content isError hookSpecificOutput \
    hookEventName permissionDecisionReason additionalContext";

#[derive(Debug)]
pub struct Matcher {
    automaton: Option<AhoCorasick>,
    /// For each pattern, its token. `None` for a token itself, which is left alone.
    tokens: Vec<Option<String>>,
    patterns: Vec<String>,
}

pub fn is_plain_word(text: &str) -> bool {
    let all = |text: &str, test: fn(&u8) -> bool| text.bytes().all(|byte| test(&byte));
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && (all(&text[1..], u8::is_ascii_lowercase) || all(text, u8::is_ascii_uppercase))
}

/// As Python's `json.dumps` writes it.
fn in_ascii(text: &str) -> String {
    let written = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    text.encode_utf16().map(written).collect()
}

/// The forms in which a server may echo a value, or a part of it.
fn forms_of(value: &str) -> Vec<String> {
    let escaped =
        |text: &str| Value::from(text).to_string()[1..].strip_suffix('"').unwrap_or_default().to_owned();
    let is_scheme = |scheme: &str| ["bearer", "basic", "token"].contains(&scheme.to_lowercase().as_str());
    let bare = value.split_once(' ').filter(|(scheme, _)| is_scheme(scheme)).map(|(_, token)| token.trim());
    let url = url::Url::parse(value).ok();
    let password = url.as_ref().and_then(|url| url.password());
    let lines = value.lines().map(str::trim).filter(|line| line.len() >= PART && !line.starts_with("-----"));

    let mut forms = Vec::new();
    for whole in [value].into_iter().chain(bare).chain(password).chain(lines) {
        let in_a_url = url::form_urlencoded::byte_serialize(whole.as_bytes()).collect();
        let in_a_pointer = json::pointer_to("", whole).split_off(1);
        forms.extend([whole.into(), escaped(whole), escaped(&escaped(whole)), in_a_url, in_a_pointer]);
        forms.extend([in_ascii(&escaped(whole)), escaped(&in_ascii(&escaped(whole)))]);
        forms.extend(encoded::in_base64(whole));
    }
    // Other paths share their folders with a path, and other URLs their host with a URL.
    let is_place = std::path::Path::new(value).is_absolute() || url.as_ref().is_some_and(url::Url::has_host);
    let random = if is_place { password.unwrap_or_default() } else { value };
    for run in
        random.split(|character: char| !character.is_ascii_alphanumeric()).filter(|run| !is_plain_word(run))
    {
        forms.extend((PART..=run.len()).map(|end| run[end - PART..end].to_owned()));
    }
    forms.retain(|form| form.len() >= SHORTEST && !PROTOCOL_WORDS.contains(form));
    forms.sort();
    forms.dedup();
    forms
}

impl Matcher {
    pub fn new(values: &[(String, String)]) -> Self {
        let of_value = |(value, token): &(String, String)| {
            let forms = forms_of(value).into_iter().map(|form| (form, Some(token.clone())));
            forms.chain([(token.clone(), None)]).collect::<Vec<_>>()
        };
        let (patterns, tokens): (Vec<_>, _) = values.iter().flat_map(of_value).unzip();
        Self { automaton: AhoCorasick::new(&patterns).ok(), tokens, patterns }
    }

    /// The stretches to replace, in order. Overlapping matches are one, under the longest's token.
    pub fn spans(&self, text: &str) -> Vec<(Range<usize>, &str)> {
        // Too many secrets to search for: nothing may be shown.
        let Some(automaton) = &self.automaton else { return vec![(0..text.len(), "${…}")] };
        let mut found: Vec<_> = automaton.find_overlapping_iter(text).collect();
        found.sort_by_key(|found| (found.start(), std::cmp::Reverse(found.end())));
        let (mut spans, mut token_end): (Vec<(Range<usize>, &str, usize)>, _) = (Vec::new(), 0);
        for found in found {
            let Some(token) = &self.tokens[found.pattern()] else {
                token_end = found.end();
                continue;
            };
            let pattern = &self.patterns[found.pattern()];
            let could_be_chance = pattern.len() < 6 || (pattern.len() < PART && is_plain_word(pattern));
            let inside_word = text[..found.start()].ends_with(char::is_alphanumeric)
                || text[found.end()..].starts_with(char::is_alphanumeric);
            match spans.last_mut() {
                _ if found.end() <= token_end || (could_be_chance && inside_word) => {}
                Some((span, its_token, longest)) if found.start() < span.end => {
                    span.end = span.end.max(found.end());
                    if found.len() > *longest {
                        (*its_token, *longest) = (token, found.len());
                    }
                }
                _ => spans.push((found.range(), token, found.len())),
            }
        }
        spans.into_iter().map(|(span, token, _)| (span, token)).collect()
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.automaton.as_ref().is_none_or(|automaton| automaton.is_match(text))
    }
}
