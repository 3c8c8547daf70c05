//! What counts as a call's doing, and what as noise or bookkeeping.

use hookproof_model::recording::{
    Blame, Content, Delta, Entry, Moment, Part, Purpose, SnapshotSet, TraceEvent,
};
use hookproof_model::{Experiment, GapKind, Input, Recording, Refusal, SourceKind};
use hookproof_testing::{Recorded, appended, connected, counted, delta, file, once, reply, seeded};
use proptest::prelude::*;
use serde_json::json;

use super::{data_changes, gap_kinds, observed};
use crate::{Timeline, analyse, experiment};

#[test]
fn a_tool_that_was_not_called_has_no_facts() {
    assert!(analyse(&Recorded::reader().recording).is_none());
}

#[test]
fn the_first_call_the_second_and_the_rest_are_told_apart() {
    let effects = observed(&Recorded::writer().writing(|nth| vec![appended("/p/a.txt", nth)])).effects;
    assert_eq!(
        Vec::from_iter(effects.iter().map(|effect| (effect.calls, effect.added_bytes))),
        [(1, 5), (1, 5), (4, 20)]
    );
}

#[test]
fn what_the_server_does_at_its_start_is_no_effect() {
    let recorded = Recorded::reader().snapshot(Moment::Start, vec![appended("/p/a.txt", 1)]).quiet();
    assert_eq!((data_changes(&recorded), observed(&recorded).wrote), (vec![0, 0, 0], false));
}

/// Six calls, of which the first `saving` write a file and leave its content as it was.
fn saving_equal_content(saving: usize) -> Recorded {
    (0..6).fold(Recorded::writer(), |recorded, nth| {
        let mut recorded = recorded.call_for(Purpose::Measured, reply("ok"));
        if nth < saving {
            recorded = recorded.tracing(TraceEvent::Wrote { path: "/p/a".into(), bookkeeping: false });
        }
        recorded.snapshot(Moment::AfterCall, Vec::new())
    })
}

#[test]
fn writing_equal_content_is_a_write_and_no_change() {
    let recorded = saving_equal_content(6);
    assert_eq!((data_changes(&recorded), observed(&recorded).wrote), (vec![0, 0, 0], true));
}

#[test]
fn saving_only_on_the_first_call_does_not_show_where_a_writer_keeps_its_data() {
    assert!(!observed(&saving_equal_content(1)).wrote);
}

#[test]
fn the_varied_call_is_no_repeat() {
    let varied = Recorded::writer().quiet().call_for(Purpose::Varied, reply("ok"));
    assert_eq!(data_changes(&varied.snapshot(Moment::AfterCall, vec![appended("/p/a.txt", 1)])), [0, 0, 0]);
}

#[test]
fn what_a_variant_changes_is_no_repeat_and_names_its_arguments() {
    let input = Input::tool("it", &json!({ "mode": "repair" }));
    let tried =
        Recorded::reader().quiet().with(Entry::Call { purpose: Purpose::Variant, input, call: reply("ok") });
    let recorded = tried.snapshot(Moment::AfterCall, vec![appended("/p/a.txt", 1)]);
    assert_eq!(data_changes(&recorded), [1, 0, 0]);
    assert_eq!(observed(&recorded).effects[0].changes[0].source, r#"with {"mode":"repair"}: files"#);
}

fn ticking(recorded: Recorded, key: &str, intervals: usize) -> Recorded {
    (7..7 + intervals)
        .fold(recorded, |recorded, nth| recorded.snapshot(Moment::Idle, vec![counted(key, nth)]))
}

#[test]
fn a_field_that_moves_in_two_idle_intervals_is_noise() {
    let counting = || Recorded::reader().writing(|nth| vec![counted("requests", nth)]);
    assert_eq!(data_changes(&ticking(counting(), "requests", 2)), [0, 0, 0]);
    assert_eq!(data_changes(&ticking(counting(), "requests", 1)), [2, 1, 4]);
}

#[test]
fn noise_hides_no_other_field() {
    let recorded = Recorded::reader().writing(|nth| vec![counted("requests", nth), counted("notes", nth)]);
    assert_eq!(data_changes(&ticking(recorded, "requests", 2)), [1, 1, 4]);
}

#[test]
fn a_file_that_moves_while_a_timer_runs_is_not_yet_noise() {
    let recorded = Recorded::reader().pending(true).writing(|nth| vec![counted("/p/n", nth)]);
    assert_eq!(data_changes(&ticking(recorded, "/p/n", 2)), [3, 1, 4]);
}

#[test]
fn new_entries_are_noise_by_their_pattern() {
    let tick = |nth: usize| vec![delta(&format!("ticks[{nth}]"), None, Some("1"))];
    let recorded =
        Recorded::reader().writing(tick).snapshot(Moment::Idle, tick(7)).snapshot(Moment::Idle, tick(8));
    assert_eq!(data_changes(&recorded), [0, 0, 0]);
}

#[test]
fn rows_and_lines_that_come_by_themselves_hide_no_others() {
    let row = |nth: usize, kind: &str| {
        delta(&format!("events[{nth}]"), None, Some(&json!({ "kind": kind, "at": nth }).to_string()))
    };
    let lines = |_, kind: &str| delta("events", Some("start\n"), Some(&format!("start\ntick 1\n{kind} 2\n")));
    for added in [row, lines] {
        let idle = |recorded: Recorded, nth| recorded.snapshot(Moment::Idle, vec![added(nth, "tick")]);
        let adding = |kind| {
            data_changes(
                &[7, 8]
                    .into_iter()
                    .fold(Recorded::reader().pending(true).writing(|nth| vec![added(nth, kind)]), idle),
            )
        };
        assert_eq!([adding("tick"), adding("note")], [[0, 0, 0], [1, 1, 4]]);
    }
}

#[test]
fn a_table_that_any_request_adds_to_is_bookkeeping() {
    let row = |nth: usize, method| vec![delta(&format!("requests[{nth}]"), None, Some(method))];
    let idle = |recorded: Recorded, nth| recorded.snapshot(Moment::Idle, row(nth, "list"));
    let recorded = [7, 8].into_iter().fold(Recorded::reader().writing(|nth| row(nth, "call")), idle);
    assert_eq!((data_changes(&recorded), observed(&recorded).effects[0].changes.len()), (vec![0, 0, 0], 1));
}

#[test]
fn a_file_in_which_only_noise_moved_was_not_written() {
    let noise = Entry::Noise(vec![("files".into(), "/p/n".into())]);
    assert!(!observed(&Recorded::writer().with(noise).writing(|nth| vec![counted("/p/n", nth)])).wrote);
}

#[test]
fn only_a_change_that_nothing_explains_is_worth_waiting_for_a_clock() {
    let waits = |recorded: Recorded| Timeline::of(&recorded.recording).may_show_slow_noise(true);
    assert!(waits(
        Recorded::reader().writing(|nth| Vec::from_iter((nth == 3).then(|| counted("uptime", nth))))
    ));
    assert!(!waits(Recorded::reader().writing(|nth| vec![counted("notes", nth)])));
    assert!(!waits(Recorded::reader().writing(once(vec![appended("/p/a.txt", 1)]))));
}

#[test]
fn what_a_reader_makes_once_and_empty_is_bookkeeping() {
    let made = || {
        vec![
            file("/p/store/", None, Some("")),
            file("/p/a.db:notes", None, Some("CREATE TABLE notes (text)")),
        ]
    };
    assert_eq!(data_changes(&Recorded::reader().writing(once(made()))), [0, 0, 0]);
    assert_eq!(data_changes(&Recorded::writer().writing(once(made()))), [2, 0, 0]);
}

#[test]
fn an_empty_file_for_each_call_is_data() {
    let recorded = Recorded::reader().writing(|nth| vec![file(&format!("/p/seen-{nth}"), None, Some(""))]);
    assert_eq!(data_changes(&recorded), [0, 1, 4]);
}

#[test]
fn an_access_time_is_bookkeeping_and_an_access_count_is_not() {
    let row = |column: &str, value: &dyn Fn(usize) -> serde_json::Value| {
        let text = |nth| json!({ "text": "milk", column: value(nth) }).to_string();
        data_changes(
            &Recorded::reader()
                .writing(|nth| vec![file("/p/a.db:notes[1]", Some(&text(nth)), Some(&text(nth + 1)))]),
        )
    };
    assert_eq!(row("last_accessed", &|nth| json!(format!("2026-01-02 03:04:0{nth}"))), [0, 0, 0]);
    assert_eq!(row("access_count", &|nth| json!(nth)), [1, 1, 4]);
}

#[test]
fn a_log_is_the_data_of_a_writer_that_writes_nothing_else() {
    let log = |nth| appended("/p/events.log", nth);
    assert_eq!(data_changes(&Recorded::writer().writing(|nth| vec![log(nth)])), [1, 1, 4]);
    assert_eq!(data_changes(&Recorded::reader().writing(|nth| vec![log(nth)])), [0, 0, 0]);
    let with_a_store = |nth| [vec![log(nth)], once(vec![appended("/p/a.txt", 0)])(nth)].concat();
    assert_eq!(data_changes(&Recorded::writer().writing(with_a_store)), [1, 0, 0]);
    assert_eq!(
        data_changes(&Recorded::writer().tracing(connected("db:1")).writing(|nth| vec![log(nth)])),
        [0, 0, 0]
    );
}

#[test]
fn a_writer_that_only_stages_a_file_was_seen_to_write() {
    let wrote = |path: &str| {
        observed(&Recorded::writer().writing(once(vec![Delta { bookkeeping: true, ..appended(path, 1) }])))
            .wrote
    };
    assert_eq!(["/p/.git/index", "/p/.git/logs/HEAD"].map(wrote), [true, false]);
}

fn bytes(nth: usize) -> Vec<Delta> {
    let [before, after] =
        [nth, nth + 1].map(|nth| Some(Content::Binary { size: 9, digest: nth.to_string() }));
    vec![Delta { before, after, ..file("/p/vault.bin", None, None) }]
}

#[test]
fn bytes_that_change_on_a_repeat_are_a_gap_and_no_proof() {
    let recorded = Recorded::writer().writing(bytes);
    assert_eq!((data_changes(&recorded), gap_kinds(&recorded)), (vec![0, 0, 0], vec![GapKind::Opaque]));
}

#[test]
fn bytes_that_change_once_are_a_change() {
    let recorded = Recorded::writer().writing(once(bytes(1)));
    assert_eq!((data_changes(&recorded), gap_kinds(&recorded)), (vec![1, 0, 0], vec![]));
}

#[test]
fn a_store_that_turned_out_to_be_another_tools_is_left_out() {
    let blame = Entry::Blame(Blame { not_own: vec!["/p/a.txt".into()], ..Blame::default() });
    let recorded = Recorded::reader().writing(once(vec![appended("/p/a.txt", 1)])).with(blame);
    assert_eq!(data_changes(&recorded), [0, 0, 0]);
    assert_eq!(
        analyse(&recorded.recording).and_then(|facts| facts.trace).map(|trace| trace.wrote.len()),
        Some(0)
    );
}

#[test]
fn the_trace_lists_each_file_connection_and_program_once() {
    let recorded =
        Recorded::writer().tracing(connected("127.0.0.1:9")).tracing(TraceEvent::Ran("/bin/git".into()));
    let facts = analyse(&recorded.writing(|nth| vec![appended("/p/a.txt", nth)]).recording);
    let trace = facts.and_then(|facts| facts.trace).unwrap_or_default();
    assert_eq!(
        json!([trace.wrote, trace.connected, trace.programs]),
        json!([["/p/a.txt"], ["127.0.0.1:9"], ["/bin/git"]])
    );
}

fn asking(recorded: Recorded, request: Experiment) -> Recorded {
    recorded.with(Entry::Experiment { suite: "s".into(), request })
}

fn added_bytes(recorded: Recorded) -> Result<i64, Refusal> {
    let index = recorded.recording.entries.len();
    let recorded =
        asking(recorded, Experiment::Snapshot).snapshot(Moment::AfterCall, vec![appended("/p/a.txt", 7)]);
    Ok(experiment(&recorded.recording, index)?
        .observation
        .effects
        .iter()
        .map(|effect| effect.added_bytes)
        .sum())
}

#[test]
fn a_suites_snapshot_counts_from_the_last_reset_that_was_made() {
    let written = || Recorded::writer().writing(|nth| vec![appended("/p/a.txt", nth)]);
    let mut reset = asking(written(), Experiment::Reset);
    reset.recording.entries.extend(Recorded::writer().recording.entries);
    let refused = asking(written(), Experiment::Reset).with(Entry::Refused(Refusal::Denied("no".into())));
    assert_eq!([written(), reset, refused].map(added_bytes), [Ok(35), Ok(5), Ok(35)]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn each_write_to_data_shows_whatever_else_moves(writes: [bool; 6], logs: [bool; 6], is_noisy: bool) {
        let recorded = Recorded::reader().writing(|nth| {
            let all = [(writes[nth - 1], appended("/p/a.txt", nth)), (logs[nth - 1], appended("/p/a.log", nth)), (is_noisy, counted("clock", nth))];
            all.into_iter().filter_map(|(happens, delta)| happens.then_some(delta)).collect()
        });
        let count = |writes: &[bool]| writes.iter().filter(|wrote| **wrote).count();
        prop_assert_eq!(data_changes(&ticking(recorded, "clock", 2)), [&writes[..1], &writes[1..2], &writes[2..]].map(count));
    }

    #[test]
    fn a_recording_that_was_saved_gives_the_same_facts(texts in prop::collection::vec(".{0,8}", 7)) {
        let recorded = Recorded::writer().calls(|nth| reply(&texts[nth]), |nth| vec![file("/p/a", Some(&texts[nth - 1]), Some(&texts[nth]))]);
        let read: Recording = serde_json::from_str(&serde_json::to_string(&recorded.recording)?)?;
        prop_assert_eq!(format!("{:?}", analyse(&read)), format!("{:?}", analyse(&recorded.recording)));
    }
}

#[test]
fn the_size_of_a_document_that_was_saved_unchanged_is_no_change() {
    let changes = |path: &str, key: &str, after: &str| {
        let deltas = vec![delta(key, Some("5489"), Some(after))];
        let parts = vec![Part::new("tool list", SourceKind::Reader, 2, deltas)];
        let saved = Recorded::writer()
            .call_for(Purpose::Measured, reply("ok"))
            .tracing(TraceEvent::Wrote { path: path.into(), bookkeeping: false })
            .with(Entry::Snapshot(SnapshotSet { moment: Moment::AfterCall, pending: false, parts }));
        data_changes(&saved)[0]
    };
    assert_eq!([changes("/p/a.xlsx", "/a.xlsx", "5488"), changes("/p/a.xlsx", "/0/size", "5490")], [0, 0]);
    assert_eq!(changes("/p/a.xlsx", "/a.xlsx", "5600"), 1);
    assert_eq!(changes("/p/a.xlsx", "/saves", "5490"), 1);
    assert_eq!(changes("/p/a.csv", "/a.csv", "5490"), 1);
}
