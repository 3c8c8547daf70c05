//! `hooks`, `test` and `session` run hooks alike.

use super::*;

fn tested(scratch: &Scratch, cases: Value) -> Run {
    scratch.write_json("project/.claude/hooks.test.yaml", &json!({ "cases": cases }));
    scratch.run(&["test", "--isolate", "-o", "json"])
}

fn command(line: &str) -> Value {
    json!({ "type": "command", "command": line })
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_refused_write_leaves_a_case_undecided_whatever_the_hook_prints() {
    let scratch = Scratch::new();
    scratch.write_json(
        SETTINGS,
        &on("Stop", command("(echo x >>/var/hookproof-test) 2>/dev/null || exit 0; exit 2")),
    );
    let case = json!({ "name": "it", "event": "Stop", "expect": { "decision": "none" } });
    tested(&scratch, json!([case])).exits(3).says("TEST-003").says("/var/hookproof-test");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_project_in_a_subfolder_sees_its_repository() {
    let scratch = Scratch::new();
    Run::of(scratch.command("git").args(["init", "-q", "-b", "trunk", ".."])).exits(0);
    scratch.write_json(SETTINGS, &on("UserPromptSubmit", command("git symbolic-ref --short HEAD")));
    tested(
        &scratch,
        json!([{ "name": "it", "event": "UserPromptSubmit", "expect": { "context": "trunk" } }]),
    )
    .exits(0);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_command_sees_what_a_tool_has_written() {
    let scratch = Scratch::serving([writer("jot", json!({ "steps": [["append", "notes.txt", "milk"]] }))]);
    let mut settings = on("UserPromptSubmit", entry("jot"));
    let reads = command(&format!("grep -q milk '{}'", scratch.path("state/notes.txt").display()));
    settings["hooks"]["Stop"] = json!([{ "hooks": [reads] }]);
    scratch.write_json(SETTINGS, &settings);
    let run = scratch.run(&["session", "--isolate", "--turns", "2", "-o", "json"]);
    assert_eq!([&run.hooks()[1]["calls"], &run.hooks()[1]["failures"]], [2, 0], "{run}");
    assert_eq!(scratch.read("state/notes.txt"), "");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_hook_that_is_cut_off_costs_no_other_its_verdict() {
    let scratch = Scratch::new();
    let hooks = [command("bash -c ': >/dev/tcp/127.0.0.1/9' 2>/dev/null; true"), command("true")];
    scratch.write_json(SETTINGS, &json!({ "hooks": { "Stop": [{ "hooks": hooks }] } }));
    let run = scratch.run(&["session", "--isolate", "--turns", "2", "-o", "json"]);
    assert_eq!([&run.hooks()[0]["verdict"], &run.hooks()[1]["verdict"]], ["INDETERMINATE", "PASS"], "{run}");
}
