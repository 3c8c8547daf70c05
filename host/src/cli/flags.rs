//! The flags that `check` and `hooks` share.

use std::path::Path;

use anyhow::Result;

use crate::audit::{Selection, Settings};
use crate::config::{self, Loaded};
use crate::model::{Context, Endpoint, Launch, Server};
use crate::report::Format;

#[derive(Clone, Default, clap::Args)]
pub struct AuditFlags {
    /// The report's format
    #[arg(short, long, value_enum, default_value_t, ignore_case = true, value_name = "FORMAT")]
    pub output: Format,
    /// The suites to run, by name; `all` is the five default ones and your own
    #[arg(short, long, value_delimiter = ',', value_name = "A,B")]
    pub suite: Vec<String>,
    /// Audit only this tool. This is no consent to write
    #[arg(short, long, value_name = "NAME")]
    pub tool: Option<String>,
    /// Calls per tool; fewer than 6 count as 6
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(2..=20))]
    pub tries: Option<u32>,
    /// Also call the tools that may write. They then change the server's real data
    #[arg(long)]
    pub allow_writes: bool,
    /// Call every tool, with the server on a throwaway overlay and with no network (Linux)
    #[arg(long)]
    pub isolate: bool,
    /// Judge for this Claude Code event, such as Stop
    #[arg(long, value_name = "NAME")]
    pub event: Option<String>,
}

impl AuditFlags {
    pub fn settings(&self) -> Settings {
        Settings {
            tries: self.tries,
            allow_writes: self.allow_writes,
            isolate: self.isolate,
            only: self.tool.clone(),
        }
    }

    pub fn selection(&self, has_event: bool, is_mod: bool) -> Selection {
        Selection { names: self.suite.clone(), has_event, is_mod }
    }
}

/// The config that the user named, else the default file if there is one.
pub fn optional_config(path: Option<&Path>, context: &mut Context) -> Result<Loaded> {
    let path = path.or(Some(Path::new(config::DEFAULT_FILE)).filter(|default| default.exists()));
    path.map_or_else(|| Ok(Loaded::default()), |path| Loaded::read_without_server(path, context))
}

/// The server that the words after `--` start.
pub fn server_from(command: &[String]) -> Result<Option<Server>> {
    let Some((program, args)) = command.split_first() else { return Ok(None) };
    let launch = Launch {
        program: program.clone(),
        args: args.to_vec(),
        cwd: std::env::current_dir()?,
        ..Launch::default()
    };
    Ok(Some(Server { name: String::new(), endpoint: Endpoint::Stdio(launch) }))
}
