//! The GETs that fetch a component.

use anyhow::{Context, Result, anyhow, bail, ensure};
use hookproof_config::network;
use hookproof_model::{Limit, Limits, UserError};
use http::header::{ACCEPT, AUTHORIZATION};
use reqwest::Response;
use url::Url;

const REDIRECTS: usize = 10;

pub struct Download {
    client: reqwest::Client,
    /// Whether a hash will show that nobody changed it on the way.
    is_pinned: bool,
    limits: Limits,
}

impl Download {
    pub fn new(is_pinned: bool, limits: &Limits) -> Result<Self> {
        Ok(Self { client: network::client()?, is_pinned, limits: limits.clone() })
    }

    /// `authorization` follows no redirect to another origin.
    pub async fn get(&self, mut url: Url, authorization: Option<&str>, accepted: &str) -> Result<Response> {
        let first = url.origin();
        for _ in 0..=REDIRECTS {
            let authorization = if url.origin() == first { authorization } else { None };
            if !network::is_private(&url) && (!self.is_pinned || authorization.is_some()) {
                bail!(UserError::new(
                    format!("{} is not https", url.origin().ascii_serialization()),
                    "use https, or download the file and name its path"
                ));
            }
            let request = self
                .client
                .get(url.clone())
                .header(ACCEPT, accepted)
                .timeout(self.limits.duration(Limit::StartSeconds));
            let request = authorization
                .into_iter()
                .fold(request, |request, value| request.header(AUTHORIZATION, value));
            let response = request.send().await.map_err(|error| self.explain(error))?;
            match network::redirect_target(&url, &response) {
                Some(next) => url = next,
                None => return Ok(response),
            }
        }
        bail!("it redirects more than {REDIRECTS} times")
    }

    pub async fn body(&self, response: Response, limit: Limit) -> Result<Vec<u8>> {
        ensure!(response.status().is_success(), "HTTP {}", response.status());
        let longest = self.limits.bytes(limit);
        let over = || format!("it is over {}", self.limits.describe(limit));
        ensure!(response.content_length() <= Some(longest as u64), over());
        network::body(response, longest).await.map_err(|error| self.explain(error))?.with_context(over)
    }

    fn explain(&self, error: reqwest::Error) -> anyhow::Error {
        if error.is_timeout() {
            anyhow!("it took longer than {}", self.limits.describe(Limit::StartSeconds))
        } else {
            anyhow!(network::explain(error))
        }
    }
}
