//! The flags that several commands share.

use std::path::PathBuf;

use anyhow::Result;
use hookproof_model::{Endpoint, Launch, Server, UserError, Verdict};
use hookproof_report::Format;

use super::project::{Project, ProjectFlags};
use crate::commands::{Options, SandboxChoice};

#[derive(Clone, Default, clap::Args)]
pub struct AuditFlags {
    /// The report's format
    #[arg(short, long, value_enum, default_value_t, ignore_case = true, value_name = "FORMAT")]
    pub output: Format,
    /// The suites to run, by name; `all` is the default ones and your own
    ///
    /// For hooks: guard, environment, hygiene and hook-contract. For hooks and tools: idempotency, side-effects, latency,
    /// determinism, concurrency, growth and data-flow. For tools: errors, and dsgvo (the German name of the GDPR), which
    /// checks that a description says what happens to data.
    #[arg(short, long, value_delimiter = ',', value_name = "A,B")]
    pub suite: Vec<String>,
    /// Audit only this tool; can be repeated. This is no consent to write
    #[arg(short, long, value_name = "NAME")]
    pub tool: Vec<String>,
    /// Calls per tool; fewer than 6 count as 6
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(2..=20))]
    pub tries: Option<u32>,
    /// Call every tool. Without --isolate there is no sandbox, so they change the real data
    #[arg(long)]
    pub allow_writes: bool,
    /// Call every tool, with the server on a throwaway overlay and with no network (Linux)
    #[arg(long)]
    pub isolate: bool,
    /// What keeps writes from your real files
    #[arg(
        long,
        value_enum,
        default_value_t,
        ignore_case = true,
        env = "HOOKPROOF_SANDBOX",
        value_name = "KIND"
    )]
    pub sandbox: SandboxChoice,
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

impl FailOn {
    pub fn verdict(self) -> Option<Verdict> {
        match self {
            Self::Fail => None,
            Self::Indeterminate => Some(Verdict::Indeterminate),
            Self::Warn => Some(Verdict::Warn),
        }
    }
}

/// The flags of the commands that play whole events through a project's hooks.
#[derive(Clone, clap::Args)]
pub struct PlayFlags {
    #[command(flatten)]
    pub project: ProjectFlags,
    /// Let the servers' read-only tools use the network, without asking
    #[arg(short, long)]
    pub yes: bool,
    /// What keeps writes from your real files
    #[arg(
        long,
        value_enum,
        default_value_t,
        ignore_case = true,
        env = "HOOKPROOF_SANDBOX",
        value_name = "KIND"
    )]
    pub sandbox: SandboxChoice,
    /// Run every hook on a throwaway overlay and with no network, or fail if there is no sandbox
    #[arg(long)]
    pub isolate: bool,
    /// Run the hooks on your real files. With --isolate, only contact those that are reached by URL
    #[arg(long)]
    pub allow_writes: bool,
    /// The report's format
    #[arg(short, long, value_enum, default_value_t, ignore_case = true, value_name = "FORMAT")]
    pub output: Format,
    /// A report saved with `-o json`; fail only on what is new or worse
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// The mildest verdict that gives exit code 1
    #[arg(long, value_enum, default_value_t, ignore_case = true, value_name = "VERDICT")]
    fail_on: FailOn,
}

impl PlayFlags {
    pub fn options(&self, project: &Project) -> Options {
        let Self { isolate, allow_writes, sandbox, yes, baseline, fail_on, .. } = self.clone();
        Options {
            isolate,
            allow_writes,
            sandbox,
            yes,
            baseline,
            fail_on: fail_on.verdict(),
            ..project.options()
        }
    }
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
            fail_on: self.fail_on.verdict(),
            min_score,
            sandbox: self.sandbox,
            ..Options::default()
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
    Ok(Some(Server::from(Endpoint::Stdio(launch))))
}
