//! `demo`: a real audit, over stdio, of a sample server that is part of this binary.

use std::path::Path;

use anyhow::{Context as _, Result};
use hookproof_config::{DEFAULT_FILE, Loaded};
use hookproof_model::report::Report;
use hookproof_model::{Context, TargetSpec, UserError};
use serde_json::json;

use super::options::Options;
use super::{check, demo_server, hooks};

/// The report on the server's tools, and then that on the project's hooks.
pub async fn run(audits_tools: bool, audits_hooks: bool, mut context: Context) -> Result<Vec<Report>> {
    let scratch = tempfile::Builder::new()
        .prefix("hookproof-demo-")
        .tempdir()
        .map_err(UserError::no_temporary_folder)?;
    let folder = scratch.path().canonicalize()?;
    write_project(&folder)?;
    // So that the report names the sample's files as it would the user's own.
    std::env::set_current_dir(&folder)?;
    let mut loaded = Loaded::read(DEFAULT_FILE.as_ref(), None, &mut context)?;
    let server = loaded.server.take().map(TargetSpec::Server).context("the demo's config has no server")?;

    let (mut reports, options) = (Vec::new(), Options { yes: true, ..Options::default() });
    if audits_tools {
        reports.push(check::run(&loaded, &server, &options, &context).await?.report);
    }
    if audits_hooks && !reports.iter().any(|report| report.run().interrupted) {
        demo_server::seed(&folder)?;
        // These arguments are for `check`. A hook's tool gets the hook's input.
        loaded.config.probes.clear();
        reports.push(
            hooks::run(&folder, None, &hooks::Scope::default(), &loaded, &options, &context).await?.report,
        );
    }
    std::env::set_current_dir(std::env::temp_dir())?;
    Ok(reports)
}

/// A project with the notes server, one sound hook, and one that is not.
fn write_project(folder: &Path) -> Result<()> {
    let server = json!({ "name": "notes", "command": std::env::current_exe()?, "args": ["demo-server"], "env": { demo_server::FOLDER_VARIABLE: folder } });
    let probes = json!([{ "name": "add_note", "args": { "text": "Call the vet" } }, { "name": "pin_note", "args": { "id": 1 } }]);
    let hook = |tool: &str, input| json!([{ "hooks": [{ "type": "mcp_tool", "server": "notes", "tool": tool, "input": input, "timeout": 5 }] }]);
    let hooks = json!({
        "UserPromptSubmit": hook("recall", json!({ "prompt": "${prompt}" })),
        "Stop": hook("add_note", json!({ "text": "${last_assistant_mesage}" })),
    });
    std::fs::create_dir(folder.join(".claude"))?;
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
