//! `hooks`: audits the hooks of a project or a plugin.

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use hookproof_model::{Context, HookKind};
use hookproof_report::Format;

use super::flags::AuditFlags;
use super::project::{Project, ProjectFlags};
use super::{Exit, output};
use crate::commands::hooks::{self, Home, Scope};
use crate::commands::{Options, fix};

#[derive(clap::Args)]
pub struct Args {
    /// The same as --project
    #[arg(conflicts_with = "project")]
    dir: Option<PathBuf>,
    /// Audit only the hooks of these types
    #[arg(long = "type", value_delimiter = ',', value_name = "A,B", ignore_case = true, value_parser = hook_kinds())]
    types: Vec<HookKind>,
    /// Audit the hooks of every type. This is the default
    #[arg(short, long, conflicts_with = "types")]
    all: bool,
    /// Also show what each hook wrote, ran and connected to
    #[arg(short, long)]
    verbose: bool,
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
    #[command(flatten)]
    project: ProjectFlags,
    #[command(flatten)]
    flags: AuditFlags,
}

fn hook_kinds() -> impl TypedValueParser<Value = HookKind> {
    let named = |name: String| HookKind::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(&name));
    PossibleValuesParser::new(HookKind::ALL.map(HookKind::name))
        .map(move |name| named(name).unwrap_or_default())
}

pub async fn run(mut args: Args, mut context: Context) -> Result<Exit> {
    args.project.project = args.project.project.or(args.dir);
    let project = args.project.open(&mut context)?;
    let (Project { root, loaded, client, .. }, home) = (&project, Home::of_user(&project.client));
    let scope = Scope { types: args.types, only_files: args.only_files };
    if args.fix {
        let diff = fix::run(root, Some(&home), &scope, args.dry_run, &context)?;
        output::print_diff(&diff, args.dry_run || args.flags.output == Format::Human).await?;
    }
    if args.dry_run {
        return Ok(Exit::Clean);
    }
    let options = Options {
        keep_guards: args.keep_guards,
        yes: args.yes,
        client: client.clone(),
        project: project.options().project,
        ..args.flags.options()
    };
    let outcome = hooks::run(root, Some(&home), &scope, loaded, &options, &context).await?;
    output::print_outcome(outcome, args.flags.output, args.verbose, &context).await
}
