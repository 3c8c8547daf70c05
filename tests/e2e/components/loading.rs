//! Which files are taken as components, and which are refused.

use super::*;

#[test]
fn a_pin_lets_only_that_file_run() {
    let scratch = Scratch::new();
    let probe = |pin: &str| json!({ "config": told("nothing", ""), "sha256": pin });
    watch(&scratch, json!({}), probe(PROBE_SHA256), &[]).passes("it", "side-effects");
    watch(&scratch, json!({}), probe(SUITE_SHA256), &[]).exits(2).says(PROBE_SHA256).says(SUITE_SHA256);
    judge(&scratch, json!({ "sha256": PROBE_SHA256 }), &[]).exits(2).says(PROBE_SHA256).says(SUITE_SHA256);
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
    snapshot(&scratch, &text(altered(&scratch, PROBE, old, new)), json!({}), &[]).exits(2).says(cause);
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
