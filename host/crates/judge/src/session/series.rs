//! One hook's calls as the suites get them. Hooks share their processes, so each is held
//! only to what grew during its own events.

use hookproof_model::{Call, Decision, HookRun, HookTrace, Measurement, Played, Resources, Secrets, SeenRun};
use serde_json::Value;

/// Past this many, every other one is dropped.
const MOST_KEPT: usize = 2048;
/// So many runs are kept whole, and then only those whose trace has something new.
const FIRST_RUNS: usize = 20;
const MOST_RUNS: usize = 200;

/// A target's processes: at their first sample, before an event, and after it.
#[derive(Clone, Copy)]
pub struct Samples {
    pub first: Resources,
    pub before: Option<Resources>,
    pub after: Resources,
}

#[derive(Default)]
pub struct Series {
    measurements: Vec<Measurement>,
    runs: Vec<SeenRun>,
    /// All that the traces of `runs` hold.
    traced: HookTrace,
    calls: u32,
    /// How often they have been halved.
    halvings: u32,
    /// The sum of the changes during its events, in the order of [`amounts`].
    own: [i64; 5],
    first: Resources,
    pub target: Option<usize>,
    pub is_shared: bool,
}

fn amounts(held: Resources) -> [i64; 5] {
    [held.memory_bytes, held.open_files, held.processes, held.threads, held.write_ahead_log_bytes]
        .map(u64::cast_signed)
}

impl Series {
    pub fn add(&mut self, call: &Call, error: Option<String>, samples: Option<Samples>) {
        self.calls += 1;
        let mut pair = [None; 2];
        if let Some(Samples { first, before, after }) = samples {
            let [old, new] = [before.unwrap_or(after), after].map(amounts);
            self.own = std::array::from_fn(|at| self.own[at] + new[at] - old[at]);
            self.first = first;
            pair = [before, Some(self.share_of(after))];
        }
        if self.calls.trailing_zeros() >= self.halvings {
            self.measurements.push(Measurement::of(self.calls, call, error, pair));
        }
        if self.measurements.len() >= MOST_KEPT {
            self.halvings += 1;
            self.measurements.retain(|call| call.number.trailing_zeros() >= self.halvings);
        }
    }

    pub fn note_run(&mut self, run: &HookRun, input: &Value, overall: Decision, secrets: &Secrets) {
        let is_new = |trace: &HookTrace| {
            trace.lists().into_iter().zip(self.traced.lists()).any(|(its, known)| !its.is_subset(known))
        };
        if self.runs.len() >= FIRST_RUNS && !run.trace.as_ref().is_some_and(is_new) {
            return;
        }
        let mut seen = SeenRun {
            input: input.clone(),
            call: Ok(run.call.clone()),
            trace: run.trace.clone(),
            overall,
            other_rewriters: Vec::new(),
        };
        if self.runs.len() < MOST_RUNS {
            self.traced.merge(&seen.trace.clone().unwrap_or_default());
            seen.mask(secrets);
            self.runs.push(seen);
        } else if let Some(last) = self.runs.last_mut().and_then(|last| last.trace.as_mut()) {
            last.is_incomplete = true;
        }
    }

    /// What ended during another hook's event is gone for this one too.
    fn share_of(&self, held: Resources) -> Resources {
        let [first, now] = [self.first, held].map(amounts);
        let [memory_bytes, open_files, processes, threads, write_ahead_log_bytes] =
            std::array::from_fn(|at| now[at].min(first[at] + self.own[at].max(0)).cast_unsigned());
        Resources { memory_bytes, open_files, processes, threads, write_ahead_log_bytes, ..held }
    }

    /// Whether something has piled up that may yet end by itself.
    pub fn holds_more(&self) -> bool {
        let [memory, files, processes, threads, _] = self.own;
        memory > 1 << 20 || files.max(processes).max(threads) >= 10
    }

    pub fn into_played(self, at_rest: Option<Resources>) -> Played {
        Played {
            at_rest: at_rest.map(|held| self.share_of(held)),
            is_shared: self.is_shared,
            measurements: self.measurements,
            runs: self.runs,
        }
    }
}
