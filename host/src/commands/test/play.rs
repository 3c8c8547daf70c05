//! Plays cases, each in surroundings of its own.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use anyhow::Result;
use futures::StreamExt;
use futures::future::join_all;
use hookproof_config::Source;
use hookproof_config::cases::TestCase;
use hookproof_judge::cases::{self, Evidence};
use hookproof_model::report::CaseReport;
use hookproof_model::{Context, Limit, Surroundings};
use hookproof_runner::EventRunner;
use parking_lot::Mutex;

use crate::commands::player::Player;

const MOST_AT_ONCE: usize = 8;

/// A case, with its file.
pub struct Placed<'a> {
    pub case: &'a TestCase,
    pub file: &'a Source,
}

pub struct CasePlayer<'a> {
    pub player: &'a Player,
    pub is_verbose: bool,
    pub context: &'a Context,
}

impl CasePlayer<'_> {
    /// Each report comes with the index of its case. An interrupt loses none that is done.
    pub async fn play_all(&self, cases: &[Placed<'_>], reports: &mut Vec<(usize, CaseReport)>) -> Result<()> {
        let targets = &self.player.targets;
        // Without a sandbox no start is a fresh one, so most cases can share the servers.
        let mut common = None;
        if !targets.are_sandboxed() {
            common = EventRunner::new(targets, &Surroundings::default()).await.ok();
        }
        let spares = Mutex::default();
        let play = async |(index, placed): (usize, &Placed)| match &common {
            Some(runner) if placed.case.given == Surroundings::default() => {
                anyhow::Ok((index, self.play_on(runner, index, placed).await?))
            }
            _ => Ok((index, self.play_afresh(index, placed, &spares).await?)),
        };
        // A case that is timed has the machine to itself.
        let is_timed = |(_, placed): &(usize, &Placed)| {
            placed.case.steps.iter().any(|step| step.expect.within_ms.is_some())
        };
        let (timed, others): (Vec<_>, Vec<_>) =
            cases.iter().enumerate().partition(|case| is_timed(case) && targets.are_sandboxed());
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let most = if targets.are_isolated() { (2 * cores).min(MOST_AT_ONCE) } else { 1 };
        for (batch, at_once) in [(others, most), (timed, 1)] {
            let mut done = futures::stream::iter(batch).map(&play).buffer_unordered(at_once);
            while let Some(played) = done.next().await {
                let (index, report) = played?;
                self.context.console.progress(reports.len(), cases.len(), &report.name);
                reports.push((index, report));
            }
        }
        join_all(spares.into_inner().into_iter().chain(common).map(EventRunner::close)).await;
        Ok(())
    }

    /// A sandbox costs more than most hooks' runs. So one that is as new goes to `spares`, for a later case.
    async fn play_afresh<'a>(
        &'a self,
        index: usize,
        placed @ Placed { case, file }: &Placed<'_>,
        spares: &Mutex<Vec<EventRunner<'a>>>,
    ) -> Result<CaseReport> {
        let spare = if case.given == Surroundings::default() { spares.lock().pop() } else { None };
        let runner = match spare {
            Some(spare) => Ok(spare),
            None => EventRunner::new(&self.player.targets, &case.given).await,
        };
        let runner = match runner {
            Ok(runner) => runner,
            Err(why) => {
                let next_step = if self.player.targets.are_sandboxed() {
                    "correct the case's `given`"
                } else {
                    "run it in a sandbox; `hookproof doctor` says what that needs"
                };
                return Ok(cases::undecided(
                    case,
                    file,
                    &format!("its `given` cannot be had: {why}"),
                    next_step,
                    self.context.console.secrets(),
                ));
            }
        };
        let report = self.play_on(&runner, index, placed).await;
        if runner.is_as_new() {
            spares.lock().push(runner);
        } else {
            runner.close().await;
        }
        report
    }

    async fn play_on(
        &self,
        runner: &EventRunner<'_>,
        index: usize,
        Placed { case, file }: &Placed<'_>,
    ) -> Result<CaseReport> {
        let (mut transcript, mut steps, secrets) =
            (self.player.new_transcript(index), Vec::new(), self.context.console.secrets());
        for step in &case.steps {
            let fields = case.given.around(&step.input, self.player.router.root());
            let run =
                runner.fire(self.player.plan(step.event, &fields, &case.active, &mut transcript)?).await;
            let read = |name: &String| Some((name.clone(), self.text_of(&runner.locate(name)?)?));
            let files = BTreeMap::from_iter(step.expect.files.keys().filter_map(read));
            steps.push(cases::judge(
                step,
                file,
                Evidence { run: &run, files: &files },
                self.is_verbose,
                secrets,
            ));
        }
        Ok(cases::conclude(case, file, steps, secrets))
    }

    /// `None` if there is no such file. A folder has an empty text.
    fn text_of(&self, path: &Path) -> Option<String> {
        let mut bytes = Vec::new();
        if path.metadata().ok()?.is_file() {
            std::fs::File::open(path)
                .ok()?
                .take(self.context.limits.bytes(Limit::MessageMiB) as u64)
                .read_to_end(&mut bytes)
                .ok()?;
        }
        Some(String::from_utf8_lossy(&bytes).into())
    }
}
