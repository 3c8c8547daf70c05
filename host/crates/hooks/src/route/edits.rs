//! A permission rule on Edit covers Write too, so authors expect that of an `if`. There each needs an entry of its own.

use std::collections::HashSet;

use super::RoutedHook;
use super::subjects::picked_tool;
use crate::fault::{Fault, FaultKind};

/// What makes one entry the counterpart of another, on the same event.
#[derive(PartialEq, Eq, Hash)]
enum Counterpart {
    Rule(String),
    /// What it runs, and a tool on which it does.
    Action(String, String),
}

fn action_on(routed: &RoutedHook, tool: &str) -> Counterpart {
    let hook = &routed.hook;
    let keys = ["command", "args", "url", "server", "tool", "prompt"];
    Counterpart::Action(keys.map(|key| hook.entry[key].to_string()).concat(), tool.into())
}

pub fn flag_half_covered(hooks: &mut [RoutedHook]) {
    let mut present = HashSet::new();
    for routed in hooks.iter().filter(|routed| routed.can_fire()) {
        let tools = routed.subjects.values.iter().filter(|tool| *tool == "Edit" || *tool == "Write");
        let rule = routed.hook.condition().map(|rule| Counterpart::Rule(rule.into()));
        let all = tools.map(|tool| action_on(routed, tool)).chain(rule);
        present.extend(all.map(|counterpart| (routed.hook.event_name.clone(), counterpart)));
    }
    for routed in hooks.iter_mut().filter(|routed| routed.can_fire()) {
        let fault = half_covered(routed, &present);
        routed.subjects.faults.extend(fault);
    }
}

fn half_covered(routed: &RoutedHook, present: &HashSet<(String, Counterpart)>) -> Option<Fault> {
    let (hook, tool) = (&routed.hook, picked_tool(&routed.hook)?);
    let other = match tool {
        "Edit" => "Write",
        "Write" => "Edit",
        _ => return None,
    };
    let is_named =
        hook.matcher.as_deref()?.split(|letter: char| !letter.is_alphabetic()).any(|name| name == other);
    let rule = hook.condition()?.replacen(tool, other, 1);
    let is_covered = [Counterpart::Rule(rule.clone()), action_on(routed, other)]
        .into_iter()
        .any(|counterpart| present.contains(&(hook.event_name.clone(), counterpart)));
    let message = format!(
        "the matcher names {other} too, but an `if` on {tool} never matches {other}; add a second entry with {rule}"
    );
    (is_named && !is_covered)
        .then(|| Fault::new(FaultKind::SometimesFires, message, hook.value_at("/if"), None))
}
