//! `firing`: a suite's own events, within the `hookRuns` limit.

use hookproof_model::{
    Answer, ChangedFile, Experiment, FiringRequest, GitState, Invocation, Limit, Pace, Refusal, Surroundings,
};

use super::{parse, runs};
use crate::Evidence;
use crate::bindings::wit::firing;
use crate::bindings::wit::types::HostError;
use crate::guest::Guest;

impl firing::Host for Guest {
    fn runs_left(&mut self) -> u32 {
        let is_run = self.access.runner.is_some() && self.access.facts.is_some();
        let left = self.limits().count(Limit::HookRuns).saturating_sub(self.events_fired);
        if is_run && self.view_for(Evidence::Firing).is_some() {
            u32::try_from(left).unwrap_or(u32::MAX)
        } else {
            0
        }
    }

    async fn fire(&mut self, request: firing::Request) -> Result<firing::Fired, HostError> {
        if self.view_for(Evidence::Firing).is_none() || self.access.facts.is_none() {
            return Err(self.refuse(Refusal::Denied("the hook is not run here".into())).into());
        }
        // Fresh files are as dear as a run.
        let cost = request.events.len().max(1);
        if cost > self.runs_left() as usize {
            let limit = self.limits().describe(Limit::HookRuns);
            return Err(self.refuse(Refusal::OverLimit(format!("its events would go over {limit}"))).into());
        }
        self.events_fired += cost;
        let answer = self.ask_runner(Experiment::Fire(read(request)?.into())).await?.answer;
        let (Some(Answer::Fired(fired)), Some(view)) = (answer, &self.access.hook) else {
            return Err(Refusal::NotRecorded.into());
        };
        let file =
            |ChangedFile { path, before, after, size }| firing::ChangedFile { path, before, after, size };
        let invocation = |Invocation { program, args, env }| firing::Invocation {
            program,
            args,
            env: env.into_iter().collect(),
        };
        Ok(firing::Fired {
            runs: fired.runs.iter().map(|run| runs::describe(run, view)).collect(),
            files: fired.files.into_iter().map(file).collect(),
            invocations: fired.invocations.into_iter().map(invocation).collect(),
        })
    }
}

fn read(request: firing::Request) -> Result<FiringRequest, Refusal> {
    let event = |text: &String| match parse("an event", text)? {
        event if event.is_object() => Ok(event),
        _ => Err(Refusal::Other("an event must be a JSON object".into())),
    };
    let firing::Surroundings { files, env, without, cwd, git, location, stand_ins } = request.surroundings;
    let git = git.map(|state| match state {
        firing::GitState::NoRepository => GitState::NoRepository,
        firing::GitState::NoCommit => GitState::NoCommit,
        firing::GitState::UncommittedChanges => GitState::UncommittedChanges,
        firing::GitState::LinkedWorktree => GitState::LinkedWorktree,
    });
    let (files, env) = (files.into_iter().collect(), env.into_iter().collect());
    Ok(FiringRequest {
        events: request.events.iter().map(event).collect::<Result<_, _>>()?,
        surroundings: Surroundings { files, env, without, cwd, run: None, git, location, stand_ins },
        pace: match request.pace {
            firing::Pace::AnyOrder => Pace::AnyOrder,
            firing::Pace::InOrder => Pace::InOrder,
            firing::Pace::AtOnce => Pace::AtOnce,
        },
        with_siblings: request.with_siblings,
    })
}
