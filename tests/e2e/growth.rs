//! The `growth` suite on real processes. What counts as a trend has unit tests.

use crate::support::*;

fn audit(scratch: &Scratch, tools: Vec<Value>, flags: &[&str]) -> Run {
    let config = json!({ "stateProbe": "auto", "limits": { "growthCalls": 48 } });
    let server = Server::of(tools.into_iter().map(taking_text)).with(json!({ "serial": true }));
    scratch.check(&server, config, &[&["--suite", "growth", "--tool", "it"], flags].concat())
}

fn judges(steps: Value, verdict: &str, codes: &[&str], words: &str) {
    let run = audit(&Scratch::new(), vec![writer("it", json!({ "steps": steps }))], &["--isolate"]);
    run.finds("it", "growth", verdict, codes).says(words);
}

fn save() -> Value {
    writer("save", json!({ "steps": [["append", "notes.txt", "{{arg:text}}\n"]] }))
}

cases! { judges:
    #[ignore = "needs bubblewrap"]
    an_append_costs_the_same_each_time(save()["does"]["steps"].take(), "PASS", &[], "each with a new text");
    #[ignore = "needs bubblewrap"]
    memory_that_is_never_freed(json!([["leak", 300_000]]), "FAIL", &["GROW-002"], "memory in use grows");
    #[ignore = "needs bubblewrap"]
    files_that_stay_open(json!([["hold-open", "a.txt"]]), "FAIL", &["GROW-002"], "open files grow");
    #[ignore = "needs bubblewrap"]
    threads_that_stay(json!([["in-thread", [["sleep", 300_000]]]]), "FAIL", &["GROW-002"], "threads grow");
    #[ignore = "needs bubblewrap"]
    children_that_stay(json!([["shell", "sleep 300 >/dev/null 2>&1 &"]]), "FAIL", &["GROW-002"], "processes grow");
    #[ignore = "needs bubblewrap"]
    children_that_end_by_themselves(json!([["shell", "sleep 3 >/dev/null 2>&1 &"]]), "PASS", &[], "processes");
    #[ignore = "needs bubblewrap"]
    a_store_that_is_rewritten_whole(
        json!([["read-pause-write", "notes.txt", "{{arg:text}}\n", 0]]), "WARN", &["GROW-003"], "At 10,000 calls that is about 6");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_readers_store_is_filled_only_in_the_sandbox_and_a_replay_agrees() {
    let (scratch, tools) =
        (Scratch::new(), vec![save(), reader("it", json!({ "text": "{{file:notes.txt}}" }))]);
    audit(&scratch, tools.clone(), &[])
        .finds("it", "growth", "INDETERMINATE", &["GROW-001"])
        .says("--isolate");
    let run = audit(&scratch, tools, &["--isolate", "--record", "../run.json"]);
    run.finds("it", "growth", "WARN", &["GROW-003"]).says("calls of save");
    assert!(!scratch.path("state/notes.txt").exists());
    let replay =
        scratch.run(&["check", "--replay", "../run.json", "--limit", "growthCalls=48", "-o", "json"]);
    assert_eq!(replay.suite("it", "growth"), run.suite("it", "growth"));
}

fn leaves_the_real_store_alone(tool: fn(&str, Value) -> Value) {
    let scratch = Scratch::new();
    let run = audit(&scratch, vec![tool("it", save()["does"].take())], &["--allow-writes"]);
    run.finds("it", "growth", "INDETERMINATE", &["GROW-001"]).says("--isolate");
    assert!(scratch.read("state/notes.txt").lines().count() < 20);
}

cases! { leaves_the_real_store_alone:
    a_writer(writer);
    a_reader_that_was_seen_to_write(reader);
}
