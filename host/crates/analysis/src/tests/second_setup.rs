//! What a reader's call after a second `setup` adds to its verdict.

use std::time::Duration;

use hookproof_model::recording::{Moment, Purpose};
use hookproof_model::{Call, GapKind, Outcome};
use hookproof_testing::{Recorded, appended, counted, reply};

use super::{data_changes, gap_kinds};
use crate::after_second_setup;

/// `setup` selects one project and then another, and the reader's call changes `path`.
fn second(of_setup: Call, path: &str) -> Recorded {
    Recorded::reader()
        .call_for(Purpose::Setup, of_setup)
        .snapshot(Moment::Start, vec![counted("/p/projects", 1)])
        .call_for(Purpose::Measured, reply("ok"))
        .snapshot(Moment::AfterCall, vec![appended(path, 1)])
}

fn amended(own: Recorded, second: &Recorded) -> Recorded {
    after_second_setup(&own.recording, &second.recording).into_iter().fold(own, Recorded::with)
}

#[test]
fn its_write_counts_as_the_first_calls() {
    let changes = |path| data_changes(&amended(Recorded::reader().quiet(), &second(reply("ok"), path)));
    assert_eq!([changes("/p/current"), changes("/p/a.log")], [[1, 0, 0], [0, 0, 0]]);
}

#[test]
fn a_write_that_is_known_is_not_shown_twice() {
    let own = Recorded::reader().writing(|nth| vec![appended("/p/current", nth)]);
    assert_eq!(data_changes(&amended(own, &second(reply("ok"), "/p/current")))[0], 1);
}

#[test]
fn a_setup_call_that_got_no_answer_is_a_gap_and_no_write() {
    let cancelled = Call::new(Outcome::TimedOut, Duration::from_secs(1));
    let own = amended(Recorded::reader().quiet(), &second(cancelled, "/p/current"));
    assert_eq!((data_changes(&own), gap_kinds(&own)), (vec![0, 0, 0], vec![GapKind::Unanswered]));
}
