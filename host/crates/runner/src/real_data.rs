//! Where the user's own data is in reach: a tool that changes it is not called again, and the report says what changed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use hookproof_analysis::{Reach, Timeline};
use hookproof_arguments::files;
use hookproof_claude::payload::SAMPLE_FILE;
use hookproof_model::recording::{Entry, Moment, TraceEvent};
use hookproof_model::text::list;
use hookproof_model::{Gap, GapKind, Location, credentials, json};
use hookproof_system::locate;
use serde_json::Value;

use super::recorder::Recorder;
use super::scenarios::Runner;
use super::sequence::{CLOCK_TICK, Sequence};

/// The largest file that is searched for the name of a sample file.
const LARGEST_SEARCHED: u64 = 64 << 20;

/// What an audit has left on this machine, or in a service.
#[derive(Default)]
pub struct Aftermath {
    /// The places, by the tool or the hook that changed them.
    pub changed: BTreeMap<String, BTreeSet<String>>,
    pub kept_credentials: BTreeSet<PathBuf>,
}

impl Aftermath {
    pub fn note(&mut self, by: &str, places: impl IntoIterator<Item = String>) {
        let places = places.into_iter().filter(|place| !locate::is_hookproofs(place.as_ref()));
        // A sample file goes when the audit ends.
        for place in places.filter(|place| !files::is_a_sample(place.as_ref()) || Path::new(place).exists()) {
            self.changed.entry(by.into()).or_default().insert(with_its_samples(place));
        }
    }

    pub fn add(&mut self, other: Self) {
        other.changed.into_iter().for_each(|(by, places)| self.changed.entry(by).or_default().extend(places));
        self.kept_credentials.extend(other.kept_credentials);
    }
}

/// The made-up files that a real one now names, as Git's index does after a hook has staged one.
pub fn samples_named_in(file: &Path) -> BTreeSet<String> {
    let is_small = file.metadata().is_ok_and(|file| file.is_file() && file.len() <= LARGEST_SEARCHED);
    let content = if is_small { std::fs::read(file).unwrap_or_default() } else { Vec::new() };
    let name_at = |start: usize| {
        let name =
            content[start..].iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte));
        name.map(|byte| char::from(*byte)).collect::<String>()
    };
    memchr::memmem::find_iter(&content, SAMPLE_FILE).take(1000).map(name_at).collect()
}

fn with_its_samples(place: String) -> String {
    let samples = Vec::from_iter(samples_named_in(place.as_ref()));
    if samples.is_empty() {
        place
    } else {
        format!("{place} (it now names the made-up {})", list(&samples, 10))
    }
}

/// Whether made-up arguments name a file that the tool must not be handed.
pub fn names_a_protected_file(arguments: &Value, location: &Location, reach: &Reach) -> bool {
    let folders = || location.cwd.iter().chain(&location.paths);
    json::strings(arguments).into_iter().any(|(_, text)| {
        let path = Path::new(text.strip_prefix("file://").unwrap_or(&text));
        let is_protected = credentials::files::is_named_as_one(path)
            || (!reach.containment.is_sandboxed() && !files::is_a_sample(path));
        is_protected && folders().any(|folder| folder.join(path).is_file())
    })
}

pub fn was_stopped(recorder: &Recorder) -> bool {
    recorder.gaps().iter().any(|gap| gap.kind == GapKind::Stopped)
}

impl Sequence<'_> {
    /// Whether the calls must end here. It says so in the recording.
    pub(super) async fn must_stop(&mut self) -> bool {
        if !self.stops_at_a_change || !self.last_snapshots_differ() || self.really_changed().is_empty() {
            return false;
        }
        // One call cannot show that a field moves with each.
        self.find_noise(true).await;
        if self.was_pending_before {
            self.idle_snapshots(CLOCK_TICK).await;
        }
        let changed = Vec::from_iter(self.really_changed());
        if changed.is_empty() {
            return false;
        }
        let cause = format!("it changed real data ({}), so it was not called again", list(&changed, 3));
        self.recorder.push(Entry::Gap(Gap::new(GapKind::Stopped, "", cause)));
        true
    }

    fn last_snapshots_differ(&self) -> bool {
        let recording = self.recorder.lock();
        let mut since_the_call =
            recording.entries.iter().rev().take_while(|entry| !matches!(entry, Entry::Call { .. }));
        since_the_call.any(|entry| {
            matches!(entry, Entry::Snapshot(set) if set.parts.iter().any(|part| !part.deltas.is_empty()))
        })
    }

    fn really_changed(&self) -> BTreeSet<String> {
        let recording = self.recorder.lock();
        let timeline = Timeline::of(&recording);
        let mut changed = self.session.reach.changed_by_calls(&timeline);
        // A timer that the server had before the calls may keep a file moving.
        changed.retain(|store| !(self.was_pending_before && timeline.keeps_moving(store)));
        changed
    }
}

impl Runner {
    /// For when the target is closed.
    pub fn aftermath(&self) -> Aftermath {
        let mut aftermath =
            Aftermath { kept_credentials: self.pool.starter.keep_credentials(), ..Aftermath::default() };
        for run in self.runs.iter().filter(|_| !self.consent.is_isolated()) {
            let recording = run.recorder.lock();
            let (timeline, by) = (Timeline::whole(&recording), &recording.case.tool.name);
            aftermath.note(by, self.reach.changed_by_calls(&timeline));
            if run.has_setup() {
                aftermath
                    .note(&format!("the setup of {by}"), self.reach.changed_at(&[Moment::Start], &timeline));
            }
            let written = timeline.own_events().filter_map(|event| match event {
                TraceEvent::Wrote { path, .. } if self.reach.has_file(path) => Some(path.clone()),
                _ => None,
            });
            let written = BTreeSet::from_iter(written).into_iter();
            aftermath.note(by, written.filter(|path| !samples_named_in(path.as_ref()).is_empty()));
        }
        aftermath.note("a write after a reply", self.changed_late.clone());
        aftermath
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use hookproof_model::Containment;

    #[test]
    fn a_real_file_is_handed_out_only_in_a_sandbox_and_credentials_never() -> std::io::Result<()> {
        let folder = tempfile::tempdir()?;
        for name in ["notes.txt", "credentials.json", "hookproof-sample.txt"] {
            std::fs::write(folder.path().join(name), "text")?;
        }
        let location = Location { cwd: Some(folder.path().into()), ..Location::default() };
        let protected = |containment| {
            let reach = Reach { containment, ..Reach::default() };
            ["notes.txt", "credentials.json", "hookproof-sample.txt", "new.txt", "."]
                .map(|name| names_a_protected_file(&json!({ "path": name }), &location, &reach))
        };
        assert_eq!(protected(Containment::Real), [true, true, false, false, false]);
        assert_eq!(protected(Containment::Networked), [false, true, false, false, false]);
        Ok(())
    }

    #[test]
    fn a_file_that_names_a_sample_says_so() -> std::io::Result<()> {
        let index = tempfile::NamedTempFile::new()?;
        std::fs::write(&index, b"DIRC\0\x17hookproof-sample-a.md\0\0")?;
        let mut aftermath = Aftermath::default();
        aftermath.note("stage.sh", [index.path().display().to_string()]);
        let place = format!("{} (it now names the made-up hookproof-sample-a.md)", index.path().display());
        assert_eq!(aftermath.changed["stage.sh"], [place].into());
        Ok(())
    }
}
