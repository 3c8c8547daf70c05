//! What a server does with no call, which is no tool's doing.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use hookproof_model::recording::{Moment, NoiseMask, TraceEvent};
use hookproof_model::{Change, Recording};

use super::bookkeeping::makes_something_empty;
use super::intervals::{Interval, Timeline};
use super::noise::Noise;

/// Files, probes and addresses.
pub type Stores = BTreeSet<String>;

pub fn owned<'a>(stores: impl IntoIterator<Item = &'a str>) -> Stores {
    stores.into_iter().map(String::from).collect()
}

fn makes_a_store(change: &Change) -> bool {
    (change.added_entries == 1 && change.place == change.store) || makes_something_empty(change)
}

/// What a server does by itself, from its start to its exit, when no tool is called.
#[derive(Clone, Default)]
pub struct Background {
    /// What moves again and again.
    pub noise: Vec<NoiseMask>,
    /// What moved at all. Only a change that may be late is excused by this.
    moved: HashSet<NoiseMask>,
    pub touched: Stores,
    /// Whether it made a file, which tells nothing of how that file moves.
    pub made_files: bool,
}

impl Background {
    /// `recording` holds no call.
    pub fn of(recording: &Recording) -> Self {
        let mut background = Self::default();
        let mut noise = Noise::default();
        let timeline = Timeline::whole(recording);
        for interval in timeline.intervals.iter().filter(|interval| interval.moment() != Moment::Start) {
            if interval.moment() == Moment::Late {
                noise.learn(interval.changes.iter(), false);
            }
            background.moved.extend(interval.changes.iter().flat_map(Noise::masks_of));
            background.made_files |= interval.data_changes().any(makes_a_store);
            background.touched.extend(owned(interval.touched()));
        }
        Self { noise: noise.confirmed(), ..background }
    }

    pub fn explains(&self, change: &Change) -> bool {
        self.may_have_made(change)
            || (!self.moved.is_empty()
                && Noise::masks_of(change).iter().all(|mask| self.moved.contains(mask)))
    }

    /// Whether the change makes a store that the server writes by itself. What a call put into it
    /// shows only once it exists.
    pub fn may_have_made(&self, change: &Change) -> bool {
        makes_a_store(change) && self.touched.iter().any(|store| Path::new(store).starts_with(&change.store))
    }

    /// The stores whose data changed for another reason, or may have without a snapshot showing it.
    pub fn unexplained(&self, interval: &Interval) -> Stores {
        let unseen = interval.events.iter().filter(|event| !matches!(event, TraceEvent::Wrote { .. }));
        let unseen = unseen.filter_map(|event| event.store()).filter(|store| !self.touched.contains(*store));
        let changes = interval.data_changes().filter(|change| !self.explains(change));
        owned(changes.map(|change| change.store.as_str()).chain(unseen))
    }
}
