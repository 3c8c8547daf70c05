//! The table of tools by suites.

use std::collections::BTreeMap;

use anstyle::Style;
use hookproof_model::Verdict;
use hookproof_model::report::{Subject, ToolReport};
use hookproof_model::text::{self, printable};

use super::page::{BOLD, DIM, Page, paint, style_of, width};

const GUTTER: usize = 2;
const WIDEST_NAME: usize = 32;
/// Up to so many tools have a row each.
const SHORT: usize = 10;
const NAMES_IN_A_ROW: usize = 60;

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
    let rows = rows(subjects);
    let tools: Vec<&ToolReport> = rows.iter().map(|row| row[0]).collect();
    let column = |heading: &str, to_the_right, cell: &dyn Fn(&ToolReport) -> (String, Style)| Column {
        heading: fit(&printable(heading), WIDEST_NAME),
        cells: tools.iter().map(|tool| cell(tool)).collect(),
        to_the_right,
    };
    let name = |row: &Vec<&ToolReport>| match row[..] {
        [tool] => (fit(&printable(&tool.tool), WIDEST_NAME), Style::new()),
        _ => (format!("{} tools", row.len()), BOLD),
    };
    let names =
        Column { heading: "tool".into(), cells: rows.iter().map(name).collect(), to_the_right: false };
    let mut columns = vec![column("score", true, &|tool| (tool.score.to_string(), Style::new()))];
    columns.extend(suites.iter().map(|suite| column(suite, false, &|tool| verdict_cell(tool, suite))));
    let median = |tool: &ToolReport| if tool.replied { tool.timing.as_ref()?.percentile(50) } else { None };
    let slowest = |row: &Vec<&ToolReport>| row.iter().filter_map(|tool| median(tool)).reduce(f64::max);
    let cells = rows.iter().map(|row| (slowest(row).map(text::duration).unwrap_or_default(), DIM)).collect();
    let timings = Column { heading: "p50".into(), cells, to_the_right: true };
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
        write_columns(page, &std::iter::once(&names).chain(these).collect::<Vec<_>>(), &rows);
        rest = others;
    }
}

/// In a long table, tools with the same verdicts share a row.
fn rows<'a>(subjects: &[Subject<'a>]) -> Vec<Vec<&'a ToolReport>> {
    let (mut rows, mut positions): (Vec<Vec<_>>, _) = (Vec::new(), BTreeMap::new());
    for tool in subjects.iter().filter_map(|subject| subject.tool) {
        let verdicts =
            Vec::from_iter(tool.suite_results.iter().map(|result| (&result.suite, result.verdict)));
        match *positions.entry(verdicts).or_insert(rows.len()) {
            known if known < rows.len() && subjects.len() > SHORT => rows[known].push(tool),
            _ => rows.push(vec![tool]),
        }
    }
    rows
}

fn verdict_cell(tool: &ToolReport, suite: &str) -> (String, Style) {
    match tool.result(suite).map(|result| result.verdict) {
        Some(Verdict::Indeterminate) => ("INDET".into(), style_of(Verdict::Indeterminate)),
        Some(verdict) => (verdict.to_string(), style_of(verdict)),
        None => ("-".into(), DIM),
    }
}

fn write_columns(page: &mut Page, columns: &[&Column], rows: &[Vec<&ToolReport>]) {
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
        if let Some(tools) = row.checked_sub(1).map(|row| &rows[row]).filter(|tools| tools.len() > 1) {
            let names = Vec::from_iter(tools.iter().map(|tool| fit(&printable(&tool.tool), 2 * WIDEST_NAME)));
            page.wrapped(2 * GUTTER, 2 * GUTTER, &text::list(&names, NAMES_IN_A_ROW));
        }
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
