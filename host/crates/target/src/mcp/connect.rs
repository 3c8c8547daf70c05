//! Opens a connection, and finds out which era of the protocol the server speaks.
//!
//! Up to revision 2025-11-25 a client starts with `initialize`; from 2026-07-28, with
//! `server/discover`. Like Claude Code, hookproof asks `server/discover` first. A server may ignore
//! that or die on it, and one that is slow to start may die of two greetings in its pipe. So only a
//! server that has refused it is sent `initialize` in the same process.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use hookproof_model::{Call, Context, Endpoint, Limit, Outcome, UserError};
use rmcp::RoleClient;
use rmcp::model::ProtocolVersion;
use rmcp::service::{
    ClientCacheConfig, ClientInitializeError, ClientLifecycleMode, RunningService,
    serve_client_with_lifecycle,
};
use rmcp::transport::Transport;
use serde_json::json;
use tokio::time::timeout;

use super::client::Client;
use super::link::Link;
use super::pipe::Pipe;
use super::tap::Tap;
use super::web::Web;
use super::{http, sse};
use crate::launcher::Launcher;
use crate::process::Process;

/// After this much silence on `server/discover`, the older era is tried.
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
    /// Tries the eras in turn. The error is that of the older one, which most servers speak.
    pub async fn find_era(&self, sse: bool) -> Result<(Link, Era)> {
        let picked = self.client.revision.as_ref().map(|revision| *revision == ProtocolVersion::LATEST);
        if !sse
            && picked.is_none()
            && let Some(found) = self.ask_for_era().await?
        {
            return Ok(found);
        }
        let eras: &[Era] = match self.route {
            Route::Web(_) if sse => &[Era::Sse, Era::Initialize, Era::Discover],
            Route::Web(_) => &[Era::Initialize, Era::Sse, Era::Discover],
            _ => &[Era::Initialize, Era::Discover],
        };
        let mut first_error = None;
        let is_allowed = |era: &&Era| picked.is_none_or(|is_latest| is_latest == (**era == Era::Discover));
        for &era in eras.iter().filter(is_allowed) {
            match self.connect(era).await {
                Ok(link) => return Ok((link, era)),
                Err(Failed::ForGood(error)) => return Err(first_error.unwrap_or(error)),
                Err(Failed::InThisEra(error)) => first_error.get_or_insert(error),
            };
        }
        Err(first_error.unwrap_or_else(|| anyhow!("the server speaks no known revision of MCP")))
    }

    /// `None` if that leads to no connection, and the server has to be started afresh.
    async fn ask_for_era(&self) -> Result<Option<(Link, Era)>> {
        let tap = Arc::new(Tap::new(&self.context));
        let started = Instant::now();
        let limit = self.context.limits.duration(Limit::StartSeconds);
        let Route::Stdio(launcher) = &self.route else {
            let link = timeout(SILENCE.min(limit), self.connect(Era::Discover)).await;
            return Ok(link.ok().and_then(Result::ok).map(|link| (link, Era::Discover)));
        };
        let (process, stdin, stdout) = launcher.spawn(&self.context.limits).await?;
        let mut pipe = Pipe::over_stdio(&tap, stdin, stdout, process.ended());
        if let Ok(Some(is_modern)) = timeout(SILENCE.min(limit), pipe.speaks_discover()).await {
            let era = if is_modern { Era::Discover } else { Era::Initialize };
            if let Ok(Ok(service)) = timeout(SILENCE.min(limit), self.shake_hands(pipe, era, &tap)).await {
                return Ok(Some((self.link(service, tap, Some(process), started).await, era)));
            }
        }
        process.kill().await;
        Ok(None)
    }

    pub async fn reconnect(&self, era: Era) -> Result<Link> {
        self.connect(era).await.map_err(|(Failed::ForGood(error) | Failed::InThisEra(error))| error)
    }

    async fn link(
        &self,
        service: Service,
        tap: Arc<Tap>,
        process: Option<Process>,
        started: Instant,
    ) -> Link {
        service.set_response_cache_config(ClientCacheConfig::disabled()).await;
        if let Route::Web(web) = &self.route {
            web.is_established.store(true, Ordering::Relaxed);
        }
        Link::new(service, tap, process, started.elapsed())
    }

    async fn connect(&self, era: Era) -> Result<Link, Failed> {
        let tap = Arc::new(Tap::new(&self.context));
        let started = Instant::now();
        let mut process = None;
        let limit = self.context.limits.duration(Limit::StartSeconds);
        let cause = match timeout(limit, self.handshake(era, &tap, &mut process)).await {
            Ok(Ok(Ok(service))) => return Ok(self.link(service, tap, process, started).await),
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
            (Route::Web(web), _) => return Ok(self.shake_hands(http::transport(web, tap), era, tap).await),
        };
        Ok(self.shake_hands(pipe, era, tap).await)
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
                let place =
                    format!("{}{}", web.endpoint().origin().ascii_serialization(), web.endpoint().path());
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
