//! `history`: what a project's hooks did in past sessions.

use std::path::PathBuf;

use anyhow::Result;
use hookproof_model::Context;
use hookproof_report::Format;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, civil};

use super::flags::FailOn;
use super::project::ProjectFlags;
use super::{Exit, output};
use crate::commands::{Options, history};

#[derive(clap::Args)]
pub struct Args {
    /// .jsonl files, or folders of them [default: the project's, in ~/.claude/projects]
    #[arg(value_name = "TRANSCRIPT")]
    transcripts: Vec<PathBuf>,
    /// Leave out older records, as with `7d`, `12h` or `2026-03-01`
    #[arg(long, value_name = "WHEN", value_parser = parse_since)]
    since: Option<Timestamp>,
    #[command(flatten)]
    project: ProjectFlags,
    /// The report's format
    #[arg(short, long, value_enum, default_value_t, ignore_case = true, value_name = "FORMAT")]
    output: Format,
    /// The mildest verdict that gives exit code 1
    #[arg(long, value_enum, default_value_t, ignore_case = true, value_name = "VERDICT")]
    fail_on: FailOn,
}

fn parse_since(text: &str) -> Result<Timestamp, String> {
    let ago = |span: Span| Timestamp::now().to_zoned_datetime(TimeZone::UTC).checked_sub(span.abs());
    let zoned = text
        .to_lowercase()
        .parse()
        .and_then(ago)
        .or_else(|_| text.parse::<civil::Date>()?.to_zoned_datetime(TimeZone::UTC));
    zoned
        .map(|time| time.timestamp())
        .map_err(|_| "write a span such as 7d or 12h, or a date such as 2026-03-01".into())
}

pub async fn run(args: Args, mut context: Context) -> Result<Exit> {
    let project = args.project.open(&mut context)?;
    let options = Options { fail_on: args.fail_on.verdict(), ..project.options() };
    let outcome =
        history::run(&project.root, &args.transcripts, args.since, &project.loaded, &options, &context)
            .await?;
    output::print_outcome(outcome, args.output, false, &context).await
}
