//! Markdown, for a pull request or a job summary.
//!
//! Text from a server goes only into `<code>` and `<pre>`, with its punctuation as entities. There
//! it makes no link, image, mention or table cell.

use hookproof_model::Verdict;
use hookproof_model::report::{Report, SessionHook, Subject};
use hookproof_model::text::{list, printable};

use super::facts::{Facts, facts};
use super::groups::{Group, groups};
use super::next_step::next_step;
use super::{charts, notes, turns, words};

/// A comment on a pull request holds 65,536 characters.
const ROWS: usize = 100;
const ENTRIES: usize = 10;

pub fn render(report: &Report) -> String {
    let subjects = report.subjects_worst_first();
    let mut sections = vec![format!("## hookproof: {}", code(report.title()))];
    let aftermath = notes::aftermath(report.run()).into_iter();
    sections.extend(aftermath.map(|(label, text)| format!("**{}:** {}", code(&label), code(&text))));
    sections.push(escaped(&words::totals(report)));
    sections.extend(turns::totals(report));
    if !subjects.is_empty() {
        sections.push(table(report, &subjects));
    }
    let chart = |chart: charts::Chart| {
        format!(
            "{} ({} to {}; the highest is {}):\n\n<pre>{}</pre>",
            chart.title,
            chart.first,
            chart.last,
            chart.top,
            chart.lines(1).concat()
        )
    };
    sections.extend(charts::over_time(report, 72).into_iter().map(chart));
    sections.extend(turns::guards(report).into_iter().map(stopped));
    let notes = notes::notes(report, &subjects, true)
        .into_iter()
        .map(|(label, text)| format!("- {}: {}", escaped(&label), code(&text)));
    sections.extend(groups(report, &subjects).iter().map(finding_group));
    sections.extend(facts(report, &subjects).iter().map(facts_table));
    sections.extend(Some(notes.collect::<Vec<_>>().join("\n")).filter(|notes| !notes.is_empty()));
    sections.push(format!("**Next:** {}", code(&next_step(report).replace('`', ""))));
    sections.join("\n\n") + "\n"
}

fn escaped(text: &str) -> String {
    let mut safe = String::new();
    for (at, character) in text.char_indices() {
        let is_inside_word = text[..at].ends_with(char::is_alphanumeric)
            && text[at + character.len_utf8()..].starts_with(char::is_alphanumeric);
        match character {
            '<' => safe.push_str("&lt;"),
            '>' => safe.push_str("&gt;"),
            '&' => safe.push_str("&amp;"),
            '_' if is_inside_word => safe.push('_'),
            // GitHub links an address even inside `<code>`. It finds an e-mail address after it has read the entities.
            ':' if text[at..].starts_with("://") => safe.push_str("&#58;"),
            '.' if at
                .checked_sub(3)
                .and_then(|start| text.get(start..at))
                .is_some_and(|word| word.eq_ignore_ascii_case("www")) =>
            {
                safe.push_str("&#46;")
            }
            '@' if is_inside_word => safe.push_str("&#64;<wbr>"),
            '\\' | '`' | '*' | '_' | '~' | '[' | ']' | '|' | '$' | '@' => {
                safe.push_str(&format!("&#{};", u32::from(character)))
            }
            _ => safe.push(character),
        }
    }
    safe
}

fn code(text: &str) -> String {
    format!("<code>{}</code>", escaped(&printable(text)))
}

/// A rule's own words, whose backticks mark code.
fn prose(text: &str) -> String {
    text.split('`')
        .enumerate()
        .map(|(index, part)| if index % 2 == 1 { code(part) } else { escaped(&printable(part)) })
        .collect()
}

fn verdict(verdict: Verdict) -> String {
    if verdict == Verdict::Fail { "**FAIL**".into() } else { verdict.to_string() }
}

fn table(report: &Report, subjects: &[Subject]) -> String {
    let suites = report.suites();
    let heading: Vec<String> = match report {
        Report::Check(_) => {
            ["Tool", "Score"].iter().chain(&suites).map(|name| escaped(&printable(name))).collect()
        }
        _ => {
            let [subject, outlook] = words::headings(report);
            [subject, "Verdict", "Where", outlook].map(String::from).into()
        }
    };
    let cells = |subject: &Subject| match (subject.listed, subject.tool) {
        (Some(hook), _) => {
            vec![verdict(hook.verdict), code(&hook.place()), prose(hook.outlook)]
        }
        (None, tool) => {
            let results = suites.iter().map(|suite| {
                tool.and_then(|tool| tool.result(suite))
                    .map(|result| verdict(result.verdict))
                    .unwrap_or_default()
            });
            tool.map(|tool| tool.score.to_string()).into_iter().chain(results).collect()
        }
    };
    let mut lines =
        vec![format!("| {} |", heading.join(" | ")), format!("|{}", "---|".repeat(heading.len()))];
    lines.extend(
        subjects
            .iter()
            .take(ROWS)
            .map(|subject| format!("| {} | {} |", code(&subject.name), cells(subject).join(" | "))),
    );
    if subjects.len() > ROWS {
        lines.push(format!("\nThe JSON report has {} more.", subjects.len() - ROWS));
    }
    lines.join("\n")
}

fn stopped(hook: &SessionHook) -> String {
    let lines = hook
        .stopped
        .iter()
        .take(ENTRIES)
        .map(|stopped| format!("- turn {}: {}", stopped.turn, code(&stopped.what)));
    format!(
        "{} would have blocked {}:\n\n{}",
        code(&hook.full_name()),
        hook.refusals(),
        Vec::from_iter(lines).join("\n")
    )
}

fn facts_table(Facts { suite, labels, rows }: &Facts) -> String {
    let line = |first: &str, cells: &[String]| {
        let cell = |text: &String| if text.is_empty() { String::new() } else { code(text) };
        format!("| {first} | {} |", Vec::from_iter(cells.iter().map(cell)).join(" | "))
    };
    let rows =
        Vec::from_iter(rows.iter().take(ROWS).map(|(name, texts)| line(&code(name), texts))).join("\n");
    format!(
        "### What {} saw\n\n{}\n|{}\n{rows}",
        escaped(suite),
        line("", labels),
        "---|".repeat(labels.len() + 1)
    )
}

fn finding_group(group: &Group) -> String {
    let title = group.rule.map(|rule| prose(&rule.title)).unwrap_or_default();
    let mut parts = vec![format!("### {} {}: {title}", group.verdict, escaped(&printable(group.code)))];
    for entry in group.entries.iter().take(ENTRIES) {
        let evidence: Vec<String> = entry.findings.iter().map(|finding| words::finding(finding)).collect();
        let names: Vec<String> = entry.names.iter().map(|name| code(name)).collect();
        let example = if entry.is_example { " (the evidence is the first one's)" } else { "" };
        parts.push(format!(
            "In {}{example}:\n\n<pre>{}</pre>",
            list(&names, 20),
            escaped(&evidence.join("\n"))
        ));
        parts.extend(entry.also_in_words.as_deref().map(escaped));
    }
    let others: Vec<String> =
        group.entries.iter().skip(ENTRIES).flat_map(|entry| &entry.names).map(|name| code(name)).collect();
    if !others.is_empty() {
        parts.push(format!("Also in {}.", list(&others, 20)));
    }
    parts.extend(group.rule.map(|rule| format!("Fix: {}", prose(&rule.fix))));
    parts.join("\n\n")
}
