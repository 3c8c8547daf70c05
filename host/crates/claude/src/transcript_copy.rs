//! The transcript that a played session's hooks find at `transcript_path`. It grows as a real one does.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use serde_json::json;

use super::RULES;
use super::transcript::Occurrence;

/// The temporary folder may be in memory.
const MOST_BYTES: usize = 32 << 20;

pub struct TranscriptCopy {
    file: File,
    lines: usize,
    bytes: usize,
}

impl TranscriptCopy {
    pub fn create(path: &Path) -> io::Result<Self> {
        Ok(Self { file: File::create(path)?, lines: 0, bytes: 0 })
    }

    /// Adds the message that the event stands for, if it stands for one.
    pub fn add(&mut self, Occurrence { event, input, .. }: &Occurrence) -> io::Result<()> {
        let id = &input["tool_use_id"];
        let result =
            |content: String| json!([{ "type": "tool_result", "tool_use_id": id, "content": content }]);
        let (role, content) = match *event {
            _ if self.bytes > MOST_BYTES => return Ok(()),
            "UserPromptSubmit" => ("user", input["prompt"].clone()),
            "PreToolUse" => (
                "assistant",
                json!([{ "type": "tool_use", "id": id, "name": input["tool_name"], "input": input["tool_input"] }]),
            ),
            "PostToolUse" => ("user", result(input["tool_response"].to_string())),
            "PostToolUseFailure" => ("user", result(input["error"].to_string())),
            "Stop" => ("assistant", json!([{ "type": "text", "text": input["last_assistant_message"] }])),
            _ => return Ok(()),
        };
        let [parent, own] =
            [self.lines.checked_sub(1), Some(self.lines)].map(|line| line.map(|line| format!("line-{line}")));
        let line = json!({
            "type": role, "uuid": own, "parentUuid": parent, "isSidechain": false, "message": { "role": role, "content": content },
            "timestamp": format!("{:.3}", jiff::Timestamp::now()), "sessionId": RULES.common["session_id"], "version": RULES.version,
        });
        let line = format!("{line}\n");
        (self.lines, self.bytes) = (self.lines + 1, self.bytes + line.len());
        self.file.write_all(line.as_bytes())
    }
}
