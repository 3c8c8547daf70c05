//! One line for each case, and with `-v` what each hook got and printed.

use hookproof_model::report::{CaseReport, HookRunReport, NotFired};
use hookproof_model::text::{clip, duration, printable};

use super::page::{BOLD, DIM, Page, badge, paint, width};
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
            write_hooks(page, case, 9);
        }
    }
}

pub fn write_event(page: &mut Page, case: &CaseReport) {
    page.wrapped(0, 2, &paint(BOLD, printable(&case.name)));
    page.gap();
    write_hooks(page, case, 2);
    if case.hooks.is_empty() && case.not_fired.is_empty() {
        page.line(&format!("  The project has no hook on {}.", case.event));
    }
    page.gap();
    page.wrapped(0, 2, &format!("{} {}", paint(BOLD, "Outcome:"), printable(&case.outlook)));
    let input = case.outcome.updated_input.as_ref().map(words::value).unwrap_or_default();
    for (label, text) in
        [("Reason:", &case.outcome.reason), ("Context:", &case.outcome.context), ("New input:", &input)]
    {
        if !text.is_empty() {
            page.wrapped(0, 2, &format!("{} {}", paint(DIM, label), first_lines(text)));
        }
    }
}

fn first_lines(text: &str) -> String {
    Vec::from_iter(text.lines().take(LINES_SHOWN).map(|line| printable(&clip(line, 2000)).into_owned()))
        .join("\n")
}

fn write_hooks(page: &mut Page, case: &CaseReport, indent: usize) {
    for hook in &case.hooks {
        write_hook(page, hook, indent);
    }
    for NotFired { name, source, line, why } in &case.not_fired {
        page.wrapped(
            indent,
            indent + 2,
            &paint(DIM, printable(&format!("{name} ({source}:{line}) was not run: {why}"))),
        );
    }
}

fn write_hook(page: &mut Page, hook: &HookRunReport, indent: usize) {
    let Some(printed) = &hook.printed else { return };
    let line =
        format!("{} ({}:{}): {} after {}", hook.name, hook.source, hook.line, hook.ending, duration(hook.ms));
    page.wrapped(indent, indent + 2, &printable(&line));
    for (label, text) in
        [("input ", &words::value(&printed.input)), ("output", &printed.output), ("stderr", &printed.stderr)]
    {
        if !text.trim().is_empty() {
            page.wrapped(indent + 2, indent + 10, &format!("{}  {}", paint(DIM, label), first_lines(text)));
        }
    }
}
