//! `hookproof history` against `grep -c`, on 2 GB of transcripts.

use std::fs::{self, File};

use serde_json::json;

use crate::Result;
use crate::measure::{Comparison, compare};
use crate::project::Project;

/// As Claude Code wrote it. It is full of records of hooks, where most of a real one is what tools returned.
const RECORDED: &str = include_str!("../fixtures/transcripts/failing-hook.jsonl");
const FILES: usize = 100;
const FILE_BYTES: usize = 20_000_000;

pub fn against_grep(rounds: usize) -> Result<Comparison> {
    let project = Project::new()?;
    let started = json!({ "hooks": [{ "type": "command", "command": "echo start" }] });
    project.write(".claude/settings.json", json!({ "hooks": { "SessionStart": [started] } }).to_string())?;
    let source = "    let total = items.iter().map(|item| item.price).sum(); // \"net\"\n".repeat(150);
    let result = json!([{ "type": "tool_result", "tool_use_id": "t", "content": source }]);
    let read = format!("{}\n", json!({ "type": "user", "message": { "content": result } }));
    let turns = format!("{RECORDED}{}", read.repeat(20));
    project.write("past/0.jsonl", turns.repeat(FILE_BYTES / turns.len()))?;
    for number in 1..FILES {
        fs::copy(project.path("past/0.jsonl"), project.path(&format!("past/{number}.jsonl")))?;
    }
    // grep stops at the first match if it sees that nobody reads its output.
    let mut grep = project.command("grep", &["-rc", "hook_non_blocking_error", "past"]);
    grep.stdout(File::create(project.path("counts.txt"))?);
    compare([grep, project.hookproof(&["history", "past"])?], rounds)
}
