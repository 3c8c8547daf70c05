//! A hook whose formatter or checker does not work here. Its runs then say nothing of what it does where that works.

use hookproof_guest::actions::{self, Action};
use hookproof_guest::hooks::{file_name, in_short};
use hookproof_guest::host::firing::{Invocation, Request, Surroundings};
use hookproof_guest::host::hook::Entry;
use hookproof_guest::{Failure, Finding};

use crate::baseline::{Baseline, says_something};
use crate::codes::MISSING_PROGRAM;

/// Formatters of the sample files' languages, and the programs that start them.
const PROGRAMS: [&str; 12] =
    ["ruff", "black", "prettier", "biome", "npx", "pnpm", "yarn", "bunx", "uv", "uvx", "poetry", "pipenv"];
/// What programs say when something that they need is not installed.
const NOT_INSTALLED: [&str; 5] = [
    "No interpreter found",
    "Failed to spawn",
    "could not determine executable",
    "Network connectivity is disabled",
    "ENOTCACHED",
];

/// Whether a command line, as words, has a file formatted in place.
fn formats(words: &[&str]) -> bool {
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
    let only_checks = has(&["--check", "--diff"]);
    let writes = has(&["black"])
        || (has(&["ruff"]) && has(&["format"]))
        || (has(&["prettier", "biome"]) && has(&["--write", "-w"]));
    writes && !only_checks
}

fn words_of(call: &Invocation) -> Vec<&str> {
    [&call.program].into_iter().chain(&call.args).map(String::as_str).collect()
}

/// Stand-ins show which badly formatted files the hook passes to a formatter. Its real runs must have written those.
pub fn idle_formatter(entry: &Entry) -> Result<Option<Finding>, Failure> {
    let sources = entry.sources();
    let own_runtime = entry.command.iter().flat_map(|line| line.split_whitespace()).next();
    let is_named = |program: &&str| {
        let starts_the_hook = sources.len() > 1 && own_runtime == Some(program);
        !starts_the_hook && sources.iter().any(|script| script.mentions(program))
    };
    let stand_ins = Vec::from_iter(PROGRAMS.into_iter().filter(is_named).map(String::from));
    if entry.event != "PostToolUse" || stand_ins.is_empty() {
        return Ok(None);
    }
    for tried in actions::explore(entry)? {
        let (Action::File { path, .. }, Some(trace)) = (&tried.action, &tried.run.trace) else { continue };
        let is_the_file = |other: &String| file_name(other) == file_name(path);
        if !tried.action.is_badly_formatted()
            || says_something(&tried.run)
            || tried.run.broke()
            || trace.wrote.iter().any(is_the_file)
        {
            continue;
        }
        let surroundings = Surroundings { stand_ins: stand_ins.clone(), ..Surroundings::default() };
        let fired = Request::of(&[tried.action.event(0)]).surrounded_by(surroundings).fire()?;
        let mut calls = fired.iter().flat_map(|fired| &fired.invocations);
        if let Some(call) = calls.find(|call| call.args.iter().any(is_the_file) && formats(&words_of(call))) {
            let command = words_of(call).into_iter().filter(|word| file_name(word) != file_name(path));
            let command = Vec::from_iter(command).join(" ");
            let message = format!(
                "`{command}` is missing or fails here, so {path} stays badly formatted, and nobody is told"
            );
            return Ok(Some(MISSING_PROGRAM.finding(message).inconclusive()));
        }
    }
    Ok(None)
}

/// A gate that blocks only because its checker cannot start would block any work.
pub fn absent_checker(entry: &Entry, baseline: &Baseline) -> Option<Finding> {
    let mut lines = baseline.run.reason.lines().filter(|_| !entry.is_asked_first());
    let line = lines.find(|line| NOT_INSTALLED.iter().any(|sign| line.contains(sign)))?;
    let message = format!("it blocks here because something is not installed: {}", in_short(line));
    Some(MISSING_PROGRAM.finding(message).inconclusive())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_command_that_writes_in_place_formats() {
        let formats = |line: &str| formats(&Vec::from_iter(line.split(' ')));
        assert!(formats("uv run ruff format a.py") && formats("black -q a.py"));
        assert!(formats("npx prettier --write a.ts"));
        assert!(!formats("ruff check a.py") && !formats("ruff format --check a.py"));
        assert!(!formats("npx prettier a.ts"));
    }
}
