//! Plays whole events through a project's hooks.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use super::options::Options;
use crate::claude::Event;
use crate::claude::edit::Edit;
use crate::config::Loaded;
use crate::hooks::{Home, Plan, Wired};
use crate::model::{Call, Context, EventRun, HookRun, Input, Outcome, RejectionKind, Schedule};
use crate::runner::{EventRunner, Targets};

pub struct Player {
    pub wired: Wired,
    pub targets: Targets,
    /// Whether a sandbox's files get each Write and Edit before its PostToolUse.
    pub makes_edits: bool,
}

impl Player {
    pub async fn new(root: &Path, loaded: &Loaded, options: &Options, context: &Context) -> Result<Self> {
        let consent = options.consent(&loaded.config);
        consent.to_run_any_hook()?;
        let mut wired = Wired::read(root, Some(&Home::of_user()), options.allow_writes, context).await?;
        for (name, why) in wired.not_loaded() {
            context.console.warn(&format!("{name} never fires: {why}"));
        }
        let targets =
            Targets::new(std::mem::take(&mut wired.targets), root.into(), &loaded.services, consent, context)
                .await?;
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
