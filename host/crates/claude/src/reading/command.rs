//! A command's exit code and output, and the response to an HTTP hook.

use hookproof_model::text::clip;
use hookproof_model::{
    Blocking, Call, Decision, EventOutcome, Exit, ExitReason, HookContext, Schedule, Strictness, json,
};
use serde_json::Value;

use super::{Effect, Reading, trimmed};
use crate::intent;

/// What shells and interpreters say of a program that is missing, whatever the exit code.
const NO_PROGRAM: [&str; 2] = [": not found", ": command not found"];
const BROKEN_SCRIPT: [&str; 8] = [
    "can't open file",
    "cannot open",
    "Syntax error",
    "syntax error",
    "Cannot find module",
    "No module named",
    "Illegal option",
    "Bad substitution",
];

/// `None` unless the call shows that the command never got to its work.
pub fn why_it_cannot_run(call: &Call) -> Option<String> {
    let exit = call.exit()?;
    let lines = || exit.stderr.lines().filter(|line| !line.trim().is_empty());
    let has_failed = exit.code() != Some(0) && call.output().trim().is_empty() && lines().count() < 30;
    let opens_stdin =
        |line: &str| line.contains("/dev/stdin") && line.to_lowercase().contains("no such device");
    if has_failed && lines().any(opens_stdin) {
        return Some(
            "it opens /dev/stdin, which fails on the socket that Claude Code gives it; read descriptor 0"
                .into(),
        );
    }
    let is_a_start_failure = matches!(exit.code(), Some(126 | 127)) || exit.reason == ExitReason::NoStart;
    let line = lines()
        .find(|line| NO_PROGRAM.iter().any(|sign| line.ends_with(sign)) || line.contains("bad interpreter"))
        .or(lines().find(|line| has_failed && BROKEN_SCRIPT.iter().any(|sign| line.contains(sign))))
        .or(is_a_start_failure.then(|| lines().next_back().unwrap_or("nothing")))?;
    Some(format!("it ends with {}, and says: {}", exit.reason, clip(line.trim(), 300)))
}

/// For a refusal that is only an interpreter's error, and that every event would get.
pub fn why_its_script_is_broken(call: &Call) -> Option<String> {
    let first_words =
        call.exit()?.stderr.lines().take(3).any(|line| BROKEN_SCRIPT.iter().any(|sign| line.contains(sign)));
    if first_words { why_it_cannot_run(call) } else { None }
}

impl Reading {
    pub(super) fn command(&mut self, exit: &Exit, hook: &HookContext) {
        let (text, stderr) = (trimmed(&exit.stdout), exit.stderr.trim());
        self.shown = if text.is_empty() { stderr } else { text }.into();
        let first_line = serde_json::from_str::<Value>(text.lines().next().unwrap_or_default());
        if first_line.is_ok_and(|line| line["async"] == true) {
            self.effect = Effect::Dropped;
            self.discarded =
                intent::in_text(text).then(|| "after `\"async\": true`, no decision is read".into());
            return;
        }
        self.output(text, 1, hook);
        let (is_json, said) = (
            !text.is_empty() && !self.is_plain_text && !self.is_failure,
            if self.is_plain_text { text } else { "" },
        );
        if exit.code() != Some(0) && self.is_plain_text {
            (self.effect, self.reaches_claude, self.longest_text) = (Effect::Dropped, false, 0);
            self.outcome.context.clear();
        }
        let (discarded, is_invalid) = (self.discarded.clone(), self.is_failure);
        match exit.code() {
            Some(0) => {}
            Some(2) => self.exit_two(text, stderr, hook),
            _ if is_json
                && (hook.strictness == Strictness::Lenient || self.outcome.decision.is_refusal()) => {}
            _ => self.fail(hook, discarded),
        }
        let is_quoted = serde_json::from_str::<Value>(text).is_ok();
        self.word_a_blocking_failure(if !is_invalid {
            stderr
        } else if is_quoted {
            text
        } else {
            ""
        });
        let can_block = matches!(hook.blocking, Blocking::StopsAction | Blocking::KeepsWorking);
        if can_block
            && self.outcome.decision == Decision::None
            && self.discarded.is_none()
            && exit.code() != Some(2)
        {
            self.note_failed_block(&format!("{stderr}\n{said}"), exit);
        }
    }

    fn exit_two(&mut self, stdout: &str, stderr: &str, hook: &HookContext) {
        let spares_missing_scripts =
            hook.blocking == Blocking::KeepsWorking || (hook.event == "UserPromptSubmit" && hook.in_plugin);
        let sign =
            ["No such file", "no such file", "can't open"].into_iter().find(|sign| stderr.contains(sign));
        match sign.filter(|_| spares_missing_scripts && (stdout.is_empty() || self.names_another_event)) {
            Some(sign) => {
                self.fail(hook, None);
                self.failed_block = Some(format!(
                    "it exits with 2, but Claude Code takes \"{sign}\" on stderr for a missing script, and does not block"
                ));
            }
            None if hook.event == "PermissionRequest" && self.outcome.decision == Decision::None => {
                // Not even `onFailure: "block"` makes a denial of this.
                (self.effect, self.is_failure) = (Effect::Error, true);
                let why = "it exits with 2, which PermissionRequest ignores; only `hookSpecificOutput.decision` denies there";
                self.failed_block = Some(why.into());
            }
            None if hook.event == "PermissionRequest" || hook.blocking == Blocking::Ignored => {}
            None => {
                // A decision in JSON keeps its own reason, even an empty one.
                let is_only_context = self.outcome.reason.is_empty() && self.effect == Effect::KeepsWorking;
                let reason = match self.outcome.decision.is_refusal() && !self.is_failure && !is_only_context
                {
                    true => self.outcome.reason.clone(),
                    false if self.names_another_event => "its output could not be processed".into(),
                    false => stderr.into(),
                };
                self.block(hook, &reason);
                // The exit code does what the output failed to do.
                self.discarded = None;
            }
        }
    }

    /// All else that the hook said is lost then.
    fn word_a_blocking_failure(&mut self, detail: &str) {
        if self.is_failure && self.outcome.decision.is_refusal() && !self.names_another_event {
            let reason = format!("{}\n{detail}", self.outcome.reason).trim_end().into();
            self.outcome =
                EventOutcome { decision: self.outcome.decision, reason, ..EventOutcome::default() };
        }
    }

    fn note_failed_block(&mut self, words: &str, exit: &Exit) {
        let is_misplaced = intent::is_a_refusal_in_json(exit.stderr.trim());
        let why = if is_misplaced {
            "it prints its decision to stderr, and Claude Code reads JSON only from stdout".into()
        } else {
            format!("it ends with {}, and only exit code 2 or a decision in JSON blocks", exit.reason)
        };
        let is_deliberate =
            exit.code().is_some_and(|code| (1..126).contains(&code)) && !intent::is_a_crash(words);
        let refuses =
            intent::opens_with_a_refusal(words) || (is_deliberate && intent::holds_a_refusal(words));
        self.failed_block = (refuses || is_misplaced).then(|| why.clone());
        self.idle_exit = is_deliberate.then_some(why);
    }

    pub(super) fn response(&mut self, exit: &Exit, hook: &HookContext) {
        let text = trimmed(&exit.stdout);
        self.shown = text.into();
        let lost = |why: String| intent::in_text(text).then_some(why);
        if !exit.code().is_some_and(|status| (200..300).contains(&status)) {
            self.fail(
                hook,
                lost(format!("the status is {}, and only the body of a 2xx is read", exit.reason)),
            );
            let refuses = exit.code() == Some(403)
                && hook.blocking == Blocking::StopsAction
                && !self.outcome.decision.is_refusal();
            self.failed_block = (refuses && self.discarded.is_none())
                .then(|| "it answers with 403, and no status blocks".into());
        } else if text.is_empty() || json::parse_as_javascript(text).is_ok_and(|body| body.is_object()) {
            self.output(text, 1, hook);
            self.word_a_blocking_failure(text);
        } else {
            self.fail(
                hook,
                lost("the body is not one JSON object, so Claude Code reads no decision from it".into()),
            );
            self.word_a_blocking_failure(text);
        }
    }

    /// What it says still reaches Claude, later.
    pub(super) fn give_up_decision_if_async(&mut self, hook: &HookContext) {
        if hook.schedule == Schedule::Awaited {
            return;
        }
        let meant_to_block =
            self.outcome.decision.is_refusal() && !self.is_failure && hook.blocking != Blocking::FeedsBack;
        let failed_block =
            (meant_to_block && hook.schedule == Schedule::Async && !self.outcome.reason.is_empty())
                .then(|| "it has `\"async\": true`, so Claude Code does not wait for its decision".into());
        let context = std::mem::take(&mut self.outcome.context);
        self.reaches_claude = !context.is_empty() || (self.outcome.decision.is_refusal() && !self.is_failure);
        self.effect = match self.effect {
            _ if self.reaches_claude => Effect::Context,
            _ if self.is_failure => Effect::Error,
            Effect::Nothing => Effect::Nothing,
            _ => Effect::Dropped,
        };
        (self.outcome, self.ends_turn) = (Default::default(), false);
        (self.outcome.context, self.failed_block, self.idle_exit) = (context, failed_block, None);
    }
}
