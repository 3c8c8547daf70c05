//! Reads a saved JSON report, of this release or an earlier one.

use std::path::Path;

use serde_json::Value;

use super::read_text;
use crate::model::report::{CheckReport, Finding, Report, SCHEMA_VERSION};
use crate::model::{Advice, Limit, Limits};

pub fn read_report(path: &Path, limits: &Limits) -> Result<Report, Advice> {
    let refuse = |why: &dyn std::fmt::Display| {
        Advice::new(format!("{} is not a hookproof report: {why}", path.display()), "save one with `-o json`")
    };
    let document: Value =
        serde_json::from_str(&read_text(path, limits, Limit::ReportMiB)?).map_err(|error| refuse(&error))?;
    if let Some(version) =
        document["schemaVersion"].as_u64().filter(|version| *version > SCHEMA_VERSION.into())
    {
        let cause = format!(
            "{} has schemaVersion {version}, and this hookproof reads up to {SCHEMA_VERSION}",
            path.display()
        );
        return Err(Advice::new(
            cause,
            "a newer hookproof wrote it; upgrade, or save the report again with this one",
        ));
    }
    let report = match () {
        () if document.get("toolReports").is_some() => {
            serde_json::from_value(document).map(|report| Report::Check(with_evidence(report)))
        }
        () if document["hooks"].is_array() => serde_json::from_value(document).map(Report::Hooks),
        () => return Err(refuse(&"it has neither `toolReports` nor a list of `hooks`")),
    };
    report.map_err(|error| refuse(&error))
}

/// A report of mcp-hook-conformance has codes and no evidence.
fn with_evidence(mut report: CheckReport) -> CheckReport {
    for result in report
        .tool_reports
        .iter_mut()
        .flat_map(|tool| &mut tool.suite_results)
        .filter(|result| result.evidence.is_empty())
    {
        let finding = |code: &String| Finding {
            code: code.clone(),
            verdict: result.verdict,
            message: "saved without evidence".into(),
            ..Finding::default()
        };
        result.evidence = result.findings.iter().map(finding).collect();
    }
    report
}
