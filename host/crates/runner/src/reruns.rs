//! Starts the server again, to see what it writes with no call, with `setup` alone, or with some tools' calls.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use hookproof_analysis::background::{Background, Stores};
use hookproof_analysis::late::Footprint;
use hookproof_analysis::usable;
use hookproof_model::recording::{Blame, Entry, Moment, Purpose};
use hookproof_model::{Change, Gap, Step};
use hookproof_observe::Ask;
use hookproof_system::Environment;
use serde_json::Value;

use super::recorder::Recorder;
use super::run::Run;
use super::scenarios::Runner;
use super::sequence::Sequence;
use super::session::Session;
use super::starter::Started;

/// An environment that holds the data of earlier calls.
pub struct Used {
    pub environment: Arc<Environment>,
    /// What the tool's `setup` answered there. With these, it is left out.
    pub setup_replies: Option<Vec<Value>>,
}

/// Some tools, called again in a session of their own.
pub struct Round {
    pub tools: Vec<Footprint>,
    pub end: Footprint,
    pub gaps: Vec<Gap>,
    pub environment: Arc<Environment>,
    /// Those of the last tool.
    pub setup_replies: Vec<Value>,
    /// Whether no tool failed that had worked to the end the first time.
    pub went_as_before: bool,
}

impl Round {
    pub fn changes_in(&self, stores: &Stores) -> Vec<Change> {
        self.tools.iter().chain([&self.end]).flat_map(|print| print.changes_in(stores)).collect()
    }
}

/// Whether each of the measured calls gave a usable reply.
fn replies(recorder: &Recorder) -> Vec<bool> {
    let recording = recorder.lock();
    let reply = |entry: &Entry| match entry {
        Entry::Call { purpose: Purpose::Measured, call, .. } => {
            Some(usable::is_usable(call, recording.case.is_guess))
        }
        _ => None,
    };
    recording.entries.iter().filter_map(reply).collect()
}

impl Runner {
    /// Starts the server, calls no tool, and closes it.
    pub(super) async fn find_background(&mut self, like: &Run, asks_readers: bool) -> Result<Background> {
        if let Some(known) = self.background.clone().filter(|_| !asks_readers) {
            return Ok(known);
        }
        let end = Recorder::new(like.scenario.case.clone(), &self.context.console);
        let environment =
            self.idle(self.pool.starter.start_again(&like.paths).await?, like, asks_readers, &end).await;
        if Background::of(&end.lock()).made_files {
            self.idle(self.pool.starter.start_in(environment).await?, like, asks_readers, &end).await;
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
        let mut session = self.pool.session_of(started);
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

    async fn start_like(&self, run: &Run, paths: &[PathBuf]) -> Result<Started> {
        let started = self.pool.starter.start_again(paths).await?;
        // A fresh sandbox lacks the files that the server makes by itself.
        if self.consent.is_isolated() && self.background.as_ref().is_some_and(|known| known.made_files) {
            let unused = Recorder::new(run.scenario.case.clone(), &self.context.console);
            return self.pool.starter.start_in(self.idle(started, run, false, &unused).await).await;
        }
        Ok(started)
    }

    /// Makes the `setup` calls alone in a fresh sandbox, and closes it. `None` unless that changed some stores late.
    pub(super) async fn save_setup(&self, run: &Run) -> Result<Option<(Used, Footprint)>> {
        if !(self.consent.is_isolated() && run.has_setup() && run.first.is_some()) {
            return Ok(None);
        }
        let mut session = self.pool.session_of(self.start_like(run, &run.paths).await?);
        let steps = run.scenario.steps.iter().filter(|step| step.is_setup() || **step == Step::Baseline);
        self.take_again(&mut session, run, &Vec::from_iter(steps.cloned()), false).await;
        session.finish(self.learned.noise_for(""), true).await;
        let end = self.footprint(&session.end);
        let used = Used { environment: session.environment, setup_replies: Some(session.setup_replies) };
        Ok((!end.late.is_empty()).then_some((used, end)))
    }

    /// With `used`, the calls follow those that were made in that environment.
    pub(super) async fn call_again(
        &self,
        runs: &[&Run],
        used: Option<Used>,
        asks_readers: bool,
    ) -> Result<Round> {
        let paths: Vec<PathBuf> = runs.iter().flat_map(|run| run.paths.clone()).collect();
        let fills_memory = used.is_some() && asks_readers;
        let (started, known) = match used {
            Some(Used { environment, setup_replies }) => {
                (self.pool.starter.start_in(environment).await?, setup_replies)
            }
            None => (self.start_like(runs[0], &paths).await?, None),
        };
        let mut session = self.pool.session_of(started);
        let skips_setup = known.is_some();
        session.setup_replies = known.unwrap_or_default();
        let (mut recorders, mut went_as_before) = (Vec::new(), true);
        for run in runs {
            let steps = steps_of(run, skips_setup);
            if fills_memory {
                let unused = self.take_again(&mut session, run, &steps, asks_readers).await;
                session.wait_out(1.0).await;
                session.snapshot(&unused, Moment::Late, Ask::All).await;
            }
            let recorder = self.take_again(&mut session, run, &steps, asks_readers).await;
            went_as_before &=
                replies(&recorder).contains(&true) || replies(&run.recorder).last() != Some(&true);
            recorders.push(recorder);
        }
        session.finish(self.learned.noise_for(""), true).await;
        Ok(Round {
            tools: recorders.iter().map(|recorder| self.footprint(recorder)).collect(),
            end: self.footprint(&session.end),
            gaps: recorders.iter().chain([&session.end]).flat_map(Recorder::gaps).collect(),
            environment: session.environment,
            setup_replies: session.setup_replies,
            went_as_before,
        })
    }

    fn footprint(&self, recorder: &Recorder) -> Footprint {
        let background = self.background.clone().unwrap_or_default();
        recorder.amend([Entry::Noise(background.noise.clone())]);
        Footprint::of(&recorder.lock(), &background)
    }

    async fn take_again(
        &self,
        session: &mut Session,
        run: &Run,
        steps: &[Step],
        asks_readers: bool,
    ) -> Recorder {
        let recorder = Recorder::new(run.scenario.case.clone(), &self.context.console);
        session.deadline = run.scenario.deadline;
        let mut sequence = Sequence::new(
            session,
            &recorder,
            &run.tool,
            run.watching(&self.probes, &self.learned, asks_readers),
        );
        sequence.is_rerun = true;
        sequence.stops_at_a_change = self.consent.stops_at_a_change(&run.scenario.case.tool);
        sequence.run(steps).await;
        let requests = recorder.lock().calls().map(|call| call.requests).sum();
        run.recorder.amend([Entry::Blame(Blame { requests, ..Blame::default() })]);
        recorder
    }
}

/// With the arguments that worked.
fn steps_of(run: &Run, skips_setup: bool) -> Vec<Step> {
    let arguments = run.first.as_ref().map(|first| &first.as_planned);
    let again = |step: &Step| match step {
        _ if step.is_setup() && skips_setup => None,
        Step::FirstUsable(..) => Some(Step::FirstUsable(Vec::from_iter(arguments.cloned()), None)),
        other => Some(other.clone()),
    };
    run.scenario.steps.iter().filter_map(again).collect()
}
