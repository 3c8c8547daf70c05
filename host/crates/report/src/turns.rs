//! A session in words.

use hookproof_model::report::{Report, SessionHook, SessionReport};
use hookproof_model::text::{duration, grouped};

fn session_of(report: &Report) -> Option<&SessionReport> {
    if let Report::Session(session) = report { Some(session) } else { None }
}

/// The hooks that would have stopped something.
pub fn guards(report: &Report) -> Vec<&SessionHook> {
    session_of(report)
        .iter()
        .flat_map(|session| &session.hooks)
        .filter(|hook| !hook.stopped.is_empty())
        .collect()
}

/// Such as "You wait 4.2 s in all, 84 ms a turn. The hooks add no context."
pub fn totals(report: &Report) -> Option<String> {
    let session = session_of(report)?;
    let turns = session.turns.max(1);
    let [all, each, tokens] =
        [session.context_chars, session.context_chars / turns, session.context_tokens].map(grouped);
    let context = match session.context_chars {
        0 => "no context".into(),
        _ => format!("{all} characters of context (about {tokens} tokens), {each} a turn"),
    };
    Some(format!(
        "You wait {} in all, {} a turn. The hooks add {context}.",
        duration(session.wait_ms),
        duration(session.wait_ms / turns as f64)
    ))
}
