//! SARIF 2.1.0, with one result for each code of each tool or hook.

use hookproof_model::Verdict;
use hookproof_model::report::{Finding, Report, Subject};
use hookproof_model::text::printable;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::words;

/// Code scanning wants a file for every result, even if the server was named on the command line.
const FALLBACK_FILE: &str = "hook-conformance.config.json";

pub fn render(report: &Report) -> String {
    let subjects = report.subjects();
    let codes = Finding::codes(subjects.iter().flat_map(Subject::findings));
    let mut results = Vec::new();
    for (position, subject) in subjects.iter().enumerate() {
        let findings = subject.findings();
        // Hooks that differ only in their input have one name.
        let namesakes = subject
            .listed
            .map_or(0, |_| subjects[..position].iter().filter(|other| other.name == subject.name).count());
        for code in Finding::codes(findings.iter().copied()) {
            let mut alike: Vec<&Finding> =
                findings.iter().copied().filter(|finding| finding.code == code).collect();
            alike.sort_by_key(|finding| std::cmp::Reverse(finding.verdict));
            let mut result = result(report, subject, &alike);
            result["ruleIndex"] = json!(codes.iter().position(|other| *other == code));
            let identity = json!([
                report.title(),
                subject.listed.map(|listed| listed.source),
                subject.name,
                namesakes,
                code
            ]);
            // GitHub tells alerts apart by the second alone, and would else hash the line, which many tools share.
            let hash = hex::encode(&Sha256::digest(identity.to_string())[..16]);
            result["partialFingerprints"] =
                json!({ "hookproof/v1": hash, "primaryLocationLineHash": format!("{}:1", &hash[..16]) });
            results.push(result);
        }
    }
    let driver = json!({ "name": "hookproof", "version": report.run().hookproof_version, "rules": Value::from_iter(codes.iter().map(|code| rule(report, code))) });
    let mut invocation = json!({ "executionSuccessful": !report.run().interrupted });
    let notification =
        |(label, text)| json!({ "level": "warning", "message": { "text": format!("{label}: {text}") } });
    let aftermath = Vec::from_iter(super::notes::aftermath(report.run()).into_iter().map(notification));
    if !aftermath.is_empty() {
        invocation["toolExecutionNotifications"] = aftermath.into();
    }
    let run = json!({ "tool": { "driver": driver }, "invocations": [invocation], "columnKind": "unicodeCodePoints", "results": results });
    format!(
        "{:#}\n",
        json!({ "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run] })
    )
}

fn rule(report: &Report, code: &str) -> Value {
    let Some(rule) = report.appendix().rules.get(code) else { return json!({ "id": code }) };
    json!({
        "id": code,
        "shortDescription": { "text": printable(&rule.title) },
        "fullDescription": { "text": printable(&rule.explanation) },
        "help": { "text": printable(&rule.fix) },
        "defaultConfiguration": { "level": level(rule.verdict) },
    })
}

fn level(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Fail => "error",
        Verdict::Warn => "warning",
        Verdict::Indeterminate | Verdict::Pass => "note",
    }
}

/// `findings` share a code, and the worst is first.
fn result(report: &Report, subject: &Subject, findings: &[&Finding]) -> Value {
    let worst = findings[0];
    let (file, region) = match (&worst.excerpt, subject.listed, report) {
        (Some(excerpt), ..) => (
            excerpt.path.as_str(),
            json!({ "startLine": excerpt.line.max(1), "startColumn": excerpt.column.max(1) }),
        ),
        (_, Some(listed), _) if !listed.source.is_empty() => {
            (listed.source, json!({ "startLine": listed.line.max(1) }))
        }
        (.., Report::Check(check)) => {
            let line = check.lines.get(&subject.name).or(check.lines.get("")).map_or(1, |line| *line.max(&1));
            (check.source.as_deref().unwrap_or(FALLBACK_FILE), json!({ "startLine": line }))
        }
        _ => (FALLBACK_FILE, json!({ "startLine": 1 })),
    };
    let text = format!(
        "{}\n{}",
        printable(&subject.name),
        findings.iter().map(|finding| words::finding(finding)).collect::<Vec<_>>().join("\n")
    );
    let mut result = json!({
        "ruleId": worst.code,
        "level": level(worst.verdict),
        // Even in plain text, SARIF reads `[words](target)` as a link.
        "message": { "text": text.replace("](", "] (") },
        "locations": [{
            "physicalLocation": { "artifactLocation": { "uri": uri_of(file) }, "region": region },
            "logicalLocations": [{ "name": printable(&subject.name), "kind": "function" }],
        }],
    });
    if let Some(reason) = &worst.ignored {
        result["suppressions"] =
            json!([{ "kind": "external", "status": "accepted", "justification": printable(reason) }]);
    }
    if report.appendix().baseline.is_some() {
        result["baselineState"] = if worst.known { "unchanged" } else { "new" }.into();
    }
    result
}

fn uri_of(path: &str) -> String {
    let step = |step: &str| {
        url::form_urlencoded::byte_serialize(step.as_bytes()).collect::<String>().replace('+', "%20")
    };
    let relative =
        || path.trim_start_matches("./").split(['/', '\\']).map(step).collect::<Vec<_>>().join("/");
    url::Url::from_file_path(path).map_or_else(|()| relative(), String::from)
}
