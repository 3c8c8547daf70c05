//! `demo`: a real audit, over stdio, of a sample server that is part of this binary.

mod notes;

use std::path::Path;

use anyhow::{Context as _, Result};
pub use notes::serve;
use serde_json::json;

use super::flags::AuditFlags;
use super::{Exit, check, hooks, output};
use crate::config::{DEFAULT_FILE, Loaded};
use crate::model::report::Report;
use crate::model::{Advice, Auditee, Context};
use crate::report::{Format, WIDTH};

#[derive(clap::Args)]
pub struct Args {
    /// The report's format. `human` shows the server's tools and then its hooks
    #[arg(short, long, value_enum, default_value_t, ignore_case = true, value_name = "FORMAT")]
    output: Format,
    /// Audit only the sample project's hooks
    #[arg(long)]
    hooks: bool,
}

pub async fn run(args: Args, mut context: Context) -> Result<Exit> {
    let scratch =
        tempfile::Builder::new().prefix("hookproof-demo-").tempdir().map_err(Advice::no_temporary_folder)?;
    let folder = scratch.path().canonicalize()?;
    write_project(&folder)?;
    // So that the report names the sample's files as it would the user's own.
    std::env::set_current_dir(&folder)?;
    let mut loaded = Loaded::read(DEFAULT_FILE.as_ref(), None, &mut context)?;
    let server = loaded.server.take().map(Auditee::Server).context("the demo's config has no server")?;
    let flags = AuditFlags::default();

    let mut reports = Vec::new();
    if !args.hooks {
        reports.push(Report::Check(check::audit(&loaded, &server, &flags, &context).await?.0));
    }
    if args.hooks || (args.output == Format::Human && !reports[0].run().interrupted) {
        notes::seed(&folder)?;
        reports.push(Report::Hooks(hooks::audit(&folder, None, &loaded, &flags, true, &context).await?));
    }
    for (index, report) in reports.iter().enumerate() {
        if index > 0 {
            output::print(format!("\n{}\n\n", "-".repeat(WIDTH))).await?;
        }
        output::print_report(report, args.output).await?;
    }
    std::env::set_current_dir(std::env::temp_dir())?;
    Ok(if reports.iter().any(|report| report.run().interrupted) { Exit::Interrupted } else { Exit::Clean })
}

/// A project with the notes server, one sound hook, and one that is not.
fn write_project(folder: &Path) -> Result<()> {
    let server = json!({ "name": "notes", "command": std::env::current_exe()?, "args": ["demo-server"], "env": { notes::FOLDER_VARIABLE: folder } });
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
    notes::seed(folder)
}
