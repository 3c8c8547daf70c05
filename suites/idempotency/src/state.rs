//! The checks on what repeats do to the state.

use hookproof_guest::Finding;
use hookproof_guest::host::state::{self, Change, Effect};
use hookproof_guest::host::trial;

use crate::{REPEAT_CHANGES_STATE, REPEAT_MOVES_TIMESTAMPS, SHOWN, UNPROVEN, stamps};

pub fn judge(effects: &[Effect], appends: bool) -> Vec<Finding> {
    let changes_data = repeats_change_data(effects);
    let growth = acceleration(effects).filter(|_| appends && changes_data);
    if appends && growth.is_none() {
        return Vec::new();
    }
    let finding = |change: &Change| match &growth {
        Some(growth) => REPEAT_CHANGES_STATE.finding(growth),
        None if changes_data => REPEAT_CHANGES_STATE.finding(format!("a repeat {} this", change.verb())),
        None => REPEAT_MOVES_TIMESTAMPS.finding("a repeat moved this timestamp"),
    };
    let worth_showing = |change: &Change| !change.bookkeeping && moves_only_time(change) != changes_data;
    // The earliest repeat that shows the fault is evidence enough.
    let earliest = effects
        .iter()
        .skip(1)
        .map(|effect| effect.clearest(worth_showing))
        .find(|changes| !changes.is_empty());
    earliest.into_iter().flatten().take(SHOWN).map(|change| finding(change).with_change(change)).collect()
}

/// Whether `stateProbe` is `"none"`.
pub fn is_switched_off() -> bool {
    state::gaps().iter().any(|gap| gap.kind == "no-probe")
}

/// Why seeing no harm in the repeats of a tool that may write proves nothing.
pub fn unproven() -> Vec<Finding> {
    let gaps = state::gaps();
    if is_switched_off() {
        Vec::new()
    } else if gaps.is_empty() && trial::is_declared_writer() && !state::wrote() {
        vec![UNPROVEN.finding(
            "it does not claim to be read-only, and no call was seen to write. For a verdict, give it `args` that change something, \
             or name a `stateProbe` that shows what it keeps in memory",
        )]
    } else {
        let described = state::observed().gaps.into_iter().take(SHOWN);
        described
            .map(|(state::Gap::Unobserved(why) | state::Gap::ProbeFailed(why))| UNPROVEN.finding(why))
            .collect()
    }
}

/// The times that the repeats wrote into the state, in place of earlier ones.
pub fn moved_times(effects: &[Effect]) -> Vec<&str> {
    let changes = effects.iter().skip(1).flat_map(|effect| &effect.changes);
    changes.filter(|change| moves_only_time(change)).filter_map(|change| change.after.as_deref()).collect()
}

pub fn repeats_change_data(effects: &[Effect]) -> bool {
    let mut changes = effects.iter().skip(1).flat_map(|effect| &effect.changes);
    changes.any(|change| !change.bookkeeping && !moves_only_time(change))
}

fn moves_only_time(change: &Change) -> bool {
    match (&change.before, &change.after) {
        (Some(before), Some(after)) => {
            stamps::without_timestamps(before) == stamps::without_timestamps(after)
        }
        _ => false,
    }
}

/// Describes the growth if each call adds more than the one before.
fn acceleration(effects: &[Effect]) -> Option<String> {
    let [first, second, rest] = effects else { return None };
    let later = rest.added_bytes / i64::from(rest.calls.max(1));
    let (first, second) = (first.added_bytes, second.added_bytes);
    // The margins let ids and times gain a digit. The second test covers a first call that
    // also pays for a header or a table.
    let steadily = 0 < first && first < second && later > second + second / 10 + 1;
    let steeply = second > 0 && later > 2 * second + 16;
    (steadily || steeply).then(|| {
        format!(
            "each call adds more than the one before: {first} bytes, then {second}, then {later} on average"
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn accelerates(first: i64, second: i64, last_four: i64) -> bool {
        let effect =
            |calls, added_bytes| Effect { calls, changes: Vec::new(), added_bytes, added_entries: 0 };
        acceleration(&[effect(1, first), effect(1, second), effect(4, last_four)]).is_some()
    }

    #[test]
    fn steady_appends_do_not_accelerate() {
        assert!(!accelerates(40, 40, 160));
        assert!(!accelerates(40, 41, 170));
        assert!(!accelerates(900, 40, 160));
    }

    #[test]
    fn growing_appends_do() {
        assert!(accelerates(10, 20, 180));
        assert!(accelerates(900, 100, 3000));
    }
}
