//! Which tools are suspected of a late write, and which is blamed.

use hookproof_model::GapKind;
use hookproof_model::recording::Moment;
use hookproof_testing::{Recorded, appended, counted, file};

use super::{data_changes, gap_kinds};
use crate::background::{Background, Stores};
use crate::blame::{Culprit, Findings};
use crate::late::{Doubts, Footprint};

const STORE: &str = "/p/a.txt";

fn print(recorded: &Recorded) -> Footprint {
    Footprint::of(&recorded.recording, &Background::default())
}

fn quiet() -> Recorded {
    Recorded::reader().quiet()
}

fn leaving_a_timer() -> Recorded {
    Recorded::reader().pending(true).quiet()
}

/// A reader during whose third call the store changes, while a timer runs.
fn bystander() -> Recorded {
    Recorded::reader().pending(true).writing(|nth| Vec::from_iter((nth == 3).then(|| appended(STORE, 1))))
}

/// What comes after the last tool.
fn end(moment: Moment) -> Recorded {
    Recorded::reader().snapshot(moment, vec![appended(STORE, 1)])
}

fn findings(tools: &[Recorded], end: &Recorded) -> Findings {
    let (tools, end): (Vec<_>, _) = (tools.iter().map(print).collect(), print(end));
    let excused = vec![Stores::new(); tools.len()];
    Findings { doubts: Doubts::of(&tools, &end), tools, end, excused, is_closed: true, ..Findings::default() }
}

fn amended<const N: usize>(tools: [Recorded; N], findings: &Findings) -> [Recorded; N] {
    let mut indexes = 0..;
    tools.map(|tool| findings.entries_for(indexes.next().unwrap_or(0)).into_iter().fold(tool, Recorded::with))
}

#[test]
fn prompt_writes_raise_no_doubt() {
    let writer = Recorded::writer().writing(|nth| vec![appended(STORE, nth)]);
    assert_eq!(findings(&[quiet(), writer], &Recorded::reader()).doubts, Doubts::default());
}

#[test]
fn a_timer_that_writes_nothing_raises_none() {
    assert_eq!(findings(&[leaving_a_timer(), quiet()], &Recorded::reader()).doubts, Doubts::default());
}

#[test]
fn only_tools_that_left_a_timer_are_suspected_of_a_late_write() {
    assert_eq!(findings(&[quiet(), leaving_a_timer()], &end(Moment::Late)).doubts.suspects, [1]);
}

#[test]
fn every_tool_is_suspected_of_a_write_at_exit() {
    assert_eq!(findings(&[quiet(), leaving_a_timer()], &end(Moment::Exit)).doubts.suspects, [0, 1]);
}

#[test]
fn a_steady_writer_could_hide_an_earlier_tools_late_write() {
    let writer = Recorded::writer().pending(true).writing(|nth| vec![appended(STORE, nth)]);
    let doubts = findings(&[leaving_a_timer(), writer], &Recorded::reader()).doubts;
    assert_eq!((doubts.suspects, doubts.crowded), (vec![0], [STORE.into()].into()));
}

#[test]
fn a_lone_suspect_is_blamed() {
    let tools = [quiet(), leaving_a_timer()];
    let findings = findings(&tools, &end(Moment::Late));
    assert_eq!(amended(tools, &findings).each_ref().map(data_changes), [[0, 0, 0], [1, 0, 0]]);
}

#[test]
fn a_write_that_no_suspect_makes_again_is_a_gap_for_each() {
    let tools = [leaving_a_timer(), bystander()];
    let findings = findings(&tools, &Recorded::reader());
    for tool in amended(tools, &findings) {
        assert_eq!((data_changes(&tool), gap_kinds(&tool)), (vec![0, 0, 0], vec![GapKind::Unattributed]));
    }
}

#[test]
fn the_culprit_gets_the_write_that_landed_on_a_bystander() {
    let tools = [leaving_a_timer(), bystander()];
    let mut findings = findings(&tools, &Recorded::reader());
    let stores = Stores::from([STORE.into()]);
    let repeat = print(&end(Moment::Late)).changes_in(&stores);
    findings.culprits.insert(0, Culprit { stores, repeat, ..Culprit::default() });
    let tools = amended(tools, &findings);
    assert_eq!(tools.each_ref().map(data_changes), [[1, 1, 0], [0, 0, 0]]);
    assert_eq!(tools.each_ref().map(gap_kinds), [[], []]);
}

#[test]
fn what_the_server_writes_at_exit_with_no_call_is_no_late_write() {
    let background = Background::of(&end(Moment::Exit).recording);
    assert!(Footprint::of(&end(Moment::Exit).recording, &background).late.is_empty());
    let other = Recorded::reader().snapshot(Moment::Exit, vec![appended("/p/b.txt", 1)]);
    assert_eq!(Footprint::of(&other.recording, &background).late, ["/p/b.txt".into()].into());
}

#[test]
fn a_heartbeat_is_noise_only_if_it_moves_again() {
    let beating = |beats| {
        (1..=beats)
            .fold(Recorded::reader(), |idle, nth| idle.snapshot(Moment::Late, vec![counted("/p/beat", nth)]))
    };
    assert_eq!([1, 2].map(|beats| Background::of(&beating(beats).recording).noise.len()), [0, 1]);
}

#[test]
fn a_store_that_the_server_makes_by_itself_is_no_late_write_and_no_alibi() {
    let background = Background::of(&end(Moment::Exit).recording);
    let made = Recorded::reader().snapshot(Moment::Exit, vec![file(STORE, None, Some("6 calls"))]);
    let doubts = Doubts::of(&[print(&quiet())], &Footprint::of(&made.recording, &background));
    assert_eq!(doubts, Doubts { suspects: vec![0], ..Doubts::default() });
}

#[test]
fn what_setup_saves_late_is_a_gap_unless_only_ids_and_times_differ() {
    let saved = |id: &str, reads: u32| {
        let notes =
            format!(r#"{{"{id}": {{"made": "2026-01-01T00:00:0{}Z", "reads": {reads}}}}}"#, id.len() - 8);
        Recorded::reader().snapshot(Moment::Exit, vec![file("/p/notes.json", Some("{}"), Some(&notes))])
    };
    let gaps = |reads, works_without_setup| {
        let findings = findings(&[quiet()], &saved("3f2b8c1e", reads));
        findings.hidden_by_setup(&print(&saved("a6c5a1b2c", 0)), works_without_setup).len()
    };
    assert_eq!([gaps(0, true), gaps(6, true), gaps(0, false)], [0, 1, 1]);
}
