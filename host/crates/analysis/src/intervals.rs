//! Cuts a recording into the intervals between its snapshots.

use std::collections::{BTreeSet, HashSet};

use hookproof_model::recording::{Blame, Entry, Moment, Purpose, SnapshotSet, SourceInfo, TraceEvent};
use hookproof_model::{Case, Change, Gap, Input, Recording, SourceKind};
use serde_json::Value;

use super::noise::Noise;
use super::{bookkeeping, diff, other_clients, times};

/// What happened between two snapshots.
pub struct Interval<'a> {
    pub set: &'a SnapshotSet,
    /// How many measured calls were made in it, and before it.
    pub calls: u32,
    pub calls_before: u32,
    /// The arguments of its call, if that is a variant.
    pub variant: Option<&'a Value>,
    /// Whether the server was busy, or had a timer running, when it began.
    pub began_pending: bool,
    /// Noise is left out.
    pub changes: Vec<Change>,
    pub events: Vec<&'a TraceEvent>,
}

impl Interval<'_> {
    pub fn moment(&self) -> Moment {
        self.set.moment
    }

    /// Whether what happened in it counts as the tool's doing, unless that is disproved.
    pub fn is_the_tools(&self) -> bool {
        self.moment() == Moment::AfterCall || (self.moment() == Moment::Idle && self.calls_before > 0)
    }

    pub fn data_changes(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| !change.bookkeeping)
    }

    /// The stores whose data was changed or written, and the addresses that were reached.
    pub fn touched(&self) -> BTreeSet<&str> {
        let changed = self.data_changes().map(|change| change.store.as_str());
        changed.chain(self.events.iter().filter_map(|event| event.store())).collect()
    }
}

pub struct Timeline<'a> {
    pub case: &'a Case,
    pub entries: &'a [Entry],
    pub intervals: Vec<Interval<'a>>,
    pub noise: Noise,
    /// Where another client's changes could not be told from the calls'.
    pub shared: Vec<Gap>,
}

impl<'a> Timeline<'a> {
    /// Of the measured calls: the varied call and the experiments are left out.
    pub fn of(recording: &'a Recording) -> Self {
        Self::new(&recording.case, &recording.entries[..recording.end_of_measured()], Noise::default())
    }

    pub fn whole(recording: &'a Recording) -> Self {
        Self::new(&recording.case, &recording.entries, Noise::default())
    }

    /// Adds to `noise` what the entries show.
    pub fn new(case: &'a Case, entries: &'a [Entry], mut noise: Noise) -> Self {
        let mut intervals: Vec<Interval> = Vec::new();
        let mut events = Vec::new();
        let mut calls = 0;
        let mut calls_before = 0;
        let mut variant = None;
        for entry in entries {
            match entry {
                Entry::Call { purpose: Purpose::Measured, .. } => calls += 1,
                Entry::Call { purpose: Purpose::Variant, input: Input::Tool { arguments, .. }, .. } => {
                    variant = Some(arguments.as_ref())
                }
                Entry::Trace(event) => events.push(event),
                Entry::Noise(masks) => noise.confirm(masks.iter().cloned()),
                Entry::Snapshot(set) => {
                    let began_pending = intervals.last().map_or(set.pending, |last| last.set.pending);
                    let changes: Vec<Change> = set.parts.iter().flat_map(diff::changes).cloned().collect();
                    if set.moment == Moment::Idle {
                        // While a timer runs, a file that moves may be a call's late write.
                        let (databases, others): (Vec<_>, Vec<_>) = changes
                            .iter()
                            .filter(|change| !began_pending || change.kind != SourceKind::Files)
                            .partition(|change| other_clients::made(change, &events, entries));
                        noise.learn(others, !began_pending);
                        noise.learn(databases, false);
                    }
                    if set.moment == Moment::AfterRefusal {
                        // What moves with no call at all is noise, and no record of calls.
                        let idle = intervals.iter().filter(|interval| interval.moment() == Moment::Idle);
                        let restless = HashSet::<_>::from_iter(
                            idle.flat_map(|interval| &interval.changes).map(|change| &change.place),
                        );
                        noise
                            .learn_records(changes.iter().filter(|change| !restless.contains(&change.place)));
                    }
                    let events = std::mem::take(&mut events);
                    intervals.push(Interval {
                        set,
                        calls,
                        calls_before,
                        variant: variant.take(),
                        began_pending,
                        changes,
                        events,
                    });
                    calls_before += std::mem::take(&mut calls);
                }
                _ => {}
            }
        }
        let mut timeline = Self { case, entries, intervals: Vec::new(), noise, shared: Vec::new() };
        for interval in &mut intervals {
            timeline.take_out_noise(interval);
        }
        timeline.shared = other_clients::take_out(&mut intervals, entries);
        Self { intervals, ..timeline }
    }

    /// Whether the change is to the server's own records, by the config's word or by how that place moves.
    pub fn is_known_bookkeeping(&self, change: &Change) -> bool {
        self.noise.is_a_request_log(change)
            || self.is_named_bookkeeping(&change.place)
            || bookkeeping::is_a_gauge_of(&self.case.tool.name, change)
    }

    pub fn is_named_bookkeeping(&self, place: &str) -> bool {
        self.case.expectations.bookkeeping.iter().any(|name| bookkeeping::is_called(name, place))
    }

    fn take_out_noise(&self, interval: &mut Interval) {
        let (noisy, mut changes): (Vec<_>, Vec<_>) =
            interval.changes.drain(..).partition(|change| self.noise.covers(change));
        for change in &mut changes {
            change.bookkeeping |= self.is_known_bookkeeping(change);
        }
        // A file in which only noise moved was not written on the tool's account.
        let is_only_noise = |path: &String| {
            let mut own = noisy.iter().chain(&changes).filter(|change| change.store == *path).peekable();
            own.peek().is_some()
                && own.all(|change| self.noise.covers(change) || self.is_known_bookkeeping(change))
        };
        interval
            .events
            .retain(|event| !matches!(event, TraceEvent::Wrote { path, .. } if is_only_noise(path)));
        for saved in
            interval.events.iter().filter_map(|event| event.store()).filter(|path| times::is_a_document(path))
        {
            let is_its_size = |change: &Change| times::is_size_after_a_save(change, saved);
            if changes.iter().any(is_its_size) && changes.iter().all(|change| change.store != saved) {
                changes.retain(|change| !is_its_size(change));
            }
        }
        interval.changes = changes;
    }

    pub fn is_traced(&self) -> bool {
        self.entries.iter().any(|entry| matches!(entry, Entry::Traced(true)))
    }

    pub fn sources(&self) -> impl Iterator<Item = &'a SourceInfo> + use<'a> {
        self.entries.iter().filter_map(|entry| match entry {
            Entry::Source(source) => Some(source),
            _ => None,
        })
    }

    pub fn blames(&self) -> impl Iterator<Item = &'a Blame> + use<'a> {
        self.entries.iter().filter_map(|entry| match entry {
            Entry::Blame(blame) => Some(blame),
            _ => None,
        })
    }

    /// False for a store whose changes here turned out not to come from these calls.
    pub fn is_own(&self, store: &str) -> bool {
        !self.blames().any(|blame| blame.not_own.iter().any(|other| other == store))
    }

    pub fn own_events(&self) -> impl Iterator<Item = &TraceEvent> {
        let seen = self
            .intervals
            .iter()
            .filter(|interval| interval.is_the_tools())
            .flat_map(|interval| &interval.events);
        let is_own = |event: &&TraceEvent| match event {
            TraceEvent::Wrote { path, .. } => self.is_own(path),
            other => other.store().is_none_or(|store| self.is_own(store)),
        };
        seen.copied().filter(is_own).chain(self.blames().flat_map(|blame| &blame.events))
    }

    /// Whether the calls changed anything that is not known to be noise.
    pub fn calls_changed_something(&self) -> bool {
        self.intervals
            .iter()
            .any(|interval| interval.moment() == Moment::AfterCall && !interval.changes.is_empty())
    }

    pub fn calls_changed_data(&self) -> bool {
        self.intervals
            .iter()
            .any(|interval| interval.is_the_tools() && interval.data_changes().next().is_some())
    }

    /// Whether the store changed in two intervals with no call.
    pub fn keeps_moving(&self, store: &str) -> bool {
        let idle = self.intervals.iter().filter(|interval| interval.moment() == Moment::Idle);
        idle.filter(|interval| interval.changes.iter().any(|change| change.store == store)).count() > 1
    }

    pub fn repeats_changed_data(&self) -> bool {
        let mut repeats =
            self.intervals.iter().filter(|interval| interval.calls > 0 && interval.calls_before > 0);
        repeats.any(|interval| interval.data_changes().next().is_some())
    }

    /// Whether the last interval holds a change that is not known to be noise.
    pub fn is_still_moving(&self) -> bool {
        self.intervals.last().is_some_and(|last| !last.changes.is_empty())
    }

    /// Whether a clock, or another program, could explain a change that a suite would hold against the
    /// tool. Neither moves with each of several quick calls, and the trace sees only the server's writes.
    pub fn may_show_slow_noise(&self, calls_were_quick: bool) -> bool {
        let calls = || self.intervals.iter().filter(|interval| interval.moment() == Moment::AfterCall);
        let masks: Vec<HashSet<_>> =
            calls().map(|interval| interval.changes.iter().flat_map(Noise::masks_of).collect()).collect();
        let moves_each_time = |change: &Change| {
            masks.iter().all(|moved| Noise::masks_of(change).iter().any(|mask| moved.contains(mask)))
        };
        let is_reader = self.case.tool.claims("readOnlyHint");
        let is_traced = self.is_traced();
        let is_the_servers = |interval: &Interval, change: &Change| {
            is_traced && interval.events.iter().any(|event| event.store() == Some(&change.store))
        };
        calls().filter(|interval| is_reader || interval.calls_before > 0).any(|interval| {
            // A reader that shows a file's new content needs no other explanation.
            let wrote = interval.data_changes().any(|change| is_the_servers(interval, change));
            !wrote
                && interval
                    .data_changes()
                    .any(|change| !(calls_were_quick && masks.len() > 1 && moves_each_time(change)))
        })
    }
}
