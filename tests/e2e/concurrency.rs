//! The `concurrency` suite: calls that overlap, on one connection and in two processes.

use crate::support::*;

fn audit(steps: Value, flag: &str) -> Run {
    let scratch = Scratch::new();
    scratch.write("state/notes.txt", "");
    let jot = taking_text(writer("jot", json!({ "steps": steps })));
    scratch.check(&Server::of([jot]), json!({ "stateProbe": "auto" }), &["--suite", "concurrency", flag])
}

/// The pause is long enough for calls to overlap on a busy machine.
fn unguarded_append() -> Value {
    json!([["read-pause-write", "notes.txt", "{{arg:text}}\n", 150]])
}

fn atomic_append() -> Value {
    json!([["append", "notes.txt", "{{arg:text}}\n"]])
}

fn refusing_overlap() -> Value {
    json!([["alone", [["sleep", 150], atomic_append()[0]]]])
}

fn judges(steps: Value, flag: &str, verdict: &str, codes: &[&str]) {
    audit(steps, flag).finds("jot", "concurrency", verdict, codes);
}

cases! { judges:
    lost_writes_cannot_be_counted_on_real_data(atomic_append(), "--allow-writes", "INDETERMINATE", &["CONC-001"]);
    conc_001_overlapping_calls_fail(refusing_overlap(), "--allow-writes", "FAIL", &["CONC-001"]);
    #[cfg(target_os = "linux")]
    #[ignore = "needs bubblewrap"]
    conc_001_writes_are_lost(unguarded_append(), "--isolate", "FAIL", &["CONC-001"]);
    #[cfg(target_os = "linux")]
    #[ignore = "needs bubblewrap"]
    conc_002_a_lock_holds_in_one_process_only(
        json!([["in-turn", unguarded_append()]]), "--isolate", "WARN", &["CONC-002"]);
    #[cfg(target_os = "linux")]
    #[ignore = "needs bubblewrap"]
    atomic_appends_pass(atomic_append(), "--isolate", "PASS", &[]);
    #[cfg(target_os = "linux")]
    #[ignore = "needs bubblewrap"]
    conc_003_equal_calls_all_find_no_duplicate(
        json!([["append-if-new", "notes.txt", "{{arg:text}}\n", 150]]), "--isolate", "WARN", &["CONC-003"]);
    #[cfg(target_os = "linux")]
    #[ignore = "needs bubblewrap"]
    conc_003_a_lock_in_one_process_does_not_hold_back_the_other(
        json!([["in-turn", [["append-if-new", "notes.txt", "{{arg:text}}\n", 150]]]]), "--isolate", "WARN", &["CONC-003"]);
    #[cfg(target_os = "linux")]
    #[ignore = "needs bubblewrap"]
    a_lock_on_the_file_keeps_one_of_equal_calls(
        json!([["shell", "touch n; flock n sh -c 'grep -qx {{arg:text}} n || echo {{arg:text}} >> n'"]]), "--isolate", "PASS", &[]);
    a_race_is_never_passed_unseen(unguarded_append(), "--allow-writes", "INDETERMINATE", &["CONC-001"]);
}

#[test]
fn experiments_need_the_same_consent() {
    let scratch = Scratch::new();
    let server = Server::of([writer("jot", json!({}))]).logged();
    let run = scratch.check(&server, json!({}), &["--suite", "concurrency"]);
    run.finds("jot", "concurrency", "INDETERMINATE", &["CALL-001"]);
    assert!(scratch.calls("jot").is_empty());
}
