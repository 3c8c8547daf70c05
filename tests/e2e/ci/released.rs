//! Files that earlier releases and mcp-hook-conformance wrote. They must stay readable.

use std::fs;

use super::*;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures");

fn frozen(file: &str) -> String {
    format!("{FIXTURES}/released/0.1.0/{file}")
}

fn frozen_json(file: &str) -> Value {
    serde_json::from_str(&fs::read_to_string(frozen(file)).unwrap()).unwrap()
}

/// The tools that the frozen files are about.
fn tools() -> Vec<Value> {
    vec![
        reader("search", json!({ "json": { "hits": [], "took_ms": "{{call}}" } })),
        writer("add", json!({ "steps": [["append", "notes.txt", "a note\n"]] })),
        counting("count"),
        terse("list"),
    ]
}

/// Runs a frozen config as it is, with what its variables and paths stand for.
fn check_with(config: &str, flags: &[&str]) -> Run {
    let scratch = Scratch::new();
    let server = Server::of(tools()).with(json!({ "resources": { "memo://notes": "{{file:notes.txt}}" } }));
    let listening = scratch.listen(&server);
    let origin = listening.url.trim_end_matches("/mcp");
    let text = fs::read_to_string(frozen(config)).unwrap();
    scratch.write("project/hook-conformance.config.json", text.replace("http://origin.invalid", origin));
    for component in ["suite.wasm", "probe.wasm"] {
        scratch.write(
            &format!("project/{component}"),
            fs::read(format!("{FIXTURES}/components/{component}")).unwrap(),
        );
    }
    scratch.write("state/notes.txt", "");
    let database = rusqlite::Connection::open(scratch.path("state/notes.db")).unwrap();
    database.execute_batch("CREATE TABLE notes (text); INSERT INTO notes VALUES ('a note')").unwrap();

    let mut command = scratch.hookproof(&["check", "-o", "json"]);
    Run::of(command.args(flags).envs(["SERVER", "SCRIPT"].into_iter().zip(scratch.command_line(&server))))
}

#[test]
fn the_config_runs_with_no_warning() {
    let run = check_with("config.json", &[]);
    assert!(run.exits(1).stderr.lines().all(|line| line.contains("Really changed by add")), "{run}");
    assert_eq!(run.tool_names(), ["search", "add", "count", "list"]);
    run.passes("search", "idempotency").passes("search", "side-effects").passes("add", "idempotency");
    run.finds("count", "idempotency", "FAIL", &["IDEMP-001"]).passes("count", "puppet-show");
    assert_eq!(run.tool("search")["args"], json!({ "query": "note" }));
    assert_eq!(run.tool("count")["calls"], 7);
    assert_eq!(run.suite("count", "latency")["details"]["p50BudgetMs"].as_f64(), Some(20000.0));
    assert_eq!(run.evidence("list", "DSGVO-002")["ignored"], "It lists titles only.");
}

#[test]
fn the_config_for_http_runs_with_no_warning() {
    let run = check_with("config-http.json", &[]);
    assert_eq!(run.exits(0).passes("list", "idempotency").stderr, "");
}

/// Later releases may add members, and change none.
#[track_caller]
pub fn assert_kept(old: &Value, new: &Value, at: &str) {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            for (key, member) in old {
                let at = format!("{at}/{key}");
                assert_kept(member, new.get(key).unwrap_or_else(|| panic!("{at} is lost")), &at);
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                assert_kept(old, new, &format!("{at}/{index}"));
            }
        }
        _ => assert_eq!(old, new, "at {at}"),
    }
}

cases!(is_read_whole:
    the_report_of_check_is_read_whole("check.json");
    the_report_of_hooks_is_read_whole("hooks.json");
);

/// Asserts that a stored report loses nothing, and converts to each format.
pub fn assert_read_whole(report: &[u8]) {
    let scratch = Scratch::new();
    scratch.write("project/report.json", report);
    let convert = |format| scratch.run(&["report", "report.json", "-o", format]);
    assert_kept(&serde_json::from_slice(report).unwrap(), convert("json").report(), "");
    FORMATS.into_iter().for_each(|format| assert_eq!(convert(format).exits(0).stderr, ""));
}

fn is_read_whole(file: &str) {
    let scratch = Scratch::new();
    let convert = |format| scratch.run(&["report", &frozen(file), "-o", format]);
    assert_kept(&frozen_json(file), convert("json").report(), "");
    for format in FORMATS {
        assert_eq!(convert(format).exits(0).says("IDEMP-001").stderr, "");
    }
}

#[test]
fn the_report_of_check_serves_as_a_baseline() {
    let run = check_with("config.json", &["--baseline", &frozen("check.json")]);
    assert_is_known(&run);
}

/// The frozen tools with a hook each, and one hook whose tool is misspelt.
fn hooked() -> Project {
    let project = Project { event: "PostToolUse", ..Project::of(Hooks, &[]) };
    let hooked = [tools(), vec![clean("serach")]].concat();
    project.declare(project.scratch.stdio(&Server::of(tools())), &hooked, json!({}));
    project
}

#[test]
fn the_report_of_hooks_serves_as_a_baseline() {
    let run = hooked().audit(&["--baseline", &frozen("hooks.json")]);
    assert_eq!(finding(run.exits(0), "serach", "WIRE-003")["known"], true);
    // Nobody sees the reply on that event, so the frozen finding was a false alarm.
    let fixed = json!([{ "name": "PostToolUse fixture/search", "what": ["IDEMP-001"] }]);
    assert_kept(
        &json!({ "fixed": fixed, "added": [], "removed": [], "changed": [] }),
        &run.report()["baseline"],
        "/baseline",
    );
}

#[track_caller]
fn assert_is_known(run: &Run) {
    assert_eq!(finding(run.exits(0), "count", "IDEMP-001")["known"], true);
    let nothing = json!({ "fixed": [], "added": [], "removed": [], "changed": [] });
    assert_kept(&nothing, &run.report()["baseline"], "/baseline");
}

#[test]
fn a_config_of_mcp_hook_conformance_runs_with_no_warning() {
    let scratch = Scratch::new();
    scratch.write_config(&json!({
        "$schema": "https://schemas.invalid/config.schema.json",
        "server": scratch.stdio(&Server::of(tools())).with(json!({ "env": {}, "cwd": "." })),
        "suites": ["idempotency", "latency", "determinism", "side-effects", "dsgvo"],
        "tries": 3,
        "thresholds": { "latencyP50Ms": 30000, "latencyP95Ms": 60000 },
        "toolFilter": ["count"],
        "probes": [{ "name": "count", "args": {}, "stateProbe": { "tool": "list", "args": {} } }],
    }));
    let run =
        scratch.run(&["check", "hook-conformance.config.json", "-s", "all", "--tries", "2", "-o", "json"]);
    run.exits(1).finds("count", "idempotency", "FAIL", &["IDEMP-001"]).passes("count", "side-effects");
    assert_eq!((&run.report()["aggregateScore"], run.stderr.as_str()), (&json!(70), ""));
}

#[test]
fn a_report_of_mcp_hook_conformance_converts_and_serves_as_a_baseline() {
    let result = |suite, verdict, score, findings: &[&str], details| json!({ "suite": suite, "verdict": verdict, "score": score, "findings": findings, "details": details });
    let results = [
        result("idempotency", "FAIL", 0, &["IDEMP-001"], json!({ "tries": 3, "allEqual": false })),
        result(
            "latency",
            "PASS",
            100,
            &[],
            json!({ "samples": 5, "p50Ms": 0, "p95Ms": 1, "timingsMs": [1, 0, 0, 0, 0] }),
        ),
        result("determinism", "INDETERMINATE", 50, &[], json!({ "error": "closed" })),
    ];
    let old = json!({
        "server": "fixture",
        "generatedAt": "2026-05-01T12:00:00.000Z",
        "toolReports": [{ "tool": "count", "suiteResults": results, "score": 42 }],
        "aggregateScore": 42,
        "summary": { "totalTools": 1, "pass": 1, "warn": 0, "fail": 1, "indeterminate": 1 },
    });
    let project = Project::of(Check, &[counting("count")]);
    assert_is_known(&project.audit_against(&old, &[]));
    let convert = |format| project.scratch.run(&["report", "../baseline.json", "-o", format]);
    assert_kept(&old, convert("json").report(), "");
    sarif::assert_valid(convert("sarif").report());
    for format in FORMATS {
        convert(format).exits(0).says("IDEMP-001");
    }
    convert("junit").says("<failure").says("<skipped");
}
