//! The same event in another folder, without a program, and after another session.

use std::collections::BTreeSet;

use hookproof_guest::actions::session_id;
use hookproof_guest::hooks::file_name;
use hookproof_guest::host::firing::{GitState, Pace, Request, Surroundings};
use hookproof_guest::host::hook::{self, Entry, Script};
use hookproof_guest::host::runs::Run;
use hookproof_guest::host::shell;
use hookproof_guest::{Failure, Finding, Value};

use crate::baseline::{Baseline, does_something, once};
use crate::codes::{MISSING_PROGRAM, PLACE, SESSIONS};

/// Every machine with Claude Code has these.
const ALWAYS_THERE: &str = "sh bash dash env git cat grep egrep fgrep sed awk gawk mawk tr cut head tail sort uniq wc printf echo test [ \
    date dirname basename mkdir rm mv cp ls find xargs tee touch expr sleep uname id pwd readlink realpath mktemp od paste \
    comm diff cmp chmod ln ps kill true false stat hostname whoami base64 which cksum hookproof";
const RUNTIMES: [&str; 11] =
    ["pwsh", "python", "node", "bun", "deno", "uv", "tsx", "npx", "npm", "ruby", "perl"];

fn is_always_there(program: &str) -> bool {
    ALWAYS_THERE.split_whitespace().any(|known| known == program)
}

pub fn elsewhere(entry: &Entry, baseline: &Baseline) -> Result<Option<Finding>, Failure> {
    let in_state = |git| Surroundings { git: Some(git), ..Surroundings::default() };
    let spaced = Surroundings { location: Some("my work".into()), ..Surroundings::default() };
    // With each, whether the hook should also decide as before.
    let mut places = vec![
        ("under a path with a space", spaced, true),
        ("in a linked worktree", in_state(GitState::LinkedWorktree), true),
    ];
    if !["SessionStart", "Setup"].contains(&entry.event.as_str()) {
        places.push((
            "after `cd` into a subfolder",
            Surroundings { cwd: Some("hookproof-subfolder".into()), ..Surroundings::default() },
            true,
        ));
    }
    if entry.plugin_root.is_some() {
        places.push(("outside a Git repository", in_state(GitState::NoRepository), false));
        places.push(("before the first commit", in_state(GitState::NoCommit), false));
    }
    let is_wired_wrongly = entry.wiring.iter().any(|code| code == "WIRE-016");
    let (mut event, mut lines) = (baseline.event.clone(), Vec::new());
    // A relative path would name another file after `cd`.
    if let Some(path) =
        baseline.run.event().pointer("/tool_input/file_path").filter(|_| baseline.action.is_some())
    {
        event["tool_input"]["file_path"] = path.clone();
    }
    for (place, surroundings, should_agree) in places {
        let is_a_worktree = surroundings.git == Some(GitState::LinkedWorktree);
        let Some(run) = once(&event, surroundings)? else { continue };
        let was_refused =
            |run: &Run| run.trace.as_ref().is_some_and(|trace| !trace.refused_writes.is_empty());
        if was_refused(&run) && !was_refused(&baseline.run) {
            continue;
        }
        // A guard may send work into worktrees on purpose.
        let is_deliberate = is_a_worktree
            && entry.sources().iter().any(|script| script.text.to_lowercase().contains("worktree"));
        let change = match baseline.breakage(&run) {
            Some(_) if is_wired_wrongly && !is_a_worktree => None,
            None if should_agree && !is_deliberate && !is_wired_wrongly => baseline.difference(&run),
            breakage => breakage,
        };
        lines.extend(change.map(|change| format!("{place}, {change}")));
    }
    Ok((!lines.is_empty()).then(|| PLACE.finding(lines.join("\n"))))
}

pub fn without_its_programs(entry: &Entry, baseline: &Baseline) -> Result<Option<Finding>, Failure> {
    let sources = entry.sources();
    let traced =
        baseline.run.trace.as_ref().map(|trace| &trace.programs).filter(|programs| !programs.is_empty());
    // Without the trace, any program that its shell scripts name may have run.
    let named = || {
        let commands =
            sources.iter().filter(|script| script.is_shell()).flat_map(|script| shell::parse(&script.text));
        Vec::from_iter(BTreeSet::from_iter(commands.filter_map(|command| command.words.into_iter().next())))
    };
    let programs = traced.cloned().unwrap_or_else(named);
    let started = Vec::from_iter(programs.iter().map(|path| file_name(path)));
    if !does_something(&baseline.run) {
        return if traced.is_some() { gave_up(&sources, &started, baseline) } else { Ok(None) };
    } else if !entry.is_asked_first() || !baseline.run.refuses() {
        return Ok(None);
    }
    let line = shell::parse(entry.command.as_deref().unwrap_or_default());
    // A script that is not for a shell brings its runtime, as does a line that is one call of it.
    let has_a_runtime = sources.get(1).map_or(line.len() == 1, |script| !script.is_shell());
    let runs_in_powershell = entry.settings.parse::<Value>()?["shell"] == "powershell";
    let is_its_own = |program: &str| {
        (runs_in_powershell && program == "pwsh")
            || (has_a_runtime && RUNTIMES.iter().any(|runtime| program.starts_with(runtime)))
            || sources.iter().any(|script| file_name(&script.path) == program)
            || matches!(&line[..], [only] if only.words.first().is_some_and(|first| file_name(first) == program))
    };
    let mut needed = Vec::new();
    for program in started
        .into_iter()
        .filter(|program| !is_always_there(program) && !is_its_own(program))
        .take(if traced.is_some() { 4 } else { 12 })
    {
        let run =
            once(&baseline.event, Surroundings { without: vec![program.into()], ..Surroundings::default() })?;
        if run.is_some_and(|run| !run.decision.stops()) && !needed.contains(&program) {
            needed.push(program);
        }
    }
    let what = baseline.action.as_ref().map(|action| action.in_words()).unwrap_or_default();
    Ok((!needed.is_empty()).then(|| {
        MISSING_PROGRAM.finding(format!("without {}, it lets `{what}` through", needed.join(" or ")))
    }))
}

/// Whether it did nothing only because a program that it looks for is not on this machine.
fn gave_up(sources: &[Script], started: &[&str], baseline: &Baseline) -> Result<Option<Finding>, Failure> {
    let mut looked_for = Vec::from_iter(
        sources.iter().take(2).flat_map(Script::code).flat_map(|(_, line)| programs_looked_for(line)),
    );
    looked_for.retain(|program| !is_always_there(program) && !started.contains(&program.as_str()));
    looked_for.sort();
    looked_for.dedup();
    if looked_for.is_empty() {
        return Ok(None);
    }
    let surroundings = Surroundings { stand_ins: looked_for, ..Surroundings::default() };
    let fired = Request::of(std::slice::from_ref(&baseline.event)).surrounded_by(surroundings).fire()?;
    let found_another =
        sources.iter().take(2).flat_map(Script::code).flat_map(|(_, line)| programs_looked_for(line)).any(
            |program| {
                started.contains(&program.as_str())
                    && RUNTIMES.iter().any(|runtime| program.starts_with(runtime))
            },
        );
    let used = fired.into_iter().flat_map(|fired| fired.invocations).next().filter(|_| !found_another);
    Ok(used.map(|used| {
        MISSING_PROGRAM
            .finding(format!("it did nothing here, since {} is not installed", used.program))
            .inconclusive()
    }))
}

fn programs_looked_for(line: &str) -> Vec<String> {
    let after_a_lookup = ["command -v ", "which ", "which("]
        .iter()
        .flat_map(|lookup| line.split(lookup).skip(1).map(move |rest| (lookup, rest)));
    let name = |(lookup, rest): (&&str, &str)| {
        let is_quoted = rest.starts_with(['"', '\'']);
        let name = rest
            .trim_start_matches(['"', '\''])
            .split(|letter: char| !letter.is_ascii_alphanumeric() && !"-_".contains(letter))
            .next()?;
        // `which` is a word of English, too.
        let is_code = if lookup.ends_with('(') {
            is_quoted
        } else {
            lookup.starts_with("command") || rest.contains("/dev/null")
        };
        (is_code && !name.is_empty()).then(|| name.to_owned())
    };
    after_a_lookup.filter_map(name).collect()
}

/// A notice that is shown once on each machine is kept in home, and is meant so.
pub fn after_another_session(baseline: &Baseline) -> Result<Option<Finding>, Failure> {
    let project = hook::project();
    let mut outside = baseline
        .run
        .trace
        .iter()
        .flat_map(|trace| &trace.wrote)
        .filter(|path| !path.starts_with(&project) && !path.contains("__pycache__"));
    if outside.next().is_none() {
        return Ok(None);
    }
    let in_session = |number| {
        let mut event = baseline.event.clone();
        event["session_id"] = session_id(number).into();
        event
    };
    let Some(fired) = Request::of(&[1, 1, 1, 2].map(in_session)).at_pace(Pace::InOrder).fire()? else {
        return Ok(None);
    };
    let (Some(first), Some(last)) = (fired.runs.first(), fired.runs.last()) else { return Ok(None) };
    let is_shared = |path: &&String| {
        let is_kept = fired.files.iter().any(|file| file.path == **path && file.size.is_some());
        let may_be_meant =
            first.decision == last.decision && !path.starts_with("/tmp/") && !path.starts_with("/var/tmp/");
        is_kept && !path.starts_with(&project) && !path.contains(&session_id(1)[..8]) && !may_be_meant
    };
    let shared = first.trace.iter().flat_map(|trace| &trace.wrote).find(is_shared);
    let change = baseline.difference(last).filter(|_| baseline.difference(first).is_none());
    Ok(shared
        .zip(change)
        .map(|(path, change)| SESSIONS.finding(format!("once another session has written {path}, {change}"))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lookup_names_its_program() {
        assert_eq!(programs_looked_for("command -v ruff >/dev/null || exit 0"), ["ruff"]);
        assert_eq!(programs_looked_for(r#"if shutil.which("black") or which(name):"#), ["black"]);
        assert!(programs_looked_for(r#"echo "a file which is large"; command -v "$tool""#).is_empty());
    }
}
