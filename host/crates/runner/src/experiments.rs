//! Runs a suite's experiments on the live target. They land in the tool's recording.

use std::sync::Arc;

use async_trait::async_trait;
use futures::future::join_all;
use hookproof_analysis::{self as analysis, Timeline};
use hookproof_arguments::related;
use hookproof_model::recording::{Entry, NotCalled, Purpose};
use hookproof_model::{
    Answer, Call, Experiment, ExperimentResult, Experiments, Input, Limit, Refusal, Spread, Step, View,
};
use serde_json::Value;
use tokio::sync::Mutex;

use super::run::Run;
use super::scenarios::Runner;
use super::session::Session;
use super::{other_tools, restore, search, series};

/// The runner, as one suite sees it while it judges the run that was made last.
pub struct Live {
    pub runner: Arc<Mutex<Runner>>,
    pub run: usize,
    pub suite: String,
}

#[async_trait]
impl Experiments for Live {
    async fn run(&self, experiment: Experiment) -> Result<ExperimentResult, Refusal> {
        let mut runner = self.runner.lock().await;
        let run = runner.runs.get(self.run).cloned().ok_or_else(no_server)?;
        let index = run.recorder.lock().entries.len();
        experiment.exempt_from(run.recorder.secrets());
        run.recorder.push(Entry::Experiment { suite: self.suite.clone(), request: experiment.clone() });
        if let Err(refusal) = runner.experiment(&run, experiment).await {
            run.recorder.push(Entry::Refused(refusal));
        }
        runner.stop_after_a_real_change(&run, self.run);
        analysis::experiment(&run.recorder.lock(), index)
    }

    async fn view(&self) -> View {
        self.runner
            .lock()
            .await
            .pool
            .current()
            .map(|session| session.observer.view().clone())
            .unwrap_or_default()
    }
}

impl Live {
    /// Calls the tool under audit with each of these arguments in turn, and records none of the calls.
    pub async fn call_each(&self, all: Vec<Value>) -> Result<Vec<Call>, Refusal> {
        let mut runner = self.runner.lock().await;
        let run = runner.runs.get(self.run).cloned().ok_or_else(no_server)?;
        runner.refuse_if_stopped(&run.tool)?;
        let (session, mut calls) = (runner.session_for(&run).await?, Vec::new());
        session.before_experiment(&run.recorder).await?;
        for arguments in all {
            session.revive().await?;
            calls.push(session.call(&Input::tool(&run.tool, &arguments)).await);
        }
        session.after_experiment(&run.recorder, !calls.last().is_some_and(|call| call.is_fatal)).await;
        runner.stop_after_a_real_change(&run, self.run);
        Ok(calls)
    }
}

fn no_server() -> Refusal {
    Refusal::Other("there is no server to call".into())
}

impl Runner {
    fn stop_after_a_real_change(&mut self, run: &Run, id: usize) {
        if self.consent.stops_at_a_change(&run.scenario.case.tool)
            && !self.reach.changed_by_calls(&Timeline::whole(&run.recorder.lock())).is_empty()
        {
            self.stopped.entry(run.tool.clone()).or_insert(id);
        }
    }

    fn refuse_if_stopped(&self, tool: &str) -> Result<(), Refusal> {
        if self.stopped.contains_key(tool) {
            return Err(Refusal::Denied(format!("{tool} has changed real data, and is not called again")));
        }
        Ok(())
    }

    async fn session_for(&mut self, run: &Run) -> Result<&mut Session, Refusal> {
        // A search may have ended the server.
        if self.pool.current().is_none() && self.consent.is_isolated() {
            self.reset(run).await?;
        }
        self.pool.current().ok_or_else(no_server)
    }

    async fn experiment(&mut self, run: &Run, experiment: Experiment) -> Result<(), Refusal> {
        match &experiment {
            Experiment::Together(..) | Experiment::Series(None, _) => self.refuse_if_stopped(&run.tool)?,
            Experiment::Request(Input::Tool { name, .. }) => self.refuse_if_stopped(name)?,
            Experiment::OtherTools => {
                run.recorder
                    .push(Entry::Answer(Answer::Tools(related(&run.scenario.case.tool, &self.tools))));
                return Ok(());
            }
            Experiment::Reset => return self.reset(run).await,
            _ => {}
        }
        self.session_for(run).await?;
        let (context, consent) = (&self.context, &self.consent);
        let session = self.pool.current().ok_or_else(no_server)?;
        let own = |all, session: &Session| restore::inputs(all, run, session, context.console.secrets());
        let other = |name: &str| other_tools::find(name, &self.tools, consent);
        let answer = match experiment {
            Experiment::Reset | Experiment::OtherTools => None,
            Experiment::Fire(_) => {
                return Err(Refusal::Denied("events can be fired only in `hookproof hooks`".into()));
            }
            Experiment::Snapshot => {
                session.settled_snapshot(&run.recorder).await;
                None
            }
            Experiment::Request(input) => {
                return together(session, run, vec![input], Spread::OneConnection).await;
            }
            Experiment::Together(all, spread) => {
                return together(session, run, own(all, session)?, spread).await;
            }
            Experiment::Series(None, _) if !consent.is_harmless(&run.scenario.case.tool) => {
                return Err(Refusal::Denied("a series of a tool that may write needs --isolate".into()));
            }
            Experiment::Series(name, all) => {
                let inputs = match name {
                    Some(name) => other(&name)
                        .map(|_| all.iter().map(|arguments| Input::tool(&name, arguments)).collect())?,
                    None => own(all, session)?,
                };
                Some(Answer::Measurements(series::measure(session, run, inputs, context).await?))
            }
            Experiment::Rest => {
                let longest = context.limits.duration(Limit::SettleSeconds);
                Some(Answer::Resources(session.environment.resources_at_rest(longest).await))
            }
            Experiment::TryTool(name, known) => {
                Some(Answer::Tried(other_tools::try_tool(session, run, other(&name)?, &known).await?))
            }
            Experiment::Search(texts) => {
                let found = search::search(session, run, &texts, &context.limits).await;
                self.pool.put_away_closed(false);
                Some(Answer::Found(found?))
            }
        };
        run.recorder.extend(answer.map(Entry::Answer));
        Ok(())
    }

    async fn reset(&mut self, run: &Run) -> Result<(), Refusal> {
        if !self.consent.is_isolated() {
            return Err(Refusal::Denied("the state can be reset only under --isolate".into()));
        }
        self.pool.start_afresh(&run.paths, &self.learned.noise_for("")).await?;
        let steps = &run.scenario.steps;
        let preparing =
            steps.iter().position(|step| *step == Step::Baseline).map_or(0, |baseline| baseline + 1);
        self.take_steps(run, &steps[..preparing], None).await;
        if let Some(session) = self.pool.current() {
            session.is_used = true;
        }
        match run.recorder.lock().not_called() {
            Some(NotCalled::Failed(why)) => Err(Refusal::Other(why.clone())),
            _ => Ok(()),
        }
    }
}

async fn together(
    session: &mut Session,
    run: &Run,
    inputs: Vec<Input>,
    spread: Spread,
) -> Result<(), Refusal> {
    session.before_experiment(&run.recorder).await?;
    let twin = if spread == Spread::TwoProcesses { Some(session.target.twin().await?) } else { None };
    let targets = std::iter::once(&session.target).chain(&twin).cycle();
    let calls =
        join_all(inputs.iter().zip(targets).map(|(input, target)| target.call(input, session.deadline)))
            .await;
    session.note_call();
    let is_alive = !calls.iter().any(|call| call.is_fatal);
    let entry = |(input, call)| Entry::Call { purpose: Purpose::Experiment, input, call };
    run.recorder.extend(inputs.into_iter().zip(calls).map(entry));
    // Their writes must not be taken for late ones.
    if let Some(twin) = twin {
        session.settled_snapshot(&run.recorder).await;
        twin.close(true).await;
        session.observer.forget_start();
    }
    session.after_experiment(&run.recorder, is_alive).await;
    Ok(())
}
