//! All that a suite may know of a hook before it runs.

use std::sync::Arc;

use hookproof_claude::payload::Wording;
use hookproof_model::report::Finding;
use hookproof_model::{HookEntry, HookKind, HookView, KnownCase, Schedule, Secrets};

use super::lint::Learned;
use super::route::{Route, RoutedHook, Router};
use super::scripts;

const MOST_SIBLINGS: usize = 100;

impl Router {
    /// `None` for a hook on an unknown event. `cases` are all of the project's.
    pub fn view(&self, hook: usize, cases: &[KnownCase], secrets: &Secrets) -> Option<HookView> {
        let routed = &self.hooks[hook];
        let event = routed.hook.event()?;
        let is_a_sibling = |other: &&RoutedHook| {
            other.name.index != hook && other.can_fire() && other.name.event == routed.name.event
        };
        let scripts = match &routed.route {
            Route::Command(handler) => scripts::of(&routed.hook.command_line(), &handler.place),
            _ => Vec::new(),
        };
        let subject = routed.subjects.values.first().map(String::as_str);
        let flags = self.wiring(hook, &Learned::default(), true).flags();
        let wiring = Finding::codes(flags.iter().map(|flag| &flag.finding));
        let siblings = self.hooks.iter().filter(is_a_sibling).filter_map(|other| other.masked_entry(secrets));
        let cases = cases.iter().filter(|case| case.event == event.name);
        Some(HookView {
            entry: HookEntry { wiring, ..entry_of(routed)?.masked(secrets) },
            siblings: siblings.take(MOST_SIBLINGS).collect(),
            project: self.root().to_string_lossy().into(),
            sample: self.samples.payload(event, subject, Wording::Usual),
            scripts: scripts.into_iter().map(|script| script.masked(secrets)).collect(),
            cases: cases.map(|case| case.clone().masked(secrets)).collect(),
            context: routed.context(event),
        })
    }
}

impl RoutedHook {
    /// It is made once, since it is in the view of every sibling.
    fn masked_entry(&self, secrets: &Secrets) -> Option<Arc<HookEntry>> {
        self.entry.get_or_init(|| Some(entry_of(self)?.masked(secrets).into())).clone()
    }
}

fn entry_of(routed: &RoutedHook) -> Option<HookEntry> {
    let (hook, event) = (&routed.hook, routed.hook.event()?);
    let mut settings = hook.entry.clone();
    settings.as_object_mut()?.shift_remove("headers");
    Some(HookEntry {
        name: routed.name.label.clone(),
        kind: hook.kind,
        event: event.name.clone(),
        matcher: hook.matcher.clone(),
        condition: hook.condition().map(String::from),
        subjects: routed.subjects.values.clone(),
        timeout_ms: routed.budget(event).p95_ms,
        is_async: hook.schedule() != Schedule::Awaited,
        command: (hook.kind == HookKind::Command).then(|| hook.command_line()),
        source: routed.name.source.clone(),
        line: routed.name.line,
        plugin_root: hook.origin.plugin().map(|plugin| plugin.root.to_string_lossy().into()),
        settings,
        wiring: Vec::new(),
    })
}
