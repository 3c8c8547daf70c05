//! The checks that need a command's whole runs: on what makes it react, and once there are changes to complain of.

use hookproof_guest::actions::{self, Tried, refusals};
use hookproof_guest::hooks::in_short;
use hookproof_guest::host::event::Effect;
use hookproof_guest::host::firing::{GitState, Pace, Request, Surroundings};
use hookproof_guest::host::hook::{self, Entry};
use hookproof_guest::host::runs::{self, Decision, Run};
use hookproof_guest::host::{shell, trial};
use hookproof_guest::texts::words;
use hookproof_guest::{Failure, Finding, Value, json};

use crate::codes::{DISCARDED, FAILS_TO_BLOCK, NEVER_LETS_GO, REWRITE, UNHEARD};

/// With one of these, a text asks something of its reader. Without, it is only a note for a debug log.
const ADVICE: &str = "remember reminder warning warn caution should must please consider sure don never always avoid prefer \
    recommend recommended suggestion tip forget instead update review";
/// What runtimes print by themselves.
const NOT_ITS_OWN: [&str; 6] = ["Warning:", "npm warn", "npm WARN", "npm notice", "(node:", "warning: "];
/// Claude Code overrules a Stop hook after so many blocks in a row.
const MOST_BLOCKS: usize = 8;

pub fn judge() -> Result<Vec<Finding>, Failure> {
    let entry = hook::current();
    // Each run comes with what it was given, where that is not the usual sample.
    let mut all = Vec::from_iter(runs::seen().into_iter().take(1).map(|run| (String::new(), run)));
    let mut findings = Vec::new();
    if trial::is_isolated() {
        let tried = actions::explore(&entry)?;
        findings.extend(two_rewrites(&tried)?);
        all.extend(
            tried
                .into_iter()
                .map(|Tried { action, run, .. }| (format!("given `{}`, ", action.in_words()), run)),
        );
        all.extend(with_its_files(&entry)?);
        if let Some(runs) = with_changes(&entry)? {
            if runs.len() > MOST_BLOCKS && runs.iter().all(|run| run.reading.effect == Effect::KeepsWorking) {
                let message = "once there are uncommitted changes, it sends Claude back to work even when `stop_hook_active` is true";
                findings.push(NEVER_LETS_GO.finding(message).showing(&in_short(&runs[0].reason).into()));
            }
            all.extend(
                runs.into_iter().take(1).map(|run| ("once there are uncommitted changes, ".into(), run)),
            );
        }
    }
    for check in [|run: &Run, _: &Entry| unheeded(run), |run: &Run, _: &Entry| lost_keys(run), unheard] {
        let mut found = all.iter().filter_map(|(given, run)| Some((given, check(run, &entry)?)));
        findings.extend(
            found.next().map(|(given, finding)| Finding {
                message: format!("{given}{}", finding.message),
                ..finding
            }),
        );
    }
    if entry.event == "PreToolUse" && !all.iter().any(|(_, run)| run.refuses()) {
        findings.extend(unseen_refusal(&entry));
    }
    Ok(findings)
}

/// A guard that has no rules yet refuses nothing, so only its source shows how it would.
fn unseen_refusal(entry: &Entry) -> Option<Finding> {
    let place = refusals::denial_with_no_reason(&entry.sources())?;
    Some(
        UNHEARD.finding(format!(
            "{place} denies without a `permissionDecisionReason`, so Claude gets no reason"
        )),
    )
}

/// The file of the project that a command such as `[ -f plan.md ]` tests for.
fn tested_file(command: &str) -> Option<&str> {
    let words = Vec::from_iter(command.split_whitespace().map(|word| word.trim_matches(['"', '\''])));
    let [test, flag, path, ..] = words[..] else { return None };
    let path = path.trim_start_matches("$CLAUDE_PROJECT_DIR/").trim_start_matches("${CLAUDE_PROJECT_DIR}/");
    let is_plain = !path.contains(['$', '*', '~', '`']) && !path.starts_with('/') && !path.contains("..");
    (["[", "[[", "test"].contains(&test) && flag == "-f" && is_plain).then_some(path)
}

/// Many hooks speak only once a file of theirs exists. That file is made up, so only words that reach nobody count.
fn with_its_files(entry: &Entry) -> Result<Option<(String, Run)>, Failure> {
    let sources = entry.sources();
    let scripts = sources.iter().take(2).filter(|script| script.is_shell());
    let commands = Vec::from_iter(scripts.flat_map(|script| shell::parse(&script.text)));
    let Some(path) = commands.iter().find_map(|command| tested_file(&command.text)) else { return Ok(None) };
    let surroundings =
        Surroundings { files: vec![(path.into(), Some(String::new()))], ..Surroundings::default() };
    let fired = Request::of(&[json!({})]).surrounded_by(surroundings).fire()?;
    let run = fired.and_then(|mut fired| fired.runs.pop()).filter(|run| unheard(run, entry).is_some());
    Ok(run.map(|run| (format!("once {path} exists, "), run)))
}

/// One Stop, and if that is blocked, those that would follow it.
fn with_changes(entry: &Entry) -> Result<Option<Vec<Run>>, Failure> {
    if !["Stop", "SubagentStop"].contains(&entry.event.as_str()) {
        return Ok(None);
    }
    let stops = |count: usize| {
        let events = Vec::from_iter((0..count).map(|nth| json!({ "stop_hook_active": nth > 0 })));
        let surroundings =
            Surroundings { git: Some(GitState::UncommittedChanges), ..Surroundings::default() };
        Ok::<_, Failure>(
            Request::of(&events)
                .surrounded_by(surroundings)
                .at_pace(Pace::InOrder)
                .fire()?
                .map(|fired| fired.runs),
        )
    };
    let blocks =
        |runs: &Vec<Run>| runs.iter().all(|run| run.reading.effect == Effect::KeepsWorking && !run.broke());
    match stops(2)? {
        Some(runs) if blocks(&runs) => stops(MOST_BLOCKS + 1),
        runs => Ok(runs),
    }
}

fn unheeded(run: &Run) -> Option<Finding> {
    let discarded = run.reading.discarded.as_ref().map(|why| DISCARDED.finding(why));
    let finding = discarded.or_else(|| Some(FAILS_TO_BLOCK.finding(run.failed_block.as_ref()?)))?;
    Some(finding.at("reply", "").showing(&run.reading.text.parse().unwrap_or_default()))
}

fn gives_advice(line: &&str) -> bool {
    let is_of_the_runtime = NOT_ITS_OWN
        .iter()
        .any(|sign| line.contains(sign) && (line.contains(".py:") || !sign.ends_with("Warning:")));
    let all = words(line);
    !is_of_the_runtime
        && all.len() >= 4
        && all.iter().any(|word| ADVICE.split_whitespace().any(|advice| advice == word))
}

fn unheard(run: &Run, entry: &Entry) -> Option<Finding> {
    let advice = |text: &str| {
        // What follows is the help of a program that was called wrongly.
        let mut own = text.lines().take_while(|line| !line.to_lowercase().starts_with("usage:"));
        own.find(gives_advice).map(|line| Value::from(in_short(line)))
    };
    let is_heard = run.decision != Decision::Undecided || !run.context.is_empty() || !run.message.is_empty();
    let tells_claude =
        entry.is_asked_first() || ["Stop", "SubagentStop", "PostToolUse"].contains(&entry.event.as_str());
    if run.refuses()
        && run.decision >= Decision::Block
        && tells_claude
        && run.reason.trim().is_empty()
        && run.context.is_empty()
    {
        let place = match (run.message.is_empty(), run.exit_code) {
            (false, _) => "only the person sees its `systemMessage`",
            (_, Some(2)) if !run.stdout.trim().is_empty() => {
                "after exit code 2 only stderr is read, and it prints to stdout"
            }
            _ => "it gives none",
        };
        return Some(UNHEARD.finding(format!("it refuses, and Claude gets no reason: {place}")));
    } else if is_heard
        || run.exit_code != Some(0)
        || run.reading.discarded.is_some()
        || run.failed_block.is_some()
    {
        return None;
    }
    let is_dropped_text = run.reading.effect == Effect::Dropped && !run.stdout.trim_start().starts_with('{');
    if is_dropped_text && let Some(line) = advice(&run.stdout) {
        return Some(
            UNHEARD
                .finding(format!("it prints plain text, which is dropped on {}", entry.event))
                .showing(&line),
        );
    }
    Some(
        UNHEARD
            .finding("it prints to stderr and exits with 0, so that is dropped")
            .showing(&advice(&run.stderr)?),
    )
}

fn lost_keys(run: &Run) -> Option<Finding> {
    let new: Value = run.updated_input.as_ref().filter(|_| run.reading.discarded.is_none())?.parse().ok()?;
    let event = run.event();
    let lost = Vec::from_iter(
        event["tool_input"]
            .as_object()?
            .keys()
            .filter(|key| new.get(key).is_none())
            .map(|key| format!("`{key}`")),
    );
    (!lost.is_empty()).then(|| REWRITE.finding(format!("its `updatedInput` drops {}", lost.join(", "))))
}

fn two_rewrites(tried: &[Tried]) -> Result<Option<Finding>, Failure> {
    let rewritten = Vec::from_iter(
        tried
            .iter()
            .filter(|tried| tried.run.updated_input.is_some())
            .take(3)
            .map(|tried| tried.action.clone()),
    );
    if hook::siblings().is_empty() {
        return Ok(None);
    }
    let runs = actions::send(&rewritten, 6000, true)?;
    let clash = rewritten.iter().zip(runs).find(|(_, run)| !run.other_rewriters.is_empty());
    Ok(clash.map(|(action, run)| {
        REWRITE.finding(format!("{} rewrites `{}` too", run.other_rewriters.join(" and "), action.in_words()))
    }))
}
