//! What the unit tests share.

use proptest::test_runner::{Config, RngSeed};

use crate::model::{Console, Secrets};

/// Property tests make the same cases on every run.
pub fn seeded() -> Config {
    Config { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Shows nothing, and says no to every question.
#[derive(Default)]
pub struct Silent(Secrets);

impl Console for Silent {
    fn warn(&self, _: &str) {}

    fn log(&self, _: &str, _: &str) {}

    fn announce(&self, _: &str) {}

    fn progress(&self, _: usize, _: usize, _: &str) {}

    fn confirm(&self, _: &str) -> bool {
        false
    }

    fn secrets(&self) -> &Secrets {
        &self.0
    }
}
