//! What each fuzz target does with its bytes.

use futures::StreamExt;
use hookproof_analysis as analysis;
use hookproof_claude as claude;
use hookproof_model::{self as model, Console, Context, Recording, Secrets};
use hookproof_target::mcp;
use serde_json::json;

#[derive(Default)]
struct Silent(Secrets);

impl Console for Silent {
    fn warn(&self, _: &str) {}

    fn log(&self, _: &str, _: &str) {}

    fn announce(&self, _: &str) {}

    fn progress(&self, _: usize, _: usize, _: &str) {}

    fn confirm(&self, _: &str) -> bool {
        false
    }

    fn secrets(&self) -> &Secrets {
        &self.0
    }
}

fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|byte| *byte == b'\n')
}

/// The lines are a server's, while requests 1 to 3 wait.
pub fn tap(bytes: &[u8]) {
    let tap = mcp::tap::Tap::new(&Context {
        limits: Default::default(),
        console: std::sync::Arc::new(Silent::default()),
    });
    for (method, id) in ["initialize", "tools/list", "tools/call"].into_iter().zip(1..) {
        tap.outgoing(
            &serde_json::from_value(json!({ "jsonrpc": "2.0", "id": id, "method": method })).unwrap(),
        );
    }
    lines(bytes).for_each(|line| drop(tap.incoming(line)));
    for call in (1..=3).filter_map(|id| tap.take(id)) {
        let _ = (call.error_text(), analysis::usable::is_usable(&call, true));
    }
}

pub fn events(bytes: &[u8]) {
    const LONGEST: usize = 64;
    let events: Vec<_> = futures::executor::block_on(mcp::events::of(bytes, LONGEST).collect());
    assert!(
        events
            .iter()
            .map_while(|event| event.as_ref().ok())
            .all(|event| event.data.iter().all(|data| data.len() <= LONGEST))
    );
}

pub fn template(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let event = json!({ "prompt": "é ${prompt}", "tool_input": { "edits": [{ "a": 1.5 }, null] } });
    let rendered = claude::template::render(&json!({ "text": text }), &event);
    assert!(text.contains("${") || rendered["text"] == *text);
    claude::template::left_over(&text);
}

/// The first line is the rule, and the rest the command or the path.
pub fn condition(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let (rule, input) = text.split_once('\n').unwrap_or(("Bash(git *)", &text));
    if let Ok(condition) = claude::condition::Condition::parse(rule) {
        let event = json!({ "tool_name": condition.tool, "cwd": "/p", "tool_input": { "command": input, "file_path": input } });
        condition.matches(&event, "/p".as_ref(), "/h".as_ref());
    }
}

pub fn transcript(bytes: &[u8]) {
    let mut transcript = claude::transcript::Transcript::default();
    lines(bytes).for_each(|line| drop(transcript.take(line)));
    transcript.finish();
}

/// One tool of a recording, which is then analysed.
pub fn recording(bytes: &[u8]) {
    let Ok(recording) = serde_json::from_slice::<Recording>(bytes) else { return };
    analysis::analyse(&recording);
    let is_experiment =
        |index: &usize| matches!(recording.entries[*index], model::recording::Entry::Experiment { .. });
    (0..recording.entries.len())
        .filter(is_experiment)
        .for_each(|index| drop(analysis::experiment(&recording, index)));
}
