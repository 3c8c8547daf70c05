//! What the client refuses of an MCP server's messages, though they can be read.

use std::collections::{BTreeMap, HashSet};

use hookproof_model::{Rejection, RejectionKind, json};
use serde_json::Value;
use serde_json::value::RawValue;

/// How a reply came.
pub struct Framing<'a> {
    /// The names of the message's members.
    pub members: &'a [String],
    pub is_in_a_batch: bool,
    /// Other text on its line.
    pub beside: Option<&'a str>,
}

fn rejection(kind: RejectionKind, why: impl Into<String>) -> Option<Rejection> {
    Some(Rejection { why: why.into(), kind })
}

pub fn in_words(Rejection { why, kind }: &Rejection, event: &str) -> String {
    let then = match kind {
        RejectionKind::Dropped => "Claude Code never reads it, and waits out the hook's timeout",
        RejectionKind::Unreadable if event == "PreToolUse" => {
            "Claude Code then refuses the tool call, whatever the reply says"
        }
        _ => "the hook fails each time, whatever the tool says",
    };
    format!("{why}; {then}")
}

pub fn of_framing(Framing { members, is_in_a_batch, beside }: &Framing) -> Option<Rejection> {
    let has = |name: &str| members.iter().any(|member| member == name);
    let unknown = members.iter().find(|name| !["jsonrpc", "id", "result", "error"].contains(&name.as_str()));
    match (beside, unknown) {
        (Some(text), _) => {
            rejection(RejectionKind::Dropped, format!("the reply shares its line with the text `{text}`"))
        }
        _ if *is_in_a_batch => rejection(RejectionKind::Dropped, "the reply comes in a batch"),
        _ if !has("jsonrpc") => rejection(RejectionKind::Dropped, "the reply has no `jsonrpc`"),
        (_, Some(name)) => {
            rejection(RejectionKind::Dropped, format!("the reply has `{name}` beside `result`"))
        }
        _ if has("error") && has("result") => {
            rejection(RejectionKind::Unreadable, "the reply has `error` beside `result`")
        }
        _ => None,
    }
}

/// `is_modern` is whether the connection began with `server/discover`.
pub fn of_result(result: &str, is_modern: bool) -> Option<Rejection> {
    // A large text is not copied.
    type Members<'a> = BTreeMap<String, &'a RawValue>;
    let is_no = |members: &Members, key: &str, starts: &[char]| {
        members.get(key).is_some_and(|raw| !raw.get().starts_with(starts))
    };
    let result: Members = json::parse(result).ok()?;
    let blocks: Vec<Members> =
        result.get("content").and_then(|content| json::parse(content.get()).ok()).unwrap_or_default();
    if is_no(&result, "_meta", &['{']) {
        return rejection(RejectionKind::Unreadable, "`_meta` is no object");
    }
    let why = if is_no(&result, "isError", &['t', 'f']) {
        "`isError` is neither true nor false"
    } else if !is_modern && is_no(&result, "structuredContent", &['{']) {
        "`structuredContent` is no object"
    } else if is_no(&result, "content", &['[']) {
        "`content` is no list"
    } else if blocks.iter().any(|block| is_no(block, "text", &['"'])) {
        "a block's `text` is no string"
    } else if blocks.iter().any(|block| is_no(block, "annotations", &['{'])) {
        "a block's `annotations` are no object"
    } else {
        return None;
    };
    rejection(RejectionKind::Error, why)
}

/// For the result of `initialize`.
pub fn of_handshake(result: &Value) -> Option<Rejection> {
    let needed = ["/capabilities", "/serverInfo", "/serverInfo/name", "/serverInfo/version"];
    let missing = needed.iter().find(|pointer| result.pointer(pointer).is_none_or(Value::is_null));
    let why = match (missing, result["protocolVersion"].as_str()) {
        (Some(missing), _) => format!("has no `{}`", missing[1..].replace('/', ".")),
        (
            _,
            Some("2024-10-07" | "2024-11-05" | "2025-03-26" | "2025-06-18" | "2025-11-25" | "2026-07-28"),
        ) => return None,
        _ => format!("names the unknown revision {}", result["protocolVersion"]),
    };
    rejection(
        RejectionKind::Error,
        format!("the answer to `initialize` {why}, so the server stays unconnected"),
    )
}

/// Why the client leaves a tool with this input schema out of its list.
pub fn why_unlisted(schema: &Value) -> Option<String> {
    fn check<'a>(
        schema: &'a Value,
        is_property: bool,
        names: &mut HashSet<String>,
    ) -> Result<(), (&'a Value, &'static str)> {
        if let Some(name) = schema.get("x-mcp-header") {
            let token = name.as_str().filter(|name| http::HeaderName::try_from(*name).is_ok());
            let kinds =
                schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
            match token {
                None => return Err((name, "is no name of a header")),
                Some(_) if !is_property => return Err((name, "is not on a plain property")),
                Some(_)
                    if schema["type"] == "null"
                        || kinds
                            .iter()
                            .any(|kind| ["object", "array", "number"].iter().any(|other| kind == other)) =>
                {
                    return Err((name, "is on a property that is no string, integer or boolean"));
                }
                Some(token) if !names.insert(token.to_lowercase()) => return Err((name, "is used twice")),
                Some(_) => {}
            }
        }
        let mut properties = schema["properties"].as_object().into_iter().flatten();
        properties.try_for_each(|(_, property)| check(property, true, names))?;
        schema.get("items").map_or(Ok(()), |items| check(items, false, names))
    }
    let (name, why) = check(schema, false, &mut HashSet::new()).err()?;
    Some(format!("its `x-mcp-header` {name} {why}, so a client does not list it"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_list_as_structured_content_is_taken_only_in_the_newer_era() {
        let result = json!({ "content": [], "structuredContent": [1] }).to_string();
        assert!(of_result(&result, false).is_some() && of_result(&result, true).is_none());
    }

    #[test]
    fn a_header_needs_a_valid_name_of_its_own_and_a_plain_type() {
        let with = |kind: &str, name: &str| {
            let region = json!({ "type": "string", "x-mcp-header": "Region" });
            why_unlisted(
                &json!({ "properties": { "a": region, "b": { "type": kind, "x-mcp-header": name } } }),
            )
        };
        assert_eq!(with("integer", "Zone"), None);
        for (kind, name) in [
            ("string", ""),
            ("string", "My Zone"),
            ("string", "REGION"),
            ("object", "Zone"),
            ("null", "Zone"),
        ] {
            assert!(with(kind, name).is_some(), "{kind} {name}");
        }
    }
}
