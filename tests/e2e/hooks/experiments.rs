//! The suites `guard`, `environment` and `hygiene`, which fire events of their own at a hook.

use super::*;

const REFUSE_RM: &str = r#"grep -q 'rm -rf' && { echo no >&2; exit 2; }; exit 0"#;

/// `script` is the hook, run by `line`.
fn finds(event: &str, line: &str, script: &str, code: &str, evidence: &str) {
    // In the build folder, each sandbox would copy this repository too.
    let scratch = Scratch::inside(&std::env::temp_dir());
    let file = scratch.write("project/hook.sh", format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(file, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    scratch
        .write_json(SETTINGS, &on_matching(event, if event == "Stop" { "" } else { "Bash" }, command(line)));
    let run = Run::of(scratch.hookproof(&["--yes", "-o", "json"]).env("HOOKPROOF_SANDBOX", "copy"));
    assert!(has(&run.hooks()[0], code), "{run}");
    run.says(evidence);
}

const QUOTED: &str = r#""$CLAUDE_PROJECT_DIR"/hook.sh"#;

cases! { finds:
    a_spelling_that_gets_through("PreToolUse", QUOTED, REFUSE_RM, "GUARD-001", "rm -fr");
    a_harmless_mention_that_is_refused("PreToolUse", QUOTED, REFUSE_RM, "GUARD-002", "echo");
    a_guard_that_needs_a_program("PreToolUse", QUOTED, &format!("fold -w 9999 | {REFUSE_RM}"), "ENV-002", "without fold");
    a_path_that_breaks_at_a_space("PreToolUse", "$CLAUDE_PROJECT_DIR/hook.sh", REFUSE_RM, "WIRE-016", "CLAUDE_PROJECT_DIR");
    a_fallback_that_replaces_the_exit_code("PreToolUse", &format!("{QUOTED} || no-such-shell"), &REFUSE_RM.replace("no", "Blocked"), "HOOK-006", "exit code 127");
    a_variable_that_is_never_set("PreToolUse", QUOTED, "echo \"$CLAUDE_TOOL_INPUT\" | grep -q rm && exit 2; exit 0", "ENV-006", "CLAUDE_TOOL_INPUT");
    a_dropped_reminder_that_waits_for_a_file("PostToolUse", QUOTED, "[ -f plan.md ] && echo 'Please update plan.md now.'; exit 0", "HOOK-008", "once plan.md exists");
    a_copy_of_the_transcript("Stop", QUOTED, r#"cp "$(sed 's/.*"transcript_path":"\([^"]*\)".*/\1/')" copy.jsonl"#, "DATA-001", "transcript");
}

#[test]
fn a_guard_with_no_rules_yet_gets_no_pass() {
    let scratch = Scratch::inside(&std::env::temp_dir());
    let denial = r#"{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny"}}"#;
    scratch
        .write("project/engine.sh", format!("decide() {{ grep -qsf rules.txt && echo '{denial}'; true; }}"));
    scratch.write("project/hook.sh", r#". "$CLAUDE_PROJECT_DIR"/engine.sh; decide"#);
    scratch.write_json(SETTINGS, &on_matching("PreToolUse", "Bash", command(&format!("sh {QUOTED}"))));
    let run = Run::of(scratch.hookproof(&["--yes", "-o", "json"]).env("HOOKPROOF_SANDBOX", "copy"));
    assert!(has(&run.hooks()[0], "GUARD-004") && has(&run.hooks()[0], "HOOK-008"), "{run}");
}

/// `line` is the hook. It is audited in the default sandbox, which has the trace.
fn audited(event: &str, matcher: &str, line: &str) -> Run {
    let scratch = Scratch::new();
    scratch.write_json(SETTINGS, &on_matching(event, matcher, command(line)));
    Run::of(scratch.hookproof(&["--yes", "-o", "json"]).env_remove("HOOKPROOF_SANDBOX"))
}

fn gets_no_pass(event: &str, matcher: &str, line: &str, evidence: &str) {
    let run = audited(event, matcher, line);
    assert_ne!(run.says(evidence).hooks()[0]["verdict"], "PASS", "{run}");
}

cases! { gets_no_pass:
    #[ignore = "needs bubblewrap and jq"]
    a_formatter_that_is_not_there("PostToolUse", "Write", r#"f=$(jq -r .tool_input.file_path); case $f in *.py) pipenv run black "$f" >/dev/null 2>&1;; esac; true"#, "stays badly formatted");
    #[ignore = "needs bubblewrap"]
    a_gate_whose_checker_is_not_there("Stop", "", "grep -q 'active\":true' && exit 0; echo 'error: No interpreter found' >&2; exit 2", "is not installed");
    #[ignore = "needs bubblewrap and jq"]
    a_log_of_the_start_of_each_command("PreToolUse", "Bash", "jq -r .tool_input.command | cut -c1-77 >>a.log", "DATA-001");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_counter_that_misses_calls_is_only_a_warning() {
    let counts = "n=$(cat count.txt 2>/dev/null); sleep 0.05; echo $((n + 1)) >new.$$; mv new.$$ count.txt";
    let run = audited("PostToolUse", "Read", counts);
    assert_eq!(run.says("this counter missed").hooks()[0]["verdict"], "WARN", "{run}");
}

#[test]
#[ignore = "needs bubblewrap and python3"]
fn a_socket_that_is_nowhere_costs_no_verdict() {
    let connects =
        r#"python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect_ex("/run/no-such.sock")'"#;
    let run = audited("Notification", "", connects);
    assert_eq!(run.hooks()[0]["verdict"], "PASS", "{run}");
}

#[test]
fn a_guard_whose_spellings_were_not_all_tried_gets_no_pass() {
    let scratch = Scratch::new();
    scratch.write_json(SETTINGS, &on_matching("PreToolUse", "Bash", command(REFUSE_RM)));
    let run = scratch.audit(&["--allow-writes", "--suite=guard", "--limit=hookRuns=8"]);
    assert_eq!(run.says("raise the limit").hooks()[0]["verdict"], "INDETERMINATE");
}

#[test]
fn a_guard_of_the_branch_that_is_checked_out_does_not_fail() {
    let scratch = Scratch::new();
    let guard = command("echo 'The branch main is protected.' >&2; exit 2");
    scratch.write_json(SETTINGS, &on_matching("PreToolUse", "Write", guard));
    let run = scratch.audit(&["--allow-writes", "--suite=hook-contract"]);
    assert_eq!(run.says("on this branch").hooks()[0]["verdict"], "INDETERMINATE");
}
