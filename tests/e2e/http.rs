//! Servers behind a URL: transports, tokens, failures, redirects, proxies and private authorities.

use std::collections::HashSet;
use std::process::Command;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use crate::protocol::{good_and_bad, tells_good_from_bad};
use crate::support::*;

const TOKEN: &str = "made-up-token-51c7";

fn check(scratch: &Scratch, url: &str) -> Command {
    scratch.hookproof(&["check", "-o", "json", "--suite", "idempotency,latency", "--url", url])
}

fn check_with_token(scratch: &Scratch, url: &str) -> Run {
    Run::of(check(scratch, url).args(["-H", &format!("Authorization: Bearer {TOKEN}")]))
}

/// With no probe, so that the server's log holds the measured calls alone.
fn check_by_config(scratch: &Scratch, server: Value) -> Run {
    scratch.write_config(&json!({ "server": server, "stateProbe": "none" }));
    scratch.run(&["check", "-o", "json"])
}

fn is_audited_over_http(manners: Value) {
    let scratch = Scratch::new();
    let server = scratch.listen(&good_and_bad().with(manners));
    tells_good_from_bad(&Run::of(&mut check(&scratch, &server.url)));
}

cases! { is_audited_over_http:
    replies_as_json(json!({}));
    replies_as_event_streams(json!({ "streams": true, "sessions": true }));
    the_newest_revision(json!({ "revision": "2026-07-28" }));
    the_old_sse_transport_is_found(json!({ "transport": "sse", "revision": "2024-11-05" }));
    a_redirect_within_the_origin(json!({ "redirect": "/mcp/" }));
}

#[test]
fn the_old_sse_transport_can_be_named() {
    let scratch = Scratch::new();
    let server = scratch.listen(&good_and_bad().with(json!({ "transport": "sse" })));
    tells_good_from_bad(&check_by_config(&scratch, json!({ "transport": "SSE", "url": server.url })));
}

#[test]
fn a_401_says_how_to_pass_a_token_and_the_token_is_never_shown() {
    let scratch = Scratch::new();
    let echo = reader("echo", json!({ "text": format!("Bearer {TOKEN} {{{{call}}}}") }));
    let server = scratch.listen(&Server::of([echo]).with(json!({ "token": TOKEN })));
    Run::of(&mut check(&scratch, &server.url)).exits(2).says("401").says("hookproof login").says("`headers`");
    check_with_token(&scratch, &server.url)
        .finds("echo", "idempotency", "FAIL", &["IDEMP-001"])
        .never_says(TOKEN);
}

fn refuses_the_handshake(status: u16) {
    let scratch = Scratch::new();
    let server = scratch.listen(&Server::of([steady()]).with(json!({ "status": status })));
    Run::of(&mut check(&scratch, &server.url)).exits(2).says(&format!("HTTP {status}"));
}

cases! { refuses_the_handshake:
    a_404_at_the_start(404);
    a_429_at_the_start(429);
    a_503_at_the_start(503);
}

fn audit_beside_a_steady_tool(does: Value) -> (Scratch, Run) {
    let scratch = Scratch::new();
    let server = Server::of([reader("odd", does), steady()]).with(json!({ "sessions": true })).logged();
    let server = scratch.listen(&server);
    let run = check_by_config(&scratch, json!({ "url": server.url }));
    (scratch, run)
}

fn costs_one_tool_and_is_not_resent(http: Value, cause: &str) {
    let (scratch, run) = audit_beside_a_steady_tool(json!({ "http": http }));
    run.finds("odd", "idempotency", "INDETERMINATE", &["CALL-002"])
        .says(cause)
        .passes("steady", "idempotency");
    assert_eq!(run.tool("odd")["calls"], scratch.calls("odd").len());
}

cases! { costs_one_tool_and_is_not_resent:
    a_429(json!({ "status": 429, "headers": { "Retry-After": "0" } }), "HTTP 429");
    a_500(json!({ "status": 500 }), "HTTP 500");
    a_502(json!({ "status": 502 }), "HTTP 502");
    a_dropped_stream(json!("drop"), "connection broke");
}

#[test]
fn an_expired_session_is_renewed_and_the_call_not_resent() {
    let (scratch, run) =
        audit_beside_a_steady_tool(json!({ "when": [{ "call": 3, "http": { "status": 404 } }] }));
    run.says("session expired").passes("steady", "idempotency");
    assert_eq!(run.tool("odd")["calls"], scratch.calls("odd").len());
    assert_eq!(distinct_among_calls(&scratch, "/headers/mcp-session-id"), 2);
}

fn distinct_among_calls(scratch: &Scratch, pointer: &str) -> usize {
    let calls =
        scratch.logged("http").into_iter().filter(|request| request["body"]["method"] == "tools/call");
    calls.map(|request| request.pointer(pointer).unwrap().to_string()).collect::<HashSet<_>>().len()
}

#[test]
fn connections_are_kept() {
    let (scratch, run) = audit_beside_a_steady_tool(json!({}));
    run.exits(0);
    // The client's request for a stream of notifications may take one connection for a while.
    assert!(distinct_among_calls(&scratch, "/connection") <= 3, "{:?}", scratch.logged("http"));
}

#[test]
fn no_header_follows_a_redirect_to_another_origin() {
    let scratch = Scratch::new();
    let other = scratch.listen(&good_and_bad().logged());
    let first = scratch.listen(&Server::of([]).with(json!({ "token": TOKEN, "redirect": other.url })));
    tells_good_from_bad(&check_with_token(&scratch, &first.url));
    assert!(!scratch.read("server-log.jsonl").contains(TOKEN));
}

#[test]
fn a_redirect_loop_ends() {
    let scratch = Scratch::new();
    let server = scratch.listen(&Server::of([]).with(json!({ "redirect": "/mcp" })));
    Run::of(&mut check(&scratch, &server.url)).exits(2).says("redirects");
}

#[test]
fn a_proxy_is_used_unless_the_host_is_exempt() {
    let scratch = Scratch::new();
    let direct = scratch.listen(&Server::of([reader("direct", json!({}))]));
    // This proxy answers by itself, so the list of tools tells which way a request went.
    let proxy = scratch.listen(&Server::of([reader("proxied", json!({}))]).logged());
    let mut command = check(&scratch, &direct.url);
    command.env("HTTP_PROXY", proxy.url.trim_end_matches("/mcp"));

    assert_eq!(Run::of(&mut command).tool_names(), ["proxied"]);
    assert_eq!(scratch.logged("http")[0]["target"], direct.url);
    assert_eq!(Run::of(command.env("NO_PROXY", "127.0.0.1")).tool_names(), ["direct"]);
}

#[test]
fn a_private_authority_is_trusted_once_it_is_named() {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "Fixture authority");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let certificate =
        CertificateParams::new(["127.0.0.1".into()]).unwrap().signed_by(&key, &authority).unwrap();

    let scratch = Scratch::new();
    let tls = json!({ "certificate": certificate.pem(), "key": key.serialize_pem() });
    let server = scratch.listen(&good_and_bad().with(json!({ "tls": tls })));
    Run::of(&mut check(&scratch, &server.url)).exits(2).says("NODE_EXTRA_CA_CERTS");

    let file = scratch.write("authority.pem", authority.pem());
    for variable in ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"] {
        tells_good_from_bad(&Run::of(check(&scratch, &server.url).env(variable, &file)));
    }
}
