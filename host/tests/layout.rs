//! Keeps the repository true to itself: imports run one way, and generated pages are current.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

/// A module may import only from the rows below its own.
const ROWS: [&[&str]; 7] = [
    &["cli"],
    &["report", "hooks"],
    &["audit"],
    &["target", "component"],
    &["state", "config"],
    &["claude"],
    &["model"],
];

#[test]
fn imports_run_one_way() -> Result<()> {
    for (row, modules) in ROWS.iter().enumerate() {
        for module in *modules {
            for file in walkdir::WalkDir::new(Path::new("src").join(module)) {
                let path = file?.into_path();
                let text = if path.is_file() { std::fs::read_to_string(&path)? } else { continue };
                let roots: Vec<&str> = text.split("crate::").skip(1).flat_map(first_steps).collect();
                let forbidden: Vec<_> = ROWS[..=row]
                    .concat()
                    .into_iter()
                    .filter(|other| other != module && roots.contains(other))
                    .collect();
                assert!(forbidden.is_empty(), "{} imports {forbidden:?}", path.display());
            }
        }
    }
    Ok(())
}

/// `a::b` gives `a`, and `{a, b::c}` gives both.
fn first_steps(path: &str) -> Vec<&str> {
    let items = path
        .strip_prefix('{')
        .map_or(vec![path], |group| group.split('}').next().unwrap_or_default().split(", ").collect());
    items
        .into_iter()
        .filter_map(|item| item.split(|character: char| !character.is_alphanumeric()).next())
        .collect()
}

#[test]
fn generated_pages_are_current() -> Result<()> {
    for (page, command) in [
        ("findings.md", "explain"),
        ("config.schema.json", "schema config"),
        ("report.schema.json", "schema report"),
    ] {
        let mut hookproof = Command::new(env!("CARGO_BIN_EXE_hookproof"));
        let fresh = hookproof
            .args(command.split(' '))
            .env("HOOKPROOF_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("component-cache"))
            .output()?
            .stdout;
        assert!(
            std::fs::read(Path::new("../docs").join(page))? == fresh,
            "run `hookproof {command} > docs/{page}`"
        );
    }
    Ok(())
}
