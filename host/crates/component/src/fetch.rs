//! Gets a component from a file, a URL or a registry. One that is pinned is downloaded once.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use hookproof_config::{self as config, write_whole};
use hookproof_model::{Context, Limit, UserError};

use super::binary::plain_pin;
use super::download::Download;
use super::{Binary, cache, oci};

fn kept_at(pin: &str) -> Option<PathBuf> {
    let is_a_hash = pin.len() == 64 && pin.bytes().all(|byte| byte.is_ascii_hexdigit());
    if !is_a_hash {
        return None;
    }
    Some(cache::folder()?.join("components").join(format!("{pin}.wasm")))
}

impl Binary {
    pub async fn load(place: &Path, pin: Option<&str>, context: &Context) -> Result<Self> {
        let Some(address) = config::remote(place) else {
            return Ok(Self::read(place, pin, &context.limits)?);
        };
        let pin = pin.map(plain_pin);
        if let Some(kept) = pin.as_ref().and_then(|pin| Self::kept(place, pin, context)) {
            return Ok(kept);
        }
        // A query may hold a token.
        let shown = address.split('?').next().unwrap_or(address);
        context.console.announce(&format!("fetching {shown}"));
        let download = Download::new(pin.is_some(), &context.limits)?;
        let fetching = async {
            match address.strip_prefix("oci://") {
                Some(reference) => oci::pull(reference, pin.as_deref(), &download).await,
                None => {
                    download
                        .body(
                            download.get(config::web_url(address)?, None, "*/*").await?,
                            Limit::ComponentFileMiB,
                        )
                        .await
                }
            }
        };
        let bytes = match fetching.await {
            Err(error) => {
                let help = error
                    .downcast_ref::<UserError>()
                    .map_or("check the address and the network", |error| &error.help);
                bail!(UserError::new(format!("cannot fetch {shown}: {error:#}"), help))
            }
            Ok(bytes) => bytes,
        };
        let binary = Self::checked(shown.as_ref(), bytes, pin.as_deref(), &context.limits)?;
        if pin.is_some() {
            binary.keep(context);
        }
        Ok(binary)
    }

    /// From the cache. A damaged copy is a miss.
    pub fn kept(place: &Path, pin: &str, context: &Context) -> Option<Self> {
        let named =
            config::remote(place).and_then(|address| address.split('?').next()).map_or(place, Path::new);
        Self::checked(named, std::fs::read(kept_at(&plain_pin(pin))?).ok()?, Some(pin), &context.limits).ok()
    }

    /// For an audit with no network, and for `update` to compare with.
    pub fn keep(&self, context: &Context) {
        let keeping = kept_at(&self.sha256)
            .context("there is no cache folder")
            .and_then(|path| Ok(write_whole(&path, &self.bytes, true)?));
        if let Err(error) = keeping {
            context.console.warn(&format!(
                "cannot keep a copy of {}: {error}; HOOKPROOF_CACHE_DIR names another folder",
                self.name
            ));
        }
    }
}
