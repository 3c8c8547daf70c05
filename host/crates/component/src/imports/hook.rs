//! `hook`: a project's hook as it is written down.

use hookproof_model::{HookEntry, HookView};

use crate::Evidence;
use crate::bindings::wit::hook;
use crate::guest::Guest;

impl Guest {
    /// A suite that has not declared the evidence gets none, and no verdict.
    pub(super) fn view_for(&mut self, evidence: Evidence) -> Option<&HookView> {
        self.usage.needed_no_facts = true;
        if !self.access.evidence.contains(&evidence) {
            self.usage.undeclared = Some(evidence.name());
            return None;
        }
        self.access.hook.as_deref()
    }
}

impl hook::Host for Guest {
    fn current(&mut self) -> wasmtime::Result<hook::Entry> {
        let view = self.view_for(Evidence::Entry).ok_or_else(|| wasmtime::Error::msg("there is no hook"))?;
        Ok((&view.entry).into())
    }

    fn siblings(&mut self) -> Vec<hook::Entry> {
        self.view_for(Evidence::Entry)
            .iter()
            .flat_map(|view| &view.siblings)
            .map(|entry| (&**entry).into())
            .collect()
    }

    fn project(&mut self) -> String {
        self.view_for(Evidence::Entry).map(|view| view.project.clone()).unwrap_or_default()
    }

    fn sample(&mut self) -> String {
        self.view_for(Evidence::Entry).map_or_else(|| "{}".into(), |view| view.sample.to_string())
    }

    fn scripts(&mut self) -> Vec<hook::Script> {
        let scripts = self.view_for(Evidence::Scripts).into_iter().flat_map(|view| view.scripts.clone());
        scripts.map(|script| hook::Script { path: script.path, text: script.text }).collect()
    }

    fn cases(&mut self) -> Vec<hook::KnownCase> {
        let cases = self.view_for(Evidence::Cases).into_iter().flat_map(|view| &view.cases);
        cases
            .map(|case| hook::KnownCase {
                input: case.input.to_string(),
                expects: case.expects.iter().map(ToString::to_string).collect(),
            })
            .collect()
    }
}

impl From<&HookEntry> for hook::Entry {
    fn from(entry: &HookEntry) -> Self {
        let entry = entry.clone();
        Self {
            name: entry.name,
            kind: entry.kind.name().into(),
            event: entry.event,
            matcher: entry.matcher,
            condition: entry.condition,
            subjects: entry.subjects,
            timeout_ms: entry.timeout_ms,
            is_async: entry.is_async,
            command: entry.command,
            source: entry.source,
            line: u32::try_from(entry.line).unwrap_or(u32::MAX),
            plugin_root: entry.plugin_root,
            settings: entry.settings.to_string(),
            wiring: entry.wiring,
        }
    }
}
