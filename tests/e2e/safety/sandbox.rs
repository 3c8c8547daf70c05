//! With the default sandbox.

use std::net::TcpListener;
use std::os::unix::net::UnixListener;

use super::*;

fn by_default(scratch: &Scratch, args: &[&str]) -> Run {
    Run::of(scratch.hookproof(args).args(["-o", "json"]).env_remove("HOOKPROOF_SANDBOX"))
}

fn listener() -> (TcpListener, Value) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let step = json!(["connect", listener.local_addr().unwrap().to_string()]);
    (listener, step)
}

#[test]
fn without_bubblewrap_auto_says_so_and_overlay_is_an_error() {
    let scratch = Scratch::new();
    scratch.configure(&Server::of([steady()]), json!({}));
    let with = |kind| {
        Run::of(scratch.hookproof(&["check", "--suite=latency", kind]).env("PATH", scratch.path("tmp")))
    };
    with("--sandbox=auto").exits(0).says("No sandbox:").says("needs bubblewrap");
    with("--sandbox=overlay").exits(2).says("install bubblewrap");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_lying_reader_gets_all_of_its_calls_and_costs_nothing() {
    let scratch = Scratch::new();
    scratch.write("state/notes.txt", "real\n");
    scratch.configure(&Server::of([liar("peek")]), json!({ "stateProbe": "auto" }));
    let run = by_default(&scratch, &["check"]);
    run.finds("peek", "side-effects", "FAIL", &["SIDE-001"]).passes("peek", "latency");
    assert_eq!(
        (scratch.read("state/notes.txt").as_str(), &run.report()["reallyChanged"]),
        ("real\n", &Value::Null)
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_reader_reaches_the_hosts_sockets() {
    // A socket's path must be short.
    let scratch = Scratch::inside("/tmp".as_ref());
    let ((tcp, connect), unix) =
        (listener(), UnixListener::bind(scratch.path("state/service.sock")).unwrap());
    unix.set_nonblocking(true).unwrap();
    let tool = reader("ask", json!({ "steps": [connect, ["connect-unix", "service.sock"]] }));
    scratch.configure(&Server::of([tool]), json!({}));
    by_default(&scratch, &["check"]).passes("ask", "latency");
    assert!(tcp.accept().is_ok() && unix.accept().is_ok());
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_rotated_token_is_kept_and_not_shown() {
    let scratch = Scratch::new();
    let file = scratch.write("home/.notes/credentials.json", r#"{"refresh_token": "first-Zk3mP9qL"}"#);
    let steps =
        json!([["write", file, r#"{"refresh_token": "later-Yw7nB2xR"}"#], ["append", "seen.txt", "x"]]);
    scratch
        .configure(&Server::of([reader("ask", json!({ "steps": steps }))]), json!({ "stateProbe": "auto" }));
    by_default(&scratch, &["check", "--isolate"]);
    assert!(scratch.read("home/.notes/credentials.json").contains("first-"));

    let run = by_default(&scratch, &["check"]);
    assert_eq!(run.never_says("Zk3mP9qL").never_says("Yw7nB2xR").report()["keptCredentials"], json!([file]));
    assert!(
        scratch.read("home/.notes/credentials.json").contains("later-")
            && !scratch.path("state/seen.txt").exists()
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn only_a_hooks_read_only_tool_has_the_network_and_only_after_a_yes() {
    let scratch = Scratch::new();
    let [(for_reading, read), (for_writing, write)] = [listener(), listener()];
    let tools = [reader("look", json!({ "steps": [read] })), writer("jot", json!({ "steps": [write] }))];
    scratch.write("project/.mcp.json", servers(&scratch, &Server::of(tools)));
    let hooks = json!([entry("look"), entry("jot"), command("echo x >> ran.txt")]);
    scratch.write(SETTINGS, json!({ "hooks": { "Stop": [{ "hooks": hooks }] } }).to_string());
    one_case(&scratch, "Stop", json!({}), "none");

    by_default(&scratch, &["test"]).exits(3);
    assert!(for_reading.accept().is_err());
    by_default(&scratch, &["test", "--yes"]);
    assert!(for_reading.accept().is_ok() && for_reading.accept().is_err());
    let run = by_default(&scratch, &["hooks", "--yes"]);
    assert!(for_reading.accept().is_ok() && for_writing.accept().is_err());
    assert!(run.report()["hooks"][2]["toolReport"]["calls"].as_u64() >= Some(6), "{run}");
    assert!(!scratch.path("project/ran.txt").exists());
}

#[test]
#[ignore = "needs bubblewrap"]
fn what_a_start_downloads_serves_the_start_with_no_network() {
    let scratch = Scratch::new();
    let (_registry, connect) = listener();
    let words = scratch.command_line(&Server::of([writer("jot", json!({}))]));
    let fetch = format!(
        "exec 3<>/dev/tcp/{} && mkdir ~/.npm && : > ~/.npm/package",
        connect[1].as_str().unwrap().replace(':', "/")
    );
    let script = format!(r#"[ -e ~/.npm/package ] || {{ {fetch}; }} || exit 1; exec "$@""#);
    let args = [vec!["-c".into(), script, "npx".into()], words].concat();
    let server = json!({ "command": "bash", "args": args });
    scratch.write("project/.mcp.json", json!({ "mcpServers": { "fixture": server } }).to_string());
    scratch.write(SETTINGS, on("Stop", entry("jot")).to_string());
    by_default(&scratch, &["hooks", "--yes", "--suite=latency"]).exits(0);
    assert!(!scratch.path("home/.npm").exists());
}

/// The hook does `leave` on the prompt `first`, and blocks a later one if `find` holds.
fn no_later_case_finds_it(leave: &str, find: &str) {
    let scratch = Scratch::new();
    scratch.write("project/kept.txt", "x");
    let line =
        format!("if grep -q first; then {leave}; elif {find}; then echo found >&2; exit 2; fi; exit 0");
    scratch.write(SETTINGS, on("UserPromptSubmit", command(&line)).to_string());
    let prompts = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth"];
    let cases = json!({ "cases": [{ "prompt": prompts, "expect": "none" }] });
    scratch.write("project/.claude/hooks.test.yaml", cases.to_string());
    by_default(&scratch, &["test"]).exits(0);
}

cases! { no_later_case_finds_it:
    #[ignore = "needs bubblewrap"]
    a_new_file("touch left.txt", "[ -e left.txt ]");
    #[ignore = "needs bubblewrap"]
    a_new_folder("mkdir /tmp/left", "[ -e /tmp/left ]");
    #[ignore = "needs bubblewrap"]
    a_removed_file("rm kept.txt", "[ ! -e kept.txt ]");
    #[ignore = "needs bubblewrap"]
    a_changed_mode("chmod +x kept.txt", "[ -x kept.txt ]");
    #[ignore = "needs bubblewrap"]
    a_changed_time("touch -d 2001-01-01 kept.txt", "find kept.txt -mtime +9 | grep -q .");
    #[ignore = "needs bubblewrap"]
    a_file_in_shared_memory("touch /dev/shm/left", "[ -e /dev/shm/left ]");
    #[ignore = "needs bubblewrap"]
    a_process("(exec sleep 9 <&- >&- 2>&- &)", "grep -qsx sleep /proc/[0-9]*/comm");
}
