//! A component with its config and its grants.

use std::collections::BTreeSet;
use std::sync::Arc;

use hookproof_config::Grants;
use hookproof_model::UserError;
use hookproof_model::report::ComponentUse;
use serde_json::Value;

use super::services::Services;
use super::{Binary, Kind, WIT_PACKAGE, grants};

#[derive(Clone)]
pub struct Prepared {
    pub services: Arc<Services>,
    pub name: String,
    /// JSON text.
    pub config: String,
    pub grants: Grants,
    kind: Kind,
    is_builtin: bool,
    uses_wasi: bool,
    sha256: String,
    badges: BTreeSet<&'static str>,
}

impl Prepared {
    pub fn new(
        services: &Arc<Services>,
        binary: &Binary,
        kind: Kind,
        config: Option<&Value>,
        grants: Grants,
    ) -> Result<Arc<Self>, UserError> {
        binary.require(kind)?;
        if let Some((key, item)) =
            binary.declaration.as_ref().and_then(|declaration| declaration.exceeded_by(&grants))
        {
            return Err(UserError::new(
                format!("{} is granted `{key}` {item}, which it does not declare", binary.name),
                "take that grant away. If the component is yours, add it to its grants.json and build it again",
            ));
        }
        // Known before the first call, so that a server's echo of one is masked too.
        for (name, value) in grants.env.iter().filter_map(|name| Some((name, std::env::var(name).ok()?))) {
            services.context.console.secrets().add(name, &value);
        }
        let bare = Self {
            services: services.clone(),
            name: binary.name.clone(),
            config: String::new(),
            grants: Grants::default(),
            kind,
            is_builtin: binary.is_builtin,
            uses_wasi: binary.imports.iter().any(|import| import.starts_with("wasi:")),
            sha256: binary.sha256.clone(),
            badges: binary.badges(),
        };
        Ok(Arc::new(bare.reconfigured(config, grants)))
    }

    pub fn reconfigured(&self, config: Option<&Value>, grants: Grants) -> Self {
        Self { config: config.map_or_else(|| "{}".into(), Value::to_string), grants, ..self.clone() }
    }

    /// For an export that has the right name and the wrong types.
    pub fn misfit(&self, error: &wasmtime::Error) -> UserError {
        UserError::new(
            format!("{} does not fit {WIT_PACKAGE}: {error:#}", self.name),
            "build it against the WIT that `hookproof new` writes",
        )
    }

    pub fn usage(&self) -> ComponentUse {
        let given = grants::ALL
            .iter()
            .map(|grant| (grant.key, (grant.items)(&self.grants)))
            .filter(|(_, items)| !items.is_empty());
        ComponentUse {
            name: self.name.clone(),
            kind: self.kind.name().into(),
            builtin: self.is_builtin,
            sha256: self.sha256.clone(),
            grants: given.map(|(grant, items)| (grant.into(), items)).collect(),
        }
    }

    /// Names the grant that a failure's words point to. A host import says for itself what is not granted.
    pub fn grant_hint(&self, words: &str) -> Option<String> {
        match self.grant_signed(words) {
            Some(grant) => self.uses_wasi.then(|| grant.hint.into()),
            None => self.ungranted_hint(),
        }
    }

    pub fn grant_signed(&self, words: &str) -> Option<&'static grants::Grant> {
        let words = words.to_lowercase();
        grants::ALL.iter().find(|grant| grant.signs.iter().any(|sign| words.contains(sign)))
    }

    fn ungranted_hint(&self) -> Option<String> {
        let usable =
            grants::ALL.iter().filter(|grant| grant.key != "tools" && self.badges.contains(grant.badge));
        let usable: Vec<String> = usable.map(|grant| format!("`grants.{}`", grant.key)).collect();
        (self.usage().grants.is_empty() && !usable.is_empty())
            .then(|| format!("It was granted nothing; it may need {}.", usable.join(" or ")))
    }
}
