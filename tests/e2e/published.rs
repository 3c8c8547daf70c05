//! Published servers, on scratch data. `$HOOKPROOF_SERVERS` is the folder in which npm has installed
//! `@modelcontextprotocol/server-memory` and `server-sequential-thinking`, and whose `venv` has
//! `mcp-server-git`.
#![cfg(unix)]

use std::path::PathBuf;

use crate::support::*;

fn installed(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("HOOKPROOF_SERVERS").expect("HOOKPROOF_SERVERS is set")).join(path)
}

fn node_server(package: &str, env: Value) -> Value {
    let script = installed(&format!("node_modules/@modelcontextprotocol/{package}/dist/index.js"));
    json!({ "command": "node", "args": [script], "env": env })
}

fn memory_server(scratch: &Scratch) -> Value {
    node_server("server-memory", json!({ "MEMORY_FILE_PATH": scratch.path("state/memory.jsonl") }))
}

#[test]
#[ignore = "needs the published servers"]
fn the_memory_server_reads_cleanly_and_deduplicates() {
    let scratch = Scratch::new();
    let entity = json!({ "name": "Ada", "entityType": "person", "observations": ["likes tea"] });
    scratch.write_config(&json!({
        "server": memory_server(&scratch),
        "stateProbe": { "tool": "read_graph", "args": {} },
        "toolFilter": ["create_entities", "search_nodes"],
        "probes": [
            { "name": "create_entities", "args": { "entities": [entity] } },
            { "name": "search_nodes", "args": { "query": "tea" } },
        ],
    }));
    let run = scratch.run(&["check", "-o", "json"]);
    run.passes("search_nodes", "side-effects").finds(
        "create_entities",
        "idempotency",
        "WARN",
        &["IDEMP-005"],
    );
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs the published servers and bubblewrap"]
fn the_memory_server_loses_overlapping_writes() {
    let scratch = Scratch::new();
    scratch.write_config(&json!({ "server": memory_server(&scratch) }));
    let run =
        scratch.run(&["check", "-o", "json", "--isolate", "-s", "concurrency", "-t", "create_entities"]);
    run.finds("create_entities", "concurrency", "FAIL", &["CONC-001"]).says("writes were lost");
    assert!(!scratch.path("state/memory.jsonl").exists());
}

#[test]
#[ignore = "needs the published servers"]
fn sequential_thinking_keeps_count() {
    let scratch = Scratch::new();
    let args =
        json!({ "thought": "Begin.", "thoughtNumber": 1, "totalThoughts": 1, "nextThoughtNeeded": false });
    scratch.write_config(&json!({
        "server": node_server("server-sequential-thinking", json!({})),
        "probes": [{ "name": "sequentialthinking", "args": args }],
    }));
    let run = scratch.run(&["check", "-o", "json"]);
    run.exits(1).finds("sequentialthinking", "idempotency", "FAIL", &["IDEMP-001"]);
    assert_eq!(run.evidence("sequentialthinking", "IDEMP-001")["pointer"], "/thoughtHistoryLength");
}

#[test]
#[ignore = "needs the published servers and git"]
fn with_no_config_a_git_repository_stays_as_it_was() {
    let scratch = Scratch::new();
    let git = |words: &str| Run::of(scratch.command("git").args(words.split(' '))).exits(0).stdout.clone();
    scratch.write("home/.gitconfig", "[user]\nname = Fixture\nemail = fixture@example.invalid\n");
    scratch.write("project/kept.txt", "first\n");
    for words in ["init", "add kept.txt", "commit -m First"] {
        git(words);
    }
    scratch.write("project/staged.txt", "staged\n");
    git("add staged.txt");
    scratch.write("project/kept.txt", "edited\n");
    scratch.write("project/untracked.txt", "untracked\n");
    let snapshot = || ["show-ref --head", "status --porcelain --branch", "diff", "diff --staged"].map(git);

    let before = snapshot();
    let mut check = scratch.hookproof(&["check", "-o", "json", "--"]);
    let run = Run::of(check.arg(installed("venv/bin/mcp-server-git")).arg("-r").arg(scratch.path("project")));
    run.passes("git_status", "idempotency").finds(
        "git_commit",
        "idempotency",
        "INDETERMINATE",
        &["CALL-001"],
    );
    assert_eq!(snapshot(), before);
    assert_eq!(scratch.read("project/untracked.txt"), "untracked\n");
}
