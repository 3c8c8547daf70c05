//! `check --replay`: judges a recording. It starts nothing and calls nothing.

use std::path::Path;

use anyhow::{Result, bail};
use hookproof_component::{Needs, Runs, Runtime};
use hookproof_config::Loaded;
use hookproof_judge::{Selection, Suites};
use hookproof_model::{Context, UserError, text};
use hookproof_runner::Recorder;

use super::options::Options;
use super::outcome::{Outcome, Review};
use super::outline::Outline;
use super::recording_file::{RecordedTool, RecordingFile};
use super::results::{Audited, Results};
use super::scenario;

pub async fn run(path: &Path, loaded: &Loaded, options: &Options, context: &Context) -> Result<Outcome> {
    let RecordingFile { recording_of: mut outline, suites, unasked, is_mod, mut tools, .. } =
        RecordingFile::read(path, &context.limits)?;
    let review =
        Review::new(options, if matches!(outline, Outline::Hooks(_)) { "hooks" } else { "check" }, context)?;
    for only in &options.tool {
        let names = || tools.iter().map(|tool| tool.recording.case.tool.name.as_str());
        if names().all(|name| name != only) {
            bail!(UserError::new(
                format!("the recording has no tool `{only}`"),
                text::suggest(only, names())
            ));
        }
    }
    if !options.tool.is_empty() {
        keep_only(&options.tool, &mut outline, &mut tools);
    }
    let has_event = !matches!(&outline, Outline::Check(check) if check.event.is_none());
    let occasion = matches!(outline, Outline::Hooks(_)).then_some(Runs::OnHooks);
    let selection = Selection {
        recorded: Some(suites),
        recorded_unasked: unasked,
        occasion,
        ..options.selection(has_event, is_mod)
    };
    let suites = Suites::load(&Runtime::new(context), loaded, &selection).await?;

    let (mut results, secrets) = (Results::default(), context.console.secrets());
    for RecordedTool { place, snippet, mut recording } in tools {
        let entry = loaded.config.probes.iter().rfind(|entry| entry.name == recording.case.tool.name);
        scenario::apply_config(&mut recording.case, &loaded.config, entry);
        results.tools.push(Audited {
            place,
            snippet,
            recorder: Recorder::of(recording, &context.console),
            report: None,
        });
    }
    results.judge_from(0, &suites, secrets).await;
    context.console.progress(0, 0, "");
    Ok(review.finish(
        outline.complete(results.tools, Some(&suites), secrets),
        &loaded.config,
        suites.needs(Needs::CALLS),
    ))
}

fn keep_only(names: &[String], outline: &mut Outline, tools: &mut Vec<RecordedTool>) {
    tools.retain(|tool| names.contains(&tool.recording.case.tool.name));
    if let Outline::Hooks(report) = outline {
        for tool in tools {
            tool.place =
                report.hooks.iter().take(tool.place).filter(|hook| names.contains(&hook.tool)).count();
        }
        report.hooks.retain(|hook| names.contains(&hook.tool));
        report.summary.total_hooks = report.hooks.len();
    }
}
