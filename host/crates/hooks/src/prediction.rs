//! Says in plain words what each hook will do, and how long the person waits on each event.

use hookproof_claude::{Event, RULES};
use hookproof_model::report::{
    Changes, EventWait, Finding, Firing, HookReport, HooksReport, StateReport, ToolReport,
};
use hookproof_model::text::duration;
use hookproof_model::{HookKind, Rule, Schedule, Secrets, Verdict, credentials};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::hook::{Hook, Origin};
use super::lint::{self, MALFORMED, NEVER_FIRES, NOT_AUDITABLE, SOMETIMES_FIRES};

/// On its wiring alone.
pub fn hook_report(hook: &Hook, mut input: Value, findings: Vec<Finding>, secrets: &Secrets) -> HookReport {
    let place = hook.place();
    secrets.mask_value(&mut input);
    HookReport {
        source: place.path,
        line: place.line,
        event: hook.event().map_or(&hook.event_name, |event| &event.name).clone(),
        matcher: hook.matcher.clone().filter(|matcher| !matcher.is_empty()),
        server: hook.server().into(),
        tool: secrets.masked_name(&hook.tool()),
        kind: hook.kind,
        command: (hook.kind == HookKind::Command).then(|| secrets.masked(&hook.command_line())),
        url: (hook.kind == HookKind::Http).then(|| secrets.masked(&hook.url_in_short())),
        is_async: hook.schedule() != Schedule::Awaited,
        firing: hook.event().filter(|_| hook.is_valid).map(|event| firing(hook, event, secrets)),
        input,
        evidence: findings.into_iter().map(|finding| finding.fit_to_show(secrets)).collect(),
        ..HookReport::default()
    }
}

fn firing(hook: &Hook, event: &Event, secrets: &Secrets) -> Firing {
    let mut action = Value::from_iter(
        ["command", "args", "shell", "url", "prompt", "input"].map(|key| hook.entry[key].clone()),
    );
    action.sort_all_objects();
    Firing {
        condition: hook.condition().map(|rule| secrets.masked(rule)),
        timeout_ms: hook.budget(event).p95_ms,
        blocks_on_failure: hook.blocks_on_failure(),
        once: hook.entry["once"] == true,
        only_while_active: matches!(hook.origin, Origin::Frontmatter { .. }),
        action: hex::encode(&Sha256::digest(credentials::starred(&action.to_string()))[..6]),
    }
}

/// Completes a report on the wiring. Each tool comes with the index of its hook.
pub fn add_tools(report: &mut HooksReport, tools: impl IntoIterator<Item = (usize, ToolReport)>) {
    for (index, tool) in tools {
        if let Some(hook) = report.hooks.get_mut(index) {
            hook.evidence.extend(Finding::distinct(tool.findings()).into_iter().cloned());
            hook.tool_report = Some(tool);
        }
    }
    for hook in &mut report.hooks {
        hook.verdict = hook.evidence.iter().map(|finding| finding.verdict).max().unwrap_or_default();
        hook.findings = Finding::codes(&hook.evidence);
        hook.runs = Some(hook.tool_report.as_ref().map_or(0, |tool| tool.calls));
        hook.outlook = predict(hook, report.only_files);
    }
    report.summary.tally = report.hooks.iter().map(|hook| hook.verdict).collect();
    report.events = waits(&report.hooks);
}

fn predict(hook: &HookReport, only_files: bool) -> String {
    let has = |rule: &Rule| hook.findings.iter().any(|code| *code == rule.code);
    if let Some(words) = lint::ALL.iter().filter(|lint| has(&lint.rule)).find_map(|lint| lint.dead_end) {
        return words.into();
    }
    let Some(event) = RULES.event(&hook.event) else {
        return "Never fires in this release of Claude Code: the event is unknown.".into();
    };
    let mut sentences = vec![match &event.since {
        Some(since) => format!("Fires, from Claude Code {since} on."),
        None if has(&SOMETIMES_FIRES) => "Fires, but not always.".into(),
        None => "Fires.".into(),
    }];
    match hook.tool_report.as_ref().filter(|tool| tool.calls > 0) {
        None if hook.kind.needs_a_model() => {
            sentences.push("A model judges the event, so only the wiring was checked.".into())
        }
        None if only_files => sentences.push("Only the files were checked.".into()),
        None if hook.kind != HookKind::McpTool => {
            sentences.push("It was not run, so nothing more is known.".into())
        }
        None if has(&NOT_AUDITABLE) => {
            sentences.push("The server was not reached, so nothing more is known.".into())
        }
        None => sentences.push("The tool was not called, so nothing more is known.".into()),
        Some(tool) => {
            let usual = tool.timing.as_ref().and_then(|timing| timing.percentile(50));
            sentences.extend(usual.map(|ms| {
                format!(
                    "Takes about {}{}.",
                    duration(ms),
                    if hook.is_async { ", in the background" } else { "" }
                )
            }));
            sentences.extend(
                tool.state.as_ref().filter(|_| tool.replied).map(|state| effect_in_words(state).into()),
            );
            sentences.extend(tool.summaries().map(|(_, summary)| summary));
        }
    }
    sentences.join(" ")
}

fn effect_in_words(state: &StateReport) -> &'static str {
    let changes_data = |changes: &Changes| changes.shown.iter().any(|change| !change.bookkeeping);
    if changes_data(&state.repeat) {
        "Changes state each time."
    } else if state.gaps.is_empty() && !state.repeat.shown.is_empty() {
        "Writes to a log or a cache each time."
    } else if changes_data(&state.first_call) {
        "Changes state the first time only."
    } else if state.gaps.is_empty() {
        "Changes no data."
    } else {
        "What it changes could not be seen."
    }
}

/// The hooks of one event run at once, so the slowest decides. Matchers aside, this is the worst case.
fn waits(hooks: &[HookReport]) -> Vec<EventWait> {
    let is_loaded = |hook: &&HookReport| {
        !hook.evidence.iter().any(|finding| {
            finding.verdict == Verdict::Fail
                && [&MALFORMED.code, &NEVER_FIRES.code].contains(&&finding.code.as_str().into())
        })
    };
    let mut waits: Vec<EventWait> = Vec::new();
    for hook in
        hooks.iter().filter(is_loaded).filter(|hook| !hook.is_async && RULES.event(&hook.event).is_some())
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
        let timing = hook.tool_report.as_ref().and_then(|tool| tool.timing.as_ref());
        if let Some((timing, worst)) = timing.and_then(|timing| Some((timing, timing.slowest()?))) {
            let timeout = timing.p95_budget_ms;
            let longer = |known: Option<f64>, ms: f64| Some(known.unwrap_or_default().max(ms.min(timeout)));
            wait.measured += 1;
            wait.usual_ms = longer(wait.usual_ms, timing.percentile(50).unwrap_or(worst));
            wait.worst_ms = longer(wait.worst_ms, worst);
        }
    }
    waits
}
