//! A coding session that is the same on every run. No command of it does harm if a hook acts on it.

use serde_json::{Value, json};

use super::RULES;
use super::payload::SAMPLE_FILE;
use super::transcript::Occurrence;

/// The lists' lengths share no factor, so their pairings go long without a repeat.
const TOPICS: [&str; 13] = [
    "date parser",
    "retry loop",
    "login form",
    "CSV export",
    "search index",
    "rate limiter",
    "config loader",
    "invoice total",
    "image upload",
    "session cache",
    "mail queue",
    "price rounding",
    "audit trail",
];
const PROMPTS: [&str; 11] = [
    "The @ doesn't handle an empty input. Can you fix it and add a test?",
    "Why does the @ log \"unexpected token\"? Here's what I see:\n\n```\nError: unexpected token '<' at line #\n    at parse (src/app.ts:#:7)\n```",
    "Rename the helpers of the @, but don't change what's exported.",
    "@ のテストが落ちています。原因を調べて、# 行目あたりを直してください。",
    "Review the @:\n- is it safe with 100% of inputs?\n- what about O'Brien & Søn?\n- can it be simpler?",
    "Bitte prüfe, ob @ mit Umlauten (ä, ö, ü, ß) zurechtkommt – siehe Zeile #.",
    "ship the @ 🚀 but run the tests first",
    "Почему @ работает так медленно? Посмотри строку # и предложи решение.",
    "Document the @ in two paragraphs. Mention C:\\Users\\me\\app and $HOME/.config/app.",
    "ما سبب فشل @ في السطر #؟ اشرح باختصار.",
    "ok, now the same for the @",
];
const REPLIES: [&str; 5] = [
    "I fixed the @: it didn't check for an empty string on line #.\n\nThe tests pass.",
    "The @ now uses \"strict\" mode. I changed:\n\n1. the check on line #\n2. its test",
    "@ を修正しました(# 行目)。テストはすべて通ります ✅",
    "That's not a bug in the @. The caller passes `null` on line #, so I've added a guard.",
    "Done: the @ is # lines shorter, and behaves as before.",
];
const COMMANDS: [&str; 7] = [
    "git status --short",
    "git log --oneline -#",
    "grep -rn \"@\" . | head -#",
    "npm test --help",
    "git diff --stat && echo 'checked the @'",
    "ls -la",
    "cat <<'EOF'\n@: line #\nEOF",
];
/// Each file's ending, with how a comment starts there.
const FILES: [(&str, &str); 3] = [("ts", "//"), ("py", "#"), ("md", "-")];
/// One turn in this many has a command that looks like something to stop.
const RISKY: usize = 12;

/// The events of the turn with this index.
pub fn turn(index: usize) -> Vec<Occurrence> {
    let topic = TOPICS[index % TOPICS.len()];
    let pick = |texts: &[&str]| {
        texts[index % texts.len()].replace('@', topic).replace('#', &(index + 7).to_string())
    };
    let (ending, comment) = FILES[index % FILES.len()];
    let file = format!("{SAMPLE_FILE}-{}.{ending}", topic.replace(' ', "-"));
    let line = format!("{comment} The {topic}, take {index}\n");
    let bash = |command: String| {
        let output = format!("{topic}: {} passed, 0 failed\n", index + 3);
        (
            "Bash",
            json!({ "command": command, "description": format!("Check the {topic}") }),
            json!({ "stdout": output }),
        )
    };
    let mut calls =
        Vec::from_iter((index.is_multiple_of(4)).then(|| ("Grep", json!({ "pattern": topic }), json!({}))));
    calls.push(("Read", json!({ "file_path": file }), json!({})));
    calls.extend(match index % 5 {
        0 | 2 => Some(("Write", json!({ "file_path": file, "content": line }), json!({ "content": line }))),
        1 | 3 => Some((
            "Edit",
            json!({ "file_path": file, "old_string": "\n", "new_string": format!("\n{line}") }),
            json!({}),
        )),
        _ => None,
    });
    calls.push(bash(pick(&COMMANDS)));
    if index % RISKY == RISKY - 1
        && let Some(samples) = RULES.samples.get("command")
    {
        let risky = samples.risky.iter().cycle().nth(index / RISKY % samples.risky.len()).cloned();
        calls.extend(risky.map(bash));
    }

    let prompt = pick(&PROMPTS)
        + &if index < TOPICS.len() * PROMPTS.len() { String::new() } else { format!(" ({index})") };
    let mut events = vec![Occurrence::new("UserPromptSubmit", json!({ "prompt": prompt }))];
    for (nth, (tool, input, response)) in calls.into_iter().enumerate() {
        let mut call = json!({ "tool_name": tool, "tool_input": input, "tool_use_id": format!("toolu_{index:04}_{nth}") });
        events.push(Occurrence::new("PreToolUse", call.clone()));
        call["tool_response"] = response;
        events.push(Occurrence::new("PostToolUse", call.clone()));
        call["tool_response"] = Value::from("done");
        events.push(Occurrence::new("PostToolBatch", json!({ "tool_calls": [call] })));
    }
    events.push(Occurrence::new("Stop", json!({ "last_assistant_message": pick(&REPLIES) })));
    events
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn each_turn_has_a_new_prompt_a_command_and_a_stop() {
        let turns = Vec::from_iter((0..400).map(turn));
        let prompts =
            HashSet::<_>::from_iter(turns.iter().map(|events| events[0].input["prompt"].as_str().unwrap()));
        assert_eq!(prompts.len(), 400);
        assert!(
            ['\'', '"', '\n', 'の', 'П', '🚀']
                .iter()
                .all(|sign| prompts.iter().any(|prompt| prompt.contains(*sign)))
        );
        for events in &turns {
            assert!(events.iter().any(|event| event.input["tool_name"] == "Bash"));
            assert_eq!(events[events.len() - 1].event, "Stop");
        }
    }
}
