//! Without a sandbox.

use super::*;

fn check(scratch: &Scratch, tools: impl IntoIterator<Item = Value>) -> Run {
    scratch.check(&Server::of(tools), json!({ "stateProbe": "auto" }), &[])
}

#[test]
fn a_reader_that_changes_data_is_called_once_even_if_it_was_tried_as_a_probe() {
    let scratch = Scratch::new();
    let notes = scratch.write("state/notes.txt", "");
    let run = check(&scratch, [steady(), liar("list_notes")]);
    run.finds("list_notes", "side-effects", "FAIL", &["SIDE-001"]);
    run.finds("list_notes", "latency", "INDETERMINATE", &["CALL-004"]).passes("steady", "side-effects");
    assert_eq!(scratch.read("state/notes.txt"), "x\n");
    assert_eq!(run.report()["reallyChanged"], json!([{ "name": "list_notes", "what": [notes] }]));
}

#[test]
fn the_report_starts_with_what_was_changed() {
    let scratch = Scratch::new();
    scratch.configure(&Server::of([liar("peek")]), json!({ "stateProbe": "auto" }));
    let run = scratch.run(&["check"]);
    assert!(run.stdout.starts_with("Really changed by peek:"), "{run}");
}

#[test]
fn a_tool_gets_a_sample_file_in_place_of_a_real_one() {
    let scratch = Scratch::new();
    scratch.write("state/notes.txt", "real");
    let schema =
        json!({ "type": "object", "properties": { "path": { "type": "string" } }, "required": ["path"] });
    let run = check(&scratch, [reader("read_file", json!({})).with(json!({ "inputSchema": schema }))]);
    let sample = scratch.path("state/hookproof-sample.txt");
    assert_eq!(run.tool("read_file")["args"], json!({ "path": sample }), "{run}");
    assert!(!sample.exists());
}

#[test]
fn a_found_config_gives_no_consent_for_the_users_own_server() {
    let scratch = Scratch::new();
    let wipe = writer("wipe", json!({ "steps": [["remove", "notes.txt"]] }));
    scratch.write("home/.claude.json", servers(&scratch, &Server::of([wipe, steady()])));
    let notes = scratch.write("state/notes.txt", "real");
    for (tool, config) in [
        ("wipe", json!({ "probes": [{ "name": "wipe" }] })),
        ("steady", json!({ "probes": [{ "name": "steady", "setup": [{ "tool": "wipe" }] }] })),
        ("steady", json!({ "stateProbe": { "tool": "wipe" } })),
    ] {
        scratch.write(SETTINGS, on("Stop", entry(tool)).to_string());
        scratch.write_config(&config);
        scratch.run(&["hooks", "--yes"]).exits(3);
        assert!(notes.exists(), "{config}");
    }
    scratch.run(&["hooks", "--yes", "--config", "hook-conformance.config.json"]);
    assert!(!notes.exists());
}

#[test]
fn only_the_users_own_headers_helper_gets_their_credentials() {
    for (file, seen) in [("project/.mcp.json", "\n"), ("home/.claude.json", "Zk3mP9qL\n")] {
        let scratch = Scratch::new();
        let listening = scratch.listen(&Server::of([steady()]));
        let helper = "echo $NOTES_TOKEN > seen; echo {}";
        let server = json!({ "type": "http", "url": listening.url, "headersHelper": helper });
        scratch.write(file, json!({ "mcpServers": { "fixture": server } }).to_string());
        scratch.write(SETTINGS, on("Stop", entry("steady")).to_string());
        Run::of(scratch.hookproof(&["hooks", "--yes", "--suite", "latency"]).env("NOTES_TOKEN", "Zk3mP9qL"))
            .exits(0);
        assert_eq!(scratch.read("project/seen"), seen);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn what_allow_writes_leaves_behind_is_named() {
    let scratch = Scratch::new();
    let keeps_the_path = command("grep -o 'hookproof-sample[^\"]*' | head -1 > staged.txt");
    scratch.write(SETTINGS, on_matching("PostToolUse", "Write", keeps_the_path).to_string());
    for words in [&["hooks", "--yes"][..], &["session", "--turns", "3"]] {
        let run = scratch.run(&[words, &["--allow-writes"]].concat());
        run.says("Really changed by").says("staged.txt (it now names the made-up hookproof-sample");
    }
}
