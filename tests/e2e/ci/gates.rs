//! What else decides the exit code: `ignore`, `--fail-on` and `--min-score`.

use super::*;

for_both_commands!(
    an_ignored_finding_is_shown_and_counted,
    an_ignore_reaches_only_its_tool,
    an_ignore_that_matches_nothing_is_reported,
    an_ignore_needs_a_reason,
    fail_on_names_the_mildest_verdict_that_fails,
    min_score_is_the_lowest_score_that_passes,
);

fn ignoring(kind: Kind, tools: &[Value], entry: Value) -> Project {
    let project = Project::of(kind, &[]);
    project.serve(tools, json!({ "ignore": [entry] }));
    project
}

fn an_ignored_finding_is_shown_and_counted(kind: Kind) {
    let entry = json!({ "code": "IDEMP-001", "reason": "meant to count" });
    let project = ignoring(kind, &[counting("one"), counting("two")], entry);
    let run = project.audit(&[]);
    let summary = &run.exits(0).report()["summary"];
    assert_eq!((&summary["fail"], &summary["ignored"]), (&json!(2), &json!(2)));
    assert_eq!(finding(&run, "two", "IDEMP-001")["verdict"], "FAIL");
    for format in FORMATS {
        project.convert(&run, format).says("IDEMP-001").says("meant to count").never_says("<failure");
    }
}

fn an_ignore_reaches_only_its_tool(kind: Kind) {
    let entry = json!({ "code": "IDEMP-001", "tool": "one", "reason": "meant to count" });
    let run = ignoring(kind, &[counting("one"), counting("two")], entry).audit(&[]);
    assert_eq!(finding(run.exits(1), "one", "IDEMP-001")["ignored"], "meant to count");
    assert_eq!(finding(&run, "two", "IDEMP-001").get("ignored"), None);
}

fn an_ignore_that_matches_nothing_is_reported(kind: Kind) {
    let entry = json!({ "code": "IDEMP-001", "tool": "steady", "reason": "long repaired" });
    let run = ignoring(kind, &[steady()], entry).audit(&[]);
    assert_eq!(run.exits(0).report()["unusedIgnores"], json!(["IDEMP-001 for steady"]));
    assert!(run.stderr.contains("IDEMP-001 for steady"), "{run}");
}

fn an_ignore_needs_a_reason(kind: Kind) {
    ignoring(kind, &[steady()], json!({ "code": "IDEMP-001" })).audit(&[]).exits(2).says("reason");
}

fn fail_on_names_the_mildest_verdict_that_fails(kind: Kind) {
    let uncalled = writer("save", json!({}));
    for (tool, codes) in [
        (clean("pass"), [0, 0, 0]),
        (terse("warn"), [0, 0, 1]),
        (uncalled, [0, 1, 1]),
        (counting("fail"), [1; 3]),
    ] {
        let project = Project::of(kind, &[steady(), tool]);
        for (verdict, code) in ["fail", "indeterminate", "warn"].into_iter().zip(codes) {
            project.audit(&["--fail-on", verdict]).exits(code);
        }
    }
}

fn min_score_is_the_lowest_score_that_passes(kind: Kind) {
    // One suite that warns scores 60.
    let project = Project::of(kind, &[terse("look")]);
    let audit = |least| project.audit(&["--suite", "dsgvo", "--min-score", least]);
    audit("60").exits(0);
    audit("61").exits(1).says("below --min-score 61");
    audit("101").exits(2);
}

#[test]
fn an_ignored_finding_still_lowers_the_score() {
    let project = ignoring(Check, &[terse("look")], json!({ "code": "DSGVO-002", "reason": "no data" }));
    project.audit(&["--fail-on", "warn"]).exits(0);
    project.audit(&["--min-score", "100"]).exits(1);
}
