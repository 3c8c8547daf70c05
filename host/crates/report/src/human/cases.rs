//! One line for each case, and with `-v` what each hook got and printed.

use hookproof_model::report::{CaseReport, HookRunReport};
use hookproof_model::text::{clip, duration, printable};

use super::page::{DIM, Page, badge, paint, width};
use crate::words;

const LONGEST_NAME: usize = 52;
const LINES_SHOWN: usize = 20;

pub fn write(page: &mut Page, cases: &[CaseReport]) {
    let column = cases
        .iter()
        .map(|case| width(&printable(&case.name)))
        .filter(|width| *width <= LONGEST_NAME)
        .max()
        .unwrap_or(0);
    for of_one_file in cases.chunk_by(|one, other| one.source == other.source) {
        page.gap();
        page.line(&paint(DIM, printable(&of_one_file[0].source)));
        for case in of_one_file {
            let name = printable(&case.name);
            let padding = " ".repeat(column.saturating_sub(width(&name)));
            let time = if case.hooks.is_empty() { String::new() } else { format!(", {}", duration(case.ms)) };
            page.wrapped(
                2,
                9,
                &format!(
                    "{}  {name}{padding}  {}",
                    badge(case.verdict),
                    paint(DIM, format!("{}{time}", printable(&case.outlook)))
                ),
            );
            for hook in &case.hooks {
                write_hook(page, hook);
            }
        }
    }
}

fn write_hook(page: &mut Page, hook: &HookRunReport) {
    let Some(printed) = &hook.printed else { return };
    let line =
        format!("{} ({}:{}): {} after {}", hook.name, hook.source, hook.line, hook.ending, duration(hook.ms));
    page.wrapped(9, 11, &printable(&line));
    for (label, text) in
        [("input ", &words::value(&printed.input)), ("output", &printed.output), ("stderr", &printed.stderr)]
    {
        let lines = Vec::from_iter(
            text.lines().take(LINES_SHOWN).map(|line| printable(&clip(line, 2000)).into_owned()),
        );
        if !text.trim().is_empty() {
            page.wrapped(11, 19, &format!("{}  {}", paint(DIM, label), lines.join("\n")));
        }
    }
}
