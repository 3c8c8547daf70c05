//! Either kind of report, seen as a list of things that were judged.

use serde::Serialize;

use super::{Appendix, CheckReport, Finding, HookReport, HooksReport, Run, SuiteResult, Tally, ToolReport};
use crate::model::Verdict;

#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
#[serde(untagged)]
#[schemars(title = "hookproof report")]
pub enum Report {
    Check(CheckReport),
    Hooks(HooksReport),
}

/// A tool, or a hook with its tool.
pub struct Subject<'a> {
    /// Stays the same from run to run.
    pub name: String,
    pub tool: Option<&'a ToolReport>,
    pub hook: Option<&'a HookReport>,
}

impl<'a> Subject<'a> {
    /// Each once, though several suites may report the same error in the calls.
    pub fn findings(&self) -> Vec<&'a Finding> {
        match self.hook {
            Some(hook) => hook.evidence.iter().collect(),
            None => Finding::distinct(self.tool.into_iter().flat_map(ToolReport::findings)),
        }
    }

    /// The findings on a hook's wiring.
    pub fn wiring(&self) -> Vec<&'a Finding> {
        let from_a_suite = |finding: &Finding| {
            self.tool.is_some_and(|tool| tool.findings().any(|other| other.code == finding.code))
        };
        self.findings().into_iter().filter(|finding| !from_a_suite(finding)).collect()
    }

    pub fn is_hook(&self) -> bool {
        self.hook.is_some()
    }

    pub fn verdict(&self) -> Verdict {
        self.hook.map(|hook| hook.verdict).or(self.tool.map(ToolReport::verdict)).unwrap_or_default()
    }
}

impl HookReport {
    pub fn name(&self) -> String {
        let matcher = self.matcher.as_ref().map(|matcher| format!("({matcher})")).unwrap_or_default();
        match (self.event.as_str(), self.tool.as_str()) {
            ("", _) => self.source.clone(),
            (event, "") => format!("{event}{matcher}"),
            (event, tool) => format!("{event}{matcher} {}/{tool}", self.server),
        }
    }
}

impl Report {
    /// In the report's own order.
    pub fn subjects(&self) -> Vec<Subject<'_>> {
        match self {
            Self::Check(report) => report
                .tool_reports
                .iter()
                .map(|tool| Subject { name: tool.tool.clone(), tool: Some(tool), hook: None })
                .collect(),
            Self::Hooks(report) => report
                .hooks
                .iter()
                .map(|hook| Subject { name: hook.name(), tool: hook.tool_report.as_ref(), hook: Some(hook) })
                .collect(),
        }
    }

    pub fn subjects_worst_first(&self) -> Vec<Subject<'_>> {
        let mut subjects = self.subjects();
        subjects.sort_by_key(|subject| {
            (std::cmp::Reverse(subject.verdict()), subject.tool.map(|tool| tool.score))
        });
        subjects
    }

    /// The suites that ran, in order.
    pub fn suites(&self) -> Vec<&str> {
        let mut suites: Vec<&str> = Vec::new();
        for result in self
            .subjects()
            .into_iter()
            .filter_map(|subject| subject.tool)
            .flat_map(|tool| &tool.suite_results)
        {
            if !suites.contains(&result.suite.as_str()) {
                suites.push(&result.suite);
            }
        }
        suites
    }

    pub fn title(&self) -> &str {
        match self {
            Self::Check(report) => &report.server,
            Self::Hooks(_) => "hooks",
        }
    }

    pub fn run(&self) -> &Run {
        match self {
            Self::Check(CheckReport { run, .. }) | Self::Hooks(HooksReport { run, .. }) => run,
        }
    }

    pub fn appendix(&self) -> &Appendix {
        match self {
            Self::Check(CheckReport { appendix, .. }) | Self::Hooks(HooksReport { appendix, .. }) => appendix,
        }
    }

    pub fn ends_mut(&mut self) -> (&mut Tally, &mut Appendix) {
        match self {
            Self::Check(report) => (&mut report.summary.tally, &mut report.appendix),
            Self::Hooks(report) => (&mut report.summary.tally, &mut report.appendix),
        }
    }

    /// Visits each finding wherever it is held, with its tool's name and its subject's.
    pub fn for_each_finding(&mut self, mut visit: impl FnMut(&str, &str, &mut Finding)) {
        fn of_suites(results: &mut [SuiteResult]) -> impl Iterator<Item = &mut Finding> {
            results.iter_mut().flat_map(|result| &mut result.evidence)
        }
        match self {
            Self::Check(report) => {
                for tool in &mut report.tool_reports {
                    of_suites(&mut tool.suite_results)
                        .for_each(|finding| visit(&tool.tool, &tool.tool, finding));
                }
            }
            Self::Hooks(report) => {
                for hook in &mut report.hooks {
                    let name = hook.name();
                    let copies =
                        hook.tool_report.iter_mut().flat_map(|tool| of_suites(&mut tool.suite_results));
                    hook.evidence
                        .iter_mut()
                        .chain(copies)
                        .for_each(|finding| visit(&hook.tool, &name, finding));
                }
            }
        }
    }

    pub fn tally(&self) -> &Tally {
        match self {
            Self::Check(report) => &report.summary.tally,
            Self::Hooks(report) => &report.summary.tally,
        }
    }
}
