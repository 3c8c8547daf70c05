//! An `http` hook as a target: one tool, whose arguments are the event that is posted.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use async_trait::async_trait;
use hookproof_config::network;
use hookproof_model::{
    Call, Caller, Context, Endpoint, Exit, ExitReason, Handler, Input, Limit, Location, Outcome, Target, Tool,
};
use hookproof_system::Environment;
use http::HeaderMap;
use url::Url;

use super::Factory;
use super::patience::Patience;

#[derive(Clone)]
pub struct HttpHook {
    name: String,
    url: Url,
    headers: HeaderMap,
    timeout: Duration,
    client: reqwest::Client,
    context: Context,
}

impl HttpHook {
    pub fn new(
        name: &str,
        Handler { place, timeout }: &Handler<Endpoint>,
        context: &Context,
    ) -> Result<Self> {
        let Endpoint::Http { url, headers, .. } = place else { bail!("an HTTP hook needs a URL") };
        place.hide_in(context.console.secrets());
        let mut headers = network::header_map(headers)?;
        headers
            .entry(http::header::CONTENT_TYPE)
            .or_insert(http::HeaderValue::from_static("application/json"));
        let client = network::client()?;
        Ok(Self {
            name: name.into(),
            url: url.clone(),
            headers,
            timeout: *timeout,
            client,
            context: context.clone(),
        })
    }

    /// The status and the body, unless that is too long.
    async fn post(&self, body: String) -> reqwest::Result<(http::StatusCode, Option<Vec<u8>>)> {
        let response =
            self.client.post(self.url.clone()).headers(self.headers.clone()).body(body).send().await?;
        Ok((response.status(), network::body(response, self.context.limits.bytes(Limit::MessageMiB)).await?))
    }
}

#[async_trait]
impl Factory for HttpHook {
    fn paths(&self) -> Option<Vec<PathBuf>> {
        None
    }

    async fn open(&self, _: &Arc<Environment>) -> Result<Arc<dyn Target>> {
        self.twin().await
    }
}

#[async_trait]
impl Caller for HttpHook {
    async fn call(&self, input: &Input, deadline: Duration) -> Call {
        let Input::Tool { arguments, .. } = input else {
            return Call::unsent(&anyhow!("an HTTP hook has no lists"));
        };
        let (patience, started) =
            (Patience::new(deadline.min(self.timeout), &self.context.limits), Instant::now());
        match tokio::time::timeout(patience.time, self.post(arguments.to_string())).await {
            Ok(Ok((status, Some(body)))) => {
                let exit =
                    Exit::new(ExitReason::Status(status.as_u16()), &String::from_utf8_lossy(&body), "");
                Call::new(Outcome::Exited(exit), started.elapsed())
            }
            Ok(Ok((_, None))) => patience.too_much_output(started.elapsed()),
            Ok(Err(error)) => Call::new(
                Outcome::Lost(format!("no response: {}", network::explain(error))),
                started.elapsed(),
            ),
            Err(_) => patience.ran_out(started.elapsed()),
        }
    }
}

#[async_trait]
impl Target for HttpHook {
    fn name(&self) -> String {
        self.name.clone()
    }

    async fn list_tools(&self) -> Result<Vec<Tool>> {
        Ok(vec![Tool::handler(&self.name)])
    }

    async fn revive(&self) -> Result<()> {
        Ok(())
    }

    async fn twin(&self) -> Result<Arc<dyn Target>> {
        Ok(Arc::new(self.clone()))
    }

    fn location(&self) -> Location {
        Location { remote: Some(self.url.origin().ascii_serialization()), ..Location::default() }
    }

    async fn close(&self, _: bool) {}
}
