//! One hook's calls as a series for the growth suite. Hooks share their processes, so each is held
//! only to what grew during its own events.

use crate::model::{Call, Measurement, Played, Resources};

/// Past this many, every other one is dropped.
const MOST_KEPT: usize = 2048;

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
        }
    }
}
