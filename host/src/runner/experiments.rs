//! Runs a suite's experiments on the live target. They land in the tool's recording.

use std::sync::Arc;

use async_trait::async_trait;
use futures::future::join_all;
use serde_json::Value;
use tokio::sync::Mutex;

use super::run::Run;
use super::scenarios::Runner;
use super::session::Session;
use crate::analysis;
use crate::model::recording::{Entry, Moment, NotCalled, Purpose};
use crate::model::{Call, Experiment, Experiments, Input, Observation, Refusal, Secrets, Spread, Step, View};
use crate::observe::Ask;

/// The runner, as one suite sees it while it judges the run that was made last.
pub struct Live {
    pub runner: Arc<Mutex<Runner>>,
    pub run: usize,
    pub suite: String,
}

#[async_trait]
impl Experiments for Live {
    async fn run(&self, experiment: Experiment) -> Result<(Vec<Call>, Observation), Refusal> {
        let mut runner = self.runner.lock().await;
        let run = runner.runs.get(self.run).cloned().ok_or_else(no_server)?;
        let index = run.recorder.lock().entries.len();
        run.recorder.push(Entry::Experiment { suite: self.suite.clone(), request: experiment.clone() });
        if let Err(refusal) = runner.experiment(&run, experiment).await {
            run.recorder.push(Entry::Refused(refusal));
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
        let console = self.context.console.clone();
        let session = self.sessions.last_mut().filter(|_| !self.needs_a_session).ok_or_else(no_server)?;
        let (inputs, spread) = match experiment {
            Experiment::Reset => return self.reset(run).await,
            Experiment::Snapshot => {
                settled_snapshot(session, run).await;
                return Ok(());
            }
            Experiment::Request(input) => (vec![input], Spread::OneConnection),
            Experiment::Together(mut all, spread) => {
                let first =
                    run.first.as_ref().ok_or_else(|| Refusal::Denied("the tool was not called".into()))?;
                let now = session.resolved(&first.as_planned).map_err(Refusal::Other)?;
                for arguments in &mut all {
                    restore_secrets(arguments, &first.arguments, console.secrets());
                    renew_ids(arguments, &first.arguments, &now);
                }
                (all.iter().map(|arguments| Input::tool(&run.tool, arguments)).collect(), spread)
            }
        };
        session.is_used = true;
        session.revive().await?;
        if session.is_new {
            session.snapshot(&run.recorder, Moment::Start, Ask::All).await;
        }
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
            settled_snapshot(session, run).await;
            twin.close(true).await;
            session.observer.forget_start();
        }
        session.pause().await;
        session
            .snapshot(&run.recorder, Moment::AfterCall, if is_alive { Ask::All } else { Ask::Files })
            .await;
        Ok(())
    }

    async fn reset(&mut self, run: &Run) -> Result<(), Refusal> {
        if !self.consent.isolate {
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

/// A timer that the server has always had is not waited for, since it would cost each snapshot that time.
async fn settled_snapshot(session: &mut Session, run: &Run) {
    if !session.always_pending && session.observer.is_watching() {
        session.wait_out(1.0).await;
    }
    session.pause().await;
    if session.observer.is_watching() && (session.pending || session.is_opaque()) {
        session.snapshot_once_quiet(&run.recorder, Moment::AfterCall, true).await;
    } else {
        session.snapshot(&run.recorder, Moment::AfterCall, Ask::All).await;
    }
}

/// After a reset, `setup` may have handed out other ids than those that a suite builds on.
fn renew_ids(arguments: &mut Value, old: &Value, new: &Value) {
    match arguments {
        _ if arguments == old => arguments.clone_from(new),
        Value::Object(members) => {
            members.iter_mut().for_each(|(key, member)| renew_ids(member, &old[key], &new[key]))
        }
        Value::Array(items) => {
            items.iter_mut().enumerate().for_each(|(at, item)| renew_ids(item, &old[at], &new[at]))
        }
        _ => {}
    }
}

/// A suite builds on arguments whose secrets are masked. The server gets them back, each in its own place.
fn restore_secrets(arguments: &mut Value, real: &Value, secrets: &Secrets) {
    match (arguments, real) {
        (Value::Object(members), Value::Object(real)) => {
            for (key, member) in members {
                real.get(key).into_iter().for_each(|real| restore_secrets(member, real, secrets));
            }
        }
        (Value::Array(items), Value::Array(real)) => {
            items.iter_mut().zip(real).for_each(|(item, real)| restore_secrets(item, real, secrets));
        }
        (Value::String(text), Value::String(real)) => {
            if let Some(masked) = secrets.masked_if_any(real) {
                *text = text.replace(&masked, real);
            }
        }
        (text, Value::Number(_))
            if text
                .as_str()
                .is_some_and(|text| secrets.masked_if_any(&real.to_string()).as_deref() == Some(text)) =>
        {
            text.clone_from(real);
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_secret_comes_back_only_where_it_was() {
        let secrets = Secrets::default();
        secrets.add("TOKEN", "s3cr3t-s3cr3t");
        secrets.add("PIN", "4829137");
        let real = json!({ "auth": ["Bearer s3cr3t-s3cr3t"], "pin": 4_829_137, "text": "a" });
        let mut sent = json!({ "auth": ["Bearer ${TOKEN} 2"], "pin": "${PIN}", "text": "${TOKEN}" });
        restore_secrets(&mut sent, &real, &secrets);
        assert_eq!(sent, json!({ "auth": ["Bearer s3cr3t-s3cr3t 2"], "pin": 4_829_137, "text": "${TOKEN}" }));
    }
}
