//! Pure functions from a recording to facts: which calls worked, what changed, what is noise, and
//! what could not be seen. Nothing here does I/O.

pub mod background;
pub mod blame;
mod bookkeeping;
mod commits;
mod diff;
mod effects;
mod error_words;
mod gaps;
mod intervals;
pub mod late;
mod noise;
mod other_clients;
mod queues;
mod real;
mod rows;
pub mod search;
mod second_setup;
#[cfg(test)]
mod tests;
mod times;
pub mod usable;
pub mod witnesses;

pub use bookkeeping::{is_bookkeeping, moved_by_all_readers};
pub use diff::merge;
pub use effects::from_last_reset;
use hookproof_model::recording::{Entry, Moment, Purpose};
use hookproof_model::{Call, Experiment, ExperimentResult, Facts, HookTrace, Input, Recording, Refusal};
pub use intervals::Timeline;
pub use real::Reach;
pub use second_setup::{after_second_setup, why_setup_fell_short};
use serde_json::json;

/// `None` if the tool was not called.
pub fn analyse(recording: &Recording) -> Option<Facts> {
    let calls_for = |wanted: Purpose| {
        recording.entries.iter().filter_map(move |entry| match entry {
            Entry::Call { purpose, input, call } if *purpose == wanted => Some((input, call)),
            _ => None,
        })
    };
    let arguments = match calls_for(Purpose::Measured).next()?.0 {
        Input::Tool { arguments, .. } => arguments.as_ref().clone(),
        _ => json!({}),
    };
    let timeline = Timeline::of(recording);
    let mut calls: Vec<Call> = calls_for(Purpose::Measured).map(|(_, call)| call.clone()).collect();
    calls[0].duration =
        timeline.blames().filter_map(|blame| blame.first_call).fold(calls[0].duration, Ord::max);
    Some(Facts {
        replied: calls.iter().any(|call| usable::is_usable(call, recording.case.is_guess)),
        varied_call: calls_for(Purpose::Varied).next().map(|(_, call)| call.clone()),
        observation: effects::of_calls(&timeline),
        trace: timeline.is_traced().then(|| trace_of(&timeline)),
        case: recording.case.clone(),
        arguments,
        calls,
    })
}

/// The first snapshot shows what the server did at its start.
pub fn setup_changed_data(recording: &Recording) -> bool {
    let timeline = Timeline::of(recording);
    let mut later_starts =
        timeline.intervals.iter().skip(1).filter(|interval| interval.moment() == Moment::Start);
    later_starts.any(|interval| !interval.touched().is_empty())
}

/// The outcome of the experiment that starts at the entry `index`.
pub fn experiment(recording: &Recording, index: usize) -> Result<ExperimentResult, Refusal> {
    let is_next = |entry: &Entry| matches!(entry, Entry::Experiment { .. });
    let end = recording.entries[index + 1..]
        .iter()
        .position(is_next)
        .map_or(recording.entries.len(), |at| index + 1 + at);
    let mut result = ExperimentResult::default();
    for entry in &recording.entries[index..end] {
        match entry {
            Entry::Refused(refusal) => return Err(refusal.clone()),
            Entry::Call { purpose: Purpose::Experiment, call, .. } => result.calls.push(call.clone()),
            Entry::Answer(answer) => result.answer = Some(answer.clone()),
            _ => {}
        }
    }
    if matches!(recording.entries[index], Entry::Experiment { request: Experiment::Snapshot, .. }) {
        result.observation = effects::since_reset(recording, end);
    }
    Ok(result)
}

fn trace_of(timeline: &Timeline) -> HookTrace {
    let mut trace = HookTrace::default();
    for event in timeline.own_events() {
        trace.add(event.clone());
    }
    trace
}
