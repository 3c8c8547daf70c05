//! Marks the findings that are not to decide the exit code: those that the user ignores, and those
//! that the baseline has too. Verdicts and scores stay as they were measured.

mod baseline;
mod components;

pub use baseline::compare;

use hookproof_config::Ignore;
use hookproof_model::report::{Finding, Report, Subject};

pub fn apply_ignores(report: &mut Report, ignores: &[Ignore]) {
    let mut used = vec![false; ignores.len()];
    report.for_each_finding(|tool, _, finding| {
        for (index, ignore) in ignores.iter().enumerate() {
            if ignore.code.trim().eq_ignore_ascii_case(&finding.code)
                && ignore.tool.as_ref().is_none_or(|only| only == tool)
            {
                finding.ignored.get_or_insert_with(|| ignore.reason.clone());
                used[index] = true;
            }
        }
    });
    let ignored_in = |subject: &Subject| {
        Finding::codes(subject.findings().into_iter().filter(|finding| finding.ignored.is_some())).len()
    };
    let ignored = report.subjects().iter().map(ignored_in).sum();
    let unused = ignores.iter().zip(used).filter(|(_, used)| !used).map(|(ignore, _)| match &ignore.tool {
        Some(tool) => format!("{} for {tool}", ignore.code),
        None => ignore.code.clone(),
    });
    let (tally, appendix) = report.ends_mut();
    (tally.ignored, appendix.unused_ignores) = (ignored, unused.collect());
}
