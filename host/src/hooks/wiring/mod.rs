//! The checks on a hook's wiring. Only `tool` needs a running server.

mod firing;
mod keys;
mod placeholders;
pub mod server;
pub mod tool;

use serde_json::Value;

use super::codes::RUNS_TWICE;
use super::hook::{Hook, Origin};
use crate::claude::payload::{SampleFiles, Wording, fill_if_open};
use crate::claude::{Event, template};
use crate::model::json::{for_each_string, rewrite_strings};

/// What Claude Code would send.
#[derive(Clone, Default)]
pub struct Rendered {
    pub usual: Value,
    pub varied: Value,
    /// With `stop_hook_active` true, if that makes a difference.
    pub when_active: Option<Value>,
    /// The pointers of the values that are mere guesses, such as a field of an MCP tool's input.
    pub guessed: Vec<String>,
}

/// Checks all that the hook's own file can show, and renders its input.
pub fn check(hook: &mut Hook, samples: &SampleFiles) -> Rendered {
    keys::check(hook);
    let Some(event) = hook.event() else { return Rendered { usual: hook.input(), ..Rendered::default() } };
    let subjects = firing::check(hook, event);
    let subject = placeholders::check(hook, event, &subjects, samples);
    render(&hook.input(), event, subject.as_deref(), samples)
}

pub fn render(input: &Value, event: &Event, subject: Option<&str>, samples: &SampleFiles) -> Rendered {
    let payload = |wording, sample| {
        let mut payload = samples.payload(event, subject, wording);
        for_each_string(input, "", &mut |_, text| {
            template::paths(text).for_each(|path| _ = fill_if_open(&mut payload, path, sample))
        });
        payload
    };
    let mut usual = payload(Wording::Usual, "sample");
    let rendered = template::render(input, &usual);
    let (known, mut guessed) = (samples.payload(event, subject, Wording::Usual), Vec::new());
    rewrite_strings(&mut input.clone(), "", &mut |pointer, text| {
        let is_guess = |path| template::look_up(&known, path) != template::look_up(&usual, path);
        let is_all_placeholders = template::left_over(text).trim().is_empty();
        guessed.extend((is_all_placeholders && template::paths(text).any(is_guess)).then(|| pointer.into()));
    });
    usual["stop_hook_active"] = true.into();
    Rendered {
        guessed,
        varied: template::render(input, &payload(Wording::Varied, "other")),
        when_active: Some(template::render(input, &usual))
            .filter(|active| event.keeps_claude_working() && *active != rendered),
        usual: rendered,
    }
}

/// Equal entries in settings are merged, and one of their timeouts and `onFailure`s wins. Those
/// from elsewhere run beside them.
pub fn merge_duplicates(hooks: &mut [Hook]) {
    for later in 0..hooks.len() {
        let (earlier_hooks, [hook, ..]) = hooks.split_at_mut(later) else { continue };
        for earlier in earlier_hooks.iter_mut() {
            if !(earlier.can_fire() && hook.can_fire() && earlier.is_same_call_as(hook)) {
                continue;
            }
            let is_merged = match (&earlier.origin, &hook.origin) {
                (Origin::Settings, Origin::Settings) => true,
                (Origin::Plugin(one), Origin::Plugin(other)) => one.name == other.name,
                _ => earlier.source.path == hook.source.path,
            };
            if is_merged {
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

/// Two skills or agents are seldom active at once.
fn both_in_frontmatter(one: &Hook, other: &Hook) -> bool {
    [one, other].iter().all(|hook| matches!(hook.origin, Origin::Frontmatter { .. }))
}
