//! Orders the findings for a reader: by code, worst first, and what many tools share said once.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::model::report::{Finding, Report, Subject};
use crate::model::{Rule, Verdict};

/// From this many tools on, a warning with the same message is shown by one example.
const MANY: usize = 4;

/// All findings with one code and verdict.
pub struct Group<'a> {
    pub code: &'a str,
    pub verdict: Verdict,
    pub rule: Option<&'a Rule>,
    pub entries: Vec<Entry<'a>>,
}

/// Findings that one or more subjects have.
pub struct Entry<'a> {
    pub names: Vec<String>,
    /// Those of the first subject.
    pub findings: Vec<&'a Finding>,
    /// Whether the others' evidence differs from this.
    pub is_example: bool,
}

pub fn groups<'a>(report: &'a Report, subjects: &[Subject<'a>]) -> Vec<Group<'a>> {
    let mut by_code: BTreeMap<_, Vec<(&str, Vec<&Finding>)>> = BTreeMap::new();
    for subject in subjects {
        let mut own: BTreeMap<_, Vec<&Finding>> = BTreeMap::new();
        for finding in subject.findings() {
            own.entry((Reverse(finding.verdict), finding.code.as_str())).or_default().push(finding);
        }
        own.into_iter()
            .for_each(|(key, findings)| by_code.entry(key).or_default().push((&subject.name, findings)));
    }
    let group = |((Reverse(verdict), code), found): ((_, &'a str), _)| Group {
        code,
        verdict,
        rule: report.appendix().rules.get(code),
        entries: entries(found),
    };
    by_code.into_iter().map(group).collect()
}

fn entries<'a>(found: Vec<(&str, Vec<&'a Finding>)>) -> Vec<Entry<'a>> {
    let gist = |finding: &'a Finding| (&finding.message, &finding.ignored, finding.known);
    let mut sharing: BTreeMap<_, usize> = BTreeMap::new();
    found.iter().for_each(|(_, findings)| *sharing.entry(gist(findings[0])).or_default() += 1);

    let mut entries: Vec<Entry> = Vec::new();
    let mut positions = BTreeMap::new();
    for (name, findings) in found {
        let first = findings[0];
        let by_example =
            first.verdict == Verdict::Warn && first.excerpt.is_none() && sharing[&gist(first)] >= MANY;
        let evidence = if by_example { String::new() } else { serde_json::json!(findings).to_string() };
        let position = *positions.entry((gist(first), evidence)).or_insert(entries.len());
        match entries.get_mut(position) {
            Some(entry) => {
                entry.names.push(name.into());
                entry.is_example |= entry.findings != findings;
            }
            None => entries.push(Entry { names: vec![name.into()], findings, is_example: false }),
        }
    }
    entries.sort_by_key(|entry| !entry.findings[0].counts());
    entries
}
