//! What a person reads for each finding code. `fixtures/findings` holds an example that provokes each.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use regex::Regex;

use crate::support::*;

/// What differs from run to run, and what stands for it.
const REDACTIONS: [(&str, &str); 4] = [
    (r"\d{4}-\d\d-\d\dT[\d:.]+Z?", "[date]"),
    (r"\b\d[\d,]*(\.\d+)? m?s\b", "[time]"),
    (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "[id]"),
    (r"127\.0\.0\.1:\d+", "127.0.0.1:[port]"),
];

/// By their codes. An example has `args`, and may have `files`, a `server`, a `config` for it and more patterns to `redact`.
fn examples() -> BTreeMap<String, Value> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/findings");
    let read = |entry: std::io::Result<std::fs::DirEntry>| {
        let text = std::fs::read_to_string(entry.unwrap().path()).unwrap();
        serde_saphyr::from_str::<BTreeMap<String, Value>>(&text).unwrap()
    };
    folder.read_dir().unwrap().flat_map(read).collect()
}

fn texts(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().map(|text| text.as_str().unwrap()).collect()
}

/// `$ROOT` in a file stands for the scratch folder. A server is the project's `fixture`, and the one that `check` audits.
fn lay_out(example: &Value, scratch: &Scratch) {
    if example["server"].is_object() {
        let server = scratch.stdio(&Server::of([]).with(example["server"].clone()));
        let entry = json!({ "command": server["command"], "args": server["args"] });
        scratch.write("project/.mcp.json", json!({ "mcpServers": { "fixture": entry } }).to_string());
        let config = example.get("config").cloned().unwrap_or(json!({}));
        scratch.write_config(&json!({ "server": server }).with(config));
    }
    for (name, content) in example["files"].as_object().into_iter().flatten() {
        let text = content.as_str().map_or_else(|| format!("{content:#}"), String::from);
        let path = scratch
            .write(&format!("project/{name}"), text.replace("$ROOT", scratch.root().to_str().unwrap()));
        if text.starts_with("#!") {
            std::fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
        }
    }
}

/// The part of the report that is about this code, up to the next blank line.
fn shown(code: &str, example: &Value) -> String {
    let scratch = Scratch::new();
    lay_out(example, &scratch);
    let run = Run::of(scratch.hookproof(&texts(&example["args"])).env_remove("HOOKPROOF_SANDBOX"));
    let part = run.stdout.split("\n\n").find(|part| part.contains(&format!(" {code}")));
    let part = part.unwrap_or_else(|| panic!("no {code}{run}"));
    redacted(part, &texts(&example["redact"]), scratch.root())
}

/// With each indented line joined to the one before, but for the items of a list and the lines of an excerpt.
fn unwrapped(text: &str) -> String {
    let stands_alone = Regex::new(r"^ {0,3}\S|^ *(-|\d* *\|)").unwrap();
    let piece = |line: &str| {
        if stands_alone.is_match(line) { format!("\n{line}") } else { format!(" {}", line.trim()) }
    };
    String::from_iter(text.lines().map(piece)).trim_start().into()
}

fn redacted(text: &str, own: &[&str], root: &Path) -> String {
    let replace = |text: String, (pattern, with): (&str, &str)| {
        Regex::new(pattern).unwrap().replace_all(&text, with).into()
    };
    let unwrapped = unwrapped(text);
    let redactions = REDACTIONS.into_iter().chain(own.iter().map(|pattern| (*pattern, "[varies]")));
    let redacted = redactions.fold(unwrapped.replace(root.to_str().unwrap(), "$ROOT"), replace);
    // Where lines break depends on the length of what varies.
    if redacted == unwrapped { text.into() } else { redacted }
}

#[test]
fn each_code_has_an_example() {
    let manual = Scratch::new().run(&["explain"]).stdout;
    let codes = BTreeSet::from_iter(manual.lines().filter_map(|line| line.strip_prefix("### ")));
    assert_eq!(codes, examples().keys().map(String::as_str).collect());
}

/// `HOOKPROOF_CODES=WIRE` picks the codes that start so.
#[test]
#[ignore = "needs bubblewrap"]
fn each_reads_as_it_did() {
    let start = std::env::var("HOOKPROOF_CODES").unwrap_or_default();
    for (code, example) in examples().iter().filter(|(code, _)| code.starts_with(&start)) {
        insta::with_settings!({ snapshot_path => "snapshots/findings", prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(code.as_str(), shown(code, example));
        });
    }
}
