//! Reads a store that cannot be decoded through the server's own tools, and shares what the runs have shown of them.

use std::collections::BTreeSet;

use hookproof_analysis::{Timeline, moved_by_all_readers, usable, witnesses};
use hookproof_model::recording::Entry;
use hookproof_model::{Input, Witness};

use super::readers::READER_BYTES;
use super::scenarios::Runner;
use super::sequence::Sequence;

impl Sequence<'_> {
    /// If some of its arguments work, the witness is asked for each snapshot.
    pub(super) async fn try_witness(&mut self, witness: &Witness) -> bool {
        for arguments in &witness.candidates {
            let call = self.session.call(&Input::tool(&witness.tool, arguments)).await;
            if call.is_final() {
                return self.give_up(format!("{} got no answer when it was tried as a reader", witness.tool));
            } else if call.success().is_none_or(|raw| raw.len() > READER_BYTES)
                || usable::error_in(&call, false).is_some()
            {
                continue;
            }
            let source = self.watching.probes.witness(&witness.tool, arguments);
            let (sent, shown) = (arguments.to_string(), call.output());
            if witness.stored.iter().any(|text| shown.contains(text) && !sent.contains(text)) {
                self.recorder.push(Entry::Proven(source.info.label.clone()));
            }
            if let Some(readers) = &mut self.watching.readers {
                readers.retain(|reader| reader.info.label != source.info.label);
                readers.push(source);
            }
            break;
        }
        true
    }
}

impl Runner {
    /// For when all tools have run. Tells each recording what is the server's own, and on a remote server which
    /// readers show its data.
    pub(super) fn share_what_the_runs_showed(&self) {
        let news = {
            let recordings = Vec::from_iter(self.runs.iter().map(|run| run.recorder.lock()));
            let repeated = recordings
                .iter()
                .filter(|recording| recording.calls().filter(|call| call.succeeded()).count() > 1);
            let timelines = Vec::from_iter(repeated.map(|recording| Timeline::of(recording)));
            let proven =
                timelines.iter().filter(|_| self.reach.is_remote).flat_map(witnesses::that_showed_a_change);
            let records = Some(moved_by_all_readers(&timelines)).filter(|records| !records.is_empty());
            Vec::from_iter(
                BTreeSet::from_iter(proven).into_iter().map(Entry::Proven).chain(records.map(Entry::Noise)),
            )
        };
        for run in self.runs.iter().filter(|_| !news.is_empty()) {
            run.recorder.amend(news.clone());
        }
    }

    /// Whether the tool's `stateProbe` has `"auto"`.
    pub fn watches_all(&self, tool: &str) -> bool {
        self.probes.for_tool(tool).auto
    }

    pub fn is_sandboxed(&self) -> bool {
        self.reach.containment.is_sandboxed()
    }

    /// Has the next run start from the state as it was before the audit, where a sandbox makes that possible.
    pub async fn start_over(&mut self) {
        if self.is_sandboxed() && !self.consent.is_isolated() {
            // If this fails, the next run tries again and reports the cause.
            let _ = self.pool.start_afresh(&[], &self.learned.noise_for("")).await;
        }
    }
}
