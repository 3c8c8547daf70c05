//! `session`: what a project's hooks cost over a whole session.

use std::path::PathBuf;

use anyhow::Result;
use hookproof_model::Context;

use super::flags::PlayFlags;
use super::{Exit, output};
use crate::commands::session;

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
    let project = flags.project.open(&mut context)?;
    let outcome = session::run(
        &project.root,
        transcript.as_deref(),
        turns as usize,
        &project.loaded,
        &flags.options(&project),
        &context,
    )
    .await?;
    output::print_outcome(outcome, flags.output, false, &context).await
}
