//! Tells the changes that stay from those that go with a sandbox, or with the server's process.

use std::collections::BTreeSet;

use hookproof_model::recording::{Moment, TraceEvent};
use hookproof_model::{Address, Change, Containment, SourceKind};

use super::effects;
use super::intervals::Timeline;

/// The real data that a target can get at.
#[derive(Clone, Debug, Default)]
pub struct Reach {
    pub containment: Containment,
    /// Whether it does its work on another machine.
    pub is_remote: bool,
    /// Those of the services that run in its sandbox.
    pub throwaway_ports: Vec<u16>,
    /// A folder of hookproof's own, as a recording names it.
    pub scratch: Vec<String>,
}

impl Reach {
    fn has_address(&self, address: &str) -> bool {
        let is_throwaway = Address::parse(address)
            .is_some_and(|address| address.is_loopback() && self.throwaway_ports.contains(&address.port));
        !self.containment.is_isolated() && !is_throwaway
    }

    pub fn has_file(&self, path: &str) -> bool {
        !self.containment.is_sandboxed() && !self.scratch.iter().any(|folder| path.starts_with(folder))
    }

    /// Whether the calls may have written real data where only a reader shows it. Else it is in memory.
    fn may_hide_a_write(&self, timeline: &Timeline) -> bool {
        let leads_to_data = |event: &TraceEvent| match event {
            TraceEvent::Connected { address, refused } => !refused && self.has_address(address),
            TraceEvent::Wrote { path, bookkeeping } => !bookkeeping && self.has_file(path),
            TraceEvent::WriteRefused { .. } | TraceEvent::Ran(_) => false,
        };
        let is_unseen = !timeline.is_traced() && !self.containment.is_isolated();
        self.is_remote || is_unseen || timeline.own_events().any(leads_to_data)
    }

    fn holds(&self, change: &Change, timeline: &Timeline) -> bool {
        let source = timeline.sources().find(|source| source.label == change.source);
        match (change.kind, source.map(|source| &source.reads)) {
            (SourceKind::Files, _) => self.has_file(&change.store),
            (SourceKind::Probe, Some(reads)) if !reads.addresses.is_empty() => {
                reads.addresses.iter().any(|address| self.has_address(address))
            }
            (SourceKind::Probe, Some(reads)) if !reads.paths.is_empty() => self.has_file(&change.store),
            _ => self.may_hide_a_write(timeline),
        }
    }

    /// The real stores whose data the calls changed.
    pub fn changed_by_calls(&self, timeline: &Timeline) -> BTreeSet<String> {
        let real = effects::data_changes(timeline).into_iter().filter(|change| self.holds(change, timeline));
        let (shown_by_readers, others): (Vec<_>, Vec<_>) =
            real.partition(|change| change.kind == SourceKind::Reader);
        // A reader only shows again what a file or a row has shown.
        let telling = if others.is_empty() { shown_by_readers } else { others };
        telling.into_iter().map(|change| change.store).collect()
    }

    /// The real stores whose data changed at one of these moments.
    pub fn changed_at(&self, moments: &[Moment], timeline: &Timeline) -> BTreeSet<String> {
        let intervals = timeline.intervals.iter().filter(|interval| moments.contains(&interval.moment()));
        let changes = intervals.flat_map(|interval| interval.data_changes());
        changes.filter(|change| self.holds(change, timeline)).map(|change| change.store.clone()).collect()
    }
}
