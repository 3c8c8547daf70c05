//! What the suites saw beside their findings, as one table for each suite.

use hookproof_model::Verdict;
use hookproof_model::report::{Report, Subject};
use hookproof_model::text::{clip, printable};

const ROWS: usize = 200;
const COLUMNS: usize = 10;

/// All of its text is printable.
pub struct Facts {
    pub suite: String,
    pub labels: Vec<String>,
    /// Each subject's name, and its text for each label. That is empty if it has none.
    pub rows: Vec<(String, Vec<String>)>,
}

pub fn facts(report: &Report, subjects: &[Subject]) -> Vec<Facts> {
    let shown = |text: &str| printable(&clip(text, 2000)).into_owned();
    let table = |suite: &str| {
        let seen = subjects.iter().filter_map(|subject| {
            Some((
                &subject.name,
                Vec::from_iter(subject.tool?.result(suite)?.facts().into_iter().take(COLUMNS)),
            ))
        });
        let seen = Vec::from_iter(seen.filter(|(_, facts)| !facts.is_empty()).take(ROWS));
        let mut labels: Vec<&str> = Vec::new();
        for (_, facts) in &seen {
            // Each new label goes after the one that it follows.
            let mut at = 0;
            for (label, _) in facts {
                at = 1 + labels.iter().position(|known| known == label).unwrap_or_else(|| {
                    labels.insert(at, label);
                    at
                });
            }
        }
        labels.truncate(COLUMNS);
        let cells = |facts: &[(String, String)]| {
            let cell = |label: &&str| {
                facts.iter().find(|(own, _)| own == label).map(|(_, text)| shown(text)).unwrap_or_default()
            };
            labels.iter().map(cell).collect()
        };
        let rows = seen.iter().map(|(name, facts)| (shown(name), cells(facts))).collect();
        (!seen.is_empty()).then(|| Facts {
            suite: shown(suite),
            labels: labels.iter().map(|label| shown(&clip(label, 24))).collect(),
            rows,
        })
    };
    report.suites().into_iter().filter_map(table).collect()
}

/// Each tool that passed on made-up arguments, with the start of its reply on one line. It is printable.
pub fn replies(subjects: &[Subject]) -> Vec<(String, String)> {
    let reply = |subject: &Subject| {
        let reply = subject.tool.filter(|_| subject.verdict() <= Verdict::Warn)?.reply.as_ref()?;
        let line = Vec::from_iter(reply.split_whitespace()).join(" ");
        Some((printable(&subject.name).into(), printable(&line).into()))
    };
    subjects.iter().filter_map(reply).take(ROWS).collect()
}
