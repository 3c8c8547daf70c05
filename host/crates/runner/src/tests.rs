//! The scheduling of scenarios, on a target that is no process.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use hookproof_component::Runtime;
use hookproof_model::recording::NotCalled;
use hookproof_model::setup::SetupCall;
use hookproof_model::{
    Call, Caller, Case, Containment, Context, Input, Location, Outcome, Scenario, Step, Target, Tool,
};
use hookproof_observe::Probes;
use hookproof_system::Environment;
use hookproof_target::Factory;
use hookproof_testing::{Silent, reply, result};
use parking_lot::Mutex;
use serde_json::json;

use super::consent::Consent;
use super::pool::{Sharing, may_serve};
use super::{Runner, StartOptions, Starter};

/// Notes its starts, its calls and its end. A tool's name says how it answers.
#[derive(Clone, Default)]
struct Fake(Arc<Mutex<Vec<String>>>);

impl Fake {
    fn note(&self, what: &str) {
        self.0.lock().push(what.into());
    }

    fn notes(&self) -> String {
        self.0.lock().join(" ")
    }
}

#[async_trait]
impl Factory for Fake {
    fn paths(&self) -> Option<Vec<PathBuf>> {
        None
    }

    async fn open(&self, _: &Arc<Environment>) -> Result<Arc<dyn Target>> {
        self.note("start");
        self.twin().await
    }
}

#[async_trait]
impl Caller for Fake {
    async fn call(&self, input: &Input, _: Duration) -> Call {
        let Input::Tool { name, .. } = input else { return reply("") };
        self.note(name);
        match name.as_str() {
            "hang" => Call::new(Outcome::TimedOut, Duration::ZERO),
            "fail" => result(&json!({ "content": [], "isError": true })),
            _ => reply("fine"),
        }
    }
}

#[async_trait]
impl Target for Fake {
    fn name(&self) -> String {
        "fake".into()
    }

    async fn list_tools(&self) -> Result<Vec<Tool>> {
        Ok(Vec::new())
    }

    async fn revive(&self) -> Result<()> {
        Ok(())
    }

    async fn twin(&self) -> Result<Arc<dyn Target>> {
        Ok(Arc::new(self.clone()))
    }

    fn location(&self) -> Location {
        Location::default()
    }

    async fn close(&self, _: bool) {
        self.note("close");
    }
}

/// The target runs as it is. With `Isolated`, the runner takes each start for a fresh sandbox.
async fn runner(containment: Containment) -> (Runner, Fake) {
    let (fake, context) =
        (Fake::default(), Context { limits: Default::default(), console: Arc::new(Silent::default()) });
    let config = serde_json::from_value(json!({ "stateProbe": "none" })).unwrap();
    let probes = Probes::load(&Runtime::new(&context), &config).await.unwrap();
    let starter = Starter::of(Box::new(fake.clone()), StartOptions::default(), None, &context).await.unwrap();
    let (started, consent) =
        (starter.start(&[]).await.unwrap(), Consent { containment, ..Consent::default() });
    (Runner::new(starter, started, &[], |_| true, &probes.into(), consent, &context), fake)
}

/// Two calls, after those of `setup`.
fn scenario(name: &str, is_read_only: bool, setup: &[&str]) -> Scenario {
    let tool =
        Tool::from_listing(json!({ "name": name, "annotations": { "readOnlyHint": is_read_only } })).unwrap();
    let mut steps = Vec::from_iter(
        setup
            .iter()
            .map(|&tool| Step::Setup(SetupCall { tool: tool.into(), args: Default::default() }.into())),
    );
    steps.extend([Step::Baseline, Step::FirstUsable(vec![json!({})], None), Step::Repeat]);
    Scenario { case: Case::new(tool), steps, deadline: Duration::from_secs(1) }
}

#[tokio::test]
async fn real_files_get_one_start_and_no_writer() {
    let (mut runner, fake) = runner(Containment::Real).await;
    runner.run(scenario("look", true, &[])).await;
    let writer = runner.run(scenario("jot", false, &[])).await;
    runner.run(scenario("peek", true, &[])).await;
    runner.finish().await;
    assert_eq!(fake.notes(), "start look look peek peek close");
    assert!(matches!(writer.recorder.lock().not_called(), Some(NotCalled::NoConsent(_))));
}

#[tokio::test]
async fn each_isolated_writer_gets_a_start_of_its_own_and_all_are_closed() {
    let (mut runner, fake) = runner(Containment::Isolated).await;
    for name in ["jot", "tally", "pin"] {
        runner.run(scenario(name, false, &[])).await;
    }
    runner.finish().await;
    assert_eq!(fake.notes().replace(" close", ""), "start jot jot start tally tally start pin pin");
    assert_eq!(fake.notes().matches("close").count(), 3);
}

#[tokio::test]
async fn a_timeout_or_a_failed_setup_ends_the_scenario() {
    let (mut runner, fake) = runner(Containment::Real).await;
    runner.run(scenario("hang", true, &[])).await;
    let unprepared = runner.run(scenario("look", true, &["fail"])).await;
    runner.abort().await;
    assert_eq!(fake.notes(), "start hang fail close");
    assert!(matches!(unprepared.recorder.lock().not_called(), Some(NotCalled::Failed(_))));
}

#[test]
fn only_readers_share_an_isolated_session_and_only_an_unchanged_one() {
    assert!(may_serve(Containment::Isolated, false, 2, Sharing::AfterReaders));
    assert!(!may_serve(Containment::Isolated, true, 2, Sharing::AfterReaders));
    assert!(!may_serve(Containment::Isolated, false, 2, Sharing::Alone));
    assert!(may_serve(Containment::Networked, true, 2, Sharing::Alone));
}
