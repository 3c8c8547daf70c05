//! What a reader's call after a second `setup` adds to its own recording.

use hookproof_model::recording::{Blame, Entry, NotCalled, Purpose};
use hookproof_model::text::clip;
use hookproof_model::{Change, Gap, GapKind, Input, Recording};

use super::intervals::Timeline;
use super::{effects, gaps, usable};

pub fn after_second_setup(own: &Recording, second: &Recording) -> Vec<Entry> {
    let timeline = Timeline::of(second);
    let blamed = timeline.blames().map(|blame| blame.requests);
    let mut blame =
        Blame { requests: second.calls().map(|call| call.requests).chain(blamed).sum(), ..Blame::default() };
    let failure = second.entries.iter().find_map(|entry| match entry {
        Entry::NotCalled(NotCalled::Failed(why)) => {
            Some(Gap::new(GapKind::Incomplete, "", format!("`setup` could not be run a second time: {why}")))
        }
        Entry::Call { input, call, .. } => gaps::unanswered(input, call),
        _ => None,
    });
    let (changes, gaps) = match failure {
        _ if !data_changes(&Timeline::of(own)).0.is_empty() => Default::default(),
        // A call that was cancelled may still be writing.
        Some(gap) => (Vec::new(), vec![gap]),
        None => data_changes(&timeline),
    };
    let last = second.entries.iter().rev().find_map(|entry| match entry {
        Entry::Call { purpose: Purpose::Setup, input: Input::Tool { name, arguments }, .. } => {
            Some(format!("{name} {}", clip(&arguments.to_string(), 200)))
        }
        _ => None,
    });
    let label = |source: &str| format!("after a further {}: {source}", last.as_deref().unwrap_or_default());
    blame.first.extend(changes.into_iter().map(|change| Change { source: label(&change.source), ..change }));
    [Entry::Blame(blame)].into_iter().chain(gaps.into_iter().map(Entry::Gap)).collect()
}

/// The last refusal, if fewer calls of `setup` worked than were `planned`.
pub fn why_setup_fell_short(recording: &Recording, planned: usize) -> Option<String> {
    let calls = recording.entries.iter().filter_map(|entry| match entry {
        Entry::Call { purpose: Purpose::Setup, call, .. } => Some(call),
        _ => None,
    });
    let (worked, refused): (Vec<_>, Vec<_>) = calls.partition(|call| usable::is_usable(call, true));
    let last = refused.last().filter(|call| worked.len() < planned && call.was_answered())?;
    last.error_text().or_else(|| usable::error_in(last, true))
}

fn data_changes(timeline: &Timeline) -> (Vec<Change>, Vec<Gap>) {
    let observed = effects::of_calls(timeline);
    let changes = observed.effects.into_iter().flat_map(|effect| effect.changes);
    (changes.filter(|change| !change.bookkeeping).collect(), observed.gaps)
}
