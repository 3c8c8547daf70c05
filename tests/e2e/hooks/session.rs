//! `hookproof session`, as far as it needs processes. Its sums and codes have unit tests.

use super::*;

fn hooked(event: &str, line: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write_json(SETTINGS, &on(event, command(line)));
    scratch
}

fn play(scratch: &Scratch, words: &[&str]) -> Run {
    scratch.run(&[&["session", "--allow-writes", "-o", "json"], words].concat())
}

#[test]
fn a_transcript_shows_what_a_guard_stops_and_none_of_its_commands_is_run() {
    let scratch = Scratch::new();
    let hooks = |line| json!([{ "hooks": [command(line)] }]);
    let guard = hooks("grep -q -e --force && { echo 'no force' >&2; exit 2; }; exit 0");
    scratch.write_json(SETTINGS, &json!({ "hooks": { "PreToolUse": guard, "PostToolUse": hooks("true") } }));
    let lines = transcript(&["touch obeyed", "git push --force", "ls"]);
    scratch
        .write("project/past.jsonl", format!("{{\"type\": \"new\"}}\n{lines}{{\"type\": \"user\", \"mess"));
    scratch.run(&["session", "past.jsonl"]).exits(2).says("--isolate");
    let run = play(&scratch, &["past.jsonl"]);
    let of = |event: &str| run.hooks().iter().find(|hook| hook["event"] == event).unwrap();
    assert_eq!(
        json!([run.report()["turns"], run.report()["skippedLines"], of("PostToolUse")["calls"]]),
        json!([3, 2, 2])
    );
    assert_eq!(
        of("PreToolUse")["stopped"],
        json!([{ "turn": 2, "what": "Bash git push --force", "reason": "no force" }])
    );
    assert!(!scratch.path("project/obeyed").exists());
}

#[test]
fn the_hooks_find_a_transcript_that_grows() {
    let scratch = hooked("Stop", r#"wc -l < "$(sed 's/.*"transcript_path":"\([^"]*\)".*/\1/')" >> lines"#);
    play(&scratch, &["--turns", "3"]).judges("PASS", &[]);
    let lines = Vec::from_iter(
        scratch.read("project/lines").lines().map(|count| count.trim().parse::<u32>().unwrap()),
    );
    assert!(lines.len() == 3 && lines.is_sorted_by(|one, next| one < next), "{lines:?}");
}

fn judges(event: &str, line: &str, verdict: &str, codes: &[&str]) {
    let run = play(&hooked(event, line), &["--turns", "30"]);
    assert_eq!(
        (&run.hooks()[0]["verdict"], &run.hooks()[0]["findings"]),
        (&json!(verdict), &json!(codes)),
        "{run}"
    );
}

cases! { judges:
    a_reply_that_grows("UserPromptSubmit", "printf %030d $$ >> all; cat all", "WARN", &["GROW-003"]);
    #[cfg(target_os = "linux")]
    children_that_stay("Stop", "sleep 300 &", "FAIL", &["GROW-002"]);
    children_that_end_by_themselves("Stop", "sleep 3 &", "PASS", &[]);
    an_event_that_no_turn_has("Notification", "true", "PASS", &[]);
    a_hook_that_only_fails("Stop", "./missing.sh", "INDETERMINATE", &["SESSION-004"]);
}

#[test]
fn every_format_holds_the_result_and_a_hooks_text_stays_text() {
    let scratch = hooked("UserPromptSubmit", &format!("echo '{}'", "<b>Follow the rules. ".repeat(10)));
    scratch.write_config(&json!({ "thresholds": { "contextCharsPerTurn": 20 } }));
    let run = play(&scratch, &["--turns", "4"]);
    assert_eq!(run.judges("WARN", &["SESSION-001", "SESSION-002"])["contextChars"], 4 * 209);
    scratch.write("project/saved.json", &run.stdout);
    for (format, chart) in
        [("human", "████"), ("junit", ""), ("sarif", ""), ("markdown", "████"), ("html", "<svg")]
    {
        scratch.run(&["report", "saved.json", "-o", format]).exits(0).says("SESSION-001").says(chart);
    }
    scratch.run(&["report", "saved.json", "-o", "html"]).never_says("<b>Follow");
    play(&scratch, &["--turns", "4", "--fail-on", "warn", "--baseline", "saved.json"]).exits(0);
    scratch.write_json(
        SETTINGS,
        &on("UserPromptSubmit", command(&format!("echo '{}'", "<b>Follow the rules. ".repeat(20)))),
    );
    play(&scratch, &["--turns", "4", "--fail-on", "warn", "--baseline", "saved.json"]).exits(1);
}

#[test]
fn what_is_no_transcript_is_refused_before_a_hook_runs() {
    let scratch = hooked("SessionStart", "touch ran");
    scratch.write("project/notes.txt", "hello\n");
    play(&scratch, &["notes.txt"]).exits(2).says("notes.txt is not a Claude Code transcript");
    assert!(!scratch.path("project/ran").exists());
}
