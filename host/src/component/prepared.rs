//! A component with its config and its grants.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use serde_json::Value;
use wasmtime::component::InstancePre;

use super::guest::Guest;
use super::{Binary, Kind, Runtime, WIT_PACKAGE};
use crate::config::Grants;
use crate::model::Advice;
use crate::model::report::ComponentUse;

#[derive(Clone)]
pub struct Prepared {
    pub runtime: Arc<Runtime>,
    pub name: String,
    /// JSON text.
    pub config: String,
    pub grants: Grants,
    kind: Kind,
    is_builtin: bool,
    sha256: String,
    badges: BTreeSet<&'static str>,
}

impl Prepared {
    pub async fn new(
        runtime: &Arc<Runtime>,
        binary: Binary,
        kind: Kind,
        config: Option<&Value>,
        grants: Grants,
    ) -> Result<(Arc<Self>, InstancePre<Guest>)> {
        binary.require(kind)?;
        let (name, sha256, badges) = (binary.name.clone(), binary.sha256.clone(), binary.badges());
        let bare = Self {
            runtime: runtime.clone(),
            name,
            config: String::new(),
            grants: Grants::default(),
            kind,
            is_builtin: binary.is_builtin,
            sha256,
            badges,
        };
        Ok((Arc::new(bare.reconfigured(config, grants)), runtime.link(Arc::new(binary)).await?))
    }

    pub fn reconfigured(&self, config: Option<&Value>, grants: Grants) -> Self {
        Self { config: config.map_or_else(|| "{}".into(), Value::to_string), grants, ..self.clone() }
    }

    /// For an export that has the right name and the wrong types.
    pub fn misfit(&self, error: &wasmtime::Error) -> Advice {
        Advice::new(
            format!("{} does not fit {WIT_PACKAGE}: {error:#}", self.name),
            "build it against the WIT that `hookproof new` writes",
        )
    }

    pub fn usage(&self) -> ComponentUse {
        let Grants { read, http, env, tools } = self.grants.clone();
        let read = read.iter().map(|folder| folder.display().to_string()).collect();
        let given = [("read", read), ("http", http), ("env", env), ("tools", tools)]
            .into_iter()
            .filter(|(_, items)| !items.is_empty());
        ComponentUse {
            name: self.name.clone(),
            kind: self.kind.name().into(),
            builtin: self.is_builtin,
            sha256: self.sha256.clone(),
            grants: given.map(|(grant, items)| (grant.into(), items)).collect(),
        }
    }

    /// Names the grant that a failure's words point to. WASI cannot say that one is missing: the
    /// folder or the variable just is not there.
    pub fn grant_hint(&self, words: &str) -> Option<String> {
        let has = |signs: &[&str]| signs.iter().any(|sign| words.to_lowercase().contains(sign));
        if self.is_builtin || has(&["grants."]) {
            None
        } else if has(&[
            "no such file",
            "notfounderror",
            "no-entry",
            "not permitted",
            "not-permitted",
            "permission",
            "read-only",
            "capabilit",
        ]) {
            Some("A component sees only the folders under `grants.read`, and cannot write to them or leave them.".into())
        } else if has(&["environ", "variable"]) {
            Some("A component sees only the variables under `grants.env`.".into())
        } else {
            let usable = [
                ("reads-files", "`grants.read`"),
                ("network", "`grants.http`"),
                ("reads-env", "`grants.env`"),
            ];
            let usable: Vec<&str> = usable
                .into_iter()
                .filter(|(badge, _)| self.badges.contains(badge))
                .map(|(_, grant)| grant)
                .collect();
            (self.usage().grants.is_empty() && !usable.is_empty())
                .then(|| format!("It was granted nothing; it may need {}.", usable.join(" or ")))
        }
    }
}
