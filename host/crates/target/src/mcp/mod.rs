//! An MCP server as a target. rmcp runs the protocol; the tap under it takes the evidence.

mod answer;
mod client;
mod connect;
pub mod events;
mod frame;
mod http;
mod link;
mod listing;
mod pipe;
mod response;
mod server;
mod sse;
pub mod tap;
mod web;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use ::http::header::AUTHORIZATION;
use anyhow::Result;
use async_trait::async_trait;
use client::Client;
use connect::{Connector, Era, Route};
use hookproof_config::network;
use hookproof_model::{Context, Endpoint, Server, Target};
use hookproof_system::{Environment, locate};
use server::McpTarget;
use web::Web;

use super::Factory;
use super::launcher::Launcher;
use super::oauth::Bearer;

pub const REVISIONS: &str = "2024-11-05 to 2026-07-28";

pub struct McpFactory {
    server: Server,
    client: Client,
    context: Context,
    /// Found on the first start.
    era: OnceLock<Era>,
}

impl McpFactory {
    pub fn new(server: &Server, roots: Vec<PathBuf>, context: &Context) -> Self {
        server.endpoint.hide_in(context.console.secrets());
        if let Endpoint::Stdio(launch) = &server.endpoint {
            hookproof_config::secrets::learn_a_servers(launch, context.console.secrets());
        }
        Self {
            server: server.clone(),
            client: Client { roots, revision: serde_json::from_value(server.protocol.clone().into()).ok() },
            context: context.clone(),
            era: OnceLock::new(),
        }
    }
}

#[async_trait]
impl Factory for McpFactory {
    fn paths(&self) -> Option<Vec<PathBuf>> {
        match &self.server.endpoint {
            Endpoint::Stdio(launch) => Some([locate::named_by(launch), vec![launch.cwd.clone()]].concat()),
            Endpoint::Http { .. } => None,
        }
    }

    async fn open(&self, environment: &Arc<Environment>) -> Result<Arc<dyn Target>> {
        let (route, sse) = match &self.server.endpoint {
            Endpoint::Stdio(launch) => {
                let launcher = Launcher {
                    launch: launch.clone(),
                    paths: locate::named_by(launch),
                    environment: environment.clone(),
                };
                (Route::Stdio(Arc::new(launcher)), false)
            }
            Endpoint::Http { url, headers, sse, oauth } => {
                let headers = network::header_map(headers)?;
                let bearer =
                    (!headers.contains_key(AUTHORIZATION)).then(|| Bearer::new(url, oauth, &self.context));
                let web = Web::new(url, headers, bearer.transpose()?)?;
                web.get_ready().await;
                (Route::Web(Arc::new(web)), *sse)
            }
        };
        let connector = Connector { route, client: self.client.clone(), context: self.context.clone() };
        let (link, era) = match self.era.get() {
            Some(era) => (connector.reconnect(*era).await?, *era),
            None => connector.find_era(sse).await?,
        };
        self.era.get_or_init(|| era);

        let greeting = link.greeting();
        let own_name = greeting["serverInfo"]["name"]
            .as_str()
            .or(greeting["_meta"]["io.modelcontextprotocol/serverInfo"]["name"].as_str());
        let name = [self.server.name.as_str(), own_name.unwrap_or_default()]
            .into_iter()
            .find(|name| !name.is_empty());
        let name = name.map_or_else(|| self.server.endpoint.describe(), String::from);
        Ok(Arc::new(McpTarget::new(name, connector, era, link)))
    }
}

/// The `WWW-Authenticate` with which the server refuses a client that has no token. `None` if it lists its tools to one.
pub async fn challenge_of(
    url: &url::Url,
    mut headers: ::http::HeaderMap,
    sse: bool,
    context: &Context,
) -> Result<Option<String>> {
    headers.remove(AUTHORIZATION);
    let web = Arc::new(Web::new(url, headers, None)?);
    let connector =
        Connector { route: Route::Web(web.clone()), client: Client::default(), context: context.clone() };
    let listing = async {
        let (link, _) = connector.find_era(sse).await?;
        let tools = listing::list_tools(&link, context).await;
        link.close(true).await;
        tools
    };
    let outcome = listing.await;
    let challenge = web.challenge.lock().take();
    if challenge.is_some() { Ok(challenge) } else { outcome.map(|_| None) }
}
