//! Claude Code drops a whole plugin, settings file or server for one value that it does not accept,
//! however little that has to do with hooks.

use hookproof_claude::RULES;
use hookproof_config::Source;
use hookproof_model::{Excerpt, json};
use serde_json::Value;

use crate::fault::FaultKind;
use crate::hook::Hook;

pub struct Rejection {
    pub why: String,
    pub excerpt: Excerpt,
}

impl Rejection {
    /// `value` stands at `pointer` in `source`, and `schema` is one of `RULES.accepts`.
    pub fn of(schema: &Value, source: &Source, pointer: &str, value: &Value) -> Option<Self> {
        let json::Violation { pointer: inside, message: violation, .. } =
            json::violations(schema, value).ok()?.into_iter().next()?;
        let key = inside.split('/').nth(1);
        let why = match key.map(|key| (key, schema["properties"][key]["description"].as_str())) {
            Some((key, Some(wanted))) => format!("`{key}` must be {wanted}"),
            Some(_) => format!("for `{}`, {violation}", inside[1..].replace('/', ".")),
            None => violation,
        };
        Some(Self { why, excerpt: source.value_at(&format!("{pointer}{inside}")) })
    }

    /// A flaw under an event that guards, in what is no entry.
    pub fn of_guards(source: &Source, document: &Value) -> Option<Self> {
        let events = document["hooks"].as_object()?.iter();
        events.filter(|(name, _)| RULES.event(name).is_some_and(|event| event.guards)).find_map(
            |(name, groups)| {
                let flaw = Self::of(&RULES.accepts.guard, source, &json::pointer_to("/hooks", name), groups)?;
                Some(Self { why: format!("under {name}, {}", flaw.why), ..flaw })
            },
        )
    }

    /// For any file but settings, which alone may be UTF-16.
    pub fn of_encoding(source: &Source) -> Option<Self> {
        let why = "it is saved as UTF-16, and must be UTF-8";
        (!source.was_utf8).then(|| Self { why: why.into(), excerpt: source.value_at("") })
    }

    pub fn of_syntax(source: &Source) -> Option<Self> {
        let lax =
            source.not_strict_json().map(|excerpt| Self { why: "it is not strict JSON".into(), excerpt });
        Self::of_encoding(source).or(lax)
    }

    /// `whole` is what is dropped, and these are the hooks in it.
    pub fn report(&self, whole: &str, hooks: &mut [Hook]) {
        let message = format!("Claude Code {} drops {whole}: {}", RULES.version, self.why);
        for hook in hooks.iter_mut().filter(|hook| hook.is_loaded()) {
            hook.add_fault(FaultKind::NeverFires, &message, self.excerpt.clone(), None);
        }
    }

    /// For a finding that marks another place.
    pub fn with_place(&self) -> String {
        format!("{}: {}", self.excerpt.position(), self.why)
    }
}
