//! `http`, under the `http` grant.

use anyhow::{anyhow, bail};
use hookproof_config::network;
use hookproof_model::{Limit, Refusal};
use hookproof_system::net;

use crate::bindings::wit::http::{Host, Response};
use crate::bindings::wit::types::HostError;
use crate::grants::permit_url;
use crate::guest::Guest;

const REDIRECTS: usize = 5;

impl Host for Guest {
    async fn get(&mut self, url: String, headers: Vec<(String, String)>) -> Result<Response, HostError> {
        let component = self.component.clone();
        let view = self.access.view.clone();
        self.reading(async move {
            let limits = &component.services.context.limits;
            let first = permit_url(&component.grants, &url)?;
            let headers = network::header_map(headers.iter().map(|(name, value)| (name, value)))?;
            let mut url = first.clone();
            let explain = |error: reqwest::Error| {
                if error.is_timeout() {
                    anyhow!("the GET took longer than {}", limits.describe(Limit::ComponentSeconds))
                } else {
                    anyhow!("the GET failed: {}", network::explain(error))
                }
            };
            for _ in 0..=REDIRECTS {
                let headers =
                    if url.origin() == first.origin() { headers.clone() } else { Default::default() };
                let request = component
                    .services
                    .http()?
                    .get(net::reroute(&view, url.clone()).await?)
                    .headers(headers)
                    .timeout(limits.duration(Limit::ComponentSeconds));
                let response = request.send().await.map_err(explain)?;
                let Some(next) = network::redirect_target(&url, &response) else {
                    let status = response.status().as_u16();
                    let body = network::body(response, limits.bytes(Limit::ComponentOutputMiB))
                        .await
                        .map_err(explain)?;
                    let too_large = || {
                        Refusal::OverLimit(format!(
                            "the body is over {}",
                            limits.describe(Limit::ComponentOutputMiB)
                        ))
                    };
                    return Ok(Response { status, body: body.ok_or_else(too_large)? });
                };
                url = permit_url(&component.grants, next.as_str())?;
            }
            bail!("the GET was redirected more than {REDIRECTS} times")
        })
        .await
    }
}
