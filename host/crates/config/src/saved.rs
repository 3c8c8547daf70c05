//! Reads a saved JSON report, of this release or an earlier one.

use std::path::Path;

use hookproof_model::report::{Finding, Report, SCHEMA_VERSION, ToolReport};
use hookproof_model::{Limit, Limits, UserError};
use serde_json::Value;

use super::read_text;

pub fn read_report(path: &Path, limits: &Limits) -> Result<Report, UserError> {
    let refuse = |why: &dyn std::fmt::Display| {
        UserError::new(
            format!("{} is not a hookproof report: {why}", path.display()),
            "save one with `-o json`",
        )
    };
    let text = read_text(path, limits, Limit::ReportMiB)?.content;
    let document: Value = serde_json::from_str(&text).map_err(|error| refuse(&error))?;
    refuse_newer(path, document["schemaVersion"].as_u64().unwrap_or_default(), SCHEMA_VERSION)?;
    let report = match () {
        () if document.get("toolReports").is_some() => serde_json::from_value(document).map(Report::Check),
        () if document["cases"].is_array() => serde_json::from_value(document).map(Report::Test),
        () if document["byTurn"].is_array() => serde_json::from_value(document).map(Report::Session),
        () if document["byDay"].is_array() => serde_json::from_value(document).map(Report::History),
        () if document["hooks"].is_array() => serde_json::from_value(document).map(Report::Hooks),
        () if document.get("recordingOf").is_some() => {
            let help = format!("`hookproof check --replay {} -o json` makes a report of it", path.display());
            return Err(UserError::new(format!("{} is a recording, not a report", path.display()), help));
        }
        () => return Err(refuse(&"it has no list of `toolReports`, `hooks` or `cases`")),
    };
    let mut report = report.map_err(|error| refuse(&error))?;
    match &mut report {
        Report::Check(report) => report.tool_reports.iter_mut().for_each(upgrade),
        Report::Test(_) | Report::Session(_) | Report::History(_) => {}
        Report::Hooks(report) => {
            report.hooks.iter_mut().flat_map(|hook| &mut hook.tool_report).for_each(upgrade)
        }
    }
    Ok(report)
}

pub fn refuse_newer(path: &Path, version: u64, newest: u32) -> Result<(), UserError> {
    if version <= newest.into() {
        return Ok(());
    }
    Err(UserError::new(
        format!("{} has schemaVersion {version}, and this hookproof reads up to {newest}", path.display()),
        "a newer hookproof wrote it; upgrade, or save it again with this one",
    ))
}

/// Fills in what earlier writers left out, or kept in another place.
fn upgrade(tool: &mut ToolReport) {
    // A report of mcp-hook-conformance has codes and no evidence.
    for result in tool.suite_results.iter_mut().filter(|result| result.evidence.is_empty()) {
        let finding = |code: &String| Finding {
            code: code.clone(),
            verdict: result.verdict,
            message: "saved without evidence".into(),
            ..Finding::default()
        };
        result.evidence = result.findings.iter().map(finding).collect();
    }
    // Before `timing`, the same fields stood only in the latency suite's details.
    if let Some(latency) = tool
        .result("latency")
        .filter(|result| tool.timing.is_none() && result.details.get("timingsMs").is_array())
    {
        tool.timing = serde_json::from_value(latency.details.parsed().into()).ok();
    }
}
