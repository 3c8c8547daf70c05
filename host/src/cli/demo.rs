//! `demo`: a real audit of a sample project.

use anyhow::Result;
use hookproof_model::Context;
use hookproof_report::{Format, WIDTH};

use super::{Exit, output};
use crate::commands::demo;

const CLOSING: &str = "
That was a sample project. ${NOTES} stands for a variable in its server's `env`.
For your own, run `hookproof` there, or `hookproof check -- SERVER`.
";

#[derive(clap::Args)]
pub struct Args {
    /// The report's format. `human` shows the hooks and then the server's tools
    #[arg(short, long, value_enum, default_value_t, ignore_case = true, value_name = "FORMAT")]
    output: Format,
    /// Audit only the sample project's hooks
    #[arg(long)]
    hooks: bool,
}

pub async fn run(args: Args, context: Context) -> Result<Exit> {
    let reports = demo::run(!args.hooks, args.hooks || args.output == Format::Human, context).await?;
    let was_interrupted = reports.iter().any(|report| report.run().interrupted);
    for (index, report) in reports.into_iter().enumerate() {
        if index > 0 {
            output::print(format!("\n{}\n\n", "-".repeat(output::width().min(WIDTH)))).await?;
        }
        output::print_report(report, args.output, false).await?;
    }
    if args.output == Format::Human {
        output::print(CLOSING.to_owned()).await?;
    }
    Ok(if was_interrupted { Exit::Interrupted } else { Exit::Clean })
}
