//! One file for each format. All are made from the same report value, and none adds to it.

mod charts;
mod facts;
mod groups;
mod html;
mod human;
mod json;
mod junit;
mod markdown;
mod next_step;
mod notes;
mod sarif;
mod turns;
mod words;

use std::io::Write;

use anyhow::Result;
pub use human::{Layout, WIDTH, diff, excerpt, of_one_event, style_of, wrapping};
pub use notes::aftermath;

use hookproof_model::report::Report;
use hookproof_model::text::inert;

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Human,
    Json,
    Junit,
    Sarif,
    #[value(alias = "md")]
    Markdown,
    Html,
}

/// The human format holds ANSI styles, for the printer to keep or strip.
pub fn write(report: &Report, format: Format, layout: Layout, mut out: impl Write) -> Result<()> {
    let as_markup = |text: String| inert(text, |mark| format!("&#{};", u32::from(mark)));
    let text = match format {
        Format::Json => return Ok(json::write(report, out)?),
        Format::Sarif => json::inert(sarif::render(report)),
        Format::Human => human::render(report, layout),
        Format::Junit => as_markup(junit::render(report)?),
        Format::Markdown => as_markup(markdown::render(report)),
        Format::Html => as_markup(html::render(report)?),
    };
    Ok(out.write_all(text.as_bytes())?)
}
