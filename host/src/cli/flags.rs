//! The flags that `check` and `hooks` share.

use std::path::PathBuf;

use anyhow::Result;

use crate::commands::Options;
use crate::model::{Endpoint, Launch, Server, UserError, Verdict};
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
    /// Do not trace the server. Only the folders that it names are then watched
    #[arg(long)]
    pub no_trace: bool,
    /// Save all that was seen, with secrets masked, for `check --replay`
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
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
    pub fn options(&self) -> Options {
        let Self {
            suite,
            tool,
            tries,
            allow_writes,
            isolate,
            no_trace,
            event,
            record,
            baseline,
            min_score,
            ..
        } = self.clone();
        let fail_on = match self.fail_on {
            FailOn::Fail => None,
            FailOn::Indeterminate => Some(Verdict::Indeterminate),
            FailOn::Warn => Some(Verdict::Warn),
        };
        Options {
            suites: suite,
            tool,
            tries,
            allow_writes,
            isolate,
            no_trace,
            event,
            record,
            baseline,
            fail_on,
            min_score,
        }
    }
}

/// The server that the words after `--` start.
pub fn server_from(command: &[String]) -> Result<Option<Server>> {
    let Some((program, args)) = command.split_first() else { return Ok(None) };
    let launch = Launch {
        program: program.clone(),
        args: args.to_vec(),
        cwd: std::env::current_dir().map_err(UserError::no_working_directory)?,
        ..Launch::default()
    };
    Ok(Some(Server { name: String::new(), endpoint: Endpoint::Stdio(launch) }))
}
