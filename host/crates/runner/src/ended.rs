//! A session that is closed, and whose late writes are not yet blamed on a tool.

use std::sync::Arc;

use hookproof_analysis::background::{Background, Stores};
use hookproof_analysis::blame::Findings;
use hookproof_analysis::late::{Doubts, Footprint};
use hookproof_analysis::{Reach, Timeline};
use hookproof_model::recording::{Entry, Moment};
use hookproof_model::{Gap, GapKind};

use super::recorder::Recorder;
use super::run::Run;

#[derive(Clone)]
pub struct Ended {
    pub runs: Vec<Arc<Run>>,
    pub end: Recorder,
    /// Whether it was closed while something was pending, with no wait.
    pub was_cut_short: bool,
}

impl Ended {
    pub fn findings(&self, background: &Background) -> Findings {
        let tools: Vec<_> =
            self.runs.iter().map(|run| Footprint::of(&run.recorder.lock(), background)).collect();
        let end = Footprint::of(&self.end.lock(), background);
        let has_no_probes = |run: &Arc<Run>| !run.scenario.case.isolated || run.readers.is_empty();
        Findings {
            doubts: Doubts::of(&tools, &end),
            excused: vec![Stores::new(); tools.len()],
            is_closed: self.runs.iter().all(has_no_probes),
            tools,
            end,
            ..Findings::default()
        }
    }

    /// Those of the `late` stores that hold real data.
    pub fn real_late_changes(&self, reach: &Reach, late: &Stores) -> Stores {
        let moments = [Moment::AfterCall, Moment::Idle, Moment::Late, Moment::Exit];
        let recorders = self.runs.iter().map(|run| &run.recorder).chain([&self.end]);
        let changed =
            recorders.flat_map(|recorder| reach.changed_at(&moments, &Timeline::of(&recorder.lock())));
        changed.filter(|store| late.contains(store)).collect()
    }

    pub fn give_up(&self) {
        let Findings { tools, doubts, .. } = self.findings(&Background::default());
        let gap =
            Gap::new(GapKind::Incomplete, "", "the audit was interrupted before the late writes were known");
        for (index, run) in self.runs.iter().enumerate() {
            let is_open =
                doubts.suspects.contains(&index) || (self.was_cut_short && tools[index].left_pending);
            run.recorder.amend(is_open.then(|| Entry::Gap(gap.clone())));
        }
    }
}
