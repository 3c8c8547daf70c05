//! `probe`: runs one state probe with no server, for its author.

use std::path::PathBuf;

use anyhow::Result;
use hookproof_config::{self as config, Grants};
use hookproof_model::text::{clip, printable};
use hookproof_model::{Address, Context, UserError};
use serde_json::{Value, json};

use super::{Exit, output};
use crate::commands::components;

#[derive(clap::Args)]
pub struct Args {
    /// A component, or the name of a built-in probe
    file: PathBuf,
    /// The probe's `config`, as JSON
    #[arg(short, long, value_name = "JSON", default_value = "{}")]
    config: String,
    #[command(flatten)]
    grants: GrantFlags,
    #[arg(short, long, value_enum, default_value_t, ignore_case = true, value_name = "FORMAT")]
    output: Plain,
}

#[derive(clap::Args)]
pub struct GrantFlags {
    /// Grant a folder, read-only
    #[arg(long, value_name = "FOLDER")]
    read: Vec<PathBuf>,
    /// Grant an origin, such as https://api.example.com
    #[arg(long, value_name = "ORIGIN", value_parser = parse_origin)]
    http: Vec<String>,
    /// Grant a host and a port, such as 127.0.0.1:27017
    #[arg(long, value_name = "HOST:PORT", value_parser = parse_address)]
    tcp: Vec<String>,
    /// Grant an environment variable
    #[arg(long, value_name = "NAME")]
    env: Vec<String>,
}

impl GrantFlags {
    pub fn into_grants(self) -> Result<Grants> {
        let read = self.read.iter().map(|folder| std::path::absolute(folder).map(path_clean::clean));
        Ok(Grants {
            read: read.collect::<Result<_, _>>()?,
            http: self.http,
            tcp: self.tcp,
            env: self.env,
            tools: Vec::new(),
            ..Grants::default()
        })
    }
}

/// The formats of a command that prints no audit.
#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Plain {
    #[default]
    Human,
    Json,
}

fn parse_address(text: &str) -> Result<String, &'static str> {
    Address::parse(text).map(|address| address.to_string()).ok_or("write it as 127.0.0.1:5432")
}

fn parse_origin(text: &str) -> Result<String, String> {
    config::origin(text).map_err(|error| format!("{}; {}", error.cause, error.help))
}

pub fn parse_json(flag: &str, text: &str) -> Result<Value, UserError> {
    serde_json::from_str(text).map_err(|error| {
        UserError::new(
            format!("{flag} is not JSON: {error}"),
            format!("write it as {flag} '{{\"path\": \"/data\"}}'"),
        )
    })
}

pub async fn run(args: Args, context: Context) -> Result<Exit> {
    let config = parse_json("--config", &args.config)?;
    let entries = components::snapshot(&args.file, &config, args.grants.into_grants()?, &context).await?;
    output::print(match args.output {
        Plain::Json => {
            format!("{:#}\n", Value::from_iter(entries.iter().map(|(key, value)| (key, json!(value)))))
        }
        Plain::Human if entries.is_empty() => "The snapshot is empty.\n".into(),
        Plain::Human => entries
            .iter()
            .map(|(key, value)| format!("{} = {}\n", printable(key), clip(&printable(value), 200)))
            .collect(),
    })
    .await
}
