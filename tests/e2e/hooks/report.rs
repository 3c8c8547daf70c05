//! The input that is sent, the budgets and waits, and the report for a person.

use super::*;

fn latency(hook: &Value) -> &Value {
    let results = hook["toolReport"]["suiteResults"].as_array().unwrap();
    &results.iter().find(|result| result["suite"] == "latency").unwrap()["details"]
}

#[test]
fn the_tool_gets_the_reported_input_and_its_paths_are_real_files() {
    let steps = json!([
        ["write", "seen", "{{arg:file}}"],
        ["remove", "{{arg:file}}"],
        ["write", "{{arg:file}}", "again"]
    ]);
    let scratch = Scratch::serving([reader("it", json!({ "steps": steps }))]);
    let input = json!({ "input": { "file": "${tool_input.file_path}", "tool": "${tool_name}" } });
    scratch.write_json(SETTINGS, &on_matching("PostToolUse", "Edit", entry("it").with(input)));
    let run = scratch.audit(CONTRACT_ONLY);
    let hook = run.judges("PASS", &[]);
    assert_eq!((&hook["input"], &hook["input"]["tool"]), (&scratch.calls("it")[0], &json!("Edit")));
}

#[test]
fn the_varied_call_shows_what_a_cache_hides() {
    let cached = json!({ "arg": "query", "equals": "Summarise the README in two sentences." });
    let scratch = Scratch::serving([reader("it", json!({ "sleepMs": 3000, "when": [cached] }))]);
    let members = json!({ "input": { "query": "${prompt}" }, "timeout": 2 });
    scratch.write_json(SETTINGS, &on("UserPromptSubmit", entry("it").with(members)));
    let run = scratch.audit(&["--suite", "latency"]);
    let hook = &run.hooks()[0];
    assert!(latency(hook)["variedCallMs"].as_f64() >= Some(3000.0), "{run}");
    assert!(has(hook, "LAT-001"), "{run}");
    assert_eq!(scratch.calls("it").iter().filter(|arguments| **arguments != hook["input"]).count(), 1);
}

fn budgets(event: &str, members: Value, p50_ms: f64, p95_ms: f64) {
    let scratch = Scratch::serving([steady()]);
    scratch.write_json(SETTINGS, &on(event, entry("steady").with(members)));
    let run = scratch.audit(&["--suite", "latency"]);
    let details = latency(&run.hooks()[0]);
    assert_eq!(
        (details["p50BudgetMs"].as_f64(), details["p95BudgetMs"].as_f64()),
        (Some(p50_ms), Some(p95_ms)),
        "{details}"
    );
}

cases! { budgets:
    of_display("MessageDisplay", json!({}), 100.0, 10_000.0);
    of_a_tool_event("PreToolUse", json!({}), 300.0, 600_000.0);
    of_a_prompt("UserPromptSubmit", json!({}), 1000.0, 30_000.0);
    of_a_hook_with_a_timeout("Stop", json!({ "timeout": 20 }), 3000.0, 20_000.0);
}

#[test]
fn an_event_waits_for_its_slowest_hook_and_not_for_their_sum() {
    let scratch = Scratch::serving([steady(), reader("slow", json!({ "sleepMs": 50 }))]);
    let mut settings = on("UserPromptSubmit", entry("steady"));
    settings["hooks"]["Stop"] = json!([{ "hooks": [entry("slow"), entry("steady")] }]);
    scratch.write_json(SETTINGS, &settings);
    let run = scratch.audit(&["--suite", "latency"]);
    let p50 = |index: usize| latency(&run.hooks()[index])["p50Ms"].as_f64().unwrap();
    let wait = |event: &Value| json!([event["event"], event["hooks"], event["usualMs"].as_f64()]);
    let waits: Value = run.report()["events"].as_array().unwrap().iter().map(wait).collect();
    assert_eq!(waits, json!([["UserPromptSubmit", 1, p50(0)], ["Stop", 2, p50(1).max(p50(2))]]));
}

#[test]
#[cfg_attr(windows, ignore = "the snapshot has the paths of Unix")]
fn human() {
    let scratch = Scratch::serving([
        steady(),
        reader("nag", json!({ "json": { "decision": "block", "reason": "Test it." } })),
    ]);
    let mut settings =
        on("UserPromptSubmit", entry("steady").with(json!({ "input": { "query": "${prompt}" } })));
    settings["hooks"]["Stop"] =
        json!([{ "hooks": [entry("nag"), entry("steady").with(json!({ "server": "fixtures" }))] }]);
    scratch.write_json(SETTINGS, &settings);
    let run = scratch.run(&[&["hooks", "--yes"], CONTRACT_ONLY].concat());
    insta::with_settings!({ filters => [(r"\b\d+(\.\d+)? m?s\b", "[time]"), (r"wrote \S+", "wrote [log]")] }, {
        // Where a prediction wraps depends on the width of its time.
        insta::assert_snapshot!(run.exits(1).stdout.replace("\n         ", " "));
    });
}
