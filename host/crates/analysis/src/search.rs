//! Looks for texts in what a recording holds since its last reset, and says which files are left to search.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};

use aho_corasick::AhoCorasick;
use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use hookproof_model::recording::{Content, Entry, Moment, TraceEvent};
use hookproof_model::{Address, Found, FoundPlace, Gap, GapKind, Holding, Recording, SourceKind};

use super::effects::{from_last_reset, since_reset};

/// Finds some texts in any letter case, and in the encodings that hide nothing.
pub struct Finder {
    automaton: AhoCorasick,
    /// For each pattern, the index of its text.
    texts: Vec<u32>,
}

fn forms_of(text: &str) -> Vec<Vec<u8>> {
    let mut forms =
        vec![text.into(), text.encode_utf16().flat_map(u16::to_le_bytes).collect(), hex::encode(text).into()];
    // Node writes a Buffer as a list of numbers.
    forms.extend(
        [",", ", "].map(|comma| Vec::from_iter(text.bytes().map(|byte| byte.to_string())).join(comma).into()),
    );
    // Base64 takes three bytes at a time, so a text has a form for each place at which it may start.
    // It may be cut into lines, which leaves one half of a long text whole.
    let halves = text
        .as_bytes()
        .chunks(text.len().div_ceil(2).max(16))
        .filter(|half| half.len() >= text.len().min(16));
    for rest in halves.flat_map(|half| (0..3).filter_map(|skipped| half.get(skipped..))) {
        let whole = &rest[..rest.len() / 3 * 3];
        forms.extend([STANDARD_NO_PAD, URL_SAFE_NO_PAD].map(|engine| engine.encode(whole).into()));
    }
    forms
}

impl Finder {
    pub fn new(texts: &[String]) -> anyhow::Result<Self> {
        let forms = texts
            .iter()
            .zip(0..)
            .flat_map(|(text, index)| forms_of(text).into_iter().map(move |form| (form, index)));
        let (patterns, texts): (Vec<_>, _) = forms.unzip();
        Ok(Self { automaton: AhoCorasick::builder().ascii_case_insensitive(true).build(patterns)?, texts })
    }

    /// The indexes of the texts that are there.
    pub fn in_bytes(&self, bytes: &[u8]) -> BTreeSet<u32> {
        self.automaton.find_iter(bytes).map(|found| self.texts[found.pattern().as_usize()]).collect()
    }

    pub fn in_stream(&self, stream: impl Read) -> io::Result<BTreeSet<u32>> {
        self.automaton
            .stream_find_iter(stream)
            .map(|found| Ok(self.texts[found?.pattern().as_usize()]))
            .collect()
    }
}

pub fn places(name: &str, texts: BTreeSet<u32>, holding: Holding) -> impl Iterator<Item = FoundPlace> {
    texts.into_iter().map(move |text| FoundPlace { name: name.into(), text, holding })
}

/// Each with whether it is only bookkeeping.
pub fn written_files(recording: &Recording) -> BTreeMap<String, bool> {
    let mut files = BTreeMap::new();
    let mut note =
        |path: &String, bookkeeping: bool| *files.entry(path.clone()).or_insert(true) &= bookkeeping;
    for entry in from_last_reset(&recording.entries) {
        match entry {
            Entry::Trace(TraceEvent::Wrote { path, bookkeeping }) => note(path, *bookkeeping),
            Entry::Snapshot(set) => {
                let deltas = set.parts.iter().flat_map(|part| &part.deltas);
                for delta in deltas {
                    if let Some(path) = &delta.file {
                        note(path, delta.bookkeeping);
                    }
                }
            }
            _ => {}
        }
    }
    files
}

/// All but the files' own content.
pub fn in_snapshots(recording: &Recording, finder: &Finder) -> Found {
    let entries = from_last_reset(&recording.entries);
    let seen = since_reset(recording, recording.entries.len());
    let mut found = Found { searched: seen.watched, gaps: seen.gaps, ..Found::default() };
    let mut latest = BTreeMap::new();
    let mut addresses = Vec::new();
    for entry in entries {
        match entry {
            Entry::Trace(TraceEvent::Connected { address, .. }) => addresses.push(address),
            // Neither the server's start nor `setup` had the texts.
            Entry::Snapshot(set) if set.moment == Moment::Start => addresses.clear(),
            Entry::Snapshot(set) => {
                for part in &set.parts {
                    let deltas = part.deltas.iter().filter(|delta| delta.file.is_none());
                    latest.extend(deltas.map(|delta| ((part.kind, &part.source, &delta.key), &delta.after)));
                }
            }
            _ => {}
        }
    }
    for ((kind, source, key), content) in latest {
        let Some(text) = content.as_ref().and_then(Content::text) else { continue };
        let (name, holding) = match kind {
            SourceKind::Reader => (source.clone(), Holding::Shown),
            _ => (format!("{source} {key}"), Holding::Stored),
        };
        found.places.extend(places(&name, finder.in_bytes(format!("{key} {text}").as_bytes()), holding));
        if kind != SourceKind::Reader && is_a_summary(text) {
            let cause = format!("{name} is too large to show by record, and so was not searched");
            found.gaps.push(Gap::new(GapKind::TooLarge, name, cause));
        }
    }
    // A resolver on this machine passes the name on.
    let leads_out = |address: &&String| {
        Address::parse(address).is_some_and(|address| address.port == 53 || !address.is_loopback())
    };
    found.hosts = Vec::from_iter(BTreeSet::from_iter(addresses.into_iter().filter(leads_out).cloned()));
    found
}

/// A probe shows many records by their number and a digest. A row with a column `digest` has others beside it.
fn is_a_summary(entry: &str) -> bool {
    let Ok(serde_json::Value::Object(members)) = serde_json::from_str(entry) else { return false };
    let is_a_count = |key: &str| members.get(key).is_some_and(serde_json::Value::is_u64);
    members.contains_key("digest") && ["rows", "keys", "length", "count"].into_iter().any(is_a_count)
}

#[cfg(test)]
mod tests {
    use super::*;
    use hookproof_testing::{Recorded, connected, delta};

    fn finder() -> Finder {
        Finder::new(&["other-text".into(), "Ab1Cd2Ef3Gh4".into()]).unwrap()
    }

    #[test]
    fn an_encoding_hides_nothing() {
        let mut forms = Vec::from_iter(
            ["", "a", "ab"].map(|before| STANDARD_NO_PAD.encode(format!("{before}Ab1Cd2Ef3Gh4!"))),
        );
        forms.extend(["ab1cd2ef3gh4".into(), hex::encode_upper("Ab1Cd2Ef3Gh4")]);
        assert!(forms.iter().all(|form| finder().in_bytes(form.as_bytes()) == [1].into()), "{forms:?}");
        assert!(finder().in_bytes(b"Ab1Cd2******").is_empty());
    }

    #[test]
    fn only_what_a_probe_still_shows_is_found() {
        let held = Some("Ab1Cd2Ef3Gh4");
        let recorded = Recorded::writer()
            .tracing(connected("127.0.0.1:6379"))
            .tracing(connected("127.0.0.53:53"))
            .snapshot(Moment::AfterCall, vec![delta("kept", None, held), delta("gone", None, held)])
            .snapshot(Moment::Exit, vec![delta("gone", held, None)]);
        let found = in_snapshots(&recorded.recording, &finder());
        assert_eq!(
            found.places,
            [FoundPlace { name: "probe kept".into(), text: 1, holding: Holding::Stored }]
        );
        assert_eq!(found.hosts, ["127.0.0.53:53"]);
    }
}
