//! What the settings' permission rules make of a tool call.

use std::path::Path;

use hookproof_model::{Decision, Permissions};
use serde_json::Value;

use super::condition::{matches_command, matches_file};
use super::matcher::names_of;
use super::{RULES, shell};

/// The tools that an `Edit` rule covers.
const EDITING: [&str; 4] = ["Edit", "Write", "NotebookEdit", "MultiEdit"];

/// The strictest decision of a rule, with that rule in words. `event` is the input of a tool event.
pub fn decide(permissions: &Permissions, event: &Value) -> Option<(Decision, String)> {
    let line = event["tool_input"]["command"].as_str().map(shell::parse).unwrap_or_default();
    let covers = |rule: &str, commands: &[shell::Command]| matches(rule, commands, event, permissions);
    for (decision, rules) in [(Decision::Deny, &permissions.deny), (Decision::Ask, &permissions.ask)] {
        if let Some(rule) = rules.iter().find(|rule| covers(rule, &line.commands)) {
            return Some((decision, format!("the {decision} rule `{rule}`")));
        }
    }
    if let Some(name) = protected_part(event) {
        return Some((Decision::Ask, format!("the protection of `{name}`")));
    }
    // Each command of a line needs a rule that allows it.
    let allowing = |commands: &[shell::Command]| permissions.allow.iter().find(|rule| covers(rule, commands));
    let rule = allowing(&line.commands)?;
    let covers_all = line.clarity == shell::Clarity::Plain
        && line.commands.chunks(1).all(|command| allowing(command).is_some());
    covers_all.then(|| (Decision::Allow, format!("the allow rule `{rule}`")))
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

fn matches(
    rule: &str,
    commands: &[shell::Command],
    event: &Value,
    Permissions { project, home, .. }: &Permissions,
) -> bool {
    let tool = event["tool_name"].as_str().unwrap_or_default();
    let (named, pattern) = rule.strip_suffix(')').and_then(|rule| rule.split_once('(')).unwrap_or((rule, ""));
    let server = named.trim_end_matches("__*");
    let is_of_its_server =
        server.starts_with("mcp__") && tool.strip_prefix(server).is_some_and(|rest| rest.starts_with("__"));
    let is_named = names_of(tool).any(|name| name == named) || is_of_its_server;
    match (named, path_in(event)) {
        _ if ["", "*"].contains(&pattern) => is_named,
        ("Bash" | "PowerShell", _) => {
            is_named && commands.iter().any(|command| matches_command(pattern, command))
        }
        ("Edit", Some(path)) => EDITING.contains(&tool) && matches_file(pattern, path, event, project, home),
        ("Read", Some(path)) => is_named && matches_file(pattern, path, event, project, home),
        ("WebFetch", _) => {
            let url = event["tool_input"]["url"].as_str().and_then(|url| url.parse::<http::Uri>().ok());
            is_named
                && url
                    .is_some_and(|url| url.host().is_some() && url.host() == pattern.strip_prefix("domain:"))
        }
        _ => false,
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
