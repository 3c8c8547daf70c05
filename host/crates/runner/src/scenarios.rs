//! Runs one scenario after another on a target, and keeps what the runs have shown.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use hookproof_analysis::background::Background;
use hookproof_analysis::{Reach, Timeline};
use hookproof_model::recording::{Entry, Moment, NotCalled};
use hookproof_model::{Case, Context, Scenario, Step, Tool};
use hookproof_observe::{Probes, Source};
use hookproof_system::locate;
use serde_json::json;

use super::consent::Consent;
use super::ended::Ended;
use super::pool::{Closed, Pool, Sharing};
use super::readers::{Learned, READERS_TRIED};
use super::real_data;
use super::recorder::Recorder;
use super::run::{Completed, Run};
use super::second_setup::SecondSetup;
use super::sequence::{First, Sequence};
use super::starter::{Started, Starter};

pub struct Runner {
    pub(super) pool: Pool,
    pub(super) probes: Arc<Probes>,
    pub(super) consent: Consent,
    pub(super) reach: Reach,
    /// The tools that changed real data, each with the run in which it did.
    pub(super) stopped: HashMap<String, usize>,
    /// The real stores that changed after some reply.
    pub(super) changed_late: BTreeSet<String>,
    pub(super) context: Context,
    cwd: Option<PathBuf>,
    /// All that the target lists.
    pub(super) tools: Vec<Tool>,
    pub(super) learned: Learned,
    pub(super) runs: Vec<Arc<Run>>,
    pub(super) background: Option<Background>,
    /// They come last, since a suite's experiments need the session of the run before them.
    pub(super) second_setups: Vec<SecondSetup>,
}

impl Runner {
    /// Only tools that are in scope may serve as readers.
    pub fn new(
        starter: Starter,
        started: Started,
        tools: &[Tool],
        is_in_scope: impl Fn(&&Tool) -> bool,
        probes: &Arc<Probes>,
        consent: Consent,
        context: &Context,
    ) -> Self {
        let location = started.target.location();
        let scratch = location.scratch.iter().flat_map(|folder| [folder.clone(), folder.join("home")]);
        let reach = Reach {
            containment: consent.containment,
            is_remote: location.remote.is_some(),
            throwaway_ports: starter.throwaway_ports(),
            scratch: scratch
                .map(|folder| context.console.secrets().masked(&folder.to_string_lossy()))
                .collect(),
        };
        Self {
            pool: Pool::new(starter, started, &reach, probes, context),
            reach,
            stopped: HashMap::new(),
            changed_late: BTreeSet::new(),
            probes: probes.clone(),
            consent,
            context: context.clone(),
            cwd: location.cwd,
            learned: Learned::new(tools.iter().filter(is_in_scope)),
            tools: tools.into(),
            runs: Vec::new(),
            background: None,
            second_setups: Vec::new(),
        }
    }

    /// The recording may be amended until [`Self::finish`] returns.
    pub async fn run(&mut self, scenario: Scenario) -> Completed {
        let tool = scenario.case.tool.name.clone();
        if let Some(why) = self.consent.refusal(&scenario.case.tool) {
            return self.skip(scenario.case, NotCalled::NoConsent(why));
        }
        if let Some(earlier) = self.stopped.get(&tool) {
            return self.report_again(scenario, *earlier);
        }
        let tries = if self.probes.for_tool(&tool).auto { READERS_TRIED } else { 0 };
        for _ in 0..tries {
            let Some(reader) = self.learned.untried(&tool).cloned() else { break };
            // Its first call is watched too: what only that call does would be missed in its own run.
            let steps = vec![
                Step::Baseline,
                Step::FirstUsable(vec![json!({})], None),
                Step::Snapshot,
                Step::FindNoise,
            ];
            let mut case = Case { isolated: self.consent.is_isolated(), ..Case::new(reader) };
            case.expectations.bookkeeping.clone_from(&scenario.case.expectations.bookkeeping);
            self.perform(Scenario { case, steps, deadline: 2 * Source::READER_TIME }, &tool).await;
        }
        let completed = self.perform(scenario, &tool).await;
        completed.recorder.amend(self.learned.take_first_call(&tool).map(Entry::Blame));
        self.second_setups.extend(SecondSetup::after(&self.runs[completed.id], &self.tools));
        completed
    }

    /// Lets an earlier run stand for the scenario, since the tool must not be called again.
    fn report_again(&mut self, scenario: Scenario, earlier: usize) -> Completed {
        let tool = scenario.case.tool.name.clone();
        let run = Run { first: self.runs[earlier].first.clone(), ..self.new_run(scenario, &tool) };
        run.recorder.lock().entries.clone_from(&self.runs[earlier].recorder.lock().entries);
        self.keep(run)
    }

    /// Returns their recorders, in order.
    pub(super) async fn run_second_setups(&mut self) -> Vec<Recorder> {
        let mut recorders = Vec::new();
        for SecondSetup { of, scenario } in self.second_setups.clone() {
            self.context.console.progress(recorders.len(), self.second_setups.len(), &of.tool);
            recorders.push(self.perform(scenario, &of.watched_as).await.recorder);
        }
        recorders
    }

    /// Makes some calls in a sandbox of their own, only to learn their replies.
    pub async fn try_out(&mut self, scenario: Scenario) -> Option<First> {
        let run = self.new_run(scenario, "");
        if !self.consent.is_isolated() {
            return None;
        }
        self.pool.make_ready(&run.paths, Sharing::Alone, &self.learned.noise_for("")).await.ok()?;
        let first = self.take_steps(&run, &run.scenario.steps, None).await;
        self.pool.current()?.is_used = true;
        first
    }

    /// Gives up a run, so that nothing is spent on what its sandbox still writes.
    pub fn discard(&mut self, completed: Completed) {
        self.pool.discarded.push(completed.id);
    }

    /// Records why a tool is not called.
    pub fn skip(&mut self, case: Case, why: NotCalled) -> Completed {
        let tool = case.tool.name.clone();
        let run = self.new_run(Scenario { deadline: case.budget.deadline(), case, steps: Vec::new() }, &tool);
        run.recorder.push(Entry::NotCalled(why));
        self.keep(run)
    }

    fn keep(&mut self, run: Run) -> Completed {
        run.recorder.lock().entries.shrink_to_fit();
        let completed =
            Completed { id: self.runs.len(), recorder: run.recorder.clone(), first: run.first.clone() };
        self.runs.push(Arc::new(run));
        completed
    }

    fn new_run(&self, scenario: Scenario, watched_as: &str) -> Run {
        let tool = scenario.case.tool.name.clone();
        let choice = self.probes.for_tool(watched_as);
        let cwd = self.cwd.iter().filter(|_| self.consent.containment.is_sandboxed() || choice.gap.is_none());
        let mut readers = if choice.auto { self.learned.readers_for(&tool) } else { Vec::new() };
        // The tool under audit is not called before its own run.
        readers.retain(|reader| reader != watched_as);
        Run {
            recorder: Recorder::new(scenario.case.clone(), &self.context.console),
            paths: cwd
                .flat_map(|cwd| scenario.arguments().flat_map(|arguments| locate::named_in(&arguments, cwd)))
                .collect(),
            watched_as: watched_as.into(),
            first: None,
            tool,
            readers,
            scenario,
        }
    }

    async fn perform(&mut self, scenario: Scenario, watched_as: &str) -> Completed {
        let mut run = self.new_run(scenario, watched_as);
        let id = self.runs.len();
        // What `setup` saves late could not be told from an earlier tool's.
        let may_share = run.scenario.case.tool.claims("readOnlyHint") && !run.has_setup();
        let sharing = if may_share { Sharing::AfterReaders } else { Sharing::Alone };
        match self.pool.make_ready(&run.paths, sharing, &self.learned.noise_for("")).await {
            Ok(()) => run.first = self.take_steps(&run, &run.scenario.steps, Some(id)).await,
            Err(error) => run.recorder.push(Entry::NotCalled(NotCalled::Failed(format!("{error:#}")))),
        }
        self.learned.learn(&run.tool, &run.recorder.lock(), &run.readers, run.tool != run.watched_as);
        if real_data::was_stopped(&run.recorder) {
            self.stopped.insert(run.tool.clone(), id);
            self.learned.drop_reader(&run.tool);
        }
        if !run.readers.is_empty() && !self.consent.is_unlimited() {
            let by_readers =
                self.reach.changed_at(&[Moment::AfterReaders], &Timeline::of(&run.recorder.lock()));
            if !by_readers.is_empty() {
                run.readers.iter().for_each(|reader| self.learned.drop_reader(reader));
                self.changed_late.extend(by_readers);
            }
        }
        self.keep(run)
    }

    /// In the session that is in use. With `id`, that has served the run.
    pub(super) async fn take_steps(&mut self, run: &Run, steps: &[Step], id: Option<usize>) -> Option<First> {
        let session = self.pool.current()?;
        session.served.extend(id);
        session.deadline = run.scenario.deadline;
        let mut sequence =
            Sequence::new(session, &run.recorder, &run.tool, run.watching(&self.probes, &self.learned, true));
        sequence.stops_at_a_change = self.consent.stops_at_a_change(&run.scenario.case.tool);
        sequence.run(steps).await;
        let first = sequence.first;
        for label in std::mem::take(&mut session.observer.failed) {
            let failed =
                run.readers.iter().filter(|name| self.probes.reader(name, &json!({})).info.label == label);
            failed.for_each(|name| self.learned.drop_reader(name));
            self.learned.dropped.push(label);
        }
        first
    }

    /// The oldest session whose late writes are not yet blamed on a tool.
    pub(super) fn next_ended(&self) -> Option<Ended> {
        let Closed { served, end, was_cut_short } = self.pool.closed.first()?.clone();
        // A run that was interrupted is in no report.
        Some(Ended {
            runs: served.iter().filter_map(|id| self.runs.get(*id).cloned()).collect(),
            end,
            was_cut_short,
        })
    }

    /// Closes the target now. Each recording that a late write could have changed gets a gap.
    pub async fn abort(&mut self) {
        self.pool.close_all(false, &self.learned.noise_for("")).await;
        while let Some(ended) = self.next_ended() {
            ended.give_up();
            self.pool.closed.remove(0);
        }
        for second in self.second_setups.drain(..) {
            second.give_up();
        }
    }
}
