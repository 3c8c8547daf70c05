//! The suites `guard`, `environment` and `hygiene`, which fire events of their own at a hook.

use super::*;

const REFUSE_RM: &str = r#"grep -q 'rm -rf' && { echo no >&2; exit 2; }; exit 0"#;

/// `script` is the hook, run by `line`.
fn finds(event: &str, line: &str, script: &str, code: &str, evidence: &str) {
    let scratch = Scratch::new();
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
    a_variable_that_is_never_set("PreToolUse", QUOTED, "echo \"$CLAUDE_TOOL_INPUT\" | grep -q rm && exit 2; exit 0", "ENV-006", "CLAUDE_TOOL_INPUT");
    a_copy_of_the_transcript("Stop", QUOTED, r#"cp "$(sed 's/.*"transcript_path":"\([^"]*\)".*/\1/')" copy.jsonl"#, "DATA-001", "transcript");
}
