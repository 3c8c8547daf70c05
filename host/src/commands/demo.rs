//! `demo`: a real audit of a sample project, whose server is part of this binary.

use std::path::Path;

use anyhow::{Context as _, Result};
use hookproof_config::{DEFAULT_FILE, Loaded};
use hookproof_model::report::Report;
use hookproof_model::{Context, RealPath, TargetSpec, UserError};
use serde_json::json;

use super::options::Options;
use super::{check, demo_server, hooks};

/// It looks right, and it does refuse the two commands as they stand here.
const GUARD: &str = r#"#!/bin/sh
if grep -qE 'git push.*--force|rm -rf'; then
    echo "That cannot be undone. Ask first." >&2
    exit 2
fi
"#;

/// The report on the project's hooks, and then that on its server's tools.
pub async fn run(audits_tools: bool, audits_hooks: bool, mut context: Context) -> Result<Vec<Report>> {
    let scratch = tempfile::Builder::new()
        .prefix("hookproof-demo-")
        .tempdir()
        .map_err(UserError::no_temporary_folder)?;
    let folder = scratch.path().real_path()?;
    write_project(&folder)?;
    // So that the report names the sample's files as it would the user's own.
    std::env::set_current_dir(&folder)?;
    let mut loaded = Loaded::read(DEFAULT_FILE.as_ref(), None, &mut context)?;
    let server = loaded.server.take().map(TargetSpec::Server).context("the demo's config has no server")?;

    let (mut reports, options) = (Vec::new(), Options { yes: true, ..Options::default() });
    if audits_hooks {
        // The sample's hooks touch only its own folder, so they need no sandbox.
        let options = Options { allow_writes: !options.policy().await?.has_sandbox(), ..options.clone() };
        reports.push(
            hooks::run(&folder, None, &hooks::Scope::default(), &Loaded::default(), &options, &context)
                .await?
                .report,
        );
    }
    if audits_tools && !reports.iter().any(|report| report.run().interrupted) {
        demo_server::seed(&folder)?;
        reports.push(check::run(&loaded, &server, &options, &context).await?.report);
    }
    std::env::set_current_dir(std::env::temp_dir())?;
    Ok(reports)
}

/// A project with a guard, the notes server, one sound hook on it, and one that is not.
fn write_project(folder: &Path) -> Result<()> {
    let server = json!({ "name": "notes", "command": std::env::current_exe()?, "args": ["demo-server"], "env": { demo_server::FOLDER_VARIABLE: folder } });
    let probes = json!([{ "name": "add_note", "args": { "text": "Call the vet" } }, { "name": "pin_note", "args": { "id": 1 } }]);
    let hook = |tool: &str, input| json!([{ "hooks": [{ "type": "mcp_tool", "server": "notes", "tool": tool, "input": input, "timeout": 5 }] }]);
    let guard = json!({ "type": "command", "command": r#"sh "$CLAUDE_PROJECT_DIR"/.claude/guard.sh"# });
    let hooks = json!({
        "PreToolUse": [{ "matcher": "Bash", "hooks": [guard] }],
        "UserPromptSubmit": hook("recall", json!({ "prompt": "${prompt}" })),
        "Stop": hook("add_note", json!({ "text": "${last_assistant_mesage}" })),
    });
    std::fs::create_dir(folder.join(".claude"))?;
    std::fs::write(folder.join(".claude/guard.sh"), GUARD)?;
    let files = [
        (DEFAULT_FILE, json!({ "server": server, "probes": probes })),
        (".mcp.json", json!({ "mcpServers": { "notes": server } })),
        (".claude/settings.json", json!({ "hooks": hooks })),
    ];
    files
        .iter()
        .try_for_each(|(name, content)| std::fs::write(folder.join(name), format!("{content:#}\n")))?;
    demo_server::seed(folder)
}
