//! Decides whose the late writes were, once the suspects have been called again.

use std::collections::BTreeMap;

use hookproof_model::recording::{Blame, Entry, TraceEvent};
use hookproof_model::{Change, Gap, GapKind};

use super::background::Stores;
use super::late::{Doubts, Footprint};

/// A tool that wrote late when it was called by itself.
#[derive(Default)]
pub struct Culprit {
    pub stores: Stores,
    /// What its calls changed in a fresh sandbox. `None` without one.
    pub first: Option<Vec<Change>>,
    /// What they changed after earlier calls of it.
    pub repeat: Vec<Change>,
    pub events: Vec<TraceEvent>,
}

/// All that is known of the tools that one server process served. They go by their place in `tools`.
#[derive(Default)]
pub struct Findings {
    pub tools: Vec<Footprint>,
    pub end: Footprint,
    pub doubts: Doubts,
    /// For each tool, the stores whose changes the server also makes with no call.
    pub excused: Vec<Stores>,
    /// The footprint of each tool that was called again.
    pub again: BTreeMap<usize, Footprint>,
    pub culprits: BTreeMap<usize, Culprit>,
    /// The stores that a reader which watched them, or their `setup`, is known to write late.
    pub of_others: Stores,
    /// Whether a late write can only have come from one of `tools`, and not from a reader that watched them.
    pub is_closed: bool,
}

impl Findings {
    /// What to add to one tool's recording.
    pub fn entries_for(&self, index: usize) -> Vec<Entry> {
        let tool = &self.tools[index];
        let mut gaps = Vec::new();
        let blamed =
            self.culprits.values().fold(self.of_others.clone(), |all, culprit| &all | &culprit.stores);
        let mut not_own = &(&tool.unsure() & &blamed) | &self.excused[index];
        let mut blame = Blame::default();

        // Another call's write may be among its own, so its repeats are taken from the second time.
        if let Some(again) = self.again.get(&index) {
            let mixed = &tool.changed_under_a_timer() & &blamed;
            let own: Stores = mixed.iter().filter(|store| again.is_prompt(store)).cloned().collect();
            blame.first = tool.first_changes_in(&own);
            if !self.culprits.contains_key(&index) {
                blame.repeat = again.changes_in(&own);
            }
            blame.events.extend(
                own.into_iter()
                    .map(|path| TraceEvent::Wrote { path, bookkeeping: false })
                    .filter(is_of_a_file),
            );
            not_own.extend(mixed);
        }
        if let Some(culprit) = self.culprits.get(&index) {
            let is_shared = |store: &&String| {
                self.culprits
                    .iter()
                    .any(|(other, culprit)| *other != index && culprit.stores.contains(*store))
            };
            let shared: Stores = culprit.stores.iter().filter(is_shared).cloned().collect();
            blame.first.extend(
                culprit
                    .first
                    .clone()
                    .unwrap_or_else(|| self.unsure_writes(&(&culprit.stores - &shared)).first),
            );
            blame.repeat.extend(culprit.repeat.clone());
            blame.events.extend(culprit.events.clone());
            // It saves the store again, but what changed in it may have been the other's.
            let is_unproven = tool.is_reader && culprit.first.is_none() && culprit.repeat.is_empty();
            if is_unproven {
                gaps.extend(shared.iter().map(|store| unattributed(store)));
            }
        }
        for store in &(&(&self.doubts.late | &self.doubts.irregular) - &blamed) {
            let candidates = self.candidates(store);
            if candidates == [index] && self.is_closed {
                let late = self.unsure_writes(&Stores::from([store.clone()]));
                blame.first.extend(late.first);
                blame.events.extend(late.events);
            } else if candidates.contains(&index) {
                gaps.push(unattributed(store));
            }
            if !candidates.is_empty() && tool.unsure().contains(store) {
                not_own.insert(store.clone());
            }
        }

        blame.not_own = not_own.into_iter().collect();
        let is_news = !(blame.first.is_empty()
            && blame.repeat.is_empty()
            && blame.events.is_empty()
            && blame.not_own.is_empty());
        is_news.then_some(Entry::Blame(blame)).into_iter().chain(gaps.into_iter().map(Entry::Gap)).collect()
    }

    /// A gap for each store that `setup` saves late, unless it comes out the same without the tool's calls. The
    /// tool may need what `setup` leaves in memory, or change what only `setup` gets saved.
    pub fn hidden_by_setup(&self, alone: &Footprint, works_without_setup: bool) -> Vec<Gap> {
        let is_clear = |store: &String| {
            let shapes = |end: &Footprint| -> Vec<String> {
                end.changes_in(&Stores::from([store.clone()])).iter().map(shape).collect()
            };
            let of_setup = shapes(alone);
            let with_the_tool = shapes(&self.end);
            with_the_tool.len() <= of_setup.len()
                && with_the_tool.iter().all(|shape| of_setup.contains(shape))
        };
        let unclear = alone.late.iter().filter(|store| !(works_without_setup && is_clear(store)));
        unclear.map(|store| unattributed(store)).collect()
    }

    /// The suspects that had been called when the store was last seen to change late.
    fn candidates(&self, store: &str) -> Vec<usize> {
        let last = self
            .tools
            .iter()
            .chain([&self.end])
            .enumerate()
            .filter(|(_, print)| print.shows_late(store))
            .last();
        self.doubts
            .suspects
            .iter()
            .copied()
            .filter(|index| last.is_some_and(|(last, _)| *index <= last))
            .collect()
    }

    fn unsure_writes(&self, stores: &Stores) -> Blame {
        let mut all = Blame::default();
        for Blame { first, events, .. } in
            self.tools.iter().chain([&self.end]).map(|print| print.unsure_writes(stores))
        {
            all.first.extend(first);
            all.events.extend(events);
        }
        all
    }
}

/// The change without its ids and times, which differ on each run.
fn shape(change: &Change) -> String {
    let after = if change.opaque { "" } else { change.after.as_deref().unwrap_or_default() };
    let is_volatile = |word: &str| word.len() >= 8 && word.contains(|letter: char| letter.is_ascii_digit());
    let text = format!("{} {after}", change.place);
    let words = text.split(|letter: char| !(letter.is_alphanumeric() || "-_.:+".contains(letter)));
    words.map(|word| if is_volatile(word) { "*" } else { word }).collect::<Vec<_>>().join(" ")
}

fn is_of_a_file(event: &TraceEvent) -> bool {
    event.store().is_some_and(|store| std::path::Path::new(store).has_root() || store.starts_with("${"))
}

fn unattributed(store: &str) -> Gap {
    let cause = format!(
        "{store} was written after a reply, and calling the tools again did not show whose write that was"
    );
    Gap::new(GapKind::Unattributed, store, cause)
}
