//! The report for a terminal: the verdicts, worst first; each finding with its evidence and its
//! fix; and a last line with the next step.

mod cases;
mod excerpt;
mod findings;
mod hooks;
mod page;
mod session;
mod table;

pub use cases::of_one_event;
pub use excerpt::excerpt;
use page::{ADDED, BOLD, DIM, Page, REMOVED, paint};
pub use page::{WIDTH, style_of, wrapping};

use super::facts::facts;
use super::groups::groups;
use super::{notes, words};
use hookproof_model::Verdict;
use hookproof_model::report::{Report, Run};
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

/// What was really changed. Every output starts with it.
pub fn aftermath(run: &Run) -> String {
    let mut page = Page::default();
    for (label, text) in notes::aftermath(run) {
        page.wrapped(0, 2, &format!("{} {text}", paint(style_of(Verdict::Warn), format!("{label}:"))));
    }
    if !page.0.is_empty() {
        page.gap();
    }
    page.0
}

pub fn render(report: &Report) -> String {
    let mut page = Page(aftermath(report.run()));
    let subjects = report.subjects_worst_first();
    page.wrapped(0, 2, &format!("{}: {}", paint(BOLD, printable(report.title())), words::totals(report)));
    match report {
        Report::Check(_) if subjects.is_empty() => {}
        Report::Check(_) => table::write(&mut page, &subjects, &report.suites()),
        Report::Hooks(report) => hooks::write_verdicts(&mut page, &report.hooks),
        Report::Test(report) => cases::write(&mut page, &report.cases),
        Report::Session(_) => session::write(&mut page, report, &subjects),
    }
    for group in groups(report, &subjects) {
        findings::write_group(&mut page, &group);
    }
    for facts in &facts(report, &subjects) {
        findings::write_facts(&mut page, facts);
    }
    findings::write_changes(&mut page, &subjects);
    if let Report::Check(check) = report {
        hooks::write_snippets(&mut page, check);
    }
    page.gap();
    for (label, text) in notes::notes(report, &subjects) {
        page.wrapped(0, 2, &format!("{} {text}", paint(DIM, format!("{label}:"))));
    }
    page.wrapped(0, 6, &format!("{} {}", paint(BOLD, "Next:"), notes::next_step(report)));
    page.0
}
