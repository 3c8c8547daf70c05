//! `try`: fires one event, and shows what the hooks make of it.

use anyhow::Result;
use hookproof_model::report::Report;
use hookproof_model::{Context, UserError};
use hookproof_report::Format;
use serde_json::{Value, json};

use super::flags::PlayFlags;
use super::{Exit, output};
use crate::commands::{Outcome, Status, test};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("short_form").args(["bash", "write", "edit", "read", "prompt"]))]
#[command(group = clap::ArgGroup::new("what").args(["bash", "write", "edit", "read", "prompt", "event"]).required(true).multiple(true))]
#[command(mut_arg("baseline", |arg| arg.hide(true)), mut_arg("fail_on", |arg| arg.hide(true)))]
pub struct Args {
    /// A command that Claude wants to run. It is never run
    #[arg(long, value_name = "COMMAND", allow_hyphen_values = true)]
    bash: Option<String>,
    /// A file that Claude wants to write
    #[arg(long, value_name = "PATH")]
    write: Option<String>,
    /// A file that Claude wants to edit
    #[arg(long, value_name = "PATH")]
    edit: Option<String>,
    /// A file that Claude wants to read
    #[arg(long, value_name = "PATH")]
    read: Option<String>,
    /// What the person types
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    prompt: Option<String>,
    /// Any event, such as Stop or PostToolUse
    #[arg(long, value_name = "NAME")]
    event: Option<String>,
    /// Fields that are laid over a sample of the event
    #[arg(long, value_name = "JSON")]
    input: Option<String>,
    /// The skills and agents whose own hooks fire too
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    active: Vec<String>,
    #[command(flatten)]
    flags: PlayFlags,
}

pub async fn run(args: Args, mut context: Context) -> Result<Exit> {
    let Args { bash, write, edit, read, prompt, event, input, active, flags } = args;
    let input = input.map(|text| text.parse::<Value>()).transpose();
    let input = input.map_err(|error| {
        UserError::new(format!("--input is not JSON: {error}"), r#"write it as '{"stop_hook_active": true}'"#)
    })?;
    let case = json!({ "bash": bash, "write": write, "edit": edit, "read": read, "prompt": prompt, "event": event, "input": input, "active": active });
    let project = flags.project.open(&mut context)?;
    let report =
        test::try_one(&project.root, case, &project.loaded, &flags.options(&project), &context).await?;
    let status = if report.run.interrupted { Status::Interrupted } else { Status::Clean };
    if flags.output == Format::Human && status == Status::Clean {
        context.console.progress(0, 0, "");
        return output::print_styled(hookproof_report::of_one_event(&report, output::width())).await;
    }
    output::print_outcome(Outcome { report: Report::Test(report), status }, flags.output, false, &context)
        .await
}
