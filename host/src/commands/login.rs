//! `login` and `logout`: finds the server that is meant, and signs in to it or forgets its tokens.

use std::path::Path;

use anyhow::{Result, bail};
use hookproof_config::{self as config, Loaded, network};
use hookproof_model::{Context, Endpoint, OAuth, UserError};
use hookproof_target::challenge_of;
pub use hookproof_target::oauth::Login;
use hookproof_target::oauth::TokenFile;

/// `wanted` is a URL or a name. A URL gets the `oauth` and the headers of a config that has the same one.
pub fn find(wanted: Option<&str>, file: Option<&Path>, context: &mut Context) -> Result<Endpoint> {
    let usual = [config::DEFAULT_FILE, ".mcp.json"].map(Path::new).into_iter().filter(|path| path.exists());
    let files = file.map_or_else(|| usual.collect(), |file| vec![file]);
    if let Some(url) = wanted.filter(|wanted| wanted.contains("://")) {
        let bare = config::http_endpoint(url, Default::default(), false, OAuth::default())?;
        for path in files {
            let Some(name) = config::server_at(path, &config::web_url(url)?, context)? else { continue };
            return Ok(Loaded::read(path, name.as_deref(), context)?
                .server
                .map_or(bare, |server| server.endpoint));
        }
        return Ok(bare);
    }
    let mut last = anyhow::Error::from(UserError::new(
        format!("there is no {} or .mcp.json with a server here", config::DEFAULT_FILE),
        "name the server's URL, as in `hookproof login https://host/mcp`",
    ));
    for path in files {
        match Loaded::read(path, wanted, context).map(|loaded| loaded.server) {
            Ok(Some(server)) => return Ok(server.endpoint),
            Ok(None) => {}
            Err(error) => last = error,
        }
    }
    Err(last)
}

fn is_local() -> UserError {
    UserError::new("that server is started by a command, and has no sign-in", "give it its token in `env`")
}

pub async fn start(endpoint: &Endpoint, context: &Context) -> Result<Login> {
    let Endpoint::Http { url, headers, sse, oauth } = endpoint else { bail!(is_local()) };
    endpoint.hide_in(context.console.secrets());
    let challenge = challenge_of(url, network::header_map(headers)?, *sse, context).await?;
    Login::start(url, oauth, challenge.as_deref(), context).await
}

/// Returns whether there were tokens.
pub async fn forget(endpoint: &Endpoint) -> Result<bool> {
    let Endpoint::Http { url, .. } = endpoint else { bail!(is_local()) };
    TokenFile::of(url)?.remove().await
}
