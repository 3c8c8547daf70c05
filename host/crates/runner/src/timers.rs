//! Tells the timers that calls set from those that a server has anyway.

use std::time::{Duration, Instant};

/// How much sooner than expected a timer may be due, and still be the same one.
const LEEWAY: Duration = Duration::from_secs(1);

/// How long each timer of a server had left at one moment.
#[derive(Clone)]
pub struct Timers {
    pub left: Vec<Duration>,
    pub seen: Instant,
}

impl Timers {
    pub fn now(left: Vec<Duration>) -> Self {
        Self { left, seen: Instant::now() }
    }

    /// Those that no earlier one accounts for. One that repeats is due later than it was, and never sooner.
    pub fn set_since(&self, earlier: &Self) -> Vec<Duration> {
        let passed = self.seen.saturating_duration_since(earlier.seen) + LEEWAY;
        let (mut known, mut left) = (earlier.left.clone(), self.left.clone());
        known.sort();
        left.sort();
        left.retain(|left| {
            let same = known.iter().rposition(|known| *known <= left.saturating_add(passed));
            same.map(|at| known.remove(at)).is_none()
        });
        left
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(before: &[u64], after: &[u64]) -> Vec<u64> {
        let seen = Instant::now();
        let [before, after] = [before, after]
            .map(|seconds| Timers { left: seconds.iter().copied().map(Duration::from_secs).collect(), seen });
        after.set_since(&before).iter().map(Duration::as_secs).collect()
    }

    #[test]
    fn a_further_timer_is_new() {
        assert_eq!(set(&[], &[10]), [10]);
        assert_eq!(set(&[0, 60], &[0, 10, 60]), [10]);
    }

    #[test]
    fn an_event_loop_that_wakes_sooner_than_it_meant_to_has_a_new_timer() {
        assert_eq!(set(&[300], &[10]), [10]);
    }

    #[test]
    fn a_timer_that_repeats_is_not_new() {
        assert!(set(&[2, 30], &[60, 30]).is_empty());
    }
}
