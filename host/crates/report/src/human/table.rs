//! The table of tools by suites.

use anstyle::Style;
use hookproof_model::Verdict;
use hookproof_model::report::{Subject, ToolReport};
use hookproof_model::text::{self, printable};

use super::page::{DIM, Page, paint, style_of, width};

const GUTTER: usize = 2;
const WIDEST_NAME: usize = 32;
/// A long table leaves out further tools with nothing worse than a warning.
const ROWS: usize = 200;

struct Column {
    heading: String,
    cells: Vec<(String, Style)>,
    to_the_right: bool,
}

impl Column {
    fn width(&self) -> usize {
        self.cells.iter().map(|(text, _)| width(text)).chain([width(&self.heading)]).max().unwrap_or(0)
    }
}

pub fn write(page: &mut Page, subjects: &[Subject], suites: &[&str]) {
    let shown = subjects
        .iter()
        .enumerate()
        .filter(|(row, subject)| *row < ROWS || subject.verdict() == Verdict::Fail);
    let tools: Vec<&ToolReport> = shown.filter_map(|(_, subject)| subject.tool).collect();
    let column = |heading: &str, to_the_right, cell: &dyn Fn(&ToolReport) -> (String, Style)| Column {
        heading: fit(&printable(heading), WIDEST_NAME),
        cells: tools.iter().map(|tool| cell(tool)).collect(),
        to_the_right,
    };
    let names = column("tool", false, &|tool| (fit(&printable(&tool.tool), WIDEST_NAME), Style::new()));
    let mut columns = vec![column("score", true, &|tool| (tool.score.to_string(), Style::new()))];
    columns.extend(suites.iter().map(|suite| column(suite, false, &|tool| verdict_cell(tool, suite))));
    let median = |tool: &ToolReport| if tool.replied { tool.timing.as_ref()?.percentile(50) } else { None };
    let timings = column("p50", true, &|tool| (median(tool).map(text::duration).unwrap_or_default(), DIM));
    let total: usize = columns.iter().chain([&names, &timings]).map(|column| GUTTER + column.width()).sum();
    if total <= page.width && tools.iter().any(|tool| median(tool).is_some()) {
        columns.push(timings);
    }

    // More suites than fit side by side go into a further table.
    let mut rest = columns.as_slice();
    while !rest.is_empty() {
        let ends = rest.iter().scan(GUTTER + names.width(), |end, column| {
            *end += GUTTER + column.width();
            Some(*end)
        });
        let (these, others) = rest.split_at(ends.take_while(|end| *end <= page.width).count().max(1));
        page.gap();
        write_columns(page, &std::iter::once(&names).chain(these).collect::<Vec<_>>());
        rest = others;
    }
    if subjects.len() > tools.len() {
        page.line(&paint(
            DIM,
            format!("  and {} more; `-o json` has them all", subjects.len() - tools.len()),
        ));
    }
}

fn verdict_cell(tool: &ToolReport, suite: &str) -> (String, Style) {
    match tool.result(suite).map(|result| result.verdict) {
        Some(Verdict::Indeterminate) => ("INDET".into(), style_of(Verdict::Indeterminate)),
        Some(verdict) => (verdict.to_string(), style_of(verdict)),
        None => ("-".into(), DIM),
    }
}

fn write_columns(page: &mut Page, columns: &[&Column]) {
    let widths: Vec<usize> = columns.iter().map(|column| column.width()).collect();
    for row in 0..=columns[0].cells.len() {
        let cell = |(column, room): (&&Column, &usize)| {
            let (text, style) = row
                .checked_sub(1)
                .map_or((&column.heading, DIM), |row| (&column.cells[row].0, column.cells[row].1));
            let padding = " ".repeat(room - width(text));
            let text = if text.is_empty() { String::new() } else { paint(style, text) };
            if column.to_the_right {
                format!("{:GUTTER$}{padding}{text}", "")
            } else {
                format!("{:GUTTER$}{text}{padding}", "")
            }
        };
        page.line(&columns.iter().zip(&widths).map(cell).collect::<String>());
    }
}

/// Cuts out the middle, since the names of one server tend to start alike.
fn fit(name: &str, room: usize) -> String {
    let mut kept: Vec<char> = name.chars().collect();
    if width(name) <= room {
        return name.into();
    }
    kept.drain(room / 2..kept.len().saturating_sub(room / 2).max(room / 2));
    while width(&kept.iter().collect::<String>()) >= room {
        kept.remove(kept.len() / 2);
    }
    kept.insert(kept.len().div_ceil(2), '…');
    kept.into_iter().collect()
}
