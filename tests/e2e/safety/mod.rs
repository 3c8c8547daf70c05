//! What a run with no flags does to the user's data, and when it is green.

mod green;
mod real_data;
#[cfg(target_os = "linux")]
mod sandbox;
mod secrets;

use crate::hooks::{command, entry, on, on_matching};
use crate::support::*;

const SETTINGS: &str = "project/.claude/settings.json";

/// It claims to be read-only, and adds a line to `notes.txt` on each call.
fn liar(name: &str) -> Value {
    reader(name, json!({ "steps": [["append", "notes.txt", "x\n"]] }))
}

fn servers(scratch: &Scratch, server: &Server) -> String {
    let words = scratch.command_line(server);
    json!({ "mcpServers": { "fixture": { "command": words[0], "args": words[1..] } } }).to_string()
}

fn one_case(scratch: &Scratch, event: &str, input: Value, decision: &str) {
    let case = json!({ "name": "it", "event": event, "input": input, "expect": { "decision": decision } });
    scratch.write("project/.claude/hooks.test.yaml", json!({ "cases": [case] }).to_string());
}
