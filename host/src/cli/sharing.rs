//! `add` and `update`: show what a component wants, ask, and pin it in the config.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use hookproof_config::{DEFAULT_FILE, Grants};
use hookproof_model::text::printable;
use hookproof_model::{Context, UserError};

use super::probe::{GrantFlags, parse_json};
use super::{Exit, inspect, output};
use crate::commands::sharing::{self, Proposal};

#[derive(clap::Args)]
pub struct AddArgs {
    /// A suite or a probe
    #[arg(value_name = "PATH|URL|oci://REF")]
    place: PathBuf,
    #[command(flatten)]
    grants: GrantFlags,
    /// Grant a tool of the audited server, or the URI of a resource
    #[arg(long, value_name = "NAME")]
    tools: Vec<String>,
    /// The component's own `config`
    #[arg(long, value_name = "JSON")]
    with: Option<String>,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
pub struct UpdateArgs {
    /// Only the components whose path or address holds this text
    name: Option<String>,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
struct Common {
    /// The config to change
    #[arg(long, value_name = "FILE", default_value = DEFAULT_FILE)]
    config: PathBuf,
    /// Agree without being asked
    #[arg(short, long)]
    yes: bool,
}

pub async fn add(args: AddArgs, mut context: Context) -> Result<Exit> {
    let settings = args.with.as_deref().map(|text| parse_json("--with", text)).transpose()?;
    let given = Grants { tools: args.tools, ..args.grants.into_grants()? };
    let proposal = sharing::add(&args.place, &given, settings, &args.common.config, &mut context).await?;
    let lines = inspect::in_lines(&proposal.component);
    carry_out(&proposal, lines, &args.common, &context).await
}

pub async fn update(args: UpdateArgs, mut context: Context) -> Result<Exit> {
    let file: &Path = &args.common.config;
    let mut first_error = None;
    for (pointer, name) in sharing::pinned(args.name.as_deref(), file, &mut context)? {
        let outcome = match sharing::update(&pointer, file, &mut context).await {
            Ok(None) => output::print(format!("{} is current.\n", printable(&name))).await,
            Ok(Some(proposal)) => {
                carry_out(&proposal, vec![format!("{name} has changed.")], &args.common, &context).await
            }
            Err(error) => Err(error),
        };
        // One that fails or is declined does not keep the person from the others.
        match outcome {
            Err(error) if first_error.is_some() => context.console.warn(&format!("{name}: {error:#}")),
            outcome => first_error = first_error.or(outcome.err()),
        }
    }
    first_error.map_or(Ok(Exit::Clean), Err)
}

async fn carry_out(
    proposal: &Proposal,
    lines: Vec<String>,
    common: &Common,
    context: &Context,
) -> Result<Exit> {
    let lines: String =
        lines.iter().chain(&proposal.notes).map(|line| format!("{}\n", printable(line))).collect();
    output::print(format!("{lines}\n{}\n", proposal.diff())).await?;
    let (console, file) = (context.console.clone(), common.config.display().to_string());
    let question = format!("Write that to {file}?");
    if !common.yes && !tokio::task::spawn_blocking(move || console.confirm(&question)).await? {
        bail!(UserError::new(
            format!("{} was not pinned, since you did not agree", proposal.component.binary.name),
            "to agree, answer `y` on a terminal, or pass --yes"
        ));
    }
    proposal.write(context)?;
    output::print(format!("Pinned {} in {file}.\n", printable(&proposal.component.binary.name))).await
}
