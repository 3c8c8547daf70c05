//! `hooks`: audits every `mcp_tool` hook of a project or a plugin.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::flags::{self, AuditFlags};
use super::{Exit, interrupt, outcome};
use crate::audit::Kit;
use crate::claude::RULES;
use crate::config::{self, Loaded};
use crate::hooks::{Home, HookAudit};
use crate::model::report::{HooksReport, Report, Run};
use crate::model::{Advice, Context};
use crate::state::sandbox::Bubblewrap;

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
        bail!(Advice::new(
            format!("{} is not a folder", args.dir.display()),
            "name the folder of a project or a plugin"
        ));
    };
    let loaded =
        flags::optional_config(args.config.as_deref(), &root.join(config::DEFAULT_FILE), &mut context)?;
    let gate = outcome::Gate::new(&args.flags, true, &context)?;
    let report = audit(&root, Some(&Home::of_user()), &loaded, &args.flags, args.yes, &context).await?;
    gate.finish(Report::Hooks(report), &loaded.config, false).await
}

pub async fn audit(
    root: &Path,
    home: Option<&Home>,
    loaded: &Loaded,
    flags: &AuditFlags,
    has_consent: bool,
    context: &Context,
) -> Result<HooksReport> {
    if flags.isolate {
        Bubblewrap::find()?;
    }
    let event = flags.event.as_deref().map(|name| RULES.event_called(name)).transpose()?;
    let only = flags.tool.as_ref().map(std::slice::from_ref).or(loaded.config.tool_filter.as_deref());
    let is_wanted = |on: &str, tool: &str| {
        event.is_none_or(|event| event.name == on)
            && only.is_none_or(|only| only.iter().any(|name| name == tool))
    };
    let mut audit = HookAudit::read(root, home, is_wanted, context)?;
    if audit.is_empty() && (event.is_some() || only.is_some()) {
        bail!(Advice::new(
            "no mcp_tool hook is left by --event, --tool and `toolFilter`",
            "run without them to see the hooks that there are"
        ));
    }
    let kit = Kit::load(loaded, &flags.selection(true, false), context).await?;
    let ending =
        interrupt::until_interrupted(audit.run(&kit, &loaded.config, &flags.settings(), has_consent)).await;
    interrupt::wind_up(audit.close(), context).await;
    let interrupted = ending.transpose()?.is_none();
    Ok(audit.into_report(&kit, Run { isolated: flags.isolate, interrupted, ..Run::now() }))
}
