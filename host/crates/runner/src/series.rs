//! Makes many calls one after another, and samples the server after each.

use hookproof_analysis::usable;
use hookproof_model::recording::{Entry, Purpose};
use hookproof_model::text::clip;
use hookproof_model::{Context, Input, Measurement, Refusal};

use super::run::Run;
use super::session::Session;

/// A leak that has got this far is proven, and more of it would harm the machine.
const MOST_MEMORY: u64 = 1 << 30;
const MOST_PROCESSES: u64 = 500;

/// Only a call that ends the series is recorded whole.
pub async fn measure(
    session: &mut Session,
    run: &Run,
    inputs: Vec<Input>,
    context: &Context,
) -> Result<Vec<Measurement>, Refusal> {
    session.before_experiment(&run.recorder).await?;
    let (mut measurements, mut is_alive) = (Vec::new(), true);
    let start = session.environment.resources();
    let mut before = start;
    for (input, number) in inputs.into_iter().zip(1..) {
        let call = session.call(&input).await;
        session.pause().await;
        let after = session.environment.resources();
        let error = call.error_text().or_else(|| usable::error_in(&call, false));
        // A secret must be masked before the cut can split it.
        let error = error.map(|error| clip(&context.console.secrets().masked(&error), 200).into());
        measurements.push(Measurement::of(
            number,
            &call,
            error,
            [std::mem::replace(&mut before, after), after],
        ));
        let is_too_much = start.zip(after).is_some_and(|(start, now)| {
            now.memory_bytes > start.memory_bytes + MOST_MEMORY
                || now.processes > start.processes + MOST_PROCESSES
        });
        if call.is_final() {
            is_alive = false;
            run.recorder.push(Entry::Call { purpose: Purpose::Experiment, input, call });
        }
        if is_too_much || !is_alive {
            break;
        }
    }
    session.after_experiment(&run.recorder, is_alive).await;
    Ok(measurements)
}
