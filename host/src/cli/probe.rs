//! `probe`: runs one state probe with no server, for its author.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::{Exit, output};
use crate::component::{Binary, Probe, Reach, Runtime};
use crate::config::{self, Grants};
use crate::model::text::{clip, printable};
use crate::model::{Advice, Context};

#[derive(clap::Args)]
pub struct Args {
    /// A component, or the name of a built-in probe
    file: PathBuf,
    /// The probe's `config`, as JSON
    #[arg(short, long, value_name = "JSON", default_value = "{}")]
    config: String,
    /// Grant a folder, read-only
    #[arg(long, value_name = "FOLDER")]
    read: Vec<PathBuf>,
    /// Grant an origin, such as https://api.example.com
    #[arg(long, value_name = "ORIGIN")]
    http: Vec<String>,
    /// Grant an environment variable
    #[arg(long, value_name = "NAME")]
    env: Vec<String>,
    #[arg(short, long, value_enum, default_value_t, ignore_case = true, value_name = "FORMAT")]
    output: Plain,
}

/// The formats of a command that prints no audit.
#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Plain {
    #[default]
    Human,
    Json,
}

/// A file of that name comes before a built-in.
pub fn binary_at(path: &Path, context: &Context) -> Result<Binary, Advice> {
    let builtin = path.to_str().filter(|_| !path.is_file()).and_then(Binary::builtin);
    builtin.map_or_else(|| Binary::read(path, None, &context.limits), Ok)
}

pub async fn run(args: Args, context: Context) -> Result<Exit> {
    let config: Value = serde_json::from_str(&args.config).map_err(|error| {
        Advice::new(format!("--config is not JSON: {error}"), "write it as --config '{\"path\": \"/data\"}'")
    })?;
    let grants = Grants {
        read: args
            .read
            .iter()
            .map(|folder| std::path::absolute(folder).map(|folder| config::tidy(&folder)))
            .collect::<Result<_, _>>()?,
        http: args
            .http
            .iter()
            .map(|url| Ok(config::web_url(url)?.origin().ascii_serialization()))
            .collect::<Result<_>>()?,
        env: args.env,
        tools: Vec::new(),
    };
    let probe =
        Probe::load(&Runtime::new(&context), binary_at(&args.file, &context)?, Some(&config), grants).await?;
    context.console.progress(0, 0, "");
    let picture = match probe.take(Reach::default()).await {
        Ok(picture) => picture,
        Err(cause) => bail!(Advice::new(
            format!("the probe failed: {cause}"),
            "here, grants are given with --read, --http and --env, and the config with --config"
        )),
    };

    let secrets = context.console.secrets();
    let entries = picture.iter().map(|(key, value)| (secrets.masked(key), secrets.masked(value)));
    output::print(match args.output {
        Plain::Json => format!("{:#}\n", Value::from_iter(entries.map(|(key, value)| (key, json!(value))))),
        Plain::Human if picture.is_empty() => "The picture is empty.\n".into(),
        Plain::Human => entries
            .map(|(key, value)| format!("{} = {}\n", printable(&key), clip(&printable(&value), 200)))
            .collect(),
    })
    .await
}
