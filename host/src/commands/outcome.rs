//! How an audit ends: ignores and the baseline are applied, and the result gets its status.

use anyhow::{Result, bail};
use hookproof_config::{self as config, Config};
use hookproof_judge::{self as judge, codes, review};
use hookproof_model::report::{HookReport, HooksReport, Report, SuiteResult};
use hookproof_model::text::count;
use hookproof_model::{Context, UserError, Verdict};

use super::options::Options;

pub struct Outcome {
    pub report: Report,
    pub status: Status,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Clean,
    Failed,
    /// There was something to run, and nothing got a verdict.
    NoEvidence,
    EverySuiteBroke,
    Interrupted,
}

pub struct Review<'a> {
    options: &'a Options,
    baseline: Option<Report>,
    context: Context,
}

impl<'a> Review<'a> {
    /// Reads the baseline, so that a bad one costs no audit.
    pub fn new(options: &'a Options, wanted: &str, context: &Context) -> Result<Self> {
        let baseline =
            options.baseline.as_ref().map(|path| config::read_report(path, &context.limits)).transpose()?;
        if let Some(given) = baseline.as_ref().map(Report::command).filter(|given| *given != wanted) {
            bail!(UserError::new(
                format!("the baseline is a report of `{given}`"),
                format!("save one with `hookproof {wanted} -o json`")
            ));
        }
        Ok(Self { options, baseline, context: context.clone() })
    }

    pub fn finish(self, mut report: Report, config: &Config, needed_calls: bool) -> Outcome {
        let warn = |text: String| self.context.console.warn(&text);
        let is_partial = report.run().interrupted
            || !self.options.tool.is_empty()
            || (report.command() == "hooks" && self.options.event.is_some());
        review::apply_ignores(&mut report, &config.ignore);
        if is_partial {
            report.ends_mut().1.unused_ignores.clear();
        }
        report
            .appendix()
            .unused_ignores
            .iter()
            .for_each(|entry| warn(format!("the `ignore` entry {entry} matches nothing")));
        if let Some(baseline) = &self.baseline {
            if baseline.title() != report.title() {
                warn(format!("the baseline is of `{}`, not `{}`", baseline.title(), report.title()));
            }
            if let (Report::Hooks(before), Report::Hooks(now)) = (baseline, &report) {
                if before.hooks.iter().any(|hook| !now.takes_in(hook.kind)) {
                    warn(
                        "the baseline has hooks of a type that --type leaves out; those are not compared"
                            .into(),
                    );
                }
                if self.options.keep_guards
                    && !before.hooks.is_empty()
                    && before.hooks.iter().all(|hook| hook.firing.is_none())
                {
                    warn("the baseline does not hold the guards' `if` and `timeout`; save a new one to have them kept too".into());
                }
            }
            review::compare(&mut report, baseline, is_partial);
        }

        let least_failing = self.options.fail_on.unwrap_or(Verdict::Fail);
        let has_failure = report
            .subjects()
            .iter()
            .flat_map(|subject| subject.findings())
            .any(|finding| finding.counts() && finding.verdict >= least_failing);
        let missed_score =
            self.options.min_score.zip(judge::overall_score(&report)).filter(|(least, score)| score < least);
        missed_score
            .inspect(|(least, score)| warn(format!("the score, {score}, is below --min-score {least}")));
        let unchecked = unchecked(&report).filter(|_| least_failing <= Verdict::Indeterminate);
        unchecked
            .iter()
            .for_each(|what| warn(format!("{what}, and --fail-on asks for a verdict on every hook")));
        let lost_a_guard = self.options.keep_guards
            && report.appendix().baseline.iter().any(|compared| !compared.removed_guards.is_empty());
        let status = match () {
            () if report.run().interrupted => Status::Interrupted,
            () if every_suite_broke(&report) => Status::EverySuiteBroke,
            () if has_failure || lost_a_guard || missed_score.is_some() || unchecked.is_some() => {
                Status::Failed
            }
            () if has_no_verdict(&report, needed_calls) => Status::NoEvidence,
            () => Status::Clean,
        };
        if status == Status::EverySuiteBroke {
            warn(format!("every suite broke ({}), so nothing was judged", codes::SUITE_FAILED.code));
        }
        Outcome { report, status }
    }
}

/// Whether there was something to run, and nothing got a verdict.
fn has_no_verdict(report: &Report, needed_calls: bool) -> bool {
    let is_open = |verdict: Verdict| verdict == Verdict::Indeterminate;
    match report {
        Report::Check(check) => {
            let mut results = check.tool_reports.iter().flat_map(|tool| &tool.suite_results);
            results.all(|result| is_open(result.verdict))
                || (needed_calls && !check.tool_reports.iter().any(|tool| tool.replied))
        }
        Report::Test(test) => test.cases.iter().all(|case| is_open(case.verdict)),
        Report::History(history) => {
            history.hooks.iter().chain(&history.events).all(|hook| is_open(hook.verdict))
        }
        Report::Session(session) => session.hooks.iter().all(|hook| is_open(hook.verdict)),
        // A hook of which only the wiring can be checked does not make up for those that were to be run.
        Report::Hooks(HooksReport { hooks, only_files, .. }) => {
            let was_judged =
                |hook: &HookReport| !is_open(hook.verdict) && (*only_files || hook.tool_report.is_some());
            hooks.iter().any(|hook| is_open(hook.verdict)) && !hooks.iter().any(was_judged)
        }
    }
}

/// What an audit of hooks has no verdict on, without any finding to say so.
fn unchecked(report: &Report) -> Option<String> {
    let Report::Hooks(HooksReport { summary, .. }) = report else { return None };
    match summary.other_hooks + summary.filtered_hooks {
        0 if summary.total_hooks == 0 => Some("no hook was found".into()),
        0 => None,
        left_out => Some(format!("the audit left out {}", count(left_out, "hook"))),
    }
}

/// A suite did not run for a tool that was not called.
fn every_suite_broke(report: &Report) -> bool {
    let broke = |result: &SuiteResult| result.findings.iter().any(|code| *code == codes::SUITE_FAILED.code);
    let tools = report.subjects().into_iter().filter_map(|subject| subject.tool);
    let ran = tools.flat_map(|tool| {
        let did_run = |result: &&SuiteResult| {
            tool.calls > 0 || !result.findings.iter().any(|code| codes::is_about_the_calls(code))
        };
        tool.suite_results.iter().filter(did_run)
    });
    ran.map(broke).reduce(|all, broke| all && broke) == Some(true)
}
