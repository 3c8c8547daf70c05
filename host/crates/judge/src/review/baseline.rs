//! Holds a report against an earlier one.

use std::collections::{HashMap, HashSet};

use hookproof_claude::matcher::Matcher;
use hookproof_claude::{Event, RULES};
use hookproof_model::report::{
    Comparison, Finding, HookReport, Named, Report, Subject, SuiteResult, Timing, ToolReport,
};
use serde_json::Value;

use crate::codes;

/// Marks each finding that is neither new nor worse. `is_partial` says that the audit left some
/// tools out, which then have not gone away.
pub fn compare(report: &mut Report, baseline: &Report, is_partial: bool) {
    let earlier_subjects = baseline.subjects();
    let mut earlier: HashMap<&str, Vec<&Subject>> = HashMap::new();
    earlier_subjects.iter().for_each(|subject| earlier.entry(&subject.name).or_default().push(subject));

    let mut comparison =
        Comparison { generated_at: baseline.run().generated_at.clone(), ..Comparison::default() };
    let mut known = HashSet::new();
    let subjects = report.subjects();
    for now in &subjects {
        let Some(befores) = earlier.get(now.name.as_str()) else {
            comparison.added.push(now.name.clone());
            continue;
        };
        let is_known = |finding: &&Finding| befores.iter().any(|before| was_there(finding, now, before));
        known.extend(
            now.findings()
                .into_iter()
                .filter(is_known)
                .map(|finding| (now.name.clone(), finding.code.clone(), finding.verdict)),
        );
        let lists = [
            (&mut comparison.fixed, fixed(befores[0], now)),
            (&mut comparison.changed, changed_parts(befores[0].tool, now.tool)),
        ];
        for (list, what) in lists.into_iter().filter(|(_, what)| !what.is_empty()) {
            list.push(Named { name: now.name.clone(), what });
        }
    }
    comparison.changed_components = super::components::changed(
        &baseline.appendix().components,
        &report.appendix().components,
        is_partial,
    );
    if !is_partial {
        (comparison.removed, comparison.removed_guards) = removed(report, baseline);
    }

    report.for_each_finding(|_, name, finding| {
        finding.known = known.contains(&(name.into(), finding.code.clone(), finding.verdict))
    });
    report.ends_mut().1.baseline = Some(comparison);
}

/// The names that are gone, and those of the guards among them. Two hooks may share a name.
fn removed(report: &Report, baseline: &Report) -> (Vec<String>, Vec<String>) {
    let (Report::Hooks(now), Report::Hooks(before)) = (report, baseline) else {
        let present: HashSet<String> = report.subjects().into_iter().map(|subject| subject.name).collect();
        return (
            baseline
                .subjects()
                .into_iter()
                .map(|subject| subject.name)
                .filter(|name| !present.contains(name))
                .collect(),
            Vec::new(),
        );
    };
    let earlier = || before.hooks.iter().filter(|hook| now.takes_in(hook.kind));
    let gone = |earlier: Vec<&HookReport>, stands_in: fn(&HookReport, &HookReport) -> bool| {
        let mut left = Vec::from_iter(&now.hooks);
        let is_gone = |before: &&HookReport| {
            let candidates = left.iter().enumerate().filter(|(_, now)| stands_in(now, before));
            let closest = candidates.min_by_key(|(_, now)| now.name() != before.name()).map(|(at, _)| at);
            closest.map(|at| left.swap_remove(at)).is_none()
        };
        earlier.into_iter().filter(is_gone).map(HookReport::name).collect()
    };
    (
        gone(earlier().collect(), |now, before| now.name() == before.name()),
        gone(earlier().filter(|hook| can_block(hook)).collect(), guards_as_much),
    )
}

/// The same hook, under a matcher that is no narrower, that still stops something if it did.
fn guards_as_much(now: &HookReport, before: &HookReport) -> bool {
    let covers = |event: &Event| {
        let [wide, narrow] = [now, before].map(|hook| Matcher::new(hook.matcher.as_deref(), event));
        matches!(wide, Matcher::All)
            || matches!(narrow, Matcher::Names(names) if names.iter().all(|name| wide.matches(name)))
    };
    let fires_as_much = match (&now.firing, &before.firing) {
        (Some(now), Some(before)) => now.covers(before),
        _ => (&now.command, &now.url) == (&before.command, &before.url),
    };
    let is_unsure = |hook: &HookReport| hook.findings.iter().any(|code| code == "WIRE-007");
    (&now.event, &now.server, &now.tool) == (&before.event, &before.server, &before.tool)
        && can_block(now)
        && fires_as_much
        && (is_unsure(before) || !is_unsure(now))
        && (now.matcher == before.matcher || RULES.event(&now.event).is_some_and(covers))
        && !stops_nothing_now(now, before)
}

/// Whether a count that a suite lists under `guarding` has fallen to 0.
fn stops_nothing_now(now: &HookReport, before: &HookReport) -> bool {
    let (Some(now), Some(before)) = (&now.tool_report, &before.tool_report) else { return false };
    now.suite_results.iter().any(|result| {
        let keys = result.details.get("guarding");
        let count = |result: Option<&SuiteResult>, key: &str| result?.details.get(key).as_u64();
        keys.as_array().into_iter().flatten().filter_map(Value::as_str).any(|key| {
            count(Some(result), key) == Some(0) && count(before.result(&result.suite), key) > Some(0)
        })
    })
}

fn can_block(hook: &HookReport) -> bool {
    let never_fires = hook.findings.iter().any(|code| ["WIRE-006", "WIRE-008"].contains(&code.as_str()));
    !hook.is_async && !never_fires && RULES.event(&hook.event).is_some_and(Event::can_be_blocked)
}

fn was_there(finding: &Finding, now: &Subject, before: &Subject) -> bool {
    let figure = |finding: &Finding| {
        finding.place.after.as_ref()?.as_f64().filter(|_| finding.code.starts_with("SESSION-"))
    };
    let is_no_milder =
        |old: &&Finding| figure(old).zip(figure(finding)).is_none_or(|(old, new)| new <= 1.5 * old);
    let had_it = before
        .findings()
        .iter()
        .any(|old| old.code == finding.code && old.verdict >= finding.verdict && is_no_milder(old));
    match Overrun::behind(&finding.code, now, before) {
        Some(timing) if had_it => timing.now <= 2.0 * timing.before + 250.0,
        Some(timing) => timing.is_jitter(),
        None => had_it,
    }
}

/// The codes that are gone, from suites that did judge the tool this time.
fn fixed(before: &Subject, now: &Subject) -> Vec<String> {
    let was_judged_again = |finding: &&Finding| match before
        .tool
        .iter()
        .flat_map(|tool| &tool.suite_results)
        .find(|result| result.findings.contains(&finding.code))
    {
        Some(old) => now.tool.iter().flat_map(|tool| &tool.suite_results).any(|new| {
            new.suite == old.suite
                && new.verdict != hookproof_model::Verdict::Indeterminate
                && !new.findings.iter().any(|code| codes::is_about_the_calls(code))
        }),
        None => now.tool.is_some() || before.tool.is_none(),
    };
    let is_gone = |finding: &&Finding| {
        now.findings().iter().all(|new| new.code != finding.code)
            && !Overrun::behind(&finding.code, before, now).is_some_and(|timing| timing.is_jitter())
    };
    Finding::codes(before.findings().into_iter().filter(was_judged_again).filter(is_gone))
}

fn changed_parts(before: Option<&ToolReport>, now: Option<&ToolReport>) -> Vec<String> {
    let Some((old, new)) = before
        .zip(now)
        .map(|(old, new)| (&old.definition, &new.definition))
        .filter(|(old, _)| !old.is_empty())
    else {
        return Vec::new();
    };
    let parts: std::collections::BTreeSet<&String> = old.keys().chain(new.keys()).collect();
    parts.into_iter().filter(|part| old.get(*part) != new.get(*part)).cloned().collect()
}

/// A measurement that is over its budget, and the same measurement in the other report.
struct Overrun {
    now: f64,
    before: f64,
    has_same_budget: bool,
}

impl Overrun {
    fn behind(code: &str, now: &Subject, before: &Subject) -> Option<Self> {
        let tools = [now, before].into_iter().filter_map(|subject| subject.tool);
        let timed = tools
            .flat_map(|tool| &tool.suite_results)
            .find_map(|result| result.details.get("timed").get(code).cloned())?;
        let (times, budget) = (
            Vec::from_iter(timed["times"].as_array()?.iter().filter_map(Value::as_str)),
            timed["budget"].as_str()?,
        );
        let (now, before) = (now.tool?.timing.as_ref()?, before.tool?.timing.as_ref()?);
        let limit =
            |timing: &Timing| if budget == "p50" { timing.p50_budget_ms } else { timing.p95_budget_ms };
        let over = times.iter().find(|name| time_called(name, now) > Some(limit(now)))?;
        // A call that was cancelled has no like in a run where none was.
        let earlier = [over].into_iter().chain(&times).find_map(|name| time_called(name, before))?;
        Some(Self {
            now: time_called(over, now)?,
            before: earlier,
            has_same_budget: limit(now) == limit(before),
        })
    }

    /// Whether it crossed the budget by no more than timings wander.
    fn is_jitter(&self) -> bool {
        self.has_same_budget && self.now <= 1.25 * self.before + 25.0
    }
}

fn time_called(name: &str, timing: &Timing) -> Option<f64> {
    match name {
        "cancelled" => timing.cancelled_after_ms,
        "p50" => timing.percentile(50),
        "p95" => timing.percentile(95),
        "first" => timing.first_call_ms,
        "varied" => timing.varied_call_ms,
        _ => None,
    }
}
