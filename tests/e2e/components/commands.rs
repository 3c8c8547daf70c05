//! The commands for authors: `inspect`, `probe`, `explain` and `new`.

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
    for file in
        [source, "build.sh", "README.md", ".gitignore", "grants.json", "test/run.sh", "wit/worlds.wit"]
    {
        assert!(!scratch.read(&format!("project/kit/{file}")).is_empty(), "no {file}");
    }
    assert_eq!(scratch.path("project/kit/wit/guest/Cargo.toml").exists(), language == "rust");
}

cases! { starter:
    new_probe_in_python("probe", "python", "app.py");
    new_probe_in_javascript("probe", "javascript", "index.js");
    new_probe_in_typescript("probe", "typescript", "index.ts");
    new_suite_in_typescript("suite", "typescript", "index.ts");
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
        .says("rust, python, javascript and typescript");
}
