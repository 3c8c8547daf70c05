//! Reads one hook's result the way Claude Code does.

mod command;
mod output;
#[cfg(test)]
mod tests;
mod tool;

pub use command::{why_it_cannot_run, why_its_script_is_broken};
use hookproof_model::{
    Blocking, Call, Decision, EventOutcome, HookContext, HookKind, Outcome, PlainText, Strictness,
};
pub use output::worktree_path;
use serde_json::Value;

use super::{Event, RULES};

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
    names_another_event: bool,
    /// The `systemMessage` that the person sees.
    pub message: String,
    /// What the client read.
    pub shown: Value,
    /// What would happen if it were the event's only hook.
    pub outcome: EventOutcome,
    /// Why a command that says that it blocks does not.
    pub failed_block: Option<String>,
    /// Why an exit that looks deliberate does not block, whatever the command says.
    pub idle_exit: Option<String>,
}

fn trimmed(text: &str) -> &str {
    text.trim_matches(|character: char| character.is_whitespace() || character == '\u{feff}')
}

fn rules_of(hook: &HookContext) -> Option<&'static Event> {
    RULES.event(&hook.event)
}

impl Reading {
    pub fn of(call: &Call, hook: &HookContext) -> Self {
        let mut reading = Self { shown: call.error_text().into(), ..Self::default() };
        match (hook.kind, call.exit()) {
            (HookKind::McpTool, _) => reading.tool(call, hook),
            _ if call.rejection.is_some() => reading.fail(hook, None),
            (HookKind::Http, Some(exit)) => reading.response(exit, hook),
            (_, Some(exit)) => reading.command(exit, hook),
            (_, None) => reading.fail(hook, None),
        }
        if matches!(call.outcome, Outcome::TimedOut)
            && rules_of(hook).is_some_and(|event| event.timeout_blocks)
        {
            reading.block(hook, "the hook timed out");
        }
        reading.give_up_decision_if_async(hook);
        reading
    }

    fn fail(&mut self, hook: &HookContext, discarded: Option<String>) {
        (self.effect, self.discarded) = (Effect::Error, discarded);
        // After a tool there is nothing left to stop, and Claude is told of the failure.
        let is_after_a_tool = hook.event == "PostToolUse";
        if hook.strictness != Strictness::Lenient
            && (hook.blocking == Blocking::StopsAction || is_after_a_tool)
        {
            self.block(hook, "failed; blocking because onFailure is \"block\"");
            self.reaches_claude = false;
            self.effect = if is_after_a_tool { Effect::Error } else { self.effect };
        }
        self.is_failure = true;
    }

    fn block(&mut self, hook: &HookContext, reason: &str) {
        self.effect = match hook.blocking {
            Blocking::Ignored => return,
            Blocking::StopsAction => Effect::Blocks,
            Blocking::FeedsBack => Effect::Context,
            Blocking::KeepsWorking => Effect::KeepsWorking,
        };
        let is_on_permission = rules_of(hook).is_some_and(|event| event.guards);
        self.outcome.decision = if is_on_permission { Decision::Deny } else { Decision::Block };
        self.outcome.reason = reason.into();
        self.is_failure = false;
        self.reaches_claude |= self.effect != Effect::Blocks || is_on_permission;
    }

    /// The part of its context that Claude gets. Of a longer text, that is the start and the path of a file.
    pub fn context_received(&self, hook: &HookContext) -> &str {
        const PREVIEW: usize = 2000;
        let context = &self.outcome.context;
        let is_cut = context.encode_utf16().nth(hook.context_cap as usize).is_some();
        context.char_indices().nth(PREVIEW).filter(|_| is_cut).map_or(context, |(end, _)| &context[..end])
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
            Effect::Nothing => "It raises no objection.".into(),
            Effect::Dropped => "Its answer is dropped: Claude never sees it.".into(),
            Effect::Error => "It counts as failed: its answer is dropped, and the action goes ahead.".into(),
            Effect::Applied if self.ends_turn => "The tool call runs, and then Claude's turn ends.".into(),
            Effect::Applied if self.outcome.decision == Decision::Ask => {
                "It makes Claude Code ask you.".into()
            }
            Effect::Applied => "Claude Code acts on its answer.".into(),
            Effect::Allows => "It allows the tool call, with no permission prompt.".into(),
            Effect::Blocks => format!("It blocks the {}.", hook.event),
            Effect::KeepsWorking => "It blocks the stop, and sends Claude back to work.".into(),
        }
    }
}
