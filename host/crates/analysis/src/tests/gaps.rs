//! All that a call touches is either seen, or a gap.

use std::time::Duration;

use hookproof_model::recording::{Entry, Moment, Purpose, Reads, SourceInfo, TraceEvent};
use hookproof_model::{Call, Gap, GapKind, Outcome, SourceKind};
use hookproof_testing::{Recorded, appended, connected, counted, reply};

use super::{gap_kinds, observed};

fn with_a_probe(recorded: Recorded, reads: Reads) -> Recorded {
    let (label, description) = ("probe".into(), "a probe".into());
    recorded.with(Entry::Source(SourceInfo {
        label,
        description,
        kind: SourceKind::Probe,
        reads,
        configured: true,
    }))
}

/// As with a `stateProbe` that leaves out `"auto"`.
fn only_a_probe(reads: Reads) -> Recorded {
    let mut recorded = Recorded::reader();
    recorded.recording.entries.retain(|entry| !matches!(entry, Entry::Source(_)));
    with_a_probe(recorded, reads)
}

#[test]
fn a_quiet_tool_has_none() {
    assert_eq!(gap_kinds(&Recorded::reader().quiet()), []);
}

#[test]
fn a_connection_is_a_gap_that_names_its_address_and_the_next_step() {
    let gaps = observed(&Recorded::reader().tracing(connected("127.0.0.1:5432")).quiet()).gaps;
    assert_eq!(
        Vec::from_iter(gaps.iter().map(|gap| (gap.kind, &*gap.place))),
        [(GapKind::Connection, "127.0.0.1:5432")]
    );
    assert!(gaps[0].to_string().contains("For a verdict, name a `stateProbe`"));
}

#[test]
fn a_probe_covers_only_the_address_that_it_reads() {
    let reaching = |address| {
        let reads = Reads { addresses: vec!["127.0.0.1:80".into()], ..Reads::default() };
        gap_kinds(&with_a_probe(Recorded::reader(), reads).tracing(connected(address)).quiet())
    };
    assert_eq!([reaching("127.0.0.1:80"), reaching("127.0.0.1:8080")], [vec![], vec![GapKind::Connection]]);
}

#[test]
fn a_connection_at_the_start_is_none() {
    let recorded = Recorded::reader().tracing(connected("127.0.0.1:80")).snapshot(Moment::Start, Vec::new());
    assert_eq!(gap_kinds(&recorded.quiet()), []);
}

#[test]
fn what_the_sandbox_refused_is_a_gap_whatever_is_watched() {
    let refused = |event| {
        gap_kinds(
            &with_a_probe(Recorded::reader(), Reads { anything: true, ..Reads::default() })
                .tracing(event)
                .quiet(),
        )
    };
    assert_eq!(
        refused(TraceEvent::WriteRefused { path: "/srv/a".into(), bookkeeping: false }),
        [GapKind::RefusedWrite]
    );
    assert_eq!(refused(TraceEvent::WriteRefused { path: "/srv/a.pyc".into(), bookkeeping: true }), []);
    assert_eq!(
        refused(TraceEvent::Connected { address: "a:1".into(), refused: true }),
        [GapKind::RefusedConnection]
    );
}

#[test]
fn a_write_beside_the_probes_folder_is_a_gap() {
    let writing = |path: &'static str| {
        let reads = Reads { paths: vec!["/p/data".into()], ..Reads::default() };
        gap_kinds(&only_a_probe(reads).writing(|nth| vec![appended(path, nth)]))
    };
    assert_eq!(
        [writing("/p/data/a"), writing("/p/data2/a"), writing("/p/a.log")],
        [vec![], vec![GapKind::Unwatched], vec![]]
    );
}

#[test]
fn a_remote_server_is_a_gap_until_a_probe_shows_its_state() {
    let remote = || Recorded::reader().with(Entry::Gap(Gap::new(GapKind::Remote, "there", "it is remote")));
    assert_eq!(gap_kinds(&remote().quiet()), [GapKind::Remote]);
    assert_eq!(gap_kinds(&with_a_probe(remote(), Reads::default()).quiet()), []);
}

#[test]
fn a_probe_that_shows_only_noise_watches_nothing() {
    let idle = |recorded: Recorded, nth| recorded.snapshot(Moment::Idle, vec![counted("clock", nth)]);
    let recorded = [1, 2].into_iter().fold(only_a_probe(Reads::default()), idle).quiet();
    assert_eq!((gap_kinds(&recorded), observed(&recorded).watched), (vec![GapKind::OnlyNoise], vec![]));
}

#[test]
fn a_cancelled_call_may_still_write() {
    let cancelled = Call::new(Outcome::TimedOut, Duration::from_secs(5));
    let recorded =
        Recorded::reader().call_for(Purpose::Measured, cancelled).snapshot(Moment::AfterCall, Vec::new());
    assert_eq!(gap_kinds(&recorded), [GapKind::Incomplete]);
}

#[test]
fn a_call_with_no_snapshot_after_it_is_a_gap() {
    assert_eq!(
        gap_kinds(&Recorded::reader().quiet().call_for(Purpose::Measured, reply("ok"))),
        [GapKind::Incomplete]
    );
}

#[test]
fn many_gaps_of_one_kind_crowd_out_no_other() {
    let reaching =
        (0..50).fold(Recorded::reader(), |recorded, port| recorded.tracing(connected(&format!("a:{port}"))));
    let kinds = gap_kinds(&reaching.quiet().call_for(Purpose::Measured, reply("ok")));
    assert_eq!((kinds.len(), kinds.last()), (6, Some(&GapKind::Incomplete)));
}

#[test]
fn noise_in_a_digest_of_many_records_is_a_gap() {
    let noise = Entry::Noise(vec![("postgres".into(), "notes (summary)#/digest".into())]);
    assert_eq!(gap_kinds(&Recorded::reader().with(noise).quiet()), [GapKind::Busy]);
}
