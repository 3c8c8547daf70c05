//! Reads one answer: what it means as evidence, and what rmcp needs to be told of it.

use hookproof_claude::wire;
use hookproof_model::{Limit, Limits, Outcome, Rejection, json};
use rmcp::model::{ListToolsResult, ServerResult};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::frame::Envelope;

/// The kinds of request whose answers are read differently.
#[derive(Clone, Copy, PartialEq)]
pub enum Asked {
    Initialize,
    Discover,
    ToolList,
    Call,
}

impl Asked {
    pub fn by(method: &str) -> Self {
        match method {
            "initialize" => Self::Initialize,
            "server/discover" => Self::Discover,
            "tools/list" => Self::ToolList,
            _ => Self::Call,
        }
    }
}

pub fn outcome(message: &Envelope, asked: Asked, had_non_numbers: bool, limits: &Limits) -> Outcome {
    #[derive(Deserialize)]
    struct Flags<'a> {
        #[serde(borrow, rename = "isError")]
        is_error: Option<&'a RawValue>,
    }

    if let Some(error) = message.error {
        let error: Value = serde_json::from_str(error.get()).unwrap_or_default();
        let message = error["message"].as_str().or(error.as_str()).unwrap_or_default().into();
        return Outcome::Rejected { code: error["code"].as_i64().unwrap_or_default(), message };
    }
    let Some(raw) = message.result.map(RawValue::get).filter(|raw| raw.starts_with('{')) else {
        return Outcome::Lost("the reply has no `result` object".into());
    };
    if asked == Asked::Call && had_non_numbers {
        return Outcome::Lost("the reply holds NaN or Infinity, so it is not JSON".into());
    }
    // In a list of tools, only the one tool that is too deep is at fault.
    if asked != Asked::ToolList && json::is_deeper_than(raw, limits.count(Limit::JsonDepth)) {
        return Outcome::Lost(format!("the reply's nesting is over {}", limits.describe(Limit::JsonDepth)));
    }
    let flag = (raw.contains("isError")).then(|| serde_json::from_str::<Flags>(raw).ok()?.is_error).flatten();
    Outcome::Replied {
        raw: raw.into(),
        is_error: flag.is_some_and(|flag| !["false", "0", "\"false\""].contains(&flag.get())),
    }
}

/// Why Claude Code would not take the result.
pub fn rejection(outcome: &Outcome, asked: Asked, is_modern: bool) -> Option<Rejection> {
    let Outcome::Replied { raw, .. } = outcome else { return None };
    match asked {
        Asked::Initialize => wire::of_handshake(&json::parse(raw).ok()?),
        Asked::Call => wire::of_result(raw, is_modern),
        Asked::Discover | Asked::ToolList => None,
    }
}

/// The least that rmcp needs of a result. `None` if the result is of no use to it.
pub fn stand_in(asked: Asked, raw: &str) -> Option<ServerResult> {
    let member = |key: &str| serde_json::from_str::<Value>(raw).ok().map(|mut result| result[key].take());
    match asked {
        Asked::Initialize => {
            let server = json!({ "name": "", "version": "" });
            let result = json!({ "protocolVersion": member("protocolVersion")?, "capabilities": {}, "serverInfo": server });
            serde_json::from_value(result).ok().map(ServerResult::InitializeResult)
        }
        Asked::Discover => {
            let versions = member("supportedVersions")?;
            let result = json!({ "resultType": "complete", "supportedVersions": versions, "capabilities": {}, "ttlMs": 0, "cacheScope": "private" });
            serde_json::from_value(result).ok().map(ServerResult::DiscoverResult)
        }
        // Over HTTP, rmcp copies the arguments that a schema marks into headers.
        Asked::ToolList if raw.contains("x-mcp-header") => {
            let tools = member("tools")?
                .as_array()?
                .iter()
                .filter_map(|tool| serde_json::from_value(tool.clone()).ok())
                .collect();
            Some(ServerResult::ListToolsResult(ListToolsResult::with_all_items(tools)))
        }
        Asked::ToolList | Asked::Call => Some(ServerResult::empty(())),
    }
}
