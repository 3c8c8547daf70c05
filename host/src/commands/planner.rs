//! Finds a way to call each tool of one target: with the hook's arguments, the user's, or made-up ones
//! after the calls that create what it needs.

use std::time::{Duration, Instant};

use hookproof_analysis::{self as analysis, Timeline, usable, witnesses};
use hookproof_arguments::{self as arguments, Chain, Created, Creators, Hints, MadeUp};
use hookproof_claude::wire;
use hookproof_model::recording::{Blame, Entry, NotCalled};
use hookproof_model::setup::{self, SetupCall};
use hookproof_model::{Case, Context, Facts, Gap, HookInput, Location, Recording, Scenario, Step, Tool};
use hookproof_runner::consent::Consent;
use hookproof_runner::{Completed, First, Runner};
use serde_json::Value;

use super::scenario::Plan;

/// After this many tools in a row could not reach a service, the user is told. If each took this
/// long, the rest are not called.
const CUT_OFF: usize = 3;
const SLOW: Duration = Duration::from_secs(2);

/// What the user or the hook says of one tool.
pub struct Given<'a> {
    pub arguments: Option<Value>,
    pub setup: &'a [SetupCall],
    pub input: Option<HookInput>,
    pub tries: Option<u32>,
}

pub struct Planner {
    consent: Consent,
    context: Context,
    hints: Hints,
    /// None unless the target is isolated.
    creators: Creators,
    /// The tools that there is consent to call.
    callable: Vec<Tool>,
    /// The last tools, if they failed for want of a service, with the time that each took.
    cut_off: Vec<(Gap, Duration)>,
}

impl Planner {
    pub fn new(location: Location, tools: &[Tool], consent: &Consent, context: &Context) -> Self {
        Self {
            consent: consent.clone(),
            context: context.clone(),
            hints: Hints::around(location, consent.containment),
            creators: Creators::among(if consent.is_isolated() { tools } else { &[] }),
            callable: tools
                .iter()
                .filter(|tool| consent.refusal(tool).is_none())
                .take(1000)
                .cloned()
                .collect(),
            cut_off: Vec::new(),
        }
    }

    /// Whether other tools may need this one called first.
    pub fn is_a_creator(&self, tool: &Tool) -> bool {
        self.creators.includes(&tool.name)
    }

    pub async fn run(&mut self, runner: &mut Runner, mut case: Case, given: Given<'_>) -> Completed {
        if let Some(why) = self.consent.refusal(&case.tool) {
            return runner.skip(case, NotCalled::NoConsent(why));
        } else if let Some(why) = wire::why_unlisted(case.tool.input_schema()) {
            return runner.skip(case, NotCalled::Unlisted(why));
        } else if case.tool.listing["execution"]["taskSupport"] == "required" {
            return runner.skip(case, NotCalled::NeedsTasks);
        } else if self.cut_off.len() >= CUT_OFF && self.cut_off.iter().all(|(_, took)| *took >= SLOW) {
            return runner.skip(case, NotCalled::Unreachable(self.cut_off[0].0.clone()));
        }
        let tool = case.tool.clone();
        let started = Instant::now();
        let is_made_up = given.arguments.is_none();
        let chains = if is_made_up && given.setup.is_empty() {
            self.creators.for_tool(&tool)
        } else {
            vec![Vec::new()]
        };
        let mut last = None;
        let mut missing = None;
        for creators in chains {
            let mut plan = match self.plan(runner, &tool, &creators, &given).await {
                Some(Ok(plan)) => plan,
                Some(Err(why)) => return runner.skip(case, why),
                None => continue,
            };
            plan.setup.extend_from_slice(given.setup);
            case.is_guess = (is_made_up && tool.needs_arguments())
                || plan.arguments.candidates.iter().any(arguments::holds_a_stand_in);
            if let Some(failed) = last.take() {
                runner.discard(failed);
            }
            let scenario = plan.audit(case.clone(), given.input.as_ref(), given.tries, &self.context.limits);
            let completed = runner.run(scenario.clone()).await;
            let completed = self.with_witnesses(runner, scenario, completed).await;
            let worked =
                completed.first.clone().filter(|first| usable::is_usable(&first.call, case.is_guess));
            let is_hopeless = {
                let recording = completed.recorder.lock();
                // What a writer answers in its own sandbox is about data that the next tool will not find.
                if let Some(first) = worked.as_ref()
                    && is_made_up
                    && !analysis::setup_changed_data(&recording)
                {
                    self.hints.note_arguments(&first.arguments);
                    if !Timeline::of(&recording).calls_changed_data() {
                        self.hints.harvest(&tool.name, &setup::data_of(&first.call));
                    }
                }
                missing = missing_service(&recording);
                missing.is_some() || recording.calls().any(|call| !call.was_answered())
            };
            let is_last = worked.is_some() || is_hopeless;
            self.note_creator(&tool, plan, worked);
            last = Some(completed);
            if is_last {
                break;
            }
        }
        let completed = last.unwrap_or_else(|| runner.skip(case, NotCalled::NotNeeded));
        self.note_cut_off(&completed, missing, started.elapsed());
        completed
    }

    /// Runs the scenario again under the eyes of the server's own readers, if it may have written where nothing else can read.
    async fn with_witnesses(
        &self,
        runner: &mut Runner,
        mut scenario: Scenario,
        earlier: Completed,
    ) -> Completed {
        let tool = &scenario.case.tool;
        let may_keep_it_in_memory = runner.is_sandboxed() && !tool.is_named_as_a_reader();
        let is_unseen = |Facts { replied, observation, .. }| {
            let left_no_trace = !observation.wrote && observation.gaps.is_empty();
            replied
                && (observation.gaps.iter().any(witnesses::could_close)
                    || (may_keep_it_in_memory && left_no_trace))
        };
        let may_write = !tool.is_handler && !tool.claims("readOnlyHint") && runner.watches_all(&tool.name);
        let first = earlier
            .first
            .as_ref()
            .filter(|_| may_write && analysis::analyse(&earlier.recorder.lock()).is_some_and(is_unseen));
        let Some(first) = first else { return earlier };
        let found = arguments::witnesses(tool, &first.arguments, &self.callable, &self.hints).await;
        let baseline =
            scenario.steps.iter().position(|step| *step == Step::Baseline).filter(|_| !found.is_empty());
        let Some(baseline) = baseline else { return earlier };

        scenario.steps.splice(baseline..baseline, found.into_iter().map(Box::new).map(Step::Witness));
        runner.start_over().await;
        let again = runner.run(scenario).await;
        if again.first.is_none() {
            return earlier;
        }
        let requests = earlier.recorder.lock().calls().map(|call| call.requests).sum();
        again.recorder.amend([Entry::Blame(Blame { requests, ..Blame::default() })]);
        again
    }

    /// `None` if one of the creators does not work.
    async fn plan(
        &mut self,
        runner: &mut Runner,
        tool: &Tool,
        creators: &[Tool],
        given: &Given<'_>,
    ) -> Option<Result<Plan, NotCalled>> {
        let Some(arguments) = given.arguments.clone() else {
            return self.made_up(runner, tool, creators).await;
        };
        let mut arguments = MadeUp { candidates: vec![arguments], ..MadeUp::default() };
        if self.consent.is_isolated() && tool.claims("readOnlyHint") && given.input.is_none() {
            let made_up = Plan::made_up(tool, &Chain::default(), &self.hints, &self.consent).await;
            arguments.variants = made_up.map(|plan| plan.arguments.variants).unwrap_or_default();
        }
        Some(Ok(Plan { setup: Vec::new(), arguments }))
    }

    async fn made_up(
        &mut self,
        runner: &mut Runner,
        tool: &Tool,
        creators: &[Tool],
    ) -> Option<Result<Plan, NotCalled>> {
        for creator in creators {
            Box::pin(self.try_creator(runner, creator)).await;
        }
        let chain = self
            .creators
            .chain(creators)
            .filter(|chain| chain.calls.iter().all(|call| call.tool != tool.name))?;
        Some(Plan::made_up(tool, &chain, &self.hints, &self.consent).await)
    }

    /// Learns how to call a creator, unless its own audit has shown that.
    async fn try_creator(&mut self, runner: &mut Runner, tool: &Tool) {
        if self.creators.created.contains_key(&tool.name) {
            return;
        }
        self.creators.created.insert(tool.name.clone(), None);
        for creators in self.creators.for_tool(tool) {
            let Some(Ok(plan)) = self.made_up(runner, tool, &creators).await else { continue };
            let case = Case { is_guess: true, isolated: true, ..Case::new(tool.clone()) };
            let worked = runner
                .try_out(plan.one_call(case))
                .await
                .filter(|first| usable::is_usable(&first.call, true));
            if worked.is_some() {
                return self.note_creator(tool, plan, worked);
            }
        }
    }

    fn note_creator(&mut self, tool: &Tool, Plan { mut setup, .. }: Plan, worked: Option<First>) {
        if self.is_a_creator(tool) {
            let created = worked.map(|first| {
                setup.push(SetupCall {
                    tool: tool.name.clone(),
                    args: first.as_planned.as_object().cloned().unwrap_or_default(),
                });
                Created { calls: setup, reply: setup::data_of(&first.call) }
            });
            let known = self.creators.created.entry(tool.name.clone()).or_default();
            *known = created.or(known.take());
        }
    }

    fn note_cut_off(&mut self, completed: &Completed, missing: Option<Gap>, took: Duration) {
        match missing {
            Some(gap) => self.cut_off.push((gap, took)),
            None if completed.first.as_ref().is_some_and(|first| usable::is_usable(&first.call, false)) => {
                self.cut_off.clear()
            }
            None => {}
        }
        if let Some((gap, _)) = self.cut_off.get(CUT_OFF - 1) {
            self.context.console.warn(&format!("the tools cannot reach their service: {gap}"));
        }
    }
}

/// Why an isolated tool gave only errors, if it could not reach a service.
fn missing_service(recording: &Recording) -> Option<Gap> {
    let facts =
        recording.case.isolated.then(|| analysis::analyse(recording))?.filter(|facts| !facts.replied)?;
    facts.observation.gaps.into_iter().find(Gap::lacks_a_service)
}
