//! The commands around `check`, and bad usage.

use crate::support::*;

const CONFIG: &str = "project/hook-conformance.config.json";

fn prints(args: &[&str], code: i32, text: &str) {
    Scratch::new().run(args).exits(code).says(text);
}

cases! { prints:
    explain_gives_a_built_in_suites_code(&["explain", "IDEMP-004"], 0, "A repeat changed state again");
    explain_gives_a_hosts_code(&["explain", "CALL-001"], 0, "--allow-writes");
    explain_refuses_an_unknown_code(&["explain", "IDEMP-099"], 2, "IDEMP-099");
    version_info_names_the_contract(&["version-info"], 0, "hookproof:audit@0.1.0");
    version_is_its_alias(&["version"], 0, "2026-07-28");
    completions_for_bash(&["completions", "bash"], 0, "--allow-writes");
    completions_refuse_an_unknown_shell(&["completions", "cmd"], 2, "zsh");
    a_missing_config_is_named(&["check"], 2, "hook-conformance.config.json");
    a_missing_program_is_named(&["check", "--", "./no-such-server"], 2, "no-such-server");
    an_unknown_limit_gets_a_suggestion(&["check", "--limit", "mesageMiB=1"], 2, "messageMiB");
}

fn refuses(flags: &[&str], hint: &str) {
    let run = Scratch::new().check(&Server::of([steady()]), json!({}), flags);
    run.exits(2).says(hint);
    assert_eq!(run.stdout, "");
}

cases! { refuses:
    an_unknown_tool_gets_a_suggestion(&["--tool", "stedy"], "steady");
    an_unknown_suite_gets_a_suggestion(&["--suite", "latancy"], "latency");
    too_many_tries_are_refused(&["--tries", "21"], "20");
}

#[test]
fn check_takes_a_command_in_place_of_a_config() {
    let scratch = Scratch::new();
    let command = scratch.command_line(&Server::of([steady()]));
    let run = Run::of(scratch.hookproof(&["check", "-o", "json", "--"]).args(command));
    run.exits(0).passes("steady", "side-effects");
    assert_eq!(run.report()["server"], "fixture");
}

#[test]
fn the_demo_finds_faults_exits_0_and_leaves_no_file() {
    let scratch = Scratch::new();
    let run = scratch.run(&["demo", "-o", "json"]);
    run.exits(0)
        .finds("read_note", "side-effects", "FAIL", &["SIDE-001"])
        .passes("list_notes", "idempotency");
    for folder in ["project", "tmp", "home"] {
        assert_eq!(scratch.path(folder).read_dir().unwrap().count(), 0, "{folder}");
    }
}

#[test]
fn the_demo_does_not_warn_of_its_own_config() {
    Scratch::new().run(&["demo"]).exits(0).never_says("warning:");
}

#[cfg(unix)]
#[test]
fn a_missing_temporary_folder_is_named() {
    let scratch = Scratch::new();
    Run::of(scratch.hookproof(&["demo"]).env("TMPDIR", scratch.path("gone"))).exits(2).says("set TMPDIR");
}

#[cfg(unix)]
#[test]
fn a_deleted_working_directory_is_named() {
    let scratch = Scratch::new();
    let mut shell = scratch.command("sh");
    shell.args(["-c", r#"rmdir "$PWD" && exec "$0" check -- true"#]).arg(hookproof_binary());
    Run::of(&mut shell).exits(2).says("cannot find the working directory");
}

#[test]
fn init_replaces_a_config_only_by_force() {
    let scratch = Scratch::new();
    scratch.run(&["init", "-n", "first"]).exits(0);
    scratch.run(&["init", "-n", "second"]).exits(2).says("--force");
    assert!(scratch.read(CONFIG).contains("first"));
    scratch.run(&["init", "--server-name", "second", "--force"]).exits(0);
    assert!(scratch.read(CONFIG).contains("second"));
}

#[test]
fn init_from_a_live_server_calls_nothing_and_grants_no_consent() {
    let scratch = Scratch::new();
    let command = scratch.command_line(&Server::of([steady(), writer("jot", json!({}))]).logged());
    Run::of(scratch.hookproof(&["init", "--"]).args(command)).exits(0);
    assert!(scratch.calls("steady").is_empty());
    let config = scratch.read(CONFIG);
    assert!(config.lines().any(|line| line.trim().starts_with("//") && line.contains("jot")), "{config}");

    scratch.run(&["check", "-o", "json"]).exits(0).passes("steady", "idempotency");
    assert!(scratch.calls("jot").is_empty());
}
