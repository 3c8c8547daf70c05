//! The checks on a hook's wiring. Only `tool` needs a running server, and only `command` the machine.

pub mod command;
mod firing;
pub mod keys;
mod placeholders;
pub mod server;
pub mod tool;

use serde_json::Value;

use super::codes::{IGNORED_KEY, NEVER_REACHED, RUNS_TWICE, SOMETIMES_REACHED};
use super::hook::{Hook, Origin};
use crate::claude::payload::{SampleFiles, Wording, fill_if_open};
use crate::claude::{Event, template};
use crate::model::json::{for_each_string, rewrite_strings};
use crate::model::{HookContext, HookKind, Sample, Schedule};

/// What Claude Code would send.
#[derive(Clone, Default)]
pub struct Rendered {
    pub usual: Value,
    pub varied: Value,
    /// With `stop_hook_active` true, if that makes a difference.
    pub when_active: Option<Value>,
    /// The pointers of the values that are mere guesses, such as a field of an MCP tool's input.
    pub guessed: Vec<String>,
    /// The tool that the event is about.
    pub tool: Option<String>,
    /// For other events about that tool. `None` if there are none, and so every call of it is alike.
    pub samples: Option<Vec<Sample>>,
}

/// Checks all that the hook's own file can show, and renders its input.
pub fn check(hook: &mut Hook, samples: &SampleFiles) -> Rendered {
    keys::check(hook);
    let Some(event) = hook.event() else { return Rendered { usual: hook.input(), ..Rendered::default() } };
    let subjects = firing::check(hook, event);
    if hook.kind != HookKind::McpTool {
        return render(None, event, subjects.values.first().map(String::as_str), samples);
    }
    let subject = placeholders::check(hook, event, &subjects, samples);
    render(Some(&hook.input()), event, subject.as_deref(), samples)
}

/// With no `input`, the hook gets the whole event.
pub fn render(input: Option<&Value>, event: &Event, subject: Option<&str>, files: &SampleFiles) -> Rendered {
    let filled = |mut payload: Value, sample: &str| {
        for_each_string(input.unwrap_or(&Value::Null), "", &mut |_, text| {
            template::paths(text).for_each(|path| _ = fill_if_open(&mut payload, path, sample))
        });
        payload
    };
    let sent =
        |payload: &Value| input.map_or_else(|| payload.clone(), |input| template::render(input, payload));
    let known = files.payload(event, subject, Wording::Usual);
    let (mut payload, mut guessed) = (filled(known.clone(), "sample"), Vec::new());
    rewrite_strings(&mut input.cloned().unwrap_or_default(), "", &mut |pointer, text| {
        let is_guess = |path| template::look_up(&known, path) != template::look_up(&payload, path);
        let is_all_placeholders = template::left_over(text).trim().is_empty();
        guessed.extend((is_all_placeholders && template::paths(text).any(is_guess)).then(|| pointer.into()));
    });
    let (usual, others) = (sent(&payload), files.others(event, subject));
    let has_others = !others.is_empty() || !event.guards;
    let sample = |(payload, looks_risky)| Sample { arguments: sent(&filled(payload, "sample")), looks_risky };
    payload["stop_hook_active"] = true.into();
    Rendered {
        guessed,
        tool: known["tool_name"].as_str().map(String::from),
        samples: has_others
            .then(|| others.into_iter().map(sample).filter(|sample| sample.arguments != usual).collect()),
        varied: sent(&filled(files.payload(event, subject, Wording::Varied), "other")),
        when_active: Some(sent(&payload)).filter(|active| event.keeps_claude_working() && *active != usual),
        usual,
    }
}

impl Rendered {
    /// A hook on one particular tool, such as WebFetch, may mean to decide all of its calls.
    pub fn context(&self, context: HookContext) -> HookContext {
        HookContext {
            conditional: context.conditional || self.samples.is_none(),
            arguments_when_active: self.when_active.clone(),
            tool: self.tool.clone(),
            samples: self.samples.clone().unwrap_or_default(),
            ..context
        }
    }
}

/// Equal entries in settings run once. Those from elsewhere run beside them.
pub fn merge_duplicates(hooks: &mut [Hook]) {
    for later in 0..hooks.len() {
        let (earlier_hooks, [hook, ..]) = hooks.split_at_mut(later) else { continue };
        for earlier in earlier_hooks.iter_mut() {
            if !(earlier.can_fire() && hook.can_fire() && earlier.is_same_call_as(hook)) {
                continue;
            }
            let is_merged = earlier.as_loaded().scope == hook.as_loaded().scope;
            if is_merged && hook.kind != HookKind::McpTool {
                report_what_is_lost(earlier, hook);
            } else if is_merged {
                earlier.entry["timeout"] = hook.entry["timeout"].clone();
                if earlier.blocks_on_failure() || hook.blocks_on_failure() {
                    (earlier.entry["onFailure"], hook.entry["onFailure"]) = ("block".into(), "block".into());
                }
            } else if !hook.has(&RUNS_TWICE) && !both_in_frontmatter(earlier, hook) {
                hook.report(
                    &RUNS_TWICE,
                    format!("{} has the same hook", earlier.value_at("").position()),
                    hook.value_at(""),
                    None,
                );
            }
        }
    }
}

/// The last copy wins whole.
fn report_what_is_lost(earlier: &mut Hook, last: &Hook) {
    let place = last.value_at("").position();
    let can_block =
        earlier.event().is_some_and(Event::can_be_blocked) && earlier.schedule() == Schedule::Awaited;
    if can_block && last.schedule() != Schedule::Awaited {
        let rule = if earlier.matcher == last.matcher { NEVER_REACHED } else { SOMETIMES_REACHED };
        earlier.report(
            &rule,
            format!("the async copy at {place} runs in its place, and cannot block"),
            earlier.value_at(""),
            None,
        );
    } else if earlier.blocks_on_failure() && !last.blocks_on_failure() {
        earlier.report(
            &IGNORED_KEY,
            format!("the copy at {place} runs in its place, with no `onFailure`"),
            earlier.key_at("/onFailure"),
            None,
        );
    }
}

/// Two skills or agents are seldom active at once.
fn both_in_frontmatter(one: &Hook, other: &Hook) -> bool {
    [one, other].iter().all(|hook| matches!(hook.origin, Origin::Frontmatter { .. }))
}
