//! The analysis, on small recordings.

mod effects;
mod gaps;
mod late;
mod others;
mod second_setup;

use hookproof_model::{GapKind, Observation};
use hookproof_testing::Recorded;

fn observed(recorded: &Recorded) -> Observation {
    super::analyse(&recorded.recording).map(|facts| facts.observation).unwrap_or_default()
}

/// How many changes of data the first call made, the second, and the rest.
fn data_changes(recorded: &Recorded) -> Vec<usize> {
    let effects = observed(recorded).effects.into_iter();
    effects.map(|effect| effect.changes.iter().filter(|change| !change.bookkeeping).count()).collect()
}

fn gap_kinds(recorded: &Recorded) -> Vec<GapKind> {
    observed(recorded).gaps.iter().map(|gap| gap.kind).collect()
}
