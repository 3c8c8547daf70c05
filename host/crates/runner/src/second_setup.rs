//! `setup` may have set just what a reader sets, such as the current project. So such a reader is called
//! again in a fresh sandbox, after `setup` has made more of each thing.

use std::sync::Arc;

use hookproof_analysis::{self as analysis, Timeline, usable};
use hookproof_arguments::{Second, second};
use hookproof_model::recording::Entry;
use hookproof_model::{Console, Gap, GapKind, Scenario, Step, Tool, json};

use super::recorder::Recorder;
use super::run::Run;

const MOST_CALLS: usize = 12;

#[derive(Clone)]
pub struct SecondSetup {
    /// The run that is in the report.
    pub of: Arc<Run>,
    pub scenario: Scenario,
}

impl SecondSetup {
    /// `None` unless it is a reader that worked, named something, and changed nothing.
    pub fn after(run: &Arc<Run>, tools: &[Tool]) -> Option<Self> {
        let Scenario { case, steps, deadline } = &run.scenario;
        let first = run.first.as_ref().filter(|first| {
            case.isolated && case.tool.claims("readOnlyHint") && usable::is_usable(&first.call, case.is_guess)
        })?;
        let (mut setup, mut tried) = (Vec::new(), vec![first.as_planned.clone()]);
        for step in steps {
            match step {
                Step::Setup(call) => setup.push(call.as_ref().clone()),
                // An optional name. Its first value is the one from `setup`.
                Step::Variant(at, value) if tried.iter().all(|known| known.pointer(at).is_none()) => {
                    tried.push(json::with(&first.as_planned, at, value))
                }
                _ => {}
            }
        }
        let Second { setup: again, arguments } =
            second(&case.tool, &tried, &setup, tools, run.recorder.secrets())?;
        let mut steps = Vec::from_iter(setup.into_iter().map(Box::new).map(Step::Setup));
        steps.extend(again.into_iter().map(Step::TrySetup));
        steps.extend([
            Step::Baseline,
            Step::FirstUsable(vec![first.as_planned.clone()], None),
            Step::Snapshot,
        ]);
        let others = arguments.into_iter().filter(|other| *other != first.as_planned).take(MOST_CALLS);
        steps.extend(others.flat_map(|other| [Step::Variant(String::new(), other.into()), Step::Snapshot]));
        steps.push(Step::FindNoise);
        let scenario = Scenario { case: case.clone(), steps, deadline: *deadline };
        (!Timeline::of(&run.recorder.lock()).calls_changed_data()).then(|| Self { of: run.clone(), scenario })
    }

    /// `recorder` is that of the scenario, with its late writes.
    pub fn conclude(&self, recorder: &Recorder, console: &dyn Console) {
        let known = analysis::after_second_setup(&self.of.recorder.lock(), &recorder.lock());
        self.of.recorder.amend(known);
        let planned = 2 * self.of.scenario.steps.iter().filter(|step| step.is_setup()).count();
        if let Some(why) = analysis::why_setup_fell_short(&recorder.lock(), planned) {
            console.warn(&format!(
                "{} was tried on one thing only, as the server refused a second ({why}). To see whether it selects \
                 what it reads, give it `args` that name other data",
                self.of.tool
            ));
        }
    }

    pub fn give_up(&self) {
        let cause = "the audit was interrupted before the tool was called after a second `setup`";
        self.of.recorder.amend([Entry::Gap(Gap::new(GapKind::Incomplete, "", cause))]);
    }
}
