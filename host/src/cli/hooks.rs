//! `hooks`: audits the hooks of a project or a plugin.

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use hookproof_config as config;
use hookproof_model::{Context, HookKind};
use hookproof_report::Format;

use super::flags::{AuditFlags, project_root};
use super::{Exit, output};
use crate::commands::hooks::{self, Home, Scope};
use crate::commands::{Options, fix, optional_config};

#[derive(clap::Args)]
pub struct Args {
    /// The folder of a project or a plugin
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Audit only the hooks of these types
    #[arg(long = "type", value_delimiter = ',', value_name = "A,B", ignore_case = true, value_parser = hook_kinds())]
    types: Vec<HookKind>,
    /// Audit the hooks of every type. This is the default
    #[arg(short, long, conflicts_with = "types")]
    all: bool,
    /// Only read the files: start, run and contact nothing
    #[arg(long = "static", conflicts_with = "record")]
    only_files: bool,
    /// First make the corrections that have one right answer, and show them as a diff
    #[arg(long)]
    fix: bool,
    /// Only show that diff
    #[arg(long, requires = "fix")]
    dry_run: bool,
    /// Exit with 1 if a hook of the baseline that could block has gone, fires less or gives up sooner
    #[arg(long, requires = "baseline", conflicts_with_all = ["tool", "event"])]
    keep_guards: bool,
    /// Start, run and contact what the hooks name without asking. This is no consent to write
    #[arg(short, long)]
    yes: bool,
    /// A config for `probes`, `thresholds` and the like [default: hook-conformance.config.json in DIR]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    flags: AuditFlags,
}

fn hook_kinds() -> impl TypedValueParser<Value = HookKind> {
    let named = |name: String| HookKind::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(&name));
    PossibleValuesParser::new(HookKind::ALL.map(HookKind::name))
        .map(move |name| named(name).unwrap_or_default())
}

pub async fn run(args: Args, mut context: Context) -> Result<Exit> {
    let (root, home) = (project_root(&args.dir)?, Home::of_user());
    let loaded = optional_config(args.config.as_deref(), &root.join(config::DEFAULT_FILE), &mut context)?;
    let scope = Scope { types: args.types, only_files: args.only_files };
    if args.fix {
        let diff = fix::run(&root, Some(&home), &scope, args.dry_run, &context)?;
        output::print_diff(&diff, args.dry_run || args.flags.output == Format::Human).await?;
    }
    if args.dry_run {
        return Ok(Exit::Clean);
    }
    let options = Options { keep_guards: args.keep_guards, yes: args.yes, ..args.flags.options() };
    let outcome = hooks::run(&root, Some(&home), &scope, &loaded, &options, &context).await?;
    output::print_outcome(&outcome, args.flags.output, &context).await
}
