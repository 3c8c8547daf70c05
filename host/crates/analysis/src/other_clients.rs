//! Tells what other programs do to a database, or to a watched folder, from what the calls do.

use std::collections::{BTreeSet, HashSet};

use hookproof_model::recording::{Entry, Moment, TraceEvent};
use hookproof_model::{Change, Gap, GapKind, SourceKind};

use super::intervals::Interval;
use super::noise::Noise;

/// The key of an entry that moves with each commit. It is no data, and only shows that something was done.
const ACTIVITY: &str = "(activity)";

/// Whether the change is in a database that the server did not use in that interval, whose trace is `events`.
pub fn made(change: &Change, events: &[&TraceEvent], entries: &[Entry]) -> bool {
    let addresses = entries.iter().find_map(|entry| match entry {
        Entry::Source(source) if source.label == change.source => Some(&source.reads.addresses),
        _ => None,
    });
    let is_used = |address: &String| events.iter().any(|event| event.store() == Some(address));
    addresses.is_some_and(|addresses| !addresses.is_empty() && !addresses.iter().any(is_used))
}

/// The table of a row, or the prefix of a key, after its source.
fn region(change: &Change) -> (String, String) {
    let region = change.place.split_once(['[', ':']).map_or("", |(region, _)| region);
    (change.source.clone(), region.into())
}

/// Where others write in ever new words, only what each call does alike stays the calls' own. The rest is a gap.
pub fn take_out(intervals: &mut [Interval], entries: &[Entry]) -> Vec<Gap> {
    let mut gaps = Vec::from_iter(take_out_activity(intervals));
    take_out_other_programs_files(intervals, entries);
    let idle = intervals.iter().filter(|interval| interval.moment() == Moment::Idle);
    let by_others = idle.flat_map(|interval| {
        interval.changes.iter().filter(|change| made(change, &interval.events, entries))
    });
    let busy = BTreeSet::from_iter(by_others.map(region));
    if busy.is_empty() {
        return gaps;
    }
    let calls = intervals.iter().filter(|interval| interval.calls > 0);
    let masks = Vec::from_iter(
        calls.map(|interval| HashSet::<_>::from_iter(interval.changes.iter().flat_map(Noise::masks_of))),
    );
    let is_steady = |change: &Change| {
        masks.len() > 1
            && Noise::masks_of(change).iter().all(|mask| masks.iter().all(|moved| moved.contains(mask)))
    };
    let mut unsure = BTreeSet::new();
    for interval in intervals {
        let theirs = Vec::from_iter(
            interval.changes.extract_if(.., |change| busy.contains(&region(change)) && !is_steady(change)),
        );
        unsure.extend(theirs.iter().filter(|_| interval.moment() == Moment::AfterCall).map(region));
    }
    gaps.extend(unsure.into_iter().map(|(source, region)| {
        let place = if region.is_empty() { source } else { format!("{region} of {source}") };
        let cause = format!(
            "another client writes to {place} too, so not every change there can be told from the tool's"
        );
        Gap::new(GapKind::Busy, place, cause)
    }));
    gaps
}

/// Where neither a trace nor a sandbox tells who wrote a file, the calls did only if the first of them did, and that
/// file holds still between them. That such a tool has no PASS is a gap of its own.
fn take_out_other_programs_files(intervals: &mut [Interval], entries: &[Entry]) {
    let is_guessing = entries
        .iter()
        .any(|entry| matches!(entry, Entry::Gap(gap) if gap.kind == GapKind::Untraced))
        && !entries.iter().any(|entry| matches!(entry, Entry::Source(source) if source.reads.paths == ["/"]));
    if !is_guessing {
        return;
    }
    let files = |interval: &Interval| {
        Vec::from_iter(
            interval
                .changes
                .iter()
                .filter(|change| change.kind == SourceKind::Files)
                .map(|change| change.store.clone()),
        )
    };
    let calls = Vec::from_iter(intervals.iter().filter(|interval| interval.calls > 0).map(files));
    let mut theirs = BTreeSet::from_iter(
        intervals
            .iter()
            .filter(|interval| interval.moment() == Moment::Idle && !interval.began_pending)
            .flat_map(files),
    );
    if calls.first().is_some_and(Vec::is_empty) && calls.iter().filter(|files| !files.is_empty()).count() == 1
    {
        theirs.extend(calls.into_iter().flatten());
    }
    for interval in intervals.iter_mut().filter(|interval| interval.moment() != Moment::Idle) {
        interval.changes.retain(|change| !theirs.contains(&change.store));
    }
}

/// A gap if each call committed something, and the probe shows none of it.
fn take_out_activity(intervals: &mut [Interval]) -> Option<Gap> {
    let is_activity = |change: &Change| change.place == ACTIVITY;
    let calls = || intervals.iter().filter(|interval| interval.calls > 0);
    let source = calls().next().and_then(|first| first.changes.iter().find(|change| is_activity(change)));
    let is_unexplained = |source: &String| {
        calls().all(|interval| {
            let own = Vec::from_iter(
                interval.set.parts.iter().filter(|part| part.source == *source).flat_map(|part| &part.deltas),
            );
            matches!(own[..], [only] if only.key == ACTIVITY)
        })
    };
    let source = source.map(|change| change.source.clone()).filter(is_unexplained);
    for interval in intervals {
        interval.changes.retain(|change| !is_activity(change));
    }
    source.map(|source| {
        let cause = format!(
            "each call commits something that the probe {source} does not show, such as a NOTIFY or a write to another database"
        );
        Gap::new(GapKind::Connection, source, cause)
    })
}
