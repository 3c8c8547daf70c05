//! Hooks that make the same call on the same event. Equal entries in settings run once, and the last one wins.
//! Those from elsewhere run beside them.

use std::collections::HashMap;

use hookproof_claude::matcher::Matcher;
use hookproof_claude::{Event, shell};
use hookproof_model::{Budget, HookKind, Schedule};

use super::{Route, RoutedHook};
use crate::command::expanded;
use crate::fault::{Fault, FaultKind};
use crate::hook::Origin;

/// Each is compared with so many before it, which keeps a file of thousands of copies quick.
const MOST_COMPARED: usize = 20;

#[derive(Default)]
pub struct Copies {
    /// The place of an earlier hook that makes the same call, at the same time.
    pub runs_beside: Option<String>,
    /// The place of the copy that runs instead, and lacks this one's `onFailure`.
    pub loses_on_failure_to: Option<String>,
    /// What a tool's hook gets from its copies, where they fire too.
    pub budget: Option<Budget>,
    pub blocks_on_failure: bool,
}

pub fn resolve(hooks: &mut [RoutedHook]) {
    let mut by_call: HashMap<(String, String), Vec<usize>> = HashMap::new();
    for later in 0..hooks.len() {
        let (earlier_hooks, [routed, ..]) = hooks.split_at_mut(later) else { continue };
        let Some(event) = routed.hook.event() else { continue };
        if !routed.hook.is_loaded() {
            continue;
        }
        let same = by_call.entry((event.name.clone(), call_of(routed))).or_default();
        for &earlier in same.iter().rev().take(MOST_COMPARED) {
            compare(&mut earlier_hooks[earlier], routed, event);
        }
        same.push(later);
    }
}

/// What it really runs. Two plugins' `${CLAUDE_PLUGIN_ROOT}/start.sh` are two scripts.
fn call_of(routed: &RoutedHook) -> String {
    let Route::Command(handler) = &routed.route else { return routed.hook.as_loaded().identity() };
    let line = routed.hook.command_line();
    let words = shell::words(&line).into_iter().map(|word| expanded(&word, &handler.place).unwrap_or(word));
    format!("{:?} {:?}", Vec::from_iter(words), routed.hook.condition())
}

/// Whether `later` fires on some of the events of `earlier`, and whether on all.
fn overlap(earlier: &RoutedHook, later: &RoutedHook, event: &Event) -> (bool, bool) {
    let matcher = Matcher::new(later.hook.matcher.as_deref(), event);
    let values = &earlier.subjects.values;
    if matches!(matcher, Matcher::All) || earlier.hook.matcher == later.hook.matcher {
        return (true, true);
    }
    let takes_all = matches!(Matcher::new(earlier.hook.matcher.as_deref(), event), Matcher::All);
    let shared = values.iter().filter(|value| matcher.matches(value)).count();
    (takes_all || shared > 0, earlier.subjects.are_named && shared == values.len())
}

fn compare(earlier: &mut RoutedHook, later: &mut RoutedHook, event: &Event) {
    let (on_some, on_all) = overlap(earlier, later, event);
    if !on_some {
        return;
    }
    let [one, other] = [earlier.hook.as_loaded(), later.hook.as_loaded()];
    let is_merged = one.scope == other.scope && one.identity() == other.identity();
    // Two skills or agents are seldom active at once.
    let is_seldom =
        [&earlier.hook, &later.hook].iter().all(|hook| matches!(hook.origin, Origin::Frontmatter { .. }));
    if !is_merged {
        if !is_seldom {
            later.copies.runs_beside = Some(earlier.hook.place().position());
        }
    } else if later.hook.kind == HookKind::McpTool {
        // Among a tool's copies, `onFailure: "block"` on any wins.
        earlier.copies.budget = Some(later.hook.budget(event));
        earlier.copies.blocks_on_failure |= later.hook.blocks_on_failure();
        later.copies.blocks_on_failure |= earlier.hook.blocks_on_failure();
    } else {
        let place = later.hook.place().position();
        let can_block = event.can_be_blocked() && earlier.hook.schedule() == Schedule::Awaited;
        if can_block && later.hook.schedule() != Schedule::Awaited {
            let kind = if on_all { FaultKind::NeverFires } else { FaultKind::SometimesFires };
            let message = format!("the async copy at {place} runs in its place, and cannot block");
            earlier.subjects.faults.push(Fault::new(kind, message, earlier.hook.place(), None));
        } else if earlier.hook.blocks_on_failure() && !later.hook.blocks_on_failure() {
            earlier.copies.loses_on_failure_to = Some(place);
        }
    }
}
