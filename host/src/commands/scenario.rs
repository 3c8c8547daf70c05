//! Builds the scenario that audits one tool: a warm-up and the timed calls, with a snapshot after each.

use hookproof_arguments::{self as arguments, Chain, Freedom, Hints, MadeUp};
use hookproof_config::{Config, Intent, ToolEntry};
use hookproof_model::recording::NotCalled;
use hookproof_model::setup::SetupCall;
use hookproof_model::{Case, Corrections, HookInput, Limit, Limits, Scenario, Step, Tool};
use hookproof_runner::consent::Consent;

const FEWEST_CALLS: u32 = 6;

/// Lays what the user says of a tool over its case.
pub fn apply_config(case: &mut Case, config: &Config, entry: Option<&ToolEntry>) {
    case.budget = config.thresholds.or(case.budget);
    if let Some(entry) = entry {
        case.expectations.volatile.clone_from(&entry.volatile);
        case.expectations.nondeterministic = entry.nondeterministic;
        case.expectations.appends = entry.intent == Some(Intent::Append);
    }
    if !config.bookkeeping.is_empty() {
        case.expectations.bookkeeping.clone_from(&config.bookkeeping);
    }
}

/// How to call one tool.
#[derive(Default)]
pub struct Plan {
    pub setup: Vec<SetupCall>,
    pub arguments: MadeUp,
}

impl Plan {
    /// Without the user's `setup`.
    pub async fn made_up(
        tool: &Tool,
        chain: &Chain<'_>,
        hints: &Hints,
        consent: &Consent,
    ) -> Result<Self, NotCalled> {
        let freedom = match () {
            () if consent.is_isolated() => Freedom::Write,
            () if consent.is_harmless(tool) => Freedom::Read,
            () => Freedom::None,
        };
        let with_setup = (!chain.calls.is_empty()).then(|| chain.hints(hints));
        let made_up = arguments::make_up(tool, with_setup.as_ref().unwrap_or(hints), freedom).await;
        let mut arguments = made_up.map_err(NotCalled::Failed)?;
        let options =
            arguments.corrections.iter_mut().flat_map(|Corrections { options, guesses, .. }| {
                options.values_mut().chain(guesses.iter_mut().flat_map(|(_, values)| values))
            });
        arguments
            .candidates
            .iter_mut()
            .chain(options)
            .chain(arguments.variants.iter_mut().map(|(_, value)| value))
            .for_each(|value| *value = chain.with_references(value));
        Ok(Self { setup: chain.calls.clone(), arguments })
    }

    fn first_steps(&self, then: Option<Step>) -> Vec<Step> {
        let first = Step::FirstUsable(
            self.arguments.candidates.clone(),
            self.arguments.corrections.clone().map(Box::new),
        );
        self.setup.iter().cloned().map(Box::new).map(Step::Setup).chain(then).chain([first]).collect()
    }

    /// Only to learn what the tool answers.
    pub fn one_call(&self, case: Case) -> Scenario {
        Scenario { deadline: case.budget.deadline(), case, steps: self.first_steps(None) }
    }

    pub fn audit(
        &self,
        case: Case,
        input: Option<&HookInput>,
        tries: Option<u32>,
        limits: &Limits,
    ) -> Scenario {
        let mut steps = self.first_steps(Some(Step::Baseline));
        steps.push(Step::Snapshot);
        steps.extend((1..tries.unwrap_or(0).max(FEWEST_CALLS)).flat_map(|_| [Step::Repeat, Step::Snapshot]));
        let most = limits.count(Limit::AddedCalls);
        let variants = self.arguments.variants.iter().take(most).cloned();
        steps.extend(
            variants.flat_map(|(pointer, value)| [Step::Variant(pointer, value.into()), Step::Snapshot]),
        );
        if case.isolated && case.tool.claims("readOnlyHint") && input.is_none() {
            steps.push(Step::UnknownNames(most.saturating_sub(self.arguments.variants.len())));
        }
        steps.push(Step::FindNoise);
        let varied = input.filter(|input| input.varied != input.usual);
        steps.extend(
            varied.into_iter().flat_map(|input| [Step::Varied(input.varied.clone().into()), Step::Snapshot]),
        );
        Scenario { deadline: case.budget.deadline(), case, steps }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn steps(tries: Option<u32>, varied: Value) -> Vec<Step> {
        let input = HookInput { usual: json!({ "q": 1 }), varied };
        Plan::default().audit(Case::new(Tool::unlisted("it")), Some(&input), tries, &Limits::default()).steps
    }

    #[test]
    fn there_are_at_least_six_calls_and_a_snapshot_after_each() {
        for (tries, calls) in [(None, 6), (Some(2), 6), (Some(9), 9)] {
            let steps = steps(tries, json!({ "q": 1 }));
            let is_call =
                |step: &Step| matches!(step, Step::FirstUsable(..) | Step::Repeat | Step::Varied(_));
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
            Step::Varied(json!({ "q": 2 }).into()),
            Step::Snapshot
        ]));
    }
}
