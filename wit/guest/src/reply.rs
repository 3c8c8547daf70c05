//! A tool's answer as it is compared: blocks of JSON, without `_meta`.

use serde_json::{Value, json};

use crate::diff::{self, Difference};
use crate::host::event::{self, Effect};
use crate::host::trial::{self, Call, Outcome};
use crate::{Failure, Tool};

/// One answer, split into named blocks such as `content[0]` and `structuredContent`.
pub struct Payload {
    pub blocks: Vec<(String, Value)>,
}

impl Payload {
    /// The answer to a call, or `None` if it got none.
    pub fn of(call: &Call) -> Result<Option<Self>, Failure> {
        if let Outcome::Rejected(error) = &call.outcome {
            let error = json!({ "code": error.code, "message": error.message });
            return Ok(Some(Self { blocks: vec![("error".into(), error)] }));
        }
        trial::read_reply(call.id).map(|text| Self::parse(&text)).transpose()
    }

    /// Reads the `result` of `tools/call`. A text block that holds JSON becomes that JSON.
    pub fn parse(result: &str) -> Result<Self, Failure> {
        let mut result = parse_from_host(result)?;
        let mut take = |key| result.get_mut(key).map(Value::take).unwrap_or_default();
        let mut blocks = match take("content") {
            Value::Array(items) => items
                .into_iter()
                .enumerate()
                .map(|(index, item)| (format!("content[{index}]"), content(item)))
                .collect(),
            Value::Null => Vec::new(),
            other => vec![("content".into(), other)],
        };
        for key in ["structuredContent", "toolResult", "isError"] {
            match take(key) {
                Value::Null | Value::Bool(false) => {}
                value => blocks.push((key.into(), value)),
            }
        }
        Ok(Self { blocks })
    }

    pub fn block(&self, name: &str) -> Option<&Value> {
        self.blocks.iter().find(|(block, _)| block == name).map(|(_, value)| value)
    }

    /// Where `later` differs from this answer, block by block.
    pub fn differences<'a>(&'a self, later: &'a Self) -> Vec<(&'a str, Difference<'a>)> {
        let added = later.blocks.iter().filter(|(name, _)| self.block(name).is_none());
        let mut found = Vec::new();
        for (name, _) in self.blocks.iter().chain(added) {
            let differences = diff::differences(self.block(name), later.block(name));
            found.extend(differences.into_iter().map(|difference| (name.as_str(), difference)));
        }
        found
    }
}

fn content(mut block: Value) -> Value {
    if block["type"] == "text"
        && let Some(Value::String(text)) = block.get_mut("text")
    {
        return json_or_text(std::mem::take(text));
    }
    for holder in ["", "/resource"] {
        if let Some(Value::Object(members)) = block.pointer_mut(holder) {
            members.remove("_meta");
        }
    }
    if let Some(held) = block.pointer_mut("/resource/text")
        && let Value::String(text) = held
    {
        *held = json_or_text(std::mem::take(text));
    }
    block
}

/// Parses with no limit on nesting: the host has applied the user's.
fn parse_from_host(text: &str) -> Result<Value, Failure> {
    let mut parser = serde_json::Deserializer::from_str(text);
    parser.disable_recursion_limit();
    Ok(parser.into_iter().next().transpose()?.unwrap_or_default())
}

/// The JSON that a text holds, else the text itself.
pub fn json_or_text(text: String) -> Value {
    serde_json::from_str(&text).unwrap_or(Value::String(text))
}

/// Whether the calls are a hook's, and neither Claude nor the person gets anything of their replies.
pub fn is_unseen(calls: &[Call]) -> bool {
    let has_no_effect = |reading: event::Reading| matches!(reading.effect, Effect::Nothing | Effect::Dropped);
    distinct(calls).iter().all(|call| event::read(call.id).is_some_and(has_no_effect))
}

/// The calls that got an answer, leaving out each whose bytes repeat an earlier one in `calls`.
pub fn distinct(calls: &[Call]) -> Vec<&Call> {
    let mut seen = Vec::new();
    let is_new = |call: &&Call| match &call.outcome {
        Outcome::Replied(reply) if seen.contains(&reply.same_as) => false,
        Outcome::Replied(reply) => {
            seen.push(reply.same_as);
            true
        }
        outcome => matches!(outcome, Outcome::Rejected(_)),
    };
    calls.iter().filter(is_new).collect()
}

impl Call {
    /// Whether the tool gave a result that is no error, flagged or not.
    pub fn is_usable(&self) -> bool {
        self.succeeded() && trial::is_usable(self.id)
    }

    /// Whether the tool gave a result without `isError`.
    pub fn succeeded(&self) -> bool {
        matches!(self.outcome, Outcome::Replied(reply) if !reply.is_error)
    }

    /// What went wrong, in the server's words where it gave any. For a success, its text.
    pub fn error_text(&self) -> String {
        match &self.outcome {
            Outcome::Replied(_) => {
                let result = trial::read_reply(self.id)
                    .and_then(|text| parse_from_host(&text).ok())
                    .unwrap_or_default();
                let blocks = result["content"].as_array().into_iter().flatten();
                blocks.filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n")
            }
            Outcome::Rejected(error) => error.message.clone(),
            Outcome::TimedOut => "no answer before the deadline".into(),
            Outcome::ServerDied(why) | Outcome::Lost(why) => why.clone(),
        }
    }

    /// Whether the server answered at all, with a result or an error.
    pub fn was_answered(&self) -> bool {
        matches!(self.outcome, Outcome::Replied(_) | Outcome::Rejected(_))
    }
}

/// What the tool and the user declare about its replies.
pub struct Waivers {
    /// Replies may differ anywhere.
    pub nondeterministic: bool,
    /// Timestamps and ids in a reply are stored ones.
    pub cacheable: bool,
    volatile: Vec<String>,
}

impl Waivers {
    pub fn of(listing: &Value) -> Self {
        let expected = trial::expected();
        let claims = |key| listing["annotations"][key] == true || listing["_meta"][key] == true;
        Self {
            nondeterministic: expected.nondeterministic || claims("nondeterministic"),
            cacheable: claims("cacheable"),
            volatile: expected.volatile,
        }
    }

    /// Whether a place lies at or below a volatile one, in which `*` stands for any key or index.
    pub fn cover(&self, pointer: &str) -> bool {
        self.volatile.iter().any(|volatile| {
            let mut steps = pointer.split('/');
            volatile.split('/').all(|wanted| steps.next().is_some_and(|step| wanted == "*" || wanted == step))
        })
    }
}

impl Tool {
    /// The tool's entry in `tools/list`.
    pub fn parsed_listing(&self) -> Result<Value, Failure> {
        parse_from_host(&self.listing)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn meta_and_the_spelling_of_json_text_are_no_difference() -> Result<(), Failure> {
        let first = Payload::parse(
            r#"{"_meta":{"n":1},"content":[{"type":"text","text":"{\"a\":1,\"b\":2}"},{"type":"image","_meta":1}]}"#,
        )?;
        let second = Payload::parse(
            r#"{"isError":false,"content":[{"type":"text","text":"{ \"b\":2, \"a\":1 }"},{"type":"image","_meta":2}]}"#,
        )?;
        assert!(first.differences(&second).is_empty());
        Ok(())
    }

    #[test]
    fn a_volatile_place_covers_what_is_below_it_and_no_neighbour() {
        let waivers = Waivers {
            nondeterministic: false,
            cacheable: false,
            volatile: vec!["/at".into(), "/hits/*/ms".into()],
        };
        assert!(waivers.cover("/at") && waivers.cover("/at/zone") && waivers.cover("/hits/3/ms"));
        assert!(!waivers.cover("/attempt") && !waivers.cover("/hits/3") && !waivers.cover(""));
    }
}
