//! One tool's trial: a warm-up and the timed calls, with pictures of the state between them.

use std::sync::Arc;

use serde_json::Value;

use super::lab::{Lab, Plan};
use super::{Auditor, Case, Ran, arguments, codes, consent, unflagged};
use crate::component::Needs;
use crate::config::Intent;
use crate::model::report::Finding;
use crate::model::{Call, Expectations, Outcome, Trial};

const FEWEST_CALLS: u32 = 6;

impl Auditor<'_> {
    /// The error is the finding for every suite that needs calls.
    pub(super) async fn run_trial(&mut self, case: Case<'_>) -> Result<Ran, Finding> {
        let (tool, entry) = (case.tool, self.entry(case.tool));
        if !self.may_call(tool) {
            return Err(Finding::new(&codes::NO_CONSENT, consent::objection(tool).unwrap_or_default()));
        }
        let unusable = |why: String| Finding::new(&codes::NO_USABLE_REPLY, why);
        let given = case.arguments.or_else(|| entry?.args.clone().map(Value::from));
        let made_up = given.is_none();
        let candidates = match given {
            Some(arguments) => vec![arguments],
            None => arguments::candidates(
                tool,
                Some(&self.hints).filter(|_| self.is_harmless(tool)),
                self.settings.isolate,
            )
            .await
            .map_err(unusable)?,
        };

        let is_guess =
            (made_up && tool.needs_arguments()) || candidates.iter().any(arguments::holds_a_stand_in);

        let budget = self.config.thresholds.or(case.budget);
        let plan = Plan {
            tool: tool.name.clone(),
            deadline: budget.deadline(),
            setup: entry
                .iter()
                .flat_map(|entry| &entry.setup)
                .map(|call| (call.tool.clone(), call.args.clone().into()))
                .collect(),
            arguments: candidates.clone(),
            isolated: self.settings.isolate,
            watches: self.kit.panel.needs(Needs::STATE),
        };
        let lab = Lab::open(self.target.clone(), self.observer.clone(), plan)
            .await
            .map_err(|error| unusable(format!("{error:#}")))?;

        let (arguments, first, rehearsals) = first_call(&lab, candidates, is_guess).await;
        let calls = rest_of_calls(
            &lab,
            &arguments,
            first,
            self.settings.tries.or(self.config.tries).unwrap_or(0).max(FEWEST_CALLS),
        )
        .await;
        let observation = lab.watch().await.conclude(&calls).await;
        let varied_call = match case
            .varied_arguments
            .filter(|varied| *varied != arguments && !calls.iter().any(ends_trial))
        {
            Some(varied) => Some(lab.call_and_wait(&varied).await),
            None => None,
        };
        if let Some(lost) = calls
            .iter()
            .find(|call| matches!(call.outcome, Outcome::Lost(_)))
            .filter(|_| calls.iter().any(Call::was_answered))
        {
            self.kit.context.console.warn(&format!(
                "some calls got no answer, and were not sent again: {}",
                lost.complaint().unwrap_or_default()
            ));
        }

        let expectations = entry.map(|entry| Expectations {
            volatile: entry.volatile.clone(),
            nondeterministic: entry.nondeterministic,
            appends: entry.intent == Some(Intent::Append),
        });
        let mut trial = Trial {
            tool: tool.clone(),
            arguments,
            calls,
            varied_call,
            budget,
            expectations: expectations.unwrap_or_default(),
            observation,
            hook: case.hook,
        };
        self.observer.learn_from(&mut trial);
        let replied = trial.calls.iter().any(|call| unflagged::is_usable(call, is_guess));
        // What a writer answers in its own sandbox is about data that the next tool will not find.
        if made_up
            && replied
            && trial
                .observation
                .effects
                .iter()
                .flat_map(|effect| &effect.changes)
                .all(|change| change.bookkeeping)
        {
            self.hints.harvest(&trial);
        }
        Ok(Ran { trial: Arc::new(trial), rehearsals, is_guess, replied, lab: Arc::new(lab) })
    }
}

/// Tries made-up arguments until some work. That call is the warm-up; those before it are counted.
async fn first_call(lab: &Lab, candidates: Vec<Value>, is_guess: bool) -> (Value, Call, u32) {
    let mut refused = Vec::new();
    for arguments in candidates {
        let call = lab.call(&arguments).await;
        if unflagged::is_usable(&call, is_guess) || !call.was_answered() {
            return (arguments, call, refused.len() as u32);
        }
        refused.push((arguments, call));
    }
    // The best guess gets the most telling error.
    let others = refused.len() as u32 - 1;
    let (arguments, call) = refused.swap_remove(0);
    (arguments, call, others)
}

async fn rest_of_calls(lab: &Lab, arguments: &Value, first: Call, total: u32) -> Vec<Call> {
    let mut calls = vec![first];
    while calls.last().is_some_and(|last| !ends_trial(last)) {
        let made = calls.len() as u32;
        if made <= 2 || made == total {
            lab.watch().await.picture_after(made, made == total).await;
        }
        if made == total {
            break;
        }
        let mut call = lab.call(arguments).await;
        // Equal replies share their bytes, so a large one is held once.
        if let Outcome::Replied { raw, .. } = &mut call.outcome
            && let Some(same) = calls.iter().filter_map(Call::success).find(|earlier| *earlier == raw)
        {
            *raw = same.clone();
        }
        calls.push(call);
    }
    calls
}

/// Whether trying again could only cost time.
fn ends_trial(call: &Call) -> bool {
    call.requests == 0 || call.is_fatal || matches!(call.outcome, Outcome::TimedOut | Outcome::Died(_))
}
