//! Learns which fields move while nothing is called.

use std::collections::{BTreeSet, HashMap, HashSet};

use hookproof_model::Change;
use hookproof_model::json::pointer_to;
use hookproof_model::recording::{NoiseMask, SnapshotSet};
use serde_json::Value;

use super::diff;

/// How many idle intervals a field must move in. After one alone it may be a tool's late write,
/// and masking that would pass the tool.
const INTERVALS: u8 = 2;

/// Between the pattern of a place and that of its value.
const SEPARATOR: &str = " = ";

/// In how many idle intervals each field moved.
#[derive(Clone, Default)]
pub struct Noise(HashMap<NoiseMask, u8>);

impl Noise {
    /// Takes in what moved in one idle interval. `by_a_request` if no timer could have moved it.
    pub fn learn<'a>(&mut self, changes: impl IntoIterator<Item = &'a Change>, by_a_request: bool) {
        let mut masks: HashSet<NoiseMask> = HashSet::new();
        for change in changes {
            masks.extend(Self::masks_of(change));
            if by_a_request {
                masks.extend(change.before.is_none().then(|| record_of(change)));
            }
        }
        self.count(masks);
    }

    fn count(&mut self, masks: HashSet<NoiseMask>) {
        for mask in masks {
            let count = self.0.entry(mask).or_default();
            *count = INTERVALS.min(*count + 1);
        }
    }

    /// Takes in what moved for one call that the server refused.
    pub fn learn_records<'a>(&mut self, changes: impl Iterator<Item = &'a Change>) {
        self.count(changes.map(record_of).collect());
    }

    /// Whether any request, or any call, moves that place in that way, in whatever words.
    pub fn is_a_request_log(&self, change: &Change) -> bool {
        !self.0.is_empty() && self.has(&record_of(change))
    }

    pub fn confirm(&mut self, masks: impl IntoIterator<Item = NoiseMask>) {
        self.0.extend(masks.into_iter().map(|mask| (mask, INTERVALS)));
    }

    /// In order.
    pub fn confirmed(&self) -> Vec<NoiseMask> {
        let mut masks: Vec<_> =
            self.0.iter().filter(|(_, count)| **count >= INTERVALS).map(|(mask, _)| mask.clone()).collect();
        masks.sort();
        masks
    }

    pub fn covers(&self, change: &Change) -> bool {
        !self.0.is_empty() && Self::masks_of(change).iter().all(|mask| self.has(mask))
    }

    /// Whether nothing but noise moved.
    pub fn explains(&self, set: &SnapshotSet) -> bool {
        set.parts.iter().flat_map(diff::changes).all(|change| self.covers(change))
    }

    fn has(&self, mask: &NoiseMask) -> bool {
        self.0.get(mask).is_some_and(|count| *count >= INTERVALS)
    }

    /// Whether no field of an entry holds still.
    pub fn covers_entry(&self, source: &str, key: &str, value: &str) -> bool {
        let is_masked = |place: &str| {
            let pattern = without_numbers(place) + SEPARATOR;
            let mut masks = self.0.iter().filter(|(mask, count)| mask.0 == source && **count >= INTERVALS);
            masks.any(|((_, masked), _)| masked == place || masked.starts_with(&pattern))
        };
        let parts = serde_json::from_str(value).unwrap_or_else(|_| Value::from(value));
        is_masked(key) || all_parts(&parts, "", &|inside| is_masked(&format!("{key}#{inside}")))
    }

    /// A field that changes in place is masked alone. One that comes or goes stands for its numbered
    /// siblings with the same words: the next such line, row or `tick-17.json`, and no other.
    pub fn masks_of(change: &Change) -> Vec<NoiseMask> {
        let Some(value) = change.before.as_ref().xor(change.after.as_ref()) else {
            return vec![(change.source.clone(), change.place.clone())];
        };
        let place = without_numbers(&change.place);
        let text = serde_json::from_str::<String>(value);
        let lines =
            text.as_ref().unwrap_or(value).trim().split('\n').map(without_numbers).collect::<BTreeSet<_>>();
        lines.into_iter().map(|words| (change.source.clone(), [&place, SEPARATOR, &words].concat())).collect()
    }
}

/// Stands for all that is added beside what the change adds, or else for each further change in its place.
pub fn record_of(change: &Change) -> NoiseMask {
    let place =
        if change.before.is_none() { without_numbers(&change.place) } else { format!("~ {}", change.place) };
    (change.source.clone(), place)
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

/// An id or a time becomes one `*`, however many parts it has.
fn without_numbers(text: &str) -> String {
    let is_number = |word: &str| {
        word.contains(|character: char| character.is_ascii_digit())
            || (word.len() >= 4 && word.bytes().all(|byte| byte.is_ascii_hexdigit()))
    };
    let words = text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
    let mut words: Vec<&str> = words.map(|word| if is_number(word) { "*" } else { word }).collect();
    words.dedup();
    format!("+ {}", words.join(" "))
}
