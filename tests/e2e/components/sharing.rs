//! Declared grants, `add` and `update`.

use std::io::Write;
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use super::*;

const CONFIG: &str = "project/hook-conformance.config.json";

fn wanting(variables: &[&str]) -> Value {
    json!({ "env": { "why": "for its token", "items": variables } })
}

/// Serves the bytes, or a 404 while there are none.
fn publish(bytes: Vec<u8>) -> (String, Arc<Mutex<Vec<u8>>>) {
    let (listener, served) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(Mutex::new(bytes)));
    let published = (format!("http://{}/rules.wasm", listener.local_addr().unwrap()), served.clone());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten().filter(|stream| read_request(stream).is_ok()) {
            let body = served.lock().unwrap();
            let head = format!(
                "HTTP/1.1 {} X\r\nconnection: close\r\n\r\n",
                if body.is_empty() { 404 } else { 200 }
            );
            let _ = stream.write_all(&[head.as_bytes(), &body].concat());
        }
    });
    published
}

pub fn with_cache(scratch: &Scratch, cache: &str, args: &[&str]) -> Run {
    Run::of(scratch.hookproof(args).env("HOOKPROOF_CACHE_DIR", scratch.path(cache)))
}

pub fn project() -> Scratch {
    let scratch = Scratch::new();
    scratch.configure(&Server::of([steady()]), json!({ "suites": ["latency"] }));
    scratch
}

fn config(scratch: &Scratch) -> Value {
    serde_json::from_str(&scratch.read(CONFIG)).unwrap()
}

#[test]
fn a_declaration_takes_the_place_of_the_imports_and_bounds_the_grants() {
    let scratch = Scratch::new();
    let probe = text(scratch.write("probe.wasm", declaring(PROBE, wanting(&["SAMPLE"]))));
    assert_eq!(scratch.run(&["inspect", &probe, "-o", "json"]).report()["badges"], json!(["reads-env"]));
    scratch.run(&["inspect", &probe]).says("wants env SAMPLE: for its token");
    snapshot(&scratch, &probe, told("env", "SAMPLE"), &["--env", "SAMPLE"]).exits(0);
    for flags in [["--env", "HOME"], ["--read", "."]] {
        snapshot(&scratch, &probe, told("env", "HOME"), &flags).exits(2).says("which it does not declare");
    }
}

#[test]
fn a_frozen_declaration_is_read_whole() {
    let (scratch, grants) =
        (Scratch::new(), serde_json::from_str::<Value>(&frozen_text("grants.json")).unwrap());
    let probe = text(scratch.write("probe.wasm", declaring(PROBE, grants.clone())));
    assert_eq!(scratch.run(&["inspect", &probe, "-o", "json"]).report()["declaration"], grants);
}

#[test]
fn probe_grants_no_origin_when_asked_for_a_path() {
    snapshot(&Scratch::new(), PROBE, json!({}), &["--http", "https://a.invalid/public"])
        .exits(2)
        .says("a whole origin");
}

#[test]
fn add_refuses_a_suite_that_no_audit_would_load() {
    let scratch = project();
    let before = config(&scratch);
    let suite = altered(&scratch, SUITE, "PUPPET-001", "CALL-00099");
    scratch.run(&["add", suite.to_str().unwrap(), "-y"]).exits(2).says("would pass for a built-in code");
    assert_eq!(config(&scratch), before);
}

#[test]
fn add_asks_first_and_what_it_pins_works_offline_and_cannot_be_swapped() {
    let (scratch, (url, served)) = (project(), publish(declaring(SUITE, wanting(&["SAMPLE"]))));
    let before = scratch.read(CONFIG);
    with_cache(&scratch, "cache", &["add", &url]).exits(2).says("wants env SAMPLE").says("--yes");
    assert_eq!(scratch.read(CONFIG), before);
    with_cache(&scratch, "cache", &["add", &url, "--yes"]).exits(0);
    assert_eq!(config(&scratch)["components"][0]["grants"], json!({ "env": ["SAMPLE"] }));
    with_cache(&scratch, "cache", &["add", &url, "--yes"]).exits(2).says("already");

    served.lock().unwrap().clear();
    with_cache(&scratch, "cache", &["check", "-o", "json"]).passes("steady", SUITE_NAME);
    with_cache(&scratch, "empty", &["check"]).exits(2).says("cannot fetch").says("404");
    *served.lock().unwrap() = fs::read(SUITE).unwrap();
    with_cache(&scratch, "empty", &["check"])
        .exits(2)
        .says("not the component that is pinned")
        .says("hookproof update");
}

#[test]
fn update_shows_what_it_now_wants_before_it_pins_that() {
    let (scratch, (url, served)) =
        (project(), publish(declaring(SUITE, wanting(&["OLD", "KEPT", "DECLINED"]))));
    with_cache(&scratch, "cache", &["add", &url, "--yes", "--env", "OLD", "--env", "KEPT"]).exits(0);
    scratch.write("baseline.json", with_cache(&scratch, "cache", &["check", "-o", "json"]).stdout);
    with_cache(&scratch, "cache", &["update"]).exits(0).says("is current");

    *served.lock().unwrap() = declaring(SUITE, wanting(&["KEPT", "DECLINED", "NEW"]));
    let before = scratch.read(CONFIG);
    with_cache(&scratch, "cache", &["update"])
        .exits(2)
        .says("now wants env NEW")
        .says("no longer wants env OLD");
    assert_eq!(scratch.read(CONFIG), before);
    with_cache(&scratch, "cache", &["update", "--yes"]).exits(0);
    assert_eq!(config(&scratch)["components"][0]["grants"], json!({ "env": ["KEPT", "NEW"] }));
    let run = with_cache(&scratch, "cache", &["check", "--baseline", "../baseline.json"]);
    run.exits(0).says("Changed component: puppet-show (sha256").says("now granted env NEW");
}

#[test]
fn update_grants_nothing_when_it_cannot_tell_what_is_new() {
    let (scratch, (url, served)) = (project(), publish(declaring(SUITE, wanting(&["KEPT", "DECLINED"]))));
    with_cache(&scratch, "cache", &["add", &url, "--yes", "--env", "KEPT"])
        .exits(0)
        .says("It gets env KEPT.");
    *served.lock().unwrap() = declaring(SUITE, wanting(&["DECLINED", "KEPT"]));
    with_cache(&scratch, "empty", &["update", "--yes"]).exits(0).says("still not granted env DECLINED");
    assert_eq!(config(&scratch)["components"][0]["grants"], json!({ "env": ["KEPT"] }));
}

#[test]
fn a_probe_is_added_beside_auto_with_paths_that_fit_any_checkout() {
    let scratch = Scratch::new();
    scratch.write("project/tools/probe.wasm", declaring(PROBE, json!({ "read": { "why": "its store" } })));
    with_cache(&scratch, "cache", &["add", "./tools/probe.wasm", "-y", "--read", "data", "--with", "[1]"])
        .exits(0);
    let mut probes = config(&scratch)["stateProbe"].take();
    probes[1].as_object_mut().unwrap().remove("sha256").unwrap();
    assert_eq!(
        probes,
        json!(["auto", { "component": "tools/probe.wasm", "grants": { "read": ["data"] }, "config": [1] }])
    );
}

#[test]
fn nothing_from_the_network_runs_without_a_pin() {
    judge(&Scratch::new(), json!({ "suite": "https://a.invalid/rules.wasm" }), &[])
        .exits(2)
        .says("needs a `sha256`");
    Scratch::new().run(&["add", "http://a.invalid/rules.wasm", "--yes"]).exits(2).says("is not https");
}
