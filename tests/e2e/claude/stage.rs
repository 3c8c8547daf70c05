//! One project, which first the client runs and then hookproof audits.

use std::fs;
use std::path::Path;

use super::model::Model;
use crate::support::*;

/// The same as in hookproof's sample events.
const PROMPT: &str = "Summarise the README in two sentences.";

pub struct Stage {
    pub scratch: Scratch,
    /// The entry that starts the server, which the project's `.mcp.json` calls `fixture`.
    pub server: Value,
}

/// What the client did.
pub struct Session {
    /// The arguments of each call to the tool `it`.
    pub calls: Vec<Value>,
    /// What the model was sent, for each turn.
    pub requests: Vec<Value>,
}

pub fn bash(command: &str) -> Value {
    let input = json!({
        "command": command, "description": "Print a word", "timeout": 5000, "run_in_background": false,
    });
    json!({ "name": "Bash", "input": input })
}

impl Stage {
    /// The server has the tools `it` and `steady`.
    pub fn new(it_does: Value) -> Self {
        // Outside the repository, since the client looks for configuration in the folders above.
        let scratch = Scratch::inside(&std::env::temp_dir());
        refuse_unless_sealed(scratch.root());
        let words = scratch.command_line(&Server::of([reader("it", it_does), steady()]).logged());
        let server = json!({ "command": words[0], "args": words[1..] });
        scratch.write("project/.mcp.json", json!({ "mcpServers": { "fixture": server } }).to_string());
        scratch.write_config(&json!({ "stateProbe": "none" }));
        Self { scratch, server }
    }

    pub fn without_server() -> Self {
        let stage = Self::new(json!({}));
        fs::remove_file(stage.scratch.path("project/.mcp.json")).unwrap();
        stage
    }

    /// The same server under another command line, since the client drops what it takes for a copy.
    pub fn second_server(&self) -> Value {
        let mut server = self.server.clone();
        server["args"].as_array_mut().unwrap().push("second".into());
        server
    }

    pub fn write(&self, path: &str, content: impl ToString) {
        self.scratch.write(&format!("project/{path}"), content.to_string());
    }

    /// A project's agents and plugins get their hooks only in a folder that the person trusts.
    pub fn trust(&self) {
        let project = self.scratch.path("project").display().to_string();
        let state = json!({ "projects": { project: { "hasTrustDialogAccepted": true } } });
        self.scratch.write("home/.claude.json", state.to_string());
    }

    pub fn has(&self, path: &str) -> bool {
        self.scratch.path("project").join(path).exists()
    }

    /// One prompt, to which the model answers with these tool calls.
    pub fn run_client(&self, tool_calls: &[Value], flags: &[&str]) -> Session {
        let client = std::env::var_os("HOOKPROOF_CLAUDE").expect("HOOKPROOF_CLAUDE names Claude Code");
        let model = Model::start(tool_calls);
        let mut command = self.scratch.command(client);
        command.args(["-p", PROMPT, "--permission-mode", "default"]).args(flags);
        command.env("CLAUDE_CODE_TMPDIR", self.scratch.path("tmp")).envs([
            ("ANTHROPIC_BASE_URL", model.url.as_str()),
            ("ANTHROPIC_API_KEY", "not-a-key"),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            ("SHELL", "/bin/bash"),
        ]);
        Run::of(&mut command).exits(0);
        Session { calls: self.scratch.calls("it"), requests: model.requests() }
    }

    /// The `hooks` of hookproof's report. This calls the server too, so it comes after the client.
    pub fn predict(&self, folder: &str) -> Vec<Value> {
        let run = self.scratch.run(&["hooks", folder, "--yes", "--suite", "hook-contract", "-o", "json"]);
        run.report()["hooks"].as_array().unwrap().clone()
    }
}

fn refuse_unless_sealed(root: &Path) {
    // Unlike `/sys/class/net`, this follows the process into its namespace.
    let table = fs::read_to_string("/proc/self/net/dev").unwrap();
    let interfaces: Vec<&str> =
        table.lines().filter_map(|line| Some(line.split_once(':')?.0.trim())).collect();
    assert_eq!(interfaces, ["lo"], "the client runs only with loopback alone: use `unshare -n`");

    let above = root
        .ancestors()
        .flat_map(|folder| [".claude", ".mcp.json", "CLAUDE.md"].map(|name| folder.join(name)));
    let foreign = above.chain(["/etc/claude-code".into()]).find(|path| path.exists());
    assert_eq!(foreign, None, "the client would read configuration that is not the test's");
}

#[test]
#[ignore = "needs Claude Code"]
fn the_client_is_the_release_that_the_rules_describe() {
    let stage = Stage::new(json!({}));
    let audit = stage.scratch.run(&["hooks", "-o", "json"]);
    let client = std::env::var_os("HOOKPROOF_CLAUDE").expect("HOOKPROOF_CLAUDE names Claude Code");
    Run::of(stage.scratch.command(client).arg("--version"))
        .says(audit.report()["clientVersion"].as_str().unwrap());
}
