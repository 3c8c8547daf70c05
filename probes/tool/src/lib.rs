//! Snapshots another tool's reply, or a resource, with one entry for each JSON pointer.
//!
//! Config: `{"tool": NAME, "args": {}}`, `{"resource": URI}`, or `{"list": "resources"}` for
//! which resources there are.

use hookproof_guest::diff::for_each_leaf;
use hookproof_guest::host::tools;
use hookproof_guest::reply::{Payload, json_or_text};
use hookproof_guest::{Entry, Failure, Probe, Value, required_text, serde_json};

pub struct ToolProbe;

impl Probe for ToolProbe {
    fn take(config: &Value) -> Result<Vec<Entry>, Failure> {
        if config["list"] == "resources" {
            return Ok(tools::list_resources()?.into_iter().map(|uri| Entry::new(uri, "listed")).collect());
        }
        let parts = match config["resource"].as_str() {
            Some(uri) => resource(uri)?,
            None => reply(required_text(config, "tool")?, config.get("args"))?,
        };
        let mut entries = Vec::new();
        for (index, (name, value)) in parts.iter().enumerate() {
            // Most answers have one part, and its pointers read best with nothing in front.
            let prefix = if index == 0 { "" } else { name };
            for_each_leaf(value, &mut |pointer, leaf| {
                entries.push(Entry::new(format!("{prefix}{pointer}"), leaf.to_string()))
            });
        }
        Ok(entries)
    }
}

fn reply(tool: &str, arguments: Option<&Value>) -> Result<Vec<(String, Value)>, Failure> {
    let payload =
        Payload::parse(&tools::call_tool(tool, &arguments.map_or_else(|| "{}".into(), Value::to_string))?)?;
    if payload.block("isError").is_some() {
        let words = payload.block("content[0]").map(Value::to_string).unwrap_or_default();
        return Err(Failure::Other(format!("{tool} returned an error: {words}")));
    }
    let mut parts: Vec<(String, Value)> = Vec::new();
    for (name, value) in payload.blocks {
        // Servers send the same payload as text and as `structuredContent`.
        if name != "structuredContent" || parts.iter().all(|(_, earlier)| *earlier != value) {
            parts.push((name, value));
        }
    }
    Ok(parts)
}

fn resource(uri: &str) -> Result<Vec<(String, Value)>, Failure> {
    let result: Value = serde_json::from_str(&tools::read_resource(uri)?)?;
    let contents =
        result["contents"].as_array().ok_or_else(|| Failure::Other(format!("{uri} has no `contents`")))?;
    let part = |(index, content): (usize, &Value)| {
        let value = content["text"]
            .as_str()
            .map_or_else(|| content["blob"].clone(), |text| json_or_text(text.into()));
        (format!("contents[{index}]"), value)
    };
    Ok(contents.iter().enumerate().map(part).collect())
}

hookproof_guest::export!(probe ToolProbe);
