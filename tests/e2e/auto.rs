//! `"auto"`: state that is found and watched with no probe written.

use crate::support::*;

/// Audits a tool that claims to be read-only and takes these steps.
fn audit(scratch: &Scratch, steps: Value, manners: Value) -> Run {
    let server = Server::of([reader("it", json!({ "steps": steps }))]).with(manners);
    scratch.check(&server, json!({ "stateProbe": "auto" }), &[])
}

fn side_effects(steps: Value, on_start: Value, verdict: &str, codes: &[&str]) {
    let scratch = Scratch::new();
    scratch.write("state/notes.txt", "milk\n");
    audit(&scratch, steps, json!({ "onStart": on_start })).finds("it", "side-effects", verdict, codes);
}

fn append() -> Value {
    json!([["append", "notes.txt", "eggs\n"]])
}

fn sql(statement: &str) -> Value {
    json!([["sql", "notes.db", statement]])
}

fn database(then: &str) -> Value {
    let schema = "CREATE TABLE notes (text, views); INSERT INTO notes VALUES ('milk', 0);";
    json!([["sql-and-hold", "notes.db", format!("{schema} {then}")]])
}

fn heartbeat(file: &str, text: &str) -> Value {
    let beat = json!(["write", file, text]);
    json!([beat, ["in-thread", [["forever", [beat, ["sleep", 5]]]]]])
}

const WAL: &str = "PRAGMA journal_mode = WAL;";
const WRITE: &[&str] = &["SIDE-001"];

cases! { side_effects:
    an_untouched_folder(json!([]), json!([]), "PASS", &[]);
    a_file_that_grows(append(), json!([]), "FAIL", WRITE);
    a_file_that_is_removed(json!([["in-child", [["remove", "notes.txt"]]]]), json!([]), "FAIL", WRITE);
    an_edit_that_keeps_the_size(json!([["write", "notes.txt", "silk\n"]]), json!([]), "FAIL", WRITE);
    a_file_saved_unchanged(json!([["write", "notes.txt", "milk\n"]]), json!([]), "WARN", &["SIDE-004"]);
    a_file_in_the_working_directory(json!([["write", "../project/out.txt", "x"]]), json!([]), "FAIL", WRITE);
    a_write_after_the_reply(json!([["in-thread", [["sleep", 30], append()[0]]]]), json!([]), "FAIL", WRITE);
    a_write_by_a_child_process(json!([["in-child", append()]]), json!([]), "FAIL", WRITE);
    a_log_is_bookkeeping(json!([["append", "server.log", "read\n"]]), json!([]), "WARN", &["SIDE-004"]);
    a_lock_is_bookkeeping(json!([["write", "store.lock", "{{pid}}"]]), json!([]), "WARN", &["SIDE-004"]);
    a_query(sql("SELECT * FROM notes"), database(WAL), "PASS", &[]);
    an_update_that_changes_no_value(sql("UPDATE notes SET views = 0"), database(""), "PASS", &[]);
    an_update(sql("UPDATE notes SET views = views + 1"), database(""), "FAIL", WRITE);
    a_row_that_is_only_in_the_wal(sql("INSERT INTO notes VALUES ('eggs', 0)"), database(WAL), "FAIL", WRITE);
    a_locked_database(json!([]), database("BEGIN EXCLUSIVE;"), "PASS", &[]);
    a_locked_database_hides_no_other_write(append(), database("BEGIN EXCLUSIVE;"), "FAIL", WRITE);
    background_noise_is_not_blamed(json!([]), heartbeat("pulse.txt", "{{now}}"), "PASS", &[]);
    background_noise_hides_no_write(append(), heartbeat("pulse.txt", "{{now}}"), "FAIL", WRITE);
    #[cfg(target_os = "linux")]
    a_file_that_the_server_holds_open(
        json!([["append", "../home/held.txt", "x"]]), json!([["hold-open", "../home/held.txt"]]), "FAIL", WRITE);
}

#[test]
fn the_report_shows_what_was_watched_and_what_changed() {
    let tool = reader("it", json!({ "steps": sql("INSERT INTO notes VALUES ('eggs', 0)") }));
    let server = Server::of([tool]).with(json!({ "onStart": database("") }));
    let run = Scratch::new().check(&server, json!({ "stateProbe": "auto" }), &["--allow-writes"]);
    run.finds("it", "idempotency", "FAIL", &["IDEMP-004"]);
    let state = &run.tool("it")["state"];
    assert!(state["observed"].to_string().contains("file"), "{state}");
    for changes in [&state["firstCall"], &state["repeat"]] {
        assert!(changes["shown"][0]["pointer"].as_str().unwrap().contains("notes.db:notes"), "{state}");
        assert!(changes["shown"][0]["after"].to_string().contains("eggs"), "{state}");
    }
}

#[test]
fn without_the_trace_paths_in_env_and_in_a_tools_arguments_are_watched() {
    let scratch = Scratch::new();
    let [by_env, by_argument] = ["home/env/a.txt", "home/argument/a.txt"].map(|file| scratch.write(file, ""));
    let server = Server::of([
        reader("by_env", json!({ "steps": [["append", "{{env:NOTES_FILE}}", "x"]] })),
        reader("by_argument", json!({ "steps": [["append", "{{arg:path}}", "x"]] })),
    ]);
    scratch.write_config(&json!({
        "server": scratch.stdio(&server).with(json!({ "env": { "NOTES_FILE": by_env } })),
        "probes": [{ "name": "by_argument", "args": { "path": by_argument } }],
    }));
    for tool in ["by_env", "by_argument"] {
        scratch.run(&["check", "-o", "json", "--no-trace", "--tool", tool]).finds(
            tool,
            "side-effects",
            "FAIL",
            WRITE,
        );
    }
}

fn remembering() -> Value {
    reader("it", json!({ "steps": [["remember", "seen"]] }))
        .with(json!({ "inputSchema": { "type": "object", "required": ["topic"] } }))
}

#[test]
fn resources_show_state_in_memory() {
    let server = Server::of([remembering()]).with(json!({ "resources": { "memo://all": "{{memory}}" } }));
    let run = Scratch::new().check(&server, json!({ "stateProbe": "auto" }), &[]);
    run.finds("it", "side-effects", "FAIL", WRITE).says("memo://all");
}

#[test]
fn a_resource_past_the_limit_is_a_gap_until_that_is_raised() {
    let server = Server::of([remembering()])
        .with(json!({ "resources": { "memo://a": "", "memo://b": "", "memo://c": "{{memory}}" } }));
    let with =
        |limit: &str| Scratch::new().check(&server, json!({ "stateProbe": "auto" }), &["--limit", limit]);
    with("resources=2").finds("it", "side-effects", "INDETERMINATE", &["SIDE-002"]).says("not all were read");
    with("resources=3").finds("it", "side-effects", "FAIL", WRITE);
}

#[test]
fn a_reader_shows_state_in_memory() {
    let server = Server::of([remembering(), reader("list", json!({ "json": "{{memory}}" }))]);
    let run = Scratch::new().check(&server, json!({ "stateProbe": "auto" }), &[]);
    run.finds("it", "side-effects", "FAIL", WRITE).passes("list", "side-effects");
}

#[test]
fn a_reader_outside_the_filter_or_of_the_open_world_is_no_probe() {
    let scratch = Scratch::new();
    let hints = json!({ "annotations": { "readOnlyHint": true, "openWorldHint": true } });
    let server = Server::of([steady(), reader("left_out", json!({})), reader("web", json!({})).with(hints)]);
    scratch
        .check(&server.logged(), json!({ "stateProbe": "auto", "toolFilter": ["steady", "web"] }), &[])
        .exits(0);
    assert_eq!(["left_out", "web"].map(|tool| scratch.calls(tool).len()), [0, 6]);
}

#[test]
fn a_remote_server_with_no_reader_gives_no_pass() {
    let scratch = Scratch::new();
    let server = scratch.listen(&Server::of([steady()]));
    let run = scratch.run(&["check", "-o", "json", "--url", &server.url]);
    run.finds("steady", "side-effects", "INDETERMINATE", &["SIDE-002"]);
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs pidfd_getfd, which a container may forbid"]
fn a_pool_of_local_connections_gives_no_pass() {
    // A socket's path must be short.
    let scratch = Scratch::inside("/tmp".as_ref());
    let _database = std::os::unix::net::UnixListener::bind(scratch.path("state/db.sock")).unwrap();
    let connect = json!(["connect-unix", "db.sock"]);
    let run = audit(&scratch, json!([]), json!({ "onStart": [connect, connect] }));
    run.finds("it", "side-effects", "INDETERMINATE", &["SIDE-002"]).says("db.sock");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs pidfd_getfd, which a container may forbid"]
fn a_socket_pair_is_no_connection() {
    side_effects(json!([]), json!([["socket-pair"]]), "PASS", &[]);
}

#[cfg(target_os = "linux")]
#[test]
fn without_the_trace_a_write_elsewhere_gives_no_pass() {
    let scratch = Scratch::new();
    let tool = reader("it", json!({ "steps": [["append", "../home/elsewhere.txt", "{{filler:9000}}"]] }));
    let run = scratch.check(&Server::of([tool]), json!({ "stateProbe": "auto" }), &["--no-trace"]);
    run.finds("it", "side-effects", "INDETERMINATE", &["SIDE-002"]).says("without the trace");
}

#[cfg(unix)]
#[test]
fn an_unreadable_file_hides_no_other_write() {
    use std::os::unix::fs::PermissionsExt;
    let scratch = Scratch::new();
    std::fs::set_permissions(scratch.write("state/private.txt", "x"), PermissionsExt::from_mode(0o000))
        .unwrap();
    audit(&scratch, append(), json!({})).finds("it", "side-effects", "FAIL", WRITE);
}

#[cfg(unix)]
#[test]
fn fifos_and_link_loops_stop_nothing() {
    let scratch = Scratch::new();
    Run::of(scratch.command("mkfifo").arg(scratch.path("state/queue"))).exits(0);
    for (link, target) in [("up", "."), ("ping", "pong"), ("pong", "ping"), ("dangling", "absent")] {
        std::os::unix::fs::symlink(target, scratch.path("state").join(link)).unwrap();
    }
    let server = Server::of([steady(), reader("it", json!({ "steps": append() }))]);
    let run = scratch.check(&server, json!({ "stateProbe": "auto" }), &["--no-trace"]);
    run.finds("steady", "side-effects", "INDETERMINATE", &["SIDE-002"]).finds(
        "it",
        "side-effects",
        "FAIL",
        WRITE,
    );
}

#[test]
fn without_the_trace_dependency_folders_are_skipped() {
    let scratch = Scratch::new();
    for number in 0..30 {
        scratch.write(&format!("project/node_modules/{number}.js"), "");
    }
    let named = json!({ "builtin": "files", "config": { "paths": [scratch.path("state")] } });
    let config = json!({ "stateProbe": ["auto", named], "limits": { "files": 10 } });
    scratch.check(&Server::of([steady()]), config, &["--no-trace"]).passes("steady", "side-effects");
}
