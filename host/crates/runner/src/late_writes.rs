//! Finds out whose a late write was, by starting the server again and calling the suspects.

use anyhow::Result;
use hookproof_analysis::background::{Background, Stores};
use hookproof_analysis::blame::{Culprit, Findings};
use hookproof_analysis::late::Footprint;
use hookproof_model::recording::{Blame, Entry};
use hookproof_model::{Gap, GapKind};

use super::ended::Ended;
use super::reruns::{Round, Used};
use super::run::Run;
use super::scenarios::Runner;

impl Runner {
    /// Waits once for late writes, closes the target, and amends the recordings with what it wrote.
    pub async fn finish(&mut self) {
        self.share_what_the_runs_showed();
        let recorders = self.run_second_setups().await;
        self.pool.close_all(true, &self.learned.noise_for("")).await;
        // In order, since a reader is tried before it watches other tools.
        while let Some(ended) = self.next_ended() {
            self.blame_late_writes(&ended).await;
            self.pool.closed.remove(0);
        }
        self.second_setups
            .drain(..)
            .zip(&recorders)
            .for_each(|(second, recorder)| second.conclude(recorder, &*self.context.console));
        self.pool.starter.running.stop().await;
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

        let late = ended.real_late_changes(&self.reach, &findings.doubts.late);
        let must_not_be_called = |run: &Run| {
            let may_be_the_writer =
                !late.is_empty() && self.consent.stops_at_a_change(&run.scenario.case.tool);
            may_be_the_writer || self.stopped.contains_key(&run.tool)
        };
        let mut suspects = findings.doubts.suspects.clone();
        suspects.retain(|index| !must_not_be_called(&ended.runs[*index]));
        self.changed_late.extend(late);

        let readers = ended.runs.iter().flat_map(|run| &run.readers);
        findings.of_others =
            readers.filter_map(|reader| self.learned.late_stores.get(reader)).flatten().cloned().collect();
        let halves = |group: &[usize]| -> Vec<Vec<usize>> {
            group.chunks(group.len().div_ceil(2).max(1)).map(Vec::from).collect()
        };
        // A run with `setup` has its sandbox to itself.
        if let Some(last) = suspects.iter().copied().max().filter(|_| !asks_readers)
            && let Some((used, alone)) = self.save_setup(&ended.runs[last]).await?
        {
            suspects.retain(|index| *index != last);
            findings.of_others.extend(alone.late.clone());
            let round = self.call_again(&[&ended.runs[last]], Some(used), asks_readers).await?;
            let unclear = findings.hidden_by_setup(&alone, round.went_as_before);
            if !self.blame_group(&[last], round, ended, findings, asks_readers).await? {
                ended.runs[last].recorder.amend(unclear.into_iter().map(Entry::Gap));
            }
        }
        // Where a write is known to be late, calling them all again would tell nothing new.
        let mut groups = if findings.doubts.late.is_empty() { vec![suspects] } else { halves(&suspects) };
        while let Some(group) = groups.pop().filter(|group| !group.is_empty()) {
            let runs: Vec<&Run> = group.iter().map(|index| &*ended.runs[*index]).collect();
            let round = self.call_again(&runs, None, asks_readers).await?;
            if self.blame_group(&group, round, ended, findings, asks_readers).await? && group.len() > 1 {
                groups.extend(halves(&group));
            }
        }
        Ok(())
    }

    /// Returns whether the group wrote late when it was called again. A group of one is then the culprit.
    async fn blame_group(
        &mut self,
        group: &[usize],
        round: Round,
        ended: &Ended,
        findings: &mut Findings,
        asks_readers: bool,
    ) -> Result<bool> {
        let pairs: Vec<_> =
            group.iter().map(|index| &findings.tools[*index]).zip(round.tools.clone()).collect();
        let stores =
            findings.doubts.reproduced(&pairs, &round.end, &self.background.clone().unwrap_or_default());
        findings.again.extend(group.iter().copied().zip(round.tools.clone()));
        let wrote_late = !stores.is_empty();
        if let (true, &[only]) = (wrote_late, group) {
            let run = &ended.runs[only];
            self.learned.late_stores.insert(run.tool.clone(), stores.clone());
            findings.culprits.insert(only, self.measure(run, stores, round, asks_readers).await?);
        }
        Ok(wrote_late)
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
            // After another `setup` the calls would have other ids, and be no repeats.
            let skips_setup = !asks_readers && run.has_setup();
            let used = |setup_replies| Some(Used { environment: round.environment.clone(), setup_replies });
            let replies = skips_setup.then_some(round.setup_replies);
            let mut second = self.call_again(&[run], used(replies), asks_readers).await?;
            if skips_setup && !second.went_as_before {
                second = self.call_again(&[run], used(None), asks_readers).await?;
            }
            repeat = second.changes_in(&stores);
            run.recorder.amend(second.gaps.into_iter().map(Entry::Gap));
        }
        Ok(Culprit { stores, first, repeat, events })
    }
}
