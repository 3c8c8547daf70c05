//! `check`: audits the tools of one server or mod.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use hookproof_config as config;
use hookproof_model::{Context, Server, TargetSpec, ToolMod, UserError};

use super::flags::{self, AuditFlags};
use super::{Exit, output};
use crate::commands::{check, optional_config, replay};

#[derive(Default, clap::Args)]
pub struct Args {
    /// hookproof's config, a .mcp.json or a Claude Desktop config [default: hook-conformance.config.json]
    config: Option<PathBuf>,
    /// Which server of a file that has several
    #[arg(long, value_name = "NAME", conflicts_with_all = ["url", "command"])]
    server: Option<String>,
    /// Audit the server at this URL
    #[arg(long, conflicts_with = "command")]
    url: Option<String>,
    /// A header to send with --url
    #[arg(short = 'H', long = "header", value_name = "'NAME: VALUE'", requires = "url")]
    headers: Vec<String>,
    /// Audit the tools that this Claude Code mod adds. Loading a mod runs its code
    #[arg(long = "mod", value_name = "DIR", conflicts_with_all = ["url", "command", "server", "event"])]
    tool_mod: Option<PathBuf>,
    /// The Claude Code to run the mod in [default: the one on PATH]
    #[arg(long, value_name = "PATH", requires = "tool_mod")]
    claude: Option<PathBuf>,
    /// A value for one of the mod's options
    #[arg(long, value_name = "KEY=VALUE", requires = "tool_mod", value_parser = parse_option)]
    option: Vec<(String, String)>,
    /// Judge a recording instead of a server. Nothing is started or called
    #[arg(long, value_name = "FILE", conflicts_with_all = [
        "url", "command", "server", "tool_mod", "event", "record", "isolate", "allow_writes", "no_trace", "tries",
    ])]
    replay: Option<PathBuf>,
    #[command(flatten)]
    flags: AuditFlags,
    /// Audit the stdio server that this command starts
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<String>,
}

fn parse_option(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(key, value)| (key.into(), value.into())).ok_or("write it as KEY=VALUE")
}

pub async fn run(args: Args, mut context: Context) -> Result<Exit> {
    let (path, options) = (args.config.as_deref(), args.flags.options());
    let outcome = if let Some(recording) = &args.replay {
        let loaded = optional_config(path, config::DEFAULT_FILE.as_ref(), &mut context)?;
        replay::run(recording, &loaded, &options, &context).await?
    } else {
        let (loaded, spec) = check::load(path, args.target()?, args.server.as_deref(), &mut context)?;
        check::run(&loaded, &spec, &options, &context).await?
    };
    output::print_outcome(outcome, args.flags.output, false, &context).await
}

impl Args {
    /// The one that the command line names.
    fn target(&self) -> Result<Option<TargetSpec>> {
        let named = match &self.url {
            Some(url) => {
                Some(Server::from(config::http_endpoint(url, self.header_map()?, false, Default::default())?))
            }
            None => flags::server_from(&self.command)?,
        };
        let tool_mod = self.tool_mod.clone().map(|dir| ToolMod {
            dir,
            claude: self.claude.clone(),
            options: self.option.clone(),
        });
        Ok(named.map(TargetSpec::Server).or(tool_mod.map(TargetSpec::Mod)))
    }

    fn header_map(&self) -> Result<BTreeMap<String, String>, UserError> {
        let pair = |header: &String| {
            header.split_once(':').map(|(name, value)| (name.trim().into(), value.trim().into()))
        };
        let headers: Option<_> = self.headers.iter().map(pair).collect();
        headers.ok_or_else(|| {
            UserError::new("a header has no colon", "write it as -H 'Authorization: Bearer TOKEN'")
        })
    }
}
