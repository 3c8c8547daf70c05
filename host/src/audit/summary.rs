//! Turns a tool's trial and its suites' results into its part of the report.

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{Ran, score};
use crate::model::report::{Changes, Place, StateChange, StateReport, SuiteResult, ToolReport};
use crate::model::{Call, Effect, Gap, Observation, Secrets, Tool, json, text};

const CHANGES_SHOWN: usize = 10;
/// How many characters of each string in the arguments are kept.
const ARGUMENT_LENGTH: usize = 2000;

pub fn tool_report(
    tool: &Tool,
    ran: Option<&Ran>,
    added_calls: &[Call],
    results: Vec<(SuiteResult, u32)>,
    secrets: &Secrets,
) -> ToolReport {
    let trial = ran.map(|ran| &*ran.trial);
    let calls = || {
        trial.into_iter().flat_map(|trial| trial.calls.iter().chain(&trial.varied_call)).chain(added_calls)
    };
    let mut args = trial.map_or_else(|| Value::Object(Default::default()), |trial| trial.arguments.clone());
    secrets.mask_value(&mut args);
    json::rewrite_strings(&mut args, "", &mut |_, argument| {
        *argument = text::clip(argument, ARGUMENT_LENGTH).into()
    });
    let mut touched: Vec<String> = calls()
        .filter_map(|call| call.serving.as_ref())
        .flat_map(|serving| serving.touched.clone())
        .collect();
    touched.sort();
    touched.dedup();

    ToolReport {
        tool: secrets.masked_name(&tool.name),
        score: score::weighted_mean(
            &results.iter().map(|(result, weight)| (result.score, *weight)).collect::<Vec<_>>(),
        ),
        calls: calls().map(|call| call.requests).sum::<u32>() + ran.map_or(0, |ran| ran.rehearsals),
        replied: ran.is_some_and(|ran| ran.replied),
        args,
        suite_results: results.into_iter().map(|(result, _)| fit_to_show(result, secrets)).collect(),
        state: trial
            .map(|trial| &trial.observation)
            .filter(|seen| !seen.watched.is_empty())
            .map(|seen| state_report(seen, secrets)),
        definition: ["description", "inputSchema", "outputSchema", "annotations"]
            .into_iter()
            .filter_map(|part| Some((part.into(), fingerprint(tool.listing.get(part)?.clone()))))
            .collect(),
        touched,
        snippet: None,
    }
}

fn fit_to_show(mut result: SuiteResult, secrets: &Secrets) -> SuiteResult {
    result.evidence = result.evidence.into_iter().map(|finding| finding.fit_to_show(secrets)).collect();
    result.details.values_mut().for_each(|detail| secrets.mask_value(detail));
    result
}

fn fingerprint(mut part: Value) -> String {
    part.sort_all_objects();
    hex::encode(&Sha256::digest(part.to_string())[..6])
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
        observed: observation.watched.iter().map(|what| secrets.masked(what)).collect(),
        gaps: observation
            .gaps
            .iter()
            .map(|(Gap::Unobserved(why) | Gap::ProbeFailed(why))| {
                text::clip(&secrets.masked(why), 2000).into()
            })
            .collect(),
        first_call: changes(observation.effects.first()),
        repeat: changes(observation.effects.iter().skip(1).find(|effect| !effect.changes.is_empty())),
    }
}
