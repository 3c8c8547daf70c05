//! The user's own components: grants, limits, pins, the cache, and the commands for their authors.
//!
//! The components are the frozen ones of `tests/fixtures/components`.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::*;

const PROBE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/components/probe.wasm");
const SUITE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/components/suite.wasm");
const WASI_PROBE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/components/wasi-probe.wasm");
const PROBE_SHA256: &str = "5c5dff4cce0c1003e19e53fa3660372c9419aa8e7a2b94d6b9f4f06f399aed0a";
const SUITE_SHA256: &str = "66005a3d8e9a9119d1fd426e3991ec9d1f160254ee0d369f6c8fb662c5c49a91";
const SUITE_NAME: &str = "puppet-show";

fn told(action: &str, operand: impl Into<Value>) -> Value {
    json!({ "do": action, "with": operand.into() })
}

fn text(path: impl AsRef<Path>) -> String {
    path.as_ref().to_str().unwrap().into()
}

/// `hookproof probe`, with `SAMPLE` in its environment.
fn picture(scratch: &Scratch, component: &str, config: Value, flags: &[&str]) -> Run {
    let mut command = scratch.hookproof(&["probe", component, "-o", "json", "--config", &config.to_string()]);
    Run::of(command.args(flags).env("SAMPLE", "hunter2-hunter2"))
}

/// Audits the tool `it`, with the probe as the only witness of its state.
fn watch(scratch: &Scratch, does: Value, probe: Value, flags: &[&str]) -> Run {
    let server = Server::of([reader("it", does), reader("recall", json!({ "json": "{{memory}}" }))]);
    let server = server.with(json!({ "resources": { "memo://all": "{{memory}}" } }));
    let config = json!({ "stateProbe": json!({ "component": PROBE }).with(probe), "toolFilter": ["it"] });
    scratch.check(&server, config, &[&["--suite", "side-effects,latency"], flags].concat())
}

/// Audits `steady` with latency and the suite.
fn judge(scratch: &Scratch, suite: Value, flags: &[&str]) -> Run {
    let config = json!({ "suites": ["latency"], "components": [json!({ "suite": SUITE }).with(suite)] });
    scratch.check(&Server::of([steady()]).logged(), config, flags)
}

/// A copy of a component in which some bytes are replaced by as many others.
fn altered(scratch: &Scratch, component: &str, old: &str, new: &str) -> PathBuf {
    let mut bytes = fs::read(component).unwrap();
    let starts: Vec<usize> = (0..bytes.len()).filter(|at| bytes[*at..].starts_with(old.as_bytes())).collect();
    assert!(!starts.is_empty(), "{component} does not hold {old}");
    starts.into_iter().for_each(|at| bytes[at..at + old.len()].copy_from_slice(new.as_bytes()));
    scratch.write("project/altered.wasm", bytes)
}

/// Asserts that a component's failure is reported with its cause, and costs only its own verdict.
#[track_caller]
fn fails_alone(run: &Run, tool: &str, suite: &str, code: &str, cause: &str) {
    run.exits(0).finds(tool, suite, "INDETERMINATE", &[code]).passes(tool, "latency");
    let evidence = run.evidence(tool, code).to_string();
    assert!(evidence.contains(cause), "expected `{cause}` in {evidence}");
}

mod read {
    use super::*;

    fn planted_write(action: &str, path: &str, step: Value, place: &str) {
        let scratch = Scratch::new();
        scratch.write("state/note.txt", "milk");
        let database = rusqlite::Connection::open(scratch.path("state/notes.db")).unwrap();
        database.execute_batch("create table notes (text); insert into notes values ('milk')").unwrap();
        let probe = json!({ "config": told(action, text(scratch.path(path))) });
        let writes = json!({ "steps": [step] });

        let granted = probe.clone().with(json!({ "grants": { "read": ["../state"] } }));
        watch(&scratch, json!({}), granted.clone(), &[]).passes("it", "side-effects");
        let run = watch(&scratch, writes.clone(), granted, &[]);
        run.exits(1).finds("it", "side-effects", "FAIL", &["SIDE-001"]);
        assert!(run.evidence("it", "SIDE-001").to_string().contains(place), "{run}");
        fails_alone(&watch(&scratch, writes, probe, &[]), "it", "side-effects", "SIDE-003", "grants.read");
    }

    cases! { planted_write:
        a_file_is_read_only_by_grant("read", "state/note.txt", json!(["append", "note.txt", "!"]), "milk!");
        a_folder_is_walked_only_by_grant("walk", "state", json!(["write", "new.txt", "eggs"]), "new.txt");
        a_database_is_read_only_by_grant(
            "sqlite", "state/notes.db", json!(["sql", "notes.db", "insert into notes values ('eggs')"]), "eggs");
    }

    /// Has both probes read one path, with `state` granted.
    fn reading(scratch: &Scratch, path: &str) -> [Run; 2] {
        let (path, grant) = (text(scratch.path(path)), ["--read", &text(scratch.path("state"))]);
        [(PROBE, told("read", &*path)), (WASI_PROBE, json!(format!("read {path}")))]
            .map(|(component, config)| picture(scratch, component, config, &grant))
    }

    #[cfg(unix)]
    fn path_is_open(path: &str, is_open: bool) {
        let scratch = Scratch::new();
        for file in ["state/note.txt", "home/note.txt", "state-two/note.txt"] {
            scratch.write(file, "the content");
        }
        let links = [("inside", "note.txt".into()), ("up", "../home".into()), ("out", scratch.path("home"))];
        for (name, target) in links {
            std::os::unix::fs::symlink::<PathBuf, _>(target, scratch.path("state").join(name)).unwrap();
        }
        for run in reading(&scratch, path) {
            match is_open {
                true => run.exits(0).says("the content"),
                false => run.exits(2).says("grants.read").never_says("the content"),
            };
        }
    }

    #[cfg(unix)]
    cases! { path_is_open:
        a_file_inside("state/note.txt", true);
        a_link_that_stays_inside("state/inside", true);
        not_another_folder("home/note.txt", false);
        not_a_folder_whose_name_starts_alike("state-two/note.txt", false);
        not_by_dots("state/../home/note.txt", false);
        not_by_a_relative_link("state/up/note.txt", false);
        not_by_an_absolute_link("state/out/note.txt", false);
    }

    #[test]
    fn wasi_has_no_files_without_a_grant() {
        let scratch = Scratch::new();
        let config = json!(format!("read {}", text(scratch.write("project/note.txt", "the content"))));
        picture(&scratch, WASI_PROBE, config, &[]).exits(2).says("grants.read").never_says("the content");
    }

    #[test]
    fn the_grant_allows_no_write() {
        let scratch = Scratch::new();
        scratch.write("state/note.txt", "milk");
        for (action, file) in [("write", "note.txt"), ("write", "new.txt"), ("remove", "note.txt")] {
            let config = json!(format!("{action} {}", text(scratch.path("state").join(file))));
            let grant = ["--read", &text(scratch.path("state"))];
            picture(&scratch, WASI_PROBE, config, &grant).exits(2).says("cannot write");
        }
        assert_eq!(scratch.read("state/note.txt"), "milk");
        assert!(!scratch.path("state/new.txt").exists());
    }
}

mod http {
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
            picture(&scratch, PROBE, config.clone(), grant)
                .exits(2)
                .says(&format!("add \"{origin}\" to `grants.http`"));
        }
        assert!(scratch.logged("http").is_empty());
        picture(&scratch, PROBE, config, &["--http", &origin]).exits(0).says("200 []");
    }

    #[test]
    fn a_redirect_needs_a_grant_of_its_own_and_drops_the_headers() {
        let scratch = Scratch::new();
        let (_last, last) = site(&scratch, json!({ "log": true }));
        let (_first, first) = site(&scratch, json!({ "redirect": format!("{last}/memory") }));
        let config = told("http", format!("{first}/mcp")).with(json!({ "token": "sesame" }));

        let refused = picture(&scratch, PROBE, config.clone(), &["--http", &first]);
        refused.exits(2).says(&format!("add \"{last}\" to `grants.http`"));
        assert!(scratch.logged("http").is_empty());
        picture(&scratch, PROBE, config, &["--http", &first, "--http", &last]).exits(0).says("200 []");
        assert_eq!(scratch.logged("http")[0]["headers"]["authorization"], Value::Null);
    }
}

mod env {
    use super::*;

    #[test]
    fn a_variable_is_read_only_by_grant_and_never_shown() {
        let scratch = Scratch::new();
        let read = |grant| picture(&scratch, PROBE, told("env", "SAMPLE"), &["--env", grant]);
        read("HOME").exits(2).says("add \"SAMPLE\" to `grants.env`");
        read("SAMPLE").exits(0).says("${SAMPLE}").never_says("hunter2");
    }

    #[test]
    fn wasi_holds_only_the_granted_variables() {
        let scratch = Scratch::new();
        let read = |grant| picture(&scratch, WASI_PROBE, json!("env SAMPLE"), &["--env", grant]);
        read("HOME").exits(0).says("unset");
        read("SAMPLE").exits(0).says("${SAMPLE}").never_says("hunter2");
    }

    #[test]
    fn a_suite_has_grants_too() {
        let (scratch, suite) = (Scratch::new(), json!({ "config": told("env", "HOME") }));
        fails_alone(&judge(&scratch, suite.clone(), &[]), "steady", SUITE_NAME, "SUITE-001", "grants.env");
        let run = judge(&scratch, suite.with(json!({ "grants": { "env": ["HOME"] } })), &[]);
        assert_eq!(run.suite("steady", SUITE_NAME)["details"]["isSet"], true);
        let mut used = run.report()["components"].as_array().unwrap().iter();
        assert_eq!(used.find(|it| it["name"] == SUITE_NAME).unwrap()["grants"], json!({ "env": ["HOME"] }));
    }
}

mod tools {
    use super::*;

    fn only_by_grant(action: &str, name: &str, verdict: &str, codes: &[&str]) {
        let scratch = Scratch::new();
        let audit = |grant: &str| {
            let probe = json!({ "config": told(action, name), "grants": { "tools": [grant] } });
            watch(&scratch, json!({ "steps": [["remember", "milk"]] }), probe, &[])
        };
        audit(name).finds("it", "side-effects", verdict, codes);
        fails_alone(&audit("another"), "it", "side-effects", "SIDE-003", "grants.tools");
    }

    cases! { only_by_grant:
        a_tool("call-tool", "recall", "FAIL", &["SIDE-001"]);
        a_resource("read-resource", "memo://all", "FAIL", &["SIDE-001"]);
        the_list_of_resources("list-resources", "resources/list", "PASS", &[]);
    }

    #[test]
    fn a_refused_call_never_reaches_the_server() {
        let scratch = Scratch::new();
        let probe = json!({ "component": PROBE, "config": told("call-tool", "wipe") });
        let server = Server::of([steady(), writer("wipe", json!({}))]).logged();
        scratch.check(&server, json!({ "stateProbe": probe }), &[]).says("grants.tools");
        assert!(scratch.calls("wipe").is_empty());
    }
}

mod probes {
    use super::*;

    fn contained(component: &str, config: Value, flags: &[&str], cause: &str) {
        let run =
            watch(&Scratch::new(), json!({}), json!({ "component": component, "config": config }), flags);
        fails_alone(&run, "it", "side-effects", "SIDE-003", cause);
    }

    cases! { contained:
        a_trap(PROBE, told("trap", ""), &[], "crashed");
        a_panic(PROBE, told("panic", "out of string"), &[], "out of string");
        a_bad_config(PROBE, told("dance", ""), &[], "no action is called dance");
        an_empty_picture_with_no_grant(PROBE, told("empty", ""), &[], "pictured nothing");
        spinning(PROBE, told("spin", ""), &["--limit", "componentSeconds=2"], "componentSeconds");
        sleeping(WASI_PROBE, json!("sleep 3600"), &["--limit", "componentSeconds=2"], "componentSeconds");
        hoarding(PROBE, told("hoard", 300), &[], "componentMemoryMiB");
        flooding(PROBE, told("flood", 65), &[], "componentOutputMiB");
    }

    fn can_be_moved(config: Value, limit: &str, too_low: u32, enough: u32) {
        let scratch = Scratch::new();
        let under =
            |value| picture(&scratch, PROBE, config.clone(), &["--limit", &format!("{limit}={value}")]);
        under(too_low).exits(2).says(limit);
        under(enough).exits(0);
    }

    cases! { can_be_moved:
        the_memory_limit(told("hoard", 16), "componentMemoryMiB", 8, 32);
        the_output_limit(told("flood", 2), "componentOutputMiB", 1, 3);
    }

    #[test]
    fn an_empty_store_is_a_picture() {
        let probe = json!({ "config": told("empty", ""), "grants": { "read": ["../state"] } });
        watch(&Scratch::new(), json!({}), probe, &[]).passes("it", "side-effects");
    }

    #[test]
    fn a_second_entry_with_the_same_key_and_value_is_a_change() {
        let scratch = Scratch::new();
        let config = told("repeat-key", text(scratch.write("state/note.txt", "x")));
        let probe = json!({ "config": config, "grants": { "read": ["../state"] } });
        let run = watch(&scratch, json!({ "steps": [["append", "note.txt", "x"]] }), probe, &[]);
        run.finds("it", "side-effects", "FAIL", &["SIDE-001"]);
    }

    fn printing(component: &str, config: Value, lines: &[&str]) {
        let run = watch(&Scratch::new(), json!({}), json!({ "component": component, "config": config }), &[]);
        run.passes("it", "side-effects");
        assert!(lines.iter().all(|line| run.stderr.contains(line)) && !run.stdout.contains("ahoy"), "{run}");
    }

    cases! { printing:
        the_log_stays_out_of_the_report(PROBE, told("print", "ahoy"), &["ahoy"]);
        wasi_streams_stay_out_of_the_report(WASI_PROBE, json!("print ahoy"), &["out ahoy", "err ahoy"]);
    }

    #[test]
    fn validation_needs_no_grant() {
        let schema = json!({ "schema": { "properties": { "count": { "type": "integer" } } } });
        let config = told("validate", json!({ "count": "three" })).with(schema);
        picture(&Scratch::new(), PROBE, config, &[]).exits(0).says("/count").says("integer");
    }
}

mod suites {
    use super::*;

    #[test]
    fn a_finding_is_reported_like_a_built_in_one() {
        let run = judge(&Scratch::new(), json!({ "config": told("find", "") }), &[]);
        run.exits(1).finds("steady", SUITE_NAME, "FAIL", &["PUPPET-001"]).says("steady is tangled");
        let evidence = run.evidence("steady", "PUPPET-001");
        assert_eq!(
            json!([evidence["pointer"], evidence["before"], evidence["after"]]),
            json!(["/knots", 0, 3])
        );
    }

    /// Latency passes with its weight of 20, and the suite fails.
    fn score(weight: Value, expected: u32) {
        let run = judge(&Scratch::new(), json!({ "config": told("find", "") }).with(weight), &[]);
        assert_eq!(run.tool("steady")["score"], expected);
    }

    cases! { score:
        the_manifest_gives_the_weight(json!({}), 25);
        the_config_replaces_the_weight(json!({ "weight": 5 }), 80);
        a_weight_of_zero_leaves_the_score_alone(json!({ "weight": 0 }), 100);
    }

    #[test]
    fn the_suite_flag_selects_it_or_leaves_it_out() {
        let scratch = Scratch::new();
        for name in [SUITE_NAME, "latency"] {
            let run = judge(&scratch, json!({}), &["--suite", name]);
            assert_eq!(
                run.passes("steady", name).tool("steady")["suiteResults"].as_array().unwrap().len(),
                1
            );
        }
    }

    #[test]
    fn it_gets_the_evidence_of_the_trial() {
        let run = judge(&Scratch::new(), json!({ "config": told("evidence", "") }), &[]);
        let expected = json!({
            "calls": 6, "reply": r#"{"content":[{"type":"text","text":"ok"}]}"#, "arguments": "{}", "p95Ms": 60_000,
            "volatile": [], "isVaried": false, "changes": 0, "event": null, "isMod": false,
        });
        assert_eq!(run.suite("steady", SUITE_NAME)["details"], expected);
    }

    fn contained(config: Value, flags: &[&str], cause: &str) {
        let run = judge(&Scratch::new(), json!({ "config": config }), flags);
        fails_alone(&run, "steady", SUITE_NAME, "SUITE-001", cause);
    }

    cases! { contained:
        a_panic(told("panic", "out of string"), &[], "out of string");
        spinning(told("spin", ""), &["--limit", "componentSeconds=2"], "componentSeconds");
        a_bad_config(told("dance", ""), &[], "no action is called dance");
        an_undeclared_code(told("undeclared", "PUPPET-002"), &[], "does not declare");
        a_built_in_code_that_it_did_not_declare(told("undeclared", "SIDE-001"), &[], "does not declare");
        details_that_are_no_object(told("details", json!([1])), &[], "not a JSON object");
        details_that_are_too_long(told("details", json!({ "text": "x".repeat(70_000) })), &[], "64 KiB");
        a_reset_without_isolation(told("reset", ""), &[], "--isolate");
    }

    fn added_calls(asked: u32, flags: &[&str], made: usize, codes: &[&str]) {
        let scratch = Scratch::new();
        let run = judge(&scratch, json!({ "config": told("call", asked) }), flags);
        match codes {
            [] => run.passes("steady", SUITE_NAME),
            codes => run.finds("steady", SUITE_NAME, "INDETERMINATE", codes).says("addedCalls"),
        };
        assert_eq!(scratch.calls("steady").iter().filter(|args| args["added"].is_number()).count(), made);
    }

    cases! { added_calls:
        calls_up_to_the_limit_are_made(50, &[], 50, &[]);
        the_call_past_the_limit_is_not(51, &[], 50, &["SUITE-001"]);
        the_limit_on_calls_can_be_raised(51, &["--limit", "addedCalls=51"], 51, &[]);
    }

    #[test]
    fn it_can_overlap_calls() {
        let run = judge(&Scratch::new(), json!({ "config": told("overlap", "") }), &[]);
        assert_eq!(run.passes("steady", SUITE_NAME).suite("steady", SUITE_NAME)["details"]["calls"], 2);
    }

    #[test]
    fn experiments_need_the_same_consent_as_the_trial() {
        let scratch = Scratch::new();
        let config = json!({ "components": [{ "suite": SUITE, "config": told("call", 1) }] });
        let run = scratch.check(&Server::of([writer("wipe", json!({}))]).logged(), config, &[]);
        run.finds("wipe", SUITE_NAME, "INDETERMINATE", &["CALL-001"]);
        assert!(scratch.calls("wipe").is_empty());
    }

    fn refused(old: &str, new: &str, cause: &str) {
        let scratch = Scratch::new();
        judge(&scratch, json!({ "suite": altered(&scratch, SUITE, old, new) }), &[]).exits(2).says(cause);
    }

    cases! { refused:
        a_built_in_name(SUITE_NAME, "idempotency", "which is a built-in name");
        a_built_in_prefix("PUPPET-001", "IDEMP-0099", "would pass for a built-in code");
        a_built_in_prefix_in_lower_case("PUPPET-001", "idemp-0099", "would pass for a built-in code");
        a_suite_for_another_wit("@0.1.0", "@0.9.0", "hookproof:audit@0.9.0, and this hookproof runs hookproof:audit@0.1");
    }

    #[test]
    fn one_suite_cannot_be_listed_twice() {
        let config = json!({ "components": [{ "suite": SUITE }, { "suite": SUITE }] });
        Scratch::new().check(&Server::of([steady()]), config, &[]).exits(2).says("share a name or a code");
    }
}

mod loading {
    use super::*;

    #[test]
    fn a_pin_lets_only_that_file_run() {
        let scratch = Scratch::new();
        let probe = |pin: &str| json!({ "config": told("nothing", ""), "sha256": pin });
        watch(&scratch, json!({}), probe(PROBE_SHA256), &[]).passes("it", "side-effects");
        watch(&scratch, json!({}), probe(SUITE_SHA256), &[]).exits(2).says(PROBE_SHA256).says(SUITE_SHA256);
        judge(&scratch, json!({ "sha256": PROBE_SHA256 }), &[])
            .exits(2)
            .says(PROBE_SHA256)
            .says(SUITE_SHA256);
        assert!(scratch.calls("steady").is_empty());
        judge(&scratch, json!({ "sha256": SUITE_SHA256 }), &[]).passes("steady", SUITE_NAME);
    }

    fn refused(bytes: &[u8], flags: &[&str], cause: &str) {
        let scratch = Scratch::new();
        scratch.write("project/odd.wasm", bytes);
        watch(&scratch, json!({}), json!({ "component": "odd.wasm" }), flags)
            .exits(2)
            .says("odd.wasm")
            .says(cause);
    }

    cases! { refused:
        text_is_no_component(b"print('hello')", &[], "not a WebAssembly component");
        a_core_module_is_no_component(b"\0asm\x01\0\0\0", &[], "core WebAssembly module");
        a_cut_file_is_no_component(&fs::read(PROBE).unwrap()[..5000], &[], "not a WebAssembly component");
        a_component_of_another_world(b"\0asm\x0d\0\x01\0", &[], "does not export hookproof:audit/snapshot");
        a_suite_is_no_probe(&fs::read(SUITE).unwrap(), &[], "is a suite, not a probe");
        a_file_over_the_limit(&vec![0; 2 << 20], &["--limit", "componentFileMiB=1"], "componentFileMiB");
    }

    fn refused_once_altered(old: &str, new: &str, cause: &str) {
        let scratch = Scratch::new();
        picture(&scratch, &text(altered(&scratch, PROBE, old, new)), json!({}), &[]).exits(2).says(cause);
    }

    cases! { refused_once_altered:
        a_probe_for_another_wit("@0.1.0", "@0.9.0", "hookproof:audit@0.9.0, and this hookproof runs hookproof:audit@0.1");
        an_import_that_is_not_offered("audit/sqlite@", "audit/oracle@", "hookproof:audit/oracle");
    }

    #[test]
    fn a_path_is_relative_to_the_config_file() {
        let scratch = Scratch::new();
        scratch.write("team/rules.wasm", fs::read(SUITE).unwrap());
        let config = json!({ "server": scratch.stdio(&Server::of([steady()])), "components": [{ "suite": "rules.wasm" }] });
        scratch.write("team/config.json", config.to_string());
        scratch.run(&["check", "../team/config.json", "-o", "json"]).passes("steady", SUITE_NAME);
    }
}

mod cache {
    use super::*;

    fn start(scratch: &Scratch, component: &str, config: Value) -> Running {
        let mut command = scratch.hookproof(&["probe", component, "--config", &config.to_string()]);
        Running::start(command.env("HOOKPROOF_CACHE_DIR", scratch.path("cache")))
    }

    #[track_caller]
    fn probe_works(scratch: &Scratch) {
        start(scratch, PROBE, told("nothing", "")).finish().exits(0).says("seen = still");
    }

    fn only_entry(scratch: &Scratch) -> PathBuf {
        let mut entries: Vec<_> =
            fs::read_dir(scratch.path("cache")).unwrap().map(|it| it.unwrap().path()).collect();
        assert_eq!(entries.len(), 1, "{entries:?}");
        entries.remove(0)
    }

    #[test]
    fn an_entry_is_used_again() {
        let scratch = Scratch::new();
        probe_works(&scratch);
        let long_ago = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_600_000_000);
        fs::File::options().write(true).open(only_entry(&scratch)).unwrap().set_modified(long_ago).unwrap();
        probe_works(&scratch);
        assert_eq!(fs::metadata(only_entry(&scratch)).unwrap().modified().unwrap(), long_ago);
    }

    fn is_a_miss(damage: fn(&mut Vec<u8>)) {
        let scratch = Scratch::new();
        probe_works(&scratch);
        let entry = only_entry(&scratch);
        let mut bytes = fs::read(&entry).unwrap();
        damage(&mut bytes);
        fs::write(&entry, &bytes).unwrap();
        probe_works(&scratch);
        assert!(fs::read(&entry).unwrap() != bytes, "the entry was not replaced");
    }

    cases! { is_a_miss:
        an_empty_entry(Vec::clear);
        a_cut_entry(|bytes| bytes.truncate(4096));
        an_entry_with_a_flipped_byte(|bytes| bytes[20_000] ^= 0xff);
    }

    #[test]
    fn the_entry_of_another_component_is_a_miss() {
        let (scratch, other) = (Scratch::new(), Scratch::new());
        probe_works(&scratch);
        start(&other, WASI_PROBE, json!("env SAMPLE")).finish().exits(0);
        fs::copy(only_entry(&other), only_entry(&scratch)).unwrap();
        probe_works(&scratch);
    }

    #[test]
    fn several_runs_fill_one_cache_at_once() {
        let scratch = Scratch::new();
        let runs = [(); 4].map(|()| start(&scratch, PROBE, told("nothing", "")));
        for run in runs {
            run.finish().exits(0).says("seen = still");
        }
        only_entry(&scratch);
    }

    #[test]
    fn a_cache_that_cannot_be_written_costs_only_time() {
        let scratch = Scratch::new();
        scratch.write("cache", "a file in place of the folder");
        probe_works(&scratch);
    }
}

mod commands {
    use super::*;

    fn inspect(component: &str, kind: &str, badges: &[&str]) {
        let run = Scratch::new().run(&["inspect", component, "-o", "json"]);
        let facts = run.exits(0).report();
        assert_eq!(
            json!([facts["kind"], facts["wit"], facts["badges"]]),
            json!([kind, "hookproof:audit@0.1.0", badges])
        );
    }

    cases! { inspect:
        badges_of_host_imports(PROBE, "probe", &["calls-tools", "network", "reads-env", "reads-files"]);
        badges_of_wasi(WASI_PROBE, "probe", &["reads-env", "reads-files"]);
        badges_of_a_suite(SUITE, "suite", &["calls-tools", "reads-env"]);
    }

    #[test]
    fn inspect_shows_the_hash_and_the_manifest() {
        let run = Scratch::new().run(&["inspect", SUITE]);
        run.exits(0).says(SUITE_SHA256).says("puppet-show, weight 60").says("calls, state, experiments");
        run.says("PUPPET-001 FAIL: The strings are tangled");
    }

    #[test]
    fn probe_refuses_a_config_that_is_not_json() {
        Scratch::new().run(&["probe", PROBE, "--config", "{do"]).exits(2).says("--config is not JSON");
    }

    #[test]
    fn explain_knows_the_codes_of_the_configured_suites() {
        let scratch = Scratch::new();
        scratch.run(&["explain", "PUPPET-001"]).exits(2);
        scratch.configure(&Server::of([]), json!({ "components": [{ "suite": SUITE }] }));
        scratch
            .run(&["explain", "PUPPET-001"])
            .exits(0)
            .says("A tangled puppet cannot dance.")
            .says("Untangle them.");
    }

    /// `.ci/starters` builds them.
    fn starter(kind: &str, language: &str, source: &str) {
        let scratch = Scratch::new();
        scratch.run(&["new", kind, "--lang", language, "kit"]).exits(0).says("build.sh");
        for file in [source, "build.sh", "README.md", ".gitignore", "wit/worlds.wit"] {
            assert!(!scratch.read(&format!("project/kit/{file}")).is_empty(), "no {file}");
        }
        assert_eq!(scratch.path("project/kit/wit/guest/Cargo.toml").exists(), language == "rust");
    }

    cases! { starter:
        new_probe_in_python("probe", "python", "app.py");
        new_probe_in_javascript("probe", "javascript", "index.js");
        new_probe_in_c("probe", "c", "probe.c");
        new_probe_in_go("probe", "go", "export_hookproof_audit_snapshot/probe.go");
        new_probe_in_rust("probe", "rust", "src/lib.rs");
        new_suite_in_python("suite", "python", "app.py");
        new_suite_in_javascript("suite", "javascript", "index.js");
        new_suite_in_rust("suite", "rust", "src/lib.rs");
    }

    #[test]
    fn new_replaces_no_file() {
        let scratch = Scratch::new();
        scratch.write("project/kit/README.md", "mine");
        scratch.run(&["new", "probe", "--lang", "python", "kit"]).exits(2).says("exists already");
        assert_eq!(scratch.read("project/kit/README.md"), "mine");
        assert!(!scratch.path("project/kit/build.sh").exists());
    }

    #[test]
    fn new_names_the_languages_of_suites() {
        Scratch::new()
            .run(&["new", "suite", "--lang", "go", "kit"])
            .exits(2)
            .says("rust, python and javascript");
    }
}
