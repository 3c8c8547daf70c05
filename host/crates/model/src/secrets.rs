//! Keeps secrets out of every recording and every output: those whose values are known, and those that
//! show what they are.

mod encoded;
mod known;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use known::{Matcher, is_plain_word};
use parking_lot::Mutex;
use serde_json::Value;

use super::credentials::{self, Author};
use super::json;

/// Shorter values, such as `1` or `on`, cannot be told from ordinary text.
const SHORTEST: usize = 4;
/// A tool's name must stay what the config and a baseline call it, unless it holds this much of a secret.
const IN_A_NAME: usize = 12;
/// Each makes the search for all of them larger. The rest are still masked where their names stand before them.
const MOST_OF_A_FILE: usize = 100;
const TELLING_NAMES: [&str; 11] =
    ["KEY", "TOKEN", "SECRET", "PASS", "PW", "AUTH", "CRED", "PIN", "COOKIE", "SESSION", "SIG"];

#[derive(Debug, Default)]
pub struct Secrets(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    /// Each known value, with the token that is shown in its place.
    values: Vec<(String, String)>,
    /// Made on first use after a value was added.
    matcher: Option<Arc<Matcher>>,
    /// Those that were found in a text, each with its number. Two must not read alike, or a reply that
    /// differs in one would seem to hold still.
    found: HashMap<String, usize>,
    /// What only looks like one, since a suite made it up. In lower case, as a server may store it so, or cut.
    made_up: HashSet<String>,
}

/// A stretch of a text, with the token for it.
type Masked = (Range<usize>, String);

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
        let mut state = self.0.lock();
        if state.values.iter().all(|(other, _)| other != value) {
            let tokens =
                (1..).map(|nth| if nth == 1 { format!("${{{name}}}") } else { format!("${{{name}#{nth}}}") });
            let token = tokens.into_iter().find(|token| state.values.iter().all(|(_, other)| other != token));
            state.values.push((value.into(), token.unwrap_or_default()));
            state.matcher = None;
        }
    }

    /// Adds the credentials that are written out in a command line or a URL.
    pub fn add_those_in(&self, text: &str) {
        for span in credentials::find(text, Author::User) {
            self.add("secret", &text[span.clone()]);
            self.add("secret", &percent_encoding::percent_decode_str(&text[span]).decode_utf8_lossy());
        }
    }

    /// For a variable or a flag that nobody chose to hand to hookproof. Only a credential is added.
    pub fn add_setting(&self, name: &str, value: &str) {
        if credentials::files::is_a_secret_setting(name, value) {
            self.add(
                Some(name.trim_start_matches('-')).filter(|name| !name.is_empty()).unwrap_or("secret"),
                value,
            );
        } else if credentials::may_hold_one(value) {
            self.add_those_in(value);
        }
    }

    /// `text` is that of a file that holds credentials.
    pub fn add_file(&self, path: &Path, text: &str) {
        if text.len() as u64 <= credentials::files::LARGEST {
            let found = credentials::files::credentials_in(path, text);
            found.iter().take(MOST_OF_A_FILE).for_each(|(name, value)| self.add(name, value));
        }
    }

    pub fn add_arguments(&self, args: &[String]) {
        let mut flag = "";
        for word in args {
            match word.split_once('=').filter(|(name, _)| !name.contains([' ', '/'])) {
                Some((name, value)) if !value.is_empty() => self.add_setting(name, value),
                _ => self.add_setting(flag, word),
            }
            flag = if word.starts_with("--") && !word.contains('=') { word } else { "" };
        }
    }

    /// Leaves the credentials in a made-up text as they are, unless they are known ones.
    pub fn exempt_those_in(&self, text: &str) {
        let spans = credentials::find(text, Author::Server);
        self.0.lock().made_up.extend(spans.into_iter().map(|span| text[span].to_lowercase()));
    }

    /// Whether a variable's name says that it holds a secret.
    pub fn is_telling(name: &str) -> bool {
        TELLING_NAMES.iter().any(|word| name.to_uppercase().contains(word))
    }

    /// Whether a text holds what may be a secret's token.
    pub fn holds_a_token(text: &str) -> bool {
        text.split_once("${").is_some_and(|(_, rest)| rest.contains('}'))
    }

    /// `None` if the text holds no secret. Text that is JSON stays JSON.
    pub fn masked_if_any(&self, text: &str) -> Option<String> {
        self.search().mask(text)
    }

    /// The same, for a value that may have been masked only because of its key.
    pub fn masked_as_before(&self, value: &str) -> Option<String> {
        let number = self.0.lock().found.get(value).copied();
        number.map(token_of).or_else(|| self.masked_if_any(value))
    }

    pub fn mask(&self, text: &mut String) {
        if let Some(masked) = self.masked_if_any(text) {
            *text = masked;
        }
    }

    pub fn masked(&self, text: &str) -> String {
        self.masked_if_any(text).unwrap_or_else(|| text.into())
    }

    /// With a star for each byte of a secret, so that a mark in the text keeps its place.
    pub fn starred(&self, text: &str) -> String {
        credentials::with_stars(text, self.search().spans(text).into_iter().map(|(span, _)| span))
    }

    pub fn masked_name(&self, name: &str) -> String {
        let holds_much = self.search().spans(name).iter().any(|(span, _)| span.len() >= IN_A_NAME);
        if holds_much { self.masked(name) } else { name.into() }
    }

    /// Masks keys, strings and numbers.
    pub fn mask_value(&self, value: &mut Value) {
        if let Some(masked) = self.masked_value_if_any(value) {
            *value = masked;
        }
    }

    pub fn masked_value_if_any(&self, value: &Value) -> Option<Value> {
        let (search, text) = (self.search(), value.to_string());
        let masked = search.may_match(&text).then(|| search.mask_json(&text))??;
        Some(json::parse(&masked).unwrap_or_default())
    }

    fn search(&self) -> Search<'_> {
        let State { values, matcher, .. } = &mut *self.0.lock();
        Search { secrets: self, known: matcher.get_or_insert_with(|| Arc::new(Matcher::new(values))).clone() }
    }

    /// `None` for one that was made up.
    fn token_for(&self, found: &str) -> Option<String> {
        let mut state = self.0.lock();
        let in_lower_case = found.to_lowercase();
        if state.made_up.iter().any(|made_up| made_up.starts_with(&in_lower_case)) {
            return None;
        }
        let next = state.found.len() + 1;
        Some(token_of(*state.found.entry(found.into()).or_insert(next)))
    }
}

fn token_of(number: usize) -> String {
    format!("${{masked#{number}}}")
}

struct Search<'a> {
    secrets: &'a Secrets,
    known: Arc<Matcher>,
}

impl Search<'_> {
    /// A known value keeps its own token, whatever its shape.
    fn plain_spans(&self, text: &str) -> Vec<Masked> {
        let known = self.known.spans(text);
        let is_known = |span: &Range<usize>| {
            let last_before = known.partition_point(|(known, _)| known.start <= span.start).checked_sub(1);
            last_before.is_some_and(|at| known[at].0.end >= span.end)
        };
        let found = credentials::find(text, Author::Server).into_iter().filter(|span| !is_known(span));
        let mut spans = Vec::from_iter(
            found.filter_map(|span| Some((span.clone(), self.secrets.token_for(&text[span])?))),
        );
        spans.extend(known.into_iter().map(|(span, token)| (span, token.to_owned())));
        spans
    }

    /// In order. Those that overlap are one, under the first's token.
    fn spans(&self, text: &str) -> Vec<Masked> {
        let mut spans = self.plain_spans(text);
        for part in encoded::parts_of(text) {
            spans.extend(
                self.plain_spans(&part.text)
                    .into_iter()
                    .map(|(span, token)| (part.encoded_span(span), token)),
            );
        }
        spans.sort_by_key(|(span, _)| span.start);
        spans.dedup_by(|(later, _), (earlier, _)| {
            let overlaps = later.start < earlier.end;
            earlier.end = if overlaps { earlier.end.max(later.end) } else { earlier.end };
            overlaps
        });
        spans
    }

    fn may_match(&self, text: &str) -> bool {
        self.known.is_match(text)
            || credentials::may_hold_one(text)
            || ["\\u", "\\/"].iter().any(|escape| text.contains(escape))
            || encoded::parts_of(text).next().is_some()
    }

    fn mask(&self, text: &str) -> Option<String> {
        if !self.may_match(text) {
            None
        } else if text.trim_start().starts_with(['{', '[', '"'])
            && json::parse::<serde::de::IgnoredAny>(text).is_ok()
        {
            self.mask_json(text)
        } else {
            replaced(text, self.spans(text).into_iter())
        }
    }

    /// Looks at each string as it reads without its escapes. A number that is masked becomes a string.
    fn mask_json(&self, text: &str) -> Option<String> {
        let mut last = 0..0;
        let masked = json::scalars(text).filter_map(|span| {
            let before = std::mem::replace(&mut last, span.clone());
            let (name, between) =
                (text[before.clone()].trim_matches('"'), text[before.end..span.start].trim());
            let is_named = between == ":" || (between == "," && name.starts_with("--"));
            let name = Some(name).filter(|name| is_named && credentials::may_hold_one(name));
            let masked = self.mask_scalar(name, &text[span.clone()])?;
            Some((span, Value::from(masked).to_string()))
        });
        replaced(text, masked)
    }

    fn mask_scalar(&self, name: Option<&str>, scalar: &str) -> Option<String> {
        if name.is_none() && !self.may_match(scalar) {
            return None;
        }
        let Ok(value) = serde_json::from_str::<String>(scalar) else {
            return self.mask(scalar.trim_matches('"'));
        };
        let is_named_as_one = name.is_some_and(|name| credentials::is_one(name, &value, Author::Server));
        let is_made_up = || !credentials::find(&value, Author::Server).is_empty();
        self.mask(&value)
            .or_else(|| if is_named_as_one && !is_made_up() { self.secrets.token_for(&value) } else { None })
    }
}

/// `None` if there is nothing to replace.
fn replaced(text: &str, replacements: impl Iterator<Item = Masked>) -> Option<String> {
    let (mut result, mut copied) = (String::new(), 0);
    for (span, replacement) in replacements {
        result.extend([&text[copied..span.start], &replacement]);
        copied = span.end;
    }
    (copied > 0).then(|| result + &text[copied..])
}
