//! `check --mod` in the real Claude Code, on the mods in `tests/fixtures/mods`.
//!
//! `$HOOKPROOF_CLAUDE` names the client, and the network must be loopback alone:
//!
//! ```sh
//! unshare -n sh -c 'ip link set lo up &&
//!     cargo test --offline -p hookproof-tests --test e2e -- --ignored mods::'
//! ```

#![cfg(target_os = "linux")]

use std::fs;
use std::path::Path;

use super::write_mod;
use crate::support::*;

fn client() -> String {
    let table = fs::read_to_string("/proc/self/net/dev").unwrap();
    let interfaces: Vec<&str> =
        table.lines().filter_map(|line| Some(line.split_once(':')?.0.trim())).collect();
    assert_eq!(interfaces, ["lo"], "the client runs only with loopback alone: use `unshare -n`");
    std::env::var("HOOKPROOF_CLAUDE").expect("HOOKPROOF_CLAUDE names Claude Code")
}

/// Outside the repository, since the client looks for configuration in the folders above.
fn scratch() -> Scratch {
    Scratch::inside(&std::env::temp_dir())
}

/// A scratch folder with a copy of one fixture as `project/sample`.
fn with(fixture: &str) -> Scratch {
    let scratch = scratch();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/mods").join(fixture);
    Run::of(scratch.command("cp").arg("-R").arg(source).arg("sample")).exits(0);
    scratch
}

fn audit(scratch: &Scratch, flags: &str) -> Run {
    let mut check = scratch.hookproof(&["check", "--mod", "sample", "-o", "json", "--claude", &client()]);
    Run::of(check.args(flags.split_whitespace()))
}

fn answers(tool: &str, suite: &str, verdict: &str, codes: &[&str]) {
    audit(&with("answers"), &format!("--tool {tool} --suite {suite}")).finds(tool, suite, verdict, codes);
}

macro_rules! in_the_client {
    ($check:ident: $($name:ident($($argument:expr),*);)+) => {
        cases! { $check: $(#[ignore = "needs Claude Code"] $name($($argument),*);)+ }
    };
}

in_the_client! { answers:
    text_from_tool_run("text", "mod-contract", "PASS", &[]);
    blocks_from_tool_run("blocks", "mod-contract", "PASS", &[]);
    mod_001_served_from_tool_call("early", "mod-contract", "WARN", &["MOD-001"]);
    mod_002_an_object("object", "mod-contract", "FAIL", &["MOD-002", "CALL-002"]);
    mod_002_a_reply_as_in_mcp("content", "mod-contract", "FAIL", &["MOD-002", "CALL-002"]);
    mod_003_is_error("flagged", "mod-contract", "FAIL", &["MOD-003"]);
    a_deny("text", "errors", "PASS", &[]);
    a_throw_that_is_caught("caught", "errors", "PASS", &[]);
    err_002_bad_input_is_accepted("lenient", "errors", "WARN", &["ERR-002"]);
}

#[test]
#[ignore = "needs Claude Code"]
fn err_001_a_throw_shows_the_message_that_claude_would_miss() {
    let run = audit(&with("answers"), "--tool throwing --suite errors");
    run.exits(1).finds("throwing", "errors", "FAIL", &["ERR-001"]).says("`word` must be a string");
}

#[test]
#[ignore = "needs Claude Code"]
fn a_typescript_mod_of_several_files_meets_all_seven_suites() {
    let scratch = with("notes");
    scratch.write("project/notes.txt", "milk\n");
    let run = audit(&scratch, "--sandbox auto");
    for suite in ["idempotency", "side-effects", "latency", "determinism", "dsgvo", "errors", "mod-contract"]
    {
        run.passes("count", suite);
    }
    run.exits(1).finds("peek", "side-effects", "FAIL", &["SIDE-001"]);
    run.finds("peek", "idempotency", "FAIL", &["IDEMP-004"]);
    assert_eq!(run.tool("count")["touched"], json!(["fs.exists", "fs.read"]));
    assert!(run.tool("peek")["touched"].as_array().unwrap().contains(&json!("fs.write")), "{run}");

    let version = Run::of(scratch.command(client()).arg("--version")).stdout;
    run.says(&format!("Claude Code {}", version.split(' ').next().unwrap()));
    assert_eq!(fs::read_dir(scratch.path("home")).unwrap().count(), 0, "the user's home was written to");
}

#[test]
#[ignore = "needs Claude Code"]
fn a_writer_is_not_called_unasked() {
    let scratch = with("notes");
    let run = audit(&scratch, "--tool jot");
    run.finds("jot", "idempotency", "INDETERMINATE", &["CALL-001"]);
    assert!(!scratch.path("project/notes.txt").exists());
}

#[test]
#[ignore = "needs Claude Code"]
fn an_option_reaches_the_mod() {
    let scratch = with("notes");
    audit(&scratch, "--option flie=other.txt").exits(2).says("flie").says("file");
    audit(&scratch, "--tool jot --suite latency --allow-writes --option file=other.txt").exits(0);
    assert_eq!(scratch.read("project/other.txt").lines().count(), 6);
    assert!(!scratch.path("project/notes.txt").exists());
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn isolation_sees_the_writes_and_leaves_the_real_files_alone() {
    let scratch = with("notes");
    scratch.write("project/notes.txt", "milk\n");
    let run = audit(&scratch, "--isolate --suite idempotency");
    run.passes("count", "idempotency").finds("jot", "idempotency", "FAIL", &["IDEMP-004"]);
    assert_eq!(scratch.read("project/notes.txt"), "milk\n");
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn overlapping_calls_lose_writes_under_isolation() {
    let scratch = with("notes");
    scratch.write("project/notes.txt", "milk\n");
    let run = audit(&scratch, "--isolate --suite concurrency");
    run.passes("count", "concurrency").exits(1);
    assert_eq!(run.evidence("jot", "CONC-001")["verdict"], "FAIL", "{run}");
    assert_eq!(scratch.read("project/notes.txt"), "milk\n");
}

fn changes_state(tool: &str, place: &str) {
    let run = audit(&with("slow"), &format!("--tool {tool} --suite side-effects"));
    run.finds(tool, "side-effects", "FAIL", &["SIDE-001"]);
    assert!(run.evidence(tool, "SIDE-001").to_string().contains(place), "{run}");
}

in_the_client! { changes_state:
    a_timer_that_writes_after_the_reply("late", "visits.txt");
    a_write_to_the_mods_store("remembering", "slow");
}

#[test]
#[ignore = "needs Claude Code"]
fn a_write_that_is_left_to_a_child_is_seen() {
    let scratch = with("slow");
    let run = audit(&scratch, "--tool delegating --suite side-effects");
    run.finds("delegating", "side-effects", "FAIL", &["SIDE-001"]).says("delegated.txt");
    assert!(scratch.read("state/delegated.txt").contains("visit"));
}

#[test]
#[ignore = "needs Claude Code"]
fn a_tool_that_never_answers_fails_and_the_next_is_audited() {
    let scratch = with("slow");
    let thresholds = json!({ "latencyP50Ms": 1000, "latencyP95Ms": 1000 });
    let config = json!({ "thresholds": thresholds, "toolFilter": ["silent", "steady"] });
    scratch.write("project/hasty.json", config.to_string());
    let run = audit(&scratch, "hasty.json --suite latency,mod-contract");
    run.exits(1)
        .finds("silent", "latency", "FAIL", &["LAT-001", "CALL-002"])
        .passes("steady", "mod-contract");
    assert_eq!(run.tool_names(), ["silent", "steady"]);
    assert_eq!(run.tool("steady")["calls"], 6);
}

#[test]
#[ignore = "needs Claude Code"]
fn descriptions_are_judged_as_claude_gets_them() {
    let run = audit(&with("listing"), "--suite dsgvo");
    run.passes("clarified", "dsgvo").finds("obscured", "dsgvo", "WARN", &["DSGVO-002"]);
    run.says("keeps in Claude's context clarified").says("the agent listing:librarian");
}

#[test]
#[ignore = "needs Claude Code"]
fn a_tool_that_a_hook_adds_to_the_list_is_audited() {
    let run = audit(&with("listing"), "--suite mod-contract");
    run.passes("bare", "mod-contract");
    assert_eq!(run.tool("bare")["args"], json!({ "word": "from-the-list" }));
}

#[test]
#[ignore = "needs Claude Code"]
fn the_working_directorys_hooks_and_servers_do_not_run() {
    let scratch = with("answers");
    let touch = json!([{ "hooks": [{ "type": "command", "command": "touch hooked" }] }]);
    let hooks = json!({ "SessionStart": touch, "UserPromptSubmit": touch, "PreToolUse": touch });
    let settings = json!({ "hooks": hooks, "enableAllProjectMcpServers": true }).to_string();
    for file in
        ["project/.claude/settings.json", "project/.claude/settings.local.json", "home/.claude/settings.json"]
    {
        scratch.write(file, &settings);
    }
    let server = json!({ "command": "touch", "args": ["started"] });
    scratch.write("project/.mcp.json", json!({ "mcpServers": { "local": server } }).to_string());
    let ran = || ["project/hooked", "project/started"].map(|file| scratch.path(file).exists());

    audit(&scratch, "--tool text").exits(0);
    assert_eq!(ran(), [false, false]);

    // The client by itself runs both, before it stops for want of a sign-in.
    Run::of(scratch.command(client()).args(["-p", "hello"]).env("CLAUDE_CODE_TMPDIR", scratch.path("tmp")));
    assert_eq!(ran(), [true, true]);
}

#[test]
#[ignore = "needs Claude Code"]
fn a_syntax_error_is_reported_with_its_file() {
    let scratch = scratch();
    write_mod(&scratch, &[("broken.js", "export function register(on) {\n  on('tool.run', ( => 1)\n}\n")]);
    audit(&scratch, "").exits(2).says("broken.js").says("claude plugin validate");
}

#[test]
#[ignore = "needs Claude Code"]
fn hookproofs_own_plugin_is_valid_and_has_no_fail() {
    let scratch = scratch();
    scratch.run(&["plugin", "sample"]).exits(0);
    Run::of(scratch.command(client()).args(["plugin", "validate", "sample"])).exits(0);
    let run = audit(&scratch, "--allow-writes");
    run.exits(0).passes("explain", "errors").passes("explain", "mod-contract");
    assert_eq!(run.tool_names(), ["audit_hooks", "audit_server", "explain", "test_hooks"]);
    assert_eq!(run.report()["summary"]["fail"], 0);
}
