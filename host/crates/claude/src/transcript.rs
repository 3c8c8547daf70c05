//! Rebuilds a session's hook events from the lines of its transcript. The format is Claude Code's own
//! and changes, so what is not understood is counted and skipped.

use std::collections::HashMap;

use hookproof_model::surrogates::without_lone_surrogates;
use serde::Deserialize;
use serde_json::{Value, json};

/// More calls than this never wait for their results at once.
const MOST_OPEN_CALLS: usize = 256;
const NO_PROMPTS: [&str; 5] =
    ["<local-command", "<bash-", "<task-notification", "[Request interrupted", "Stop hook feedback:"];

/// An event that happened, or is made up.
#[derive(Clone, Debug, PartialEq)]
pub struct Occurrence {
    pub event: &'static str,
    /// The fields that are known, to be laid over a sample.
    pub input: Value,
    /// Whether a hook refused it at the time.
    pub was_refused: bool,
}

impl Occurrence {
    pub fn new(event: &'static str, input: Value) -> Self {
        Self { event, input, was_refused: false }
    }
}

#[derive(Default)]
pub struct Transcript {
    /// How many lines were messages, how many were of no use, and how many of those were no JSON.
    pub messages: usize,
    pub skipped: usize,
    pub broken: usize,
    /// By their ids, the name and input of the calls that have no result yet.
    open_calls: HashMap<String, (Value, Value)>,
    batch: Vec<Value>,
    /// The last reply, if nothing has followed it. One reply may take several lines.
    reply: Option<String>,
    is_stop_hook_active: bool,
}

impl Transcript {
    /// The events that this line completes.
    pub fn take(&mut self, line: &[u8]) -> Vec<Occurrence> {
        #[derive(Deserialize)]
        struct Kind {
            r#type: String,
        }
        // Most bytes are in lines of other types, which are not worth building.
        let text = String::from_utf8_lossy(line);
        let kind = serde_json::from_str::<Kind>(&text);
        self.broken +=
            usize::from(kind.as_ref().is_err_and(|error| !error.is_data()) && !text.trim().is_empty());
        let is_read = kind.is_ok_and(|kind| ["user", "assistant", "system"].contains(&&*kind.r#type));
        let row: Value = is_read
            .then(|| serde_json::from_str(&without_lone_surrogates(&text)).ok())
            .flatten()
            .unwrap_or_default();
        let events = match row["type"].as_str() {
            _ if row["isSidechain"] == true && self.messages > 0 && row["agentId"].is_null() => Vec::new(),
            Some("user") if row["message"].is_object() => self.user(&row),
            Some("assistant") if row["message"].is_object() => self.assistant(&row),
            Some("system") => return self.system(&row),
            _ => {
                self.skipped += usize::from(!line.trim_ascii().is_empty());
                return Vec::new();
            }
        };
        self.messages += 1;
        events
    }

    /// The Stop that is still due.
    pub fn finish(&mut self) -> Vec<Occurrence> {
        let stop =
            |reply| json!({ "stop_hook_active": self.is_stop_hook_active, "last_assistant_message": reply });
        Vec::from_iter(self.reply.take().map(|reply| Occurrence::new("Stop", stop(reply))))
    }

    fn system(&mut self, row: &Value) -> Vec<Occurrence> {
        if row["subtype"] != "compact_boundary" {
            return Vec::new();
        }
        let trigger = json!({ "trigger": row["compactMetadata"]["trigger"].as_str().unwrap_or("auto") });
        let mut events = self.finish();
        events.extend([
            Occurrence::new("PreCompact", trigger.clone()),
            Occurrence::new("SessionStart", json!({ "source": "compact" })),
            Occurrence::new("PostCompact", trigger),
        ]);
        events
    }

    fn assistant(&mut self, row: &Value) -> Vec<Occurrence> {
        let content = &row["message"]["content"];
        let text = text_of(content);
        if row["isApiErrorMessage"] == true {
            return vec![Occurrence::new(
                "StopFailure",
                json!({ "error": row["error"].as_str().unwrap_or("unknown") }),
            )];
        }
        for block in blocks(content, "tool_use").take(MOST_OPEN_CALLS.saturating_sub(self.open_calls.len())) {
            self.open_calls.insert(text_of(&block["id"]), (block["name"].clone(), block["input"].clone()));
        }
        // Older releases leave `stop_reason` empty.
        let is_last = self.open_calls.is_empty() && row["message"]["stop_reason"] != "tool_use";
        self.reply =
            is_last.then(|| if text.is_empty() { self.reply.take().unwrap_or_default() } else { text });
        Vec::new()
    }

    fn user(&mut self, row: &Value) -> Vec<Occurrence> {
        let content = &row["message"]["content"];
        if blocks(content, "tool_result").next().is_some() {
            return blocks(content, "tool_result").flat_map(|result| self.result(result, row)).collect();
        }
        let text = text_of(content);
        let mut events = self.finish();
        if text.starts_with("Stop hook feedback:") {
            self.is_stop_hook_active = true;
            for stop in &mut events {
                stop.was_refused = true;
            }
        }
        let command = between(&text, "command-name");
        let is_built_in = command.is_some() && row["turnOrigin"].is_null();
        if row["isMeta"] == true
            || row["isCompactSummary"] == true
            || is_built_in
            || NO_PROMPTS.iter().any(|start| text.starts_with(start))
        {
            return events;
        }
        (self.open_calls, self.batch, self.is_stop_hook_active) = Default::default();
        let arguments = between(&text, "command-args").unwrap_or_default();
        let prompt = command.map_or_else(|| text.clone(), |name| format!("{name} {arguments}").trim().into());
        events.extend(command.map(|name| {
            let input = json!({ "command_name": name.trim_start_matches('/'), "command_args": arguments, "prompt": prompt });
            Occurrence::new("UserPromptExpansion", input)
        }));
        events.push(Occurrence::new("UserPromptSubmit", json!({ "prompt": prompt })));
        events
    }

    fn result(&mut self, result: &Value, row: &Value) -> Vec<Occurrence> {
        let id = text_of(&result["tool_use_id"]);
        let text = text_of(&result["content"]);
        let Some((name, input)) = self.open_calls.remove(&id) else { return Vec::new() };
        let call = json!({ "tool_name": name, "tool_input": input, "tool_use_id": id });
        let with = |key: &str, value: Value| hookproof_model::json::with(&call, &format!("/{key}"), &value);
        let permission = &row["permissionDecision"];
        let is_error = result["is_error"] == true;
        let by_a_hook = is_error
            && (text.starts_with("PreToolUse:")
                || (permission["decision"] == "reject" && permission["source"] == "hook"));
        let mut events =
            vec![Occurrence { was_refused: by_a_hook, ..Occurrence::new("PreToolUse", call.clone()) }];
        let was_rejected = by_a_hook
            || permission["decision"] == "reject"
            || (is_error && text.starts_with("The user doesn't want"));
        if text.starts_with("<tool_use_error>") {
            events.clear();
        } else if !was_rejected {
            let outcome = if is_error {
                Occurrence::new("PostToolUseFailure", with("error", text.clone().into()))
            } else {
                let input = row
                    .get("toolUseResult")
                    .map_or_else(|| call.clone(), |response| with("tool_response", response.clone()));
                Occurrence::new("PostToolUse", input)
            };
            events.push(outcome);
        }
        self.batch.push(with("tool_response", text.into()));
        if self.open_calls.is_empty() {
            events.push(Occurrence::new(
                "PostToolBatch",
                json!({ "tool_calls": std::mem::take(&mut self.batch) }),
            ));
        }
        events
    }
}

fn blocks<'a>(content: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    content.as_array().into_iter().flatten().filter(move |block| block["type"] == kind)
}

pub(super) fn text_of(content: &Value) -> String {
    let texts =
        || Vec::from_iter(blocks(content, "text").filter_map(|block| block["text"].as_str())).join("\n");
    content.as_str().map_or_else(texts, String::from)
}

fn between<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn events_of(rows: &[Value]) -> (Vec<String>, usize) {
        let mut transcript = Transcript::default();
        let mut events: Vec<_> =
            rows.iter().flat_map(|row| transcript.take(row.to_string().as_bytes())).collect();
        events.extend(transcript.finish());
        let name =
            |event: &Occurrence| format!("{}{}", event.event, if event.was_refused { "!" } else { "" });
        (events.iter().map(name).collect(), transcript.skipped)
    }

    fn row(role: &str, content: impl Into<Value>) -> Value {
        json!({ "type": role, "message": { "content": content.into() } })
    }

    fn call(result: Value) -> [Value; 2] {
        let mut result = result;
        (result["type"], result["tool_use_id"]) = ("tool_result".into(), "t".into());
        [
            row("assistant", json!([{ "type": "tool_use", "id": "t", "name": "Bash", "input": {} }])),
            row("user", json!([result])),
        ]
    }

    #[test]
    fn a_turn_of_an_older_release_has_one_stop_and_unknown_lines_are_counted() {
        let text = || row("assistant", json!([{ "type": "text", "text": "Done." }]));
        let rows = [
            &[json!({ "type": "summary" }), row("user", "go"), text()][..],
            &call(json!({ "content": "ok" })),
            &[text(), text()],
        ];
        let (events, skipped) = events_of(&rows.concat());
        assert_eq!(
            (events.join(" "), skipped),
            ("UserPromptSubmit PreToolUse PostToolUse PostToolBatch Stop".into(), 1)
        );
    }

    #[test]
    fn half_an_emoji_loses_no_prompt_and_a_cut_line_is_counted() {
        let (mut transcript, line) =
            (Transcript::default(), br#"{"type": "user", "message": {"content": "cut \ud83d"}}"#);
        assert_eq!(transcript.take(line)[0].input["prompt"], "cut \u{fffd}");
        assert!(transcript.take(&line[..30]).is_empty() && transcript.broken == 1);
    }

    #[test]
    fn a_call_that_never_ran_has_no_later_event() {
        let after =
            |content: &str| events_of(&call(json!({ "is_error": true, "content": content }))).0.join(" ");
        assert_eq!(after("PreToolUse:Bash hook error: no"), "PreToolUse! PostToolBatch");
        assert_eq!(after("<tool_use_error>bad input"), "PostToolBatch");
        assert_eq!(after("Exit code 1"), "PreToolUse PostToolUseFailure PostToolBatch");
    }

    #[test]
    fn what_the_client_writes_as_the_user_is_no_prompt() {
        let rows = [
            row("user", "<command-name>/clear</command-name>"),
            row("assistant", "Done."),
            row("user", "Stop hook feedback: more"),
        ];
        assert_eq!(events_of(&rows).0, ["Stop!"]);
    }
}
