//! What the suites make of changes and gaps.

use hookproof_model::recording::{Delta, Entry};
use hookproof_model::{Gap, GapKind};
use hookproof_testing::{Recorded, appended, connected, file, once, reply, seeded};
use proptest::prelude::*;
use serde_json::json;

use super::{verdict, verdicts};

fn appending(nth: usize) -> Vec<Delta> {
    vec![appended("/p/notes.txt", nth)]
}

fn upserting() -> impl Fn(usize) -> Vec<Delta> {
    once(appending(1))
}

fn note(second: usize) -> String {
    json!({ "text": "milk", "updated": format!("2024-05-06T07:08:0{second}Z") }).to_string()
}

fn touching(nth: usize) -> Vec<Delta> {
    vec![file("/p/note.json", Some(&note(nth - 1)), Some(&note(nth)))]
}

fn with_gap(recorded: Recorded, kind: GapKind) -> Recorded {
    recorded.with(Entry::Gap(Gap::new(kind, "/p", "it was not seen")))
}

fn a_log(mut recorded: Recorded) -> Recorded {
    recorded.recording.case.expectations.appends = true;
    recorded
}

verdicts! { "idempotency":
    a_repeat_that_writes_again: Recorded::writer().writing(appending) => "FAIL IDEMP-004";
    an_upsert: Recorded::writer().writing(upserting()) => "PASS";
    an_upsert_that_says_it_exists: Recorded::writer().calls(|nth| reply(nth == 1), upserting()) => "WARN IDEMP-005";
    a_first_reply_of_its_own_needs_the_state_as_its_witness:
        with_gap(Recorded::writer(), GapKind::NoProbe).replying(|nth| reply(nth == 1)) => "FAIL IDEMP-001";
    a_repeat_that_moves_a_timestamp: Recorded::writer().writing(touching) => "WARN IDEMP-006";
    a_reply_that_echoes_that_timestamp:
        Recorded::writer().calls(|nth| reply(note(nth)), touching) => "WARN IDEMP-006 IDEMP-002";
    a_log_that_grows_steadily: a_log(Recorded::writer()).writing(appending) => "PASS";
    a_log_that_grows_faster:
        a_log(Recorded::writer()).writing(|nth| vec![file(&format!("/p/{nth}"), None, Some(&"x".repeat(50 * nth)))]) => "FAIL IDEMP-004";
    a_declared_writer_that_was_not_seen_to_write: Recorded::writer().quiet() => "INDETERMINATE IDEMP-007";
    a_writing_verb_declares_a_writer: Recorded::of(json!({ "name": "add_note" })).quiet() => "INDETERMINATE IDEMP-007";
    a_quiet_tool_that_claims_nothing: Recorded::of(json!({ "name": "ping" })).quiet() => "PASS";
    a_writer_with_a_connection:
        Recorded::writer().tracing(connected("127.0.0.1:5432")).writing(upserting()) => "INDETERMINATE IDEMP-007";
    a_proven_write_outranks_a_gap:
        with_gap(Recorded::writer(), GapKind::TooLarge).writing(appending) => "FAIL IDEMP-004";
    with_no_probe_the_replies_decide: with_gap(Recorded::writer(), GapKind::NoProbe).quiet() => "PASS";
    a_readers_gap_is_left_to_side_effects: with_gap(Recorded::reader(), GapKind::TooLarge).quiet() => "PASS";
}

verdicts! { "side-effects":
    a_reader_that_changes_nothing: Recorded::reader().quiet() => "PASS";
    a_writer_may_write: Recorded::writer().writing(appending) => "PASS";
    a_reader_that_writes: Recorded::reader().writing(appending) => "FAIL SIDE-001";
    a_reader_that_writes_once: Recorded::reader().writing(upserting()) => "FAIL SIDE-001";
    a_write_outranks_a_gap: with_gap(Recorded::reader(), GapKind::TooLarge).writing(appending) => "FAIL SIDE-001";
    a_reader_with_a_connection: Recorded::reader().tracing(connected("a:1")).quiet() => "INDETERMINATE SIDE-002";
    a_probe_that_fails: with_gap(Recorded::reader(), GapKind::ProbeFailed).quiet() => "INDETERMINATE SIDE-003";
    a_reader_that_logs: Recorded::reader().writing(|nth| vec![appended("/p/access.log", nth)]) => "WARN SIDE-004";
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_gap_rules_out_a_pass(
        kind in prop::sample::select(vec![
            GapKind::NotWanted, GapKind::Remote, GapKind::Connection, GapKind::RefusedConnection, GapKind::RefusedWrite,
            GapKind::Unreadable, GapKind::TooLarge, GapKind::Opaque, GapKind::Unwatched, GapKind::Untraced,
            GapKind::Unattributed, GapKind::Incomplete, GapKind::ProbeFailed, GapKind::OnlyNoise,
        ]),
        writes: [bool; 6],
        is_reader: bool,
    ) {
        let (suite, tool) = if is_reader { ("side-effects", Recorded::reader()) } else { ("idempotency", Recorded::writer()) };
        let recorded = with_gap(tool, kind).writing(|nth| if writes[nth - 1] { appending(nth) } else { Vec::new() });
        let verdict = verdict(suite, recorded);
        prop_assert!(verdict.starts_with("FAIL") || verdict.starts_with("INDETERMINATE"), "{verdict}");
    }
}
