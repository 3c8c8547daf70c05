//! Builds the scenario that audits one tool: a warm-up and the timed calls, with a snapshot after each.

use serde_json::Value;

use crate::arguments::{self, Hints};
use crate::config::{Config, Intent, ToolEntry};
use crate::model::recording::NotCalled;
use crate::model::{Case, Expectations, HookInput, Input, Scenario, Step};
use crate::runner::consent::Consent;

const FEWEST_CALLS: u32 = 6;

/// Lays what the user says of a tool over its case.
pub fn apply_config(case: &mut Case, config: &Config, entry: Option<&ToolEntry>) {
    case.budget = config.thresholds.or(case.budget);
    if let Some(entry) = entry {
        case.expectations = Expectations {
            volatile: entry.volatile.clone(),
            nondeterministic: entry.nondeterministic,
            appends: entry.intent == Some(Intent::Append),
        };
    }
}

/// The arguments to try, in turn: the hook's, the user's, or made-up ones. Notes whether they are a guess.
pub async fn candidates(
    case: &mut Case,
    given: Option<Value>,
    consent: &Consent,
    hints: &Hints,
) -> Result<Vec<Value>, NotCalled> {
    let tool = &case.tool;
    if let Some(why) = consent.refusal(tool) {
        return Err(NotCalled::NoConsent(why));
    }
    let is_made_up = given.is_none();
    let candidates = match given {
        Some(arguments) => vec![arguments],
        None => {
            let hints = Some(hints).filter(|_| consent.is_harmless(tool));
            arguments::candidates(tool, hints, consent.isolate).await.map_err(NotCalled::Failed)?
        }
    };
    case.is_guess =
        (is_made_up && tool.needs_arguments()) || candidates.iter().any(arguments::holds_a_stand_in);
    Ok(candidates)
}

pub fn build(
    case: Case,
    candidates: Vec<Value>,
    input: Option<HookInput>,
    entry: Option<&ToolEntry>,
    tries: Option<u32>,
) -> Scenario {
    let setup = entry.iter().flat_map(|entry| &entry.setup);
    let mut steps: Vec<Step> =
        setup.map(|call| Step::Setup(Input::tool(&call.tool, &call.args.clone().into()))).collect();
    steps.extend([Step::Baseline, Step::FirstUsable(candidates), Step::Snapshot]);
    steps.extend((1..tries.unwrap_or(0).max(FEWEST_CALLS)).flat_map(|_| [Step::Repeat, Step::Snapshot]));
    steps.push(Step::FindNoise);
    let varied = input.filter(|input| input.varied != input.usual);
    steps.extend(varied.into_iter().flat_map(|input| [Step::Varied(input.varied), Step::Snapshot]));
    Scenario { deadline: case.budget.deadline(), case, steps }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::Tool;

    fn steps(tries: Option<u32>, varied: Value) -> Vec<Step> {
        let input = HookInput { usual: json!({ "q": 1 }), varied };
        build(Case::new(Tool::unlisted("it")), vec![json!({ "q": 1 })], Some(input), None, tries).steps
    }

    #[test]
    fn there_are_at_least_six_calls_and_a_snapshot_after_each() {
        for (tries, calls) in [(None, 6), (Some(2), 6), (Some(9), 9)] {
            let steps = steps(tries, json!({ "q": 1 }));
            let is_call = |step: &Step| matches!(step, Step::FirstUsable(_) | Step::Repeat | Step::Varied(_));
            assert_eq!(
                steps.windows(2).filter(|pair| is_call(&pair[0]) && pair[1] == Step::Snapshot).count(),
                calls
            );
        }
    }

    #[test]
    fn a_varied_call_comes_after_all_that_is_measured() {
        assert!(steps(None, json!({ "q": 2 })).ends_with(&[
            Step::FindNoise,
            Step::Varied(json!({ "q": 2 })),
            Step::Snapshot
        ]));
    }
}
