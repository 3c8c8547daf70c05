//! `report`: a saved JSON report in another format. It calls no server.

use std::path::PathBuf;

use anyhow::Result;
use hookproof_config as config;
use hookproof_model::Context;
use hookproof_report::Format;

use super::{Exit, output};

#[derive(clap::Args)]
pub struct Args {
    /// A report that was saved with `-o json`
    file: PathBuf,
    /// The format to print it in
    #[arg(short, long, value_enum, default_value_t, ignore_case = true, value_name = "FORMAT")]
    output: Format,
    /// Also show what each hook wrote, ran and connected to
    #[arg(short, long)]
    verbose: bool,
}

pub async fn run(args: &Args, context: &Context) -> Result<Exit> {
    output::print_report(config::read_report(&args.file, &context.limits)?, args.output, args.verbose).await
}
