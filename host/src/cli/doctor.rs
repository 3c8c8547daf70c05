//! `doctor`: what this machine allows, and how to get the rest.

use anyhow::Result;
use hookproof_model::Context;
use hookproof_model::text::printable;
use serde_json::json;

use super::probe::Plain;
use super::{Exit, output};
use crate::commands::doctor::{self, Diagnosis};

#[derive(clap::Args)]
pub struct Args {
    /// The Claude Code to ask for its version
    #[arg(long, value_name = "PATH", default_value = "claude")]
    claude: String,
    #[arg(short, long, value_enum, default_value_t, ignore_case = true, value_name = "FORMAT")]
    output: Plain,
}

pub async fn run(args: Args, context: Context) -> Result<Exit> {
    let all = doctor::run(&args.claude, &context).await;
    output::print(match args.output {
        Plain::Json => format!("{:#}\n", json!({ "checks": all })),
        Plain::Human => all.iter().map(in_lines).collect(),
    })
    .await
}

fn in_lines(diagnosis: &Diagnosis) -> String {
    let head = format!("{:11}  {:3}  ", diagnosis.name, if diagnosis.works { "yes" } else { "no" });
    let next_step = diagnosis.next_step.as_ref().map(|next_step| format!("Next: {next_step}"));
    let lines = Vec::from_iter(diagnosis.detail.lines().chain(next_step.as_deref()).map(printable));
    format!("{head}{}\n", lines.join(&format!("\n{}", " ".repeat(head.len()))))
}
