//! A server that is connected: its tools, its resources, and its restart.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow};
use async_trait::async_trait;
use hookproof_model::{Call, Caller, Input, Limit, Location, Outcome, Target, Tool, UserError, json};
use parking_lot::Mutex;
use serde_json::{Map, Value, json};

use super::connect::{Connector, Era, Route};
use super::link::Link;
use super::listing;

/// How often one call is continued after `input_required`.
const CONTINUATIONS: u32 = 10;

pub struct McpTarget {
    name: String,
    connector: Connector,
    era: Era,
    link: Mutex<Arc<Link>>,
    /// Held during a restart. Keeps the reason if one failed, so that no later tool waits again.
    restart: tokio::sync::Mutex<Option<String>>,
}

impl McpTarget {
    pub fn new(name: String, connector: Connector, era: Era, link: Link) -> Self {
        Self {
            name,
            connector,
            era,
            link: Mutex::new(Arc::new(link)),
            restart: tokio::sync::Mutex::default(),
        }
    }

    fn link(&self) -> Arc<Link> {
        self.link.lock().clone()
    }

    async fn reconnect(&self) -> Result<()> {
        let link = Arc::new(self.connector.reconnect(self.era).await?);
        *self.link.lock() = link;
        Ok(())
    }

    /// It closes the connection that is open.
    async fn lists_after_initialize(&self) -> bool {
        if self.connector.client.revision.is_some() || self.link().tap.broken().is_some() {
            return false;
        }
        self.link().close(false).await;
        let Ok(link) = self.connector.reconnect(Era::Initialize).await else { return false };
        let is_answered = link.request("tools/list", json!({}), Duration::from_secs(3)).await.succeeded();
        link.close(false).await;
        is_answered
    }

    async fn request(&self, method: &str, params: Value, deadline: Duration) -> Call {
        if let Err(error) = self.revive().await {
            return Call::unsent(&error);
        }
        if let Route::Web(web) = &self.connector.route {
            web.get_ready().await;
        }
        let link = self.link();
        let call = link.request(method, params, deadline).await;
        // A new session finds the same state; a new process may not.
        Call {
            is_fatal: !call.was_answered() && link.process.is_some() && link.tap.broken().is_some(),
            ..call
        }
    }

    async fn call_tool(&self, tool: &str, arguments: &Value, deadline: Duration) -> Call {
        let params = || json!({ "name": tool, "arguments": arguments });
        let mut call = self.request("tools/call", params(), deadline).await;
        while let Some(continuation) = self.continuation(&mut call) {
            let mut params = params();
            match continuation {
                Ok(more) => {
                    for (key, value) in more {
                        params[key] = value;
                    }
                }
                Err(why) => return Call { outcome: Outcome::Lost(why.into()), ..call },
            }
            let next = self.request("tools/call", params, deadline.saturating_sub(call.duration)).await;
            call = Call {
                duration: call.duration + next.duration,
                requests: call.requests + next.requests,
                ..next
            };
        }
        unfinished(call)
    }

    /// All pages as one, until there are more resources than will be read.
    async fn list_resources(&self, deadline: Duration) -> Call {
        let mut resources = Vec::new();
        let mut params = json!({});
        let mut cursors = HashSet::new();
        let limits = &self.connector.context.limits;
        loop {
            let call = self.request("resources/list", params, deadline).await;
            let Some(page) = call.success().and_then(|raw| json::parse::<Value>(raw).ok()) else {
                return call;
            };
            resources.extend(page["resources"].as_array().cloned().unwrap_or_default());
            let cursor = page["nextCursor"].as_str().filter(|cursor| cursors.insert((*cursor).to_owned()));
            let cursor = if resources.len() <= limits.count(Limit::Resources) { cursor } else { None };
            let outcome = match cursor {
                None => Outcome::Replied {
                    raw: json!({ "resources": resources }).to_string().into(),
                    is_error: false,
                },
                Some(_) if cursors.len() > limits.count(Limit::Pages) => {
                    Outcome::Lost(format!("the number of pages is over {}", limits.describe(Limit::Pages)))
                }
                Some(cursor) => {
                    params = json!({ "cursor": cursor });
                    continue;
                }
            };
            return Call { outcome, ..call };
        }
    }

    /// What to send to continue a call whose result is `input_required`, or why it ends there.
    fn continuation(&self, call: &mut Call) -> Option<Result<Map<String, Value>, &'static str>> {
        let raw = call.success().filter(|raw| self.era == Era::Discover && raw.contains("input_required"))?;
        let result: Value =
            json::parse(raw).ok().filter(|result: &Value| result["resultType"] == "input_required")?;
        let mut responses = Map::new();
        for (key, request) in result["inputRequests"].as_object().into_iter().flatten() {
            let method = request["method"].as_str().unwrap_or_default();
            call.asked_person |= method == "elicitation/create";
            responses.insert(key.clone(), self.connector.client.answer(method).unwrap_or_default());
        }
        if call.asked_person {
            return Some(Err("the tool asks for a person's input instead of answering"));
        }
        if responses.values().any(Value::is_null) {
            return Some(Err("the tool asks for input that a hook's client does not give"));
        }
        if call.requests > CONTINUATIONS {
            return Some(Err("the tool keeps asking for input instead of answering"));
        }
        Some(Ok([("inputResponses".into(), responses.into())]
            .into_iter()
            .chain(result.get("requestState").map(|state| ("requestState".into(), state.clone())))
            .collect()))
    }
}

#[async_trait]
impl Caller for McpTarget {
    async fn call(&self, input: &Input, deadline: Duration) -> Call {
        match input {
            Input::Tool { name, arguments } => self.call_tool(name, arguments, deadline).await,
            Input::Resource(uri) => self.request("resources/read", json!({ "uri": uri }), deadline).await,
            Input::ListResources if !self.has_resources() => {
                Call::new(Outcome::Replied { raw: "{}".into(), is_error: false }, Duration::ZERO)
            }
            Input::ListResources => self.list_resources(deadline).await,
            Input::Shell(_) => return Call::unsent(&anyhow::anyhow!("a server runs no shell line")),
            Input::ListTools => self.request("tools/list", json!({}), deadline).await,
        }
    }
}

#[async_trait]
impl Target for McpTarget {
    fn name(&self) -> String {
        self.name.clone()
    }

    async fn list_tools(&self) -> Result<Vec<Tool>> {
        let mut tools = listing::list_tools(&self.link(), &self.connector.context).await;
        // A slow starter may have died on the question about its era.
        if tools.is_err() && self.link().tap.broken().is_some() {
            self.revive().await?;
            tools = listing::list_tools(&self.link(), &self.connector.context).await;
        }
        match tools {
            Err(error) if self.era == Era::Discover && format!("{error:#}").contains("JSON-RPC error") && self.lists_after_initialize().await => Err(UserError::new(
                format!("the server answers `server/discover`, and then lists its tools only after `initialize`: {error:#}"),
                r#"make it serve requests without `initialize`, or stop it answering `server/discover`. To audit it as it is, add "protocol": "2025-11-25" to `server` in the config"#,
            )
            .into()),
            tools => tools.context("cannot list the server's tools"),
        }
    }

    fn start_time(&self) -> Option<Duration> {
        Some(self.link()).filter(|link| link.process.is_some()).map(|link| link.start_time)
    }

    fn has_resources(&self) -> bool {
        !self.link().greeting()["capabilities"]["resources"].is_null()
    }

    async fn revive(&self) -> Result<()> {
        let mut failure = self.restart.lock().await;
        if failure.is_none() && !self.link().is_usable().await {
            let why = self.link().tap.broken().unwrap_or_default();
            self.connector.context.console.warn(&format!("connecting to the server again: {why}"));
            self.link().close(false).await;
            *failure = self.reconnect().await.err().map(|error| format!("{error:#}"));
        }
        failure.as_ref().map_or(Ok(()), |why| Err(anyhow!("the server could not be reached again: {why}")))
    }

    async fn twin(&self) -> Result<Arc<dyn Target>> {
        let route = match &self.connector.route {
            Route::Stdio(launcher) if launcher.sandbox().is_some() => Route::Twin(launcher.clone()),
            route => route.clone(),
        };
        let connector = Connector { route, ..self.connector.clone() };
        let link = connector.reconnect(self.era).await?;
        Ok(Arc::new(Self::new(self.name.clone(), connector, self.era, link)))
    }

    fn location(&self) -> Location {
        match &self.connector.route {
            Route::Stdio(launcher) | Route::Twin(launcher) => launcher.location(),
            Route::Web(web) => {
                Location { remote: Some(web.home.origin().ascii_serialization()), ..Location::default() }
            }
        }
    }

    async fn close(&self, gently: bool) {
        self.link().close(gently).await;
    }
}

/// Says why, if the answer is no result of the tool.
fn unfinished(call: Call) -> Call {
    const URL_ELICITATION: i64 = -32042;
    let why = match &call.outcome {
        Outcome::Rejected { code: URL_ELICITATION, message } => {
            let message = format!("the tool first needs a person to open a page in a browser: {message}");
            return Call {
                outcome: Outcome::Rejected { code: URL_ELICITATION, message },
                asked_person: true,
                ..call
            };
        }
        Outcome::Replied { raw, .. } if raw.contains("\"resultType\"") || raw.contains("\"taskId\"") => {
            let result: Value = json::parse(raw).unwrap_or_default();
            match &result["resultType"] {
                kind if kind == "task" || result["task"]["taskId"].is_string() => {
                    "the tool answers with a task, and a hook's client waits for none".into()
                }
                kind if kind.is_null() || kind == "complete" => return call,
                kind => format!(
                    "the result has the `resultType` {kind}, which no revision of MCP that hookproof speaks defines here"
                ),
            }
        }
        _ => return call,
    };
    Call { outcome: Outcome::Lost(why), ..call }
}
