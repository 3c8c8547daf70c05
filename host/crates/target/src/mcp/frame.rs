//! Picks the JSON-RPC messages out of a line that a server wrote, and repairs what can be repaired.

use std::collections::BTreeMap;

use hookproof_model::json;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

/// How many `{` of a line are tried as the start of a message.
const STARTS_TRIED: usize = 32;

/// A message whose members are still the bytes that were sent.
#[derive(Debug, Default)]
pub struct Envelope<'a> {
    pub jsonrpc: Option<&'a RawValue>,
    pub id: Option<&'a RawValue>,
    pub method: Option<String>,
    pub result: Option<&'a RawValue>,
    pub error: Option<&'a RawValue>,
    /// The names of all its members, be they null or unknown.
    pub members: Vec<String>,
}

impl<'de> Deserialize<'de> for Envelope<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let members = BTreeMap::<String, &RawValue>::deserialize(deserializer)?;
        let member = |name: &str| members.get(name).copied().filter(|raw| raw.get() != "null");
        Ok(Self {
            jsonrpc: member("jsonrpc"),
            id: member("id"),
            method: member("method").and_then(|raw| serde_json::from_str(raw.get()).ok()),
            result: members.get("result").copied(),
            error: member("error"),
            members: members.into_keys().collect(),
        })
    }
}

impl Envelope<'_> {
    /// The client's ids are numbers. Some servers send them back as text.
    pub fn numeric_id(&self) -> Option<i64> {
        self.id?.get().trim_matches('"').trim_end_matches(".0").parse().ok()
    }

    /// A JSON log line may have an `id` or an `error` too.
    fn is_json_rpc(&self) -> bool {
        self.jsonrpc.is_some()
            || (self.id.is_some() && self.result.is_some_and(|result| result.get().starts_with('{')))
    }
}

#[derive(Debug, Default)]
pub struct Frame<'a> {
    pub messages: Vec<Envelope<'a>>,
    /// Whether the line also holds something that is no message.
    pub has_other_text: bool,
    pub is_batch: bool,
    /// The text in front of the first message, if there is any.
    pub lead: Option<&'a str>,
}

pub fn split(line: &str) -> Frame<'_> {
    let mut frame = Frame::default();
    let mut rest = line.trim();
    if rest.starts_with("[{")
        && let Ok(batch) = serde_json::from_str::<Vec<Envelope>>(rest)
        && batch.iter().all(Envelope::is_json_rpc)
    {
        return Frame { messages: batch, is_batch: true, ..frame };
    }
    let mut failures = 0;
    while failures < STARTS_TRIED
        && let Some(start) = rest.find('{')
    {
        frame.has_other_text |= !rest[..start].trim_matches([' ', '\r', '\u{feff}']).is_empty();
        let mut stream = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<Envelope>();
        let taken = match stream.next() {
            Some(Ok(message)) if message.is_json_rpc() => {
                if frame.messages.is_empty() && frame.has_other_text {
                    frame.lead = Some(line[..line.trim_end().len() - rest.len() + start].trim());
                }
                frame.messages.push(message);
                stream.byte_offset()
            }
            // A message that a log line quotes as a member is not one that was sent.
            Some(Ok(_)) => {
                frame.has_other_text = true;
                stream.byte_offset()
            }
            _ => {
                frame.has_other_text = true;
                failures += 1;
                1
            }
        };
        rest = &rest[start + taken..];
    }
    frame.has_other_text |= !rest.is_empty();
    frame
}

/// The line with `null` for each `NaN` and `Infinity`, if it has any. Python writes them.
pub fn without_non_numbers(line: &str) -> Option<String> {
    let mut repaired = String::new();
    let mut copied = 0;
    for (at, _) in json::outside_strings(line).filter(|(_, byte)| matches!(byte, b'N' | b'I' | b'-')) {
        if let Some(word) = ["NaN", "Infinity", "-Infinity"]
            .into_iter()
            .find(|word| at >= copied && line[at..].starts_with(word))
        {
            repaired.extend([&line[copied..at], "null"]);
            copied = at + word.len();
        }
    }
    (copied > 0).then(|| repaired + &line[copied..])
}

/// Whether a line that does not parse was meant as a reply.
pub fn is_broken_reply(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with('{')
        && (line.starts_with("{\"result\"")
            || (line.contains("\"jsonrpc\"") && (line.contains("\"result\"") || line.contains("\"error\""))))
        && serde_json::from_str::<serde::de::IgnoredAny>(line).is_err()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use hookproof_model::surrogates::without_lone_surrogates;
    use hookproof_testing::seeded;

    const REPLY: &str = r#"{"jsonrpc":"2.0","id":"7","result":{"a":"}"}}"#;

    #[test]
    fn a_log_line_is_no_message_even_if_it_quotes_one() {
        assert!(split(r#"{"level":"info","id":7,"error":"disk"}"#).messages.is_empty());
        assert!(split(&format!(r#"{{"sent":{REPLY}}}"#)).messages.is_empty());
    }

    #[test]
    fn only_lone_surrogates_and_bare_non_numbers_are_repaired() {
        assert_eq!(
            without_lone_surrogates(r#""\ud83d\ude00 \ud83d \\ud83d""#),
            r#""\ud83d\ude00 \ufffd \\ud83d""#
        );
        assert_eq!(
            without_non_numbers(r#"["NaN",NaN,-Infinity,-1]"#).as_deref(),
            Some(r#"["NaN",null,null,-1]"#)
        );
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_reply_is_found_behind_any_unterminated_text(before in "[ -z{}é]{0,24}", after in "[a-z ]{0,8}") {
            let line = format!("{before}.{REPLY}{after}");
            let ids: Vec<_> = split(&line).messages.iter().map(Envelope::numeric_id).collect();
            prop_assert_eq!(ids, [Some(7)]);
        }

        #[test]
        fn no_line_makes_the_reader_panic(line in r#"[{}\[\]":,\\uUdD89aNIé0-9 -]{0,60}"#) {
            let repaired = without_lone_surrogates(&line);
            prop_assert!(split(&repaired).messages.is_empty());
            prop_assert!(without_non_numbers(&repaired).is_none_or(|text| text.contains("null")));
        }
    }
}
