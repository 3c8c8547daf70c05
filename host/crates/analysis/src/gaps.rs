//! Holds all that the calls touched against all that was watched.

use std::collections::BTreeMap;
use std::path::Path;

use hookproof_model::recording::{Content, Entry, Moment, Purpose, SourceInfo, TraceEvent};
use hookproof_model::text::clip;
use hookproof_model::{Call, Gap, GapKind, Input, SourceKind};

use super::intervals::Timeline;
use super::witnesses;

/// How many gaps of one kind are kept.
const KEPT: usize = 5;

/// What was watched, in words, and the gaps.
pub fn coverage(timeline: &Timeline) -> (Vec<String>, Vec<Gap>) {
    let mut found = Vec::new();
    let mut live: Vec<&SourceInfo> = Vec::new();
    for source in timeline.sources().filter(|source| lasted(source, timeline)) {
        if !is_all_noise(source, timeline) {
            live.push(source);
        } else if source.configured {
            let cause = format!(
                "the probe {} shows only noise: all of it moves while nothing is called",
                source.label
            );
            found.push(Gap::new(GapKind::OnlyNoise, &source.label, cause));
        }
    }
    let is_a_witness = |source: &SourceInfo| {
        source.kind == SourceKind::Reader && witnesses::is_proven(&source.label, timeline)
    };
    let has_a_witness = live.iter().any(|source| is_a_witness(source));
    // What is kept elsewhere shows only through a probe, or a reader that was seen to show some of it.
    let sees_beyond_files =
        has_a_witness || live.iter().any(|source| source.configured || source.kind == SourceKind::Probe);
    found.extend(timeline.entries.iter().filter_map(|entry| match entry {
        Entry::Gap(gap) if timeline.is_named_bookkeeping(&gap.place) => None,
        Entry::Gap(gap) if gap.kind != GapKind::Remote || !sees_beyond_files => Some(gap.clone()),
        _ => None,
    }));
    // With `"stateProbe": "none"`, or a probe that failed, there is no more to say.
    if !live.is_empty() {
        // A probe that failed has said so itself.
        let has_failed =
            found.iter().any(|gap| matches!(gap.kind, GapKind::ProbeFailed | GapKind::OnlyNoise));
        let has_a_probe = |gap: &Gap| {
            gap.kind == GapKind::Connection
                && timeline.sources().any(|source| source.reads.addresses.contains(&gap.place))
        };
        found.extend(
            timeline
                .own_events()
                .filter_map(|event| unseen(event, &live))
                .filter(|gap| !(has_failed && has_a_probe(gap)))
                .filter(|gap| {
                    !(has_a_witness
                        && gap.kind == GapKind::Connection
                        && witnesses::use_address(&gap.place, timeline))
                }),
        );
        if !live.iter().any(|source| source.configured) {
            found.extend(escape_of_a_mod(timeline));
        }
        found.extend(cut_short(timeline));
        found.extend(noisy_digests(timeline));
        found.extend(timeline.shared.iter().cloned());
    }

    let mut gaps: Vec<Gap> = Vec::new();
    for gap in found {
        if !gaps.contains(&gap) && gaps.iter().filter(|other| other.kind == gap.kind).count() < KEPT {
            gaps.push(gap);
        }
    }
    let mut watched: Vec<String> = live.iter().map(|source| source.description.clone()).collect();
    watched.retain(|description| !description.is_empty());
    watched.dedup();
    (watched, gaps)
}

/// Whether a file that cannot be decoded is read by another source than the one, `by`, that only saw its bytes.
pub fn is_read_otherwise(file: &str, by: &str, timeline: &Timeline) -> bool {
    let mut others =
        timeline.sources().filter(|source| source.label != by && source.kind != SourceKind::Files);
    others.any(|source| {
        let reads_it = if source.kind == SourceKind::Reader {
            // What may write must be seen to. A reader that the user named may show another part of the store.
            witnesses::is_proven(&source.label, timeline)
                || (source.configured && timeline.case.tool.claims("readOnlyHint"))
        } else {
            source.reads.anything || source.reads.paths.iter().any(|root| Path::new(file).starts_with(root))
        };
        reads_it && lasted(source, timeline) && !is_all_noise(source, timeline)
    })
}

/// Whether the source is part of the snapshot after the last call.
fn lasted(source: &SourceInfo, timeline: &Timeline) -> bool {
    let last = timeline.intervals.iter().rfind(|interval| interval.moment() == Moment::AfterCall);
    source.kind == SourceKind::Files
        || last.is_none_or(|last| last.set.parts.iter().any(|part| part.source == source.label))
}

/// Whether no field of the source holds still, so that it can show nothing.
fn is_all_noise(source: &SourceInfo, timeline: &Timeline) -> bool {
    let parts = timeline.intervals.iter().flat_map(|interval| &interval.set.parts);
    let mut size = 0;
    let mut moved = BTreeMap::new();
    for part in parts.filter(|part| part.kind != SourceKind::Files && part.source == source.label) {
        size = part.size;
        moved.extend(
            part.deltas.iter().map(|delta| (&delta.key, delta.after.as_ref().and_then(Content::text))),
        );
    }
    let is_noise = |(key, value): &(&&String, &Option<&str>)| {
        value.is_some_and(|value| timeline.noise.covers_entry(&source.label, key, value))
    };
    size > 0 && moved.iter().filter(is_noise).count() >= size
}

/// A digest stands for many records, so noise in one of them hides a write to any other.
fn noisy_digests(timeline: &Timeline) -> impl Iterator<Item = Gap> {
    let masks = timeline.noise.confirmed().into_iter();
    masks.filter_map(|(source, place)| {
        if !place.ends_with("/digest") {
            return None;
        }
        let (entry, _) = place.split_once('#')?;
        let cause = format!(
            "{entry} of {source} is too large to show by record, and changes while nothing is called"
        );
        Some(Gap::new(GapKind::Busy, entry, cause))
    })
}

fn unseen(event: &TraceEvent, live: &[&SourceInfo]) -> Option<Gap> {
    let mut reads = live.iter().map(|source| &source.reads);
    let (kind, place, cause) = match event {
        TraceEvent::WriteRefused { path, bookkeeping: false } => {
            (GapKind::RefusedWrite, path, format!("the sandbox refused a write to {path}"))
        }
        TraceEvent::Connected { address, refused: true } if address.ends_with(":53") => (
            GapKind::RefusedConnection,
            address,
            "it looked up a host's name, and the sandbox has no network".into(),
        ),
        TraceEvent::Connected { address, refused: true } => {
            (GapKind::RefusedConnection, address, format!("the sandbox refused a connection to {address}"))
        }
        TraceEvent::Connected { address, .. }
            if !reads.any(|reads| reads.anything || reads.addresses.contains(address)) =>
        {
            (
                GapKind::Connection,
                address,
                format!("the server uses a connection to {address}, and no probe reads its other end"),
            )
        }
        TraceEvent::Wrote { path, bookkeeping: false }
            if !reads.any(|reads| {
                reads.anything
                    || reads.paths.iter().any(|root| Path::new(path).starts_with(root) || root == "/")
            }) =>
        {
            (GapKind::Unwatched, path, format!("the server wrote to {path}, which no probe reads"))
        }
        _ => return None,
    };
    Some(Gap::new(kind, place, cause))
}

/// A `$` method whose effects neither a snapshot nor the trace shows.
fn escape_of_a_mod(timeline: &Timeline) -> Option<Gap> {
    let is_traced = timeline.is_traced();
    let mut servings = timeline.entries.iter().filter_map(|entry| match entry {
        Entry::Call { purpose: Purpose::Measured, call, .. } => call.serving.as_ref(),
        _ => None,
    });
    let is_seen = |method: &str| timeline.case.isolated || (is_traced && method.starts_with("process."));
    let method = servings.find_map(|serving| {
        serving.reaches_out.iter().find(|method| !is_seen(method)).or(serving.sets_memory.first())
    })?;
    Some(Gap::new(
        GapKind::Remote,
        method,
        format!("the tool uses `$.{method}`, whose effects no snapshot shows"),
    ))
}

/// The gap that a call with arguments of hookproof's choice leaves, if it was the server's last.
pub fn unanswered(input: &Input, call: &Call) -> Option<Gap> {
    let (Input::Tool { name, arguments }, true) = (input, call.is_final()) else { return None };
    let arguments = arguments.to_string();
    let why = call.error_text().unwrap_or_default();
    let cause = format!("the call of {name} with {} got no answer: {why}", clip(&arguments, 200));
    Some(Gap::new(GapKind::Unanswered, "", cause))
}

/// A call that was cancelled may go on, and one that ended the server took its memory with it.
fn cut_short(timeline: &Timeline) -> Option<Gap> {
    let mut is_open = false;
    for entry in timeline.entries {
        match entry {
            Entry::Call { purpose: Purpose::Variant, input, call } if call.is_final() => {
                return unanswered(input, call);
            }
            Entry::Call { purpose: Purpose::Measured, call, .. } if call.is_final() => {
                return Some(Gap::new(
                    GapKind::Incomplete,
                    "",
                    "the calls ended early, so not all that they do was seen",
                ));
            }
            Entry::Call { purpose: Purpose::Measured, .. } => is_open = true,
            Entry::Snapshot(_) => is_open = false,
            _ => {}
        }
    }
    is_open.then(|| Gap::new(GapKind::Incomplete, "", "no snapshot was taken after the last call"))
}
