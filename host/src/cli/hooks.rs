//! `hooks`: audits every `mcp_tool` hook of a project or a plugin.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::flags::AuditFlags;
use super::{Exit, output};
use crate::commands::hooks::{self, Home};
use crate::commands::optional_config;
use crate::config;
use crate::model::{Context, UserError};

#[derive(clap::Args)]
pub struct Args {
    /// The folder of a project or a plugin
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Start and contact the hooks' servers without asking. This is no consent to write
    #[arg(short, long)]
    yes: bool,
    /// A config for `probes`, `thresholds` and the like [default: hook-conformance.config.json in DIR]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    flags: AuditFlags,
}

pub async fn run(args: Args, mut context: Context) -> Result<Exit> {
    let Some(root) = args.dir.canonicalize().ok().filter(|root| root.is_dir()) else {
        bail!(UserError::new(
            format!("{} is not a folder", args.dir.display()),
            "name the folder of a project or a plugin"
        ));
    };
    let loaded = optional_config(args.config.as_deref(), &root.join(config::DEFAULT_FILE), &mut context)?;
    let outcome =
        hooks::run(&root, Some(&Home::of_user()), &loaded, &args.flags.options(), args.yes, &context).await?;
    output::print_outcome(&outcome, args.flags.output).await
}
