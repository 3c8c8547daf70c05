//! Exit code 0 means that something was checked.

use super::*;

#[test]
fn a_hook_that_only_has_wiring_does_not_make_up_for_one_that_was_not_run() {
    let scratch = Scratch::new();
    let hooks = json!([command("true"), { "type": "prompt", "prompt": "Is it done?" }]);
    scratch.write(SETTINGS, json!({ "hooks": { "Stop": [{ "hooks": hooks }] } }).to_string());
    scratch.run(&["hooks"]).exits(3);
    scratch.run(&["hooks", "--static"]).exits(0);
}

#[test]
fn fail_on_indeterminate_wants_a_verdict_on_every_hook() {
    let scratch = Scratch::new();
    let strict =
        |flags: &[&str]| scratch.run(&[&["hooks", "--static", "--fail-on=indeterminate"], flags].concat());
    strict(&[]).exits(1).says("no hook was found");
    scratch.write(SETTINGS, on("Stop", command("true")).to_string());
    strict(&[]).exits(0);
    strict(&["--type=mcp_tool,http"]).exits(1).says("left out 1 hook");
}

#[test]
fn keep_guards_fails_on_a_guard_that_fires_less_or_gives_up_sooner() {
    let scratch = Scratch::new();
    let wire =
        |keys: Value| scratch.write(SETTINGS, on("PreToolUse", command("true").with(keys)).to_string());
    wire(json!({ "timeout": 10 }));
    scratch.write("project/before.json", scratch.run(&["hooks", "--static", "-o", "json"]).stdout);
    for (keys, code) in
        [(json!({ "timeout": 20 }), 0), (json!({ "timeout": 1 }), 1), (json!({ "if": "Bash(ls *)" }), 1)]
    {
        wire(keys);
        scratch.run(&["hooks", "--static", "--baseline=before.json", "--keep-guards"]).exits(code);
    }
}

#[test]
fn what_an_interrupt_cuts_short_is_skipped_in_junit() {
    for command_name in ["test", "session"] {
        let scratch = Scratch::new();
        // The hook interrupts the run that started it.
        let interrupts = command("until [ -s pid ]; do sleep 0.01; done; kill -INT $(cat pid); sleep 5");
        scratch.write(SETTINGS, on("UserPromptSubmit", interrupts).to_string());
        one_case(&scratch, "UserPromptSubmit", json!({}), "none");
        let running =
            Running::start(&mut scratch.hookproof(&[command_name, "--allow-writes", "-o", "junit"]));
        scratch.write("project/pid", running.0.id().to_string());
        running.finish().exits(130).says("<skipped").says("interrupted");
    }
}

#[test]
fn a_guard_whose_experiments_are_interrupted_has_no_verdict() {
    let scratch = Scratch::new();
    // Only the experiments send it `rm -rf`.
    let interrupts = command("grep -q 'rm -rf' || exit 0; kill -INT $(cat pid); sleep 5");
    scratch.write(SETTINGS, on_matching("PreToolUse", "Bash", interrupts).to_string());
    let running = Running::start(&mut scratch.hookproof(&["--yes", "--allow-writes", "-o", "json"]));
    scratch.write("project/pid", running.0.id().to_string());
    let run = running.finish();
    assert_eq!(run.exits(130).report()["hooks"][0]["verdict"], "INDETERMINATE");
}
