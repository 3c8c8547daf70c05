//! What the calls did to the state, as the suites get it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use hookproof_model::recording::{Entry, Moment, TraceEvent};
use hookproof_model::text::clip;
use hookproof_model::{Change, Effect, Experiment, Gap, GapKind, Observation, Recording, SourceKind};

use super::bookkeeping::{
    could_be_a_store, is_a_hooks_log, is_named_only_by_its_folder, makes_something_empty,
};
use super::intervals::Timeline;
use super::times::is_access_time;
use super::{gaps, queues};

/// How many changes of one effect reach the suites.
const CHANGES_KEPT: usize = 1000;

/// The changes of the first call, the second and the rest, each with its number of calls.
type Steps = Vec<(u32, Vec<Change>)>;

pub fn of_calls(timeline: &Timeline) -> Observation {
    let (watched, mut gaps) = gaps::coverage(timeline);
    let mut steps = if watched.is_empty() { Steps::new() } else { steps(timeline) };
    let wrote_data =
        timeline.own_events().any(|event| matches!(event, TraceEvent::Wrote { bookkeeping: false, .. }));
    if timeline.case.tool.claims("readOnlyHint") {
        excuse_a_reader(&mut steps);
        note_rewrites(&mut steps, timeline);
    } else if timeline.case.tool.is_handler {
        for change in steps.iter_mut().flat_map(|(_, changes)| changes) {
            change.bookkeeping |= is_a_hooks_log(&change.store);
        }
    } else if timeline.case.tool.is_declared_writer() && !wrote_data && !reaches_out(timeline) {
        take_logs_for_data(&mut steps, timeline);
    }
    if !timeline.case.tool.claims("readOnlyHint") && !timeline.case.tool.is_handler {
        gaps.extend(doubtful_logs(&steps, timeline));
    }
    excuse_write_queues(&mut steps);
    // A server may save its store as it was on its first call, and keep what the calls add in memory.
    let has_saved = wrote_data && (!timeline.case.tool.is_declared_writer() || repeats_wrote(timeline));
    let wrote = has_saved || changes(&steps).any(|change| !change.bookkeeping);
    gaps.extend(take_out_opaque_stores(&mut steps, timeline));
    let effects = steps.into_iter().map(|(calls, changes)| effect(calls, changes)).collect();
    Observation { watched, effects, gaps, wrote }
}

/// All that the calls changed, but for bookkeeping.
pub fn data_changes(timeline: &Timeline) -> Vec<Change> {
    let mut steps = steps(timeline);
    if timeline.case.tool.claims("readOnlyHint") {
        excuse_a_reader(&mut steps);
    }
    steps.into_iter().flat_map(|(_, changes)| changes).filter(|change| !change.bookkeeping).collect()
}

fn changes(steps: &Steps) -> impl Iterator<Item = &Change> {
    steps.iter().flat_map(|(_, changes)| changes)
}

fn repeats_wrote(timeline: &Timeline) -> bool {
    let repeats =
        timeline.intervals.iter().filter(|interval| interval.is_the_tools() && interval.calls_before > 0);
    let mut events = repeats.flat_map(|interval| &interval.events);
    events.any(|event| matches!(event, TraceEvent::Wrote { bookkeeping: false, .. }))
}

fn reaches_out(timeline: &Timeline) -> bool {
    timeline.own_events().any(|event| matches!(event, TraceEvent::Connected { .. }))
}

fn steps(timeline: &Timeline) -> Steps {
    let mut steps = Steps::new();
    for interval in timeline.intervals.iter().filter(|interval| interval.is_the_tools()) {
        // Whose write came after the calls cannot be told, and no repeat is blamed on a guess.
        let is_repeat = interval.moment() == Moment::AfterCall && interval.variant.is_none();
        let index = if is_repeat { interval.calls_before.min(2) as usize } else { 0 };
        steps.resize(steps.len().max(index + 1), Default::default());
        steps[index].0 += interval.calls;
        let own = interval.changes.iter().filter(|change| timeline.is_own(&change.store));
        steps[index].1.extend(own.cloned().map(|change| match interval.variant {
            Some(arguments) => Change {
                source: format!("with {}: {}", clip(&arguments.to_string(), 200), change.source),
                ..change
            },
            None => change,
        }));
    }
    for blame in timeline.blames() {
        for ((_, changes), more) in steps.iter_mut().zip([&blame.first, &blame.repeat]) {
            changes.extend(more.iter().filter(|change| !timeline.noise.covers(change)).map(|change| {
                Change {
                    bookkeeping: change.bookkeeping || timeline.is_known_bookkeeping(change),
                    ..change.clone()
                }
            }));
        }
    }
    steps
}

/// What a reader makes once and empty, and the time at which it read something, are bookkeeping.
fn excuse_a_reader(steps: &mut Steps) {
    for (index, (_, changes)) in steps.iter_mut().enumerate() {
        for change in changes {
            change.bookkeeping |= is_access_time(change) || (index == 0 && makes_something_empty(change));
        }
    }
}

/// A reader that saves a file as it was would overwrite another value, and may have done so in an earlier audit.
fn note_rewrites(steps: &mut Steps, timeline: &Timeline) {
    let all_deltas =
        || timeline.intervals.iter().flat_map(|interval| &interval.set.parts).flat_map(|part| &part.deltas);
    let is_rewritten = |path: &str| {
        let mut calls = timeline.intervals.iter().filter(|interval| interval.calls > 0);
        calls.all(|interval| interval.events.iter().any(|event| event.store() == Some(path)))
            && all_deltas().all(|delta| delta.file.as_deref() != Some(path))
    };
    let written = timeline.own_events().filter_map(|event| match event {
        TraceEvent::Wrote { path, bookkeeping: false } => Some(path),
        _ => None,
    });
    let is_text = |path: &&String| {
        [".txt", ".json", ".md", ".yaml", ".yml", ".toml"].iter().any(|end| path.ends_with(end))
            || !path.contains('.')
    };
    let rewritten = BTreeSet::from_iter(written).into_iter().filter(is_text).find(|path| is_rewritten(path));
    if let Some(((_, changes), path)) = steps.first_mut().zip(rewritten) {
        changes.push(Change {
            source: "files".into(),
            kind: SourceKind::Files,
            store: path.clone(),
            place: path.clone(),
            before: Some(r#""its content""#.into()),
            after: Some(r#""the same, saved again""#.into()),
            bookkeeping: true,
            opaque: false,
            added_bytes: 0,
            added_entries: 0,
        });
    }
}

/// If the first call changes nothing but the queue, that is where the tool keeps its data.
fn excuse_write_queues(steps: &mut Steps) {
    let has_other_data = |(_, first): &(u32, Vec<Change>)| {
        first.iter().zip(queues::among(first)).any(|(change, is_queued)| !is_queued && !change.bookkeeping)
    };
    if steps.first().is_some_and(has_other_data) {
        for (_, changes) in steps {
            for (is_queued, change) in queues::among(changes).into_iter().zip(changes) {
                change.bookkeeping |= is_queued;
            }
        }
    }
}

/// A name is no proof: a writer whose only effect is in a log or a cache keeps its data there.
fn take_logs_for_data(steps: &mut Steps, timeline: &Timeline) {
    if changes(steps).all(|change| change.bookkeeping) {
        for change in steps.iter_mut().flat_map(|(_, changes)| changes) {
            change.bookkeeping = !could_be_a_store(&change.store) || timeline.is_known_bookkeeping(change);
        }
    }
}

/// What repeats add to a file in a folder such as `logs` may be a diary's. A log of calls would name the tool.
fn doubtful_logs(steps: &Steps, timeline: &Timeline) -> Vec<Gap> {
    let added = || {
        steps
            .iter()
            .skip(1)
            .flat_map(|(_, changes)| changes)
            .filter(|change| change.bookkeeping && change.added_bytes > 0)
    };
    let names_the_tool =
        |change: &&Change| change.after.as_ref().is_some_and(|text| text.contains(&timeline.case.tool.name));
    let logs = BTreeSet::from_iter(added().filter(names_the_tool).map(|change| &change.store));
    let is_doubtful = |change: &&Change| {
        !logs.contains(&change.store)
            && is_named_only_by_its_folder(&change.store)
            && !timeline.is_known_bookkeeping(change)
    };
    let gap = |change: &Change| {
        let cause = format!(
            "a repeat adds to {}, and only its folder's name says that this is no data",
            change.store
        );
        Gap::new(GapKind::MaybeBookkeeping, &change.store, cause)
    };
    added().find(is_doubtful).map(gap).into_iter().collect()
}

/// Bytes that differ after a repeat may be new data, or only a new nonce.
fn take_out_opaque_stores(steps: &mut Steps, timeline: &Timeline) -> Vec<Gap> {
    let repeats = steps.iter().skip(1).flat_map(|(_, changes)| changes);
    let opaque: BTreeMap<String, bool> = repeats
        .filter(|change| change.opaque && !change.bookkeeping)
        .map(|change| {
            (change.place.clone(), gaps::is_read_otherwise(&change.store, &change.source, timeline))
        })
        .collect();
    for (_, changes) in steps {
        changes.retain(|change| !(change.opaque && opaque.contains_key(&change.place)));
    }
    let gap = |(place, _): (String, bool)| {
        let cause = format!("the bytes of {place} change on a repeat, and its format cannot be decoded");
        Gap::new(GapKind::Opaque, place, cause)
    };
    opaque.into_iter().filter(|(_, is_read)| !is_read).map(gap).collect()
}

fn effect(calls: u32, mut changes: Vec<Change>) -> Effect {
    // A file or a row says more than the same change in a reader's reply.
    changes.sort_by_key(|change| (change.bookkeeping, change.kind));
    let data = || changes.iter().filter(|change| !change.bookkeeping);
    let added_bytes = data().map(|change| change.added_bytes).sum();
    let added_entries = data().map(|change| change.added_entries).sum();
    changes.truncate(CHANGES_KEPT);
    Effect { calls, changes, added_bytes, added_entries }
}

/// Those from the last reset on, or all.
pub fn from_last_reset(entries: &[Entry]) -> &[Entry] {
    let is_reset = |pair: &[Entry]| {
        matches!(pair[0], Entry::Experiment { request: Experiment::Reset, .. })
            && !matches!(pair[1], Entry::Refused(_))
    };
    &entries[entries.windows(2).rposition(is_reset).unwrap_or(0)..]
}

/// The one effect of all calls before the entry `end` and since the last reset, if there was one.
pub fn since_reset(recording: &Recording, end: usize) -> Observation {
    let entries = from_last_reset(&recording.entries[..end]);
    let timeline = Timeline::new(&recording.case, entries, Timeline::of(recording).noise);
    let (watched, gaps) = gaps::coverage(&timeline);

    let mut net: Vec<Change> = Vec::new();
    let mut positions = HashMap::new();
    let after_calls = timeline.intervals.iter().filter(|interval| interval.moment() == Moment::AfterCall);
    for change in after_calls.flat_map(|interval| &interval.changes) {
        let position = *positions.entry((&change.source, &change.place)).or_insert(net.len());
        match net.get_mut(position) {
            Some(first) => {
                first.after.clone_from(&change.after);
                first.added_bytes += change.added_bytes;
                first.added_entries += change.added_entries;
            }
            None => net.push(change.clone()),
        }
    }
    net.retain(|change| change.before != change.after || change.added_bytes != 0);
    let wrote = net.iter().any(|change| !change.bookkeeping);
    let effects = Vec::from_iter((!watched.is_empty()).then(|| effect(0, net)));
    Observation { watched, effects, gaps, wrote }
}
