//! The built-in suites, as components, on small recordings.

mod experiments;
mod growth;
mod hook_contract;
mod replies;
mod state;

use std::sync::{Arc, LazyLock};

use hookproof_component::Runtime;
use hookproof_config::Loaded;
use hookproof_model::report::SuiteResult;
use hookproof_model::{Context, Experiments, Limits};
use hookproof_runner::{Recorder, Replay};
use hookproof_testing::{Recorded, Silent};

use super::{Selection, Suites};

/// Shared, so that each suite is compiled once.
static RUNTIME: LazyLock<Arc<Runtime>> = LazyLock::new(|| {
    Runtime::new(&Context { limits: Limits::default(), console: Arc::new(Silent::default()) })
});

/// Without `experiments`, they are looked up in the recording.
fn judged(suite: &str, recorded: Recorded, experiments: Option<Arc<dyn Experiments>>) -> SuiteResult {
    let console = &RUNTIME.services.context.console;
    let selection =
        Selection { names: vec![suite.into()], has_event: true, is_mod: true, ..Selection::default() };
    let recorder = Recorder::of(recorded.recording, console);
    let experiments = experiments.unwrap_or_else(|| Arc::new(Replay::new(&recorder, suite)));
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let suites = Suites::load(&RUNTIME, &Loaded::default(), &selection).await.unwrap();
        suites
            .judge(&recorder, &|_| experiments.clone(), None, console.secrets())
            .await
            .suite_results
            .remove(0)
    })
}

/// The verdict and the codes, as in `FAIL IDEMP-001 IDEMP-002`.
fn in_words(result: &SuiteResult) -> String {
    result.findings.iter().fold(result.verdict.to_string(), |words, code| words + " " + code)
}

fn verdict(suite: &str, recorded: Recorded) -> String {
    in_words(&judged(suite, recorded, None))
}

/// One test for each row.
macro_rules! verdicts {
    ($suite:literal: $($name:ident: $recorded:expr => $expected:literal;)+) => {
        $(#[test] fn $name() { assert_eq!(super::verdict($suite, $recorded), $expected); })+
    };
}
use verdicts;
