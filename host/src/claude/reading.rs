//! Reads one reply the way Claude Code does.

use serde_json::Value;

use super::intent;
use crate::model::{Blocking, Call, HookContext, Outcome, PlainText, Strictness, json};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Effect {
    /// An empty reply, or hook JSON with no objection.
    #[default]
    Nothing,
    /// The reply says something that nobody gets to see.
    Dropped,
    /// The call or its output failed, and the action goes ahead.
    Error,
    Context,
    /// Hook JSON that does something else, such as changing a tool's input.
    Applied,
    Allows,
    Blocks,
    KeepsWorking,
}

#[derive(Default)]
pub struct Reading {
    pub effect: Effect,
    /// Whether Claude gets to read the reply's text, context or reason.
    pub reaches_claude: bool,
    /// Why something that the reply meant to do is not done.
    pub discarded: Option<String>,
    /// Whether the client counts it as a failure of the hook.
    pub is_failure: bool,
    pub ends_turn: bool,
    /// In UTF-16 units, of the longest string that is capped.
    pub longest_text: usize,
    is_plain_text: bool,
    /// What the client read.
    pub shown: Value,
}

impl Reading {
    pub fn of(call: &Call, hook: &HookContext) -> Self {
        let result: Value = match &call.outcome {
            Outcome::Replied { raw, .. } => json::parse(raw).unwrap_or_default(),
            _ => Value::Null,
        };
        let block = |block: &Value| {
            block["text"]
                .as_str()
                .filter(|_| block["type"] == "text")
                .map_or_else(|| format!("[{}]", block["type"].as_str().unwrap_or_default()), String::from)
        };
        let blocks: Vec<String> = result["content"].as_array().into_iter().flatten().map(block).collect();
        let joined = blocks.join("\n");
        let text =
            joined.trim_matches(|character: char| character.is_whitespace() || character == '\u{feff}');

        let mut reading = Self {
            shown: if result.is_null() { call.error_text().into() } else { text.into() },
            ..Self::default()
        };
        match serde_json::from_str::<Value>(text) {
            _ if call.success().is_none() => reading.fail(
                hook,
                intent::in_text(text)
                    .then(|| "the reply has `isError: true`, so its text is never read".into()),
            ),
            _ if hook.plain_text == PlainText::Path => reading.path(text, hook),
            _ if text.is_empty() => {}
            Ok(output) if output.is_object() => reading.object(&output, hook),
            _ => reading.text(text, blocks.len(), hook),
        }
        let structured = &result["structuredContent"];
        let is_heard = matches!(
            reading.effect,
            Effect::Applied | Effect::Allows | Effect::Blocks | Effect::KeepsWorking
        ) || intent::in_text(text);
        if !is_heard && intent::in_text(&structured.to_string()) {
            reading.discarded =
                Some("the decision is only in `structuredContent`, which Claude Code ignores".into());
            reading.shown = structured.clone();
        }
        reading
    }

    fn fail(&mut self, hook: &HookContext, discarded: Option<String>) {
        (self.is_failure, self.discarded) = (true, discarded);
        let blocks = hook.strictness != Strictness::Lenient && hook.blocking == Blocking::StopsAction;
        self.effect = if blocks { Effect::Blocks } else { Effect::Error };
    }

    fn path(&mut self, text: &str, hook: &HookContext) {
        let last = text.lines().last().unwrap_or_default();
        if last.starts_with('/') || last.get(1..3) == Some(":\\") {
            self.effect = Effect::Applied;
        } else {
            self.fail(
                hook,
                text.contains("worktreePath").then(|| {
                    "on this event the text itself is taken as the path; `worktreePath` is not read".into()
                }),
            );
        }
    }

    fn text(&mut self, text: &str, blocks: usize, hook: &HookContext) {
        let discarded = intent::in_text(text).then(|| {
            let what = match () {
                () if text.contains("```") => "the JSON is inside a code fence",
                () if blocks > 1 => "the reply's blocks are joined, and together they are no JSON",
                () => "the text is not one JSON object and nothing else",
            };
            format!("{what}, so Claude Code reads no decision from it")
        });
        let lines = || text.lines().filter(|line| !line.trim().is_empty()).map(serde_json::from_str::<Value>);
        let is_data_lines = lines().all(|line| line.is_ok_and(|line| !intent::has_hook_field(&line)));
        if hook.strictness == Strictness::TextBlocks
            || (text.starts_with('{') && text.ends_with('}') && !is_data_lines)
        {
            return self.fail(hook, discarded);
        }
        self.discarded = discarded;
        self.is_plain_text = true;
        self.reaches_claude = hook.plain_text != PlainText::Dropped;
        self.effect = if self.reaches_claude { Effect::Context } else { Effect::Dropped };
        self.longest_text = if self.reaches_claude { text.encode_utf16().count() } else { 0 };
    }

    fn object(&mut self, output: &Value, hook: &HookContext) {
        let means_something = intent::in_text(&output.to_string());
        if output["async"] == true {
            self.effect = Effect::Dropped;
            let discarded =
                means_something.then(|| "with `\"async\": true`, all else in the reply is dropped".into());
            if hook.strictness == Strictness::TextBlocks {
                self.fail(hook, discarded)
            } else {
                self.discarded = discarded
            }
        } else if let Some(violation) =
            json::violations(&hook.output_schema, output).unwrap_or_default().first()
        {
            let what = match output.pointer(&violation.pointer) {
                Some(name) if violation.pointer.ends_with("/hookEventName") => {
                    format!("Claude Code takes no `hookSpecificOutput` for {name}")
                }
                _ => format!("at {}, {}", violation.pointer, violation.message),
            };
            self.fail(hook, means_something.then(|| format!("{what}, so the whole object is discarded")));
        } else if let Some(other) =
            output["hookSpecificOutput"]["hookEventName"].as_str().filter(|name| *name != hook.event)
        {
            let why = format!("its `hookEventName` is {other}, and the event is {}", hook.event);
            self.fail(hook, Some(why));
            if output["decision"] == "block" {
                self.block(hook);
            }
        } else {
            self.discarded = intent::misplaced(output, hook);
            self.valid(output, hook);
        }
    }

    fn valid(&mut self, output: &Value, hook: &HookContext) {
        let field = |name: &str| {
            Some(&output["hookSpecificOutput"][name])
                .filter(|_| hook.specific_fields.iter().any(|known| known == name))
                .unwrap_or(&Value::Null)
        };
        let length = |text: &Value| text.as_str().map_or(0, |text| text.encode_utf16().count());
        let (permission, context) = (
            field("permissionDecision").as_str().or(field("decision")["behavior"].as_str()),
            length(field("additionalContext")),
        );
        self.longest_text =
            context.max(length(field("initialUserMessage"))).max(length(&output["systemMessage"]));
        self.reaches_claude = context > 0;

        let is_permission_event = ["PreToolUse", "PermissionRequest"].contains(&hook.event.as_str());
        let objects = permission.map_or(output["decision"] == "block", |decision| decision == "deny")
            || ["decline", "cancel"].iter().any(|action| field("action") == action);
        if output["continue"] == false && hook.blocking != Blocking::Ignored {
            // On PreToolUse the turn ends only after the tool has run, unless it is denied too.
            let lets_it_run = hook.event == "PreToolUse" && !objects;
            self.ends_turn = hook.blocking != Blocking::KeepsWorking;
            self.effect = if self.ends_turn && !lets_it_run { Effect::Blocks } else { Effect::Applied };
            self.reaches_claude = false;
        } else if objects && hook.blocking != Blocking::Ignored {
            self.block(hook);
        } else if is_permission_event
            && permission.map_or(hook.event == "PreToolUse" && output["decision"] == "approve", |decision| {
                decision == "allow"
            })
        {
            self.effect = Effect::Allows;
        } else if context > 0 {
            self.effect =
                if hook.blocking == Blocking::KeepsWorking { Effect::KeepsWorking } else { Effect::Context };
        } else if hook
            .specific_fields
            .iter()
            .any(|name| name != "additionalContext" && !field(name).is_null())
            || output["systemMessage"].is_string()
        {
            self.effect = Effect::Applied;
        } else if !intent::has_hook_field(output)
            && output.as_object().is_some_and(|members| !members.is_empty())
        {
            self.effect = Effect::Dropped;
            if hook.strictness == Strictness::TextBlocks {
                let discarded = self.discarded.take();
                self.fail(hook, discarded);
            }
        } else if self.discarded.is_some() {
            self.effect = Effect::Dropped;
        }
    }

    fn block(&mut self, hook: &HookContext) {
        self.effect = match hook.blocking {
            Blocking::Ignored => return,
            Blocking::StopsAction => Effect::Blocks,
            Blocking::FeedsBack => Effect::Context,
            Blocking::KeepsWorking => Effect::KeepsWorking,
        };
        self.is_failure = false;
        self.reaches_claude |= self.effect != Effect::Blocks
            || hook.specific_fields.iter().any(|field| field == "updatedInput" || field == "decision");
    }

    /// What will happen, in plain words.
    pub fn summary(&self, hook: &HookContext) -> String {
        match self.effect {
            Effect::Context if self.is_plain_text && hook.plain_text == PlainText::Instructions => {
                "Its text is added to the instructions for the summary.".into()
            }
            Effect::Context => match hook.plain_text_since.as_ref().filter(|_| self.is_plain_text) {
                Some(since) => format!(
                    "Its text is added to the context, from Claude Code {since} on; earlier releases drop it."
                ),
                None => "Its answer is added to the context.".into(),
            },
            Effect::Nothing => "It raises no objection, and Claude sees nothing.".into(),
            Effect::Dropped => "Its answer is dropped: Claude never sees it.".into(),
            Effect::Error => "It counts as failed: its answer is dropped, and the action goes ahead.".into(),
            Effect::Applied if self.ends_turn => "The tool call runs, and then Claude's turn ends.".into(),
            Effect::Applied => "Claude Code acts on its answer.".into(),
            Effect::Allows => "It allows the tool call, with no permission prompt.".into(),
            Effect::Blocks => format!("It blocks the {}.", hook.event),
            Effect::KeepsWorking => "It blocks the stop, and sends Claude back to work.".into(),
        }
    }
}
