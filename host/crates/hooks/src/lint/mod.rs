//! The checks on a hook's wiring: one file for each code, each a pure function. They are the host's, and no suite's,
//! since they mark lines in the user's files and correct them.

mod cannot_run;
mod fragile_path;
mod ignored_key;
mod input_breaks_schema;
mod leaves_the_machine;
mod malformed;
mod never_fires;
mod no_such_server;
mod no_such_tool;
mod not_auditable;
mod placeholder_fails;
mod refused_by_the_client;
mod runs_twice;
mod sometimes_fires;
mod starts_too_late;
#[cfg(test)]
mod tests;
mod timeout_in_milliseconds;
mod told_nothing;

use std::time::Duration;

use hookproof_claude::payload::SampleFiles;
use hookproof_config::Replacement;
use hookproof_model::json::Violation;
use hookproof_model::report::Finding;
use hookproof_model::{Excerpt, Rule};
use serde_json::Value;

use super::fault::FaultKind;
use super::find::Project;
use super::hook::Hook;
use super::route::RoutedHook;

pub struct Lint {
    pub rule: Rule,
    check: fn(&Wiring) -> Vec<Flag>,
    /// What becomes of a hook with this finding, if it then does nothing more.
    pub dead_end: Option<&'static str>,
}

/// In the order in which their findings are shown.
pub static ALL: [Lint; 17] = [
    malformed::LINT,
    timeout_in_milliseconds::LINT,
    ignored_key::LINT,
    never_fires::LINT,
    sometimes_fires::LINT,
    runs_twice::LINT,
    placeholder_fails::LINT,
    told_nothing::LINT,
    refused_by_the_client::LINT,
    cannot_run::LINT,
    fragile_path::LINT,
    no_such_server::LINT,
    leaves_the_machine::LINT,
    not_auditable::LINT,
    no_such_tool::LINT,
    starts_too_late::LINT,
    input_breaks_schema::LINT,
];

pub const NOT_AUDITABLE: Rule = not_auditable::RULE;
pub const SOMETIMES_FIRES: Rule = sometimes_fires::RULE;
pub const NEVER_FIRES: Rule = never_fires::RULE;
pub const MALFORMED: Rule = malformed::RULE;

/// By their codes.
pub fn rules() -> Vec<Rule> {
    let mut rules = Vec::from_iter(ALL.iter().map(|lint| lint.rule.clone()));
    rules.sort_by(|one, other| one.code.cmp(&other.code));
    rules
}

/// All that a check may look at.
pub(super) struct Wiring<'a> {
    pub routed: &'a RoutedHook,
    pub project: &'a Project,
    pub samples: &'a SampleFiles,
    pub learned: &'a Learned,
    pub only_files: bool,
}

/// What the machine and the hook's server have shown.
#[derive(Default)]
pub(super) struct Learned {
    pub start_failure: Option<String>,
    /// Why it was not run, and the next step.
    pub not_run: Option<(String, Option<String>)>,
    pub server_start: Option<Duration>,
    /// If its server does not have the tool: those that it lists, and whether it refused a call.
    pub unlisted: Option<(Vec<String>, bool)>,
    /// Its input as it is sent, and what the tool's schema makes of that.
    pub checked_input: Option<(Value, Result<Vec<Violation>, String>)>,
}

/// A finding, with the edits that mend it if there is one right answer.
pub(super) struct Flag {
    pub finding: Finding,
    pub fixes: Vec<Replacement>,
}

impl Flag {
    fn new(rule: &Rule, message: impl Into<String>, excerpt: Excerpt) -> Self {
        Self { finding: Finding { excerpt: Some(excerpt), ..Finding::new(rule, message) }, fixes: Vec::new() }
    }

    /// `correction` is the text that should stand in place of the mark.
    fn suggesting(mut self, correction: Option<String>) -> Self {
        self.finding.correction = correction;
        self
    }

    fn fixed_by(self, fixes: impl IntoIterator<Item = Replacement>) -> Self {
        Self { fixes: fixes.into_iter().collect(), ..self }
    }

    fn with_next_step(mut self, next_step: Option<String>) -> Self {
        self.finding.next_step = next_step;
        self
    }
}

impl<'a> Wiring<'a> {
    /// `None` for an entry that Claude Code cannot read. There is then nothing more to check.
    fn valid_hook(&self) -> Option<&'a Hook> {
        Some(&self.routed.hook).filter(|hook| hook.is_valid)
    }

    fn faults(&self, kind: FaultKind, rule: &Rule) -> Vec<Flag> {
        let faults = self.routed.faults().filter(|fault| fault.kind == kind).cloned();
        faults
            .map(|fault| {
                Flag::new(rule, fault.message, fault.excerpt)
                    .suggesting(fault.correction)
                    .fixed_by(fault.fixes)
            })
            .collect()
    }

    pub fn flags(&self) -> Vec<Flag> {
        ALL.iter().flat_map(|lint| (lint.check)(self)).collect()
    }
}
