//! The suites that add calls, against a runner that answers from plain data.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use hookproof_analysis::analyse;
use hookproof_model::{
    Call, Experiment, ExperimentResult, Experiments, Outcome, Refusal, Serving, Spread, Stage, View,
};
use hookproof_testing::{Recorded, appended, reply, result};
use serde_json::{Value, json};

use super::{in_words, judged, verdicts};

/// Gives each call one answer, and keeps a line for each but those that are lost in a race.
struct Store {
    answer: Call,
    races: Option<Spread>,
    lines: AtomicI64,
}

#[async_trait]
impl Experiments for Store {
    async fn run(&self, experiment: Experiment) -> Result<ExperimentResult, Refusal> {
        match experiment {
            Experiment::Together(all, spread) => {
                self.lines.fetch_add(
                    if self.races == Some(spread) { 1 } else { all.len() as i64 },
                    Ordering::Relaxed,
                );
                return Ok(ExperimentResult {
                    calls: vec![self.answer.clone(); all.len()],
                    ..ExperimentResult::default()
                });
            }
            Experiment::Reset => self.lines.store(0, Ordering::Relaxed),
            _ => {}
        }
        let facts = analyse(&Recorded::writer().writing(|nth| vec![appended("/p/a", nth)]).recording);
        let mut observation = facts.ok_or(Refusal::NotRecorded)?.observation;
        observation.effects[0].added_bytes *= self.lines.load(Ordering::Relaxed);
        Ok(ExperimentResult { observation, ..ExperimentResult::default() })
    }

    async fn view(&self) -> View {
        View::default()
    }
}

fn taking_text() -> Recorded {
    let schema =
        json!({ "type": "object", "properties": { "text": { "type": "string" } }, "required": ["text"] });
    Recorded::of(json!({ "inputSchema": schema })).quiet()
}

fn against(suite: &str, answer: Call, races: Option<Spread>) -> String {
    in_words(&judged(suite, taking_text(), Some(Arc::new(Store { answer, races, lines: 0.into() }))))
}

#[test]
fn lost_writes_are_counted_on_one_connection_and_across_processes() {
    let verdicts = [None, Some(Spread::OneConnection), Some(Spread::TwoProcesses)]
        .map(|races| against("concurrency", reply("ok"), races));
    assert_eq!(verdicts, ["PASS", "FAIL CONC-001", "WARN CONC-002"]);
}

#[test]
fn bad_input_must_get_a_message() {
    let error =
        |text: &str| result(&json!({ "content": [{ "type": "text", "text": text }], "isError": true }));
    let rejected = |code| Call::new(Outcome::Rejected { code, message: "no `text`".into() }, Duration::ZERO);
    for (answer, expected) in [
        (error("`text` must be a string"), "PASS"),
        (rejected(-32602), "PASS"),
        (rejected(-32603), "FAIL ERR-001"),
        (Call::new(Outcome::TimedOut, Duration::ZERO), "FAIL ERR-001"),
        (error(""), "WARN ERR-002"),
        (error("TypeError\n    at run (a.js:1)"), "WARN ERR-002"),
        (reply("ok"), "WARN ERR-002"),
    ] {
        assert_eq!(against("errors", answer.clone(), None), expected, "{answer:?}");
    }
}

verdicts! { "errors":
    an_experiment_that_was_not_recorded: taking_text() => "INDETERMINATE SUITE-001";
}

fn served(stage: Stage, answer: &Value) -> Recorded {
    let [touched, reaches_out, sets_memory] = Default::default();
    let serving = Serving { stage, answer: Some(answer.clone()), touched, reaches_out, sets_memory };
    Recorded::reader().replying(|_| Call { serving: Some(serving.clone().into()), ..reply("ok") })
}

verdicts! { "mod-contract":
    a_mod_that_answers_from_tool_run: served(Stage::ToolRun, &json!({ "result": "ok" })) => "PASS";
    a_mod_that_answers_from_tool_call: served(Stage::ToolCall, &json!({ "result": "ok" })) => "WARN MOD-001";
    a_mod_whose_error_is_dropped: served(Stage::ToolRun, &json!({ "result": "no", "isError": true })) => "FAIL MOD-003";
}
