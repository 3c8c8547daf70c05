//! The formats as they were when `history` and the suites for hooks came. They must stay readable.

use std::io::Read;

use super::released::assert_read_whole;
use super::*;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures");

fn frozen(file: &str) -> Vec<u8> {
    std::fs::read(format!("{FIXTURES}/released/with-history/{file}")).unwrap()
}

fn project() -> Scratch {
    let scratch = Scratch::new();
    for file in ["settings.json", "hooks.test.yaml"] {
        scratch.write(&format!("project/.claude/{file}"), frozen(file));
    }
    scratch
}

fn is_read_whole(file: &str) {
    assert_read_whole(&frozen(file));
}

cases! { is_read_whole:
    the_report_of_hooks_is_read_whole("hooks.json");
    the_report_of_test_is_read_whole("test.json");
    the_report_of_session_is_read_whole("session.json");
    the_report_of_history_is_read_whole("history.json");
}

#[test]
fn the_recording_gives_the_findings_of_its_experiments() {
    let (scratch, mut recording) = (Scratch::new(), Vec::new());
    flate2::read::GzDecoder::new(&frozen("recording.json.gz")[..]).read_to_end(&mut recording).unwrap();
    scratch.write("project/run.json", recording);
    scratch.run(&["check", "--replay", "run.json"]).says("GUARD-001").says("git push -f");
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_test_file_gives_its_verdicts() {
    let scratch = project();
    let run = Run::of(scratch.hookproof(&["test", "-o", "json"]).env_remove("HOOKPROOF_SANDBOX"));
    let verdicts = Vec::from_iter(items(&run.report()["cases"]).iter().map(|case| &case["verdict"]));
    assert_eq!(verdicts, ["PASS", "FAIL", "PASS", "PASS"]);
}

#[test]
fn the_config_is_read_with_no_warning() {
    let scratch = Scratch::new();
    scratch.write("project/hook-conformance.config.json", frozen("config.json"));
    assert_eq!(scratch.run(&["logout"]).exits(0).says("notes.invalid").stderr, "");
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_suite_for_hooks_gives_its_finding() {
    let scratch = Scratch::new();
    let writes_home = crate::hooks::command("date >~/last-stop");
    scratch.write("project/.claude/settings.json", crate::hooks::on("Stop", writes_home).to_string());
    scratch.write(
        "project/rules.wasm",
        std::fs::read(format!("{FIXTURES}/components/hook-suite.wasm")).unwrap(),
    );
    scratch.write_config(&json!({ "components": [{ "suite": "rules.wasm" }] }));
    let mut audit = scratch.hookproof(&["--yes", "--suite=house-rules"]);
    Run::of(audit.env_remove("HOOKPROOF_SANDBOX")).exits(1).says("HOUSE-001");
}
