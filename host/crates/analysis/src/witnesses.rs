//! Decides when one of the server's own readers has proven that it sees a store which nothing else can read.

use std::collections::BTreeSet;

use hookproof_model::recording::{Entry, Moment};
use hookproof_model::{Gap, GapKind, SourceKind};

use super::intervals::Timeline;

/// Whether a reader could close the gap.
pub fn could_close(gap: &Gap) -> bool {
    matches!(gap.kind, GapKind::Opaque | GapKind::Connection | GapKind::Remote)
}

/// The labels of the readers and resources that showed what some call did.
pub fn that_showed_a_change(timeline: &Timeline) -> BTreeSet<String> {
    let calls = timeline.intervals.iter().filter(|interval| interval.moment() == Moment::AfterCall);
    let shown =
        calls.flat_map(|interval| interval.data_changes()).filter(|change| change.kind == SourceKind::Reader);
    shown.map(|change| change.source.clone()).collect()
}

/// Whether a reader with that label is known to show the server's data.
pub fn is_proven(label: &str, timeline: &Timeline) -> bool {
    timeline.entries.iter().any(|entry| matches!(entry, Entry::Proven(proven) if proven == label))
        || that_showed_a_change(timeline).contains(label)
}

/// Whether asking the readers made the server use that address. If not, what they show is kept somewhere else.
pub fn use_address(address: &str, timeline: &Timeline) -> bool {
    let asked = timeline.intervals.iter().filter(|interval| interval.moment() == Moment::AfterReaders);
    asked.flat_map(|interval| &interval.events).any(|event| event.store() == Some(address))
}
