//! The flags that `check` and `hooks` share.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::audit::{Selection, Settings};
use crate::config::Loaded;
use crate::model::{Advice, Context, Endpoint, Launch, Server};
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
    /// For `check`, judge the tools for this event, such as Stop. For `hooks`, audit only its hooks
    #[arg(long, value_name = "NAME")]
    pub event: Option<String>,
    /// A report saved with `-o json`; fail only on what is new or worse
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// The mildest verdict that gives exit code 1
    #[arg(long, value_enum, default_value_t, ignore_case = true, value_name = "VERDICT")]
    pub fail_on: FailOn,
    /// Exit with 1 if the aggregate score is lower
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(0..=100))]
    pub min_score: Option<u32>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum FailOn {
    #[default]
    Fail,
    Indeterminate,
    Warn,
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
pub fn optional_config(path: Option<&Path>, default: &Path, context: &mut Context) -> Result<Loaded> {
    let path = path.or(Some(default).filter(|default| default.exists()));
    path.map_or_else(|| Ok(Loaded::default()), |path| Loaded::read_without_server(path, context))
}

/// The server that the words after `--` start.
pub fn server_from(command: &[String]) -> Result<Option<Server>> {
    let Some((program, args)) = command.split_first() else { return Ok(None) };
    let launch = Launch {
        program: program.clone(),
        args: args.to_vec(),
        cwd: std::env::current_dir().map_err(Advice::no_working_directory)?,
        ..Launch::default()
    };
    Ok(Some(Server { name: String::new(), endpoint: Endpoint::Stdio(launch) }))
}
