//! `test`: runs a project's own cases through all of its hooks.

use std::path::PathBuf;

use anyhow::{Result, bail};
use hookproof_config::{self as config, cases};
use hookproof_model::text::count;
use hookproof_model::{Context, UserError};

use super::flags::PlayFlags;
use super::project::Project;
use super::{Exit, output};
use crate::commands::test::{self, Request, init};

#[derive(clap::Args)]
pub struct Args {
    /// Files of cases, in YAML or JSON [default: .claude/hooks.test.yaml in the project]
    files: Vec<PathBuf>,
    /// Run only the cases with this in their name
    #[arg(short = 'k', value_name = "TEXT")]
    only: Option<String>,
    /// Show each hook's input, output, stderr and exit code
    #[arg(short, long)]
    verbose: bool,
    /// Write a first file from the project's hooks. Where they can be run, it expects what they decide now
    #[arg(long)]
    init: bool,
    /// Write a first file from the events of a Claude Code transcript
    #[arg(long, value_name = "TRANSCRIPT")]
    from: Option<PathBuf>,
    #[command(flatten)]
    flags: PlayFlags,
}

pub async fn run(args: Args, mut context: Context) -> Result<Exit> {
    let project = args.flags.project.open(&mut context)?;
    let (Project { root, loaded, .. }, mut options) = (&project, args.flags.options(&project));
    if args.init || args.from.is_some() {
        let path = match &args.files[..] {
            [] => root.join(cases::DEFAULT_FILE),
            [only] => only.clone(),
            _ => bail!(UserError::new("--init and --from write one file", "name one, or none")),
        };
        let (written, failing) =
            init::run(root, &path, args.from.as_deref(), loaded, &options, &context).await?;
        let advice = if args.from.is_some() {
            "It holds the session's prompts and commands, so read it before you share it"
        } else {
            "Add what your guards must stop"
        };
        let mut words = format!("Wrote {} to {}.\n", count(written, "case"), config::shown(&path));
        if failing > 0 {
            words += &format!(
                "{failing} of them will fail until the hooks are mended; a comment above each says why.\n"
            );
        }
        words += &format!("{advice}, then run `hookproof test`.\n");
        return output::print(words).await;
    }
    // Cases that are left out have not gone away.
    options.tool.extend(args.only.clone());
    let request = Request { files: &args.files, only: args.only.as_deref(), is_verbose: args.verbose };
    output::print_outcome(
        test::run(root, request, loaded, &options, &context).await?,
        args.flags.output,
        args.verbose,
        &context,
    )
    .await
}
