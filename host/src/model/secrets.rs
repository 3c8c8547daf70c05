//! Keeps the values of headers and environment variables out of every recording and every output.

use std::ops::Range;
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use parking_lot::Mutex;
use serde_json::Value;

use super::json;

/// Shorter values, such as `1` or `on`, cannot be told from ordinary text.
const SHORTEST: usize = 4;
/// This many characters in a row give a secret away, wherever they are.
const PART: usize = 8;
/// A tool's name must stay what the config and a baseline call it, unless it holds this much of a secret.
const IN_A_NAME: usize = 12;
const TELLING_NAMES: [&str; 11] =
    ["KEY", "TOKEN", "SECRET", "PASS", "PW", "AUTH", "CRED", "PIN", "COOKIE", "SESSION", "SIG"];
/// Verdicts hang on these keys. A value such as `MODE=readOnly` is a part of one, and no secret.
const PROTOCOL_WORDS: &str = "annotations readOnlyHint destructiveHint openWorldHint nondeterministic cacheable \
    description inputSchema outputSchema properties required structuredContent content isError hookSpecificOutput \
    hookEventName permissionDecisionReason additionalContext";

#[derive(Debug, Default)]
pub struct Secrets(Mutex<Known>);

#[derive(Debug, Default)]
struct Known {
    /// Each value with the token that is shown in its place.
    values: Vec<(String, String)>,
    /// Made on first use after a value was added.
    matcher: Option<Arc<Matcher>>,
}

#[derive(Debug)]
struct Matcher {
    automaton: Option<AhoCorasick>,
    /// For each pattern, its token. `None` for a token itself, which is left alone.
    tokens: Vec<Option<String>>,
    patterns: Vec<String>,
}

impl Secrets {
    /// From now on, `value` is shown as `${name}`. A setting such as `LEVEL=info` or `PORT=8080` is
    /// no secret: masking it would change what a reply means.
    pub fn add(&self, name: &str, value: &str) {
        let value = value.trim();
        let is_word = value.len() <= 10 && is_plain_word(value);
        let is_small_number = value.len() <= 5 && value.bytes().all(|byte| byte.is_ascii_digit());
        let is_setting = (is_word || is_small_number) && !Self::is_telling(name);
        if value.len() < SHORTEST || is_setting || ["true", "false", "null"].contains(&value) {
            return;
        }
        let mut known = self.0.lock();
        if known.values.iter().all(|(other, _)| other != value) {
            let tokens =
                (1..).map(|nth| if nth == 1 { format!("${{{name}}}") } else { format!("${{{name}#{nth}}}") });
            let token = tokens.into_iter().find(|token| known.values.iter().all(|(_, other)| other != token));
            known.values.push((value.into(), token.unwrap_or_default()));
            known.matcher = None;
        }
    }

    /// Adds the credentials that are written out in a command line or a URL.
    pub fn add_those_in(&self, text: &str) {
        super::credentials::find(text).into_iter().for_each(|span| self.add("secret", &text[span]));
    }

    /// Whether a variable's name says that it holds a secret.
    pub fn is_telling(name: &str) -> bool {
        TELLING_NAMES.iter().any(|word| name.to_uppercase().contains(word))
    }

    pub fn is_empty(&self) -> bool {
        self.0.lock().values.is_empty()
    }

    /// Whether a text holds what may be a secret's token.
    pub fn holds_a_token(text: &str) -> bool {
        text.split_once("${").is_some_and(|(_, rest)| rest.contains('}'))
    }

    fn matcher(&self) -> Option<Arc<Matcher>> {
        let known = &mut *self.0.lock();
        (!known.values.is_empty())
            .then(|| known.matcher.get_or_insert_with(|| Arc::new(Matcher::new(&known.values))).clone())
    }

    /// `None` if the text holds no secret. Text that is JSON stays JSON.
    pub fn masked_if_any(&self, text: &str) -> Option<String> {
        self.matcher()?.mask(text)
    }

    pub fn mask(&self, text: &mut String) {
        if let Some(masked) = self.masked_if_any(text) {
            *text = masked;
        }
    }

    pub fn masked(&self, text: &str) -> String {
        self.masked_if_any(text).unwrap_or_else(|| text.into())
    }

    pub fn masked_name(&self, name: &str) -> String {
        let spans =
            self.matcher().map(|matcher| matcher.spans(name).iter().any(|(span, _)| span.len() >= IN_A_NAME));
        if spans == Some(true) { self.masked(name) } else { name.into() }
    }

    /// Masks keys, strings and numbers.
    pub fn mask_value(&self, value: &mut Value) {
        if let Some(masked) = self.matcher().and_then(|matcher| matcher.mask_json(&value.to_string())) {
            *value = json::parse(&masked).unwrap_or_default();
        }
    }
}

fn is_plain_word(text: &str) -> bool {
    let all = |text: &str, test: fn(&u8) -> bool| text.bytes().all(|byte| test(&byte));
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && (all(&text[1..], u8::is_ascii_lowercase) || all(text, u8::is_ascii_uppercase))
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
    fn new(values: &[(String, String)]) -> Self {
        let of_value = |(value, token): &(String, String)| {
            let forms = forms_of(value).into_iter().map(|form| (form, Some(token.clone())));
            forms.chain([(token.clone(), None)]).collect::<Vec<_>>()
        };
        let (patterns, tokens): (Vec<_>, _) = values.iter().flat_map(of_value).unzip();
        Self { automaton: AhoCorasick::new(&patterns).ok(), tokens, patterns }
    }

    /// The stretches to replace, in order. Overlapping matches are one, under the longest's token.
    fn spans(&self, text: &str) -> Vec<(Range<usize>, &str)> {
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

    fn may_match(&self, text: &str) -> bool {
        self.automaton.as_ref().is_none_or(|automaton| automaton.is_match(text))
            || text.contains("\\u")
            || text.contains("\\/")
    }

    fn mask(&self, text: &str) -> Option<String> {
        if !self.may_match(text) {
            None
        } else if text.trim_start().starts_with(['{', '[', '"'])
            && json::parse::<serde::de::IgnoredAny>(text).is_ok()
        {
            self.mask_json(text)
        } else {
            replaced(text, self.spans(text).into_iter().map(|(span, token)| (span, token.to_owned())))
        }
    }

    /// Looks at each string as it reads without its escapes. A number that is masked becomes a string.
    fn mask_json(&self, text: &str) -> Option<String> {
        let masked =
            json::scalars(text).filter(|span| self.may_match(&text[span.clone()])).filter_map(|span| {
                let scalar = &text[span.clone()];
                let decoded = serde_json::from_str::<String>(scalar);
                Some((
                    span,
                    Value::from(self.mask(decoded.as_deref().unwrap_or(scalar.trim_matches('"')))?)
                        .to_string(),
                ))
            });
        replaced(text, masked)
    }
}

/// `None` if there is nothing to replace.
fn replaced(text: &str, replacements: impl Iterator<Item = (Range<usize>, String)>) -> Option<String> {
    let (mut result, mut copied) = (String::new(), 0);
    for (span, replacement) in replacements {
        result.extend([&text[copied..span.start], &replacement]);
        copied = span.end;
    }
    (copied > 0).then(|| result + &text[copied..])
}

#[cfg(test)]
mod tests;
