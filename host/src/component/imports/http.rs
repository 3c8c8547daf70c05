//! `http`, under the `http` grant.

use anyhow::{anyhow, bail};
use url::Url;

use super::denied;
use crate::component::Runtime;
use crate::component::bindings::wit::http::{Host, Response};
use crate::component::bindings::wit::types::HostError;
use crate::component::guest::Guest;
use crate::config::{Grants, network};
use crate::model::{Limit, Refusal};

const REDIRECTS: usize = 5;

pub fn permit(grants: &Grants, url: &str) -> Result<Url, Refusal> {
    let url = Url::parse(url).map_err(|error| Refusal::Other(format!("that is not a URL: {error}")))?;
    let origin = url.origin().ascii_serialization();
    if grants.http.contains(&origin) {
        Ok(url)
    } else {
        Err(denied(&format!("a request to {origin}"), "http", &origin))
    }
}

pub fn client(runtime: &Runtime) -> Result<reqwest::Client, Refusal> {
    runtime
        .http
        .get_or_init(|| network::client().map_err(|error| format!("{error:#}")))
        .clone()
        .map_err(Refusal::Other)
}

impl Host for Guest {
    async fn get(&mut self, url: String, headers: Vec<(String, String)>) -> Result<Response, HostError> {
        let component = self.component.clone();
        self.reading(async move {
            let limits = &component.runtime.context.limits;
            let first = permit(&component.grants, &url)?;
            let headers = network::header_map(headers.iter().map(|(name, value)| (name, value)))?;
            let mut url = first.clone();
            let explain = |error: reqwest::Error| match error.is_timeout() {
                true => anyhow!("the GET took longer than {}", limits.describe(Limit::ComponentSeconds)),
                false => anyhow!("the GET failed: {}", network::explain(error)),
            };
            for _ in 0..=REDIRECTS {
                let headers =
                    if url.origin() == first.origin() { headers.clone() } else { Default::default() };
                let request = client(&component.runtime)?
                    .get(url)
                    .headers(headers)
                    .timeout(limits.duration(Limit::ComponentSeconds));
                let response = request.send().await.map_err(explain)?;
                let Some(next) = network::redirect_target(&response) else {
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
                url = permit(&component.grants, next.as_str())?;
            }
            bail!("the GET was redirected more than {REDIRECTS} times")
        })
        .await
    }
}
