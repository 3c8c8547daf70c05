//! `hookproof test` and `session` against a bare loop that runs the same shell guard on the same events.

use std::fs;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::Result;
use crate::measure::{paired, peak_megabytes};
use crate::work::hookproof;

pub const CASES: usize = 100;
pub const TURNS: usize = 500;
const GUARD: &str = r#"#!/bin/sh
command=$(sed -n 's/.*"command":"\([^"]*\)".*/\1/p')
if printf '%s\n' "$command" | grep -q -e --force; then echo "no forced push" >&2; exit 2; fi
"#;
pub const SESSION: [&str; 3] = ["session", "past.jsonl", "--allow-writes"];
const HOOK: &str = "sh guard.sh";

/// Each with whether the guard denies it.
fn inputs(count: usize) -> impl Iterator<Item = (Value, bool)> {
    (0..count).map(|number| {
        let command =
            format!("git push origin topic-{number}{}", if number % 2 == 0 { " --force" } else { "" });
        (json!({ "tool_name": "Bash", "tool_input": { "command": command } }), number % 2 == 0)
    })
}

pub fn bare_loop(count: usize) -> Result<()> {
    for (input, is_denied) in inputs(count) {
        let mut guard = Command::new("/bin/sh")
            .args(["-c", HOOK])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        guard.stdin.take().ok_or("no stdin")?.write_all(format!("{input}\n").as_bytes())?;
        if (guard.wait_with_output()?.status.code() == Some(2)) != is_denied {
            return Err("the guard decided wrongly".into());
        }
    }
    Ok(())
}

/// A project with the guard, its cases, and a transcript with `filler` bytes in each turn's result.
fn project(turns: usize, filler: usize) -> Result<tempfile::TempDir> {
    let guard = tempfile::tempdir()?;
    let folder = guard.path();
    let case = |(input, is_denied)| {
        let expect = json!({ "decision": if is_denied { "deny" } else { "none" } });
        json!({ "name": "push", "event": "PreToolUse", "input": input, "expect": expect })
    };
    let group = json!({ "matcher": "Bash", "hooks": [{ "type": "command", "command": HOOK }] });
    fs::create_dir(folder.join(".claude"))?;
    fs::write(folder.join("guard.sh"), GUARD)?;
    fs::write(
        folder.join(".claude/settings.json"),
        json!({ "hooks": { "PreToolUse": [group] } }).to_string(),
    )?;
    let cases = json!({ "cases": Value::from_iter(inputs(CASES).map(case)) });
    fs::write(folder.join(".claude/hooks.test.yaml"), format!("{cases:#}"))?;
    let mut transcript = BufWriter::new(fs::File::create(folder.join("past.jsonl"))?);
    for (input, _) in inputs(turns) {
        let call = json!([{ "type": "tool_use", "id": "t", "name": "Bash", "input": input["tool_input"] }]);
        let result = json!([{ "type": "tool_result", "tool_use_id": "t", "content": "x".repeat(filler) }]);
        for (role, content) in
            [("user", json!("Push it")), ("assistant", call), ("user", result), ("assistant", json!("Done."))]
        {
            writeln!(transcript, "{}", json!({ "type": role, "message": { "content": content } }))?;
        }
    }
    transcript.flush()?;
    Ok(guard)
}

fn in_project(folder: &Path, program: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.args(args).current_dir(folder).stdout(Stdio::null());
    command.env("CLAUDE_CONFIG_DIR", folder.join("none")).env("HOOKPROOF_CACHE_DIR", folder.join("cache"));
    command
}

/// The milliseconds of a loop over `count` events and of the command, and their ratio.
pub fn measure(command: &[&str], count: usize, rounds: usize) -> Result<[f64; 3]> {
    let project = project(count, 0)?;
    let base = in_project(project.path(), &std::env::current_exe()?, &["--bare-loop", &count.to_string()]);
    paired([base, in_project(project.path(), &hookproof()?, command)], rounds)
}

/// The peak memory of `session` on a transcript of 500 MB.
pub fn memory_on_a_long_transcript() -> Result<Option<f64>> {
    let project = project(5000, 100_000)?;
    peak_megabytes(&mut in_project(project.path(), &hookproof()?, &SESSION))
}
