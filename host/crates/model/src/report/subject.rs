//! Any kind of report, seen as a list of things that were judged.

use serde::Serialize;

use super::{
    Appendix, CheckReport, Finding, HistoryReport, HookReport, HooksReport, Run, SessionReport, SuiteResult,
    Tally, TestReport, ToolReport,
};
use crate::{HookKind, Rule, Verdict};

#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
#[serde(untagged)]
#[schemars(title = "hookproof report")]
pub enum Report {
    Check(CheckReport),
    Hooks(HooksReport),
    Test(TestReport),
    Session(SessionReport),
    History(HistoryReport),
}

/// A tool, a hook with its tool, or a case.
pub struct Subject<'a> {
    /// Stays the same from run to run.
    pub name: String,
    pub tool: Option<&'a ToolReport>,
    pub listed: Option<Listed<'a>>,
}

/// A hook or a case, which stands in one of the user's files.
#[derive(Clone, Copy)]
pub struct Listed<'a> {
    pub source: &'a str,
    pub line: usize,
    pub verdict: Verdict,
    pub outlook: &'a str,
    pub evidence: &'a [Finding],
    /// For a case, its event and what it lays over a sample of that.
    pub input: Option<(&'a str, &'a serde_json::Value)>,
}

impl Listed<'_> {
    /// Empty for what stands in no file.
    pub fn place(&self) -> String {
        if self.source.is_empty() { String::new() } else { format!("{}:{}", self.source, self.line) }
    }
}

impl<'a> Subject<'a> {
    /// Each once, though several suites may report the same error in the calls.
    pub fn findings(&self) -> Vec<&'a Finding> {
        match self.listed {
            Some(listed) => listed.evidence.iter().collect(),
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

    pub fn verdict(&self) -> Verdict {
        self.listed.map(|listed| listed.verdict).or(self.tool.map(ToolReport::verdict)).unwrap_or_default()
    }
}

impl HookReport {
    pub fn name(&self) -> String {
        let matcher = self.matcher.as_ref().map(|matcher| format!("({matcher})")).unwrap_or_default();
        match (self.event.as_str(), self.tool.as_str()) {
            ("", _) => self.source.clone(),
            (event, "") => format!("{event}{matcher}"),
            (event, tool) if self.kind != HookKind::McpTool => format!("{event}{matcher} {tool}"),
            (event, tool) => format!("{event}{matcher} {}/{tool}", self.server),
        }
    }
}

impl Report {
    /// In the report's own order.
    pub fn subjects(&self) -> Vec<Subject<'_>> {
        macro_rules! listed {
            ($of:ident) => {
                Some(Listed {
                    source: &$of.source,
                    line: $of.line,
                    verdict: $of.verdict,
                    outlook: &$of.outlook,
                    evidence: &$of.evidence,
                    input: None,
                })
            };
        }
        match self {
            Self::Check(report) => report
                .tool_reports
                .iter()
                .map(|tool| Subject { name: tool.tool.clone(), tool: Some(tool), listed: None })
                .collect(),
            Self::Hooks(report) => report
                .hooks
                .iter()
                .map(|hook| Subject {
                    name: hook.name(),
                    tool: hook.tool_report.as_ref(),
                    listed: listed!(hook),
                })
                .collect(),
            Self::Test(report) => report
                .cases
                .iter()
                .map(|case| Subject {
                    name: case.name.clone(),
                    tool: None,
                    listed: listed!(case)
                        .map(|listed| Listed { input: Some((&case.event, &case.input)), ..listed }),
                })
                .collect(),
            Self::Session(report) => report
                .hooks
                .iter()
                .map(|hook| Subject { name: hook.full_name(), tool: None, listed: listed!(hook) })
                .collect(),
            Self::History(report) => report
                .hooks
                .iter()
                .chain(&report.events)
                .map(|hook| Subject { name: hook.full_name(), tool: None, listed: listed!(hook) })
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
            other => other.command(),
        }
    }

    /// The command that makes such a report.
    pub fn command(&self) -> &'static str {
        match self {
            Self::Check(_) => "check",
            Self::Hooks(_) => "hooks",
            Self::Test(_) => "test",
            Self::Session(_) => "session",
            Self::History(_) => "history",
        }
    }

    pub fn run(&self) -> &Run {
        match self {
            Self::Check(CheckReport { run, .. })
            | Self::Hooks(HooksReport { run, .. })
            | Self::Test(TestReport { run, .. })
            | Self::Session(SessionReport { run, .. })
            | Self::History(HistoryReport { run, .. }) => run,
        }
    }

    pub fn appendix(&self) -> &Appendix {
        match self {
            Self::Check(CheckReport { appendix, .. })
            | Self::Hooks(HooksReport { appendix, .. })
            | Self::Test(TestReport { appendix, .. })
            | Self::Session(SessionReport { appendix, .. })
            | Self::History(HistoryReport { appendix, .. }) => appendix,
        }
    }

    pub fn ends_mut(&mut self) -> (&mut Tally, &mut Appendix) {
        match self {
            Self::Check(report) => (&mut report.summary.tally, &mut report.appendix),
            Self::Hooks(report) => (&mut report.summary.tally, &mut report.appendix),
            Self::Test(report) => (&mut report.summary.tally, &mut report.appendix),
            Self::History(report) => (&mut report.summary.tally, &mut report.appendix),
            Self::Session(report) => (&mut report.summary.tally, &mut report.appendix),
        }
    }

    /// Adds the meaning of each code that it uses.
    pub fn explain_codes<'a>(&mut self, known: impl IntoIterator<Item = &'a Rule>) {
        let codes = Finding::codes(self.subjects().iter().flat_map(Subject::findings));
        let used = known.into_iter().filter(|rule| codes.iter().any(|code| *code == rule.code));
        self.ends_mut().1.rules = used.map(|rule| (rule.code.to_string(), rule.clone())).collect();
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
            Self::Test(report) => {
                for case in &mut report.cases {
                    case.evidence.iter_mut().for_each(|finding| visit(&case.name, &case.name, finding));
                }
            }
            Self::Session(report) => {
                for hook in &mut report.hooks {
                    let name = hook.full_name();
                    hook.evidence.iter_mut().for_each(|finding| visit(&hook.name, &name, finding));
                }
            }
            Self::History(report) => {
                for hook in report.hooks.iter_mut().chain(&mut report.events) {
                    let name = hook.full_name();
                    hook.evidence.iter_mut().for_each(|finding| visit(&hook.name, &name, finding));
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
            Self::Test(report) => &report.summary.tally,
            Self::History(report) => &report.summary.tally,
            Self::Session(report) => &report.summary.tally,
        }
    }
}
