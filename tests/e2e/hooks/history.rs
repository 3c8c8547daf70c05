//! `history`: what the transcripts say that the hooks did.

use super::*;

const FROZEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/transcripts/failing-hook.jsonl");

fn history(format: &str) -> Run {
    let scratch = Scratch::new();
    let cut_off = std::fs::read_to_string(FROZEN).unwrap() + "{\"type\": \"attach";
    scratch.write("project/past.jsonl", cut_off);
    scratch.write_json(SETTINGS, &on("PreToolUse", command(r#""$CLAUDE_PROJECT_DIR"/gone.sh"#)));
    scratch.run(&["history", "past.jsonl", "-o", format])
}

#[test]
fn a_hook_that_failed_is_found_in_a_transcript_that_the_client_wrote() {
    let run = history("json");
    assert!(run.hooks().iter().any(|hook| hook["verdict"] == "FAIL"), "{run}");
    run.exits(1).says("hookproof try");
}

#[test]
fn no_format_quotes_the_prompt() {
    for format in ["human", "json", "junit", "sarif", "markdown", "html"] {
        history(format).exits(1).never_says("PROMPT");
    }
}
