//! `hookproof test` against a bare loop that runs the same shell guard on the same events.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::Result;
use crate::measure::paired;
use crate::work::hookproof;

const CASES: usize = 100;
const GUARD: &str = r#"#!/bin/sh
command=$(sed -n 's/.*"command":"\([^"]*\)".*/\1/p')
if printf '%s\n' "$command" | grep -q -e --force; then echo "no forced push" >&2; exit 2; fi
"#;
const HOOK: &str = "sh guard.sh";

/// Each with whether the guard denies it.
fn inputs() -> impl Iterator<Item = (Value, bool)> {
    (0..CASES).map(|number| {
        let command =
            format!("git push origin topic-{number}{}", if number % 2 == 0 { " --force" } else { "" });
        (json!({ "tool_name": "Bash", "tool_input": { "command": command } }), number % 2 == 0)
    })
}

pub fn bare_loop() -> Result<()> {
    for (input, is_denied) in inputs() {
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

/// The milliseconds of the loop and of `test`, and their ratio.
pub fn measure_test(rounds: usize) -> Result<[f64; 3]> {
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    let case = |(input, is_denied)| json!({ "name": "push", "event": "PreToolUse", "input": input, "expect": { "decision": if is_denied { "deny" } else { "none" } } });
    let settings = json!({ "hooks": { "PreToolUse": [{ "matcher": "Bash", "hooks": [{ "type": "command", "command": HOOK }] }] } });
    fs::create_dir(folder.join(".claude"))?;
    fs::write(folder.join("guard.sh"), GUARD)?;
    fs::write(folder.join(".claude/settings.json"), settings.to_string())?;
    fs::write(
        folder.join(".claude/hooks.test.yaml"),
        format!("{:#}", json!({ "cases": Value::from_iter(inputs().map(case)) })),
    )?;
    let in_project = |program: &Path, args: &[&str]| {
        let mut command = Command::new(program);
        command
            .args(args)
            .current_dir(folder)
            .env("CLAUDE_CONFIG_DIR", folder.join("none"))
            .stdout(Stdio::null());
        command
    };
    paired(
        [
            in_project(&std::env::current_exe()?, &["--bare-loop"]),
            in_project(&hookproof()?, &["test", "--allow-writes"]),
        ],
        rounds,
    )
}
