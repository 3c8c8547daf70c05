//! A report without its tools' results. An audit and a replay complete it in the same way.

use hookproof_hooks::{self as hooks, prediction};
use hookproof_judge::{self as judge, Suites, codes};
use hookproof_model::report::{Appendix, CheckReport, HooksReport, Report, Run, Summary, ToolReport};
use hookproof_model::{Secrets, Verdict};
use serde::{Deserialize, Serialize};

use super::results::Audited;

/// Its `components` are only the probes.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Outline {
    Check(CheckReport),
    Hooks(HooksReport),
}

impl Outline {
    pub fn ends_mut(&mut self) -> (&mut Run, &mut Appendix) {
        match self {
            Self::Check(CheckReport { run, appendix, .. })
            | Self::Hooks(HooksReport { run, appendix, .. }) => (run, appendix),
        }
    }

    /// With no `suites`, the audit ended before they were loaded.
    pub fn complete(self, mut tools: Vec<Audited>, suites: Option<&Suites>, secrets: &Secrets) -> Report {
        tools.sort_by_key(|tool| tool.place);
        let tools = tools.into_iter().filter_map(|Audited { place, snippet, report, .. }| {
            let (report, _) = report?;
            let snippet =
                snippet.filter(|_| fits(&report)).and_then(|snippet| hooks::with_timeout(snippet, &report));
            Some((place, ToolReport { snippet, ..report }))
        });
        let mut report = match self {
            Self::Check(check) => {
                let tool_reports: Vec<ToolReport> = tools.map(|(_, tool)| tool).collect();
                let verdicts =
                    tool_reports.iter().flat_map(|tool| &tool.suite_results).map(|result| result.verdict);
                let summary = Summary { total_tools: tool_reports.len(), tally: verdicts.collect() };
                Report::Check(CheckReport {
                    aggregate_score: judge::aggregate(&tool_reports),
                    summary,
                    tool_reports,
                    ..check
                })
            }
            Self::Hooks(mut hooks) => {
                prediction::add_tools(&mut hooks, tools);
                Report::Hooks(hooks)
            }
        };
        let wiring = hooks::lint::rules();
        let known = suites.into_iter().flat_map(Suites::rules).chain(&codes::ALL).chain(&wiring);
        report.explain_codes(known);
        if let Some(suites) = suites {
            let (_, appendix) = report.ends_mut();
            let mut components = suites.usage();
            components
                .iter_mut()
                .flat_map(|suite| suite.grants.values_mut().flatten())
                .for_each(|granted| secrets.mask(granted));
            appendix.suites_not_run = suites.not_run();
            appendix.components.splice(0..0, components);
        }
        report
    }
}

fn fits(tool: &ToolReport) -> bool {
    tool.replied
        && tool
            .findings()
            .all(|finding| finding.verdict != Verdict::Fail && !codes::is_about_the_calls(&finding.code))
}
