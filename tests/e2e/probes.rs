//! State probes that the user writes: a tool, a resource, the built-in ones, and lists of them.

use crate::support::*;

/// Three tools claim to be read-only and write, each to another kind of store. The last four are probes.
fn server() -> Server {
    let taking = |name: &str, step: Value| reader(name, json!({ "steps": [step] }));
    Server::of([
        steady(),
        taking("to_file", json!(["append", "notes.txt", "milk\n"])),
        taking("to_table", json!(["sql", "../home/notes.db", "INSERT INTO notes VALUES ('milk')"])),
        taking("to_memory", json!(["remember", "milk"])),
        reader("list", json!({ "json": { "notes": "{{memory}}" } })),
        reader("noisy_list", json!({ "json": { "served": "{{call}}", "notes": "{{memory}}" } })),
        reader("clock", json!({ "json": { "now": "{{now}}" } })),
        reader("broken", json!({ "error": { "code": -32603, "message": "no database" } })),
    ])
    .with(json!({
        "resources": { "memo://notes": "{{memory}}" },
        "onStart": [["sql-and-hold", "../home/notes.db", "PRAGMA journal_mode = WAL; CREATE TABLE notes (text)"]],
    }))
}

const WRITERS: [&str; 3] = ["to_file", "to_table", "to_memory"];

/// Asserts that a probe sees the writes of these tools, and of no other.
fn sees(probe: fn(&Scratch, &str) -> Value, seen: &[&str]) {
    let scratch = Scratch::new();
    let server = scratch.listen(&server());
    scratch.write_config(&json!({
        "server": { "url": server.url },
        "toolFilter": WRITERS,
        "stateProbe": probe(&scratch, &server.url),
    }));
    let run = scratch.run(&["check", "-o", "json", "--suite", "side-effects"]);
    for tool in WRITERS {
        match seen.contains(&tool) {
            true => run.finds(tool, "side-effects", "FAIL", &["SIDE-001"]),
            false => run.passes(tool, "side-effects"),
        };
    }
}

fn files(scratch: &Scratch, ignore: &[&str]) -> Value {
    scratch.write("state/other.txt", "");
    json!({ "builtin": "files", "config": { "paths": [scratch.path("state")], "ignore": ignore } })
}

fn sqlite() -> Value {
    json!({ "builtin": "sqlite", "config": { "path": "../home/notes.db" } })
}

fn http(url: &str) -> Value {
    json!({ "builtin": "http", "config": { "url": url.replace("/mcp", "/memory") } })
}

cases! { sees:
    a_tool(|_, _| json!({ "tool": "list" }), &["to_memory"]);
    a_tool_whose_noise_is_masked_by_field(|_, _| json!({ "tool": "noisy_list" }), &["to_memory"]);
    a_resource(|_, _| json!({ "resource": "memo://notes" }), &["to_memory"]);
    the_files_probe(|scratch, _| files(scratch, &[]), &["to_file"]);
    the_files_probe_with_an_ignored_file(|scratch, _| files(scratch, &["notes.txt"]), &[]);
    the_sqlite_probe(|_, _| sqlite(), &["to_table"]);
    the_http_probe(|_, url| http(url), &["to_memory"]);
    a_list_of_probes(|scratch, url| json!([files(scratch, &[]), sqlite(), http(url)]), &WRITERS);
}

fn gives_no_pass(probe: Value) {
    let run = Scratch::new().check(&server(), json!({ "stateProbe": probe }), &["--tool", "steady"]);
    run.finds("steady", "side-effects", "INDETERMINATE", &["SIDE-003"]);
}

cases! { gives_no_pass:
    a_probe_that_is_all_noise(json!({ "tool": "clock" }));
    a_probe_that_fails(json!({ "tool": "broken" }));
    one_failing_probe_in_a_list(json!([{ "tool": "list" }, { "tool": "broken" }]));
}

#[test]
fn a_probe_that_failed_is_not_run_again() {
    let scratch = Scratch::new();
    scratch.check(&server().logged(), json!({ "stateProbe": { "tool": "broken" } }), &["--tool", "steady"]);
    assert_eq!(scratch.calls("broken").len(), 1);
}

#[test]
fn a_tools_own_probe_replaces_the_common_one() {
    let config = json!({
        "toolFilter": ["steady", "to_memory"],
        "probes": [{ "name": "to_memory", "stateProbe": { "tool": "list", "args": {} } }],
    });
    let run = Scratch::new().check(&server(), config, &[]);
    run.finds("to_memory", "side-effects", "FAIL", &["SIDE-001"]);
    run.finds("steady", "side-effects", "INDETERMINATE", &["SIDE-002"]);
}

#[test]
fn the_http_probe_sends_its_headers_and_never_shows_them() {
    let (scratch, token) = (Scratch::new(), "made-up-token-90ab");
    let store = scratch.listen(&Server::of([]).with(json!({ "token": token })));
    let audit = |probe: Value| scratch.check(&Server::of([steady()]), json!({ "stateProbe": probe }), &[]);
    let mut probe = http(&store.url);
    audit(probe.clone()).finds("steady", "side-effects", "INDETERMINATE", &["SIDE-003"]).says("401");
    probe["config"]["headers"] = json!({ "Authorization": format!("Bearer {token}") });
    audit(probe).passes("steady", "side-effects").never_says(token);
}
