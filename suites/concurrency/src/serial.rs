//! What the calls do when they come one by one: the measure for all that overlap.

use hookproof_guest::host::experiments;
use hookproof_guest::host::state::{Gap, Observation};
use hookproof_guest::{Failure, Value, json};

use crate::counters::Counter;
use crate::{CALLS, vary};

/// How much was added to the state since the last reset.
#[derive(Clone, Copy, Default)]
pub struct Growth {
    pub bytes: i64,
    pub entries: i64,
}

impl Growth {
    pub fn of(observation: &Observation) -> Self {
        observation.effects.first().map_or_else(Self::default, |effect| Self {
            bytes: effect.added_bytes,
            entries: effect.added_entries,
        })
    }

    pub fn shown(self) -> Value {
        json!({ "bytes": self.bytes, "entries": self.entries })
    }
}

pub fn changes_data(observation: &Observation) -> bool {
    observation.effects.iter().flat_map(|effect| &effect.changes).any(|change| !change.bookkeeping)
}

pub struct Serial {
    pub arguments: Vec<String>,
    /// Two more sets like those.
    pub unused: Vec<String>,
    pub successes: usize,
    pub changed_data: bool,
    /// Whether the data shows anywhere but in the server's own word.
    pub has_a_store: bool,
    pub gap: Option<String>,
    after_one: Growth,
    halfway: Growth,
    pub total: Growth,
    pub counters: Vec<Counter>,
}

impl Serial {
    /// The state must have just been reset.
    pub fn run(input_schema: &Value) -> Result<Self, Failure> {
        let mut arguments = Vec::new();
        let mut successes = 0;
        // The last choice is the measured calls' own arguments, whatever comes of them.
        for choice in vary::choices(input_schema)? {
            arguments = choice;
            successes = usize::from(experiments::call_with(&arguments[0])?.is_usable());
            if successes > 0 {
                break;
            }
        }
        let unused = arguments.split_off(CALLS);
        let after_one = experiments::picture()?;
        let mut halfway = after_one.clone();
        for (index, next) in arguments.iter().enumerate().skip(1) {
            successes += usize::from(experiments::call_with(next)?.is_usable());
            if index + 1 == CALLS / 2 {
                halfway = experiments::picture()?;
            }
        }
        let end = experiments::picture()?;
        let is_servers_word = |source: &str| source.starts_with("tool ") || source.contains("resource");
        Ok(Self {
            arguments,
            unused,
            successes,
            changed_data: changes_data(&end),
            has_a_store: end
                .effects
                .iter()
                .flat_map(|effect| &effect.changes)
                .any(|change| !is_servers_word(&change.source)),
            gap: end.gaps.first().map(|(Gap::Unobserved(why) | Gap::ProbeFailed(why))| why.clone()),
            counters: Counter::all_in([&after_one, &halfway, &end]),
            after_one: Growth::of(&after_one),
            halfway: Growth::of(&halfway),
            total: Growth::of(&end),
        })
    }

    /// About how many writes `kept` lacks, if it lacks any.
    pub fn writes_missing_from(&self, kept: Growth) -> Option<i64> {
        self.writes_in(self.total, kept).filter(|lost| *lost > 0).map(|lost| lost.min(CALLS as i64))
    }

    /// About how many writes one state has over another. `None` if the state cannot be counted in writes.
    pub fn writes_in(&self, more: Growth, less: Growth) -> Option<i64> {
        let count = |measure: fn(Growth) -> i64| {
            let [one, half, all, more, less] =
                [self.after_one, self.halfway, self.total, more, less].map(measure);
            let (repeats, first_half) = (CALLS as i64 - 1, CALLS as i64 / 2 - 1);
            // It must grow with every call. The size of one that is overwritten may wander by chance.
            let grows = half - one >= first_half && all - half >= repeats - first_half;
            grows.then(|| (2 * (more - less) * repeats + (all - one)) / (2 * (all - one)))
        };
        count(|growth| growth.entries).max(count(|growth| growth.bytes))
    }
}
