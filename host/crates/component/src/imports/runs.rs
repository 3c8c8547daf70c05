//! `runs`: what a hook did, with what Claude Code makes of that.

use std::collections::BTreeSet;

use hookproof_claude::{Reading, why_it_cannot_run};
use hookproof_model::{Call, Decision, Exit, Facts, HookContext, HookTrace, HookView, SeenRun};
use serde_json::Value;

use super::event::described;
use crate::Evidence;
use crate::bindings::wit::runs;
use crate::guest::Guest;

impl runs::Host for Guest {
    fn seen(&mut self) -> Vec<runs::Run> {
        let (facts, played) = (self.access.facts.clone(), self.access.played.clone());
        let Some(view) = self.view_for(Evidence::Runs) else { return Vec::new() };
        let of_the_trial = facts.map(|facts| of_the_trial(&facts, view)).unwrap_or_default();
        of_the_trial
            .iter()
            .chain(played.iter().flat_map(|played| &played.runs))
            .map(|run| describe(run, view))
            .collect()
    }
}

fn of_the_trial(facts: &Facts, view: &HookView) -> Vec<SeenRun> {
    let run = |call: &Call| SeenRun {
        input: view.sample.clone(),
        overall: Reading::of(call, &view.context).outcome.decision,
        call: Ok(call.clone()),
        trace: facts.trace.clone(),
        other_rewriters: Vec::new(),
    };
    facts.calls.iter().map(run).collect()
}

pub(super) fn describe(run: &SeenRun, view: &HookView) -> runs::Run {
    let context =
        HookContext { tool: run.input["tool_name"].as_str().map(String::from), ..view.context.clone() };
    let call = run.call.as_ref().ok();
    let (reading, exit) =
        (call.map(|call| Reading::of(call, &context)).unwrap_or_default(), call.and_then(Call::exit));
    runs::Run {
        input: run.input.to_string(),
        not_fired: run.call.as_ref().err().cloned(),
        ending: call.map(Call::ending).unwrap_or_default(),
        exit_code: exit.and_then(Exit::code),
        stdout: call.map(Call::output).unwrap_or_default(),
        stderr: exit.map(|exit| exit.stderr.clone()).unwrap_or_default(),
        duration_ms: call.map_or(0.0, Call::milliseconds),
        bytes_read: call.and_then(|call| call.bytes_read),
        reading: described(&reading, &context),
        decision: reading.outcome.decision.into(),
        overall: run.overall.into(),
        reason: reading.outcome.reason,
        context: reading.outcome.context,
        updated_input: reading.outcome.updated_input.as_ref().map(Value::to_string),
        other_rewriters: run.other_rewriters.clone(),
        message: reading.message,
        failed_block: reading.failed_block,
        idle_exit: reading.idle_exit,
        cannot_run: call.and_then(why_it_cannot_run),
        trace: run.trace.as_ref().map(Into::into),
    }
}

impl From<Decision> for runs::Decision {
    fn from(decision: Decision) -> Self {
        match decision {
            Decision::None => Self::Undecided,
            Decision::Allow => Self::Allow,
            Decision::Ask => Self::Ask,
            Decision::Defer => Self::Defer,
            Decision::Block => Self::Block,
            Decision::Deny => Self::Deny,
        }
    }
}

impl From<&HookTrace> for runs::Trace {
    fn from(trace: &HookTrace) -> Self {
        let listed = |items: &BTreeSet<String>| items.iter().cloned().collect();
        Self {
            wrote: listed(&trace.wrote),
            refused_writes: listed(&trace.refused_writes),
            connected: listed(&trace.connected),
            refused_connections: listed(&trace.refused_connections),
            programs: listed(&trace.programs),
            is_complete: !trace.is_incomplete,
        }
    }
}
