//! `test`: runs a project's own cases through all of its hooks.

pub mod init;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use futures::StreamExt;
use hookproof_claude::RULES;
use hookproof_config::cases::{self, TestCase};
use hookproof_config::{Loaded, Source, shown};
use hookproof_judge as judge;
use hookproof_model::json::pointer_to;
use hookproof_model::report::{CaseReport, Named, Report, TestReport, TestSummary};
use hookproof_model::{Context, KnownCase, Surroundings, UserError, text};
use hookproof_runner::EventRunner;

use super::interrupt;
use super::options::Options;
use super::outcome::{Outcome, Review};
use super::player::Player;

const MOST_AT_ONCE: usize = 8;

pub struct Request<'a> {
    /// Empty for the project's default file.
    pub files: &'a [PathBuf],
    /// A text that a case's name must hold.
    pub only: Option<&'a str>,
    pub is_verbose: bool,
}

/// A case, with its file and its JSON pointer there.
struct Placed<'a> {
    case: &'a TestCase,
    file: &'a Source,
    at: String,
}

pub async fn run(
    root: &Path,
    request: Request<'_>,
    loaded: &Loaded,
    options: &Options,
    context: &Context,
) -> Result<Outcome> {
    let review = Review::new(options, "test", context)?;
    let paths = if request.files.is_empty() { vec![default_file(root)?] } else { request.files.to_vec() };
    let files = paths.iter().map(|path| cases::read(path, &context.limits)).collect::<Result<Vec<_>, _>>()?;
    let cases = picked(&files, request.only)?;
    let policy = options.policy().await?;
    let mut player = Player::new(root, loaded, &policy, options.yes, context).await?;
    for Placed { case, file, at } in &cases {
        if let Some(name) =
            case.active.iter().find(|name| player.router.definitions().all(|known| known != *name))
        {
            bail!(file.error_at(
                &format!("{at}/active"),
                format!("no skill or agent `{name}` has hooks"),
                text::suggest(name, player.router.definitions())
            ));
        }
    }

    let mut reports = Vec::new();
    let playing = play_all(&player, &cases, request.is_verbose, &mut reports, context);
    let ending = interrupt::until_interrupted(playing).await;
    interrupt::wind_up(player.targets.stop_services(), context).await;
    let interrupted = ending.transpose()?.is_none();

    let (done, secrets) =
        (HashSet::<usize>::from_iter(reports.iter().map(|(index, _)| *index)), context.console.secrets());
    for (index, Placed { case, file, at }) in
        cases.iter().enumerate().filter(|(index, _)| !done.contains(index))
    {
        reports.push((index, judge::cases::unfinished(case, (file, at), secrets)));
    }
    reports.sort_by_key(|(index, _)| *index);
    let cases = Vec::from_iter(reports.into_iter().map(|(_, report)| report));
    let mut report = Report::Test(TestReport {
        run: options.run(&policy, player.targets.aftermath(), interrupted, secrets),
        client_version: RULES.version.clone(),
        summary: TestSummary {
            total_cases: cases.len(),
            tally: cases.iter().map(|case| case.verdict).collect(),
        },
        cases,
        ..TestReport::default()
    });
    let not_run = |spec: &hookproof_config::SuiteSpec| Named {
        name: shown(&spec.suite),
        what: vec!["`test` judges only its cases; suites run in `hooks` and `session`".into()],
    };
    report.ends_mut().1.suites_not_run = loaded.config.components.iter().map(not_run).collect();
    report.explain_codes(&judge::cases::CODES);
    Ok(review.finish(report, &loaded.config, true))
}

/// Those of the project's default file, for the suites. A file that cannot be read has none.
pub fn known_cases(root: &Path, context: &Context) -> Vec<KnownCase> {
    let read = default_file(root).ok().map(|path| cases::read(&path, &context.limits));
    if let Some(Err(error)) = &read {
        context
            .console
            .warn(&format!("the project's cases are left out; `hookproof test` shows why: {error}"));
    }
    let all = read.into_iter().flatten().flat_map(|(_, cases)| cases);
    all.map(|case| KnownCase {
        event: case.event,
        input: case.input.into(),
        expects: Vec::from_iter(case.expect.decision),
    })
    .collect()
}

fn default_file(root: &Path) -> Result<PathBuf, UserError> {
    let usual = root.join(cases::DEFAULT_FILE);
    let found = ["yaml", "yml", "json"]
        .map(|ending| usual.with_extension(ending))
        .into_iter()
        .find(|path| path.exists());
    found.ok_or_else(|| {
        UserError::new(
            format!("there is no {}", shown(&usual)),
            "`hookproof test --init` writes one from the project's hooks",
        )
    })
}

fn picked<'a>(
    files: &'a [(Source, Vec<TestCase>)],
    only: Option<&str>,
) -> Result<Vec<Placed<'a>>, UserError> {
    let all = files.iter().flat_map(|(file, cases)| {
        cases.iter().enumerate().map(move |(index, case)| Placed {
            case,
            file,
            at: pointer_to("/cases", index),
        })
    });
    let text = only.unwrap_or_default().to_lowercase();
    let picked = Vec::from_iter(all.clone().filter(|placed| placed.case.name.to_lowercase().contains(&text)));
    let help = || text::suggest(&text, all.map(|placed| placed.case.name.as_str()));
    if picked.is_empty() {
        Err(UserError::new(format!("no case has `{text}` in its name"), help()))
    } else {
        Ok(picked)
    }
}

/// Each report comes with the index of its case.
async fn play_all(
    player: &Player,
    cases: &[Placed<'_>],
    is_verbose: bool,
    reports: &mut Vec<(usize, CaseReport)>,
    context: &Context,
) -> Result<()> {
    let play = async |runner: &EventRunner, Placed { case, file, at }: &Placed| {
        let event = RULES.event_called(&case.event)?;
        let run = runner.fire(player.router.plan(event, &case.input.clone().into(), &case.active)).await;
        anyhow::Ok(judge::cases::judge(case, (file, at), event, &run, is_verbose, context.console.secrets()))
    };
    let new_runner = async || {
        EventRunner::new(&player.targets, &Surroundings::default()).await.map_err(anyhow::Error::msg)
    };
    let mut keep = |index: usize, report: CaseReport| {
        context.console.progress(reports.len(), cases.len(), &report.name);
        reports.push((index, report));
    };
    if !player.targets.are_sandboxed() {
        let runner = new_runner().await?;
        for (index, case) in cases.iter().enumerate() {
            keep(index, play(&runner, case).await?);
        }
        runner.close().await;
        return Ok(());
    }
    let afresh = async |(index, case): (usize, &Placed)| {
        let runner = new_runner().await?;
        let report = play(&runner, case).await;
        runner.close().await;
        anyhow::Ok((index, report?))
    };
    // A case that is timed has the machine to itself.
    let (timed, others): (Vec<_>, Vec<_>) =
        cases.iter().enumerate().partition(|(_, placed)| placed.case.expect.within_ms.is_some());
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let most = if player.targets.are_isolated() { (2 * cores).min(MOST_AT_ONCE) } else { 1 };
    for (batch, at_once) in [(others, most), (timed, 1)] {
        let mut done = futures::stream::iter(batch).map(&afresh).buffer_unordered(at_once);
        while let Some(played) = done.next().await {
            let (index, report) = played?;
            keep(index, report);
        }
    }
    Ok(())
}
