//! An MCP server as a target. rmcp runs the protocol; the tap under it takes the evidence.

mod answer;
mod client;
mod dial;
mod frame;
mod http;
mod link;
mod listing;
mod pipe;
mod sse;
mod tap;
mod web;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, bail};
use async_trait::async_trait;
use client::Client;
use dial::{Dialer, Era, Route};
pub use frame::without_lone_surrogates;
use link::Link;
use serde_json::{Map, Value, json};
use web::Web;

use super::Options;
use super::stage::Stage;
use crate::config::network;
use crate::model::{Advice, Call, Context, Endpoint, Outcome, Server, Target, Tool, Whereabouts, json};

pub const REVISIONS: &str = "2024-11-05 to 2026-07-28";

/// How often one call is continued after `input_required`.
const CONTINUATIONS: u32 = 3;

pub struct McpTarget {
    name: String,
    dialer: Dialer,
    era: Era,
    link: Mutex<Arc<Link>>,
    /// Held during a restart. Keeps the reason if one failed, so that no later tool waits again.
    restart: tokio::sync::Mutex<Option<String>>,
}

impl McpTarget {
    pub async fn connect(server: &Server, options: &Options, context: &Context) -> Result<Self> {
        let (route, sse) = match &server.endpoint {
            Endpoint::Stdio(launch) => {
                (Route::Stdio(Arc::new(Stage::new(launch.clone(), options.isolate)?)), false)
            }
            Endpoint::Http { .. } if options.isolate => {
                let help = "only a server that hookproof starts can be isolated; point it at scratch data and use --allow-writes";
                bail!(Advice::new("--isolate cannot contain a server that is reached by URL", help))
            }
            Endpoint::Http { url, headers, sse } => {
                (Route::Web(Arc::new(Web::new(url, network::header_map(headers)?)?)), *sse)
            }
        };
        let dialer =
            Dialer { route, client: Client { roots: options.roots.clone() }, context: context.clone() };
        let (link, era) = dialer.find_era(sse).await?;

        let greeting = link.greeting();
        let own_name = greeting["serverInfo"]["name"]
            .as_str()
            .or(greeting["_meta"]["io.modelcontextprotocol/serverInfo"]["name"].as_str());
        let name =
            [server.name.as_str(), own_name.unwrap_or_default()].into_iter().find(|name| !name.is_empty());
        Ok(Self::new(name.map_or_else(|| server.endpoint.describe(), String::from), dialer, era, link))
    }

    fn new(name: String, dialer: Dialer, era: Era, link: Link) -> Self {
        Self { name, dialer, era, link: Mutex::new(Arc::new(link)), restart: tokio::sync::Mutex::default() }
    }

    fn link(&self) -> Arc<Link> {
        self.link.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    async fn redial(&self) -> Result<()> {
        let link = Arc::new(self.dialer.redial(self.era).await?);
        *self.link.lock().unwrap_or_else(PoisonError::into_inner) = link;
        Ok(())
    }

    async fn request(&self, method: &str, params: Value, deadline: Duration) -> Call {
        if let Err(error) = self.revive().await {
            return Call::unsent(&error);
        }
        if let Route::Web(web) = &self.dialer.route {
            web.respect_retry_after().await;
        }
        let link = self.link();
        let call = link.request(method, params, deadline).await;
        // A new session finds the same state; a new process may not.
        Call {
            is_fatal: !call.was_answered() && link.process.is_some() && link.tap.broken().is_some(),
            ..call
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
            responses.insert(key.clone(), self.dialer.client.answer(method).unwrap_or_default());
        }
        Some(match () {
            () if call.asked_person => Err("the tool asks for a person's input instead of answering"),
            () if responses.values().any(Value::is_null) => {
                Err("the tool asks for input that a hook's client does not give")
            }
            () if call.requests > CONTINUATIONS => {
                Err("the tool keeps asking for input instead of answering")
            }
            () => Ok([("inputResponses".into(), responses.into())]
                .into_iter()
                .chain(result.get("requestState").map(|state| ("requestState".into(), state.clone())))
                .collect()),
        })
    }
}

#[async_trait]
impl Target for McpTarget {
    fn name(&self) -> String {
        self.name.clone()
    }

    async fn list_tools(&self) -> Result<Vec<Tool>> {
        let mut tools = listing::list_tools(&self.link(), &self.dialer.context).await;
        // A slow starter may have died on the question about its era.
        if tools.is_err() && self.link().tap.broken().is_some() {
            self.revive().await?;
            tools = listing::list_tools(&self.link(), &self.dialer.context).await;
        }
        tools.context("cannot list the server's tools")
    }

    async fn call(&self, tool: &str, arguments: &Value, deadline: Duration) -> Call {
        let params = || json!({ "name": tool, "arguments": arguments });
        let mut call = self.request("tools/call", params(), deadline).await;
        while let Some(continuation) = self.continuation(&mut call) {
            let mut params = params();
            match continuation {
                Ok(more) => more.into_iter().for_each(|(key, value)| params[key] = value),
                Err(why) => return Call { outcome: Outcome::Lost(why.into()), ..call },
            }
            let next = self.request("tools/call", params, deadline.saturating_sub(call.duration)).await;
            call = Call {
                duration: call.duration + next.duration,
                requests: call.requests + next.requests,
                ..next
            };
        }
        call
    }

    async fn list_resources(&self, deadline: Duration) -> Result<Vec<String>> {
        if self.link().greeting()["capabilities"]["resources"].is_null() {
            return Ok(Vec::new());
        }
        let call = self.request("resources/list", json!({}), deadline).await;
        let page: Value =
            json::parse(call.success().ok_or_else(|| anyhow!(call.complaint().unwrap_or_default()))?)?;
        let resources = page["resources"].as_array().into_iter().flatten();
        Ok(resources.filter_map(|resource| resource["uri"].as_str().map(String::from)).collect())
    }

    async fn read_resource(&self, uri: &str, deadline: Duration) -> Call {
        self.request("resources/read", json!({ "uri": uri }), deadline).await
    }

    async fn revive(&self) -> Result<()> {
        let mut failure = self.restart.lock().await;
        if failure.is_none() && !self.link().is_usable().await {
            let why = self.link().tap.broken().unwrap_or_default();
            self.dialer.context.console.warn(&format!("connecting to the server again: {why}"));
            self.link().close(false).await;
            *failure = self.redial().await.err().map(|error| format!("{error:#}"));
        }
        failure.as_ref().map_or(Ok(()), |why| Err(anyhow!("the server could not be reached again: {why}")))
    }

    async fn reset(&self, paths: &[PathBuf]) -> Result<()> {
        let Route::Stdio(stage) = &self.dialer.route else {
            bail!("the state can be reset only under --isolate")
        };
        let mut failure = self.restart.lock().await;
        self.link().close(false).await;
        stage.renew_sandbox(paths)?;
        *failure = None;
        self.redial().await
    }

    async fn twin(&self) -> Result<Arc<dyn Target>> {
        let route = match &self.dialer.route {
            Route::Stdio(stage) if stage.sandbox().is_some() => Route::Twin(stage.clone()),
            route => route.clone(),
        };
        let dialer = Dialer { route, ..self.dialer.clone() };
        let link = dialer.redial(self.era).await?;
        Ok(Arc::new(Self::new(self.name.clone(), dialer, self.era, link)))
    }

    fn whereabouts(&self) -> Whereabouts {
        match &self.dialer.route {
            Route::Stdio(stage) | Route::Twin(stage) => {
                stage.whereabouts(self.link().process.as_ref().map(|process| process.pid))
            }
            Route::Web(_) => Whereabouts { remote: true, ..Whereabouts::default() },
        }
    }

    async fn close(&self) {
        let is_isolated = matches!(&self.dialer.route, Route::Stdio(stage) if stage.sandbox().is_some());
        self.link().close(!is_isolated).await;
    }
}
