//! `hookproof test`, as far as it needs processes. How results are read and merged has unit tests.

use super::*;

const CASES: &str = "project/.claude/hooks.test.yaml";
const GUARD: &str = "grep -q -e --force && { echo 'no force' >&2; exit 2; }; exit 0";
const BOTH_WAYS: &str = "cases:
  - { name: force, event: PreToolUse, input: { tool_input: { command: git push --force } }, expect: { decision: deny, reason: no force } }
  - { name: status, event: PreToolUse, input: { tool_input: { command: touch obeyed } }, expect: { decision: none } }
";

fn guarded(matcher: &str, entry: Value) -> Scratch {
    let scratch = Scratch::new();
    scratch.write_json(SETTINGS, &on_matching("PreToolUse", matcher, entry));
    scratch.write(CASES, BOTH_WAYS);
    scratch
}

fn test(scratch: &Scratch, flags: &[&str]) -> Run {
    scratch.run(&[&["test", "--allow-writes"], flags].concat())
}

#[test]
fn only_the_hooks_are_run_and_only_with_consent() {
    let scratch = guarded("Bash", command(&format!("touch ran; {GUARD}")));
    scratch.run(&["test"]).exits(2).says("--isolate");
    assert!(!scratch.path("project/ran").exists());
    test(&scratch, &[]).exits(0).says("2 cases (2 pass)");
    assert!(scratch.path("project/ran").exists() && !scratch.path("project/obeyed").exists());
    test(&scratch, &["-k", "FORCE", "-v"]).says("1 case").says("exit code 2").says("stderr no force");
}

#[test]
fn a_denied_file_reaches_no_hook_and_gets_no_first_case() {
    let scratch = Scratch::new();
    let guard = command("grep -q '\\.env' && { echo 'no secrets' >&2; exit 2; }; exit 0");
    let rule = json!({ "permissions": { "deny": ["Read(.env)"] } });
    scratch.write_json(SETTINGS, &on_matching("PreToolUse", "Read", guard).with(rule));
    let tried = scratch.run(&["try", "--allow-writes", "--read", ".env"]);
    tried.says("before any hook runs").says("Outcome: deny").never_says("exit code 2");
    test(&scratch, &["--init"]).exits(0);
    let first = test(&scratch, &["-o", "json"]);
    assert!(
        first.report()["cases"].as_array().unwrap().iter().all(|case| case["hooks"] != json!([])),
        "{first}"
    );
}

fn fails_and_says(matcher: &str, entry: Value, words: &str) {
    test(&guarded(matcher, entry), &[])
        .exits(1)
        .says("expected deny, got none")
        .says(words)
        .says("hooks.test.yaml:2");
}

cases! { fails_and_says:
    a_matcher_that_misses("bash", command(GUARD), "the matcher `bash` does not match `Bash`");
    a_rule_that_misses("Bash", command(GUARD).with(json!({ "if": "Bash(rm *)" })), "`Bash(rm *)` does not match");
    a_rule_for_another_tool("*", command(GUARD).with(json!({ "if": "Edit(*)" })), "is for Edit alone");
    a_wrong_exit_code("Bash", command("echo Blocked >&2; exit 1"), "only exit code 2");
    a_stdin_that_is_no_file("Bash", command("grep -q force < /dev/stdin && exit 2; true"), "/dev/stdin");
    a_timeout("Bash", command("sleep 9; exit 2").with(json!({ "timeout": 0.1 })), "a timeout");
    a_file_that_is_dropped("Bash", command(GUARD).with(json!({ "timeout": "5" })), "drops the whole file");
}

fn is_refused(cases: &str, words: &str) {
    let scratch = guarded("Bash", command("touch ran"));
    scratch.write(CASES, cases);
    test(&scratch, &[]).exits(2).says(words).says("hooks.test.yaml");
    assert!(!scratch.path("project/ran").exists());
}

cases! { is_refused:
    no_case("# nothing\n", "no case");
    no_expectation("cases: [{ name: a, event: Stop, expect: { updatedInput: {} } }]", "expects nothing");
    a_misspelt_key(&BOTH_WAYS.replace("reason", "raeson"), "did you mean `reason`");
    a_misspelt_input(&BOTH_WAYS.replace("command", "cmd"), "has no `cmd`");
    a_field_of_another_event("cases: [{ name: a, event: Stop, input: { prompt: a }, expect: { decision: none } }]", "no field `prompt`");
    broken_yaml("cases:\n  - name: [a\n", "not YAML");
}

#[test]
fn an_http_hook_gets_only_the_variables_that_it_lists() {
    let url = serve_hooks(|head, event| {
        let denies =
            head.iter().any(|line| line == "x-key: listed-value/") && event.to_string().contains("--force");
        (
            200,
            if denies {
                json!({ "decision": "block", "reason": "no force" }).to_string()
            } else {
                String::new()
            },
        )
    });
    let scratch = guarded(
        "Bash",
        json!({ "type": "http", "url": url, "headers": { "X-Key": "$ONE/$OTHER" }, "allowedEnvVars": ["ONE"] }),
    );
    Run::of(scratch.hookproof(&["test", "--allow-writes"]).envs([("ONE", "listed-value"), ("OTHER", "x")]))
        .exits(0)
        .says("2 pass");
}

#[test]
fn a_tool_and_a_command_are_merged_and_every_format_holds_the_result() {
    let scratch = Scratch::serving([reader(
        "it",
        json!({ "text": r#"{"decision": "block", "reason": "<b>no force"}"# }),
    )]);
    scratch.write_json(
        SETTINGS,
        &json!({ "hooks": { "PreToolUse": [{ "hooks": [command("true"), entry("it")] }] } }),
    );
    scratch.write(CASES, BOTH_WAYS);
    let run = test(&scratch, &["-o", "json"]);
    assert_eq!(run.exits(1).report()["cases"][0]["hooks"].as_array().map(Vec::len), Some(2));
    scratch.write("project/saved.json", &run.stdout);
    for format in ["human", "junit", "sarif", "markdown", "html"] {
        scratch.run(&["report", "saved.json", "-o", format]).exits(0).says("expected none, got deny");
    }
    scratch.run(&["report", "saved.json", "-o", "html"]).never_says("<b>no");
}

#[test]
fn a_skills_hook_fires_only_where_the_skill_is_active() {
    let scratch = guarded("Edit", command("true"));
    scratch.write(
        "project/.claude/skills/careful/SKILL.md",
        format!("---\nhooks: {}\n---\n", on("PreToolUse", command(GUARD))["hooks"]),
    );
    test(&scratch, &[]).exits(1).says("`careful` is not active");
    scratch.write(CASES, BOTH_WAYS.replace("name: force,", "name: force, active: [careful],"));
    test(&scratch, &[]).exits(0);
}

#[test]
fn a_first_file_runs_as_it_is_and_replaces_none() {
    let scratch = guarded("Bash|Edit", command(GUARD));
    scratch.run(&["test", "--init"]).exits(2).says("exists already");
    scratch.run(&["test", "--init", "first.yaml"]).exits(0);
    test(&scratch, &["first.yaml"]).exits(0).says("1 pass").never_says("no hook fired");
}

#[test]
#[ignore = "needs bubblewrap"]
fn under_isolate_each_case_has_a_fresh_overlay() {
    let scratch = guarded("Bash", command(&format!("test -e ran && exit 1; touch ran; {GUARD}")));
    scratch.run(&["test", "--isolate"]).exits(0).never_says("failed");
    assert!(!scratch.path("project/ran").exists());
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_guard_that_isolation_cuts_off_gets_no_pass() {
    let port = serve_hooks(|_, _| (200, String::new())).rsplit(':').next().unwrap().to_owned();
    let scratch = guarded("Bash", command(&format!("bash -c ': > /dev/tcp/127.0.0.1/{port}'; {GUARD}")));
    scratch.run(&["test", "--isolate"]).exits(3).says("TEST-003").says(&port);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_hook_after_a_write_finds_the_file_but_the_project_does_not() {
    let scratch = Scratch::new();
    scratch.write_json(SETTINGS, &on("PostToolUse", command("grep TODO new.txt >&2 && exit 2; true")));
    let input = "{ tool_name: Write, tool_input: { file_path: new.txt, content: TODO } }";
    scratch.write(
        CASES,
        format!("cases: [{{ name: a, event: PostToolUse, input: {input}, expect: {{ decision: block }} }}]"),
    );
    scratch.run(&["test", "--isolate"]).exits(0);
    assert!(!scratch.path("project/new.txt").exists());
}

#[test]
fn cases_from_a_transcript_hold_no_token() {
    let (scratch, token) = (guarded("Bash", command(GUARD)), format!("ghp_{}", "a1B2".repeat(9)));
    scratch.write("project/past.jsonl", transcript(&[&format!("curl -u me:{token} host"), "git status"]));
    scratch.run(&["test", "--from", "past.jsonl", "past.yaml"]).exits(0);
    let cases = scratch.read("project/past.yaml");
    assert!(cases.contains("git status") && !cases.contains(&token), "{cases}");
}
