//! The growth suite, against a runner whose measurements are a function of the calls so far.

use std::sync::Arc;

use async_trait::async_trait;
use hookproof_model::{
    Answer, Experiment, ExperimentResult, Experiments, Measurement, Refusal, Resources, View,
};
use hookproof_testing::Recorded;
use parking_lot::Mutex;

use super::{in_words, judged};

/// Gets the number of calls since the last reset, and in all. Gives milliseconds, and kilobytes of memory and of log.
type Costs = fn(f64, f64) -> [f64; 3];

struct Server(Costs, Mutex<[f64; 2]>);

impl Server {
    fn measured(&self, number: u32) -> Measurement {
        let [stored, made] = *self.1.lock();
        let [duration_ms, memory, log] = self.0(stored, made);
        let held = Resources {
            memory_bytes: (memory * 1e3) as u64,
            write_ahead_log_bytes: (log * 1e3) as u64,
            ..Resources::default()
        };
        Measurement { number, duration_ms, resources: Some(held), ..Measurement::default() }
    }
}

#[async_trait]
impl Experiments for Server {
    async fn run(&self, experiment: Experiment) -> Result<ExperimentResult, Refusal> {
        let call = |number| {
            self.1.lock().iter_mut().for_each(|count| *count += 1.0);
            self.measured(number)
        };
        let answer = match experiment {
            Experiment::Series(_, all) => Answer::Measurements((1..=all.len() as u32).map(call).collect()),
            Experiment::Rest => Answer::Resources(self.measured(0).resources),
            _ => {
                self.1.lock()[0] = 0.0;
                Answer::Tools(Vec::new())
            }
        };
        Ok(ExperimentResult { answer: Some(answer), ..ExperimentResult::default() })
    }

    async fn view(&self) -> View {
        View::default()
    }
}

fn verdict(costs: Costs) -> String {
    let mut recorded = Recorded::writer().quiet();
    recorded.recording.case.isolated = true;
    in_words(&judged("growth", recorded, Some(Arc::new(Server(costs, Mutex::default())))))
}

#[test]
fn a_store_that_slows_the_calls_is_told_from_a_machine_that_gets_busier() {
    assert_eq!(verdict(|stored, _| [1.0 + stored / 10.0, 0.0, 0.0]), "WARN GROW-001");
    assert_eq!(
        verdict(|stored, _| [1.0 + (stored % 3.0).min(1.0) * stored / 5.0, 0.0, 0.0]),
        "WARN GROW-001"
    );
    assert_eq!(verdict(|_, made| [1.0 + made / 10.0, 0.0, 0.0]), "PASS");
}

#[test]
fn a_leak_is_told_from_a_heap_that_warms_up_and_from_small_change() {
    assert_eq!(verdict(|stored, _| [1.0, 110.0 * stored, 0.0]), "FAIL GROW-002");
    assert_eq!(verdict(|stored, _| [1.0, 200.0 * stored.min(500.0), 0.0]), "PASS");
    assert_eq!(verdict(|stored, _| [1.0, 90.0 * stored, 0.0]), "PASS");
}

#[test]
fn a_write_ahead_log_may_fill_up_to_its_checkpoint() {
    assert_eq!(verdict(|stored, _| [1.0, 0.0, 4.1 * stored.min(1000.0)]), "PASS");
    assert_eq!(verdict(|stored, _| [1.0, 0.0, 4.1 * stored]), "WARN GROW-003");
}
