//! Does ordinary text work wherever plain words do?

use hookproof_guest::host::trial::Call;
use hookproof_guest::host::{event, experiments};
use hookproof_guest::reply::json_or_text;
use hookproof_guest::texts::Texts;
use hookproof_guest::{Code, Failure, Finding, Severity, Tool, Value};

pub const BREAKS_ON_TEXT: Code = Code {
    id: "ERR-003",
    severity: Severity::Fail,
    title: "Ordinary text gives an error where plain words work",
    explanation: "A hook passes on prompts and replies as they are, with their apostrophes, quotes, line \
        breaks and emoji. A tool that pastes them into SQL, a search or a shell fails on those events, and \
        can be made to run what the text says.",
    fix: "Bind the text as a parameter. For a full-text search, quote each word.",
};

const PLACES: usize = 3;
const TEXTS: [(&str, &str); 4] = [
    ("an apostrophe", "that doesn't work"),
    ("a quote", "the 5\" screen"),
    ("a line break", "one line\nanother line"),
    ("an emoji", "ship it 🚀 now"),
];

/// Beside a call with plain words that worked, these are enough to tell an error.
const SIGNS: [&str; 4] = ["syntax error", "unrecognized token", "unterminated", "could not save"];

fn is_fine(call: &Call) -> bool {
    let words = call.error_text().to_lowercase();
    call.is_usable() && !(words.len() < 500 && SIGNS.iter().any(|sign| words.contains(sign)))
}

/// A command says it on stderr, which only its reading has.
fn what_it_said(call: &Call) -> Value {
    let reading = event::read(call.id).filter(|reading| reading.is_failure);
    reading.map_or_else(|| call.error_text().into(), |reading| json_or_text(reading.text))
}

pub fn findings(tool: &Tool, tried: &mut Vec<String>) -> Result<Vec<Finding>, Failure> {
    let (texts, mut findings) = (Texts::of_trial(tool)?, Vec::new());
    for place in texts.places.iter().filter(|place| place.is_prose).take(PLACES) {
        let with = |words: &str| texts.with(&[place], words);
        let works = |words: &str| Ok::<_, Failure>(is_fine(&experiments::call_with(&with(words))?));
        if !works("some rather plain words")? {
            continue;
        }
        tried.push(format!("with ordinary text as `{}`", place.pointer));
        let is_one_line = ["title", "subject"].contains(&place.word.as_str());
        let (mut kinds, mut first) = (Vec::new(), None);
        for (kind, words) in TEXTS {
            if !texts.allows(&with(words)) || (is_one_line && words.contains('\n')) {
                continue;
            }
            let call = experiments::call_with(&with(words))?;
            if !is_fine(&call) {
                kinds.push(kind);
                first.get_or_insert(call);
            }
        }
        // It may have stopped working for any text, as after a rate limit or a name that is taken now.
        if let Some(call) = first
            && works("more rather plain words")?
        {
            let message = format!("plain words work, but not a text with {}", kinds.join(", or "));
            findings.push(
                BREAKS_ON_TEXT.finding(message).at("arguments", &place.pointer).showing(&what_it_said(&call)),
            );
        }
    }
    Ok(findings)
}
