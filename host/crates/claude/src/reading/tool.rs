//! The result of an MCP tool.

use hookproof_model::{Call, HookContext, Outcome, RejectionKind, json};
use serde_json::Value;

use super::{Effect, Reading, trimmed};
use crate::intent;

impl Reading {
    pub(super) fn tool(&mut self, call: &Call, hook: &HookContext) {
        let result: Value = match &call.outcome {
            Outcome::Replied { raw, .. } => json::parse(raw).unwrap_or_default(),
            _ => Value::Null,
        };
        let block = |block: &Value| match block["text"].as_str() {
            Some(text) if block["type"] == "text" => String::from(text),
            _ => format!("[{}]", block["type"].as_str().unwrap_or_default()),
        };
        let blocks: Vec<String> = result["content"].as_array().into_iter().flatten().map(block).collect();
        let joined = blocks.join("\n");
        let text = trimmed(&joined);
        if !result.is_null() {
            self.shown = text.into();
        }
        if let Some(rejection) = &call.rejection {
            self.fail(hook, None);
            if rejection.kind == RejectionKind::Unreadable && hook.event == "PreToolUse" {
                self.block(hook, "the hook's reply could not be read");
                self.is_failure = true;
            }
            return;
        } else if call.success().is_none() {
            let why = "the reply has `isError: true`, so its text is never read";
            return self.fail(hook, intent::in_text(text).then(|| why.into()));
        }
        self.output(text, blocks.len(), hook);
        let structured = &result["structuredContent"];
        let is_heard =
            matches!(self.effect, Effect::Applied | Effect::Allows | Effect::Blocks | Effect::KeepsWorking)
                || intent::in_text(text);
        if !is_heard && intent::in_text(&structured.to_string()) {
            self.discarded =
                Some("the decision is only in `structuredContent`, which Claude Code ignores".into());
            self.shown = structured.clone();
        }
    }
}
