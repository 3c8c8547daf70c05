//! The token that an audit sends. It renews it, and never opens a browser.

use anyhow::{Result, bail};
use hookproof_config::network::is_private;
use hookproof_model::{Context, OAuth};
use parking_lot::Mutex;
use rmcp::transport::auth::{AuthError, ClientCredentialsConfig, OAuthClientConfig, WWWAuthenticateParams};
use serde_json::json;
use url::Url;

use super::manager::Manager;
use super::store::{Saved, TokenFile};

pub struct Bearer {
    url: Url,
    oauth: OAuth,
    context: Context,
    /// `None` for a user with no home.
    file: Option<TokenFile>,
    current: Mutex<Option<Saved>>,
    /// Held during a renewal. Keeps the cause if one failed, so that no later call waits for another.
    renewing: tokio::sync::Mutex<Option<String>>,
}

impl Bearer {
    pub fn new(url: &Url, oauth: &OAuth, context: &Context) -> Result<Self> {
        let file = if is_private(url) { TokenFile::of(url).ok() } else { None };
        let current = file.as_ref().map(TokenFile::read).transpose()?.flatten();
        if let Some(saved) = &current {
            saved.hide_in(context.console.secrets());
        }
        let url = url.clone();
        let oauth = oauth.clone();
        let context = context.clone();
        Ok(Self {
            url,
            oauth,
            context,
            file,
            current: Mutex::new(current),
            renewing: tokio::sync::Mutex::default(),
        })
    }

    pub fn token(&self) -> Option<String> {
        self.current.lock().as_ref().map(Saved::access_token)
    }

    /// The next step after a refusal, where that is not just `hookproof login URL`.
    pub fn advice(&self) -> Option<&'static str> {
        let login = "run `hookproof login`, with --config if this server's config is not the default one";
        match (&self.oauth.client_secret, self.file.as_ref().is_some_and(|file| file.path().exists())) {
            (Some(_), false) => Some(
                "correct `clientSecret` or `scopes` under `oauth`. If that client has no client credentials, run `hookproof login` with this config",
            ),
            _ => self.oauth.client_id.as_ref().map(|_| login),
        }
    }

    /// So that no timed call pays for it.
    pub async fn renew_if_expiring(&self) {
        let expiring =
            self.current.lock().as_ref().filter(|saved| saved.is_expiring()).map(Saved::access_token);
        if expiring.is_some() {
            self.renew(expiring, None).await;
        }
    }

    /// Returns whether there now is another token than `refused`.
    pub async fn renew(&self, refused: Option<String>, challenge: Option<&str>) -> bool {
        let mut failure = self.renewing.lock().await;
        if self.token() == refused
            && failure.is_none()
            && (refused.is_some() || self.oauth.client_secret.is_some())
        {
            match self.fetch(refused.as_deref(), challenge).await {
                Ok(saved) => self.current.lock().insert(saved).hide_in(self.context.console.secrets()),
                Err(error) => self.context.console.warn(failure.insert(format!(
                    "no new token for {}: {error:#}",
                    self.url.origin().ascii_serialization()
                ))),
            }
        }
        self.token() != refused
    }

    async fn fetch(&self, refused: Option<&str>, challenge: Option<&str>) -> Result<Saved> {
        let Some(file) = self.file.as_ref().filter(|file| file.path().exists()) else {
            return self.by_client_credentials(challenge).await;
        };
        let lock = file.lock().await?;
        let Some(saved) = file.read()? else { bail!("you have signed out") };
        saved.hide_in(self.context.console.secrets());
        // Another audit may have renewed it meanwhile.
        if Some(saved.access_token().as_str()) != refused && !saved.is_expiring() {
            return Ok(saved);
        }
        let mut manager = Manager::discover(&self.url, challenge).await?;
        if saved.credentials.issuer.as_deref() != Some(manager.issuer()) {
            bail!("it has moved to another authorization server, {}", manager.issuer());
        }
        let mut client = OAuthClientConfig::new(&saved.credentials.client_id, self.url.as_str());
        let is_configured = self.oauth.client_id.as_ref() == Some(&client.client_id);
        let configured_secret = if is_configured { self.oauth.client_secret.clone() } else { None };
        client.client_secret = saved.client_secret.clone().or(configured_secret);
        manager.inner.configure_client(client)?;
        *manager.credentials.0.lock() = Some(saved.credentials.clone());
        match manager.inner.refresh_token().await {
            Err(AuthError::AuthorizationRequired) => bail!("the sign-in gave no refresh token"),
            refreshed => refreshed?,
        };
        let renewed = Saved { credentials: manager.granted()?, ..saved };
        // The old refresh token is spent, so this run is all that the new one can serve.
        if let Err(error) = file.write(&renewed, &lock) {
            self.context.console.warn(&format!("{error:#}. The next audit may need `hookproof login`"));
        }
        Ok(renewed)
    }

    /// Such a token is kept only in memory.
    async fn by_client_credentials(&self, challenge: Option<&str>) -> Result<Saved> {
        let Some((client_id, client_secret)) =
            self.oauth.client_id.clone().zip(self.oauth.client_secret.clone())
        else {
            bail!("you have signed out")
        };
        let mut manager = Manager::discover(&self.url, challenge).await?;
        if manager
            .says("grant_types_supported")
            .as_array()
            .is_some_and(|grants| !grants.contains(&json!("client_credentials")))
        {
            bail!("its authorization server grants no client credentials");
        }
        let mut scopes = manager.scopes(self.oauth.scopes.as_deref()).await;
        scopes.retain(|scope| scope != "offline_access");
        let config = ClientCredentialsConfig::ClientSecret {
            client_id,
            client_secret,
            scopes,
            resource: Some(self.url.to_string()),
        };
        manager.inner.configure_client_credentials(&config)?;
        manager.inner.exchange_client_credentials(&config).await?;
        Ok(Saved::new(manager.granted()?, None))
    }

    /// Keeps the scope that a refusal names, for the next `login`.
    pub async fn note_refusal(&self, challenge: &str) -> Result<()> {
        let wanted = WWWAuthenticateParams::parse(challenge, &self.url).scope;
        let Some((file, wanted)) = self.file.as_ref().filter(|file| file.path().exists()).zip(wanted) else {
            return Ok(());
        };
        let lock = file.lock().await?;
        let Some(mut saved) = file.read()? else { return Ok(()) };
        // Each tool may lack another scope.
        let mut scopes = Vec::from_iter(
            saved.wanted_scope.iter().chain([&wanted]).flat_map(|scopes| scopes.split_whitespace()),
        );
        scopes.sort_unstable();
        scopes.dedup();
        let wanted = Some(scopes.join(" "));
        if std::mem::replace(&mut saved.wanted_scope, wanted) == saved.wanted_scope {
            Ok(())
        } else {
            file.write(&saved, &lock)
        }
    }
}
