//! All that a suite may know of a hook before it runs.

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
        let view = HookView {
            entry: HookEntry {
                wiring: Finding::codes(flags.iter().map(|flag| &flag.finding)),
                ..entry_of(routed)?
            },
            siblings: self
                .hooks
                .iter()
                .filter(is_a_sibling)
                .filter_map(entry_of)
                .take(MOST_SIBLINGS)
                .collect(),
            project: self.root().to_string_lossy().into(),
            sample: self.samples.payload(event, subject, Wording::Usual),
            scripts,
            cases: cases.iter().filter(|case| case.event == event.name).cloned().collect(),
            context: routed.context(event),
        };
        Some(view.masked(secrets))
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
