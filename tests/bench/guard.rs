//! The commands for hooks, on a project with one shell guard.

use std::fs;
use std::io::{BufWriter, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::Result;
use crate::measure::{Comparison, compare, peak_megabytes};
use crate::project::Project;

const CASES: usize = 200;
const TURNS: usize = 500;
const GUARD: &str = r#"#!/bin/sh
command=$(jq -r .tool_input.command) || exit 2
case $command in *'push'*'--force'* | *'rm -rf'*) echo "not here" >&2; exit 2 ;; esac
"#;
const HOOK: &str = r#"sh "$CLAUDE_PROJECT_DIR"/guard.sh"#;
const SESSION: [&str; 2] = ["session", "past.jsonl"];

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

/// The guard is wired up that many times, each with another argument.
fn guarded(hooks: usize) -> Result<Project> {
    let project = Project::new()?;
    let hook = |number| json!({ "type": "command", "command": format!("{HOOK} {number}") });
    let group = json!({ "matcher": "Bash", "hooks": Value::from_iter((0..hooks).map(hook)) });
    project.write("guard.sh", GUARD)?;
    project.write(".claude/settings.json", format!("{:#}", json!({ "hooks": { "PreToolUse": [group] } })))?;
    Ok(project)
}

/// Each turn's result has `filler` bytes.
fn with_a_transcript(turns: usize, filler: usize) -> Result<Project> {
    let project = guarded(1)?;
    let mut transcript = BufWriter::new(fs::File::create(project.path("past.jsonl"))?);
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
    Ok(project)
}

fn against_a_loop(project: &Project, args: &[&str], runs: usize, rounds: usize) -> Result<Comparison> {
    let mut base = project.command(std::env::current_exe()?, &["--bare-loop", &runs.to_string()]);
    base.env("CLAUDE_PROJECT_DIR", project.path(""));
    compare([base, project.hookproof(args)?], rounds)
}

pub fn audit(rounds: usize) -> Result<Comparison> {
    let project = guarded(1)?;
    let report = project.report(&["--yes"])?;
    let hook = &report["hooks"][0];
    if !hook["findings"].as_array().is_some_and(|codes| codes.contains(&json!("GUARD-001"))) {
        return Err(format!("the audit did not find the missed spellings: {hook}").into());
    }
    against_a_loop(&project, &["--yes"], hook["runs"].as_u64().ok_or("no runs")? as usize, rounds)
}

pub fn cases(rounds: usize) -> Result<Comparison> {
    let project = guarded(1)?;
    let case = |(input, is_denied)| {
        let expect = if is_denied { "deny" } else { "none" };
        json!({ "name": "push", "event": "PreToolUse", "input": input, "expect": expect })
    };
    let cases = json!({ "cases": Value::from_iter(inputs(CASES).map(case)) });
    project.write(".claude/hooks.test.yaml", format!("{cases:#}"))?;
    if project.report(&["test"])?["summary"]["pass"] != CASES {
        return Err("not all cases pass".into());
    }
    against_a_loop(&project, &["test"], CASES, rounds)
}

pub fn session(rounds: usize) -> Result<Comparison> {
    against_a_loop(&with_a_transcript(TURNS, 0)?, &SESSION, TURNS, rounds)
}

/// The peak memory of `session` on a transcript of 500 MB.
pub fn memory_on_a_long_transcript() -> Result<Option<f64>> {
    peak_megabytes(&mut with_a_transcript(1000, 500_000)?.hookproof(&SESSION)?)
}

pub fn many_hooks(rounds: usize) -> Result<Comparison> {
    let (few, many) = (guarded(300)?, guarded(3000)?);
    compare([few.hookproof(&["--static"])?, many.hookproof(&["--static"])?], rounds)
}

pub fn against_agnix(rounds: usize) -> Result<Comparison> {
    let project = guarded(3)?;
    compare([project.command("agnix", &["."]), project.hookproof(&["--static"])?], rounds)
}

pub fn copy_of_a_large_project(rounds: usize) -> Result<Comparison> {
    let (empty, large) = (guarded(1)?, guarded(1)?);
    for number in 0..50_000 {
        large.write(&format!("node_modules/{}/{number}.js", number / 100), "export {}\n")?;
    }
    for number in 0..20_000 {
        large.write(&format!(".git/objects/{:02x}/{number}", number % 256), [0; 5000])?;
    }
    let args = ["--yes", "--sandbox", "copy"];
    compare([empty.hookproof(&args)?, large.hookproof(&args)?], rounds)
}
