//! `history`: what a project's hooks did, by the transcripts of its past sessions. It runs nothing.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use hookproof_claude::past_runs;
use hookproof_config::{Loaded, past_sessions, shown};
use hookproof_hooks::{Home, Router};
use hookproof_judge::history::{self, Circumstances, Incident, Ledger, Position};
use hookproof_model::report::{HistoryReport, Report, Run};
use hookproof_model::{Context, Limit, UserError, credentials};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::options::Options;
use super::outcome::{Outcome, Review};

/// In bytes, how far from an incident its tool call and its prompt are looked for.
const REACH: u64 = 512 << 10;
const LONGEST_COMMAND: usize = 200;

/// `named` are transcripts or folders of them. With none, those of the project are found.
pub async fn run(
    root: &Path,
    named: &[PathBuf],
    since: Option<Timestamp>,
    loaded: &Loaded,
    options: &Options,
    context: &Context,
) -> Result<Outcome> {
    let review = Review::new(options, "history", context)?;
    let router = Router::read(root, Some(&Home::of_user(&options.client)), context)?;
    let users_folder = router.users_folder().unwrap_or(root);
    let (searched, mut files) = match named {
        [] => (
            vec![past_sessions::usual_folder(root, users_folder)],
            past_sessions::of_project(root, users_folder),
        ),
        _ => (
            named.to_vec(),
            named
                .iter()
                .flat_map(|path| if path.is_dir() { past_sessions::below(path) } else { vec![path.clone()] })
                .collect(),
        ),
    };
    let changed = |file: &PathBuf| Timestamp::try_from(file.metadata().ok()?.modified().ok()?).ok();
    let is_too_old =
        |file: &PathBuf| since.zip(changed(file)).is_some_and(|(since, changed)| changed < since);
    files.retain(|file| !is_too_old(file));

    let since = since.map(|time| format!("{time:.3}"));
    let (mut ledger, mut skipped_lines) = (Ledger::new(router.configured()), 0);
    for (index, path) in files.iter().enumerate() {
        context.console.progress(index, files.len(), "reading transcripts");
        let (understood, skipped) = read(path, index, since.as_deref(), &mut ledger, context)?;
        if understood == 0 && skipped > 0 && named.contains(path) {
            bail!(UserError::new(
                format!("{} is not a Claude Code transcript", shown(path)),
                "transcripts are the UTF-8 .jsonl files in ~/.claude/projects"
            ));
        }
        skipped_lines += skipped;
        // So that Ctrl-C is seen.
        tokio::task::yield_now().await;
    }
    context.console.progress(0, 0, "");

    let look_up =
        |incident: &Incident, event: &str| circumstances(&files[incident.position.file], incident, event);
    let mut report = Report::History(HistoryReport {
        run: Run { project: options.project.clone(), ..Run::now() },
        searched: searched.iter().map(|path| shown(path)).collect(),
        sessions: files.iter().filter(|file| !past_sessions::is_of_a_subagent(file)).count(),
        since,
        skipped_lines,
        ..history::judge(&ledger, look_up, context.console.secrets())
    });
    report.explain_codes(&history::CODES);
    Ok(review.finish(report, &loaded.config, true))
}

/// Returns how many lines were understood, and how many were not.
fn read(
    path: &Path,
    file: usize,
    since: Option<&str>,
    ledger: &mut Ledger,
    context: &Context,
) -> Result<(usize, usize), UserError> {
    let (mut understood, mut skipped) = (0, 0);
    let take = |line: &[u8], offset| match past_runs::in_line(line) {
        Ok(noted) => {
            understood += usize::from(!line.trim_ascii().is_empty());
            if let Some(noted) = noted.filter(|noted| since.is_none_or(|since| *noted.time >= *since)) {
                ledger.add(noted, Position { file, offset });
            }
        }
        Err(past_runs::NotUnderstood) => skipped += 1,
    };
    File::open(path)
        .and_then(|opened| {
            past_sessions::for_each_line(opened, context.limits.bytes(Limit::TranscriptLineMiB), take)
        })
        .map_err(|error| {
            UserError::new(
                format!("cannot read the transcript {}: {error}", path.display()),
                "check the path",
            )
        })?;
    ledger.end_turn();
    Ok((understood, skipped))
}

fn circumstances(file: &Path, incident: &Incident, event: &str) -> Circumstances {
    let (mut prompts, mut call) = (Vec::new(), None);
    for row in past_sessions::rows_around(file, incident.position.offset, REACH) {
        let content = &row["message"]["content"];
        let blocks = || content.as_array().into_iter().flatten();
        // Only a hook on a prompt is handed one. A prompt that was blocked stands in a line of the system's.
        if event.starts_with("UserPrompt")
            && (row["type"] == "user" || row.get("promptSubmitEnding").is_some())
        {
            let texts = [content, &row["content"]].into_iter().chain(blocks().map(|block| &block["text"]));
            prompts.extend(texts.filter_map(Value::as_str).map(String::from));
        }
        call = call.or(blocks()
            .find(|block| {
                block["type"] == "tool_use" && block["id"].as_str() == incident.tool_use_id.as_deref()
            })
            .cloned());
    }
    let words = match call.as_ref().and_then(|call| try_flags(call, event)) {
        Some(flags) => [vec!["try".into()], flags].concat(),
        None if event.starts_with("UserPrompt") || call.is_some() => {
            vec!["test".into(), "--from".into(), shown(file), "past.test.yaml".into()]
        }
        None => {
            let field = hookproof_claude::RULES
                .event(event)
                .and_then(|event| event.subject.as_deref())
                .filter(|field| !field.is_empty());
            let input = field
                .zip(incident.subject.as_ref())
                .map(|(field, subject)| ["--input".into(), json!({ field: subject }).to_string()]);
            ["try", "--event", event]
                .map(String::from)
                .into_iter()
                .chain(input.into_iter().flatten())
                .collect()
        }
    };
    Circumstances {
        replay: format!(
            "hookproof {}",
            shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
        ),
        prompts,
    }
}

/// `None` for a call that is too long for a command line, or holds a secret.
fn try_flags(call: &Value, event: &str) -> Option<Vec<String>> {
    let (tool, input) = (call["name"].as_str()?, &call["input"]);
    let (flag, value) = match (tool, input["command"].as_str(), input["file_path"].as_str()) {
        ("Bash", Some(command), _) => ("--bash".into(), command.into()),
        ("Write" | "Edit" | "Read", _, Some(path)) => (format!("--{}", tool.to_lowercase()), path.into()),
        _ => ("--input".into(), json!({ "tool_name": tool }).to_string()),
    };
    let is_fit = value.len() <= LONGEST_COMMAND
        && !value.contains(char::is_control)
        && credentials::starred(&value) == value;
    let on = if event == "PreToolUse" && flag != "--input" {
        Vec::new()
    } else {
        vec!["--event".into(), event.into()]
    };
    is_fit.then(|| [on, vec![flag, value]].concat())
}
