//! Says in plain words what each hook will do, and how long the person waits on each event.

use serde_json::Value;

use super::codes::{MALFORMED, NEVER_REACHED, NO_SUCH_SERVER, NO_SUCH_TOOL, NOT_AUDITABLE};
use super::hook::Hook;
use crate::model::report::{EventWait, Finding, HookReport, ToolReport};
use crate::model::text::duration;
use crate::model::{Secrets, Verdict};

pub fn hook_report(
    hook: &Hook,
    mut input: Value,
    tool_report: Option<ToolReport>,
    secrets: &Secrets,
) -> HookReport {
    let wiring = hook.findings.iter().map(|finding| finding.clone().fit_to_show(secrets));
    let evidence: Vec<Finding> = wiring
        .chain(Finding::distinct(tool_report.iter().flat_map(ToolReport::findings)).into_iter().cloned())
        .collect();
    let place = hook
        .findings
        .first()
        .and_then(|finding| finding.excerpt.clone())
        .filter(|_| hook.pointer.is_empty())
        .unwrap_or_else(|| hook.value_at(""));
    secrets.mask_value(&mut input);
    HookReport {
        source: place.path,
        line: place.line,
        event: hook.event().map_or(&hook.event_name, |event| &event.name).clone(),
        matcher: hook.matcher.clone().filter(|matcher| !matcher.is_empty()),
        server: hook.server().into(),
        tool: hook.tool().into(),
        input,
        verdict: evidence.iter().map(|finding| finding.verdict).max().unwrap_or_default(),
        outlook: outlook(hook, tool_report.as_ref()),
        findings: Finding::codes(&evidence),
        evidence,
        tool_report,
    }
}

fn outlook(hook: &Hook, tool: Option<&ToolReport>) -> String {
    let dead_ends = [
        (MALFORMED, "Never fires: Claude Code does not load it."),
        (NEVER_REACHED, "Never reaches the tool."),
        (NO_SUCH_SERVER, "Fails silently each time: there is no such server."),
        (NO_SUCH_TOOL, "Fails silently each time: there is no such tool to call."),
    ];
    if let Some((_, words)) = dead_ends.iter().find(|(rule, _)| hook.has(rule)) {
        return (*words).into();
    }
    let Some(event) = hook.event() else {
        return "Never fires in this release of Claude Code: the event is unknown.".into();
    };
    let mut sentences = vec![match &event.since {
        Some(since) => format!("Fires, from Claude Code {since} on."),
        None if hook.has(&super::codes::SOMETIMES_REACHED) => "Fires, but not always.".into(),
        None => "Fires.".into(),
    }];
    match tool.filter(|tool| tool.calls > 0) {
        None if hook.has(&NOT_AUDITABLE) => {
            sentences.push("The server was not reached, so nothing more is known.".into())
        }
        None => sentences.push("The tool was not called, so nothing more is known.".into()),
        Some(tool) => {
            sentences.extend(milliseconds(tool, "p50Ms").map(|ms| format!("Takes about {}.", duration(ms))));
            sentences.extend(tool.replied.then(|| effect_in_words(tool).into()));
            sentences
                .extend(tool.detail("hook-contract", "summary").and_then(Value::as_str).map(String::from));
        }
    }
    sentences.join(" ")
}

fn effect_in_words(tool: &ToolReport) -> &'static str {
    let changes_data =
        |changes: &crate::model::report::Changes| changes.shown.iter().any(|change| !change.bookkeeping);
    match &tool.state {
        Some(state) if changes_data(&state.repeat) => "Changes state each time.",
        Some(state) if changes_data(&state.first_call) => "Changes state the first time only.",
        Some(state) if state.gaps.is_empty() => "Changes no data.",
        _ => "What it changes could not be seen.",
    }
}

fn milliseconds(tool: &ToolReport, key: &str) -> Option<f64> {
    tool.detail("latency", key)?.as_f64()
}

/// The slowest of all calls, in milliseconds.
pub fn slowest(tool: &ToolReport) -> Option<f64> {
    ["p95Ms", "firstCallMs", "variedCallMs"]
        .into_iter()
        .filter_map(|key| milliseconds(tool, key))
        .reduce(f64::max)
}

/// The hooks of one event run at once, so the slowest decides. Matchers aside, this is the worst case.
pub fn waits(hooks: &[HookReport]) -> Vec<EventWait> {
    let is_loaded = |hook: &&HookReport| {
        !hook.evidence.iter().any(|finding| {
            finding.verdict == Verdict::Fail
                && [&MALFORMED.code, &NEVER_REACHED.code].contains(&&finding.code.as_str().into())
        })
    };
    let mut waits: Vec<EventWait> = Vec::new();
    for hook in
        hooks.iter().filter(is_loaded).filter(|hook| crate::claude::RULES.event(&hook.event).is_some())
    {
        let index = waits.iter().position(|wait| wait.event == hook.event).unwrap_or_else(|| {
            waits.push(EventWait {
                event: hook.event.clone(),
                hooks: 0,
                measured: 0,
                usual_ms: None,
                worst_ms: None,
            });
            waits.len() - 1
        });
        let wait = &mut waits[index];
        wait.hooks += 1;
        if let Some((tool, worst)) = hook.tool_report.as_ref().and_then(|tool| Some((tool, slowest(tool)?))) {
            let timeout = milliseconds(tool, "p95BudgetMs").unwrap_or(f64::INFINITY);
            let longer = |known: Option<f64>, ms: f64| Some(known.unwrap_or_default().max(ms.min(timeout)));
            wait.measured += 1;
            wait.usual_ms = longer(wait.usual_ms, milliseconds(tool, "p50Ms").unwrap_or(worst));
            wait.worst_ms = longer(wait.worst_ms, worst);
        }
    }
    waits
}
