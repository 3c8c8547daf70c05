//! `setup` may have set just what a reader sets, such as the current project. So such a reader is called
//! once more in a fresh sandbox, after `setup` has made a second of each thing.

use std::sync::Arc;

use super::recorder::Recorder;
use super::run::Run;
use crate::analysis::{self, Timeline, usable};
use crate::arguments::names;
use crate::model::recording::Entry;
use crate::model::{Gap, GapKind, Scenario, Step};

#[derive(Clone)]
pub struct SecondSetup {
    /// The run that is in the report.
    pub of: Arc<Run>,
    pub scenario: Scenario,
}

impl SecondSetup {
    /// `None` unless it is a reader that worked, named something, and changed nothing.
    pub fn after(run: &Arc<Run>) -> Option<Self> {
        let Scenario { case, steps, deadline } = &run.scenario;
        let first = run.first.as_ref().filter(|first| {
            case.isolated && case.tool.claims("readOnlyHint") && usable::is_usable(&first.call, case.is_guess)
        })?;
        let call_of = |step: &Step| if let Step::Setup(call) = step { Some(call.clone()) } else { None };
        let setup = Vec::from_iter(steps.iter().filter_map(call_of));
        let second = names::second_setup(&setup, &first.as_planned);
        if second.is_empty() || Timeline::of(&run.recorder.lock()).calls_changed_data() {
            return None;
        }
        let call = Step::FirstUsable(vec![first.as_planned.clone()], None);
        let rest = [Step::Baseline, call, Step::Snapshot, Step::FindNoise];
        let steps = setup.into_iter().chain(second).map(Step::Setup).chain(rest).collect();
        Some(Self { of: run.clone(), scenario: Scenario { case: case.clone(), steps, deadline: *deadline } })
    }

    /// `recorder` is that of the scenario, with its late writes.
    pub fn conclude(&self, recorder: &Recorder) {
        let known = analysis::after_second_setup(&self.of.recorder.lock(), &recorder.lock());
        self.of.recorder.amend(known);
    }

    pub fn give_up(&self) {
        let cause = "the audit was interrupted before the tool was called after a second `setup`";
        self.of.recorder.amend([Entry::Gap(Gap::new(GapKind::Incomplete, "", cause))]);
    }
}
