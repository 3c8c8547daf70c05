//! Which of an event's hooks the client runs: by matcher, by `if`, and once for each set of duplicates.

use std::path::Path;

use hookproof_model::HookKind;
use serde_json::{Value, json};

use super::Event;
use super::condition::Condition;
use super::matcher::Matcher;

/// A hook that the client has loaded.
#[derive(Clone, Copy)]
pub struct Loaded<'a> {
    pub kind: HookKind,
    pub matcher: Option<&'a str>,
    pub entry: &'a Value,
    /// Only hooks with the same scope count as duplicates.
    pub scope: &'a str,
}

#[derive(Debug, PartialEq)]
pub enum Skip {
    /// With the reason.
    Unmatched(String),
    /// With the index of the copy that runs in its place.
    Duplicate(usize),
}

impl Loaded<'_> {
    /// What two duplicates have in common. The order of an input's keys counts.
    pub fn identity(&self) -> String {
        let field = |key: &str, default: Value| self.entry.get(key).cloned().unwrap_or(default);
        let own = match self.kind {
            HookKind::McpTool => json!([self.entry["server"], self.entry["tool"], field("input", json!({}))]),
            HookKind::Command => {
                json!([self.entry["command"], self.entry["args"], field("shell", "bash".into())])
            }
            HookKind::Http => self.entry["url"].clone(),
            HookKind::Prompt | HookKind::Agent => self.entry["prompt"].clone(),
        };
        json!([self.kind, own, field("if", "".into())]).to_string()
    }

    fn why_unmatched(&self, event: &Event, input: &Value, project: &Path, home: &Path) -> Option<String> {
        let subject = match event.subject.as_deref() {
            _ if event.name == "FileChanged" => {
                input["file_path"].as_str().and_then(|path| Path::new(path).file_name()?.to_str())
            }
            field => field.and_then(|field| input[field].as_str()),
        };
        if let Some(subject) = subject.filter(|subject| !Matcher::new(self.matcher, event).matches(subject)) {
            return Some(format!(
                "the matcher `{}` does not match `{subject}`",
                self.matcher.unwrap_or_default()
            ));
        }
        let rule = self.entry["if"].as_str().filter(|rule| !rule.is_empty())?;
        match Condition::parse(rule) {
            _ if !event.is_about_a_tool() => {
                Some(format!("it has an `if`, which switches it off on {}", event.name))
            }
            Err(why) => Some(format!("its `if` never matches: {why}")),
            Ok(condition) if !condition.is_about(input) => {
                Some(format!("its `if` rule `{rule}` is for {} alone", condition.tool))
            }
            Ok(condition) => (!condition.matches(input, project, home))
                .then(|| format!("its `if` rule `{rule}` does not match")),
        }
    }
}

/// For each hook, in the order of the settings, why it does not run. Of duplicates, the last runs.
pub fn skips(
    hooks: &[Loaded],
    event: &Event,
    input: &Value,
    project: &Path,
    home: &Path,
) -> Vec<Option<Skip>> {
    let mut skips: Vec<_> = hooks
        .iter()
        .map(|hook| hook.why_unmatched(event, input, project, home).map(Skip::Unmatched))
        .collect();
    let mut last_copies = std::collections::HashMap::new();
    for (index, hook) in hooks.iter().enumerate().rev() {
        if skips[index].is_none() {
            let last = *last_copies.entry((hook.scope, hook.identity())).or_insert(index);
            skips[index] = (last != index).then_some(Skip::Duplicate(last));
        }
    }
    skips
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::RULES;

    #[test]
    fn of_the_copies_that_match_the_last_runs_and_a_plugins_beside_it() -> anyhow::Result<()> {
        let (entry, with_shell) =
            (json!({ "command": "x" }), json!({ "command": "x", "shell": "bash", "async": true }));
        let hook =
            |matcher, entry, scope| Loaded { kind: HookKind::Command, matcher: Some(matcher), entry, scope };
        let hooks = [
            hook("Bash", &entry, ""),
            hook("*", &with_shell, ""),
            hook("Edit", &entry, ""),
            hook("Bash", &entry, "kit"),
        ];
        let skips = skips(
            &hooks,
            RULES.event_called("PreToolUse")?,
            &json!({ "tool_name": "Bash" }),
            "/".as_ref(),
            "/".as_ref(),
        );
        assert!(
            matches!(skips[..], [Some(Skip::Duplicate(1)), None, Some(Skip::Unmatched(_)), None]),
            "{skips:?}"
        );
        Ok(())
    }
}
