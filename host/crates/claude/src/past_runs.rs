//! What Claude Code has noted of its hooks' runs, in the lines of a transcript. It notes no silent success, but on Stop.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::transcript::text_of;

/// What follows `hook` in each line that is worth parsing.
const SIGNS: [&[u8]; 4] = [b"_", b" error: ", b" feedback:", b":\\n"];
const FAILURE_LEAD: &str = "Failed with non-blocking status code: ";

#[derive(Debug, Default, PartialEq)]
pub enum Happening {
    #[default]
    Success,
    Failure(String),
    Timeout,
    Refusal,
    /// Claude has stopped, and no hook has sent it back.
    EndOfTurn,
}

#[derive(Debug, Default, PartialEq)]
pub enum Named {
    #[default]
    Nobody,
    /// By its command, or its `statusMessage`.
    As(String),
    /// A text that starts as `[command]: `. Only the hook's own line shows where that ends.
    InFront(String),
}

#[derive(Debug, Default, PartialEq)]
pub struct PastRun {
    pub event: String,
    /// What the matcher was held against, such as the tool.
    pub subject: Option<String>,
    pub hook: Named,
    pub happening: Happening,
    pub ms: Option<f64>,
    pub context_chars: usize,
    pub tool_use_id: Option<String>,
}

/// The runs that one line tells of.
#[derive(Debug, Default)]
pub struct Noted {
    /// A session that is forked starts with copies of its lines.
    pub uuid: Option<String>,
    /// In UTC, as RFC 3339.
    pub time: String,
    pub prompt_id: Option<String>,
    pub runs: Vec<PastRun>,
}

/// The line is cut off, or is about hooks in a form that is not known.
#[derive(Debug)]
pub struct NotUnderstood;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Row<'a> {
    r#type: Cow<'a, str>,
    subtype: Cow<'a, str>,
    uuid: Option<String>,
    timestamp: String,
    prompt_id: Option<String>,
    is_meta: bool,
    #[serde(borrow)]
    attachment: Option<&'a RawValue>,
    #[serde(borrow)]
    message: Option<&'a RawValue>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    hook_infos: Vec<HookInfo>,
    hook_errors: Vec<Value>,
    failed_hook_error_indexes: Vec<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct HookInfo {
    command: Option<String>,
    duration_ms: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Attachment {
    r#type: String,
    hook_event: String,
    hook_name: String,
    #[serde(rename = "toolUseID")]
    tool_use_id: Option<String>,
    command: Option<String>,
    duration_ms: Option<f64>,
    exit_code: Option<i64>,
    timed_out: bool,
    stdout: String,
    stderr: String,
    content: Value,
    blocking_error: Value,
}

/// `None` for a line that is not about a hook. Nearly all are such, and those are not parsed.
pub fn in_line(line: &[u8]) -> Result<Option<Noted>, NotUnderstood> {
    static HOOK: LazyLock<Finder> = LazyLock::new(|| Finder::new("hook"));
    let line = line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line).trim_ascii();
    if !matches!(line, [] | [b'{', .., b'}']) {
        return Err(NotUnderstood);
    }
    if !HOOK.find_iter(line).any(|at| SIGNS.iter().any(|sign| line[at + 4..].starts_with(sign))) {
        return Ok(None);
    }
    let text = String::from_utf8_lossy(line);
    let text = hookproof_model::surrogates::without_lone_surrogates(&text);
    let row: Row = serde_json::from_str(&text).map_err(|_| NotUnderstood)?;
    let parsed =
        |raw: Option<&RawValue>| raw.and_then(|raw| raw.get().parse::<Value>().ok()).unwrap_or_default();
    let runs = match (&*row.r#type, &*row.subtype) {
        ("attachment", _) => Vec::from_iter(in_attachment(row.attachment.map_or("{}", RawValue::get))?),
        ("user", _) => in_message(&parsed(row.message)["content"], row.is_meta),
        ("system", "stop_hook_summary") => in_summary(&row),
        ("system", _) => Vec::from_iter(blocked_prompt(&text_of(&parsed(row.content)))),
        _ => Vec::new(),
    };
    Ok((!runs.is_empty()).then_some(Noted {
        uuid: row.uuid,
        time: row.timestamp,
        prompt_id: row.prompt_id,
        runs,
    }))
}

/// No hook runs for a year.
fn is_a_duration(ms: &f64) -> bool {
    (0.0..3e10).contains(ms)
}

fn in_attachment(text: &str) -> Result<Option<PastRun>, NotUnderstood> {
    let attachment: Attachment = match serde_json::from_str(text) {
        Ok(attachment) => attachment,
        Err(_) if text.contains("\"hookEvent\"") => return Err(NotUnderstood),
        Err(_) => return Ok(None),
    };
    let Attachment { hook_event: event, mut command, stderr, .. } = attachment;
    let mut context_chars = 0;
    let happening = match attachment.r#type.as_str() {
        "hook_success" => {
            let output = attachment.stdout.parse::<Value>().unwrap_or_default();
            let is_passed_on = super::RULES.event(&event).is_some_and(|event| event.passes_on_plain_text());
            let plain = attachment.content.as_str().filter(|_| is_passed_on);
            let context = output["hookSpecificOutput"]["additionalContext"].as_str().or(plain);
            context_chars = context.map_or(0, |text| text.chars().count());
            Happening::Success
        }
        "hook_non_blocking_error" | "hook_error_during_execution" => {
            let error = if stderr.is_empty() { text_of(&attachment.content) } else { stderr };
            let code =
                attachment.exit_code.filter(|code| *code != 0).map(|code| format!("exit code {code}: "));
            Happening::Failure(code.unwrap_or_default() + error.trim_start_matches(FAILURE_LEAD))
        }
        "async_hook_response" if attachment.exit_code.is_some_and(|code| code != 0 && code != 2) => {
            Happening::Failure(format!(
                "in the background, exit code {}: {stderr}",
                attachment.exit_code.unwrap_or_default()
            ))
        }
        "hook_cancelled" if attachment.timed_out => Happening::Timeout,
        "hook_blocking_error" => {
            // Exit code 2 on Stop is counted by its feedback.
            if event.ends_with("Stop")
                && text_of(&attachment.blocking_error["blockingError"]).starts_with('[')
            {
                return Ok(None);
            }
            command = attachment.blocking_error["command"].as_str().map(String::from);
            Happening::Refusal
        }
        // These repeat what another line has told, or tell of an interrupt.
        "hook_additional_context"
        | "hook_system_message"
        | "hook_permission_decision"
        | "hook_stopped_continuation"
        | "hook_deferred_tool"
        | "hook_cancelled" => return Ok(None),
        other if other.starts_with("hook_") => return Err(NotUnderstood),
        _ => return Ok(None),
    };
    Ok(Some(PastRun {
        subject: attachment.hook_name.split_once(':').map(|(_, subject)| subject.into()),
        hook: command.map_or(Named::Nobody, Named::As),
        // The summary of a Stop has the times of all its hooks.
        ms: attachment.duration_ms.filter(|ms| is_a_duration(ms) && event != "Stop"),
        tool_use_id: attachment.tool_use_id,
        event,
        happening,
        context_chars,
    }))
}

fn refusal(event: &str, words: &str) -> PastRun {
    let hook = if words.starts_with('[') { Named::InFront(words.into()) } else { Named::Nobody };
    PastRun { event: event.into(), hook, happening: Happening::Refusal, ..PastRun::default() }
}

fn in_message(content: &Value, is_meta: bool) -> Vec<PastRun> {
    if is_meta
        && let Some((event @ ("Stop" | "SubagentStop"), words)) =
            text_of(content).split_once(" hook feedback:\n")
    {
        let mut run = refusal(event, words);
        // A block in JSON has an attachment of its own, which names the hook.
        if run.hook == Named::Nobody {
            run.happening = Happening::Success;
        }
        return vec![run];
    }
    let denied = |block: &Value| {
        let text = text_of(&block["content"]);
        let (tool, words) = text.strip_prefix("PreToolUse:")?.split_once(" hook error: ")?;
        let tool_use_id = block["tool_use_id"].as_str().map(String::from);
        Some(PastRun { subject: Some(tool.into()), tool_use_id, ..refusal("PreToolUse", words) })
    };
    content
        .as_array()
        .into_iter()
        .flatten()
        .filter(|block| block["is_error"] == true)
        .filter_map(denied)
        .collect()
}

fn blocked_prompt(text: &str) -> Option<PastRun> {
    let (event, words) = text.split_once(" operation blocked by hook:\n")?;
    super::RULES.event(event).map(|_| refusal(event, words))
}

fn in_summary(row: &Row) -> Vec<PastRun> {
    let on_stop = || PastRun { event: "Stop".into(), ..PastRun::default() };
    let timed = |info: &HookInfo| PastRun {
        hook: info.command.clone().map_or(Named::Nobody, Named::As),
        ms: info.duration_ms.filter(is_a_duration),
        ..on_stop()
    };
    let was_let_go = row.hook_errors.len() == row.failed_hook_error_indexes.len();
    row.hook_infos
        .iter()
        .map(timed)
        .chain(was_let_go.then(|| PastRun { happening: Happening::EndOfTurn, ..on_stop() }))
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn runs(row: Value) -> Vec<PastRun> {
        in_line(row.to_string().as_bytes()).unwrap().map(|noted| noted.runs).unwrap_or_default()
    }

    #[test]
    fn text_that_only_quotes_a_record_is_none() {
        let quoted = r#"{"type":"attachment","attachment":{"type":"hook_non_blocking_error"}} PreToolUse:Bash hook error: [x]: y"#;
        assert_eq!(
            runs(
                json!({ "type": "user", "message": { "content": [{ "type": "tool_result", "content": quoted }] } })
            ),
            []
        );
        assert_eq!(
            runs(
                json!({ "type": "user", "message": { "content": "Stop hook feedback:\n[x]: typed by a person" } })
            ),
            []
        );
    }

    #[test]
    fn a_cut_line_and_a_new_kind_of_record_are_not_understood() {
        for line in
            [r#"{"type":"user","mess"#, r#"{"type":"attachment","attachment":{"type":"hook_of_tomorrow"}}"#]
        {
            assert!(in_line(line.as_bytes()).is_err(), "{line}");
        }
        assert!(in_line(b" \r\n").is_ok());
    }

    #[test]
    fn only_text_that_claude_gets_is_context() {
        let added = |event: &str| {
            runs(json!({ "type": "attachment", "attachment": { "type": "hook_success", "hookEvent": event, "content": "Grüße" } }))[0].context_chars
        };
        assert_eq!(["UserPromptSubmit", "PostToolUse"].map(added), [5, 0]);
    }
}
