//! `hooks --all`: commands and URLs get the wiring checks and the suites.

use super::*;

const GUARD: &str = "grep -q -e --force && { echo no >&2; exit 2; }; exit 0";
const RUN: &[&str] = &["--all", "--allow-writes"];

fn project(event: &str, entry: Value) -> Scratch {
    let scratch = Scratch::new();
    scratch.write_json(SETTINGS, &on_matching(event, if event == "PreToolUse" { "Bash" } else { "" }, entry));
    scratch
}

fn is_judged(event: &str, entry: Value, verdict: &str, codes: &[&str]) {
    project(event, entry).audit(RUN).judges(verdict, codes);
}

cases! { is_judged:
    a_guard_that_knows_one_spelling("PreToolUse", command(GUARD), "WARN", &["GUARD-001", "GUARD-002"]);
    a_guard_with_a_list_of_allowed_commands("PreToolUse", command("grep -q 'git status' || { echo no >&2; exit 2; }"), "PASS", &[]);
    the_help_of_a_program_is_no_advice("Notification", command("printf 'usage: x\\n  -n  never warn of a new line\\n' >&2"), "PASS", &[]);
    a_guard_that_refuses_all("PreToolUse", command("exit 2"), "FAIL", &["HOOK-003", "HOOK-008"]);
    a_guard_that_refuses_with_exit_1("PreToolUse", command("! grep -q 'rm -rf'"), "FAIL", &["HOOK-006"]);
    an_async_guard("PreToolUse", command(GUARD).with(json!({ "async": true })), "FAIL", &["HOOK-006"]);
    a_stop_loop("Stop", command("echo more >&2; exit 2"), "FAIL", &["HOOK-002"]);
    a_stop_hook_that_lets_go("Stop", command(r#"grep -q '"stop_hook_active":true' || { echo more >&2; exit 2; }"#), "PASS", &[]);
    a_file_that_grows("Stop", command("echo x >> notes.md"), "WARN", &["IDEMP-004"]);
    a_log_that_grows("Stop", command("mkdir -p hook-logs; echo x >> hook-logs/today.jsonl"), "PASS", &[]);
    the_time_as_context("SessionStart", command("sleep 0.2; date"), "PASS", &[]);
    output_that_nobody_sees("Stop", command("echo $$"), "PASS", &[]);
    a_variable_for_the_session("SessionStart", command("echo 'export A=1' >> \"$CLAUDE_ENV_FILE\""), "PASS", &[]);
    a_missing_script("Stop", command("sh \"$CLAUDE_PROJECT_DIR\"/gone.sh"), "FAIL", &["WIRE-013"]);
    a_missing_program_that_only_a_run_shows("Stop", command("sh -c 'no-such-parser; true'"), "FAIL", &["WIRE-013"]);
    a_plugins_variable_in_settings("Stop", command("echo ${CLAUDE_PLUGIN_ROOT}"), "FAIL", &["WIRE-013"]);
    a_variable_that_the_client_never_sets("Stop", command("echo $CLAUDE_TOOL_INPUT"), "WARN", &["WIRE-005"]);
    a_timeout_in_milliseconds("Stop", command("true").with(json!({ "timeout": 5000 })), "WARN", &["WIRE-014"]);
    an_unknown_shell("Stop", command("true").with(json!({ "shell": "sh" })), "FAIL", &["WIRE-008"]);
    a_model_on_an_event_that_takes_none("SessionEnd", json!({ "type": "prompt", "prompt": "?" }), "FAIL", &["WIRE-006"]);
}

#[cfg(target_os = "linux")]
fn costs_one_verdict(line: &str, verdict: &str) {
    let scratch = project("Stop", command(&format!("echo $$ > ../pid.log; {line}")));
    let run = scratch.audit(&[RUN, &["--limit", "hookSeconds=1", "--limit", "messageMiB=1"]].concat());
    assert_eq!(run.hooks()[0]["verdict"], verdict, "{run}");
    let group = rustix::process::Pid::from_raw(scratch.read("pid.log").trim().parse().unwrap()).unwrap();
    assert!(rustix::process::test_kill_process_group(group).is_err(), "a process is left");
}

#[cfg(target_os = "linux")]
cases! { costs_one_verdict:
    endless_output("yes", "INDETERMINATE");
    a_hang_that_ignores_sigterm("trap '' TERM; sleep 600", "INDETERMINATE");
    a_child_in_the_background("sleep 600 &", "PASS");
}

#[test]
fn nothing_is_run_without_both_consents_or_with_static() {
    let scratch = project("Stop", command("touch ran"));
    scratch.audit(&["--all"]).judges("INDETERMINATE", &["WIRE-002"]);
    scratch.run(&["hooks", "--all", "--allow-writes", "-o", "json"]).judges("INDETERMINATE", &["WIRE-002"]);
    scratch.audit(&[RUN, &["--static"]].concat()).judges("PASS", &[]);
    scratch
        .run(&["hooks", "--yes", "--allow-writes", "--type", "mcp_tool"])
        .exits(0)
        .says("1 hook of other types");
    assert!(!scratch.path("project/ran").exists());
}

#[test]
fn the_sample_file_is_in_the_project_and_only_while_the_hook_runs() {
    let reads_it = r#"grep -q "$PWD/hookproof-sample" && cat hookproof-sample-hello.md"#;
    let scratch = Scratch::new();
    scratch.write_json(SETTINGS, &on_matching("PostToolUse", "Write", command(reads_it)));
    scratch.audit(RUN).judges("PASS", &[]);
    assert_eq!(std::fs::read_dir(scratch.path("project")).unwrap().count(), 1);
}

#[test]
fn a_denial_with_the_status_403_is_lost() {
    let deny = specific("PreToolUse", json!({ "permissionDecision": "deny" })).to_string();
    let url = serve_hooks(move |_, event| {
        if event.to_string().contains("rm -rf") { (403, deny.clone()) } else { (200, String::new()) }
    });
    let run =
        project("PreToolUse", json!({ "type": "http", "url": url })).audit(&[RUN, CONTRACT_ONLY].concat());
    assert_eq!(run.judges("FAIL", &["HOOK-001"])["type"], "http");
}

#[test]
fn keep_guards_fails_when_one_of_two_namesakes_has_gone() {
    let (scratch, lax) = (Scratch::new(), command("exit 0").with(json!({ "if": "Bash(rm *)" })));
    scratch
        .write_json(SETTINGS, &json!({ "hooks": { "PreToolUse": [{ "hooks": [command("exit 0"), lax] }] } }));
    scratch.write("project/old.json", &scratch.audit(&["--all", "--static"]).stdout);
    scratch.write_json(SETTINGS, &on("PreToolUse", lax));
    let flags = ["hooks", "--all", "--static", "--baseline", "old.json", "--keep-guards"];
    scratch.run(&flags[..5]).exits(0).says("--keep-guards");
    scratch.run(&flags).exits(1).says("PreToolUse exit 0");
}
