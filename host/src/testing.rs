//! What the unit tests share.

use proptest::test_runner::{Config, RngSeed};

/// Property tests make the same cases on every run.
pub fn seeded() -> Config {
    Config { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
