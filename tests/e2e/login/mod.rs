//! `login` and `logout`, and what an audit does with the tokens. `tests/conformance` covers the protocol.

mod issuer;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use issuer::Issuer;
use url::Url;

use crate::support::*;

/// Plays the browser. Returns the first line of the answer.
fn come_back(address: &Url, parameters: &[(&str, &str)]) -> String {
    let redirect = Url::parse_with_params(&parameter(address, "redirect_uri"), parameters).unwrap();
    let mut stream = TcpStream::connect(("127.0.0.1", redirect.port().unwrap())).unwrap();
    write!(stream, "GET {}?{} HTTP/1.1\r\n\r\n", redirect.path(), redirect.query().unwrap()).unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    answer.lines().next().unwrap().into()
}

fn parameter(url: &Url, name: &str) -> String {
    url.query_pairs().find(|(key, _)| key == name).unwrap().1.into()
}

fn start_login(scratch: &Scratch, server: &str) -> (Running, Url) {
    let mut login = Running::start(&mut scratch.hookproof(&["login", server]));
    let mut lines = BufReader::new(login.0.stdout.as_mut().unwrap()).lines();
    let address = lines.find_map(|line| Url::parse(&line.unwrap()).ok()).expect("it prints an address");
    (login, address)
}

fn consent(address: &Url, more: &[(&str, &str)]) -> String {
    let (state, code) = (parameter(address, "state"), format!("code for {}", parameter(address, "scope")));
    come_back(address, &[&[("state", &*state), ("code", &*code)], more].concat())
}

fn sign_in(scratch: &Scratch, server: &str) {
    let (login, address) = start_login(scratch, server);
    consent(&address, &[]);
    login.finish().exits(0).says("Signed in").never_says("made-up");
}

fn start_audit(scratch: &Scratch, url: &str) -> Running {
    Running::start(&mut scratch.hookproof(&["check", "-o", "json", "--suite", "idempotency", "--url", url]))
}

#[track_caller]
fn gets_in(audit: Running) {
    audit.finish().finds("echo", "idempotency", "FAIL", &["IDEMP-001"]).never_says("made-up");
}

#[test]
fn an_audit_gets_in_between_login_and_logout() {
    let (scratch, issuer) = (Scratch::new(), Issuer::start());
    let refused = || start_audit(&scratch, &issuer.url).finish();
    refused().exits(2).says("401").says("invalid_token").says(&format!("hookproof login {}", issuer.url));
    scratch.write(
        "project/.mcp.json",
        json!({ "mcpServers": { "notes": { "type": "http", "url": issuer.url } } }).to_string(),
    );
    sign_in(&scratch, "notes");
    gets_in(start_audit(&scratch, &issuer.url));
    scratch.run(&["logout", &issuer.url]).exits(0).says("Forgot");
    refused().exits(2).says("401");
}

#[cfg(target_os = "linux")]
#[test]
fn only_the_user_can_read_the_tokens_and_frozen_ones_still_serve() {
    use std::os::unix::fs::PermissionsExt;
    let (scratch, issuer) = (Scratch::new(), Issuer::start());
    sign_in(&scratch, &issuer.url);
    let folder = scratch.path("home/.local/share/hookproof/tokens");
    let mut files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let file = files.find(|path| path.extension().unwrap() == "json").unwrap();
    assert_eq!(
        [&folder, &file].map(|path| path.metadata().unwrap().permissions().mode() & 0o777),
        [0o700, 0o600]
    );
    std::fs::write(file, frozen_text("tokens.json")).unwrap();
    gets_in(start_audit(&scratch, &issuer.url));
}

#[test]
fn audits_that_refresh_at_once_use_the_refresh_token_once() {
    let (scratch, issuer) = (Scratch::new(), Issuer::start());
    sign_in(&scratch, &issuer.url);
    issuer.state.lock().unwrap().has_expired = true;
    Vec::from_iter((0..4).map(|_| start_audit(&scratch, &issuer.url))).into_iter().for_each(gets_in);
    let state = issuer.state.lock().unwrap();
    assert_eq!(state.requests.iter().filter(|(path, _)| path == "/token").count(), 2);
}

#[test]
fn a_token_goes_to_no_other_resource_of_the_host() {
    let (scratch, issuer) = (Scratch::new(), Issuer::start());
    sign_in(&scratch, &issuer.url);
    start_audit(&scratch, &format!("{}/other", issuer.origin)).finish().exits(2).says("401");
    assert!(issuer.state.lock().unwrap().requests.iter().all(|(_, sent)| !sent.contains("access")));
}

#[test]
fn the_next_login_asks_for_the_scope_that_an_audit_lacked() {
    let (scratch, issuer) = (Scratch::new(), Issuer::start());
    issuer.state.lock().unwrap().needed_scope = "notes:call".into();
    sign_in(&scratch, &issuer.url);
    start_audit(&scratch, &issuer.url)
        .finish()
        .exits(3)
        .says("it needs the scope `notes:call`")
        .says("hookproof login");
    sign_in(&scratch, &issuer.url);
    gets_in(start_audit(&scratch, &issuer.url));
}

#[test]
fn a_code_with_another_state_or_issuer_is_never_used() {
    let (scratch, issuer) = (Scratch::new(), Issuer::start());
    let (login, address) = start_login(&scratch, &issuer.url);
    assert!(come_back(&address, &[("state", "guessed"), ("code", "x")]).contains("400"));
    assert!(consent(&address, &[("iss", "https://other.invalid")]).contains("200"));
    login.finish().exits(2).says("the sign-in failed");
    assert_eq!(issuer.state.lock().unwrap().generation, 0);
}

#[test]
fn a_server_that_asks_for_no_sign_in_gets_none() {
    let scratch = Scratch::new();
    scratch
        .run(&["login", &scratch.listen(&Server::of([steady()])).url])
        .exits(2)
        .says("asks for no sign-in");
}

#[test]
fn a_refusal_after_two_calls_leaves_no_verdict() {
    let scratch = Scratch::new();
    let refusals = Value::from_iter((3..=6).map(|call| json!({ "call": call, "http": { "status": 401 } })));
    let server = scratch.listen(&Server::of([reader("it", json!({ "when": refusals }))]));
    scratch.write_config(&json!({ "server": { "url": server.url }, "stateProbe": "none" }));
    scratch
        .run(&["check", "-o", "json"])
        .finds("it", "determinism", "INDETERMINATE", &["CALL-002"])
        .says("hookproof login");
}

#[test]
fn a_case_whose_hook_is_refused_is_undecided() {
    let (scratch, issuer) = (Scratch::new(), Issuer::start());
    issuer.state.lock().unwrap().needed_scope = "notes:call".into();
    sign_in(&scratch, &issuer.url);
    let hooks = json!({ "hooks": { "Stop": [{ "hooks": [{ "type": "mcp_tool", "server": "notes", "tool": "echo" }] }] } });
    scratch.write("project/.claude/settings.json", hooks.to_string());
    scratch.write(
        "project/.mcp.json",
        json!({ "mcpServers": { "notes": { "type": "http", "url": issuer.url } } }).to_string(),
    );
    scratch.write(
        "project/.claude/hooks.test.yaml",
        "cases: [{ name: a, event: Stop, expect: { decision: none } }]",
    );
    scratch.run(&["test", "--allow-writes"]).says("INDETERMINATE TEST-003").says("notes:call");
}
