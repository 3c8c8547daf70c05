//! A state probe, ready to take pictures.

use std::sync::Arc;

use anyhow::Result;
use serde_json::Value;

use super::bindings::probe::MinimalProbePre;
use super::bindings::snapshot::Failure;
use super::guest::Guest;
use super::prepared::Prepared;
use super::{Binary, Kind, Reach, Runtime};
use crate::config::Grants;
use crate::model::Picture;
use crate::model::report::ComponentUse;

#[derive(Clone)]
pub struct Probe {
    component: Arc<Prepared>,
    instance: MinimalProbePre<Guest>,
}

impl Probe {
    pub async fn load(
        runtime: &Arc<Runtime>,
        binary: Binary,
        config: Option<&Value>,
        grants: Grants,
    ) -> Result<Self> {
        let (component, instance) = Prepared::new(runtime, binary, Kind::Probe, config, grants).await?;
        let instance = MinimalProbePre::new(instance).map_err(|error| component.misfit(&error))?;
        Ok(Self { component, instance })
    }

    /// The same code, with another config and other grants.
    pub fn reconfigured(&self, config: &Value, grants: Grants) -> Self {
        Self {
            component: Arc::new(self.component.reconfigured(Some(config), grants)),
            instance: self.instance.clone(),
        }
    }

    pub fn usage(&self) -> ComponentUse {
        self.component.usage()
    }

    /// The error says why there is no picture.
    pub async fn take(&self, reach: Reach) -> Result<Picture, String> {
        let (instance, config) = (self.instance.clone(), self.component.config.clone());
        let (entries, _) = Guest::run(&self.component, self.instance.engine(), reach, |store| {
            Box::pin(async move {
                let probe = instance.instantiate_async(&mut *store).await?;
                Ok(probe.hookproof_audit_snapshot().call_take(store, &config).await?.map_err(|failure| {
                    match failure {
                        Failure::BadConfig(words) => format!("its `config` is wrong: {words}"),
                        Failure::Denied(words) | Failure::Other(words) => words,
                    }
                }))
            })
        })
        .await;

        let mut picture = Picture::new();
        for entry in entries? {
            // A second entry with the same key is often the very duplicate that is looked for.
            picture
                .entry(entry.key)
                .and_modify(|value| value.extend(["\n", &entry.value]))
                .or_insert(entry.value);
        }
        // A probe that swallows its errors pictures nothing, which would pass for "nothing changed".
        if picture.is_empty() && self.usage().grants.is_empty() {
            return Err(format!(
                "it pictured nothing. {}",
                self.component.grant_hint("").unwrap_or_default()
            ));
        }
        Ok(picture)
    }
}
