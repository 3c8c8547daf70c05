//! `experiments`: more calls of the tool under audit, within the `addedCalls` limit.

use std::sync::Arc;

use super::parse;
use crate::component::bindings::wit::experiments::{self, Host};
use crate::component::bindings::wit::types::HostError;
use crate::component::bindings::wit::{state, trial};
use crate::component::guest::Guest;
use crate::model::{Experiments, Refusal, Spread};

impl Guest {
    fn lab(&self) -> Result<Arc<dyn Experiments>, Refusal> {
        self.reach.experiments.clone().ok_or_else(|| {
            Refusal::Denied("experiments are only for a suite whose manifest needs them".into())
        })
    }
}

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
        let lab = self.lab()?;
        self.spend_calls(arguments.len().max(1))?;
        let arguments =
            arguments.iter().map(|arguments| parse("`arguments`", arguments)).collect::<Result<_, _>>()?;
        let spread = match spread {
            experiments::Spread::OneConnection => Spread::OneConnection,
            experiments::Spread::TwoProcesses => Spread::TwoProcesses,
        };
        let first_id = self.all_calls().count();
        self.added_calls.extend(self.stopwatch.paused_for(lab.call_together(arguments, spread)).await?);
        Ok(self.describe_calls().skip(first_id).collect())
    }

    async fn picture(&mut self) -> Result<state::Observation, HostError> {
        let lab = self.lab()?;
        Ok((&self.reading(async { Ok(lab.picture().await?) }).await?).into())
    }

    async fn reset(&mut self) -> Result<(), HostError> {
        let lab = self.lab()?;
        // A restart is as dear as a call, and must have an end too.
        self.spend_calls(1)?;
        self.reach.view = self.stopwatch.paused_for(lab.reset()).await?;
        Ok(())
    }
}
