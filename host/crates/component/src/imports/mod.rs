//! The host's side of each imported interface. Each module checks the grant that it needs.

mod environment;
mod event;
mod evidence;
mod experiments;
mod files;
mod firing;
mod hook;
mod http;
mod log;
mod runs;
mod schema;
mod series;
mod server;
mod shell;
mod tcp;
mod tools;

use std::time::Instant;

use hookproof_model::report::AddedCall;
use hookproof_model::{Answer, Experiment, ExperimentResult, Limit, Refusal};
use serde_json::Value;

use super::bindings::judge::Needs;
use super::bindings::wit::types::{Host, HostError};
use super::guest::Guest;

/// A component may wait for files and the network this many times as long as it may run.
const READING_FACTOR: u32 = 6;

impl Host for Guest {}

impl From<Refusal> for HostError {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Denied(text) => Self::Denied(text),
            Refusal::OverLimit(text) => Self::OverLimit(text),
            Refusal::Other(text) => Self::Other(text),
            Refusal::NotRecorded => Self::Other(refusal.to_string()),
        }
    }
}

fn parse(what: &str, json: &str) -> Result<Value, Refusal> {
    serde_json::from_str(json).map_err(|error| Refusal::Other(format!("{what} is not JSON: {error}")))
}

impl Guest {
    /// Waits for the host to read something. That is not the component's own time, but has an end too.
    async fn reading<T>(&mut self, work: impl Future<Output = anyhow::Result<T>>) -> Result<T, HostError> {
        let left = (self.limits().duration(Limit::ComponentSeconds) * READING_FACTOR)
            .saturating_sub(self.time_reading);
        let over = Refusal::OverLimit(format!(
            "reading took {READING_FACTOR} times as long as {}",
            self.limits().describe(Limit::ComponentSeconds)
        ));
        if left.is_zero() {
            return Err(over.into());
        }
        let started = Instant::now();
        let outcome = self.stopwatch.paused_for(tokio::time::timeout(left, work)).await;
        self.time_reading += started.elapsed();
        Ok(outcome
            .map_err(|_| over)
            .and_then(|done| done.map_err(Refusal::from))
            .map_err(|refusal| self.refuse(refusal))?)
    }

    /// The time that this takes is not the component's own.
    async fn ask_runner(&mut self, experiment: Experiment) -> Result<ExperimentResult, Refusal> {
        let runner =
            self.access.runner.clone().ok_or_else(|| Refusal::Other("there is no server to call".into()))?;
        let calls = AddedCall::of(&experiment);
        let outcome = self.stopwatch.paused_for(runner.run(experiment)).await;
        self.usage.listed_calls.extend(calls.into_iter().filter(|_| outcome.is_ok()));
        self.usage.missed_an_experiment |= outcome.as_ref().err() == Some(&Refusal::NotRecorded);
        outcome.map_err(|refusal| self.refuse(refusal))
    }

    /// `cost` counts against the limit.
    async fn experiment(&mut self, experiment: Experiment, cost: usize) -> Result<ExperimentResult, Refusal> {
        let shows_state = matches!(experiment, Experiment::Snapshot | Experiment::Search(_));
        let (need, name) = if shows_state {
            (Needs::EXPERIMENTS | Needs::STATE, "experiments and state")
        } else {
            (Needs::EXPERIMENTS, "experiments")
        };
        if !self.access.needs.contains(need) {
            return Err(
                self.refuse(Refusal::Denied(format!("this is only for a suite whose manifest needs {name}")))
            );
        }
        self.spend_calls(cost)?;
        self.ask_runner(experiment).await
    }

    /// `pick` takes the kind of answer that the experiment has. Only an altered recording holds another.
    async fn answer<T>(
        &mut self,
        experiment: Experiment,
        cost: usize,
        pick: fn(Answer) -> Option<T>,
    ) -> Result<T, Refusal> {
        let is_own = matches!(experiment, Experiment::Series(None, _));
        let ExperimentResult { calls, answer, .. } = self.experiment(experiment, cost).await?;
        self.usage.added_calls.extend(calls.into_iter().filter(|_| is_own));
        answer.and_then(pick).ok_or(Refusal::NotRecorded)
    }

    fn spend_calls(&mut self, count: usize) -> Result<(), Refusal> {
        if self.calls_made + count > self.limits().count(Limit::AddedCalls) {
            let limit = self.limits().describe(Limit::AddedCalls);
            return Err(self.refuse(Refusal::OverLimit(format!("its calls would go over {limit}"))));
        }
        self.calls_made += count;
        Ok(())
    }
}
