//! The transcript that the hooks of a played session or of a case find at `transcript_path`. It grows as a real one does.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::RULES;

/// The temporary folder may be in memory.
const MOST_BYTES: usize = 32 << 20;
/// For a case that begins in the middle of a session.
const EARLIER_PROMPT: &str = "Summarise the README in two sentences.";

pub struct TranscriptCopy {
    path: PathBuf,
    /// `None` until the first prompt has been taken.
    file: Option<File>,
    lines: usize,
    bytes: usize,
    /// The prompt that its hooks have seen, and the tool call that has no result yet.
    prompt: Option<Value>,
    open_call: Option<Value>,
}

impl TranscriptCopy {
    pub fn new(folder: &Path, number: usize) -> Self {
        let name = format!("{}.jsonl", RULES.common["session_id"].as_str().unwrap_or_default());
        Self {
            path: folder.join(number.to_string()).join(name),
            file: None,
            lines: 0,
            bytes: 0,
            prompt: None,
            open_call: None,
        }
    }

    /// The fields of an event, with this transcript's path unless they name another.
    pub fn named_in(&self, fields: &Value) -> Value {
        let mut fields = fields.clone();
        if let Some(members) = fields.as_object_mut() {
            members.entry("transcript_path").or_insert(self.path.to_string_lossy().into());
        }
        fields
    }

    /// Adds all that the client has written by the time of this event. At startup and at the first prompt, that is nothing.
    pub fn catch_up(&mut self, event: &Value) -> io::Result<()> {
        let name = event["hook_event_name"].as_str().unwrap_or_default();
        if let Some(prompt) = self.prompt.take() {
            self.add("user", prompt)?;
        }
        if name == "UserPromptSubmit" {
            self.prompt = Some(event["prompt"].clone());
        }
        if name.starts_with("UserPrompt")
            || name == "Setup"
            || (name == "SessionStart" && event["source"] == "startup")
        {
            return Ok(());
        } else if self.lines == 0 {
            self.add("user", EARLIER_PROMPT.into())?;
        }
        let id = &event["tool_use_id"];
        let call = json!([{ "type": "tool_use", "id": id, "name": event["tool_name"], "input": event["tool_input"] }]);
        match name {
            "PreToolUse" => self.add("assistant", call).map(|()| self.open_call = Some(id.clone())),
            "PostToolUse" | "PostToolUseFailure" => {
                if self.open_call.take().as_ref() != Some(id) {
                    self.add("assistant", call)?;
                }
                let result = event.get("tool_response").unwrap_or(&event["error"]).to_string();
                self.add("user", json!([{ "type": "tool_result", "tool_use_id": id, "content": result }]))
            }
            "Stop" | "SubagentStop" => {
                self.add("assistant", json!([{ "type": "text", "text": event["last_assistant_message"] }]))
            }
            _ => Ok(()),
        }
    }

    fn add(&mut self, role: &str, content: Value) -> io::Result<()> {
        if self.bytes > MOST_BYTES {
            return Ok(());
        }
        let [parent, own] =
            [self.lines.checked_sub(1), Some(self.lines)].map(|line| line.map(|line| format!("line-{line}")));
        let line = json!({
            "type": role, "uuid": own, "parentUuid": parent, "isSidechain": false, "message": { "role": role, "content": content },
            "timestamp": format!("{:.3}", jiff::Timestamp::now()), "sessionId": RULES.common["session_id"], "version": RULES.version,
        });
        let line = format!("{line}\n");
        self.lines += 1;
        self.bytes += line.len();
        let file = match &mut self.file {
            Some(file) => file,
            None => {
                self.path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
                self.file.insert(File::create(&self.path)?)
            }
        };
        file.write_all(line.as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn there_is_none_until_the_first_prompt_is_taken_and_it_ends_with_the_reply() -> io::Result<()> {
        let folder = tempfile::tempdir()?;
        let mut copy = TranscriptCopy::new(folder.path(), 0);
        copy.catch_up(&json!({ "hook_event_name": "SessionStart", "source": "startup" }))?;
        copy.catch_up(&json!({ "hook_event_name": "UserPromptSubmit", "prompt": "tea?" }))?;
        assert!(!copy.path.exists());
        copy.catch_up(&json!({ "hook_event_name": "Stop", "last_assistant_message": "brewed" }))?;
        let text = std::fs::read_to_string(&copy.path)?;
        assert!(
            matches!(Vec::from_iter(text.lines())[..], [first, last] if first.contains("tea?") && last.contains("brewed"))
        );
        Ok(())
    }
}
