//! `test` and `try`: run cases through all of a project's hooks.

mod draft;
pub mod init;
mod play;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use hookproof_claude::RULES;
use hookproof_config::cases::{self, TestCase};
use hookproof_config::{Loaded, Source, SuiteSpec, shown};
use hookproof_judge as judge;
use hookproof_model::report::{Named, Report, TestReport, TestSummary};
use hookproof_model::{Context, KnownCase, UserError, text};
use play::{CasePlayer, Placed};
use serde_json::{Value, json};

use super::interrupt;
use super::options::Options;
use super::outcome::{Outcome, Review};
use super::player::Player;

pub struct Request<'a> {
    /// Empty for the project's default file.
    pub files: &'a [PathBuf],
    /// A text that a case's name must hold.
    pub only: Option<&'a str>,
    pub is_verbose: bool,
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
    let mut report =
        play(root, &picked(&files, request.only)?, request.is_verbose, loaded, options, context).await?;
    let not_run = |spec: &SuiteSpec| Named {
        name: shown(&spec.suite),
        what: vec!["`test` judges only its cases; suites run in `hooks` and `session`".into()],
    };
    report.appendix.suites_not_run = loaded.config.components.iter().map(not_run).collect();
    let mut report = Report::Test(report);
    report.explain_codes(&judge::cases::CODES);
    Ok(review.finish(report, &loaded.config, true))
}

/// Fires the event of a case that expects nothing. `case` has the keys of a test file.
pub async fn try_one(
    root: &Path,
    mut case: Value,
    loaded: &Loaded,
    options: &Options,
    context: &Context,
) -> Result<TestReport> {
    let file = Source::empty("the command line".as_ref());
    case["expect"] = json!({ "failed": false });
    let cases = cases::of_document(json!({ "cases": [case] }), &file)
        .map_err(|error| UserError::new(error.cause, error.help))?;
    let placed = Vec::from_iter(cases.iter().map(|case| Placed { case, file: &file }));
    let mut report = play(root, &placed, true, loaded, options, context).await?;
    for finding in report.cases.iter_mut().flat_map(|case| &mut case.evidence) {
        finding.excerpt = None;
    }
    Ok(report)
}

async fn play(
    root: &Path,
    cases: &[Placed<'_>],
    is_verbose: bool,
    loaded: &Loaded,
    options: &Options,
    context: &Context,
) -> Result<TestReport> {
    let policy = options.policy().await?;
    let mut player = Player::new(root, loaded, &policy, options, context).await?;
    for Placed { case, file } in cases {
        if let Some(name) =
            case.active.iter().find(|name| player.router.definitions().all(|known| known != *name))
        {
            let help = text::suggest(name, player.router.definitions());
            bail!(file.error_at(
                &format!("{}/active", case.at),
                format!("no skill or agent `{name}` has hooks"),
                help
            ));
        }
    }

    let mut reports = Vec::new();
    let case_player = CasePlayer { player: &player, is_verbose, context };
    let ending = interrupt::until_interrupted(case_player.play_all(cases, &mut reports)).await;
    interrupt::wind_up(player.targets.stop_services(), context).await;
    let interrupted = ending.transpose()?.is_none();

    let secrets = context.console.secrets();
    let done = HashSet::<usize>::from_iter(reports.iter().map(|(index, _)| *index));
    for (index, Placed { case, file }) in cases.iter().enumerate().filter(|(index, _)| !done.contains(index))
    {
        let why = "the run was interrupted before this case had ended";
        reports.push((index, judge::cases::undecided(case, file, why, "run the cases again", secrets)));
    }
    reports.sort_by_key(|(index, _)| *index);
    let cases = Vec::from_iter(reports.into_iter().map(|(_, report)| report));
    Ok(TestReport {
        run: options.run(&policy, player.targets.aftermath(), interrupted, secrets),
        client_version: RULES.version.clone(),
        summary: TestSummary {
            total_cases: cases.len(),
            tally: cases.iter().map(|case| case.verdict).collect(),
        },
        cases,
        ..TestReport::default()
    })
}

/// The events of the project's default file, for the suites. A file that cannot be read has none.
pub fn known_cases(root: &Path, context: &Context) -> Vec<KnownCase> {
    let read = default_file(root).ok().map(|path| cases::read(&path, &context.limits));
    if let Some(Err(error)) = &read {
        context
            .console
            .warn(&format!("the project's cases are left out; `hookproof test` shows why: {error}"));
    }
    let steps = read.into_iter().flatten().flat_map(|(_, cases)| cases).flat_map(|case| case.steps);
    steps
        .map(|step| KnownCase {
            event: step.event.name.clone(),
            expects: step.expect.decisions().into(),
            input: step.input,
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
    let all = files.iter().flat_map(|(file, cases)| cases.iter().map(move |case| Placed { case, file }));
    let text = only.unwrap_or_default().to_lowercase();
    let picked = Vec::from_iter(all.clone().filter(|placed| placed.case.name.to_lowercase().contains(&text)));
    if picked.is_empty() {
        let help = text::suggest(&text, all.map(|placed| placed.case.name.as_str()));
        return Err(UserError::new(format!("no case has `{text}` in its name"), help));
    }
    Ok(picked)
}
