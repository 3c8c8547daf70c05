//! Plays the manual. A code block marked `file=PATH` is written to the project. In a `console` block, each `$` line is
//! run, and must print the lines below it, but for times. A line `...` stands for any others.

use std::os::unix::fs::PermissionsExt;

use regex::Regex;

use crate::support::*;

/// Each block's first line and its text.
fn code_blocks(page: &str) -> Vec<(String, String)> {
    let text = std::fs::read_to_string(format!("{}/../{page}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let block = Regex::new("(?sm)^```(.*?)\n(.*?)^```$").unwrap();
    block.captures_iter(&text).map(|found| (found[1].into(), found[2].into())).collect()
}

fn write_files(scratch: &Scratch, page: &str) {
    for (heading, text) in code_blocks(page) {
        if let Some((_, path)) = heading.split_once(" file=") {
            let path = scratch.write(&format!("project/{path}"), text);
            std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
        }
    }
}

fn without_times(text: &str) -> String {
    let timeless = Regex::new(r"[\d.]+ m?s\b").unwrap().replace_all(text, "TIME");
    Vec::from_iter(timeless.split_whitespace()).join(" ")
}

/// `sources` are the pages whose files the project has.
fn shows_real_output(page: &str, sources: &[&str]) {
    let scratch = Scratch::new();
    sources.iter().for_each(|source| write_files(&scratch, source));
    let consoles = code_blocks(page).into_iter().filter(|(heading, _)| heading == "console");
    let transcript = String::from_iter(consoles.map(|(_, text)| format!("\n{text}")));
    assert!(transcript.contains("\n$ hookproof"), "{page} shows no command");
    for step in transcript.split("\n$ hookproof").skip(1) {
        let (words, shown) = step.split_once('\n').unwrap();
        // With no terminal, nobody can answer the question.
        let words = if words.is_empty() { "--yes" } else { words };
        let mut shell = scratch.command("sh");
        shell.args(["-c", &format!("exec \"$0\" {words}")]).arg(hookproof_binary());
        let run = Run::of(shell.env_remove("HOOKPROOF_SANDBOX"));
        let printed = without_times(&run.stdout);
        for line in shown.lines().filter(|line| *line != "...") {
            assert!(printed.contains(&without_times(line)), "{page} shows {line:?} for {words}{run}");
        }
    }
}

cases! { shows_real_output:
    #[ignore = "needs bubblewrap and jq"]
    the_readme("README.md", &["docs/hooks.md", "README.md"]);
    #[ignore = "needs bubblewrap and jq"]
    the_page_on_audits("docs/hooks.md", &["docs/hooks.md"]);
    #[ignore = "needs bubblewrap and jq"]
    the_page_on_tests("docs/testing.md", &["docs/testing.md"]);
}
