//! `test --init` and `--from`: writes a first file of cases, from the project's hooks or from a transcript.

use std::collections::HashSet;
use std::path::Path;

use crate::commands::hooks;
use anyhow::{Context as _, Result, bail};
use hookproof_claude::transcript::Occurrence;
use hookproof_claude::{RULES, merge};
use hookproof_component::{Runs, suites_that_run};
use hookproof_config::transcript::TranscriptFile;
use hookproof_config::{Loaded, shown, write_whole};
use hookproof_hooks::{Home, Router, Scope};
use hookproof_judge::cases::failure_of;
use hookproof_model::credentials::{self, Author};
use hookproof_model::json::rewrite_strings;
use hookproof_model::report::Report;
use hookproof_model::text::clip;
use hookproof_model::{Context, Decision, HookKind, Secrets, Surroundings, UserError};
use hookproof_runner::EventRunner;
use serde_json::{Value, json};

use super::draft::{self, Draft};
use crate::commands::options::Options;
use crate::commands::player::Player;

const MOST_CASES: usize = 100;
/// In characters, of a text in a case. A command or a prompt that is longer makes no case.
const LONGEST_TEXT: usize = 2000;

/// Returns how many cases it wrote, and how many of those fail. Where the hooks can be run, each expects what they decide now.
pub async fn run(
    root: &Path,
    path: &Path,
    transcript: Option<&Path>,
    loaded: &Loaded,
    options: &Options,
    context: &Context,
) -> Result<(usize, usize)> {
    if path.symlink_metadata().is_ok() {
        bail!(UserError::new(
            format!("{} exists already", shown(path)),
            "name another file, as in `hookproof test --init more.test.yaml`"
        ));
    }
    let router = Router::read(root, Some(&Home::of_user(&options.client)), context)?;
    let mut drafts = match transcript {
        Some(transcript) => from_transcript(transcript, &router, context)?,
        None => from_hooks(&router),
    };
    if drafts.is_empty() {
        let cause = if transcript.is_some() {
            "no event of the transcript fires a hook of this project"
        } else {
            "this project has no hook that can fire"
        };
        bail!(UserError::new(
            cause,
            "`hookproof hooks --static` shows its hooks, and what is wrong with them"
        ));
    }
    // A transcript says what was decided, unless the user asks for the hooks to be run.
    let policy = options.policy().await?;
    if options.isolate || options.allow_writes || (policy.has_sandbox() && transcript.is_none()) {
        let player = Player::new(root, loaded, &policy, options, context).await?;
        let (mut wrong, mut right) = (Vec::new(), Vec::new());
        if transcript.is_none() && policy.has_sandbox() {
            (wrong, right) = suggested(&router, options, context)
                .await?
                .into_iter()
                .partition(|draft| draft.comment.is_some());
        }
        drafts.extend(right);
        drafts = with_outcomes(drafts, &player, context).await?;
        drafts.extend(wrong);
    }
    let is_json = path.extension().is_some_and(|ending| ending == "json");
    let text = if is_json { draft::as_json(&drafts) } else { draft::as_yaml(&drafts) };
    write_whole(path, context.console.secrets().masked(&text), false)
        .with_context(|| format!("cannot write {}", shown(path)))?;
    Ok((drafts.len(), drafts.iter().filter(|draft| draft.comment.is_some()).count()))
}

/// The cases that the suites suggest for the commands. One that says what it expects has a comment.
async fn suggested(router: &Router, options: &Options, context: &Context) -> Result<Vec<Draft>> {
    let suites = suites_that_run(Runs::ForCases).map(String::from).collect();
    let options = Options { suites, yes: true, baseline: None, fail_on: None, ..options.clone() };
    let (home, scope) =
        (Home::of_user(&options.client), Scope { types: vec![HookKind::Command], only_files: false });
    let outcome =
        hooks::run(router.root(), Some(&home), &scope, &Loaded::default(), &options, context).await?;
    let Report::Hooks(report) = outcome.report else { return Ok(Vec::new()) };
    let (mut drafts, mut seen) = (Vec::new(), HashSet::new());
    for hook in &report.hooks {
        let results = hook.tool_report.iter().flat_map(|tool| &tool.suite_results);
        let lists = Vec::from_iter(results.map(|result| result.details.get("cases")));
        let cases = lists.iter().filter_map(Value::as_array).flatten();
        for case in cases.filter(|case| seen.insert((&hook.event, case["input"].to_string()))) {
            let mut draft =
                Draft::new(RULES.event_called(&hook.event)?, case["input"].clone(), Decision::None);
            draft.active = router.definition_at(&hook.source, hook.line).map(String::from);
            if let Some(expected) = case.get("expect") {
                draft.expect.insert("decision".into(), expected.clone());
                draft.comment = Some(case["why"].as_str().unwrap_or_default().into());
            }
            drafts.push(draft);
        }
    }
    Ok(drafts)
}

/// Lets each draft expect what the hooks do now. What a hook that fails does is not expected: its case fails until it is mended.
async fn with_outcomes(mut drafts: Vec<Draft>, player: &Player, context: &Context) -> Result<Vec<Draft>> {
    drafts.retain(|draft| player.router.lets_hooks_see(draft.event, &draft.input));
    for (number, draft) in drafts.iter_mut().enumerate() {
        let runner =
            EventRunner::new(&player.targets, &Surroundings::default()).await.map_err(anyhow::Error::msg)?;
        let plan = player.plan(
            draft.event,
            &draft.input,
            draft.active.as_slice(),
            &mut player.new_transcript(number),
        )?;
        let run = runner.fire(plan).await;
        runner.close().await;
        let (readings, outcome) = merge::read(draft.event, &run);
        if let Some((hook, how)) = run
            .runs
            .iter()
            .zip(&readings)
            .find_map(|(hook, reading)| Some((&hook.name, failure_of(hook, reading)?)))
        {
            context.console.warn(&format!("{hook} {how}; its case fails until that is mended"));
            draft.comment = Some(format!("{} failed when this file was written.", hook.label));
            continue;
        }
        draft.expect.insert("decision".into(), json!(outcome.decision));
        let has_a_message = readings.iter().any(|reading| !reading.message.is_empty());
        for (key, is_seen) in [("context", !outcome.context.is_empty()), ("message", has_a_message)] {
            if is_seen {
                draft.expect.insert(key.into(), true.into());
            }
        }
        // Else the case would still pass with its hook gone.
        if draft.expect.len() == 1 && outcome.decision == Decision::None && !run.runs.is_empty() {
            let mut names =
                Vec::from_iter(run.runs.iter().filter_map(|hook| hook.name.label.split([' ', '…']).next()));
            names.sort_unstable();
            names.dedup();
            draft.expect.insert("fired".into(), json!(names));
        }
    }
    Ok(drafts)
}

fn from_hooks(router: &Router) -> Vec<Draft> {
    let mut drafts: Vec<Draft> = Vec::new();
    for (event, subject, active) in router.triggers() {
        let mut input = match (subject, &event.subject) {
            (Some("Bash"), _) => json!({ "tool_name": "Bash", "tool_input": { "command": "git status" } }),
            (Some(tool @ ("Write" | "Edit" | "Read")), _) => {
                json!({ "tool_name": tool, "tool_input": { "file_path": "hookproof-sample.md" } })
            }
            (Some(value), Some(field)) if !field.is_empty() => json!({ field: value }),
            _ if event.name == "UserPromptSubmit" => json!({ "prompt": "Summarise the README." }),
            _ => json!({}),
        };
        // On its second call, any Stop hook must let go.
        if event.keeps_claude_working() {
            input["stop_hook_active"] = true.into();
        }
        if drafts.iter().all(|draft| {
            draft.event.name != event.name || draft.input != input || draft.active.as_deref() != active
        }) {
            drafts
                .push(Draft { active: active.map(String::from), ..Draft::new(event, input, Decision::None) });
        }
    }
    drafts
}

fn from_transcript(path: &Path, router: &Router, context: &Context) -> Result<Vec<Draft>> {
    let (mut file, mut seen) = (TranscriptFile::open(path, &context.limits)?, HashSet::new());
    let (mut refused, mut others) = (Vec::new(), Vec::new());
    while let events @ [_, ..] = &file.next_events()?[..] {
        for Occurrence { event, input, was_refused } in events {
            let (event, list) =
                (RULES.event_called(event)?, if *was_refused { &mut refused } else { &mut others });
            let Some(input) =
                essentials(input, context.console.secrets()).filter(|_| list.len() < MOST_CASES)
            else {
                continue;
            };
            let plan = router.plan(event, &input, &[]);
            if (*was_refused || !plan.runs.is_empty()) && seen.insert((&event.name, input.to_string())) {
                let refusal = if event.guards { Decision::Deny } else { Decision::Block };
                list.push(Draft::new(event, input, if *was_refused { refusal } else { Decision::None }));
            }
        }
    }
    Ok(refused.into_iter().chain(others).take(MOST_CASES).collect())
}

/// Without what a tool answered, with the contents of files cut, and with stars for credentials.
fn essentials(input: &Value, secrets: &Secrets) -> Option<Value> {
    let mut input = input.as_object()?.clone();
    input.retain(|key, _| !["tool_use_id", "tool_response", "tool_calls"].contains(&key.as_str()));
    let (mut input, mut is_whole) = (Value::from(input), true);
    let file = input["tool_input"]["file_path"].as_str().map(Path::new);
    let is_about_credentials = file.is_some_and(credentials::files::is_named_as_one);
    rewrite_strings(&mut input, "", &mut |pointer, text| {
        let name = pointer.rsplit('/').next().unwrap_or_default();
        let is_content = ["content", "old_string", "new_string"].contains(&name);
        let starred = if (is_about_credentials && is_content) || credentials::is_one(name, text, Author::User)
        {
            credentials::with_stars(text, std::iter::once(0..text.len()))
        } else {
            credentials::starred(&secrets.starred(text))
        };
        *text = clip(&starred, LONGEST_TEXT).into_owned();
        is_whole &= starred == *text || !["/prompt", "/tool_input/command"].contains(&pointer);
    });
    is_whole.then_some(input)
}
