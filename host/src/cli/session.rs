//! `session`: what a project's hooks cost over a whole session.

use std::path::PathBuf;

use anyhow::Result;
use hookproof_config as config;
use hookproof_model::Context;

use super::flags::{PlayFlags, project_root};
use super::{Exit, output};
use crate::commands::{optional_config, session};

#[derive(clap::Args)]
pub struct Args {
    /// A .jsonl file from ~/.claude/projects. Its own commands are never run [default: a made-up session]
    transcript: Option<PathBuf>,
    /// The length of the made-up session
    #[arg(long, value_name = "N", default_value_t = 50, conflicts_with = "transcript", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    turns: u32,
    #[command(flatten)]
    flags: PlayFlags,
}

pub async fn run(Args { transcript, turns, flags }: Args, mut context: Context) -> Result<Exit> {
    let root = project_root(&flags.project)?;
    let loaded = optional_config(flags.config.as_deref(), &root.join(config::DEFAULT_FILE), &mut context)?;
    let outcome =
        session::run(&root, transcript.as_deref(), turns as usize, &loaded, &flags.options(), &context)
            .await?;
    output::print_outcome(&outcome, flags.output, &context).await
}
