//! The text that a hook of any type gives: hook JSON, or not.

use std::sync::LazyLock;

use hookproof_model::{
    Blocking, Call, Decision, ExitReason, HookContext, HookKind, PlainText, Strictness, json,
};
use serde_json::Value;

use super::{Effect, Reading, rules_of};
use crate::event::OUTPUT_SCHEMA;
use crate::{RULES, intent};

static VALIDATOR: LazyLock<Option<jsonschema::Validator>> =
    LazyLock::new(|| json::validator(&OUTPUT_SCHEMA).ok());

impl Reading {
    /// `text` is trimmed, and was joined from this many blocks.
    pub(super) fn output(&mut self, text: &str, blocks: usize, hook: &HookContext) {
        match json::parse_as_javascript(text) {
            _ if hook.plain_text == PlainText::Path => self.path(text, hook),
            _ if text.is_empty() => {}
            Ok(output) if output.is_object() => self.object(&output, hook),
            _ => self.text(text, blocks, hook),
        }
    }

    fn path(&mut self, text: &str, hook: &HookContext) {
        match path_in(text, hook.kind == HookKind::Http) {
            Some(_) => self.effect = Effect::Applied,
            None => {
                let why =
                    "only an HTTP hook gives `worktreePath`; any other's text is itself taken as the path";
                self.fail(hook, text.contains("worktreePath").then(|| why.into()));
            }
        }
    }

    fn text(&mut self, text: &str, blocks: usize, hook: &HookContext) {
        let discarded = intent::in_text(text).then(|| {
            let what = if text.contains("```") {
                "the JSON is inside a code fence"
            } else if blocks > 1 {
                "the reply's blocks are joined, and together they are no JSON"
            } else {
                "the text is not exactly one valid JSON object"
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
        if self.reaches_claude {
            (self.longest_text, self.outcome.context) = (text.encode_utf16().count(), text.into());
        }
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
        } else if let Some(violation) = first_violation(output) {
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
            self.names_another_event = true;
            self.fail(hook, Some(why));
            if output["decision"] == "block" && hook.event != "PermissionRequest" {
                self.block(hook, output["reason"].as_str().unwrap_or_default());
            }
        } else {
            self.discarded = intent::misplaced(output, hook);
            self.valid(output, hook);
        }
    }

    fn valid(&mut self, output: &Value, hook: &HookContext) {
        let field = |name: &str| {
            let is_known = hook.specific_fields.iter().any(|known| known == name);
            if is_known { &output["hookSpecificOutput"][name] } else { &Value::Null }
        };
        let length = |text: &Value| text.as_str().map_or(0, |text| text.encode_utf16().count());
        let context = length(field("additionalContext"));
        self.longest_text =
            context.max(length(field("initialUserMessage"))).max(length(&output["systemMessage"]));
        self.reaches_claude = context > 0;
        self.message = output["systemMessage"].as_str().unwrap_or_default().into();
        self.outcome.context = field("additionalContext").as_str().unwrap_or_default().into();
        self.outcome.updated_input = [field("updatedInput"), &field("decision")["updatedInput"]]
            .into_iter()
            .find(|input| input.is_object())
            .cloned();
        let misshapen = misshapen(self.outcome.updated_input.as_ref(), field("updatedToolOutput"), hook);
        self.discarded = self.discarded.take().or(misshapen);

        let at_the_top = if hook.event == "PermissionRequest" { None } else { output["decision"].as_str() };
        let permission = field("permissionDecision").as_str().or(field("decision")["behavior"].as_str());
        let reasons = [field("permissionDecisionReason"), &field("decision")["message"], &output["reason"]];
        let reason = reasons.into_iter().find_map(Value::as_str).unwrap_or_default();
        let declines = ["decline", "cancel"].iter().any(|action| field("action") == action);
        match (at_the_top, permission) {
            (Some("block"), None | Some("allow" | "ask" | "defer")) => {
                self.block(hook, output["reason"].as_str().unwrap_or_default())
            }
            _ if permission == Some("deny") || declines => self.block(hook, reason),
            (_, Some("allow")) => self.permit(Decision::Allow, reason),
            (_, Some("ask")) => self.permit(Decision::Ask, reason),
            (_, Some(_)) => self.permit(Decision::Defer, reason),
            (Some("approve"), _) if hook.event == "PreToolUse" => self.permit(Decision::Allow, reason),
            _ => {}
        }
        let heeds_continue =
            hook.blocking != Blocking::Ignored && rules_of(hook).is_none_or(|event| !event.ignores_continue);
        if output["continue"] == false && heeds_continue {
            self.end_turn(output["stopReason"].as_str().unwrap_or_default(), hook);
        } else if self.outcome.decision == Decision::None {
            let acts =
                hook.specific_fields.iter().any(|name| name != "additionalContext" && !field(name).is_null());
            self.without_decision(output, acts, hook);
        } else if context > 0 && self.effect == Effect::Applied {
            self.effect = Effect::Context;
        }
        if self.outcome.decision == Decision::Allow && !rules_of(hook).is_some_and(|event| event.guards) {
            self.effect = Effect::Applied;
        }
    }

    fn permit(&mut self, decision: Decision, reason: &str) {
        self.effect = if decision == Decision::Allow { Effect::Allows } else { Effect::Applied };
        (self.outcome.decision, self.outcome.reason) = (decision, reason.into());
    }

    fn end_turn(&mut self, reason: &str, hook: &HookContext) {
        // On PreToolUse the turn ends only after the tool has run, unless it is denied too.
        let lets_it_run = hook.event == "PreToolUse" && !self.outcome.decision.is_refusal();
        self.ends_turn = hook.blocking != Blocking::KeepsWorking;
        if self.ends_turn && !lets_it_run && !self.outcome.decision.is_refusal() {
            self.block(hook, reason);
        }
        self.effect = if self.ends_turn && !lets_it_run { Effect::Blocks } else { Effect::Applied };
        (self.reaches_claude, self.outcome.ends_turn) = (false, true);
    }

    /// `acts` is whether a field other than the context has an effect.
    fn without_decision(&mut self, output: &Value, acts: bool, hook: &HookContext) {
        if self.reaches_claude && hook.blocking == Blocking::KeepsWorking {
            self.block(hook, "");
        } else if self.reaches_claude {
            self.effect = Effect::Context;
        } else if acts || output["systemMessage"].is_string() {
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
}

/// The folder that a hook on WorktreeCreate has named.
pub fn worktree_path(event: &Value, call: &Call) -> Option<String> {
    let is_http = call.exit().is_some_and(|exit| matches!(exit.reason, ExitReason::Status(_)));
    if event["hook_event_name"] == "WorktreeCreate" { path_in(&call.output(), is_http) } else { None }
}

fn path_in(output: &str, is_http: bool) -> Option<String> {
    if is_http {
        return json::parse_as_javascript(output).ok()?["hookSpecificOutput"]["worktreePath"]
            .as_str()
            .map(String::from);
    }
    let plain = anstream::adapter::strip_str(output).to_string();
    plain
        .lines()
        .map(str::trim)
        .rfind(|line| !line.is_empty())
        .filter(|line| !line.starts_with(['{', '}']))
        .map(String::from)
}

fn first_violation(output: &Value) -> Option<json::Violation> {
    // Most outputs are `{}` or valid, and finding that out is quicker.
    if output.as_object()?.is_empty() || VALIDATOR.as_ref()?.is_valid(output) {
        return None;
    }
    json::violations(&OUTPUT_SCHEMA, output).ok()?.into_iter().next()
}

/// Why a replaced input or output is of no use to the tool that the event is about.
fn misshapen(input: Option<&Value>, output: &Value, hook: &HookContext) -> Option<String> {
    let tool = hook.tool.as_deref()?;
    if let Some(why) = input.and_then(|input| RULES.why_invalid(tool, input)) {
        return Some(format!(
            "`updatedInput` replaces the whole input and {why}, so the call of {tool} fails"
        ));
    }
    let has_shape = RULES.tools.get(tool)?.get("response").is_some() && !output.is_null();
    let fits =
        output.is_object() && RULES.keys_under(tool, "responseRequires").all(|key| output.get(key).is_some());
    (has_shape && !fits).then(|| {
        format!(
            "`updatedToolOutput` does not have the shape of {tool}'s own output, so Claude gets the original"
        )
    })
}
