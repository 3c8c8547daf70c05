//! An event on which the hook does something, to repeat with one thing changed.

use hookproof_guest::actions::{self, Action};
use hookproof_guest::hooks::in_short;
use hookproof_guest::host::firing::{Request, Surroundings};
use hookproof_guest::host::hook::Entry;
use hookproof_guest::host::runs::{Decision, Run};
use hookproof_guest::{Failure, Value, json};

pub struct Baseline {
    pub event: Value,
    /// The tool call in it, unless it is the usual sample.
    pub action: Option<Action>,
    pub run: Run,
}

pub fn says_something(run: &Run) -> bool {
    run.decision != Decision::Undecided
        || !run.context.is_empty()
        || !run.message.is_empty()
        || run.updated_input.is_some()
}

pub fn does_something(run: &Run) -> bool {
    says_something(run)
        || run.trace.iter().flat_map(|trace| &trace.wrote).any(|path| !path.contains("__pycache__"))
}

/// What it was kept from may be why it fails.
fn was_cut_off(run: &Run) -> bool {
    run.trace.as_ref().is_some_and(|trace| !trace.refused_connections.is_empty())
}

/// `None` if these surroundings cannot be had, or the hook does not fire in them.
pub fn once(event: &Value, surroundings: Surroundings) -> Result<Option<Run>, Failure> {
    let fired = Request::of(std::slice::from_ref(event)).surrounded_by(surroundings).fire()?;
    Ok(fired.and_then(|mut fired| fired.runs.pop()).filter(Run::fired))
}

impl Baseline {
    /// A refusal if there is one. `None` if the hook fails even in its usual surroundings.
    pub fn find(entry: &Entry) -> Result<Option<Self>, Failure> {
        let tried = actions::explore(entry)?;
        let working = || tried.iter().filter(|tried| tried.run.fired() && !tried.run.broke());
        let best = actions::refused(&tried)
            .into_iter()
            .next()
            .or_else(|| working().find(|tried| says_something(&tried.run)));
        let action = best
            .or_else(|| working().find(|tried| does_something(&tried.run)))
            .or_else(|| working().next())
            .map(|tried| tried.action.clone());
        let event = action.as_ref().map_or(json!({}), |action| action.event(0));
        let run = once(&event, Surroundings::default())?.filter(|run| !run.broke());
        Ok(run.map(|run| Self { event, action, run }))
    }

    /// How a run breaks, where this one did not.
    pub fn breakage(&self, run: &Run) -> Option<String> {
        let is_newly_discarded = run.reading.discarded.is_some() && self.run.reading.discarded.is_none();
        // A check that finds fault with its input may well end with an error.
        let finds_fault = run.cannot_run.is_none() && run.failed_block.is_some();
        if !(run.broke() || is_newly_discarded) || was_cut_off(run) || finds_fault {
            return None;
        }
        let last_words =
            run.stderr.lines().rfind(|line| line.contains("rror") || line.contains(": ")).map(in_short);
        Some(match (&run.cannot_run, &run.reading.discarded, last_words) {
            (Some(why), ..) => why.clone(),
            (_, Some(why), _) => why.clone(),
            _ if run.exit_code == Some(0) => {
                format!("its output is not valid JSON for the event: {}", in_short(&run.stdout))
            }
            (.., Some(words)) => format!("it ends with {}: {words}", run.ending),
            _ => format!("it ends with {}", run.ending),
        })
    }

    /// What a run no longer does, or does anew.
    pub fn difference(&self, run: &Run) -> Option<String> {
        let what =
            self.action.as_ref().map_or("the event".into(), |action| format!("`{}`", action.in_words()));
        match (self.run.decision.stops(), run.decision.stops()) {
            (true, false) => Some(format!("it no longer refuses {what}")),
            (false, true) => Some(format!("it refuses {what}: {}", in_short(&run.reason))),
            _ if !self.run.context.is_empty() && run.context.is_empty() => {
                Some("it no longer adds its context".into())
            }
            _ => None,
        }
    }
}
