//! `schema`: the JSON Schemas, generated from the types that read and write the files.

use anyhow::Result;
use hookproof_config as config;
use hookproof_model::report::Report;

use super::{Exit, output};

#[derive(clap::Args)]
pub struct Args {
    of: Document,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Document {
    Config,
    Test,
    Report,
}

pub async fn run(args: &Args) -> Result<Exit> {
    let schema = match args.of {
        Document::Config => config::schema(),
        Document::Test => schemars::schema_for!(config::cases::TestFile),
        Document::Report => schemars::schema_for!(Report),
    };
    output::print(serde_json::to_string_pretty(&schema)? + "\n").await
}
