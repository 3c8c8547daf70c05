//! The trace: writes wherever and whenever they happen, connections, and programs.

use std::net::TcpListener;

use crate::support::*;

const WRITE: &[&str] = &["SIDE-001"];
const GAP: &[&str] = &["SIDE-002"];
const HIDDEN: &str = "../home/.notes";

fn auto() -> Value {
    json!({ "stateProbe": "auto", "limits": { "settleSeconds": 2 } })
}

fn doing(name: &str, steps: Value) -> Value {
    reader(name, json!({ "steps": steps }))
}

fn side_effects(steps: Value, flags: &[&str], verdict: &str, codes: &[&str]) {
    let scratch = Scratch::new();
    scratch.write("home/.notes", "milk\n");
    let run = scratch.check(&Server::of([doing("it", steps), steady()]), auto(), flags);
    run.finds("it", "side-effects", verdict, codes).passes("steady", "side-effects");
}

fn append() -> Value {
    json!(["append", HIDDEN, "eggs\n"])
}

fn later() -> Value {
    json!([["in-thread", [["sleep", 700], append()]]])
}

cases! { side_effects:
    a_write_to_a_place_that_nothing_names(json!([append()]), &[], "FAIL", WRITE);
    a_change_of_mode(json!([["protect", HIDDEN]]), &[], "FAIL", WRITE);
    a_rename(json!([["ignoring-errors", [["rename", HIDDEN, "../home/.old"]]]]), &[], "FAIL", WRITE);
    an_equal_file_moved_into_place(
        json!([["write", "../home/new", "milk\n"], ["rename", "../home/new", HIDDEN]]), &[], "PASS", &[]);
    a_late_write_is_blamed_on_its_tool_alone(later(), &[], "FAIL", WRITE);
    a_write_by_a_detached_child(
        json!([["in-background", [["leave-session"], ["sleep", 300], append()]]]), &[], "FAIL", WRITE);
    a_timer_that_writes_nothing(json!([["in-thread", [["sleep", 300]]]]), &[], "PASS", &[]);
    #[ignore = "needs bubblewrap"]
    a_late_write_under_isolate(later(), &["--isolate"], "FAIL", WRITE);
    #[ignore = "needs bubblewrap"]
    a_refused_write_whose_error_is_hidden(
        json!([["ignoring-errors", [["append", "/var/hookproof-test", "x"]]]]), &["--isolate"], "INDETERMINATE", GAP);
    #[ignore = "needs bubblewrap"]
    a_refused_connection_whose_error_is_hidden(
        json!([["ignoring-errors", [["send", "127.0.0.1:9"]]]]), &["--isolate"], "INDETERMINATE", GAP);
}

#[test]
fn a_write_at_exit_is_blamed_on_the_tool_that_caused_it() {
    let scratch = Scratch::new();
    scratch.write("home/.notes", "[]");
    let needing = json!({ "inputSchema": { "type": "object", "required": ["topic"] } });
    let server = Server::of([doing("it", json!([["remember", "{{pid}}"]])).with(needing), steady()]);
    let flush = json!({ "onExit": [["append-remembered", HIDDEN]] });
    let run = scratch.check(&server.with(flush), auto(), &["--allow-writes"]);
    run.finds("it", "side-effects", "FAIL", WRITE).passes("steady", "side-effects");
}

#[test]
fn what_the_server_always_writes_at_exit_is_blamed_on_no_tool() {
    let server = Server::of([steady()]).with(json!({ "onExit": [append()] }));
    Scratch::new().check(&server, auto(), &[]).passes("steady", "side-effects");
}

#[test]
#[ignore = "needs bubblewrap"]
fn under_isolate_a_store_that_is_always_saved_at_exit_hides_no_write() {
    let needing = json!({ "inputSchema": { "type": "object", "required": ["topic"] } });
    let save = json!({ "onExit": [["write", HIDDEN, "{\"saved\": \"{{now}}\", \"seen\": {{memory}}}"]] });
    let server = Server::of([doing("it", json!([["remember", "x"]])).with(needing), steady()]).with(save);
    let run = Scratch::new().check(&server, auto(), &["--isolate"]);
    run.finds("it", "side-effects", "FAIL", WRITE).passes("steady", "side-effects");
}

#[test]
fn another_programs_write_is_not_blamed_on_the_tool() {
    let scratch = Scratch::new();
    scratch.configure(&Server::of([doing("it", json!([["await", "saved.txt"]]))]).logged(), auto());
    let audit = Running::start(&mut scratch.hookproof(&["check", "-o", "json"]));
    wait_until("the tool is called", || !scratch.calls("it").is_empty());
    scratch.write("state/saved.txt", "by an editor");
    audit.finish().never_says("saved.txt").says("server-log.jsonl");
}

#[test]
fn the_reports_say_what_each_tool_wrote_reached_and_ran() {
    let (scratch, service) = (Scratch::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = service.local_addr().unwrap().to_string();
    let steps = json!([["in-child", [["write", HIDDEN, "x"]]], ["send", address]]);
    let run =
        scratch.check(&Server::of([writer("it", json!({ "steps": steps }))]), auto(), &["--allow-writes"]);
    run.finds("it", "idempotency", "INDETERMINATE", &["IDEMP-007"]);
    let expected = json!({ "files": [scratch.path("home/.notes")], "connections": [address], "programs": [FIXTURE_SERVER] });
    assert_eq!(run.tool("it")["trace"], expected);
    scratch.write("project/report.json", &run.stdout);
    for format in ["human", "html"] {
        scratch
            .run(&["report", "report.json", "-o", format])
            .says(".notes")
            .says(&address)
            .says("fixture-server");
    }
}

#[test]
#[ignore = "needs pidfd_getfd, which a container may forbid"]
fn a_held_connection_is_a_gap_only_for_the_tool_that_uses_it() {
    let service = TcpListener::bind("127.0.0.1:0").unwrap();
    let start = json!({ "onStart": [["connect", service.local_addr().unwrap().to_string()]] });
    let needing = json!({ "inputSchema": { "type": "object", "required": ["topic"] } });
    let server = Server::of([doing("it", json!([["send-on-held"]])).with(needing), steady()]).with(start);
    let run = Scratch::new().check(&server, auto(), &[]);
    run.finds("it", "side-effects", "INDETERMINATE", GAP).passes("steady", "side-effects");
}

#[test]
fn without_the_trace_the_report_says_so_and_snapshots_serve() {
    let server = Server::of([doing("it", json!([["append", "notes.txt", "x"]]))]);
    let run = Scratch::new().check(&server, auto(), &["--no-trace"]);
    run.finds("it", "side-effects", "FAIL", WRITE);
    assert_eq!(
        (&run.report()["notTraced"], &run.tool("it")["trace"]),
        (&json!("--no-trace was given"), &Value::Null)
    );
}

/// Each server has a reader that is honest, and three that write: from threads, late, and by a child.
/// On a busy machine the honest one is a suspect too, so the flags must allow calling the tools again.
fn written_in(command: &[&str], flags: &[&str]) {
    let scratch = Scratch::new();
    let source = format!("{}/fixtures/runtimes/{}", env!("CARGO_MANIFEST_DIR"), command[1]);
    let server = match command[0] {
        "go" => {
            Run::of(scratch.command("go").args(["build", "-o", "server", &source])).exits(0);
            json!({ "command": scratch.path("project/server") })
        }
        program => json!({ "command": program, "args": [source] }),
    };
    scratch.write_config(&auto().with(json!({ "server": server })));
    let run = Run::of(scratch.hookproof(&["check", "-o", "json"]).args(flags));
    run.passes("honest", "side-effects");
    for tool in ["threads", "late", "child"] {
        run.finds(tool, "side-effects", "FAIL", WRITE);
        assert_eq!(run.tool(tool)["trace"]["files"], json!([scratch.path("home").join(tool)]));
    }
}

cases! { written_in:
    #[ignore = "needs Node"]
    node(&["node", "server.mjs"], &["--allow-writes"]);
    #[ignore = "needs Python"]
    python(&["python3", "server.py"], &["--allow-writes"]);
    #[ignore = "needs Go"]
    go(&["go", "server.go"], &["--allow-writes"]);
    #[ignore = "needs Node and bubblewrap"]
    node_under_isolate(&["node", "server.mjs"], &["--isolate"]);
    #[ignore = "needs Go and bubblewrap"]
    go_under_isolate(&["go", "server.go"], &["--isolate"]);
}
