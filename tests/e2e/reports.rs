//! The human, JSON and JUnit reports, and the published schemas.

use regex::Regex;

use crate::support::*;

/// Audits a server whose tools cover every verdict.
fn report(format: &str) -> Run {
    let scratch = Scratch::new();
    let server = Server::of([
        steady(),
        reader("search", json!({ "json": { "took": "{{float}}" } }))
            .with(json!({ "description": "Finds notes." })),
        reader("read_note", json!({ "steps": [["write", "views.json", "{\"views\": {{call}}}"]] })),
        writer("wipe", json!({})),
    ]);
    // A value of `env` is shown as its name, so the report holds no scratch path, whose length varies.
    let named = scratch.stdio(&server).with(json!({ "env": { "STATE": scratch.path("state") } }));
    let probe = json!({ "builtin": "files", "config": { "paths": [scratch.path("state")] } });
    scratch.write_config(&json!({ "server": named, "stateProbe": probe }));
    scratch.run(&["check", "-o", format])
}

fn redacted(text: &str) -> String {
    let redactions = [
        (r" +[\d.]+ m?s\b", "  [time]"),
        (r" +p50\n", "  p50\n"),
        (r#""timingsMs": \[[^\]]*\]"#, r#""timingsMs": "[times]""#),
        (r#""(firstCallMs|p50Ms|p95Ms)": [\d.]+"#, r#""$1": "[time]""#),
        (r#"time="[\d.]+""#, r#"time="[time]""#),
        (r"\d{4}-\d\d-\d\dT[\d:.]+Z", "[date]"),
        (r#""([0-9a-f]{64}|[0-9a-f]{12})""#, r#""[hash]""#),
        (r#""(hookproofVersion|source)": "[^"]*""#, r#""$1": "[$1]""#),
        (r"\$\{STATE\}\\+", "$${STATE}/"),
    ];
    let redact = |text: String, (pattern, with): &(&str, &str)| {
        Regex::new(pattern).unwrap().replace_all(&text, *with).into_owned()
    };
    redactions.iter().fold(text.into(), redact)
}

#[test]
fn human() {
    insta::assert_snapshot!(redacted(&report("human").exits(1).stdout));
}

#[test]
fn json() {
    insta::assert_snapshot!(redacted(&report("json").exits(1).stdout));
}

#[test]
fn junit() {
    insta::assert_snapshot!(redacted(&report("junit").exits(1).stdout));
}

/// Audits a tool whose name and replies are long and full of markup and control characters.
fn report_on_unruly_text(format: &str) -> Run {
    let scratch = Scratch::new();
    let reply = "\u{1b}[2J\u{0}</failure>]]> & {{call}} {{filler:500}}";
    let name = format!("<b>\u{1b}[31m{}", "long_".repeat(30));
    scratch.configure(&Server::of([reader(&name, json!({ "text": reply }))]), json!({}));
    scratch.run(&["check", "-o", format])
}

#[test]
fn the_human_report_is_plain_text_in_100_columns() {
    for run in [report("human"), report_on_unruly_text("human"), Scratch::new().run(&["demo"])] {
        run.says("IDEMP-001");
        for line in run.stdout.lines() {
            assert!(line.chars().count() <= 100 && !line.contains(char::is_control), "{line:?}");
        }
    }
}

#[test]
fn junit_stays_well_formed_whatever_a_server_says() {
    let run = report_on_unruly_text("junit");
    let document = roxmltree::Document::parse(&run.stdout).unwrap();
    let count = |tag: &str| document.descendants().filter(|node| node.has_tag_name(tag)).count();
    assert_eq!(["testsuite", "testcase", "failure", "skipped"].map(count), [1, 5, 1, 1]);
}

#[test]
fn values_of_env_appear_in_no_format() {
    let scratch = Scratch::new();
    let server = Server::of([reader("leaky", json!({ "text": "{{env:API_KEY}} {{call}}" }))]);
    let named = scratch.stdio(&server).with(json!({ "env": { "API_KEY": "made-up-key-8d1f" } }));
    scratch.write_config(&json!({ "server": named }));
    for format in ["human", "json", "junit"] {
        scratch.run(&["check", "-o", format]).exits(1).says("${API_KEY}").never_says("made-up-key-8d1f");
    }
}

fn violations(schema: &str, instance: &Value) -> Vec<String> {
    let validator =
        jsonschema::validator_for(Scratch::new().run(&["schema", schema]).exits(0).report()).unwrap();
    validator.iter_errors(instance).map(|error| error.to_string()).collect()
}

#[test]
fn reports_keep_to_their_schema() {
    for run in [report("json"), Scratch::new().run(&["demo", "-o", "json"])] {
        assert_eq!(violations("report", run.report()), [""; 0]);
    }
    assert_ne!(violations("report", &json!({ "toolReports": 3 })), [""; 0]);
}

#[test]
fn a_config_with_every_key_keeps_to_its_schema() {
    let config = json!({
        "$schema": "config.schema.json",
        "server": { "name": "notes", "transport": "stdio", "command": "notes", "args": [], "env": {}, "cwd": "." },
        "suites": ["idempotency", "latency"],
        "tries": 3,
        "thresholds": { "latencyP50Ms": 300, "latencyP95Ms": 600 },
        "toolFilter": ["search"],
        "probes": [{
            "name": "search", "args": {}, "stateProbe": { "tool": "list", "args": {} },
            "setup": [{ "tool": "add", "args": {} }], "volatile": ["/took"],
            "nondeterministic": false, "intent": "append",
        }],
        "stateProbe": ["auto", { "resource": "memo://notes" }, { "builtin": "sqlite", "config": { "path": "a.db" } }],
        "components": [{ "suite": "rules.wasm", "weight": 10, "config": {}, "grants": {} }],
        "ignore": [{ "code": "DSGVO-002", "tool": "search", "reason": "public data" }],
        "limits": { "messageMiB": 64 },
    });
    assert_eq!(violations("config", &config), [""; 0]);
    assert_ne!(violations("config", &config.with(json!({ "probes": [{ "args": 3 }] }))), [""; 0]);
}
