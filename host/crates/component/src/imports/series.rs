//! `series`: many measured calls, within a multiple of the `growthCalls` limit.

use hookproof_model::{Answer, Experiment, Limit, Measurement, Resources};

use super::parse;
use crate::bindings::wit::series;
use crate::bindings::wit::types::HostError;
use crate::guest::Guest;

/// A suite must be able to test a trend again, and to fill a store through several writers.
const SERIES: usize = 40;

impl From<Resources> for series::Resources {
    fn from(
        Resources { memory_bytes, open_files, processes, threads, write_ahead_log_bytes, .. }: Resources,
    ) -> Self {
        Self { memory_bytes, open_files, processes, threads, write_ahead_log_bytes }
    }
}

impl From<Measurement> for series::Measurement {
    fn from(
        Measurement { number, duration_ms, reply_bytes, error, written_bytes, resources }: Measurement,
    ) -> Self {
        Self { number, duration_ms, reply_bytes, error, written_bytes, resources: resources.map(Into::into) }
    }
}

impl series::Host for Guest {
    async fn length(&mut self) -> u32 {
        self.limits().count(Limit::GrowthCalls) as u32
    }

    async fn measure(
        &mut self,
        tool: Option<String>,
        arguments: Vec<String>,
    ) -> Result<Vec<series::Measurement>, HostError> {
        self.calls_in_series += arguments.len().max(1);
        if self.calls_in_series > SERIES * self.limits().count(Limit::GrowthCalls) {
            let limit = self.limits().describe(Limit::GrowthCalls);
            return Err(HostError::OverLimit(format!("its series would go over {SERIES} times {limit}")));
        }
        let arguments =
            arguments.iter().map(|arguments| parse("`arguments`", arguments)).collect::<Result<_, _>>()?;
        let pick = |answer| if let Answer::Measurements(calls) = answer { Some(calls) } else { None };
        Ok(self
            .answer(Experiment::Series(tool, arguments), 0, pick)
            .await?
            .into_iter()
            .map(Into::into)
            .collect())
    }

    async fn rest(&mut self) -> Result<Option<series::Resources>, HostError> {
        let pick = |answer| if let Answer::Resources(held) = answer { Some(held) } else { None };
        Ok(self.answer(Experiment::Rest, 1, pick).await?.map(Into::into))
    }

    async fn played(&mut self) -> Option<series::Session> {
        self.usage.needed_no_facts = true;
        self.access.played.as_ref().map(|played| series::Session {
            measurements: played.measurements.iter().cloned().map(Into::into).collect(),
            at_rest: played.at_rest.map(Into::into),
            is_shared: played.is_shared,
        })
    }
}
