//! One file for each server's tokens, in the user's data folder and readable by the user alone.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use etcetera::BaseStrategy;
use hookproof_model::{Secrets, UserError};
use rmcp::transport::auth::StoredCredentials;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};
use url::Url;

const VERSION: u32 = 1;
/// A token is renewed this many seconds before it expires, or halfway if that is later.
const MARGIN: u64 = 30;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Saved {
    pub schema_version: u32,
    pub credentials: StoredCredentials,
    /// Of a client that `login` registered. One from the config is never stored.
    pub client_secret: Option<String>,
    /// What an audit was last refused for.
    pub wanted_scope: Option<String>,
}

impl Saved {
    pub fn new(credentials: StoredCredentials, client_secret: Option<String>) -> Self {
        Self { schema_version: VERSION, credentials, client_secret, wanted_scope: None }
    }

    fn token(&self, name: &str) -> Option<String> {
        json!(self.credentials.token_response)[name].as_str().map(String::from)
    }

    pub fn access_token(&self) -> String {
        self.token("access_token").unwrap_or_default()
    }

    pub fn is_expiring(&self) -> bool {
        let now = jiff::Timestamp::now().as_second().unsigned_abs();
        let life = json!(self.credentials.token_response)["expires_in"].as_u64();
        self.credentials
            .token_received_at
            .zip(life)
            .is_some_and(|(since, life)| now >= since.saturating_add(life - MARGIN.min(life / 2)))
    }

    pub fn hide_in(&self, secrets: &Secrets) {
        let all = ["access_token", "refresh_token"].map(|name| self.token(name));
        for secret in all.iter().chain([&self.client_secret]).flatten() {
            secrets.add("token", secret);
        }
    }
}

/// It is named by the whole URL, so a token goes to no other resource.
pub struct TokenFile {
    folder: PathBuf,
    name: String,
}

impl TokenFile {
    pub fn of(url: &Url) -> Result<Self> {
        let base = etcetera::choose_base_strategy().context("cannot find the folder for the tokens")?;
        let resource = format!(
            "{}{}?{}",
            url.origin().ascii_serialization(),
            url.path().trim_end_matches('/'),
            url.query().unwrap_or_default()
        );
        Ok(Self {
            folder: base.data_dir().join("hookproof").join("tokens"),
            name: hex::encode(&Sha256::digest(resource)[..16]),
        })
    }

    pub fn path(&self) -> PathBuf {
        self.folder.join(format!("{}.json", self.name))
    }

    pub fn read(&self) -> Result<Option<Saved>> {
        let saved = match fs::read(self.path()) {
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                return Ok(None);
            }
            bytes => bytes.and_then(|bytes| Ok(serde_json::from_slice::<Saved>(&bytes)?)),
        };
        // The parser's own words may quote a token.
        let why = match saved {
            Ok(saved) if saved.schema_version <= VERSION => return Ok(Some(saved)),
            Ok(_) => "a newer hookproof wrote it".into(),
            Err(error) => error.kind().to_string(),
        };
        bail!(UserError::new(
            format!("cannot read the tokens in {}: {why}", self.path().display()),
            "run `hookproof logout` for that server, and sign in again"
        ))
    }

    /// Whoever reads in order to write holds this, since a refresh token may be good for one use only.
    pub async fn lock(&self) -> Result<File> {
        let folder = self.folder.clone();
        let path = self.path().with_extension("lock");
        let locking = move || {
            let mut builder = fs::DirBuilder::new();
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
            builder.recursive(true).create(folder)?;
            File::create(path).and_then(|file| file.lock().map(|()| file))
        };
        tokio::task::spawn_blocking(locking)
            .await?
            .with_context(|| format!("cannot write in {}", self.folder.display()))
    }

    /// A temporary file is the user's alone from its start.
    pub fn write(&self, saved: &Saved, _lock: &File) -> Result<()> {
        let writing = || {
            let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
            draft.write_all(format!("{:#}\n", json!(saved)).as_bytes())?;
            draft.as_file().sync_all()?;
            anyhow::Ok(draft.persist(self.path())?)
        };
        writing().map(drop).with_context(|| format!("cannot write {}", self.path().display()))
    }

    /// Returns whether there was one.
    pub async fn remove(&self) -> Result<bool> {
        if !self.path().exists() {
            return Ok(false);
        }
        let _lock = self.lock().await?;
        fs::remove_file(self.path())
            .map(|()| true)
            .with_context(|| format!("cannot remove {}", self.path().display()))
    }
}
