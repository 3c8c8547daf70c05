//! The report for a terminal: the verdicts, worst first; each finding with its evidence and its
//! fix; and a last line with the next step.

mod findings;
mod page;
mod table;

use page::{BOLD, DIM, Page, paint};
pub use page::{WIDTH, style_of};

use super::groups::groups;
use super::words;
use crate::model::report::{Report, Subject};
use crate::model::text::{list, printable};

pub fn render(report: &Report) -> String {
    let mut page = Page::default();
    let subjects = report.subjects_worst_first();
    page.wrapped(0, 2, &format!("{}: {}", paint(BOLD, printable(report.title())), words::totals(report)));
    match report {
        Report::Check(_) if subjects.is_empty() => {}
        Report::Check(_) => table::write(&mut page, &subjects, &report.suites()),
        Report::Hooks(_) => {}
    }
    for group in groups(report, &subjects) {
        findings::write_group(&mut page, &group);
    }
    findings::write_changes(&mut page, &subjects);
    page.gap();
    write_footnotes(&mut page, report, &subjects);
    page.wrapped(0, 6, &format!("{} {}", paint(BOLD, "Next:"), words::next_step(report)));
    page.0
}

fn write_footnotes(page: &mut Page, report: &Report, subjects: &[Subject]) {
    let mut note = |label: &str, text: &str| page.wrapped(0, 2, &paint(DIM, format!("{label}: {text}")));
    if let Some(watched) = words::watched(subjects) {
        note("Watched", &watched);
    }
    let was_blind = |subject: &&Subject| {
        subject.tool.is_some_and(|tool| {
            tool.replied
                && tool.detail("idempotency", "stateCompared").is_some_and(|compared| compared == false)
        })
    };
    let blind: Vec<_> = subjects.iter().filter(was_blind).map(|subject| printable(&subject.name)).collect();
    if !blind.is_empty() {
        note("State not fully seen, so a repeat may change more than is shown", &list(&blind, 8));
    }
    for component in report.appendix().components.iter().filter(|component| !component.builtin) {
        let grants: Vec<String> =
            component.grants.iter().map(|(grant, items)| format!("{grant} {}", list(items, 4))).collect();
        let grants = if grants.is_empty() { "nothing".into() } else { grants.join("; ") };
        note(&format!("Granted to {}", printable(&component.name)), &printable(&grants));
    }
}
