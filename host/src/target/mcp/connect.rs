//! Opens a connection, and finds out which era of the protocol the server speaks.
//!
//! Up to revision 2025-11-25 a client starts with `initialize`; from 2026-07-28, with
//! `server/discover`. A server may refuse, ignore or die on the other era's message. Nearly all
//! know `initialize`, so that goes first, and each further try gets a fresh process.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::{Result, anyhow};
use rmcp::RoleClient;
use rmcp::model::ProtocolVersion;
use rmcp::service::{
    ClientCacheConfig, ClientInitializeError, ClientLifecycleMode, RunningService,
    serve_client_with_lifecycle,
};
use rmcp::transport::Transport;
use serde_json::json;
use tokio::time::{sleep, timeout};

use super::client::Client;
use super::link::Link;
use super::pipe::Pipe;
use super::tap::{ERA_QUESTION_ID, Tap};
use super::web::Web;
use super::{http, sse};
use crate::model::{Call, Context, Endpoint, Limit, Outcome, UserError};
use crate::target::launcher::Launcher;
use crate::target::process::Process;

/// After this much silence, the server is also asked whether it speaks the newer era.
const SILENCE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, PartialEq)]
pub enum Era {
    Initialize,
    Discover,
    /// `initialize`, over the old HTTP+SSE transport.
    Sse,
}

#[derive(Clone)]
pub enum Route {
    Stdio(Arc<Launcher>),
    /// The second server that waits inside a sandbox.
    Twin(Arc<Launcher>),
    Web(Arc<Web>),
}

#[derive(Clone)]
pub struct Connector {
    pub route: Route,
    pub client: Client,
    pub context: Context,
}

type Service = RunningService<RoleClient, Client>;

impl Connector {
    /// Tries the eras in turn. The error is that of the first, which is the telling one.
    pub async fn find_era(&self, sse: bool) -> Result<(Link, Era)> {
        let eras: &[Era] = match self.route {
            Route::Web(_) if sse => &[Era::Sse, Era::Initialize, Era::Discover],
            Route::Web(_) => &[Era::Initialize, Era::Discover, Era::Sse],
            _ => &[Era::Initialize, Era::Discover],
        };
        let mut first_error = None;
        for &era in eras {
            match self.connect(era, first_error.is_none()).await {
                Ok(link) => return Ok((link, era)),
                Err(Failed::ForGood(error)) => return Err(first_error.unwrap_or(error)),
                Err(Failed::InThisEra(error)) => first_error.get_or_insert(error),
            };
        }
        Err(first_error.unwrap_or_else(|| anyhow!("the server speaks no known revision of MCP")))
    }

    pub async fn reconnect(&self, era: Era) -> Result<Link> {
        self.connect(era, false).await.map_err(|(Failed::ForGood(error) | Failed::InThisEra(error))| error)
    }

    async fn connect(&self, era: Era, unsure: bool) -> Result<Link, Failed> {
        let tap = Arc::new(Tap::new(&self.context));
        let mut process = None;
        let limit = self.context.limits.duration(Limit::StartSeconds);
        let cause = match timeout(limit, self.handshake(era, unsure, &tap, &mut process)).await {
            Ok(Ok(Ok(service))) => {
                service.set_response_cache_config(ClientCacheConfig::disabled()).await;
                if let Route::Web(web) = &self.route {
                    web.is_established.store(true, Ordering::Relaxed);
                }
                return Ok(Link::new(service, tap, process));
            }
            Ok(Ok(Err(cause))) => Some(cause),
            Ok(Err(error)) => return Err(Failed::ForGood(error)),
            Err(_) => None,
        };
        Err(self.explain(cause, process).await)
    }

    /// The outer error is one that no other era would fix.
    async fn handshake(
        &self,
        era: Era,
        unsure: bool,
        tap: &Arc<Tap>,
        process: &mut Option<Process>,
    ) -> Result<Result<Service, String>> {
        let pipe = match (&self.route, era) {
            (Route::Stdio(launcher), _) => {
                let (spawned, stdin, stdout) = launcher.spawn(&self.context.limits).await?;
                Pipe::over_stdio(tap, stdin, stdout, process.insert(spawned).ended())
            }
            (Route::Twin(launcher), _) => {
                let (stdin, stdout) = launcher.wake_twin()?;
                Pipe::over_stdio(tap, stdin, stdout, std::future::pending::<()>())
            }
            (Route::Web(web), Era::Sse) => match sse::transport(web, tap).await {
                Ok(pipe) => pipe,
                Err(error) => return Ok(Err(error.to_string())),
            },
            (Route::Web(web), _) => {
                let answers_discover = async {
                    let tap = Arc::new(Tap::new(&self.context));
                    self.shake_hands(http::transport(web, &tap), Era::Discover, &tap).await.is_ok()
                };
                return Ok(unless_newer(
                    self.shake_hands(http::transport(web, tap), era, tap),
                    unsure,
                    answers_discover,
                )
                .await);
            }
        };
        let outgoing = pipe.outgoing.downgrade();
        let answers_discover = async {
            let meta = json!({ "io.modelcontextprotocol/protocolVersion": ProtocolVersion::LATEST, "io.modelcontextprotocol/clientCapabilities": {} });
            let question = json!({ "jsonrpc": "2.0", "id": ERA_QUESTION_ID, "method": "server/discover", "params": { "_meta": meta } });
            outgoing
                .upgrade()
                .is_some_and(|outgoing| outgoing.send((question.to_string().into(), None)).is_ok())
                && tap.speaks_discover.subscribe().wait_for(|speaks| *speaks).await.is_ok()
        };
        Ok(unless_newer(self.shake_hands(pipe, era, tap), unsure, answers_discover).await)
    }

    async fn shake_hands(
        &self,
        transport: impl Transport<RoleClient> + 'static,
        era: Era,
        tap: &Tap,
    ) -> Result<Service, String> {
        let lifecycle = match era {
            Era::Discover => {
                ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::LATEST] }
            }
            Era::Initialize | Era::Sse => ClientLifecycleMode::Initialize,
        };
        serve_client_with_lifecycle(self.client.clone(), transport, lifecycle).await.map_err(|error| {
            match (error, tap.greeting()) {
                (ClientInitializeError::NoCompatibleProtocolVersion { server_supported, .. }, _) => {
                    format!("it speaks MCP {}, and hookproof {}", json!(server_supported), super::REVISIONS)
                }
                (_, Some(Outcome::Replied { .. })) => {
                    "its answer to the handshake names no protocol revision".into()
                }
                (_, Some(outcome)) => Call::new(outcome, Duration::ZERO).error_text().unwrap_or_default(),
                (_, None) => "it closed the connection".into(),
            }
        })
    }

    /// `cause` is `None` if the time ran out.
    async fn explain(&self, cause: Option<String>, process: Option<Process>) -> Failed {
        let mut is_final = cause.is_none();
        let mut cause = cause.unwrap_or_else(|| {
            format!("it gave no answer within {}", self.context.limits.describe(Limit::StartSeconds))
        });
        let error = match (&self.route, process) {
            (Route::Stdio(launcher), Some(process)) => {
                if let Ok(status) = timeout(Duration::from_millis(200), process.ended()).await {
                    cause = format!("it exited ({status})");
                }
                process.kill().await;
                let help = format!(
                    "run `{}` by hand, and see that it speaks MCP on stdio",
                    Endpoint::Stdio(launcher.launch.clone()).describe()
                );
                launcher.start_failure(&format!("the server did not start: {cause}"), &process, &help)
            }
            (Route::Web(web), _) => {
                let (help, no_era_helps) = web.help();
                is_final |= no_era_helps;
                let place = Endpoint::Http { url: web.endpoint(), headers: Default::default(), sse: false }
                    .describe();
                UserError::new(format!("no MCP session with {place}: {cause}"), help)
            }
            _ => UserError::new(
                format!("the second server did not start: {cause}"),
                "check that two copies of it can run at once",
            ),
        };
        if is_final { Failed::ForGood(error.into()) } else { Failed::InThisEra(error.into()) }
    }
}

enum Failed {
    InThisEra(anyhow::Error),
    ForGood(anyhow::Error),
}

/// Gives up on a silent `handshake` only once the server has answered the newer era's message,
/// since silence may also be a slow start.
async fn unless_newer(
    handshake: impl Future<Output = Result<Service, String>>,
    unsure: bool,
    answers_discover: impl Future<Output = bool>,
) -> Result<Service, String> {
    let is_newer = async {
        sleep(SILENCE).await;
        answers_discover.await
    };
    tokio::select! {
        biased;
        outcome = handshake => outcome,
        true = is_newer, if unsure => Err("it ignores `initialize`".into()),
    }
}
