//! What is the server's own, what is another program's, and when a reader is believed.

use hookproof_model::recording::{Delta, Entry, Moment, Part, Purpose, Reads, SnapshotSet, SourceInfo};
use hookproof_model::{Gap, GapKind, SourceKind};
use hookproof_testing::{Recorded, appended, connected, counted, delta, file, reply};
use serde_json::json;

use super::{data_changes, gap_kinds, observed};
use crate::{Timeline, moved_by_all_readers};

const DATABASE: &str = "127.0.0.1:5432";

fn with_source(recorded: Recorded, label: &str, kind: SourceKind, addresses: &[&str]) -> Recorded {
    let reads = Reads {
        addresses: addresses.iter().map(|address| address.to_string()).collect(),
        ..Reads::default()
    };
    recorded.with(Entry::Source(SourceInfo {
        label: label.into(),
        description: label.into(),
        kind,
        reads,
        configured: false,
    }))
}

fn line(path: &str, nth: usize, words: &str) -> Delta {
    let old = "start\n".repeat(nth);
    file(path, Some(&old), Some(&format!("{old}{words}\n")))
}

#[test]
fn what_a_refused_call_adds_to_is_a_log_by_any_name() {
    let called = || Recorded::reader().writing(|nth| vec![line("/p/usage.txt", nth, "it worked")]);
    let refused = |recorded: Recorded, nth| {
        recorded.snapshot(Moment::AfterRefusal, vec![line("/p/usage.txt", nth, "no such tool")])
    };
    assert_eq!(data_changes(&called()), [1, 1, 4]);
    assert_eq!(data_changes(&refused(called(), 7)), [1, 1, 4], "one refusal may have found a late write");
    assert_eq!(data_changes(&refused(refused(called(), 7), 8)), [0, 0, 0]);
}

#[test]
fn what_several_readers_all_move_is_the_servers_own() {
    let reader = |name: &str, path: &'static str| {
        Recorded::of(json!({ "name": name, "annotations": { "readOnlyHint": true } }))
            .writing(|nth| vec![appended(path, nth)])
    };
    let moved = |readers: &[Recorded]| {
        moved_by_all_readers(&Vec::from_iter(readers.iter().map(|reader| Timeline::of(&reader.recording))))
    };
    let all = ["a", "b", "c"].map(|name| reader(name, "/p/usage.txt"));
    assert!(moved(&all[..2]).is_empty());
    assert!(
        moved(&[reader("a", "/p/usage.txt"), reader("b", "/p/usage.txt"), reader("c", "/p/notes.txt")])
            .is_empty()
    );
    assert_eq!(data_changes(&reader("d", "/p/usage.txt").with(Entry::Noise(moved(&all)))), [0, 0, 0]);
}

#[test]
fn the_config_names_files_folders_and_tables() {
    let changes = |name: &str, place: &'static str| {
        let mut recorded = Recorded::reader().writing(|nth| vec![counted(place, nth)]);
        recorded.recording.case.expectations.bookkeeping = vec![name.into()];
        data_changes(&recorded)[0]
    };
    for (name, place) in [
        ("usage.txt", "/p/usage.txt"),
        ("./stats/", "/p/stats/a"),
        ("audit", "/p/a.db:audit[1]"),
        ("audit", "app.audit[1]"),
    ] {
        assert_eq!(changes(name, place), 0, "{name}");
    }
    assert_eq!(
        [changes("audit", "/p/a.db:audits[1]"), changes("txt", "/p/usage.txt"), changes("", "/p/a")],
        [1, 1, 1]
    );
}

#[test]
fn a_folder_named_logs_may_hold_a_diary() {
    let gaps = |words: &'static str| {
        let diary = |nth| Delta { bookkeeping: true, ..line("/p/logs/march.md", nth, words) };
        gap_kinds(&Recorded::of(json!({ "name": "jot" })).writing(|nth| vec![diary(nth)]))
    };
    assert_eq!([gaps("dear diary"), gaps("called jot")], [vec![GapKind::MaybeBookkeeping], vec![]]);
}

#[test]
fn a_write_queue_is_bookkeeping_only_beside_other_data() {
    let writes = |has_data: bool| {
        data_changes(&Recorded::writer().writing(|nth| {
            let number = |nth: usize| format!(r#"{{"seq_id":{nth},"name":"a"}}"#);
            let mut deltas = vec![
                file(&format!("/p/a.db:write_queue[{nth}]"), None, Some(r#"{"operation":1}"#)),
                file("/p/a.db:segments[a]", Some(&number(nth - 1)), Some(&number(nth))),
            ];
            deltas.extend(
                (has_data && nth == 1).then(|| file("/p/a.db:notes[1]", None, Some(r#"{"text":"tea"}"#))),
            );
            deltas
        }))
    };
    assert_eq!([writes(true), writes(false)], [[1, 0, 0], [2, 2, 8]]);
}

#[test]
fn a_commit_is_one_change() {
    let reflog = Delta {
        bookkeeping: true,
        ..line("/p/.git/logs/HEAD", 1, "0000000aa 1234567bb Ada 1 +0000\tcommit: Add a note")
    };
    let parts = vec![
        reflog,
        file("/p/.git/objects/12/34", None, Some("x")),
        file("/p/.git/refs/heads/main", Some("0"), Some("1")),
    ];
    let first = &observed(&Recorded::writer().writing(hookproof_testing::once(parts))).effects[0];
    let data = Vec::from_iter(
        first
            .changes
            .iter()
            .filter(|change| !change.bookkeeping)
            .map(|change| (&*change.place, change.after.as_deref())),
    );
    assert_eq!(data, [("/p/.git:commit[1234567]", Some(r#""Add a note""#))]);
}

fn row(nth: usize, text: &str) -> Delta {
    delta(&format!("notes[{nth}]"), None, Some(&json!({ "text": text }).to_string()))
}

#[test]
fn another_clients_rows_are_not_blamed_and_hide_none_that_pile_up() {
    let beside_another = |own: Option<&'static str>| {
        let words = ["", "oak", "elm", "yew", "fir", "ash", "box"];
        let recorded = with_source(Recorded::writer(), "probe", SourceKind::Probe, &[DATABASE]);
        let recorded = recorded.writing(|nth| {
            [row(nth, words[nth])].into_iter().chain(own.map(|own| row(10 + nth, own))).collect()
        });
        recorded.snapshot(Moment::Idle, vec![row(20, "gum")]).snapshot(Moment::Idle, vec![row(21, "nut")])
    };
    assert_eq!(
        (data_changes(&beside_another(None)), gap_kinds(&beside_another(None))),
        (vec![0, 0, 0], vec![GapKind::Busy])
    );
    assert_eq!(data_changes(&beside_another(Some("mine"))), [1, 1, 4]);
}

#[test]
fn a_commit_that_the_probe_does_not_show_is_a_gap() {
    let database = || with_source(Recorded::reader(), "probe", SourceKind::Probe, &[DATABASE]);
    let each_time = database().writing(|nth| vec![counted("(activity)", nth)]);
    assert_eq!((data_changes(&each_time), gap_kinds(&each_time)), (vec![0, 0, 0], vec![GapKind::Connection]));
    assert_eq!(gap_kinds(&database().writing(hookproof_testing::once(vec![counted("(activity)", 1)]))), []);
}

/// Six calls, in whose first the reader `list` shows `shown`.
fn under_a_reader(recorded: Recorded, shown: Vec<Delta>) -> Recorded {
    (1..=6).fold(with_source(recorded, "list", SourceKind::Reader, &[]), |recorded, nth| {
        let parts =
            vec![Part::new("list", SourceKind::Reader, 2, if nth == 1 { shown.clone() } else { Vec::new() })];
        recorded.call_for(Purpose::Measured, reply("ok")).with(Entry::Snapshot(SnapshotSet {
            moment: Moment::AfterCall,
            pending: false,
            parts,
        }))
    })
}

#[test]
fn a_reader_vouches_for_a_remote_server_once_it_has_shown_a_change() {
    let remote = || Recorded::writer().with(Entry::Gap(Gap::new(GapKind::Remote, "https://example.com", "")));
    assert_eq!(gap_kinds(&under_a_reader(remote(), Vec::new())), [GapKind::Remote]);
    assert_eq!(gap_kinds(&under_a_reader(remote(), vec![row(1, "tea")])), []);
    assert_eq!(gap_kinds(&under_a_reader(remote().with(Entry::Proven("list".into())), Vec::new())), []);
}

#[test]
fn a_reader_vouches_only_for_a_connection_that_it_uses_itself() {
    let proven = || under_a_reader(Recorded::writer().tracing(connected(DATABASE)), vec![row(1, "tea")]);
    assert_eq!(gap_kinds(&proven()), [GapKind::Connection]);
    assert_eq!(
        gap_kinds(&proven().tracing(connected(DATABASE)).snapshot(Moment::AfterReaders, Vec::new())),
        []
    );
}
