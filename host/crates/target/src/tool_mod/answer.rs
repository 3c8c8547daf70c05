//! Puts what the driver reports into the terms of MCP, so that every suite can judge it.

use std::path::PathBuf;
use std::time::Duration;

use hookproof_model::{Call, Outcome, Serving, Stage, Tool};
use serde::Deserialize;
use serde_json::{Value, json};

/// The driver's record of one call.
#[derive(Deserialize)]
pub struct Done {
    pub id: u64,
    /// What `$.tool.call` gave: the reply as the client would pass it on.
    #[serde(default)]
    reply: Value,
    stage: String,
    answer: Option<Value>,
    /// Measured inside the client, around the mod's hook alone.
    ms: Option<f64>,
    pub uses: Vec<Use>,
}

/// One `$` call of the mod.
#[derive(Deserialize)]
pub struct Use {
    method: String,
    pub paths: Vec<PathBuf>,
    /// Whether it is an HTTP request that may change something.
    sends: bool,
}

impl Use {
    fn reaches_out(&self) -> bool {
        self.sends
            || ["process.run", "process.spawn", "process.open", "mcp.call", "tool.call"]
                .contains(&self.method.as_str())
    }

    fn sets_memory(&self) -> bool {
        ["state.set", "env.set"].contains(&self.method.as_str())
    }
}

impl Done {
    pub fn is_unanswered(&self) -> bool {
        self.stage == "none"
    }

    /// `skipped` is what the client printed of a hook that failed, which Claude would not be told.
    pub fn into_call(self, waited: Duration, skipped: Option<&str>) -> Call {
        let text = |text: &str| json!([{ "type": "text", "text": text }]);
        let reply = &self.reply;
        let is_error = reply["deny"].is_string() || reply["isError"] == true;
        let content = match &reply["result"] {
            _ if is_error => {
                text(skipped.or(reply["deny"].as_str()).or(reply["text"].as_str()).unwrap_or_default())
            }
            Value::Array(blocks) => blocks.clone().into(),
            result => text(result.as_str().or(reply["text"].as_str()).unwrap_or_default()),
        };
        let raw = json!({ "content": content, "isError": is_error }).to_string().into();
        let methods = |is_wanted: fn(&Use) -> bool| {
            self.uses.iter().filter(|used| is_wanted(used)).map(|used| used.method.clone()).collect()
        };
        let serving = Serving {
            stage: match self.stage.as_str() {
                "tool.call" => Stage::ToolCall,
                "tool.run" => Stage::ToolRun,
                _ => Stage::Unanswered,
            },
            answer: self.answer,
            reaches_out: methods(Use::reaches_out),
            sets_memory: methods(Use::sets_memory),
            touched: methods(|_| true),
        };
        let duration = self.ms.and_then(|ms| Duration::try_from_secs_f64(ms / 1000.0).ok()).unwrap_or(waited);
        Call { serving: Some(serving.into()), ..Call::new(Outcome::Replied { raw, is_error }, duration) }
    }
}

/// A mod's claims stand for the hints. It has no way to say that a tool is not open to the world.
pub fn tool(spec: &Value) -> Option<Tool> {
    Tool::from_listing(json!({
        "name": spec["name"],
        "description": spec["description"],
        "inputSchema": spec.get("inputSchema").cloned().unwrap_or_else(|| json!({ "type": "object" })),
        "annotations": { "readOnlyHint": spec["isReadOnly"] == true, "destructiveHint": spec["isDestructive"] == true },
        "_meta": { "isDeferred": spec["isDeferred"] != false, "isConcurrencySafe": spec["isConcurrencySafe"] == true },
    }))
}

/// The client's version, and what the mod adds beside the tools' behaviour.
pub fn about(hello: &Value) -> Vec<String> {
    let tools = hello["tools"].as_array().into_iter().flatten();
    let (eager, deferred): (Vec<&Value>, Vec<&Value>) = tools.partition(|tool| tool["isDeferred"] == false);
    let group = |tools: &[&Value], how: &str| {
        let names: Vec<&str> = tools.iter().filter_map(|tool| tool["name"].as_str()).collect();
        (!names.is_empty()).then(|| format!("{how} {}", names.join(", ")))
    };
    let agents = hello["agents"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .map(|name| format!("offers the agent {name}"));
    let client = format!("ran in Claude Code {}", hello["version"].as_str().unwrap_or("of unknown version"));
    [client]
        .into_iter()
        .chain(group(&eager, "keeps in Claude's context"))
        .chain(group(&deferred, "defers until needed"))
        .chain(agents)
        .collect()
}
