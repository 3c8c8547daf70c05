//! Each finding with its evidence and its fix, and what the tools changed.

use hookproof_model::Verdict;
use hookproof_model::report::{Changes, Place, Subject};
use hookproof_model::text::{clip, list, printable};

use super::excerpt::excerpt;
use super::page::{ADDED, BOLD, DIM, Page, REMOVED, paint, style_of, width};
use crate::facts::Facts;
use crate::groups::{Entry, Group};
use crate::words;

/// How many characters of a value are shown. The JSON report has more.
const VALUE_LENGTH: usize = 170;
const NAMES_SHOWN: usize = 8;
const CHANGES_SHOWN: usize = 3;
const REPLIES_SHOWN: usize = 50;

pub fn write_group(page: &mut Page, group: &Group) {
    let title = group.rule.map(|rule| paint(BOLD, printable(&rule.title))).unwrap_or_default();
    page.gap();
    page.wrapped(
        0,
        2,
        &format!(
            "{} {title}",
            paint(style_of(group.verdict), format!("{} {}", group.verdict, printable(group.code)))
        ),
    );
    let (shown, others) =
        group.entries.split_at(group.entries.len().min(if group.verdict == Verdict::Fail { 25 } else { 10 }));
    for entry in shown {
        write_entry(page, entry);
    }
    if !others.is_empty() {
        let names: Vec<_> =
            others.iter().flat_map(|entry| &entry.names).map(|name| printable(name)).collect();
        page.wrapped(2, 4, &format!("also {}; `-o json` has their evidence", list(&names, 20)));
    }
    if let Some(rule) = group.rule {
        page.wrapped(2, 7, &format!("{} {}", paint(DIM, "Fix:"), printable(&rule.fix)));
    }
}

fn write_entry(page: &mut Page, entry: &Entry) {
    let mut said = None;
    for finding in &entry.findings {
        if said.replace(&finding.message) != Some(&finding.message) {
            let excuse =
                words::excuse(finding).map(|excuse| paint(DIM, format!(" ({excuse})"))).unwrap_or_default();
            page.wrapped(
                2,
                4,
                &format!(
                    "{}: {}{excuse}",
                    paint(BOLD, printable(&list(&entry.names, NAMES_SHOWN))),
                    words::message(finding)
                ),
            );
        }
        if let Some(marked) = &finding.excerpt {
            for line in excerpt(marked, finding.correction.as_deref(), page.width).lines() {
                page.line(&format!("    {line}"));
            }
        }
        write_place(
            page,
            4,
            &finding.place,
            if entry.is_example && finding.excerpt.is_none() {
                format!("in {}, ", printable(&entry.names[0]))
            } else {
                String::new()
            },
        );
    }
    if let Some(also) = &entry.also_in_words {
        page.wrapped(4, 4, &paint(DIM, also));
    }
}

/// One line if it fits, else the two values below their place, as in a diff.
fn write_place(page: &mut Page, indent: usize, place: &Place, lead: String) {
    let place = place.clone().cut_to(VALUE_LENGTH);
    let location = lead + &words::location(&place);
    let (before, after) = (place.before.as_ref().map(words::value), place.after.as_ref().map(words::value));
    let values = match (&before, &after) {
        (Some(before), Some(after)) => format!("{} → {}", paint(REMOVED, before), paint(ADDED, after)),
        (Some(before), None) => format!("{} → nothing", paint(REMOVED, before)),
        (None, Some(after)) => after.clone(),
        (None, None) => String::new(),
    };
    let line = if location.is_empty() { values } else { format!("{}  {values}", paint(DIM, &location)) };
    if indent + width(&line) <= page.width || location.is_empty() {
        return page.wrapped(indent, indent, &line);
    }
    page.wrapped(indent, indent + 2, &paint(DIM, location));
    let is_pair = before.is_some();
    if let Some(before) = before {
        page.wrapped(indent + 2, indent + 4, &paint(REMOVED, format!("- {before}")));
    }
    if let Some(after) = after {
        page.wrapped(
            indent + 2,
            indent + 2 + 2 * usize::from(is_pair),
            &if is_pair { paint(ADDED, format!("+ {after}")) } else { after },
        );
    }
}

pub fn write_facts(page: &mut Page, Facts { suite, labels, rows }: &Facts) {
    let column = labels.iter().map(|label| width(label)).max().unwrap_or(0);
    page.gap();
    page.line(&paint(BOLD, format!("What {suite} saw")));
    for (name, texts) in rows {
        page.wrapped(2, 4, &paint(BOLD, name));
        for (label, text) in labels.iter().zip(texts).filter(|(_, text)| !text.is_empty()) {
            page.wrapped(
                4,
                6 + column,
                &format!("{}{}  {text}", paint(DIM, label), " ".repeat(column - width(label))),
            );
        }
    }
}

pub fn write_replies(page: &mut Page, replies: &[(String, String)]) {
    if !replies.is_empty() {
        page.gap();
        page.wrapped(
            0,
            2,
            &format!("{} Check that none is an error.", paint(BOLD, "Replies to made-up arguments.")),
        );
    }
    for (name, reply) in replies.iter().take(REPLIES_SHOWN) {
        let room = page.width.saturating_sub(width(name) + 5).max(20);
        page.wrapped(2, 4, &format!("{name}  {}", paint(DIM, clip(reply, room))));
    }
    if replies.len() > REPLIES_SHOWN {
        page.line(&paint(
            DIM,
            format!("  and {} more; `-o json` has them all", replies.len() - REPLIES_SHOWN),
        ));
    }
}

pub fn write_changes(page: &mut Page, subjects: &[Subject]) {
    for (index, doings) in words::doings(subjects, 5).into_iter().take(50).enumerate() {
        if index == 0 {
            page.gap();
            page.line(&paint(BOLD, "What the calls did"));
        }
        page.wrapped(2, 4, &paint(BOLD, printable(doings.name)));
        for (verb, items) in &doings.traced {
            page.wrapped(4, 6, &format!("{verb} {items}"));
        }
        if let Some(state) = doings.state {
            for (step, changes) in state.steps() {
                write_step(page, step, changes);
            }
        }
    }
}

fn write_step(page: &mut Page, step: &str, changes: &Changes) {
    page.line(&format!("    {step}:{}", if changes.total == 0 { " nothing" } else { "" }));
    let (shown, left_out) = words::clearest(changes, CHANGES_SHOWN);
    for change in shown {
        let added = if change.place.before.is_none() { "added " } else { "" };
        write_place(
            page,
            6,
            &change.place,
            format!("{added}{}", if change.bookkeeping { "(bookkeeping) " } else { "" }),
        );
    }
    if left_out > 0 {
        page.line(&paint(DIM, format!("      and {left_out} more")));
    }
}
