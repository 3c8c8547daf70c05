//! rmcp's authorization manager, over hookproof's own HTTP client and with its tokens in memory.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use hookproof_config::network::{self, is_private};
use parking_lot::Mutex;
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationMetadataResolution, CredentialStore, OAuthAddressPolicy,
    OAuthHttpClient, OAuthHttpClientFuture, OAuthHttpRequest, StoredCredentials,
};
use url::Url;

const PATIENCE: Duration = Duration::from_secs(30);
const LONGEST_BODY: usize = 1 << 20;

/// It follows no redirect.
struct Http(reqwest::Client, OAuthAddressPolicy);

impl Http {
    async fn send(&self, request: http::Request<Vec<u8>>) -> Result<http::Response<Vec<u8>>> {
        let mut request = reqwest::Request::try_from(request)?;
        let origin = request.url().origin().ascii_serialization();
        ensure!(is_private(request.url()), "{origin} is not https");
        ensure!(self.1.allows_url(request.url()), "the server may not send a sign-in to {origin}");
        *request.timeout_mut() = Some(PATIENCE);
        let explained = |error| anyhow::anyhow!("{origin}: {}", network::explain(error));
        let response = self.0.execute(request).await.map_err(explained)?;
        let (status, headers) = (response.status(), response.headers().clone());
        let body = network::body(response, LONGEST_BODY).await.map_err(explained)?;
        let mut whole =
            http::Response::new(body.with_context(|| format!("the answer of {origin} is over 1 MiB"))?);
        (*whole.status_mut(), *whole.headers_mut()) = (status, headers);
        Ok(whole)
    }
}

impl OAuthHttpClient for Http {
    fn execute(&self, request: OAuthHttpRequest) -> OAuthHttpClientFuture<'_> {
        Box::pin(async move { Ok(self.send(request.request).await?) })
    }
}

#[derive(Clone, Default)]
pub struct Credentials(pub Arc<Mutex<Option<StoredCredentials>>>);

#[async_trait]
impl CredentialStore for Credentials {
    async fn load(&self) -> Result<Option<StoredCredentials>, AuthError> {
        Ok(self.0.lock().clone())
    }

    async fn save(&self, credentials: StoredCredentials) -> Result<(), AuthError> {
        *self.0.lock() = Some(credentials);
        Ok(())
    }

    async fn clear(&self) -> Result<(), AuthError> {
        *self.0.lock() = None;
        Ok(())
    }
}

pub struct Manager {
    pub inner: AuthorizationManager,
    pub found: AuthorizationMetadataResolution,
    pub credentials: Credentials,
}

impl Manager {
    /// Finds the server's authorization server. `challenge` is the `WWW-Authenticate` of a refusal.
    pub async fn discover(url: &Url, challenge: Option<&str>) -> Result<Self> {
        let http = Http(network::client()?, OAuthAddressPolicy::new(url).allowing_private_addresses());
        let mut inner = AuthorizationManager::new_with_oauth_http_client(url.clone(), Arc::new(http)).await?;
        let found = inner.resolve_metadata_from_challenge(challenge).await?;
        let credentials = Credentials::default();
        inner.set_metadata(found.metadata.clone());
        inner.set_credential_store(credentials.clone());
        Ok(Self { inner, found, credentials })
    }

    /// As rmcp notes it with a token.
    pub fn issuer(&self) -> &str {
        self.found.metadata.issuer.as_ref().unwrap_or(&self.found.metadata.token_endpoint)
    }

    pub fn says(&self, key: &str) -> serde_json::Value {
        self.found.metadata.additional_fields.get(key).cloned().unwrap_or_default()
    }

    /// Those of the user's config, else those that the server asks for.
    pub async fn scopes(&self, configured: Option<&str>) -> Vec<String> {
        match configured {
            Some(scopes) => scopes.split_whitespace().map(String::from).collect(),
            None => self.inner.select_initial_scopes(&[]).await,
        }
    }

    pub fn granted(&self) -> Result<StoredCredentials> {
        self.credentials.0.lock().clone().context("the authorization server gave no token")
    }
}
