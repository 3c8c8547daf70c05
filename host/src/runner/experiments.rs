//! Runs a suite's experiments on the live target. They land in the tool's recording.

use std::sync::Arc;

use async_trait::async_trait;
use futures::future::join_all;
use tokio::sync::Mutex;

use super::run::Run;
use super::scenarios::Runner;
use super::session::Session;
use super::{other_tools, restore, search, series};
use crate::analysis::{self, Timeline};
use crate::arguments::related;
use crate::model::recording::{Entry, NotCalled, Purpose};
use crate::model::{
    Answer, Experiment, ExperimentResult, Experiments, Input, Limit, Refusal, Spread, Step, View,
};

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
        if runner.consent.stops_at_a_change(&run.scenario.case.tool)
            && !runner.reach.changed_by_calls(&Timeline::whole(&run.recorder.lock())).is_empty()
        {
            runner.stopped.entry(run.tool.clone()).or_insert(self.run);
        }
        analysis::experiment(&run.recorder.lock(), index)
    }

    async fn view(&self) -> View {
        self.runner
            .lock()
            .await
            .sessions
            .last()
            .map(|session| session.observer.view().clone())
            .unwrap_or_default()
    }
}

fn no_server() -> Refusal {
    Refusal::Other("there is no server to call".into())
}

impl Runner {
    async fn experiment(&mut self, run: &Run, experiment: Experiment) -> Result<(), Refusal> {
        let called = match &experiment {
            Experiment::Together(..) | Experiment::Series(None, _) => Some(&run.tool),
            Experiment::Request(Input::Tool { name, .. }) => Some(name),
            _ => None,
        };
        if let Some(tool) = called.filter(|tool| self.stopped.contains_key(*tool)) {
            return Err(Refusal::Denied(format!("{tool} has changed real data, and is not called again")));
        } else if experiment == Experiment::OtherTools {
            run.recorder.push(Entry::Answer(Answer::Tools(related(&run.scenario.case.tool, &self.tools))));
            return Ok(());
        } else if experiment == Experiment::Reset {
            return self.reset(run).await;
        } else if self.needs_a_session && self.consent.is_isolated() {
            // A search has ended the server.
            self.reset(run).await?;
        }
        let (context, consent) = (&self.context, &self.consent);
        let session = self.sessions.last_mut().filter(|_| !self.needs_a_session).ok_or_else(no_server)?;
        let own = |all, session: &Session| restore::inputs(all, run, session, context.console.secrets());
        let other = |name: &str| other_tools::find(name, &self.tools, consent);
        let answer = match experiment {
            Experiment::Reset | Experiment::OtherTools => None,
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
                self.needs_a_session = session.is_closed;
                self.put_away_closed(false);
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
        self.start_afresh(&run.paths).await?;
        let steps = &run.scenario.steps;
        let preparing =
            steps.iter().position(|step| *step == Step::Baseline).map_or(0, |baseline| baseline + 1);
        self.take_steps(run, &steps[..preparing], None).await;
        self.sessions.last_mut().into_iter().for_each(|session| session.is_used = true);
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
