//! Answers one JSON-RPC message, in either era of MCP and on any transport.

use serde_json::{Value, json};

use crate::script::Script;
use crate::template::Scope;

/// The first revision that starts with `server/discover` instead of `initialize`.
const DISCOVER_REVISION: &str = "2026-07-28";

pub enum Outcome {
    Result(Value),
    Error(Value),
    Raw(Vec<u8>),
    Http(Value),
}

pub enum Reply {
    Message(Vec<u8>),
    /// A tool's `http` key.
    Http(Value),
}

pub fn answer(script: &'static Script, message: &Value) -> Option<Reply> {
    script.log(json!({ "message": message }));
    let (method, id) = (message["method"].as_str()?, message.get("id")?);
    let is_new_era = script["revision"] == DISCOVER_REVISION;
    let foreign_greeting = if is_new_era { "initialize" } else { "server/discover" };
    let outcome = match (method == foreign_greeting, script["otherEra"].as_str()) {
        (true, Some("die")) => std::process::exit(1),
        (true, Some("ignore")) => return None,
        (true, _) => error(-32601, "Method not found"),
        (false, _) => dispatch(script, method, id, &message["params"]),
    };
    let mut reply = json!({ "jsonrpc": "2.0", "id": id });
    match outcome {
        Outcome::Result(mut result) => {
            if is_new_era && result.get("resultType").is_none() {
                result["resultType"] = json!("complete");
            }
            reply["result"] = result;
        }
        Outcome::Error(error) => reply["error"] = error,
        Outcome::Raw(bytes) => return Some(Reply::Message(bytes)),
        Outcome::Http(http) => return Some(Reply::Http(http)),
    }
    Some(Reply::Message(serde_json::to_vec(&reply).ok()?))
}

fn dispatch(script: &'static Script, method: &str, id: &Value, params: &Value) -> Outcome {
    let names_revision = params["_meta"].get("io.modelcontextprotocol/protocolVersion").is_some();
    if script["revision"] == DISCOVER_REVISION && !names_revision {
        return error(-32602, "each request must name its revision");
    }
    let resources = script["resources"].as_object();
    let mut capabilities = json!({ "tools": {} });
    if resources.is_some() {
        capabilities["resources"] = json!({});
    }
    let identity = json!({ "name": "fixture", "version": "1.0.0" });
    Outcome::Result(match (method, resources) {
        ("initialize", _) => {
            let revision = script["revision"].as_str().unwrap_or("2025-11-25");
            json!({ "protocolVersion": revision, "capabilities": capabilities, "serverInfo": identity })
        }
        ("server/discover", _) => json!({
            "supportedVersions": [DISCOVER_REVISION],
            "capabilities": capabilities,
            "_meta": { "io.modelcontextprotocol/serverInfo": identity },
        }),
        ("ping", _) => json!({}),
        ("tools/list", _) => page(script, params["cursor"].as_str()),
        ("tools/call", _) => {
            return match params["name"].as_str().and_then(|name| script.tool(name)) {
                Some(tool) => tool.call(script, id, &params["arguments"]),
                None => error(-32602, "Unknown tool"),
            };
        }
        ("resources/list", Some(resources)) => {
            let listed: Value = resources.keys().map(|uri| json!({ "uri": uri, "name": uri })).collect();
            json!({ "resources": listed })
        }
        ("resources/read", Some(resources)) => {
            let uri = params["uri"].as_str().unwrap_or_default();
            let Some(text) = resources.get(uri).and_then(Value::as_str) else {
                return error(-32002, "Resource not found");
            };
            json!({ "contents": [{ "uri": uri, "text": Scope::outside_a_call(script).fill(text) }] })
        }
        _ => return error(-32601, "Method not found"),
    })
}

fn page(script: &Script, cursor: Option<&str>) -> Value {
    let total = script.tools.len();
    let at: usize = cursor.and_then(|cursor| cursor.parse().ok()).unwrap_or(0);
    let (range, next) = match (script["paging"].as_str(), cursor) {
        (Some("one-by-one"), _) => (at..at + 1, (at + 1 < total).then(|| (at + 1).to_string())),
        (Some("empty-cursor"), None) => (0..1, Some(String::new())),
        (Some("empty-cursor"), Some(_)) => (1..total, None),
        (Some("repeated-cursor"), _) => (0..total, Some("more".into())),
        (Some("endless"), _) => (0..0, Some((at + 1).to_string())),
        _ => (0..total, None),
    };
    let mut page = json!({});
    page["tools"] = script.tools[range].iter().map(|tool| tool.listing.clone()).collect();
    if let Some(next) = next {
        page["nextCursor"] = next.into();
    }
    page
}

fn error(code: i64, message: &str) -> Outcome {
    Outcome::Error(json!({ "code": code, "message": message }))
}
