//! The command line: one file for each subcommand. Nothing else prints or picks an exit code.

mod check;
mod completions;
mod console;
mod demo;
mod doctor;
mod exit;
mod explain;
mod flags;
mod help;
mod history;
mod hooks;
mod init;
mod inspect;
mod login;
#[cfg(test)]
mod manual_tests;
mod new;
mod output;
mod plugin;
mod probe;
mod project;
mod report;
mod schema;
mod session;
mod sharing;
mod test;
mod try_event;
mod version;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use console::Terminal;
use exit::Exit;
use hookproof_model::{Context, Limit, Limits};

use crate::commands::{demo_server, interrupt};

/// Deeply nested JSON is walked by recursion, and its limit can be raised.
const STACK: usize = 64 << 20;

/// Tells you, with evidence, whether a Claude Code hook does its job and is safe to run.
#[derive(Parser)]
#[command(name = "hookproof", version, after_help = exit::TABLE, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Raise or lower a limit, as in `messageMiB=64`. A message about a limit gives its name
    #[arg(long, global = true, value_name = "NAME=N", value_parser = parse_limit, display_order = 100)]
    limit: Vec<(Limit, u32)>,
}

#[derive(Subcommand)]
enum Command {
    /// Audit the tools of an MCP server or of a mod
    Check(check::Args),
    /// Audit the hooks of a project or a plugin. This is the default
    Hooks(hooks::Args),
    /// Run your own cases through the hooks: is this denied, and that allowed?
    Test(test::Args),
    /// Fire one event, and see which hooks fire and what they decide
    Try(try_event::Args),
    /// Play a whole session: how long do you wait, and how much context is added?
    Session(session::Args),
    /// See what the hooks really did, from Claude Code's records of past sessions
    History(history::Args),
    /// Audit a sample project that is built in
    Demo(demo::Args),
    /// Write hook-conformance.config.json
    Init(init::Args),
    /// Sign in to a server that is reached by URL
    Login(login::Args),
    /// Forget a server's tokens
    Logout(login::Args),
    /// Say what a finding's code means, and how to fix it
    Explain(explain::Args),
    /// Show what a component or a mod may ask for, without running an audit
    Inspect(inspect::Args),
    /// Show what a suite or a probe wants, and pin it in the config
    Add(sharing::AddArgs),
    /// Show how the pinned components have changed, and pin the new ones
    Update(sharing::UpdateArgs),
    /// Write a starter for a probe or a suite of your own
    New(new::Args),
    /// Run one state probe and print its snapshot
    Probe(probe::Args),
    /// Print a saved JSON report in another format
    Report(report::Args),
    /// Write out hookproof's own Claude Code plugin
    Plugin(plugin::Args),
    /// Say what this machine allows, and how to get the rest
    Doctor(doctor::Args),
    /// Print the JSON Schema of the config, a test file or a report
    Schema(schema::Args),
    /// Print the versions of hookproof, its WIT and the protocols that it speaks
    #[command(alias = "version")]
    VersionInfo,
    /// Print a shell's completion script
    Completions(completions::Args),
    /// The server that `demo` audits
    #[command(hide = true)]
    DemoServer,
    /// The process that runs the hooks' commands
    #[command(hide = true)]
    Spawner,
    /// Mounts the overlays for a bubblewrap that cannot, and then runs it
    #[command(hide = true)]
    MountOverlays {
        plan: String,
        #[arg(last = true)]
        command: Vec<OsString>,
    },
    /// Runs a command that can write only in one folder
    #[command(hide = true)]
    Confine {
        writable: PathBuf,
        #[arg(last = true)]
        command: Vec<OsString>,
    },
    /// Says whether the sandbox around it holds
    #[command(hide = true)]
    TryToGetOut { folder: PathBuf, stream: u16, datagram: u16 },
    /// Runs bubblewrap where another process has mounted the overlays
    #[command(hide = true)]
    JoinOverlays {
        holder: u32,
        #[arg(last = true)]
        command: Vec<OsString>,
    },
}

impl Command {
    fn shows_what_others_print(&self) -> bool {
        matches!(
            self,
            Self::Check(_)
                | Self::Hooks(_)
                | Self::Test(_)
                | Self::Try(_)
                | Self::Session(_)
                | Self::History(_)
                | Self::Init(_)
                | Self::Login(_)
                | Self::Probe(_)
        )
    }
}

fn parse_limit(text: &str) -> Result<(Limit, u32), String> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=N")?;
    let limit = Limit::named(name.trim()).map_err(|error| format!("{}; {}", error.cause, error.help))?;
    Ok((
        limit,
        value.trim().parse().ok().filter(|value| *value > 0).ok_or("N must be a whole number from 1")?,
    ))
}

/// Runs the `hookproof` command with these arguments, the first being the program's name.
///
/// It takes over the process: it prints, handles signals, and ends all child processes.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
    run_words(arguments.into_iter().map(Into::into).collect())
}

/// With no command, it is `hooks`.
fn parse(mut arguments: Vec<OsString>) -> Result<Cli, clap::Error> {
    let parse = |arguments: &[OsString]| {
        Cli::from_arg_matches(&help::with_grouped_commands(Cli::command()).try_get_matches_from(arguments)?)
    };
    let error = match parse(&arguments) {
        Ok(cli) => return Ok(cli),
        Err(error) => error,
    };
    let names_a_command =
        || arguments.iter().skip(1).any(|word| Cli::command().find_subcommand(word).is_some());
    let is_for_hooks = match error.kind() {
        ErrorKind::MissingSubcommand | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => true,
        ErrorKind::UnknownArgument => !names_a_command(),
        ErrorKind::InvalidSubcommand => {
            arguments.get(1).is_some_and(|word| std::path::Path::new(word).is_dir())
        }
        _ => false,
    };
    if !is_for_hooks {
        return Err(error);
    }
    arguments.insert(arguments.len().min(1), "hooks".into());
    parse(&arguments)
}

/// Not generic, so that the caller's crate does not compile every command a second time.
fn run_words(arguments: Vec<OsString>) -> ExitCode {
    let cli = match parse(arguments) {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            return if error.use_stderr() { Exit::Unable } else { Exit::Clean }.into();
        }
    };
    let print_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        // A release would abort, with an exit code that is in no table.
        print_panic(panic);
        std::process::exit(Exit::Unable as i32);
    }));
    let terminal = Arc::new(Terminal::default());
    if let Some(outcome) = run_as_helper(&cli.command) {
        return outcome.map_or_else(|error| terminal.fail(&error), |()| Exit::Clean).into();
    }
    if let Err(error) = hookproof_system::require_address_space() {
        return terminal.fail(&error.into()).into();
    }
    let context = Context { limits: Limits(cli.limit.into_iter().collect()), console: terminal.clone() };
    let thread = std::thread::Builder::new().stack_size(STACK).spawn(move || {
        // One thread: an answer then needs no hand-over to be timed.
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().thread_stack_size(STACK).build()?;
        let exit = runtime.block_on(interrupt::supervise(dispatch(cli.command, context)));
        runtime.shutdown_background();
        exit
    });
    match thread.map(std::thread::JoinHandle::join) {
        Ok(Ok(Ok(exit))) => exit.unwrap_or(Exit::Interrupted),
        Ok(Ok(Err(error))) => terminal.fail(&error),
        Ok(Err(_)) => Exit::Unable,
        Err(error) => terminal.fail(&error.into()),
    }
    .into()
}

async fn dispatch(command: Command, context: Context) -> Result<Exit> {
    if command.shows_what_others_print() {
        hookproof_config::secrets::learn_the_users(context.console.secrets());
    }
    match command {
        Command::Check(args) => check::run(args, context).await,
        Command::Hooks(args) => hooks::run(args, context).await,
        Command::Test(args) => test::run(args, context).await,
        Command::Try(args) => try_event::run(args, context).await,
        Command::Session(args) => session::run(args, context).await,
        Command::History(args) => history::run(args, context).await,
        Command::Report(args) => report::run(&args, &context).await,
        Command::Plugin(args) => plugin::run(&args).await,
        Command::Demo(args) => demo::run(args, context).await,
        Command::Init(args) => init::run(args, context).await,
        Command::Login(args) => login::login(args, context).await,
        Command::Logout(args) => login::logout(args, context).await,
        Command::Explain(args) => explain::run(args, context).await,
        Command::Inspect(args) => inspect::run(args, context).await,
        Command::Add(args) => sharing::add(args, context).await,
        Command::Update(args) => sharing::update(args, context).await,
        Command::Doctor(args) => doctor::run(args, context).await,
        Command::New(args) => new::run(args).await,
        Command::Probe(args) => probe::run(args, context).await,
        Command::Schema(args) => schema::run(&args).await,
        Command::VersionInfo => version::run().await,
        Command::Completions(args) => completions::run(&args, Cli::command()).await,
        Command::DemoServer => demo_server::serve().await.map(|()| Exit::Clean),
        // These must have no other thread and no signal handlers, so `run` has served them.
        Command::Spawner
        | Command::MountOverlays { .. }
        | Command::JoinOverlays { .. }
        | Command::Confine { .. }
        | Command::TryToGetOut { .. } => Ok(Exit::Unable),
    }
}

/// `None` unless the command is one that hookproof starts for itself.
fn run_as_helper(command: &Command) -> Option<anyhow::Result<()>> {
    use std::io::Write;

    use hookproof_system::sandbox;
    Some(match command {
        Command::Spawner => crate::commands::serve_as_spawner().map_err(Into::into),
        Command::MountOverlays { plan, command } => Err(sandbox::mount_and_run(plan, command)),
        Command::JoinOverlays { holder, command } => Err(sandbox::join_and_run(*holder, command)),
        Command::Confine { writable, command } => Err(sandbox::confine_and_run(writable, command)),
        Command::TryToGetOut { folder, stream, datagram } => {
            writeln!(std::io::stdout(), "{}", sandbox::check::try_to_get_out(folder, *stream, *datagram))
                .map_err(Into::into)
        }
        _ => return None,
    })
}
