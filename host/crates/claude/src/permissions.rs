//! What the settings' permission rules make of a tool call.

use std::path::Path;

use hookproof_model::{Decision, Permissions};
use serde_json::Value;

use super::condition::matches_command;
use super::matcher::names_of;
use super::named_files::NamedFiles;
use super::path_pattern::{PathPattern, Purpose};
use super::{RULES, shell};

/// The tools that an `Edit` rule covers.
const EDITING: [&str; 4] = ["Edit", "Write", "NotebookEdit", "MultiEdit"];

/// The strictest decision of a rule, with that rule in words. `event` is the input of a tool event.
pub fn decide(permissions: &Permissions, event: &Value) -> Option<(Decision, String)> {
    let line = event["tool_input"]["command"].as_str().map(shell::parse).unwrap_or_default();
    let covers = |rule: &str, decision, commands: &[shell::Command]| {
        Rule::new(rule, decision).covers(event, commands, permissions)
    };
    let files = NamedFiles::of(&line, cwd_of(event, permissions), &permissions.home);
    let covers_a_file =
        |rule: &&String| Rule::new(rule, Decision::Deny).covers_one_of(&files, event, permissions);
    if let Some(rule) = permissions.deny.iter().find(covers_a_file).filter(|_| event["tool_name"] == "Bash") {
        return Some((Decision::Deny, format!("the deny rule `{rule}`")));
    }
    for (decision, rules) in [(Decision::Deny, &permissions.deny), (Decision::Ask, &permissions.ask)] {
        if let Some(rule) = rules.iter().find(|rule| covers(rule, decision, &line.commands)) {
            return Some((decision, format!("the {decision} rule `{rule}`")));
        }
    }
    if let Some(name) = protected_part(event) {
        return Some((Decision::Ask, format!("the protection of `{name}`")));
    }
    // Each command of a line needs a rule that allows it.
    let allowing = |commands: &[shell::Command]| {
        permissions.allow.iter().find(|rule| covers(rule, Decision::Allow, commands))
    };
    let rule = allowing(&line.commands)?;
    let covers_all = line.clarity == shell::Clarity::Plain
        && line.commands.chunks(1).all(|command| allowing(command).is_some());
    covers_all.then(|| (Decision::Allow, format!("the allow rule `{rule}`")))
}

/// Why no hook is asked about this call. A denied tool is not offered, and a file tool checks its path first.
pub fn refusal_before_hooks(permissions: &Permissions, event: &Value) -> Option<String> {
    let tool = event["tool_name"].as_str().unwrap_or_default();
    let comes_first = |text: &&String| {
        let rule = Rule::new(text, Decision::Deny);
        let comes_early = match (rule.pattern, path_in(event)) {
            // A tool holds its own rules against where a link leads only after the hooks.
            (Some(pattern), Some(path)) if !rule.keeps_from_editing(tool) => {
                rule.path_pattern(pattern, event, permissions).matches_as_written(path)
            }
            (pattern, path) => pattern.is_none() || path.is_some(),
        };
        comes_early && rule.covers(event, &[], permissions)
    };
    let rule =
        permissions.deny.iter().find(comes_first).filter(|_| event["hook_event_name"] == "PreToolUse")?;
    Some(format!("the deny rule `{rule}` refuses the call before any hook runs"))
}

fn cwd_of<'a>(event: &'a Value, permissions: &'a Permissions) -> &'a Path {
    event["cwd"].as_str().map_or(&permissions.project, Path::new)
}

fn path_in(event: &Value) -> Option<&Path> {
    ["file_path", "notebook_path"].iter().find_map(|key| event["tool_input"][key].as_str()).map(Path::new)
}

fn protected_part(event: &Value) -> Option<&'static str> {
    let path = path_in(event)?;
    let inside = path.strip_prefix(event["cwd"].as_str()?).unwrap_or(path);
    let is_an_edit = EDITING.iter().any(|tool| event["tool_name"] == *tool);
    RULES
        .protected_paths
        .iter()
        .map(String::as_str)
        .find(|name| is_an_edit && inside.iter().any(|step| step == *name))
}

struct Rule<'a> {
    tool: &'a str,
    /// `None` for every call of the tool.
    pattern: Option<&'a str>,
    decision: Decision,
}

impl<'a> Rule<'a> {
    fn new(text: &'a str, decision: Decision) -> Self {
        let (tool, pattern) =
            text.strip_suffix(')').and_then(|text| text.split_once('(')).unwrap_or((text, ""));
        Self { tool, pattern: Some(pattern).filter(|pattern| !["", "*"].contains(pattern)), decision }
    }

    fn covers(&self, event: &Value, commands: &[shell::Command], permissions: &Permissions) -> bool {
        let tool = event["tool_name"].as_str().unwrap_or_default();
        let Some(pattern) = self.pattern else { return self.names(tool) || self.keeps_from_editing(tool) };
        let covers_the_file = || {
            path_in(event).is_some_and(|path| self.path_pattern(pattern, event, permissions).matches(path))
        };
        match self.tool {
            "Bash" | "PowerShell" => {
                self.names(tool) && commands.iter().any(|command| matches_command(pattern, command))
            }
            "Edit" => EDITING.contains(&tool) && covers_the_file(),
            "Read" => (self.names(tool) || self.keeps_from_editing(tool)) && covers_the_file(),
            "WebFetch" => {
                let url = event["tool_input"]["url"].as_str().and_then(|url| url.parse::<http::Uri>().ok());
                let host = url.as_ref().and_then(http::Uri::host);
                self.names(tool) && host.is_some() && host == pattern.strip_prefix("domain:")
            }
            _ => false,
        }
    }

    fn covers_one_of(&self, files: &NamedFiles, event: &Value, permissions: &Permissions) -> bool {
        let (pattern, files) = match (self.pattern, self.tool) {
            (Some(pattern), "Read") => (pattern, &files.read),
            (Some(pattern), "Edit") => (pattern, &files.written),
            _ => return false,
        };
        let pattern = self.path_pattern(pattern, event, permissions);
        files.iter().any(|file| pattern.matches(file))
    }

    fn path_pattern<'p>(
        &self,
        pattern: &str,
        event: &'p Value,
        permissions: &'p Permissions,
    ) -> PathPattern<'p> {
        let purpose = if self.decision == Decision::Allow {
            Purpose::Allowance
        } else {
            Purpose::Restriction { cwd: cwd_of(event, permissions) }
        };
        PathPattern::new(pattern, purpose, &permissions.project, &permissions.home)
    }

    /// Whether it names the tool, or the tool's server.
    fn names(&self, tool: &str) -> bool {
        let server = self.tool.trim_end_matches("__*");
        let names_its_server = server.starts_with("mcp__")
            && tool.strip_prefix(server).is_some_and(|rest| rest.starts_with("__"));
        names_its_server || names_of(tool).any(|name| name == self.tool)
    }

    /// What Claude may not read, it may not write either.
    fn keeps_from_editing(&self, tool: &str) -> bool {
        self.tool == "Read" && self.decision == Decision::Deny && ["Edit", "Write"].contains(&tool)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use serde_json::json;

    use super::*;

    fn decision(tool: &str, input: Value) -> Decision {
        let list = |rules: &[&str]| rules.iter().map(|&rule| rule.into()).collect();
        let permissions = Permissions {
            deny: list(&["Bash(rm *)", "Edit(secrets/**)", "mcp__db"]),
            ask: list(&["Bash(git push *)"]),
            allow: list(&["Bash(git *)", "Bash(ls)"]),
            project: "/app".into(),
            home: "/home".into(),
        };
        let event = json!({ "cwd": "/app", "tool_name": tool, "tool_input": input });
        decide(&permissions, &event).map_or(Decision::None, |(decision, _)| decision)
    }

    #[test]
    fn one_command_is_enough_to_deny_and_all_are_needed_to_allow() {
        let lines = ["ls && rm x", "git push origin", "git log && ls", "git log && make"];
        let decisions = lines.map(|line| decision("Bash", json!({ "command": line })));
        assert_eq!(decisions, [Decision::Deny, Decision::Ask, Decision::Allow, Decision::None]);
    }

    #[test]
    fn a_denied_file_is_refused_before_the_hooks_and_a_command_that_names_it_after_them() {
        let permissions =
            Permissions { deny: vec!["Read(.env)".into()], project: "/app".into(), ..Permissions::default() };
        let fate = |tool: &str, input: Value| {
            let event = json!({ "hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input });
            (refusal_before_hooks(&permissions, &event).is_some(), decide(&permissions, &event).is_some())
        };
        assert_eq!(fate("Write", json!({ "file_path": "/app/api/.env" })), (true, true));
        assert_eq!(fate("Bash", json!({ "command": "cat .env" })), (false, true));
        assert_eq!(fate("Bash", json!({ "command": "less .env" })), (false, false));
    }

    #[test]
    fn files_and_servers_have_rules_too() {
        let write = |path: &str| decision("Write", json!({ "file_path": path }));
        assert_eq!(
            ["/app/secrets/a", "/app/.git/config", "/app/a"].map(write),
            [Decision::Deny, Decision::Ask, Decision::None]
        );
        assert_eq!(
            ["mcp__db__drop", "mcp__dbt__run"].map(|tool| decision(tool, json!({}))),
            [Decision::Deny, Decision::None]
        );
    }
}
