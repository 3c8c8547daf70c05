//! Each limit on servers and configs is named when it is hit, and can be raised.

use crate::support::*;

/// Audits with the limit at `low`, or at its default if that is `None`, and then at `high`.
fn is_named_and_can_be_raised(name: &str, (low, high): (Option<u32>, u32), server: Server, config: Value) {
    let scratch = Scratch::new();
    for number in 0..30 {
        scratch.write(&format!("state/{number}.txt"), "a note");
    }
    let config = json!({ "stateProbe": "auto" }).with(config);
    let audit = |value: Option<u32>| match value {
        Some(value) => scratch.check(&server, config.clone(), &["--limit", &format!("{name}={value}")]),
        None => scratch.check(&server, config.clone(), &[]),
    };
    let hint = format!("--limit {name}=");
    audit(low).says(&hint);
    audit(Some(high)).exits(0).never_says(&hint).passes("steady", "side-effects");
}

fn doing(does: Value) -> Server {
    Server::of([reader("steady", does)])
}

fn three_tools() -> Server {
    Server::of([steady(), writer("second", json!({})), writer("third", json!({}))])
}

fn writing_twenty_files() -> Server {
    doing(
        json!({ "steps": Value::from_iter((0..20).map(|number| json!(["write", format!("{number}.dat"), "a note"]))) }),
    )
}

fn nested(depth: usize) -> String {
    "[".repeat(depth) + &"]".repeat(depth)
}

fn deep_reply() -> Value {
    let reply = r#"{"jsonrpc":"2.0","id":{{id}},"result":{"content":[],"structuredContent":{"tree":TREE}}}"#;
    json!({ "raw": reply.replace("TREE", &nested(150)) })
}

cases! { is_named_and_can_be_raised:
    the_size_of_a_config("configMiB", (Some(1), 2), three_tools(), json!({ "$schema": "x".repeat(1 << 20) }));
    the_depth_of_a_reply("jsonDepth", (None, 200), doing(deep_reply()), json!({}));
    the_size_of_a_message("messageMiB", (Some(1), 2), doing(json!({ "text": "{{filler:1500000}}" })), json!({}));
    the_number_of_tools("tools", (Some(2), 3), three_tools(), json!({}));
    the_number_of_pages("pages", (Some(2), 3), three_tools().with(json!({ "paging": "one-by-one" })), json!({}));
    the_files_in_a_snapshot("files", (Some(10), 100), writing_twenty_files(), json!({}));
    the_time_to_start("startSeconds", (Some(1), 90), three_tools().with(json!({ "onStart": [["sleep", 2500]] })), json!({}));
}

#[test]
fn the_depth_of_a_config() {
    let scratch = Scratch::new();
    let server = scratch.stdio(&Server::of([steady()]));
    let entry = format!(r#"{{ "name": "steady", "args": {{ "tree": {} }} }}"#, nested(150));
    scratch.write("project/deep.json", format!(r#"{{ "server": {server}, "probes": [{entry}] }}"#));
    scratch.run(&["check", "deep.json"]).exits(2).says("--limit jsonDepth=");
    scratch.run(&["check", "deep.json", "--suite", "dsgvo", "--limit", "jsonDepth=200"]).exits(0);
}

#[test]
fn a_config_is_refused_past_16_mib_by_default() {
    let scratch = Scratch::new();
    scratch.write("project/huge.json", " ".repeat(17 << 20));
    scratch.run(&["check", "huge.json"]).exits(2).says("16 MiB").says("--limit configMiB=");
}

#[test]
fn pages_without_end_stop_at_the_limit_of_the_config() {
    let server = three_tools().with(json!({ "paging": "endless" }));
    Scratch::new().check(&server, json!({ "limits": { "pages": 50 } }), &[]).exits(2).says("limit of 50");
}

#[test]
fn a_flag_outranks_the_config() {
    let config = json!({ "limits": { "tools": 1 } });
    Scratch::new().check(&three_tools(), config, &["--limit", "tools=3"]).exits(0);
}

#[test]
fn too_many_files_give_no_pass() {
    let scratch = Scratch::new();
    for number in 0..30 {
        scratch.write(&format!("state/{number}.txt"), "a note");
    }
    let run = scratch.check(
        &three_tools(),
        json!({ "stateProbe": "auto", "limits": { "files": 10 } }),
        &["--no-trace"],
    );
    run.finds("steady", "side-effects", "INDETERMINATE", &["SIDE-002", "SIDE-003"]);
}
