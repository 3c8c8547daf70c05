//! The sandbox of copies: what a hook can and cannot reach from it.

use std::net::UdpSocket;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;

use super::*;

const COPY: [&str; 2] = ["--sandbox", "copy"];

fn on_stop(line: &str) -> Scratch {
    let scratch = Scratch::new();
    // Else each sandbox would copy the repository around the build folder.
    Run::of(scratch.command("git").args(["init", "--quiet"])).exits(0);
    scratch.write_json(SETTINGS, &on("Stop", command(line)));
    scratch
}

fn try_stop(scratch: &Scratch) -> Run {
    scratch.run(&[&["try", "--event", "Stop", "-o", "json"], &COPY[..]].concat())
}

#[test]
fn a_write_to_the_project_is_seen_and_thrown_away() {
    let scratch = on_stop(r#"echo more >> "$CLAUDE_PROJECT_DIR/notes.md""#);
    scratch.write("project/notes.md", "first\n");
    scratch.audit(&[&COPY[..], &["--no-trace"]].concat()).judges("WARN", &["IDEMP-004", "HYG-001"]);
    assert_eq!(scratch.read("project/notes.md"), "first\n");
}

#[test]
fn real_files_can_be_read_and_not_changed() {
    let scratch = on_stop(
        "for file in ~/notes.txt node_modules/a.txt ../state/notes.txt; do (echo x >> $file); done 2>/dev/null; cat ~/notes.txt >&2; exit 2",
    );
    let real = ["home/notes.txt", "project/node_modules/a.txt", "state/notes.txt"];
    real.iter().for_each(|file| _ = scratch.write(file, "real words\n"));
    try_stop(&scratch).says("real words");
    assert_eq!(real.map(|file| scratch.read(file)), ["real words\n"; 3]);
}

#[test]
fn the_mode_of_a_real_file_stays() {
    let scratch = on_stop("chmod 777 ~/notes.txt; true");
    let file = scratch.write("home/notes.txt", "");
    try_stop(&scratch).says("Stop");
    assert_ne!(file.metadata().unwrap().permissions().mode() & 0o777, 0o777);
}

#[test]
fn datagrams_and_unix_sockets_are_refused() {
    let (datagrams, folder) = (UdpSocket::bind("127.0.0.1:0").unwrap(), tempfile::tempdir().unwrap());
    let (path, port) = (folder.path().join("s"), datagrams.local_addr().unwrap().port());
    let unix = UnixListener::bind(&path).unwrap();
    let python =
        |code: String| format!("python3 -c 'from socket import *; {code}' 2>/dev/null || echo refused >&2");
    let tries = [
        format!(r#"socket(type=SOCK_DGRAM).sendto(b"x", ("127.0.0.1", {port}))"#),
        format!("socket(AF_UNIX).connect({path:?})"),
    ];
    try_stop(&on_stop(&format!("{}; exit 2", tries.map(python).join("; ")))).says(r"refused\nrefused");
    datagrams.set_nonblocking(true).and(unix.set_nonblocking(true)).unwrap();
    assert!(datagrams.recv(&mut [0]).is_err() && unix.accept().is_err());
}

#[test]
fn a_case_can_give_a_file_at_home_and_the_real_one_stays() {
    let scratch = on_stop("grep -q given ~/.rules/list && { echo no >&2; exit 2; }; true");
    scratch.write("home/.rules/list", "real");
    let case =
        json!({ "event": "Stop", "given": { "files": { "~/.rules/list": "given" } }, "expect": "block" });
    scratch.write_json("project/.claude/hooks.test.yaml", &json!({ "cases": [case] }));
    scratch.run(&[&["test"], &COPY[..]].concat()).exits(0);
    assert_eq!(scratch.read("home/.rules/list"), "real");
}
