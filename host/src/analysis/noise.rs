//! Learns which fields move while nothing is called.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::diff;
use crate::model::Change;
use crate::model::json::pointer_to;
use crate::model::recording::{NoiseMask, SnapshotSet};

/// How many idle intervals a field must move in. After one alone it may be a tool's late write,
/// and masking that would pass the tool.
const INTERVALS: u8 = 2;

/// In how many idle intervals each field moved.
#[derive(Clone, Default)]
pub struct Noise(HashMap<NoiseMask, u8>);

impl Noise {
    /// Takes in what moved in one idle interval.
    pub fn learn<'a>(&mut self, changes: impl IntoIterator<Item = &'a Change>) {
        for mask in changes.into_iter().map(Self::mask_of).collect::<HashSet<_>>() {
            let count = self.0.entry(mask).or_default();
            *count = INTERVALS.min(*count + 1);
        }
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
        !self.0.is_empty() && self.has(&Self::mask_of(change))
    }

    /// Whether nothing but noise moved.
    pub fn explains(&self, set: &SnapshotSet) -> bool {
        set.parts.iter().flat_map(diff::changes).all(|change| self.covers(&change))
    }

    fn has(&self, mask: &NoiseMask) -> bool {
        self.0.get(mask).is_some_and(|count| *count >= INTERVALS)
    }

    /// Whether no field of an entry holds still.
    pub fn covers_entry(&self, source: &str, key: &str, value: &str) -> bool {
        let is_masked = |place: &str| {
            [place.into(), without_numbers(place)]
                .map(|place| (source.into(), place))
                .iter()
                .any(|mask| self.has(mask))
        };
        let parts = serde_json::from_str(value).unwrap_or_else(|_| Value::from(value));
        is_masked(key) || all_parts(&parts, "", &|inside| is_masked(&format!("{key}#{inside}")))
    }

    /// A field that changes in place is masked alone. One that comes or goes stands for its numbered
    /// siblings too: the next line, row or `tick-17.json`.
    pub fn mask_of(change: &Change) -> NoiseMask {
        let is_in_place = change.before.is_some() && change.after.is_some();
        (
            change.source.clone(),
            if is_in_place { change.place.clone() } else { without_numbers(&change.place) },
        )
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

fn without_numbers(place: &str) -> String {
    let words = place.split(|character: char| !character.is_alphanumeric());
    let words = words
        .map(|word| if word.contains(|character: char| character.is_ascii_digit()) { "*" } else { word });
    words.fold(String::from("+"), |mask, word| mask + " " + word)
}
