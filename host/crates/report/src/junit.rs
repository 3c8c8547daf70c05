//! JUnit XML: a `testsuite` for each tool or hook, and a `testcase` for each suite. For `test`, they are
//! the file and the case.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;
use hookproof_model::Verdict;
use hookproof_model::report::{Finding, Report};
use hookproof_model::text::printable;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::words;

pub fn render(report: &Report) -> Result<String> {
    let mut junit = quick_junit::Report::new(printable(report.title()).as_ref());
    let mut seen: HashMap<String, usize> = HashMap::new();
    // CI services keep one result for each name.
    let mut unique = |name: &str| {
        let plain = printable(name).into_owned();
        let mut name = printable(name).into_owned();
        while seen.contains_key(&name) {
            name = format!(
                "{plain} #{}",
                seen.entry(plain.clone()).and_modify(|count| *count += 1).or_default()
            );
        }
        seen.insert(name.clone(), 1);
        name
    };
    if let Report::Test(test) = report {
        for cases in test.cases.chunk_by(|one, other| one.source == other.source) {
            let mut suite = TestSuite::new(printable(&cases[0].source).as_ref());
            for case in cases {
                let mut result = test_case(
                    &printable(&case.source),
                    &unique(&case.name),
                    case.evidence.iter().collect(),
                    report,
                );
                result.set_time(Duration::try_from_secs_f64(case.ms / 1000.0).unwrap_or_default());
                suite.add_test_case(result);
            }
            junit.add_test_suite(suite);
        }
        return Ok(junit.to_string()?);
    }
    for subject in report.subjects() {
        let name = unique(&subject.name);
        let mut suite = TestSuite::new(name.as_str());
        if let Some(listed) = subject.listed {
            let mut case = test_case(
                &name,
                if matches!(report, Report::History(_)) { "history" } else { "wiring" },
                subject.wiring(),
                report,
            );
            if listed.evidence.is_empty() && listed.verdict == Verdict::Indeterminate {
                case.status = TestCaseStatus::skipped();
            }
            suite.add_test_case(case);
        }
        for result in subject.tool.iter().flat_map(|tool| &tool.suite_results) {
            let mut case = test_case(&name, &result.suite, result.evidence.iter().collect(), report);
            // mcp-hook-conformance gives this verdict with no code.
            if result.evidence.is_empty() && result.verdict == Verdict::Indeterminate {
                case.status = TestCaseStatus::skipped();
            }
            suite.add_test_case(case);
        }
        junit.add_test_suite(suite);
    }
    Ok(junit.to_string()?)
}

fn test_case(subject: &str, suite: &str, findings: Vec<&Finding>, report: &Report) -> TestCase {
    let rule = |code: &String| report.appendix().rules.get(code);
    let codes = Finding::codes(findings.iter().copied());
    let fixes = codes
        .iter()
        .filter_map(rule)
        .map(|rule| format!("Fix for {}: {}", printable(&rule.code), printable(&rule.fix)));
    let text =
        findings.iter().map(|finding| words::finding(finding)).chain(fixes).collect::<Vec<_>>().join("\n");

    let worst = findings
        .iter()
        .filter(|finding| finding.counts())
        .min_by_key(|finding| std::cmp::Reverse(finding.verdict));
    let mut status = match worst.map(|finding| finding.verdict) {
        Some(Verdict::Fail) => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Some(Verdict::Indeterminate) => TestCaseStatus::skipped(),
        _ => TestCaseStatus::success(),
    };
    let is_success = worst.is_none_or(|finding| finding.verdict < Verdict::Indeterminate);
    if !is_success && let Some(finding) = worst {
        let title = rule(&finding.code).map_or(finding.message.as_str(), |rule| &rule.title);
        status
            .set_message(printable(&format!("{}: {title}", finding.code)).as_ref())
            .set_type(printable(&finding.code).as_ref())
            .set_description(&text);
    }
    let mut case = TestCase::new(printable(suite).as_ref(), status);
    case.set_classname(subject);
    if is_success && !text.is_empty() {
        case.set_system_out(&text);
    }
    case
}
