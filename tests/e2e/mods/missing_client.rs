//! `check --mod` where no client can run the mod.

use super::write_mod;
use crate::support::*;

fn with_a_mod() -> Scratch {
    let scratch = Scratch::new();
    write_mod(&scratch, &[("main.js", "export function register() {}")]);
    scratch
}

#[test]
fn none_on_the_path_points_to_inspect() {
    let scratch = with_a_mod();
    Run::of(scratch.hookproof(&["check", "--mod", "sample"]).env("PATH", scratch.path("tmp")))
        .exits(2)
        .says("--claude")
        .says("hookproof inspect");
}

#[test]
fn a_wrong_path_is_named() {
    let run = with_a_mod().run(&["check", "--mod", "sample", "--claude", "./absent"]);
    run.exits(2).says("./absent").says("hookproof inspect");
}

#[cfg(unix)]
#[test]
fn one_that_runs_no_mods_points_to_inspect_and_got_no_credentials() {
    // The shell writes it: a file that this process had open for writing could be "busy" for `exec`.
    let scratch = with_a_mod();
    scratch.write("script", "#!/bin/sh\nenv >seen.txt\necho 'Unknown command'\n");
    Run::of(scratch.command("sh").args(["-c", "cp ../script client && chmod +x client"])).exits(0);

    let mut check = scratch.hookproof(&["check", "--mod", "sample", "--claude", "./client"]);
    // The client's socket needs a short path.
    check.env("TMPDIR", std::env::temp_dir()).env("ANTHROPIC_API_KEY", "not-a-key");
    Run::of(&mut check).exits(2).says("Unknown command").says("hookproof inspect");
    let seen = scratch.read("project/seen.txt");
    assert!(seen.contains("HOME=") && !seen.contains("not-a-key"), "{seen}");
    assert!(!seen.contains(&format!("HOME={}\n", scratch.path("home").display())), "{seen}");
}

#[cfg(unix)]
#[test]
fn a_long_temporary_folder_works_or_is_named_as_the_cause() {
    let scratch = with_a_mod();
    let long = scratch.path(&"x".repeat(120));
    std::fs::create_dir(&long).unwrap();
    let mut check = scratch.hookproof(&["check", "--mod", "sample", "--claude", "true"]);
    let run = Run::of(check.env("TMPDIR", long));
    assert!(["TMPDIR", "did not load the mod"].iter().any(|text| run.stderr.contains(text)), "{run}");
}
