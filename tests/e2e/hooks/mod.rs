//! `hookproof hooks`, `test` and `check --event`.

#[cfg(unix)]
mod cases;
#[cfg(unix)]
mod commands;
mod consent;
mod contract;
#[cfg(unix)]
mod copies;
#[cfg(target_os = "linux")]
mod engine;
#[cfg(unix)]
mod experiments;
mod fix;
mod history;
mod preview;
mod report;
#[cfg(unix)]
mod session;
mod sources;
mod wiring;

use crate::support::*;

const SETTINGS: &str = "project/.claude/settings.json";

/// An `mcp_tool` entry for a tool of the server `fixture`.
pub fn entry(tool: &str) -> Value {
    json!({ "type": "mcp_tool", "server": "fixture", "tool": tool })
}

pub fn command(line: &str) -> Value {
    json!({ "type": "command", "command": line })
}

/// Settings with one hook.
pub fn on(event: &str, entry: Value) -> Value {
    json!({ "hooks": { event: [{ "hooks": [entry] }] } })
}

pub fn on_matching(event: &str, matcher: &str, entry: Value) -> Value {
    json!({ "hooks": { event: [{ "matcher": matcher, "hooks": [entry] }] } })
}

/// A reply with a `hookSpecificOutput`.
pub fn specific(event: &str, members: Value) -> Value {
    json!({ "hookSpecificOutput": json!({ "hookEventName": event }).with(members) })
}

/// Whether a hook of the report has this finding.
pub fn has(hook: &Value, code: &str) -> bool {
    hook["findings"].as_array().unwrap().contains(&json!(code))
}

/// What the harness lacks for a project with hooks.
trait Project {
    /// A project whose `.mcp.json` has a logged server `fixture`. Its state goes unobserved.
    fn serving(tools: impl IntoIterator<Item = Value>) -> Self;
    fn write_json(&self, path: &str, content: &Value);
    /// A server's entry, as in `.mcp.json`.
    fn declare(&self, server: &Server) -> Value;
    /// `hooks --yes -o json`, with these flags.
    fn audit(&self, flags: &[&str]) -> Run;
}

impl Project for Scratch {
    fn serving(tools: impl IntoIterator<Item = Value>) -> Self {
        let scratch = Scratch::new();
        let server = scratch.declare(&Server::of(tools).logged());
        scratch.write_json("project/.mcp.json", &json!({ "mcpServers": { "fixture": server } }));
        scratch.write_config(&json!({ "stateProbe": "none" }));
        scratch
    }

    fn write_json(&self, path: &str, content: &Value) {
        self.write(path, format!("{content:#}"));
    }

    fn declare(&self, server: &Server) -> Value {
        let words = self.command_line(server);
        json!({ "command": words[0], "args": words[1..] })
    }

    fn audit(&self, flags: &[&str]) -> Run {
        self.run(&[&["hooks", "--yes", "-o", "json"], flags].concat())
    }
}

/// Flags that leave only the wiring and the reply to be judged.
const CONTRACT_ONLY: &[&str] = &["--suite", "hook-contract"];

trait HooksReport {
    fn hooks(&self) -> &[Value];
    /// Asserts that there is one hook, with this verdict and these codes.
    fn judges(&self, verdict: &str, codes: &[&str]) -> &Value;
}

impl HooksReport for Run {
    #[track_caller]
    fn hooks(&self) -> &[Value] {
        self.report()["hooks"].as_array().unwrap()
    }

    #[track_caller]
    fn judges(&self, verdict: &str, codes: &[&str]) -> &Value {
        let [hook] = self.hooks() else { panic!("expected one hook{self}") };
        assert_eq!((&hook["verdict"], &hook["findings"]), (&json!(verdict), &json!(codes)), "{self}");
        self.exits(match verdict {
            "FAIL" => 1,
            "INDETERMINATE" => 3,
            _ => 0,
        });
        hook
    }
}

/// One turn for each command.
fn transcript(commands: &[&str]) -> String {
    let row = |role: &str, content: Value| json!({ "type": role, "message": { "content": content } });
    let turn = |command: &&str| {
        let call = json!({ "type": "tool_use", "id": "t", "name": "Bash", "input": { "command": command } });
        [
            row("user", json!(format!("Run {command}"))),
            row("assistant", json!([call])),
            row("user", json!([{ "type": "tool_result", "tool_use_id": "t", "content": "done" }])),
            row("assistant", json!([{ "type": "text", "text": "Done." }])),
        ]
    };
    commands.iter().flat_map(turn).map(|row| format!("{row}\n")).collect()
}
