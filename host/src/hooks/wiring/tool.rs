//! WIRE-003, WIRE-004 and WIRE-012: the hook against the server that runs.

use std::time::Duration;

use serde_json::Value;

use super::Rendered;
use crate::arguments;
use crate::claude::template;
use crate::hooks::codes::{INPUT_BREAKS_SCHEMA, NO_SUCH_TOOL, STARTS_TOO_LATE};
use crate::hooks::hook::{Hook, quoted};
use crate::model::json::Violation;
use crate::model::text::{duration, list, nearest};
use crate::model::{Tool, json};

/// `was_called` is whether a call was tried, and refused.
pub fn report_unlisted(hook: &mut Hook, tools: &[Tool], was_called: bool) {
    let names: Vec<&str> = tools.iter().map(|tool| tool.name.as_str()).collect();
    let written = hook.tool();
    let bare = written.rsplit_once("__").map_or(written.as_str(), |(_, bare)| bare);
    let meant = nearest(bare, names.iter().copied());
    let refusal = if was_called { ", and refuses a call to it" } else { "" };
    let others = meant.map_or_else(
        || format!("it has {}", if names.is_empty() { "no tools".into() } else { list(&names, 8) }),
        |meant| format!("the one that was meant is `{meant}`"),
    );
    let message = format!("`{}` does not list `{}`{refusal}; {others}", hook.server(), hook.tool());
    hook.report(&NO_SUCH_TOOL, message, hook.value_at("/tool"), meant.map(quoted));
}

/// The tool's own name, if the hook gives the one that Claude calls it by.
pub fn without_prefix(hook: &Hook) -> Option<String> {
    let (server, tool) = hook.entry["tool"].as_str()?.strip_prefix("mcp__")?.split_once("__")?;
    let letters =
        |name: &str| name.trim_start_matches("mcp__").replace(|letter: char| !letter.is_alphanumeric(), "");
    let key = hook.server().rsplit(':').next().unwrap_or_default();
    (!tool.is_empty() && letters(server).ends_with(&letters(key))).then(|| tool.into())
}

pub fn check_start(hook: &mut Hook, start: Duration) {
    /// The client's own limit, `MCP_TIMEOUT`.
    const LONGEST_MS: f64 = 30_000.0;
    let Some(event) = hook.event().filter(|event| event.waits_for_servers()) else { return };
    let (start_ms, timeout_ms) = (start.as_secs_f64() * 1000.0, hook.budget(event).p95_ms.min(LONGEST_MS));
    if start_ms > timeout_ms {
        let message = format!(
            "`{}` took {} to start, and the hook waits {}",
            hook.server(),
            duration(start_ms),
            duration(timeout_ms)
        );
        hook.report(&STARTS_TOO_LATE, message, hook.value_at("/timeout"), None);
    }
}

/// Empty if the schema cannot be checked, which can take for ever.
async fn violations(tool: &Tool, input: &Value) -> Vec<Violation> {
    let (schema, input) = (tool.input_schema().clone(), input.clone());
    let checking = tokio::task::spawn_blocking(move || json::violations(&schema, &input));
    match tokio::time::timeout(Duration::from_secs(2), checking).await {
        Ok(Ok(Ok(violations))) => violations,
        _ => Vec::new(),
    }
}

/// A guess that breaks the schema says nothing about the hook, so it gives way to a text that fits.
pub async fn fit_guesses(rendered: &mut Rendered, tool: &Tool) {
    if rendered.guessed.is_empty() {
        return;
    }
    let broken = violations(tool, &rendered.usual).await;
    let misfits = Vec::from_iter(
        rendered.guessed.iter().filter(|guess| broken.iter().any(|violation| violation.pointer == **guess)),
    );
    if misfits.is_empty() {
        return;
    }
    let mut demanding = tool.clone();
    if let Some(schema) = demanding.listing["inputSchema"].as_object_mut() {
        let given = rendered.usual.as_object().into_iter().flat_map(|members| members.keys().cloned());
        schema.insert("required".into(), given.collect());
    }
    let made_up = arguments::sample(&demanding, None).await.unwrap_or_default();
    for pointer in misfits {
        let Some(text) = made_up.pointer(pointer).and_then(Value::as_str) else {
            continue;
        };
        let inputs = [&mut rendered.usual, &mut rendered.varied].into_iter().chain(&mut rendered.when_active);
        inputs.filter_map(|input| input.pointer_mut(pointer)).for_each(|value| *value = text.into());
    }
}

pub async fn check_input(hook: &mut Hook, tool: &Tool, rendered: &Value) {
    for Violation { pointer, mut message, is_of_type } in violations(tool, rendered).await {
        let is_filled_in = hook
            .input()
            .pointer(&pointer)
            .and_then(Value::as_str)
            .is_some_and(|text| template::paths(text).next().is_some());
        if is_filled_in && is_of_type {
            message += "; a placeholder always yields a string";
        }
        let excerpt = if pointer.is_empty() && hook.entry.get("input").is_none() {
            hook.value_at("/tool")
        } else {
            hook.value_at(&format!("/input{pointer}"))
        };
        hook.report(&INPUT_BREAKS_SCHEMA, message, excerpt, None);
        if let Some(finding) = hook.findings.last_mut() {
            (finding.place.block, finding.place.after) =
                (Some("input".into()), rendered.pointer(&pointer).cloned());
            finding.place.pointer = Some(pointer);
        }
    }
}
