//! Finds the numbers in the state that each call moves by the same step. Losing such a write changes no size.

use hookproof_guest::host::state::{Change, Observation};

use crate::CALLS;

pub struct Counter {
    pub source: String,
    pub place: String,
    step: i64,
    /// After all the calls, made one by one.
    pub end: i64,
}

fn number(text: Option<&str>) -> Option<i64> {
    text?.trim_matches('"').trim_end_matches("\\n").trim().parse().ok()
}

fn changes(observation: &Observation) -> impl Iterator<Item = &Change> {
    observation.effects.iter().flat_map(|effect| &effect.changes).filter(|change| !change.bookkeeping)
}

fn value_in(observation: &Observation, source: &str, place: &str) -> Option<i64> {
    number(
        changes(observation)
            .find(|change| change.source == source && change.place == place)?
            .after
            .as_deref(),
    )
}

impl Counter {
    /// From the state after one call, after half of them, and after all.
    pub fn all_in([one, half, all]: [&Observation; 3]) -> Vec<Self> {
        let half_of_the_calls = CALLS as i64 / 2;
        let counter = |change: &Change| {
            let (source, place, end) = (&change.source, &change.place, number(change.after.as_deref())?);
            // If the first call made the record, the field's own changes start from that call's value.
            let first = value_in(one, source, place).or(number(change.before.as_deref()))?;
            let middle = value_in(half, source, place)?;
            let step = end.checked_sub(middle)? / half_of_the_calls;
            let is_steady = step != 0
                && end - middle == step * half_of_the_calls
                && middle.checked_sub(first) == Some(step * (half_of_the_calls - 1));
            is_steady.then(|| Self { source: source.clone(), place: place.clone(), step, end })
        };
        changes(all).take(50).filter_map(counter).collect()
    }

    /// Its value, and how many steps that lacks, if it lacks any.
    pub fn shortfall_in(&self, observation: &Observation) -> Option<(i64, i64)> {
        let after_one_call = self.end - self.step * (CALLS as i64 - 1);
        let value = value_in(observation, &self.source, &self.place).unwrap_or(after_one_call);
        let lost = self.end.checked_sub(value)? / self.step;
        (1..CALLS as i64).contains(&lost).then_some((value, lost))
    }
}
