//! Plays whole events through a project's hooks.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use crate::claude::Event;
use crate::claude::edit::Edit;
use crate::config::Loaded;
use crate::hooks::{Home, Plan, Wired};
use crate::model::{Call, Context, EventRun, HookRun, Input, Outcome, RejectionKind, Schedule};
use crate::runner::consent::Policy;
use crate::runner::{EventRunner, Targets};

pub struct Player {
    pub wired: Wired,
    pub targets: Targets,
    /// Whether a sandbox's files get each Write and Edit before its PostToolUse.
    pub makes_edits: bool,
}

impl Player {
    /// `has_consent` is that to give the servers' read-only tools the network.
    pub async fn new(
        root: &Path,
        loaded: &Loaded,
        policy: &Policy,
        has_consent: bool,
        context: &Context,
    ) -> Result<Self> {
        policy.to_run_commands()?;
        let read = async |may_contact: bool| {
            let helpers = if may_contact { policy.for_a_helper() } else { None };
            Wired::read(root, Some(&Home::of_user()), helpers, context).await
        };
        let (mut wired, mut has_consent) = (read(has_consent || policy.allow_writes).await?, has_consent);
        if !(has_consent || policy.allow_writes || policy.isolate || wired.servers.is_empty()) {
            let question = format!("{}\nMay the read-only tools use the network?", wired.servers.join("\n"));
            let console = context.console.clone();
            has_consent = tokio::task::spawn_blocking(move || console.confirm(&question)).await?;
            if has_consent {
                wired = read(true).await?;
            }
        }
        for (name, why) in wired.not_loaded() {
            context.console.warn(&format!("{name} never fires: {why}"));
        }
        let mut targets =
            Targets::new(wired.targets(), root.into(), &loaded.services, policy.clone(), context).await?;
        targets.readers_have_network = has_consent && !wired.servers.is_empty();
        Ok(Self { wired, targets, makes_edits: true })
    }

    /// `given` is laid over a sample of the event.
    pub async fn play(
        &self,
        runner: &mut EventRunner<'_>,
        event: &Event,
        given: &Value,
        active: &[String],
    ) -> EventRun {
        let input = self.wired.samples.overlaid(event, given);
        let Plan { calls, skipped, unknown } = self.wired.plan(event, &input, active);
        let mut run = EventRun { skipped, unknown, input, ..EventRun::default() };
        let (mut hooks, mut made) = (Vec::new(), Vec::new());
        for (name, context, call) in calls {
            match call {
                Ok(call) => _ = (hooks.push((name, context)), made.push(call)),
                Err(why) => run.runs.push(HookRun {
                    name,
                    context,
                    input: Value::Null,
                    call: Call::new(Outcome::Lost(why), Duration::ZERO),
                    target: None,
                }),
            }
        }
        for (index, ending) in
            runner.run(&made, Edit::of(&run.input).filter(|_| self.makes_edits).as_ref()).await
        {
            let ((name, context), planned) = (hooks[index].clone(), &made[index]);
            let input = if let Input::Tool { arguments, .. } = &planned.input {
                arguments.clone()
            } else {
                Value::Null
            };
            match ending.and_then(answered) {
                Ok(mut call) => {
                    if call
                        .rejection
                        .as_ref()
                        .is_some_and(|rejection| rejection.kind == RejectionKind::Dropped)
                    {
                        call.duration = planned.deadline;
                    }
                    run.runs.push(HookRun { name, context, input, call, target: Some(planned.target) });
                }
                // It could not have decided anything.
                Err(why) if context.schedule != Schedule::Awaited => run.skipped.push((name, why)),
                Err(why) => run.unknown.push((name, why)),
            }
        }
        run.refused = runner.refusals(run.runs.iter().map(|hook| &hook.call));
        run
    }
}

/// An error if it was hookproof that gave up on the call, where the client would not have.
fn answered(call: Call) -> Result<Call, String> {
    match &call.outcome {
        Outcome::Lost(why) if call.is_fatal || call.requests == 0 => Err(why.clone()),
        _ => Ok(call),
    }
}
