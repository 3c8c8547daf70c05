//! One sign-in through the person's browser.

use std::net::Ipv4Addr;
use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use hookproof_config::network::is_private;
use hookproof_model::{Context, OAuth, UserError};
use rmcp::transport::auth::OAuthClientConfig;
use tokio::net::TcpListener;
use url::Url;

use super::callback::{self, parameter};
use super::manager::Manager;
use super::store::{Saved, TokenFile};

const PATIENCE: Duration = Duration::from_secs(300);

pub struct Login {
    /// Where the person signs in.
    pub address: Url,
    manager: Manager,
    listener: TcpListener,
    redirect: Url,
    file: TokenFile,
    own_secret: Option<String>,
}

fn failed(error: impl Into<anyhow::Error>) -> UserError {
    UserError::new(
        format!("the sign-in failed: {:#}", error.into()),
        "run `hookproof login` again. If the error stays, tell the server's operator",
    )
}

impl Login {
    /// `challenge` is the server's `WWW-Authenticate`, if it refuses a client with no token.
    pub async fn start(url: &Url, oauth: &OAuth, challenge: Option<&str>, context: &Context) -> Result<Self> {
        if !is_private(url) {
            bail!(UserError::new("a token would cross the network in clear", "use the server's https URL"));
        }
        let mut manager = Manager::discover(url, challenge).await.map_err(failed)?;
        if challenge.is_none() && !manager.found.source.is_discovered() {
            bail!(UserError::new("the server asks for no sign-in", "audit it with `hookproof check`"));
        }
        if manager.found.source.is_discovered()
            && manager.found.metadata.code_challenge_methods_supported.is_none()
        {
            bail!(UserError::new(
                format!(
                    "{} does not say that it supports PKCE, without which MCP forbids a sign-in",
                    manager.issuer()
                ),
                r#"add "code_challenge_methods_supported": ["S256"] to its metadata"#,
            ));
        }
        let file = TokenFile::of(url)?;
        let mut scopes = manager.scopes(oauth.scopes.as_deref()).await;
        file.lock().await.map_err(|error| {
            UserError::new(format!("{error:#}"), "name a folder that you can write to in XDG_DATA_HOME")
        })?;
        let is_a_document = oauth.client_id.as_ref().is_some_and(|id| id.starts_with("https://"));
        // A file that cannot be read is replaced.
        match file.read().ok().flatten() {
            Some(Saved { credentials, wanted_scope, .. })
                if credentials.issuer.as_deref() == Some(manager.issuer()) =>
            {
                let wanted =
                    wanted_scope.iter().flat_map(|scopes| scopes.split_whitespace()).map(String::from);
                for scope in credentials.granted_scopes.into_iter().chain(wanted) {
                    if !scopes.contains(&scope) {
                        scopes.push(scope);
                    }
                }
            }
            Some(saved) if oauth.client_id == Some(saved.credentials.client_id.clone()) && !is_a_document => {
                bail!(UserError::new(
                    format!(
                        "the server now names {}, and `oauth` is for {}",
                        manager.issuer(),
                        saved.credentials.issuer.unwrap_or_default()
                    ),
                    "register a client there. If this one is valid there too, run `hookproof logout` first"
                ))
            }
            _ => {}
        }
        let scopes = Vec::from_iter(scopes.iter().map(String::as_str));

        let port = oauth.callback_port.unwrap_or(0);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(|error| {
            UserError::new(
                format!("cannot listen on port {port}: {error}"),
                "stop what listens there, or change `oauth.callbackPort`",
            )
        })?;
        let host = if port == 0 { "127.0.0.1" } else { "localhost" };
        let redirect = Url::parse(&format!("http://{host}:{}/callback", listener.local_addr()?.port()))?;
        let takes_it = !is_a_document || manager.says("client_id_metadata_document_supported") == true;
        let client_id = if takes_it { oauth.client_id.as_ref() } else { None };
        let own_secret = match client_id {
            Some(id) => {
                let mut client = OAuthClientConfig::new(id, redirect.as_str());
                client.client_secret.clone_from(&oauth.client_secret);
                manager.inner.configure_client(client).map(|()| None).map_err(failed)?
            }
            None => manager.inner.register_client("hookproof", redirect.as_str(), &scopes).await.map_err(|error| {
                let help = r#"register a client there, and name it in the config: "server": {"url": "...", "oauth": {"clientId": "..."}}"#;
                UserError::new(format!("cannot register a client with {}: {error}", manager.issuer()), help)
            })?.client_secret,
        };
        if let Some(secret) = &own_secret {
            context.console.secrets().add("clientSecret", secret);
        }
        let address = Url::parse(&manager.inner.get_authorization_url(&scopes).await.map_err(failed)?)?;
        if !is_private(&address) {
            bail!(failed(anyhow::anyhow!("its authorization endpoint is not https")));
        }
        Ok(Self { address, manager, listener, redirect, file, own_secret })
    }

    /// Waits for the browser, and stores the tokens. Returns the scopes that were granted.
    pub async fn finish(self, context: &Context) -> Result<Vec<String>> {
        let state = parameter(&self.address, "state").context("the sign-in has no state")?;
        let waiting = tokio::time::timeout(PATIENCE, callback::wait(&self.listener, &self.redirect, &state));
        let back = waiting.await.map_err(|_| {
            UserError::new(
                "no browser came back within 5 minutes",
                "run it again, and open the address on this machine",
            )
        })??;
        let issuer = parameter(&back, "iss");
        let Some(code) = parameter(&back, "code") else {
            // Another issuer's words are not shown.
            let words = ["error", "error_description"].map(|name| parameter(&back, name));
            let is_its_own = issuer.is_none() || issuer == self.manager.found.metadata.issuer;
            let why = if is_its_own {
                Vec::from_iter(words.into_iter().flatten()).join(": ")
            } else {
                "another issuer answered".into()
            };
            bail!(UserError::new(
                format!("the sign-in was refused ({why})"),
                "run `hookproof login` again, and allow it in the browser"
            ));
        };
        context.console.secrets().add("code", &code);
        self.manager
            .inner
            .exchange_code_for_token_with_issuer(&code, &state, issuer.as_deref())
            .await
            .map_err(failed)?;
        let saved = Saved::new(self.manager.granted()?, self.own_secret);
        saved.hide_in(context.console.secrets());
        self.file.write(&saved, &self.file.lock().await?).map(|()| saved.credentials.granted_scopes)
    }
}
