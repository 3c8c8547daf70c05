//! `init`: writes a config, from a server's live list of tools if there is a command.

use anyhow::Result;
use hookproof_config::DEFAULT_FILE;
use hookproof_model::Context;

use super::{Exit, flags, output};
use crate::commands::init;

#[derive(clap::Args)]
pub struct Args {
    /// The server's name in reports
    #[arg(short = 'n', long, value_name = "NAME")]
    server_name: Option<String>,
    /// Replace a config that is there
    #[arg(short, long)]
    force: bool,
    /// Start this stdio server, and fill the config from its tools. None of them is called
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<String>,
}

pub async fn run(args: Args, context: Context) -> Result<Exit> {
    let next = init::run(flags::server_from(&args.command)?, args.server_name, args.force, &context).await?;
    output::print(format!("Wrote {DEFAULT_FILE}.\nNext: {next}.\n")).await
}
