//! The report for a terminal: each finding with its evidence and its fix, the verdicts, and a last line with the next step.

mod cases;
mod excerpt;
mod findings;
mod hooks;
mod page;
mod session;
mod table;

pub use excerpt::excerpt;
use page::{ADDED, BOLD, DIM, Page, REMOVED, paint};
pub use page::{WIDTH, style_of, wrapping};

use super::facts::{facts, replies};
use super::groups::groups;
use super::next_step::next_step;
use super::{notes, words};
use hookproof_model::Verdict;
use hookproof_model::report::{Report, Run, TestReport};
use hookproof_model::text::printable;

/// Colours a unified diff.
pub fn diff(text: &str) -> String {
    let style = |line: &str| match line.get(..3) {
        Some("---" | "+++") => BOLD,
        _ if line.starts_with('-') => REMOVED,
        _ if line.starts_with('+') => ADDED,
        _ => DIM,
    };
    text.lines().map(|line| paint(style(line), line) + "\n").collect()
}

/// How a person wants to read a report.
#[derive(Clone, Copy)]
pub struct Layout {
    /// In columns.
    pub width: usize,
    /// Whether a report of hooks shows what each one touched.
    pub is_verbose: bool,
}

/// What was really changed. Every output starts with it.
fn first_page(run: &Run, width: usize) -> Page {
    let mut page = Page::new(width);
    for (label, text) in notes::aftermath(run) {
        page.wrapped(0, 2, &format!("{} {text}", paint(style_of(Verdict::Warn), format!("{label}:"))));
    }
    if !page.text.is_empty() {
        page.gap();
    }
    page
}

/// What `try` shows.
pub fn of_one_event(report: &TestReport, width: usize) -> String {
    let mut page = first_page(&report.run, width);
    for case in &report.cases {
        cases::write_event(&mut page, case);
    }
    page.text
}

pub fn render(report: &Report, layout: Layout) -> String {
    let mut page = first_page(report.run(), layout.width);
    let subjects = report.subjects_worst_first();
    let in_detail = layout.is_verbose || !matches!(report, Report::Hooks(_));
    page.wrapped(0, 2, &format!("{}: {}", paint(BOLD, printable(report.title())), words::totals(report)));
    match report {
        Report::Check(_) if !subjects.is_empty() => table::write(&mut page, &subjects, &report.suites()),
        Report::Test(report) => cases::write(&mut page, &report.cases),
        Report::Session(_) => session::write(&mut page, report, &subjects),
        Report::Check(_) | Report::Hooks(_) | Report::History(_) => {}
    }
    for group in groups(report, &subjects) {
        findings::write_group(&mut page, &group);
    }
    for facts in &facts(report, &subjects) {
        findings::write_facts(&mut page, facts);
    }
    match report {
        Report::Hooks(report) => hooks::write_verdicts(&mut page, &report.hooks),
        Report::History(_) if !subjects.is_empty() => session::write(&mut page, report, &subjects),
        _ => {}
    }
    if in_detail {
        findings::write_replies(&mut page, &replies(&subjects));
        findings::write_changes(&mut page, &subjects);
    }
    if let Report::Check(check) = report {
        hooks::write_snippets(&mut page, check);
    }
    page.gap();
    for (label, text) in notes::notes(report, &subjects, in_detail) {
        page.wrapped(0, 2, &format!("{} {text}", paint(DIM, format!("{label}:"))));
    }
    page.wrapped(0, 6, &format!("{} {}", paint(BOLD, "Next:"), next_step(report)));
    page.text
}
