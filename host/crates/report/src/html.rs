//! One self-contained HTML page, with no script. The template escapes every value.

use anyhow::Result;
use askama::Template;
use hookproof_model::report::{Finding, Report, Subject, ToolReport};
use hookproof_model::text::{duration, printable};

use super::facts::{Facts, facts};
use super::groups::{Group, groups};
use super::next_step::next_step;
use super::{charts, notes, turns, words};

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report,
    subjects: &'a [Subject<'a>],
    suites: Vec<&'a str>,
    groups: Vec<Group<'a>>,
    doings: Vec<words::Doings<'a>>,
    facts: Vec<Facts>,
    chart: Chart,
}

pub fn render(report: &Report) -> Result<String> {
    let subjects = report.subjects_worst_first();
    let page = Page {
        report,
        subjects: &subjects,
        suites: report.suites(),
        groups: groups(report, &subjects),
        doings: words::doings(&subjects, 100),
        facts: facts(report, &subjects),
        chart: Chart::of(&subjects),
    };
    Ok(page.render()? + "\n")
}

impl Page<'_> {
    /// Such as "my-app: hooks".
    fn heading(&self) -> String {
        let project = self.report.run().project.as_ref().map(|name| format!("{name}: "));
        printable(&(project.unwrap_or_default() + self.report.title())).into()
    }

    /// The pieces of a rule's own words, and whether backticks mark each as code.
    fn prose(text: &str) -> Vec<(bool, String)> {
        text.split('`').enumerate().map(|(index, part)| (index % 2 == 1, printable(part).into())).collect()
    }

    /// The line before its mark, the mark, and the rest.
    fn marked_line(finding: &Finding) -> Option<[String; 3]> {
        let (text, mark) = finding.excerpt.as_ref().map(|excerpt| (&excerpt.text, &excerpt.mark))?;
        Some(
            [text.get(..mark.start)?.trim_start(), text.get(mark.clone())?, text.get(mark.end..)?]
                .map(|part| printable(part).into()),
        )
    }
}

/// Each call's latency against its budgets, on one logarithmic axis.
struct Chart {
    ticks: Vec<Mark>,
    rows: Vec<(String, Vec<Mark>)>,
}

struct Mark {
    /// In percent of the axis.
    at: String,
    class: &'static str,
    label: String,
}

impl Chart {
    fn of(subjects: &[Subject]) -> Self {
        let timed: Vec<_> = subjects
            .iter()
            .filter_map(|subject| Some((printable(&subject.name).into_owned(), timings(subject.tool?)?)))
            .collect();
        let decades = || timed.iter().flat_map(|(_, marks)| marks).map(|(_, _, ms)| ms.max(0.001).log10());
        let (low, high) = (decades().fold(0.0, f64::min).floor(), decades().fold(1.0, f64::max).ceil());
        let mark = |class, what: &str, ms: f64| Mark {
            at: format!("{:.2}", 100.0 * (ms.max(0.001).log10() - low) / (high - low)),
            class,
            label: format!(
                "{what}{}",
                if ms < 0.095 { format!("{:.0} µs", ms * 1000.0) } else { duration(ms).replace(".0 ", " ") }
            ),
        };
        Self {
            ticks: (low as i32..=high as i32)
                .take(20)
                .map(|decade| mark("tick", "", 10_f64.powi(decade)))
                .collect(),
            rows: timed
                .iter()
                .map(|(name, marks)| {
                    (name.clone(), marks.iter().map(|(class, what, ms)| mark(class, what, *ms)).collect())
                })
                .collect(),
        }
    }
}

/// Each mark's class, its words and its milliseconds. `None` if the tool was not timed.
fn timings(tool: &ToolReport) -> Option<Vec<(&'static str, &'static str, f64)>> {
    let timing = tool.timing.as_ref()?;
    let (p50, p95) = (Some(timing.p50_budget_ms), Some(timing.p95_budget_ms));
    let class = |ms: f64| {
        if ms > timing.p95_budget_ms {
            "call FAIL"
        } else if ms > timing.p50_budget_ms {
            "call WARN"
        } else {
            "call PASS"
        }
    };
    let timed = timing.timings_ms.iter().map(|&ms| (class(ms), "a timed call: ", ms));
    let others = [
        ("budget WARN", "p50 budget: ", p50),
        ("budget FAIL", "p95 budget: ", p95),
        ("first", "the first call: ", timing.first_call_ms),
    ];
    let varied = timing.varied_call_ms.map(|ms| (class(ms), "with another input: ", ms));
    Some(
        others
            .into_iter()
            .filter_map(|(class, what, ms)| Some((class, what, ms?)))
            .chain(timed)
            .chain(varied)
            .collect(),
    )
}
