//! Orders the findings for a reader: the most important first, and each cause once.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use hookproof_model::report::{Finding, Report, Subject};
use hookproof_model::text::printable;
use hookproof_model::{Rule, Verdict};

/// From this many tools on, a warning or a marked line with the same message is shown by one example.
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
    /// The codes of other findings on the same place, which are not shown again.
    pub also: Vec<&'a str>,
    /// The same in words.
    pub also_in_words: Option<String>,
    /// Whether the others' evidence differs from this.
    pub is_example: bool,
}

/// One subject's findings with one code and verdict.
struct Found<'a> {
    name: &'a str,
    findings: Vec<&'a Finding>,
    also: Vec<&'a str>,
}

/// Each finding with the index of its subject: those that count, the worst, and then in the subjects' order.
pub fn by_importance<'a>(subjects: &[Subject<'a>]) -> Vec<(usize, &'a Finding)> {
    let mut all: Vec<_> = subjects
        .iter()
        .enumerate()
        .flat_map(|(index, subject)| subject.findings().into_iter().map(move |finding| (index, finding)))
        .collect();
    all.sort_by_key(|(_, finding)| (!finding.counts(), Reverse(finding.verdict)));
    all
}

pub fn groups<'a>(report: &'a Report, subjects: &'a [Subject<'a>]) -> Vec<Group<'a>> {
    let mut groups: Vec<((&str, Verdict), Vec<Found>)> = Vec::new();
    let mut found = HashMap::new();
    let mut shown = HashMap::new();
    for (subject, finding) in by_importance(subjects) {
        let key = (finding.code.as_str(), finding.verdict);
        let place = &finding.place;
        // Changes to one file or one table have one cause.
        let store = place.pointer.as_deref().and_then(|pointer| pointer.split(['#', '[']).next());
        let cause = match store {
            Some(store) if place.after.is_some() => Some((subject, &place.block, store, finding.counts())),
            _ => None,
        };
        let earlier: Option<&(usize, usize)> = cause.and_then(|cause| shown.get(&cause));
        if let Some(&(group, position)) = earlier.filter(|(group, _)| groups[*group].0.0 != key.0) {
            let also = &mut groups[group].1[position].also;
            also.extend(Some(key.0).filter(|code| !also.contains(code)));
            continue;
        }
        let group = groups.iter().position(|(other, _)| *other == key).unwrap_or(groups.len());
        if group == groups.len() {
            groups.push((key, Vec::new()));
        }
        let all = &mut groups[group].1;
        let position = *found.entry((group, subject)).or_insert(all.len());
        if position == all.len() {
            all.push(Found { name: &subjects[subject].name, findings: Vec::new(), also: Vec::new() });
        }
        all[position].findings.push(finding);
        shown.extend(cause.map(|cause| (cause, (group, position))));
    }
    let group = |((code, verdict), found): ((&'a str, _), _)| Group {
        code,
        verdict,
        rule: report.appendix().rules.get(code),
        entries: entries(found, report),
    };
    groups.into_iter().map(group).collect()
}

fn entries<'a>(found: Vec<Found<'a>>, report: &Report) -> Vec<Entry<'a>> {
    let gist = |finding: &'a Finding| (&finding.message, &finding.ignored, finding.known);
    let mut sharing: BTreeMap<_, usize> = BTreeMap::new();
    for found in &found {
        *sharing.entry(gist(found.findings[0])).or_default() += 1;
    }

    let mut entries: Vec<Entry> = Vec::new();
    let mut positions = BTreeMap::new();
    for Found { name, findings, also } in found {
        let first = findings[0];
        let is_routine =
            if first.excerpt.is_some() { findings.len() == 1 } else { first.verdict == Verdict::Warn };
        let by_example = is_routine && sharing[&gist(first)] >= MANY;
        let evidence = if by_example { String::new() } else { serde_json::json!(findings).to_string() };
        let position = *positions.entry((gist(first), evidence, also.clone())).or_insert(entries.len());
        match entries.get_mut(position) {
            Some(entry) => {
                entry.names.push(name.into());
                entry.is_example |= entry.findings != findings;
            }
            None => entries.push(Entry {
                names: vec![name.into()],
                findings,
                also_in_words: also_in_words(&also, report),
                also,
                is_example: false,
            }),
        }
    }
    entries
}

/// A sentence for each code that an entry stands for too.
fn also_in_words(codes: &[&str], report: &Report) -> Option<String> {
    let sentence = |code: &&str| {
        let title = report.appendix().rules.get(*code).map(|rule| format!(": {}", rule.title));
        format!("Also {code}{}.", title.unwrap_or_default())
    };
    (!codes.is_empty()).then(|| printable(&codes.iter().map(sentence).collect::<Vec<_>>().join(" ")).into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use hookproof_model::report::{CheckReport, Place, SuiteResult, ToolReport};

    fn finding(code: &str, verdict: Verdict, pointer: &str) -> Finding {
        let place = Place { pointer: Some(pointer.into()), after: Some(1.into()), ..Place::default() };
        Finding { code: code.into(), verdict, place, ..Finding::default() }
    }

    /// Each entry as its code, its tools and the codes that it stands for too.
    fn shown(tools: Vec<(&str, Vec<Finding>)>) -> Vec<String> {
        let tool = |(name, findings): (&str, _)| ToolReport {
            tool: name.into(),
            suite_results: vec![SuiteResult::new("suite", findings, Default::default())],
            ..ToolReport::default()
        };
        let report = Report::Check(CheckReport {
            tool_reports: tools.into_iter().map(tool).collect(),
            ..CheckReport::default()
        });
        let subjects = report.subjects();
        let line =
            |code: &str, entry: &Entry| format!("{code} {} {}", entry.names.join(","), entry.also.join(","));
        let lines = |group: Group| {
            Vec::from_iter(group.entries.iter().map(|entry| line(group.code, entry).trim().to_owned()))
        };
        groups(&report, &subjects).into_iter().flat_map(lines).collect()
    }

    #[test]
    fn the_worst_that_counts_comes_first_whatever_its_code() {
        let known = Finding { known: true, ..finding("A-1", Verdict::Fail, "/a") };
        let findings = vec![known, finding("B-1", Verdict::Warn, "/b"), finding("C-1", Verdict::Fail, "/c")];
        assert_eq!(shown(vec![("it", findings)]), ["C-1 it", "B-1 it", "A-1 it"]);
    }

    #[test]
    fn one_place_is_shown_under_one_code() {
        let findings =
            vec![finding("IDEMP-001", Verdict::Fail, "/took"), finding("DET-001", Verdict::Fail, "/took")];
        let other = vec![finding("DET-001", Verdict::Fail, "/took")];
        assert_eq!(shown(vec![("a", findings), ("b", other)]), ["IDEMP-001 a DET-001", "DET-001 b"]);
    }

    #[test]
    fn tools_with_equal_findings_share_an_entry() {
        let same = || vec![finding("A-1", Verdict::Fail, "/a")];
        assert_eq!(shown(vec![("a", same()), ("b", same())]), ["A-1 a,b"]);
    }
}
