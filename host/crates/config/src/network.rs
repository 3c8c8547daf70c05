//! An HTTP client that follows the user's environment: proxies and private certificate authorities.

use anyhow::{Context, Result};
use hookproof_model::Address;
use http::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Certificate, Client};

use super::tls::{private_authorities, provider};

/// The client keeps its connections, and neither retries nor follows a redirect by itself.
pub fn client() -> Result<Client> {
    // This fails only if the provider is there already.
    let _ = provider().install_default();
    let authorities =
        private_authorities()?.iter().map(|der| Certificate::from_der(der)).collect::<Result<Vec<_>, _>>()?;
    let builder = || {
        Client::builder()
            .user_agent(concat!("hookproof/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
    };
    // A machine with no certificate store can still reach plain HTTP and its private authorities.
    let client = builder()
        .tls_certs_merge(authorities.clone())
        .build()
        .or_else(|_| builder().tls_certs_only(authorities).build());
    client.context("cannot set up TLS")
}

pub fn header_map<'a>(headers: impl IntoIterator<Item = (&'a String, &'a String)>) -> Result<HeaderMap> {
    let mut map = HeaderMap::new();
    for (name, value) in headers {
        let name = HeaderName::try_from(name.trim())
            .ok()
            .context("a header's name has characters that HTTP does not allow")?;
        let mut value = HeaderValue::try_from(value.trim())
            .ok()
            .with_context(|| format!("the header {name} has a value that HTTP does not allow"))?;
        value.set_sensitive(true);
        map.append(name, value);
    }
    Ok(map)
}

/// Where the response to a request for `url` redirects to, if it does.
pub fn redirect_target(url: &url::Url, response: &reqwest::Response) -> Option<url::Url> {
    if !response.status().is_redirection() {
        return None;
    }
    let location = response.headers().get(http::header::LOCATION)?;
    url.join(location.to_str().ok()?).ok()
}

/// `None` if the body has more than `longest` bytes.
pub async fn body(mut response: reqwest::Response, longest: usize) -> reqwest::Result<Option<Vec<u8>>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > longest {
            return Ok(None);
        }
    }
    Ok(Some(body))
}

/// The causes of a failed request, without its URL, which may hold a token.
pub fn explain(error: reqwest::Error) -> String {
    let causes = format!("{:#}", anyhow::Error::from(error.without_url()));
    let causes =
        causes.trim_start_matches("error sending request: ").trim_start_matches("client error (Connect): ");
    causes.trim_start_matches("client error (SendRequest): ").into()
}

/// Whether a request crosses only TLS, or no network at all.
pub fn is_private(url: &url::Url) -> bool {
    let is_loopback = url
        .host_str()
        .and_then(|host| Address::parse(&format!("{host}:1")))
        .is_some_and(|address| address.is_loopback());
    url.scheme() == "https" || (url.scheme() == "http" && is_loopback)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_tls_and_loopback_are_private() {
        let is = |url: &str| is_private(&url.parse().unwrap());
        assert!(
            ["https://a.invalid/x", "http://localhost:1/", "http://127.0.0.1/", "http://[::1]/"]
                .into_iter()
                .all(is)
        );
        assert!(
            !["http://a.invalid/", "http://localhost.a.invalid/", "file://localhost/x", "javascript:1"]
                .into_iter()
                .any(is)
        );
    }
}
