//! What is generated and committed is current.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use sha2::{Digest, Sha256};

#[test]
fn the_embedded_components_were_built_from_these_sources() -> Result<()> {
    let list = std::fs::read_to_string("crates/component/embedded/sources.sha256")?;
    let is_stale = |(hash, path): &(&str, &str)| {
        !std::fs::read(Path::new("..").join(path))
            .is_ok_and(|text| hex::encode(Sha256::digest(text)) == *hash)
    };
    // A new source file cannot count without a change to one that is listed.
    let sources: Vec<_> = list.lines().filter_map(|line| line.split_once("  ")).collect();
    let stale: Vec<_> = sources.iter().copied().filter(is_stale).map(|(_, path)| path).collect();
    assert!(!sources.is_empty() && stale.is_empty(), "run wit/build.sh, since these changed: {stale:?}");
    Ok(())
}

#[test]
fn generated_pages_are_current() -> Result<()> {
    for (page, command) in [
        ("findings.md", "explain"),
        ("config.schema.json", "schema config"),
        ("test.schema.json", "schema test"),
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
