//! One file for each format. All are made from the same report value, and none adds to it.

mod charts;
mod facts;
mod groups;
mod html;
mod human;
mod junit;
mod markdown;
mod next_step;
mod notes;
mod sarif;
mod turns;
mod words;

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
pub fn render(report: &Report, format: Format, layout: Layout) -> Result<String> {
    let text = match format {
        Format::Human => return Ok(human::render(report, layout)),
        Format::Json => serde_json::to_string_pretty(report)? + "\n",
        Format::Junit => junit::render(report)?,
        Format::Sarif => sarif::render(report),
        Format::Markdown => markdown::render(report),
        Format::Html => html::render(report)?,
    };
    let is_json = matches!(format, Format::Json | Format::Sarif);
    Ok(inert(text, |mark| {
        if is_json { format!("\\u{:04x}", u32::from(mark)) } else { format!("&#{};", u32::from(mark)) }
    }))
}
