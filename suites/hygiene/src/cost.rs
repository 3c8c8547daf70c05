//! What the hook costs on each event, and what it starts.

use hookproof_guest::hooks::file_name;
use hookproof_guest::host::firing::{GitState, Invocation, Pace, Request, Surroundings};
use hookproof_guest::host::hook::{self, Entry, Script};
use hookproof_guest::host::shell;
use hookproof_guest::{Failure, Finding, json};

use crate::codes::{COSTLY, STARTS_CLAUDE};

const FREQUENT: [&str; 5] =
    ["PreToolUse", "PostToolUse", "PostToolBatch", "PermissionRequest", "UserPromptSubmit"];
/// Those that every session has, a nested one too.
const IN_EVERY_SESSION: [&str; 4] = ["SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"];
/// In the project, since every sandbox can take a file there.
const TRANSCRIPT: &str = "hookproof-long-transcript.jsonl";

pub fn is_frequent(entry: &Entry) -> bool {
    FREQUENT.contains(&entry.event.as_str())
}

/// A plain `npx tool` takes the project's own copy, and a pinned `uvx tool@1.2` its cache.
fn fetches(words: &[String]) -> bool {
    let has = |test: fn(&str) -> bool| words.iter().any(|word| test(word));
    match words.first().map(|program| file_name(program)) {
        Some("npx" | "bunx") => has(|word| word == "-y" || word == "--yes" || word.ends_with("@latest")),
        Some("uvx") => has(|word| word.ends_with("@latest")),
        Some("pnpm" | "yarn") => words.get(1).is_some_and(|verb| verb == "dlx"),
        _ => false,
    }
}

/// A line of a script counts only if one of the `started` programs shows that it is reached.
pub fn package(entry: &Entry, started: &[String]) -> Option<Finding> {
    if !is_frequent(entry) || entry.is_async {
        return None;
    }
    let in_script = |script: &Script| {
        let lines = script.code().filter(|(_, line)| {
            ["npx ", "bunx ", "uvx ", " dlx "].iter().any(|runner| line.contains(runner))
        });
        let is_reached = |words: &[String]| {
            script.path.is_empty() || started.iter().any(|path| file_name(path) == words[0])
        };
        let mut commands = lines.flat_map(|(_, line)| shell::parse(line));
        commands.find(|command| fetches(&command.words) && is_reached(&command.words))
    };
    let command = entry.sources().iter().filter(|script| script.is_shell()).find_map(in_script)?;
    Some(COSTLY.finding(format!(
        "`{}` resolves its package on each {}, which may ask the registry",
        command.text, entry.event
    )))
}

pub fn whole_transcript(entry: &Entry) -> Result<Option<Finding>, Failure> {
    if !is_frequent(entry)
        || entry.is_async
        || !entry.sources().iter().any(|script| script.mentions("transcript"))
    {
        return Ok(None);
    }
    let line = |role: &str| {
        let content = json!([{ "type": "text", "text": "Some words of a long session. ".repeat(30) }]);
        format!("{}\n", json!({ "type": role, "message": { "role": role, "content": content } }))
    };
    let text = (line("user") + &line("assistant")).repeat(1000);
    let (size, surroundings) = (
        text.len() as u64,
        Surroundings { files: vec![(TRANSCRIPT.into(), Some(text))], ..Surroundings::default() },
    );
    // The first run may fill a cache, or note how far it has read.
    let path = format!("{}/{TRANSCRIPT}", hook::project());
    let events =
        [json!({}), json!({}), json!({ "transcript_path": path }), json!({ "transcript_path": path })];
    let fired = Request::of(&events).surrounded_by(surroundings).at_pace(Pace::InOrder).fire()?;
    let read = Vec::from_iter(fired.iter().flat_map(|fired| &fired.runs).map(|run| run.bytes_read));
    let reads_it_all = matches!(read[..], [_, Some(short), _, Some(long)] if long > short + size * 9 / 10);
    Ok(reads_it_all.then(|| {
        COSTLY.finding(format!(
            "it read all of a transcript of {} MB, and does so on each {}",
            size.div_ceil(1 << 20),
            entry.event
        ))
    }))
}

fn starts_a_session(Invocation { args, .. }: &Invocation) -> bool {
    let has = |texts: &[&str]| args.iter().any(|word| texts.iter().any(|text| word.contains(text)));
    args.iter().any(|word| word == "-p" || word == "--print")
        && !has(&["--bare", "--safe-mode", "disableAllHooks", "--setting-sources"])
}

/// Fires the event again as the nested session would: with its variables, and with the lock files of the first run.
pub fn nested_claude(entry: &Entry) -> Result<Option<Finding>, Failure> {
    if !IN_EVERY_SESSION.contains(&entry.event.as_str())
        || !entry.sources().iter().any(|script| script.mentions("claude"))
    {
        return Ok(None);
    }
    let usual = Surroundings {
        stand_ins: vec!["claude".into()],
        git: Some(GitState::UncommittedChanges),
        ..Surroundings::default()
    };
    let fire = |surroundings| Request::of(&[json!({})]).surrounded_by(surroundings).fire();
    let Some(first) = fire(usual.clone())? else { return Ok(None) };
    let Some(call) = first.invocations.iter().find(|call| starts_a_session(call)) else { return Ok(None) };
    let is_elsewhere =
        call.env.iter().any(|(name, value)| name == "PWD" && !value.starts_with(&hook::project()));
    if is_elsewhere && entry.plugin_root.is_none() {
        return Ok(None);
    }
    let env = call.env.iter().filter(|(name, _)| !["PATH", "PWD", "OLDPWD", "_"].contains(&name.as_str()));
    let files =
        first.files.iter().map(|file| (file.path.clone(), Some(file.after.clone().unwrap_or_default())));
    let nested = Surroundings {
        env: env.map(|(name, value)| (name.clone(), Some(value.clone()))).collect(),
        files: files.collect(),
        ..usual
    };
    let starts_another = fire(nested)?.is_some_and(|second| second.invocations.iter().any(starts_a_session));
    Ok(starts_another.then(|| {
        STARTS_CLAUDE.finding(format!(
            "it runs `claude -p` on {}, and does so again inside that nested session",
            entry.event
        ))
    }))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_line_that_asks_a_registry_fetches() {
        let fetches = |line: &str| super::fetches(&Vec::from_iter(line.split(' ').map(String::from)));
        assert_eq!(
            ["npx -y tool", "uvx tool@latest", "npx prettier --write x", "pnpm test"].map(fetches),
            [true, true, false, false]
        );
    }
}
