//! Collects the tools' reports. Going back and forth between calling and judging keeps both cold,
//! which costs a quick server's audit a fifth of its time. So quick trials wait to be judged together.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use super::{Attempt, Auditor, Case, Kit};
use crate::component::Reach;
use crate::model::Tool;
use crate::model::report::ToolReport;

/// Bounds the memory of the trials that wait.
const LONGEST_BATCH: Duration = Duration::from_millis(100);

/// Tools go by their place in the server's list. An interrupt loses no finished trial.
#[derive(Default)]
pub struct Ledger {
    reports: BTreeMap<usize, ToolReport>,
    waiting: VecDeque<(usize, Tool, Attempt)>,
    batch_start: Option<Instant>,
}

impl Ledger {
    pub fn record(&mut self, place: usize, report: ToolReport) {
        self.reports.insert(place, report);
    }

    pub async fn audit(&mut self, auditor: &mut Auditor<'_>, place: usize, case: Case<'_>) {
        if !auditor.kit.panel.judges_from_evidence_alone() {
            return self.record(place, auditor.audit(case).await);
        }
        let start = *self.batch_start.get_or_insert_with(Instant::now);
        self.waiting.push_back((place, case.tool.clone(), auditor.try_out(case).await));
        if start.elapsed() >= LONGEST_BATCH {
            self.catch_up(auditor.kit).await;
        }
    }

    async fn catch_up(&mut self, kit: &Kit) {
        // A trial leaves the queue only once it is judged, since this may be cut short.
        while let Some((place, tool, outcome)) = self.waiting.front() {
            self.reports.insert(*place, kit.judge(tool, outcome, &Reach::default).await);
            self.waiting.pop_front();
        }
        self.batch_start = None;
    }

    /// With no `kit`, no trial has run.
    pub async fn into_reports(mut self, kit: Option<&Kit>) -> Vec<ToolReport> {
        if let Some(kit) = kit {
            self.catch_up(kit).await;
        }
        self.reports.into_values().collect()
    }
}
