//! What the tools so far have shown: which readers can serve as probes, and what is noise.

use std::collections::{HashMap, HashSet};

use hookproof_analysis::background::Stores;
use hookproof_analysis::{self as analysis, Timeline, usable};
use hookproof_model::recording::{Blame, Entry, Moment, NoiseMask};
use hookproof_model::{Call, Recording, Tool, text};
use hookproof_observe::Source;

use super::consent;

/// How many readers watch one tool, and how many unknown ones are tried for it.
const READERS: usize = 2;
pub const READERS_TRIED: usize = 4;
/// A reader is called for every snapshot, so its reply must be small.
pub const READER_BYTES: usize = 1 << 20;
/// Readers whose names hold one of these are tried first.
const TELLING_VERBS: [&str; 7] = ["list", "read", "dump", "export", "get", "show", "status"];

#[derive(Default)]
pub struct Learned {
    /// The readers that have not been dropped, the most telling first.
    readers: Vec<Tool>,
    /// Those that are known to work and to change no data.
    trusted: HashSet<String>,
    /// The labels of the sources that failed.
    pub dropped: Vec<String>,
    /// The stores that each tool was found to write late.
    pub late_stores: HashMap<String, Stores>,
    /// What a reader's first call did, if that was made before its own run.
    first_calls: HashMap<String, Blame>,
    /// Each with the readers that were asked when it was found. It may be their doing.
    noise: Vec<(NoiseMask, Vec<String>)>,
}

impl Learned {
    pub fn new<'a>(tools: impl Iterator<Item = &'a Tool>) -> Self {
        let shows_own_state = |tool: &&Tool| {
            !tool.needs_arguments() && !tool.claims("openWorldHint") && consent::objection(tool).is_none()
        };
        let mut readers: Vec<Tool> = tools.filter(shows_own_state).cloned().collect();
        readers.sort_by_cached_key(|tool| {
            let words = text::words_of(&tool.name);
            TELLING_VERBS
                .iter()
                .position(|verb| words.iter().any(|word| word == verb))
                .unwrap_or(TELLING_VERBS.len())
        });
        Self { readers, ..Self::default() }
    }

    fn best(&self, audited: &str) -> impl Iterator<Item = &Tool> {
        self.readers.iter().filter(move |reader| reader.name != audited).take(READERS)
    }

    /// The reader to try before the tool is audited.
    pub fn untried(&self, audited: &str) -> Option<&Tool> {
        self.best(audited).find(|reader| !self.trusted.contains(&reader.name))
    }

    pub fn readers_for(&self, audited: &str) -> Vec<String> {
        self.best(audited)
            .map(|reader| reader.name.clone())
            .filter(|name| self.trusted.contains(name))
            .collect()
    }

    /// Leaves out what was found while the tool itself served as a reader.
    pub fn noise_for(&self, audited: &str) -> Vec<NoiseMask> {
        let others = self.noise.iter().filter(|(_, readers)| readers.iter().all(|reader| reader != audited));
        others.map(|(mask, _)| mask.clone()).collect()
    }

    pub fn take_first_call(&mut self, tool: &str) -> Option<Blame> {
        self.first_calls.remove(tool)
    }

    pub fn drop_reader(&mut self, name: &str) {
        self.readers.retain(|reader| reader.name != name);
    }

    /// `readers` watched the tool. `is_tryout` if it was called only to try it as a reader.
    pub fn learn(&mut self, tool: &str, recording: &Recording, readers: &[String], is_tryout: bool) {
        if recording
            .entries
            .iter()
            .any(|entry| matches!(entry, Entry::Snapshot(set) if set.moment == Moment::Idle))
        {
            let known = self.noise_for(tool);
            let new =
                Timeline::of(recording).noise.confirmed().into_iter().filter(|mask| !known.contains(mask));
            self.noise.extend(new.map(|mask| (mask, readers.to_vec())));
        }
        if self.readers.iter().all(|reader| reader.name != tool) {
            return;
        }
        let Some(facts) = analysis::analyse(recording) else { return self.drop_reader(tool) };
        let changes = || facts.observation.effects.iter().flat_map(|effect| &effect.changes);
        if !are_fit_for_a_probe(&facts.calls) || changes().any(|change| !change.bookkeeping) {
            self.drop_reader(tool);
        } else if is_tryout || !facts.observation.effects.is_empty() {
            self.trusted.insert(tool.into());
        }
        if is_tryout && facts.calls[0].was_answered() {
            let mut first = Blame { first_call: Some(facts.calls[0].duration), ..Blame::default() };
            // In a fresh sandbox, the reader's own run does all that again.
            if !recording.case.isolated {
                (first.first, first.events) =
                    (changes().cloned().collect(), Timeline::of(recording).own_events().cloned().collect());
            }
            self.first_calls.insert(tool.into(), first);
        }
    }
}

fn are_fit_for_a_probe(calls: &[Call]) -> bool {
    let is_fit = |call: &Call| {
        call.success().is_some_and(|raw| raw.len() <= READER_BYTES)
            && call.duration <= Source::READER_TIME
            && !call.asked_person
    };
    calls.iter().all(is_fit) && calls.last().is_some_and(|last| usable::is_usable(last, false))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use hookproof_testing::{Recorded, appended, delta, reply};

    fn learned(names: &[&str]) -> Learned {
        let listing =
            |name| Tool::from_listing(json!({ "name": name, "annotations": { "readOnlyHint": true } }));
        Learned::new(names.iter().filter_map(listing).collect::<Vec<_>>().iter())
    }

    #[test]
    fn telling_readers_are_tried_first_and_never_for_themselves() {
        let learned = learned(&["ping", "list_notes", "delete_all"]);
        assert_eq!(
            ["ping", "list_notes"].map(|tool| learned.untried(tool).map(|reader| &*reader.name)),
            [Some("list_notes"), Some("ping")]
        );
    }

    #[test]
    fn a_reader_that_writes_or_fails_is_dropped() {
        let mut learned = learned(&["list_a", "list_b", "list_c"]);
        learned.learn(
            "list_a",
            &Recorded::reader().writing(|nth| vec![appended("/p/a.txt", nth)]).recording,
            &[],
            true,
        );
        learned.learn(
            "list_b",
            &Recorded::reader().replying(|_| reply("Error: locked")).recording,
            &[],
            true,
        );
        learned.learn(
            "list_c",
            &Recorded::reader().writing(|nth| vec![appended("/p/a.log", nth)]).recording,
            &[],
            true,
        );
        assert_eq!(learned.readers_for("other"), ["list_c"]);
        assert!(learned.take_first_call("list_a").is_some_and(|first| !first.first.is_empty()));
    }

    #[test]
    fn noise_that_a_reader_may_have_made_does_not_excuse_that_reader() {
        let tick = |from: &str, to: &str| vec![delta("/hits", Some(from), Some(to))];
        let idle = Recorded::reader()
            .quiet()
            .snapshot(Moment::Idle, tick("1", "2"))
            .snapshot(Moment::Idle, tick("2", "3"));
        let mut learned = learned(&[]);
        learned.learn("it", &idle.recording, &["sneaky".into()], false);
        assert_eq!([learned.noise_for("other").len(), learned.noise_for("sneaky").len()], [1, 0]);
    }
}
