//! `demo`: a real audit, over stdio, of a sample server that is part of this binary.

mod notes;

use std::path::Path;

use anyhow::Result;
pub use notes::serve;
use serde_json::json;

use super::flags::AuditFlags;
use super::{Exit, check, output};
use crate::config::Loaded;
use crate::model::Context;
use crate::model::report::Report;
use crate::report::Format;

#[derive(clap::Args)]
pub struct Args {
    /// The report's format
    #[arg(short, long, value_enum, default_value_t, ignore_case = true, value_name = "FORMAT")]
    output: Format,
}

pub async fn run(args: Args, mut context: Context) -> Result<Exit> {
    let scratch = tempfile::Builder::new().prefix("hookproof-demo-").tempdir()?;
    let folder = scratch.path().canonicalize()?;
    notes::seed(&folder)?;
    let flags = AuditFlags { output: args.output, ..AuditFlags::default() };
    let mut loaded = Loaded::read(&write_config(&folder)?, None, &mut context)?;
    loaded.source = None;
    let server = loaded.server.take().ok_or_else(|| anyhow::anyhow!("the demo's config has no server"))?;
    let report = Report::Check(check::audit(&loaded, &server, &flags, &context).await?.0);
    output::print_report(&report, args.output).await?;
    Ok(if report.run().interrupted { Exit::Interrupted } else { Exit::Clean })
}

fn write_config(folder: &Path) -> Result<std::path::PathBuf> {
    let config = json!({
        "server": { "name": "notes", "command": std::env::current_exe()?, "args": ["demo-server"], "cwd": folder, "env": { notes::FOLDER_VARIABLE: folder } },
        "probes": [
            { "name": "add_note", "args": { "text": "Call the vet" } },
            { "name": "pin_note", "args": { "id": 1 } },
        ],
    });
    let path = folder.join(crate::config::DEFAULT_FILE);
    std::fs::write(&path, format!("{config:#}"))?;
    Ok(path)
}
