//! The `http` grant.

use super::*;

/// A server, and its origin. It answers `GET /memory`.
fn site(scratch: &Scratch, keys: Value) -> (Listening, String) {
    let listening = scratch.listen(&Server::of([]).with(keys));
    let origin = listening.url.trim_end_matches("/mcp").to_owned();
    (listening, origin)
}

#[test]
fn an_origin_is_reached_only_by_grant() {
    let scratch = Scratch::new();
    let (_site, origin) = site(&scratch, json!({ "log": true, "token": "sesame" }));
    let (_other, other_port) = site(&scratch, json!({}));
    let config = told("http", format!("{origin}/memory")).with(json!({ "token": "sesame" }));
    for grant in [&[][..], &["--http", &other_port]] {
        snapshot(&scratch, PROBE, config.clone(), grant)
            .exits(2)
            .says(&format!("add \"{origin}\" to `grants.http`"));
    }
    assert!(scratch.logged("http").is_empty());
    snapshot(&scratch, PROBE, config, &["--http", &origin]).exits(0).says("200 []");
}

#[test]
fn a_redirect_needs_a_grant_of_its_own_and_drops_the_headers() {
    let scratch = Scratch::new();
    let (_last, last) = site(&scratch, json!({ "log": true }));
    let (_first, first) = site(&scratch, json!({ "redirect": format!("{last}/memory") }));
    let config = told("http", format!("{first}/mcp")).with(json!({ "token": "sesame" }));

    let refused = snapshot(&scratch, PROBE, config.clone(), &["--http", &first]);
    refused.exits(2).says(&format!("add \"{last}\" to `grants.http`"));
    assert!(scratch.logged("http").is_empty());
    snapshot(&scratch, PROBE, config, &["--http", &first, "--http", &last]).exits(0).says("200 []");
    assert_eq!(scratch.logged("http")[0]["headers"]["authorization"], Value::Null);
}
