//! `plugin DIR` writes out hookproof's own plugin.

use crate::support::*;

#[test]
fn it_writes_a_mod_that_names_this_binary() {
    let scratch = Scratch::new();
    scratch.run(&["plugin", "out"]).exits(0).says("--plugin-dir out");
    for file in ["README.md", "hooks/hooks.json", "hooks/register.ts", "hooks/specs.ts"] {
        assert_ne!(scratch.read(&format!("project/out/{file}")), "", "{file}");
    }
    let manifest: Value =
        serde_json::from_str(&scratch.read("project/out/.claude-plugin/plugin.json")).unwrap();
    let binary = manifest["userConfig"]["binary"]["default"].as_str().unwrap();
    Run::of(scratch.command(binary).arg("--version")).says(manifest["version"].as_str().unwrap());

    let scan = scratch.run(&["inspect", "out", "-o", "json"]);
    assert_eq!(scan.report()["badges"], json!(["runs-commands", "adds-tools"]), "{scan}");
}

#[test]
fn it_replaces_no_file() {
    let scratch = Scratch::new();
    scratch.write("project/out/hooks/specs.ts", "mine");
    scratch.run(&["plugin", "out"]).exits(2);
    assert_eq!(scratch.read("project/out/hooks/specs.ts"), "mine");
    assert!(!scratch.path("project/out/README.md").exists());
}
