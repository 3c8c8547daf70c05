//! Learns which fields move while nothing is called.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::Field;
use crate::model::Picture;
use crate::model::json::pointer_to;

/// How many idle spells a field must move in. After one alone it may be a tool's late write,
/// and masking that would pass the tool.
const SPELLS: u8 = 2;

/// For each source, in how many idle spells each field moved.
#[derive(Default)]
pub struct Noise(HashMap<String, HashMap<String, u8>>);

impl Noise {
    /// Takes in what moved in one idle spell. Returns whether any of it is still unexplained.
    pub fn learn<'a>(&mut self, source: &str, fields: impl IntoIterator<Item = &'a Field>) -> bool {
        let moved: HashSet<String> = fields.into_iter().map(mask_of).collect();
        let spells = self.0.entry(source.into()).or_default();
        let mut unexplained = false;
        for mask in moved {
            let count = spells.entry(mask).or_default();
            *count = SPELLS.min(*count + 1);
            unexplained |= *count < SPELLS;
        }
        unexplained
    }

    /// Between tools, so that two late writes of different tools do not add up to noise.
    pub fn forget_the_unconfirmed(&mut self) {
        self.0.values_mut().for_each(|spells| spells.retain(|_, count| *count >= SPELLS));
    }

    pub fn covers(&self, source: &str, field: &Field) -> bool {
        self.is_noise(source, &mask_of(field))
    }

    fn is_noise(&self, source: &str, mask: &str) -> bool {
        self.0.get(source).and_then(|spells| spells.get(mask)).is_some_and(|count| *count >= SPELLS)
    }

    /// Whether no field of the picture holds still, so that it can show nothing.
    pub fn drowns(&self, source: &str, picture: &Picture) -> bool {
        let is_masked =
            |place: &str| self.is_noise(source, place) || self.is_noise(source, &without_numbers(place));
        let entry_is_masked = |(key, value): (&String, &String)| {
            let parts = serde_json::from_str(value).unwrap_or_else(|_| Value::from(value.as_str()));
            is_masked(key) || all_parts(&parts, "", &|inside| is_masked(&format!("{key}#{inside}")))
        };
        !picture.is_empty() && picture.iter().all(entry_is_masked)
    }
}

fn all_parts(value: &Value, inside: &str, is_masked: &dyn Fn(&str) -> bool) -> bool {
    match value {
        Value::Object(members) if !members.is_empty() => {
            members.iter().all(|(key, member)| all_parts(member, &pointer_to(inside, key), is_masked))
        }
        Value::Array(items) if !items.is_empty() => items
            .iter()
            .enumerate()
            .all(|(index, item)| all_parts(item, &pointer_to(inside, index), is_masked)),
        Value::String(text) if inside.is_empty() && text.contains('\n') => {
            (1..=text.lines().count()).all(|line| is_masked(&format!("L{line}")))
        }
        _ => is_masked(inside),
    }
}

/// A field that changes in place is masked alone. One that comes or goes stands for its numbered
/// siblings too: the next line, row or `tick-17.json`.
fn mask_of(field: &Field) -> String {
    if field.before.is_some() && field.after.is_some() {
        field.place.clone()
    } else {
        without_numbers(&field.place)
    }
}

fn without_numbers(place: &str) -> String {
    let words = place.split(|character: char| !character.is_alphanumeric());
    let words = words
        .map(|word| if word.contains(|character: char| character.is_ascii_digit()) { "*" } else { word });
    words.fold(String::from("+"), |mask, word| mask + " " + word)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn added(place: &str) -> Field {
        Field {
            key: place.into(),
            place: place.into(),
            before: None,
            after: Some("1".into()),
            added_bytes: 1,
        }
    }

    #[test]
    fn one_idle_move_is_not_yet_noise() {
        let mut noise = Noise::default();
        assert!(noise.learn("files", &[added("/d/tick-1.json")]));
        assert!(!noise.covers("files", &added("/d/tick-2.json")));
        assert!(!noise.learn("files", &[added("/d/tick-2.json")]));
        assert!(noise.covers("files", &added("/d/tick-3.json")));
        assert!(!noise.covers("files", &added("/d/seen.json")));
    }
}
