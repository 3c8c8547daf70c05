//! `version-info`.

use anyhow::Result;
use hookproof_claude as claude;
use hookproof_component as component;
use hookproof_model::report::SCHEMA_VERSION;
use hookproof_target as target;

use super::{Exit, output};

pub async fn run() -> Result<Exit> {
    let lines = [
        format!("hookproof    {}", env!("CARGO_PKG_VERSION")),
        format!("WIT          {}", component::WIT_PACKAGE),
        format!("MCP          {}", target::REVISIONS),
        format!(
            "Claude Code  {} and later; the rules are those of {}",
            claude::FIRST_VERSION,
            claude::RULES.version
        ),
        format!("JSON report  schemaVersion {SCHEMA_VERSION}"),
    ];
    output::print(lines.join("\n") + "\n").await
}
