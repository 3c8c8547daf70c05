//! What the unit tests share.

use std::time::Duration;

use hookproof_model::recording::{
    Content, Delta, Entry, Moment, Part, Purpose, Reads, SnapshotSet, SourceInfo, TraceEvent,
};
use hookproof_model::{Call, Case, Console, Input, Outcome, Recording, Secrets, SourceKind, Tool};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

/// Property tests make the same cases on every run.
pub fn seeded() -> Config {
    Config { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Shows nothing, and says no to every question.
#[derive(Default)]
pub struct Silent(Secrets);

impl Console for Silent {
    fn warn(&self, _: &str) {}

    fn log(&self, _: &str, _: &str) {}

    fn announce(&self, _: &str) {}

    fn progress(&self, _: usize, _: usize, _: &str) {}

    fn confirm(&self, _: &str) -> bool {
        false
    }

    fn secrets(&self) -> &Secrets {
        &self.0
    }
}

/// An entry that is no file's.
pub fn delta(key: &str, before: Option<&str>, after: Option<&str>) -> Delta {
    let [before, after] = [before, after].map(|text| text.map(|text| Content::Text(text.into())));
    Delta { key: key.into(), file: None, bookkeeping: false, before, after }
}

/// A file, or a part of one as in `notes.db:notes[1]`. One that ends in `.log` is bookkeeping.
pub fn file(key: &str, before: Option<&str>, after: Option<&str>) -> Delta {
    let path = key.split(':').next().unwrap_or(key);
    Delta { file: Some(path.into()), bookkeeping: path.ends_with(".log"), ..delta(key, before, after) }
}

/// A line that the `nth` call adds to a file.
pub fn appended(path: &str, nth: usize) -> Delta {
    file(path, Some(&"line\n".repeat(nth)), Some(&"line\n".repeat(nth + 1)))
}

/// One step of a counter.
pub fn counted(key: &str, nth: usize) -> Delta {
    let [before, after] = [nth - 1, nth].map(|count| count.to_string());
    if key.starts_with('/') {
        file(key, Some(&before), Some(&after))
    } else {
        delta(key, Some(&before), Some(&after))
    }
}

pub fn connected(address: &str) -> TraceEvent {
    TraceEvent::Connected { address: address.into(), refused: false }
}

/// `deltas` for the first call, and nothing for a repeat.
pub fn once(deltas: Vec<Delta>) -> impl Fn(usize) -> Vec<Delta> {
    move |nth| if nth == 1 { deltas.clone() } else { Vec::new() }
}

pub fn reply(text: impl ToString) -> Call {
    result(&json!({ "content": [{ "type": "text", "text": text.to_string() }] }))
}

pub fn result(result: &Value) -> Call {
    let outcome = Outcome::Replied { raw: result.to_string().into(), is_error: result["isError"] == true };
    Call::new(outcome, Duration::from_millis(1))
}

/// Builds the recording of a traced tool whose files are all watched.
pub struct Recorded {
    pub recording: Recording,
    /// Whether the next snapshots find a timer running.
    pending: bool,
}

impl Recorded {
    pub fn of(listing: Value) -> Self {
        let tool = Tool {
            name: listing["name"].as_str().unwrap_or("it").into(),
            listing: listing.into(),
            is_handler: false,
        };
        let files = SourceInfo {
            label: "files".into(),
            description: "all files".into(),
            kind: SourceKind::Files,
            reads: Reads { paths: vec!["/".into()], ..Reads::default() },
            configured: false,
        };
        let recording =
            Recording { case: Case::new(tool), entries: vec![Entry::Traced(true), Entry::Source(files)] };
        Self { recording, pending: false }.snapshot(Moment::Start, Vec::new())
    }

    pub fn reader() -> Self {
        Self::of(json!({ "annotations": { "readOnlyHint": true } }))
    }

    pub fn writer() -> Self {
        Self::of(json!({ "annotations": { "readOnlyHint": false } }))
    }

    pub fn with(mut self, entry: Entry) -> Self {
        self.recording.entries.push(entry);
        self
    }

    /// An event in the interval before the next snapshot.
    pub fn tracing(self, event: TraceEvent) -> Self {
        self.with(Entry::Trace(event))
    }

    pub fn pending(self, pending: bool) -> Self {
        Self { pending, ..self }
    }

    pub fn call_for(self, purpose: Purpose, call: Call) -> Self {
        self.with(Entry::Call { purpose, input: Input::tool("it", &json!({})), call })
    }

    /// Deltas that are no file's come from the source `probe`.
    pub fn snapshot(mut self, moment: Moment, deltas: Vec<Delta>) -> Self {
        let (files, others): (Vec<_>, Vec<_>) = deltas.into_iter().partition(|delta| delta.file.is_some());
        for delta in &files {
            let path = delta.file.clone().unwrap_or_default();
            self = self.with(Entry::Trace(TraceEvent::Wrote { path, bookkeeping: delta.bookkeeping }));
        }
        let parts = vec![
            Part::new("files", SourceKind::Files, 0, files),
            Part::new("probe", SourceKind::Probe, 1, others),
        ];
        let pending = self.pending;
        self.with(Entry::Snapshot(SnapshotSet { moment, pending, parts }))
    }

    /// Six measured calls. Both functions get the number of the call, from 1.
    pub fn calls(self, replies: impl Fn(usize) -> Call, writes: impl Fn(usize) -> Vec<Delta>) -> Self {
        (1..=6).fold(self, |this, nth| {
            this.call_for(Purpose::Measured, replies(nth)).snapshot(Moment::AfterCall, writes(nth))
        })
    }

    pub fn writing(self, writes: impl Fn(usize) -> Vec<Delta>) -> Self {
        self.calls(|_| reply("ok"), writes)
    }

    pub fn replying(self, replies: impl Fn(usize) -> Call) -> Self {
        self.calls(replies, |_| Vec::new())
    }

    pub fn quiet(self) -> Self {
        self.writing(|_| Vec::new())
    }
}
