//! How an audit ends: ignores and the baseline applied, the report printed, the exit code picked.

use anyhow::{Result, bail};

use super::flags::{AuditFlags, FailOn};
use super::{Exit, output};
use crate::audit::{self, review};
use crate::config::{self, Config};
use crate::model::report::Report;
use crate::model::{Advice, Context, Verdict};

pub struct Gate<'a> {
    flags: &'a AuditFlags,
    baseline: Option<Report>,
    context: Context,
}

impl<'a> Gate<'a> {
    /// Reads the baseline, so that a bad one costs no audit.
    pub fn new(flags: &'a AuditFlags, is_of_hooks: bool, context: &Context) -> Result<Self> {
        let baseline =
            flags.baseline.as_ref().map(|path| config::read_report(path, &context.limits)).transpose()?;
        if baseline.as_ref().is_some_and(|baseline| matches!(baseline, Report::Hooks(_)) != is_of_hooks) {
            let (wanted, given) = if is_of_hooks { ("hooks", "check") } else { ("check", "hooks") };
            bail!(Advice::new(
                format!("the baseline is a report of `{given}`"),
                format!("save one with `hookproof {wanted} -o json`")
            ));
        }
        Ok(Self { flags, baseline, context: context.clone() })
    }

    pub async fn finish(self, mut report: Report, config: &Config, has_no_evidence: bool) -> Result<Exit> {
        let warn = |text: String| self.context.console.warn(&text);
        let is_partial = report.run().interrupted || self.flags.tool.is_some();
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
            review::compare(&mut report, baseline, is_partial);
        }
        output::print_report(&report, self.flags.output).await?;

        let least_failing = match self.flags.fail_on {
            FailOn::Fail => Verdict::Fail,
            FailOn::Indeterminate => Verdict::Indeterminate,
            FailOn::Warn => Verdict::Warn,
        };
        let has_failure = report
            .subjects()
            .iter()
            .flat_map(|subject| subject.findings())
            .any(|finding| finding.counts() && finding.verdict >= least_failing);
        let missed_score =
            self.flags.min_score.zip(audit::overall_score(&report)).filter(|(least, score)| score < least);
        missed_score
            .inspect(|(least, score)| warn(format!("the score, {score}, is below --min-score {least}")));
        Ok(match () {
            () if report.run().interrupted => Exit::Interrupted,
            () if has_failure || missed_score.is_some() => Exit::Failed,
            () if has_no_evidence => Exit::NoEvidence,
            () => Exit::Clean,
        })
    }
}
