//! Calls a tool beside the one under audit, for a suite. That is only ever done in a sandbox.

use hookproof_analysis::{from_last_reset, usable};
use hookproof_arguments::{self as arguments, Freedom, Hints, Search};
use hookproof_model::recording::{Entry, Purpose};
use hookproof_model::{Call, Input, Recording, Refusal, Tool, Tried, setup};
use serde_json::Value;

use super::consent::Consent;
use super::run::Run;
use super::session::Session;

/// How many of the last calls lend their values.
const RECENT: usize = 8;

pub fn find<'a>(name: &str, tools: &'a [Tool], consent: &Consent) -> Result<&'a Tool, Refusal> {
    if !consent.is_isolated() {
        return Err(Refusal::Denied("other tools can be called only under --isolate".into()));
    }
    tools
        .iter()
        .find(|tool| tool.name == name)
        .ok_or_else(|| Refusal::Other(format!("the server has no tool `{name}`")))
}

/// The newest values come first.
fn hints(mut hints: Hints, tool: &str, known: &Value, recording: &Recording) -> Hints {
    hints.harvest(tool, known);
    let calls = from_last_reset(&recording.entries).iter().rev().filter_map(|entry| match entry {
        Entry::Call { input: Input::Tool { name, arguments }, call, .. } if usable::is_usable(call, true) => {
            Some((name, arguments, call))
        }
        _ => None,
    });
    for (name, arguments, call) in calls.take(RECENT) {
        hints.harvest(name, &setup::data_of(call));
        hints.harvest(name, arguments);
    }
    Hints { from_setup: hints.known.len(), ..hints }
}

pub async fn try_tool(
    session: &mut Session,
    run: &Run,
    tool: &Tool,
    known: &Value,
) -> Result<Tried, Refusal> {
    session.before_experiment(&run.recorder).await?;
    let hints = hints(
        Hints::around(session.target.location(), session.reach.containment),
        &tool.name,
        known,
        &run.recorder.lock(),
    );
    let mut made_up = match arguments::make_up(tool, &hints, Freedom::Write).await {
        Ok(made_up) => made_up,
        Err(why) => return Ok(Tried { error: Some(why), ..Tried::default() }),
    };
    // Without this, a careful tool only says what it would do.
    let members = made_up.candidates.iter_mut().filter_map(Value::as_object_mut).flatten();
    members
        .filter(|(key, value)| key.starts_with("confirm") && value.is_boolean())
        .for_each(|(_, value)| *value = true.into());
    let (mut search, mut tries) =
        (Search::new(&made_up.candidates, made_up.corrections.as_ref()), Vec::<(Tried, Call)>::new());
    while let Some(arguments) = search.next().filter(|_| tries.iter().all(|(_, call)| !call.is_final())) {
        let call = session.call(&Input::tool(&tool.name, &arguments)).await;
        let error = call.error_text().or_else(|| usable::error_in(&call, true));
        search.note(error.clone());
        let text = call.output();
        tries.push((
            Tried { arguments, reply: serde_json::from_str(&text).unwrap_or(text.into()), error },
            call,
        ));
    }
    let is_alive = tries.iter().all(|(_, call)| !call.is_final());
    let best = tries.into_iter().find(|(tried, _)| Some(&tried.arguments) == search.best());
    let (tried, call) = best.ok_or_else(|| Refusal::Other(format!("no arguments fit `{}`", tool.name)))?;
    run.recorder.push(Entry::Call {
        purpose: Purpose::Experiment,
        input: Input::tool(&tool.name, &tried.arguments),
        call,
    });
    session.after_experiment(&run.recorder, is_alive).await;
    Ok(tried)
}
