//! Each check that needs only the files, on a faulty entry and on its clean twin.

use std::sync::Arc;

use hookproof_model::Context;
use hookproof_testing::Silent;
use serde_json::json;

use super::*;
use crate::Router;

/// The codes of the first hook, and the texts that `--fix` would write.
fn checked(event: &str, groups: Value) -> (String, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    let servers = json!({ "mcpServers": { "notes": { "command": "notes" }, "far": { "type": "http", "url": "https://notes.test/mcp" } } });
    std::fs::create_dir(folder.path().join(".claude")).unwrap();
    std::fs::write(folder.path().join(".mcp.json"), servers.to_string()).unwrap();
    std::fs::write(
        folder.path().join(".claude/settings.json"),
        json!({ "hooks": { event: groups } }).to_string(),
    )
    .unwrap();
    let context = Context { limits: Default::default(), console: Arc::new(Silent::default()) };
    let router = Router::read(folder.path(), None, &context).unwrap();
    let flags = router.wiring(0, &Learned::default(), true).flags();
    let codes = Finding::codes(flags.iter().map(|flag| &flag.finding)).join(" ");
    (codes, flags.into_iter().flat_map(|flag| flag.fixes).map(|fix| fix.text).collect())
}

#[test]
fn each_fault_gets_its_code_and_its_fix() {
    let sound = json!({ "type": "mcp_tool", "server": "notes", "tool": "gate", "input": { "line": "${tool_input.command}" } });
    for (matcher, keys, code, fix) in [
        ("Bash", json!({}), "", None),
        ("Bash", json!({ "server": "Notes" }), "WIRE-001", Some("notes")),
        ("Bash", json!({ "tool": "mcp__notes__gate" }), "WIRE-003", Some("gate")),
        ("Bash", json!({ "input": { "line": "${tool_input.comand}" } }), "WIRE-005", None),
        ("Bash", json!({ "if": "Bash(" }), "WIRE-006", None),
        ("Bash|write", json!({}), "WIRE-007", Some("Bash|Write")),
        ("Bash", json!({ "input": [] }), "WIRE-008", None),
        ("Bash", json!({ "timout": 5 }), "WIRE-009", None),
        ("Bash", json!({ "server": "far" }), "WIRE-011", None),
        ("Bash", json!({ "timeout": 5000 }), "WIRE-014", None),
        ("Bash", json!({ "input": {} }), "WIRE-015", None),
    ] {
        let mut entry = sound.clone();
        entry.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
        let found = checked("PreToolUse", json!([{ "matcher": matcher, "hooks": [entry] }]));
        assert_eq!(found, (code.into(), Vec::from_iter(fix.map(String::from))), "{keys}");
    }
}

#[test]
fn an_async_copy_under_a_regex_switches_a_guard_off() {
    let with_a_copy_on = |matcher: &str| {
        let (guard, copy) = (
            json!({ "type": "command", "command": "true" }),
            json!({ "type": "command", "command": "true", "async": true }),
        );
        checked(
            "PreToolUse",
            json!([{ "matcher": "Bash|Write", "hooks": [guard] }, { "matcher": matcher, "hooks": [copy] }]),
        )
        .0
    };
    assert_eq!([".*", "Ba.*", "Ed.*"].map(with_a_copy_on), ["WIRE-006", "WIRE-007", ""]);
}

#[test]
fn an_if_on_edit_does_not_cover_write() {
    let codes = |matcher: &str, rules: &[&str]| {
        let entries = rules.iter().map(|rule| json!({ "type": "command", "command": "true", "if": rule }));
        checked("PostToolUse", json!([{ "matcher": matcher, "hooks": Vec::from_iter(entries) }])).0
    };
    assert_eq!(codes("Write", &["Edit(*.ts)"]), "WIRE-006");
    assert_eq!(codes("Write|Edit", &["Edit(*.ts)"]), "WIRE-007");
    assert_eq!(codes("Write|Edit", &["Edit(*.ts)", "Write(*.ts)"]), "");
    assert_eq!(codes("Edit", &["Edit(*.ts)"]), "");
    assert_eq!(codes("*", &["Edit(*.ts)"]), "");
    assert_eq!(codes("^(Write|Edit)$", &["Edit(*.ts)"]), "WIRE-007");
    assert_eq!(codes("Write|Edit", &["Edit(*.ts)", "Write(*.{ts,js})"]), "WIRE-007");
    assert_eq!(codes("Write|Edit", &["Edit(*.ts), Write(*.ts)"]), "WIRE-006");
}

#[test]
fn another_hooks_rule_on_write_covers_only_the_same_files() {
    let beside = |command: &str, rule: &str| {
        let guard = json!({ "type": "command", "command": "true", "if": "Edit(.env)" });
        let other = json!({ "type": "command", "command": command, "if": rule });
        checked("PreToolUse", json!([{ "matcher": "Write|Edit", "hooks": [guard, other] }])).0
    };
    assert_eq!(
        [beside("ls", "Write(*.md)"), beside("ls", "Write(.env)"), beside("true", "")],
        ["WIRE-007", "", ""]
    );
}
