//! Keeps the values of headers and environment variables out of every output.

use std::sync::{PoisonError, RwLock};

use serde_json::Value;

/// Shorter values, such as `1` or `on`, cannot be told from ordinary text.
const SHORTEST: usize = 4;
/// From this length on, a value is masked even inside a longer word.
const DISTINCTIVE: usize = 8;

/// Each value with its mask, longest first.
#[derive(Debug, Default)]
pub struct Secrets(RwLock<Vec<(String, String)>>);

impl Secrets {
    /// From now on, `value` is shown as `${name}`.
    pub fn add(&self, name: &str, value: &str) {
        // A server may echo a token without its scheme, or inside JSON or a URL.
        let token = value
            .split_once(' ')
            .filter(|(scheme, _)| ["bearer", "basic", "token"].contains(&scheme.to_lowercase().as_str()));
        let mut known = self.0.write().unwrap_or_else(PoisonError::into_inner);
        for plain in [Some(value), token.map(|(_, token)| token)].into_iter().flatten().map(str::trim) {
            if plain.len() < SHORTEST || ["true", "false", "null"].contains(&plain) {
                continue;
            }
            let quoted = Value::from(plain).to_string();
            let encoded = url::form_urlencoded::byte_serialize(plain.as_bytes()).collect();
            for spelling in [plain.to_owned(), quoted[1..quoted.len() - 1].to_owned(), encoded] {
                if known.iter().all(|(other, _)| *other != spelling) {
                    known.push((spelling, format!("${{{name}}}")));
                }
            }
        }
        known.sort_by_key(|(secret, _)| std::cmp::Reverse(secret.len()));
    }

    pub fn mask(&self, text: &mut String) {
        for (secret, mask) in self.0.read().unwrap_or_else(PoisonError::into_inner).iter() {
            let mut masked = String::new();
            let mut copied = 0;
            for (at, _) in text.match_indices(secret.as_str()) {
                let end = at + secret.len();
                let inside_word = text[..at].ends_with(char::is_alphanumeric)
                    || text[end..].starts_with(char::is_alphanumeric);
                if secret.len() >= DISTINCTIVE || !inside_word {
                    masked.extend([&text[copied..at], mask]);
                    copied = end;
                }
            }
            if copied > 0 {
                *text = masked + &text[copied..];
            }
        }
    }

    pub fn masked(&self, text: &str) -> String {
        let mut text = text.to_owned();
        self.mask(&mut text);
        text
    }

    /// A tool's name must stay what the config and a baseline call it, even if a variable holds a
    /// word of it. So it is masked only where it holds something as long as a token.
    pub fn masked_name(&self, name: &str) -> String {
        let holds_token = self
            .0
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .iter()
            .any(|(secret, _)| secret.len() >= 12 && name.contains(secret));
        if holds_token { self.masked(name) } else { name.into() }
    }

    /// Masks keys, strings and numbers.
    pub fn mask_value(&self, value: &mut Value) {
        if self.0.read().unwrap_or_else(PoisonError::into_inner).is_empty() {
            return;
        }
        match value {
            Value::String(text) => self.mask(text),
            Value::Number(number) if !number.is_f64() && number.to_string().len() >= DISTINCTIVE => {
                let masked = self.masked(&number.to_string());
                if masked != number.to_string() {
                    *value = masked.into();
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask_value(item)),
            Value::Object(members) => {
                members.values_mut().for_each(|member| self.mask_value(member));
                *members = std::mem::take(members)
                    .into_iter()
                    .map(|(key, member)| (self.masked(&key), member))
                    .collect();
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_is_masked_however_it_is_echoed() {
        let secrets = Secrets::default();
        secrets.add("Authorization", "Bearer a\"b/c-12345");
        assert_eq!(
            secrets.masked(r#"Bearer a"b/c-12345, a\"b/c-12345, ?t=a%22b%2Fc-12345"#),
            "${Authorization}, ${Authorization}, ?t=${Authorization}"
        );
    }

    #[test]
    fn short_values_do_not_eat_ordinary_words() {
        let secrets = Secrets::default();
        secrets.add("DEBUG", "1");
        secrets.add("LEVEL", "info");
        assert_eq!(secrets.masked("call 1: information, info"), "call 1: information, ${LEVEL}");
    }
}
