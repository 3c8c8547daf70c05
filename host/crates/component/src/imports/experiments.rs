//! `experiments`: more calls of the tool under audit, within the `addedCalls` limit.

use hookproof_model::{Experiment, Spread};

use super::parse;
use crate::bindings::wit::experiments::{self, Host};
use crate::bindings::wit::types::HostError;
use crate::bindings::wit::{state, trial};
use crate::guest::Guest;

impl Host for Guest {
    async fn call_with(&mut self, arguments: String) -> Result<trial::Call, HostError> {
        let mut calls = self.call_together(vec![arguments], experiments::Spread::OneConnection).await?;
        calls.pop().ok_or_else(|| HostError::Other("the call was not made".into()))
    }

    async fn call_together(
        &mut self,
        arguments: Vec<String>,
        spread: experiments::Spread,
    ) -> Result<Vec<trial::Call>, HostError> {
        let cost = arguments.len().max(1);
        let arguments =
            arguments.iter().map(|arguments| parse("`arguments`", arguments)).collect::<Result<_, _>>()?;
        let spread = match spread {
            experiments::Spread::OneConnection => Spread::OneConnection,
            experiments::Spread::TwoProcesses => Spread::TwoProcesses,
        };
        let first_id = self.all_calls().count();
        let calls = self.experiment(Experiment::Together(arguments, spread), cost).await?.calls;
        self.usage.added_calls.extend(calls);
        Ok(self.describe_calls().skip(first_id).collect())
    }

    async fn picture(&mut self) -> Result<state::Observation, HostError> {
        // Waiting for snapshots must have an end too.
        self.reading(async { Ok(()) }).await?;
        let started = std::time::Instant::now();
        let outcome = self.experiment(Experiment::Snapshot, 0).await;
        self.time_reading += started.elapsed();
        Ok((&outcome?.observation).into())
    }

    async fn reset(&mut self) -> Result<(), HostError> {
        // A restart is as dear as a call.
        self.experiment(Experiment::Reset, 1).await?;
        if let Some(runner) = &self.access.runner {
            self.access.view = runner.view().await;
        }
        Ok(())
    }
}
