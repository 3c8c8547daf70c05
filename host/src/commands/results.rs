//! Collects the tools' recordings and reports. Going back and forth between calling and judging keeps
//! both cold, which costs a quick server's audit a fifth of its time. So quick tools are judged together.

use std::sync::Arc;
use std::time::{Duration, Instant};

use hookproof_judge::{ExperimentsFor, Suites};
use hookproof_model::report::ToolReport;
use hookproof_model::{Experiments, Secrets};
use hookproof_runner::{Recorder, Replay};
use serde_json::Value;

const LONGEST_BATCH: Duration = Duration::from_millis(100);

/// One tool, or one hook's tool.
pub struct Audited {
    /// Its index in the server's list, or that of its hook.
    pub place: usize,
    /// With `--event`, the start of the settings that would hook it up.
    pub snippet: Option<Value>,
    pub recorder: Recorder,
    /// With the number of entries that the recording had then.
    pub report: Option<(ToolReport, usize)>,
}

/// An interrupt loses no tool whose calls were made.
#[derive(Default)]
pub struct Results {
    pub tools: Vec<Audited>,
    /// When the oldest tool that waits to be judged was added, and its index.
    batch: Option<(Instant, usize)>,
}

impl Audited {
    pub async fn judge(&mut self, suites: &Suites, experiments: ExperimentsFor<'_>, secrets: &Secrets) {
        let report = suites
            .judge(&self.recorder, experiments, self.report.as_ref().map(|(report, _)| report), secrets)
            .await;
        self.report = Some((report, self.recorder.lock().entries.len()));
    }
}

impl Results {
    pub async fn add(&mut self, tool: Audited, suites: &Suites, secrets: &Secrets) {
        let (start, first) = *self.batch.get_or_insert((Instant::now(), self.tools.len()));
        self.tools.push(tool);
        if start.elapsed() >= LONGEST_BATCH {
            self.judge_from(first, suites, secrets).await;
        }
    }

    /// Judges each recording that is new, or was amended since.
    pub async fn judge_from(&mut self, first: usize, suites: &Suites, secrets: &Secrets) {
        for tool in &mut self.tools[first..] {
            let (recorder, length) = (tool.recorder.clone(), tool.recorder.lock().entries.len());
            if tool.report.as_ref().is_none_or(|(_, judged)| *judged != length) {
                tool.judge(
                    suites,
                    &|suite| Arc::new(Replay::new(&recorder, suite)) as Arc<dyn Experiments>,
                    secrets,
                )
                .await;
            }
        }
        self.batch = None;
    }
}
