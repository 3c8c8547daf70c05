//! `plugin`: writes out hookproof's own Claude Code plugin.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;

use super::new::write_folder;
use super::{Exit, output};

const MANIFEST: &str = include_str!("../../plugin/.claude-plugin/plugin.json");
const FILES: [(&str, &str); 4] = [
    ("README.md", include_str!("../../plugin/README.md")),
    ("hooks/hooks.json", include_str!("../../plugin/hooks/hooks.json")),
    ("hooks/register.ts", include_str!("../../plugin/hooks/register.ts")),
    ("hooks/specs.ts", include_str!("../../plugin/hooks/specs.ts")),
];

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write it to
    dir: PathBuf,
}

pub async fn run(args: &Args) -> Result<Exit> {
    let mut manifest: Value = serde_json::from_str(MANIFEST)?;
    manifest["version"] = env!("CARGO_PKG_VERSION").into();
    manifest["userConfig"]["binary"]["default"] = std::env::current_exe()?.to_string_lossy().into();
    let files = FILES.into_iter().map(|(path, text)| (path.into(), text.into()));
    write_folder(
        &args.dir,
        &files.chain([(".claude-plugin/plugin.json".into(), format!("{manifest:#}\n"))]).collect::<Vec<_>>(),
    )?;
    output::print(format!(
        "Wrote the plugin to {0}.\nNext: try it with `claude --plugin-dir {0}`.\n",
        args.dir.display()
    ))
    .await
}
