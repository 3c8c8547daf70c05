//! `doctor`.

use crate::support::*;

fn check<'a>(run: &'a Run, name: &str) -> &'a Value {
    run.exits(0).report()["checks"].as_array().unwrap().iter().find(|check| check["name"] == name).unwrap()
}

#[test]
fn what_is_missing_comes_with_its_next_step() {
    let scratch = Scratch::new();
    let run = Run::of(scratch.hookproof(&["doctor", "-o", "json"]).env("PATH", scratch.path("tmp")));
    assert_eq!(
        ["trace", "isolation", "Claude Code", "cache"].map(|name| &check(&run, name)["works"]),
        [true, false, false, true]
    );
    run.says("install bubblewrap").says("--claude PATH");
}

#[test]
#[ignore = "needs bubblewrap"]
fn isolation_is_tried_and_not_taken_on_trust() {
    let scratch = Scratch::new();
    assert_eq!(
        check(&scratch.run(&["doctor", "-o", "json", "--claude", "none"]), "isolation")["works"],
        true
    );
    let script =
        "printf '#!/bin/sh\necho bubblewrap 0.11.0; echo bwrap: no >&2; exit 1\n' >bwrap && chmod +x bwrap";
    Run::of(scratch.command("sh").args(["-c", script])).exits(0);
    let run = Run::of(scratch.hookproof(&["doctor", "-o", "json"]).env("PATH", scratch.path("project")));
    assert_eq!(check(&run, "isolation")["works"], false);
    run.says("user namespace");
}
