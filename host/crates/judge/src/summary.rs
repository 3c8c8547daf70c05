//! Turns a tool's facts and its suites' results into its part of the report.

use hookproof_model::recording::Entry;
use hookproof_model::report::{
    Changes, Place, StateChange, StateReport, SuiteResult, Timing, ToolReport, TraceReport,
};
use hookproof_model::{Effect, Facts, GapKind, Observation, Recording, Secrets, json, text};
use serde_json::json;

use super::score;

const CHANGES_SHOWN: usize = 10;
/// How many characters of each string in the arguments are kept.
const ARGUMENT_LENGTH: usize = 2000;
const REPLY_LENGTH: usize = 200;

/// Each result comes with its suite's weight.
pub fn tool_report(
    recording: &Recording,
    facts: Option<&Facts>,
    results: Vec<(SuiteResult, u32)>,
    secrets: &Secrets,
) -> ToolReport {
    let plan = recording.entries.iter().find_map(|entry| match entry {
        Entry::Plan { setup, args } => Some((setup.clone(), args.clone())),
        _ => None,
    });
    let (setup, mut args) = plan
        .unwrap_or_else(|| (Vec::new(), facts.map_or_else(|| json!({}), |facts| facts.arguments.clone())));
    json::rewrite_strings(&mut args, "", &mut |_, argument| {
        *argument = text::clip(argument, ARGUMENT_LENGTH).into()
    });
    let servings = recording.calls().filter_map(|call| call.serving.as_ref());
    let touched: std::collections::BTreeSet<&String> =
        servings.flat_map(|serving| &serving.touched).collect();
    let calls_elsewhere = recording
        .entries
        .iter()
        .map(|entry| if let Entry::Blame(blame) = entry { blame.requests } else { 0 });
    let scores = Vec::from_iter(results.iter().map(|(result, weight)| (result.score, *weight)));

    ToolReport {
        tool: recording.case.tool.name.clone(),
        score: if scores.is_empty() { 100 } else { score::weighted_mean(&scores) },
        calls: recording
            .calls()
            .map(|call| call.requests)
            .chain(calls_elsewhere)
            .chain([recording.calls_in_series() as u32])
            .fold(0, u32::saturating_add),
        replied: facts.is_some_and(|facts| facts.replied),
        args,
        reply: facts
            .filter(|facts| facts.replied && facts.case.is_guess)
            .and_then(|facts| facts.calls.iter().find(|call| call.succeeded()))
            .map(|call| text::clip(call.output().trim(), REPLY_LENGTH).into()),
        setup,
        suite_results: Box::<[_]>::from_iter(results.into_iter().map(|(result, _)| result)).into(),
        state: facts
            .map(|facts| &facts.observation)
            .filter(|seen| is_worth_a_word(seen))
            .map(|seen| state_report(seen, secrets)),
        trace: facts.and_then(|facts| facts.trace.as_ref()).map(TraceReport::of),
        timing: facts.map(|facts| Timing::of(&facts.calls, facts.varied_call.as_ref(), facts.case.budget)),
        definition: recording.case.definition.clone(),
        touched: touched.into_iter().cloned().collect(),
        snippet: None,
    }
}

/// Not if the user, or the choice of suites, left the state unwatched.
fn is_worth_a_word(observation: &Observation) -> bool {
    !observation.watched.is_empty()
        || observation.gaps.iter().any(|gap| !matches!(gap.kind, GapKind::NoProbe | GapKind::NotWanted))
}

/// A suite's own words may hold a secret that it was granted.
pub fn fit_to_show(mut result: SuiteResult, secrets: &Secrets) -> SuiteResult {
    result.evidence = result.evidence.into_iter().map(|finding| finding.fit_to_show(secrets)).collect();
    let mut details = result.details.parsed();
    details.values_mut().for_each(|detail| secrets.mask_value(detail));
    result.details = details.into();
    for call in &mut result.added_calls {
        call.tool = call.tool.as_ref().map(|name| secrets.masked_name(name));
        secrets.mask_value(&mut call.args);
        json::rewrite_strings(&mut call.args, "", &mut |_, argument| {
            *argument = text::clip(argument, ARGUMENT_LENGTH).into()
        });
    }
    result
}

fn state_report(observation: &Observation, secrets: &Secrets) -> StateReport {
    let changes = |effect: Option<&Effect>| {
        let all = effect.map_or(&[][..], |effect| &effect.changes);
        let shown = all.iter().take(CHANGES_SHOWN).cloned().map(|change| StateChange {
            place: Place::new(Some(change.source), Some(change.place), change.before, change.after)
                .fit_to_show(secrets),
            bookkeeping: change.bookkeeping,
        });
        Changes { shown: shown.collect(), total: all.len() }
    };
    StateReport {
        observed: observation.watched.clone(),
        gaps: observation.gaps.iter().map(|gap| text::clip(&gap.to_string(), 2000).into()).collect(),
        first_call: changes(observation.effects.first()),
        repeat: changes(observation.effects.iter().skip(1).find(|effect| !effect.changes.is_empty())),
    }
}
