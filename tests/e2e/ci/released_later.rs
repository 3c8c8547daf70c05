//! The formats that came after 0.1.0. They must stay readable.

use super::released::assert_read_whole;
use super::*;

fn is_read_whole(file: &str) {
    assert_read_whole(frozen_text(file).as_bytes());
}

cases! { is_read_whole:
    the_report_of_test_is_read_whole("test.json");
    the_report_of_session_is_read_whole("session.json");
}

#[cfg(unix)]
#[test]
fn the_test_file_gives_its_verdicts() {
    let scratch = Scratch::new();
    for file in ["settings.json", "hooks.test.yaml"] {
        scratch.write(&format!("project/.claude/{file}"), frozen_text(file));
    }
    let run = scratch.run(&["test", "--allow-writes", "-o", "json"]);
    assert_eq!(
        Vec::from_iter(items(&run.report()["cases"]).iter().map(|case| &case["verdict"])),
        ["PASS", "PASS", "FAIL"]
    );
}

#[test]
fn the_config_is_read_with_no_warning() {
    let scratch = Scratch::new();
    scratch.write("project/hook-conformance.config.json", frozen_text("config.json"));
    assert_eq!(scratch.run(&["logout"]).exits(0).says("notes.invalid").stderr, "");
}
