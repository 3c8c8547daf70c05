//! Pulls a component from an OCI registry, where it is the one WASM layer of an artifact.
//!
//! `oci-client` is not used: it reads answers of any size, and follows a redirect to plain HTTP.

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::*;
use hookproof_config::network;
use hookproof_model::{Limit, UserError};
use http::StatusCode;
use http::header::WWW_AUTHENTICATE;
use regex::Regex;
use serde_json::Value;
use sha2::{Digest, Sha256};
use url::Url;

use super::download::Download;

/// As `user:password@host`, so that no other registry gets them.
const CREDENTIALS: &str = "HOOKPROOF_REGISTRY_LOGIN";
const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json, application/vnd.docker.distribution.manifest.v2+json, \
    application/vnd.oci.image.index.v1+json, application/vnd.docker.distribution.manifest.list.v2+json";

#[derive(Debug, PartialEq)]
struct Reference<'a> {
    host: &'a str,
    repository: &'a str,
    /// A tag, or the manifest's digest.
    version: &'a str,
}

impl<'a> Reference<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let form = Regex::new(
            r"^([\w.:\[\]-]+)/([a-z0-9]+(?:[._/-]+[a-z0-9]+)*)(?::(\w[\w.-]*))?(?:@(sha256:[0-9a-f]{64}))?$",
        )
        .ok()?;
        let parts = form.captures(text)?;
        let part = |index| parts.get(index).map(|part| part.as_str());
        Some(Self { host: part(1)?, repository: part(2)?, version: part(4).or(part(3)).unwrap_or("latest") })
    }

    fn url(&self, path: &str) -> Result<Url> {
        let host = if self.host == "docker.io" { "registry-1.docker.io" } else { self.host };
        let with = |scheme: &str| Url::parse(&format!("{scheme}://{host}/v2/{}/{path}", self.repository));
        // As for Docker, a registry on loopback has no TLS.
        Ok(with("http").ok().filter(network::is_private).map_or_else(|| with("https"), Ok)?)
    }

    async fn get(&self, path: &str, limit: Limit, download: &Download) -> Result<Vec<u8>> {
        let mut response = download.get(self.url(path)?, None, MANIFEST).await?;
        if response.status() == StatusCode::UNAUTHORIZED
            && response.url().origin() == self.url(path)?.origin()
        {
            let challenge = response
                .headers()
                .get(WWW_AUTHENTICATE)
                .and_then(|value| value.to_str().ok())
                .unwrap_or_default();
            let authorization = self.authorization(challenge, download).await?;
            response = download.get(self.url(path)?, authorization.as_deref(), MANIFEST).await?;
        }
        if matches!(response.status().as_u16(), 401 | 403) {
            bail!(UserError::new(
                format!("HTTP {}", response.status()),
                format!("if it is private, set {CREDENTIALS}=user:password@{}", self.host)
            ));
        }
        download.body(response, limit).await
    }

    async fn manifest(&self, version: &str, download: &Download) -> Result<Value> {
        let bytes = self.get(&format!("manifests/{version}"), Limit::ConfigMiB, download).await?;
        ensure!(!version.contains(':') || digest_of(&bytes) == version, "its manifest has another sha256");
        serde_json::from_slice(&bytes).context("its manifest is not JSON")
    }

    /// Most registries want a token even for what is public.
    async fn authorization(&self, challenge: &str, download: &Download) -> Result<Option<String>> {
        let given = std::env::var(CREDENTIALS).unwrap_or_default();
        let own = given.rsplit_once('@').filter(|(_, host)| *host == self.host);
        let basic = own.map(|(credentials, _)| format!("Basic {}", BASE64_STANDARD.encode(credentials)));
        let parameter = |name: &str| Some(challenge.split_once(&format!("{name}=\""))?.1.split_once('"')?.0);
        if !challenge.to_lowercase().starts_with("bearer") {
            return Ok(basic);
        }
        let Some(realm) = parameter("realm") else { return Ok(basic) };
        let scope = format!("repository:{}:pull", self.repository);
        let query =
            parameter("service").map(|service| ("service", service)).into_iter().chain([("scope", &*scope)]);
        let response =
            download.get(Url::parse_with_params(realm, query)?, basic.as_deref(), "application/json").await?;
        let answer: Value =
            serde_json::from_slice(&download.body(response, Limit::ConfigMiB).await.unwrap_or_default())
                .unwrap_or_default();
        Ok(answer["token"]
            .as_str()
            .or(answer["access_token"].as_str())
            .map(|token| format!("Bearer {token}")))
    }
}

/// A layer's digest is the component's own hash, so a pin needs no manifest and outlasts a tag that moves.
pub async fn pull(reference: &str, pin: Option<&str>, download: &Download) -> Result<Vec<u8>> {
    let reference = Reference::parse(reference).ok_or_else(|| {
        UserError::new(
            "that is no reference to an artifact",
            "write it as oci://ghcr.io/team/rules:1.0, in lower case",
        )
    })?;
    let digest = match pin {
        Some(pin) => format!("sha256:{pin}"),
        None => {
            let mut manifest = reference.manifest(reference.version, download).await?;
            if let Some(digest) = wasm_manifest(&manifest) {
                manifest = reference.manifest(digest, download).await?;
            }
            wasm_layer(&manifest)?.into()
        }
    };
    let blob = reference.get(&format!("blobs/{digest}"), Limit::ComponentFileMiB, download).await?;
    ensure!(digest_of(&blob) == digest, "what the registry sent does not have the {digest}");
    Ok(blob)
}

fn digest_of(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

/// If it is an index, the digest of its manifest for WASM, or else of its first.
fn wasm_manifest(index: &Value) -> Option<&str> {
    let manifests = index["manifests"].as_array()?;
    let manifest = manifests
        .iter()
        .find(|manifest| manifest["platform"]["architecture"] == "wasm")
        .or(manifests.first())?;
    manifest["digest"].as_str().filter(|digest| digest.starts_with("sha256:"))
}

fn wasm_layer(manifest: &Value) -> Result<&str, UserError> {
    let is_wasm = |layer: &&Value| layer["mediaType"].as_str().is_some_and(|kind| kind.contains("wasm"));
    let layers = manifest["layers"].as_array().into_iter().flatten().filter(is_wasm);
    match Vec::from_iter(layers.filter_map(|layer| layer["digest"].as_str()))[..] {
        [digest] => Ok(digest),
        ref all => Err(UserError::new(
            format!("it has {} WASM layers", all.len()),
            "push the component as the one layer of the type application/wasm",
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_is_reached_without_tls_and_a_digest_outranks_a_tag() {
        let url = |text: &str| Reference::parse(text).map(|it| it.url(it.version).unwrap().to_string());
        assert_eq!(url("localhost:5000/rules").unwrap(), "http://localhost:5000/v2/rules/latest");
        assert_eq!(url("a.invalid/team/rules:1.0").unwrap(), "https://a.invalid/v2/team/rules/1.0");
        assert!(url(&format!("a.invalid/b:1@sha256:{}", "0".repeat(64))).unwrap().ends_with("00"));
        assert_eq!([url("rules"), url("a.invalid/../b?c")], [None, None]);
    }
}
