//! Finds out whose a late write was, by starting the server again and calling the suspects.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::ended::Ended;
use super::recorder::Recorder;
use super::run::Run;
use super::scenarios::Runner;
use super::sequence::Sequence;
use super::session::Session;
use super::starter::Started;
use crate::analysis::background::{Background, Stores};
use crate::analysis::blame::{Culprit, Findings};
use crate::analysis::late::Footprint;
use crate::model::recording::{Blame, Entry, Moment};
use crate::model::{Change, Gap, GapKind, Step};
use crate::observe::Ask;
use crate::system::Environment;

/// Some tools, called again in a session of their own.
struct Round {
    tools: Vec<Footprint>,
    end: Footprint,
    gaps: Vec<Gap>,
    environment: Arc<Environment>,
}

impl Round {
    fn changes_in(&self, stores: &Stores) -> Vec<Change> {
        self.tools.iter().chain([&self.end]).flat_map(|print| print.changes_in(stores)).collect()
    }
}

impl Runner {
    /// Waits once for late writes, closes the target, and amends the recordings with what it wrote.
    pub async fn finish(&mut self) {
        self.close_all(true).await;
        // In order, since a reader is tried before it watches other tools.
        while let Some(ended) = self.ended.first().cloned() {
            self.blame_late_writes(&ended).await;
            self.ended.remove(0);
        }
        self.starter.running.stop().await;
    }

    async fn blame_late_writes(&mut self, ended: &Ended) {
        if !self.probes.are_used() {
            return;
        }
        let mut findings = ended.findings(&Background::default());
        // A log that readers write too is the server's, and no writer's data.
        let logs: Stores = findings.tools.iter().flat_map(|tool| tool.logs_of_readers.clone()).collect();
        let unseen = ended.end.gaps();
        for (run, tool) in ended.runs.iter().zip(&findings.tools) {
            let not_own = Vec::from_iter(tool.logs.intersection(&logs).cloned());
            let applies = !not_own.is_empty() && run.scenario.case.tool.is_declared_writer();
            run.recorder.amend(applies.then(|| Entry::Blame(Blame { not_own, ..Blame::default() })));
            run.recorder.amend(unseen.iter().cloned().map(Entry::Gap));
        }
        if findings.doubts.suspects.is_empty() {
            return;
        }
        self.context.console.progress(0, 1, "finding out which tool writes after its reply");
        match self.investigate(ended, &mut findings).await {
            Ok(()) => ended
                .runs
                .iter()
                .enumerate()
                .for_each(|(index, run)| run.recorder.amend(findings.entries_for(index))),
            Err(error) => {
                let cause = format!(
                    "the server could not be started again to find out which tool writes late: {error:#}"
                );
                let gap = Entry::Gap(Gap::new(GapKind::Unattributed, "", cause));
                findings
                    .doubts
                    .suspects
                    .iter()
                    .for_each(|index| ended.runs[*index].recorder.amend([gap.clone()]));
            }
        }
    }

    async fn investigate(&mut self, ended: &Ended, findings: &mut Findings) -> Result<()> {
        let asks_readers = findings.tools.iter().chain([&findings.end]).any(Footprint::needs_readers);
        if let Some(last) = ended.runs.last().filter(|_| findings.doubts.has_evidence()) {
            let background = self.find_background(last, asks_readers).await?;
            for recorder in ended.runs.iter().map(|run| &run.recorder).chain([&ended.end]) {
                recorder
                    .amend((!background.noise.is_empty()).then(|| Entry::Noise(background.noise.clone())));
            }
            let (before, now) = (ended.findings(&Background::default()), ended.findings(&background));
            let excused =
                before.tools.iter().zip(&now.tools).map(|(before, now)| &before.unsure() - &now.unsure());
            *findings = Findings { excused: excused.collect(), ..now };
        }

        let readers = ended.runs.iter().flat_map(|run| &run.readers);
        findings.of_readers =
            readers.filter_map(|reader| self.learned.late_stores.get(reader)).flatten().cloned().collect();
        let halves = |group: &[usize]| -> Vec<Vec<usize>> {
            group.chunks(group.len().div_ceil(2).max(1)).map(Vec::from).collect()
        };
        let suspects = &findings.doubts.suspects;
        // Where a write is known to be late, calling them all again would tell nothing new.
        let mut groups =
            if findings.doubts.late.is_empty() { vec![suspects.clone()] } else { halves(suspects) };
        let background = self.background.clone().unwrap_or_default();
        while let Some(group) = groups.pop().filter(|group| !group.is_empty()) {
            let runs: Vec<&Run> = group.iter().map(|index| &*ended.runs[*index]).collect();
            let round = self.call_again(&runs, None, asks_readers).await?;
            let pairs: Vec<_> =
                group.iter().map(|index| &findings.tools[*index]).zip(round.tools.clone()).collect();
            let stores = findings.doubts.reproduced(&pairs, &round.end, &background);
            findings.again.extend(group.iter().copied().zip(round.tools.clone()));
            match group[..] {
                _ if stores.is_empty() => {}
                [only] => {
                    self.learned.late_stores.insert(runs[0].tool.clone(), stores.clone());
                    _ = findings
                        .culprits
                        .insert(only, self.measure(runs[0], stores, round, asks_readers).await?)
                }
                _ => groups.extend(halves(&group)),
            }
        }
        Ok(())
    }

    /// Tells what the tool's first calls write late from what later ones do.
    async fn measure(&self, run: &Run, stores: Stores, round: Round, asks_readers: bool) -> Result<Culprit> {
        let events = round
            .tools
            .iter()
            .chain([&round.end])
            .flat_map(|print| print.unsure_writes(&stores).events)
            .collect();
        let (changes, is_isolated) = (round.changes_in(&stores), run.scenario.case.isolated);
        let (first, mut repeat) = if is_isolated { (Some(changes), Vec::new()) } else { (None, changes) };
        run.recorder.amend(round.gaps.into_iter().map(Entry::Gap));
        // Neither a fresh sandbox nor a fresh process's memory held the earlier calls' data.
        if is_isolated || (asks_readers && !run.scenario.case.tool.claims("readOnlyHint")) {
            let second = self.call_again(&[run], Some(round.environment), asks_readers).await?;
            repeat = second.changes_in(&stores);
            run.recorder.amend(second.gaps.into_iter().map(Entry::Gap));
        }
        Ok(Culprit { stores, first, repeat, events })
    }

    /// Starts the server, calls no tool, and closes it.
    async fn find_background(&mut self, like: &Run, asks_readers: bool) -> Result<Background> {
        if let Some(known) = self.background.clone().filter(|_| !asks_readers) {
            return Ok(known);
        }
        let end = Recorder::new(like.scenario.case.clone(), &self.context.console);
        let environment = self.idle(self.starter.start(&like.paths).await?, like, asks_readers, &end).await;
        if Background::of(&end.lock()).made_files {
            self.idle(self.starter.start_in(environment).await?, like, asks_readers, &end).await;
        }
        Ok(self.background.insert(Background::of(&end.lock())).clone())
    }

    async fn idle(
        &self,
        started: Started,
        like: &Run,
        asks_readers: bool,
        end: &Recorder,
    ) -> Arc<Environment> {
        let mut session = Session::new(started, &self.probes, &self.context);
        session.end = end.clone();
        Sequence::new(&mut session, end, "", like.watching(&self.probes, &self.learned, asks_readers))
            .run(&[Step::Baseline])
            .await;
        // With the last, that makes three intervals, and noise moves in two.
        for share in [1.0 / 3.0, 2.0 / 3.0] {
            session.wait_out(share).await;
            session.snapshot(end, Moment::Late, Ask::All).await;
        }
        session.finish(Vec::new(), true).await;
        session.environment
    }

    /// With `used`, the calls are repeats of those that were made in that environment.
    async fn call_again(
        &self,
        runs: &[&Run],
        used: Option<Arc<Environment>>,
        asks_readers: bool,
    ) -> Result<Round> {
        let paths: Vec<PathBuf> = runs.iter().flat_map(|run| run.paths.clone()).collect();
        let fills_memory = used.is_some() && asks_readers;
        let started = match used {
            Some(environment) => self.starter.start_in(environment).await?,
            // A fresh sandbox lacks the files that the server makes by itself.
            None if self.consent.isolate
                && self.background.as_ref().is_some_and(|known| known.made_files) =>
            {
                let unused = Recorder::new(runs[0].scenario.case.clone(), &self.context.console);
                let environment = self.idle(self.starter.start(&paths).await?, runs[0], false, &unused).await;
                self.starter.start_in(environment).await?
            }
            None => self.starter.start(&paths).await?,
        };
        let mut session = Session::new(started, &self.probes, &self.context);
        let mut recorders = Vec::new();
        for run in runs {
            if fills_memory {
                let unused = self.rerun(&mut session, run, asks_readers).await;
                session.wait_out(1.0).await;
                session.snapshot(&unused, Moment::Late, Ask::All).await;
            }
            recorders.push(self.rerun(&mut session, run, asks_readers).await);
        }
        session.finish(self.learned.noise_for(""), true).await;

        let background = self.background.clone().unwrap_or_default();
        let print = |recorder: &Recorder| {
            recorder.amend([Entry::Noise(background.noise.clone())]);
            Footprint::of(&recorder.lock(), &background)
        };
        Ok(Round {
            tools: recorders.iter().map(print).collect(),
            end: print(&session.end),
            gaps: recorders.iter().chain([&session.end]).flat_map(Recorder::gaps).collect(),
            environment: session.environment,
        })
    }

    async fn rerun(&self, session: &mut Session, run: &Run, asks_readers: bool) -> Recorder {
        let with_known_arguments = |step: &Step| match step {
            Step::FirstUsable(..) => {
                Step::FirstUsable(run.first.iter().map(|first| first.as_planned.clone()).collect(), None)
            }
            other => other.clone(),
        };
        let steps: Vec<Step> = run.scenario.steps.iter().map(with_known_arguments).collect();
        let recorder = Recorder::new(run.scenario.case.clone(), &self.context.console);
        session.deadline = run.scenario.deadline;
        let mut sequence = Sequence::new(
            session,
            &recorder,
            &run.tool,
            run.watching(&self.probes, &self.learned, asks_readers),
        );
        sequence.is_rerun = true;
        sequence.run(&steps).await;
        let requests = recorder.lock().calls().map(|call| call.requests).sum();
        run.recorder.amend([Entry::Blame(Blame { requests, ..Blame::default() })]);
        recorder
    }
}
