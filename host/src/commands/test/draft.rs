//! A case that hookproof writes, in its shortest form.

use hookproof_claude::Event;
use hookproof_model::Decision;
use serde_json::{Map, Value, json};

const HEAD: &str = "\
# Cases for `hookproof test`. A case's command is never run.
# An event is `bash`, `write`, `edit`, `read` or `prompt`, with one value or a list, or else `event` with `input`.
# `expect` is deny, ask, allow, block or none, or has keys such as `decision`, `reason`, `context` and `files`.
# `hookproof schema test` prints a JSON Schema for your editor.
cases:
";

pub struct Draft {
    pub event: &'static Event,
    pub input: Value,
    pub active: Option<String>,
    pub expect: Map<String, Value>,
    /// Stands above it in YAML.
    pub comment: Option<String>,
}

impl Draft {
    pub fn new(event: &'static Event, input: Value, decision: Decision) -> Self {
        Self {
            event,
            input,
            active: None,
            expect: Map::from_iter([("decision".into(), json!(decision))]),
            comment: None,
        }
    }

    /// Its key and its value, if the input holds no more than that.
    fn short_form(&self) -> Option<(&'static str, &Value)> {
        let members = self.input.as_object()?;
        if let (1, Some(prompt)) = (members.len(), members.get("prompt")) {
            return Some(("prompt", prompt));
        }
        let (key, field) = match self.input["tool_name"].as_str()? {
            "Bash" => ("bash", "command"),
            "Write" => ("write", "file_path"),
            "Edit" => ("edit", "file_path"),
            "Read" => ("read", "file_path"),
            _ => return None,
        };
        let tool_input = self.input["tool_input"].as_object()?;
        if members.len() == 2 && tool_input.len() == 1 { Some((key, tool_input.get(field)?)) } else { None }
    }

    fn as_case(&self) -> Map<String, Value> {
        let (mut case, short_form) = (Map::new(), self.short_form());
        if short_form.is_none() || !["PreToolUse", "UserPromptSubmit"].contains(&self.event.name.as_str()) {
            case.insert("event".into(), self.event.name.as_str().into());
        }
        match short_form {
            Some((key, value)) => case.insert(key.into(), value.clone()),
            None if self.input == json!({}) => None,
            None => case.insert("input".into(), self.input.clone()),
        };
        case.extend(self.active.iter().map(|name| ("active".into(), json!([name]))));
        let only_decision = self
            .expect
            .get("decision")
            .filter(|decision| self.expect.len() == 1 && decision.is_string())
            .cloned();
        case.insert("expect".into(), only_decision.unwrap_or_else(|| self.expect.clone().into()));
        case
    }
}

pub fn as_json(drafts: &[Draft]) -> String {
    format!("{:#}\n", json!({ "cases": Value::from_iter(drafts.iter().map(Draft::as_case)) }))
}

pub fn as_yaml(drafts: &[Draft]) -> String {
    let written = |draft: &Draft| {
        let lines = draft.as_case().into_iter().map(|(key, value)| format!("{key}: {}", in_yaml(&value)));
        let comment =
            draft.comment.iter().map(|comment| format!("  # {}\n", comment.replace(char::is_control, " ")));
        format!("{}  - {}\n", String::from_iter(comment), Vec::from_iter(lines).join("\n    "))
    };
    format!("{HEAD}{}", Vec::from_iter(drafts.iter().map(written)).join("\n"))
}

/// JSON is YAML too, and keeps every text as it is. Only a plain word goes without quotes.
fn in_yaml(value: &Value) -> String {
    let is_a_word = |text: &str| {
        text.len() > 2
            && text.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
            && !["true", "false", "null", "yes", "off"].contains(&&*text.to_lowercase())
    };
    match value {
        Value::String(text) if is_a_word(text) => text.clone(),
        Value::Object(members) => {
            let members = members
                .iter()
                .map(|(key, value)| format!("{}: {}", in_yaml(&key.as_str().into()), in_yaml(value)));
            format!("{{ {} }}", Vec::from_iter(members).join(", "))
        }
        _ => value.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use hookproof_claude::RULES;

    use super::*;

    #[test]
    fn a_case_is_as_short_as_it_can_be() {
        let draft = |event, input| Draft::new(RULES.event(event).unwrap(), input, Decision::None);
        let drafts = [
            draft("PreToolUse", json!({ "tool_name": "Bash", "tool_input": { "command": "true" } })),
            draft("Stop", json!({ "stop_hook_active": true })),
        ];
        let cases = "  - bash: \"true\"\n    expect: none\n\n  - event: Stop\n    input: { stop_hook_active: true }\n    expect: none\n";
        assert_eq!(as_yaml(&drafts), format!("{HEAD}{cases}"));
    }
}
