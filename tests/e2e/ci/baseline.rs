//! `--baseline`: only what is new or worse fails.

use super::*;

for_both_commands!(
    a_known_failure_is_shown_and_passes,
    a_new_failure_fails_beside_a_known_one,
    a_warning_that_became_a_failure_fails,
    a_code_whose_verdict_rose_fails,
    fixes_and_tools_that_came_and_went_are_listed,
    changed_definitions_are_listed,
    jitter_is_no_regression_but_a_slowdown_is,
    a_slow_tool_that_now_hangs_is_worse,
    a_newer_schema_version_is_refused,
    a_report_of_the_other_command_is_refused,
    a_file_that_is_no_report_is_refused,
);

fn a_known_failure_is_shown_and_passes(kind: Kind) {
    let project = Project::of(kind, &[counting("old")]);
    let before = project.audit(&[]);
    let now = project.audit_against(before.exits(1).report(), &[]);
    assert_eq!(finding(now.exits(0), "old", "IDEMP-001")["known"], true);
    assert_eq!(now.report()["summary"], before.report()["summary"]);
    project.convert(&now, "human").says("IDEMP-001").says("in the baseline");
    project.convert(&now, "junit").never_says("<failure");
    // A report that was made against a baseline serves as the next one.
    project.audit_against(now.report(), &[]).exits(0);
}

fn a_new_failure_fails_beside_a_known_one(kind: Kind) {
    let project = Project::of(kind, &[counting("old"), clean("broken")]);
    let before = project.audit(&[]);
    for (tools, culprit) in [
        ([counting("old"), counting("broken")], "broken"),
        ([counting("old"), counting("newcomer")], "newcomer"),
    ] {
        project.serve(&tools, json!({}));
        let now = project.audit_against(before.report(), &[]);
        assert_eq!(finding(now.exits(1), "old", "IDEMP-001")["known"], true);
        assert_ne!(finding(&now, culprit, "IDEMP-001")["known"], true);
    }
}

fn a_warning_that_became_a_failure_fails(kind: Kind) {
    let project = Project::of(kind, &[terse("look")]);
    let before = project.audit(&[]);
    project.audit_against(before.report(), &["--fail-on", "warn"]).exits(0);
    let destructive = json!({ "annotations": { "readOnlyHint": true, "destructiveHint": true } });
    project.serve(&[terse("look").with(destructive)], json!({}));
    let now = project.audit_against(before.report(), &[]);
    assert_ne!(finding(now.exits(1), "look", "DSGVO-001")["known"], true);
}

fn a_code_whose_verdict_rose_fails(kind: Kind) {
    let project = Project::of(kind, &[counting("count")]);
    let milder = project.audit(&[]).stdout.replace("\"FAIL\"", "\"WARN\"");
    project.audit_against(&serde_json::from_str(&milder).unwrap(), &[]).exits(1);
}

fn fixes_and_tools_that_came_and_went_are_listed(kind: Kind) {
    let project = Project::of(kind, &[counting("repaired"), counting("leaver")]);
    let before = project.audit(&[]);
    project.serve(&[clean("repaired"), clean("newcomer")], json!({}));
    let now = project.audit_against(before.report(), &[]);
    let comparison = &now.exits(0).report()["baseline"];
    assert_eq!(comparison["fixed"], json!([{ "name": project.subject("repaired"), "what": ["IDEMP-001"] }]));
    assert_eq!(comparison["added"], json!([project.subject("newcomer")]));
    assert_eq!(comparison["removed"], json!([project.subject("leaver")]));
    for format in ["human", "markdown", "html"] {
        project.convert(&now, format).says("repaired (IDEMP-001)").says("leaver");
    }
    // A tool that the audit leaves out has not gone.
    let narrow = project.audit_against(before.report(), &["--tool", "repaired"]);
    assert_eq!(narrow.report()["baseline"]["removed"], json!([]));
}

fn changed_definitions_are_listed(kind: Kind) {
    let changes = [
        ("description", json!("Another fixture. Nothing is stored.")),
        ("inputSchema", json!({ "type": "object", "properties": { "limit": { "type": "integer" } } })),
        ("annotations", json!({ "readOnlyHint": true, "openWorldHint": true })),
    ];
    let reordered = |schema: Value| clean("reordered").with(json!({ "inputSchema": schema }));
    let mut tools = Vec::from_iter(changes.iter().map(|(part, _)| clean(part)));
    tools.push(reordered(json!({ "type": "object", "properties": {} })));
    let project = Project::of(kind, &tools);
    let before = project.audit(&[]);

    let mut tools = Vec::from_iter(changes.iter().map(|(part, new)| clean(part).with(json!({ *part: new }))));
    tools.push(reordered(json!({ "properties": {}, "type": "object" })));
    project.serve(&tools, json!({}));
    let now = project.audit_against(before.report(), &[]);
    let expected = changes.map(|(part, _)| json!({ "name": project.subject(part), "what": [part] }));
    assert_eq!(now.exits(0).report()["baseline"]["changed"], json!(expected));
    project.convert(&now, "human").says("inputSchema (inputSchema)");
}

fn jitter_is_no_regression_but_a_slowdown_is(kind: Kind) {
    let project = Project::of(kind, &[]);
    let thresholds = json!({ "latencyP50Ms": 50, "latencyP95Ms": 60000 });
    project.serve(&[reader("slow", json!({ "sleepMs": 60 }))], json!({ "thresholds": thresholds }));
    let measured = project.audit(&["--fail-on", "warn"]);
    finding(measured.exits(1), "slow", "LAT-002");

    let unreported_at = |median_ms: u32| {
        let mut report = measured.report().clone();
        forget_findings(&mut report, median_ms);
        project.audit_against(&report, &["--fail-on", "warn"])
    };
    // The median is so high that the next one is within its jitter on any machine.
    assert_eq!(finding(unreported_at(60_000).exits(0), "slow", "LAT-002")["known"], true);
    assert_ne!(finding(unreported_at(1).exits(1), "slow", "LAT-002")["known"], true);
}

fn a_slow_tool_that_now_hangs_is_worse(kind: Kind) {
    let project = Project::of(kind, &[]);
    let config = json!({ "thresholds": { "latencyP50Ms": 10, "latencyP95Ms": 10 } });
    project.serve(&[reader("slow", json!({ "sleepMs": 20 }))], config.clone());
    let slow = project.audit(&[]);
    finding(slow.exits(1), "slow", "LAT-001");

    project.serve(&[reader("slow", json!({ "sleepMs": 600_000 }))], config);
    assert_ne!(finding(project.audit_against(slow.report(), &[]).exits(1), "slow", "LAT-001")["known"], true);
}

/// Makes it the report of a run with this median and no finding. Its slow extra call must excuse nothing.
fn forget_findings(report: &mut Value, median_ms: u32) {
    match report {
        Value::Array(items) => items.iter_mut().for_each(|item| forget_findings(item, median_ms)),
        Value::Object(members) => members.iter_mut().for_each(|(key, member)| match key.as_str() {
            "findings" | "evidence" => *member = json!([]),
            "verdict" => *member = json!("PASS"),
            "p50Ms" => *member = json!(median_ms),
            "timingsMs" => *member = json!([median_ms]),
            "variedCallMs" => *member = json!(60_000),
            _ => forget_findings(member, median_ms),
        }),
        _ => {}
    }
}

fn a_newer_schema_version_is_refused(kind: Kind) {
    let project = Project::of(kind, &[steady()]);
    let newer = project.audit(&[]).report().clone().with(json!({ "schemaVersion": 999 }));
    project.audit_against(&newer, &[]).exits(2).says("schemaVersion 999").says("upgrade");
    project.scratch.run(&["report", "../baseline.json"]).exits(2).says("schemaVersion 999");
}

fn a_report_of_the_other_command_is_refused(kind: Kind) {
    let (other, name) = if kind == Check { (Hooks, "hooks") } else { (Check, "check") };
    let baseline = Project::of(other, &[steady()]).audit(&[]);
    let run = Project::of(kind, &[steady()]).audit_against(baseline.report(), &[]);
    run.exits(2).says(&format!("a report of `{name}`"));
}

fn a_file_that_is_no_report_is_refused(kind: Kind) {
    let project = Project::of(kind, &[]);
    let tools = [steady()];
    project.declare(project.scratch.stdio(&Server::of(tools.clone()).logged()), &tools, json!({}));
    project.audit_against(&json!({ "tools": [] }), &[]).exits(2).says("baseline.json");
    project.audit(&["--baseline", "missing.json"]).exits(2).says("missing.json");
    assert!(project.scratch.logged("pid").is_empty(), "the server was started");
}
