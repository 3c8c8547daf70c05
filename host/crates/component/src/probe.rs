//! A state probe, ready to take snapshots.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use hookproof_config::Grants;
use hookproof_model::Gap;
use hookproof_model::report::ComponentUse;
use hookproof_system::{Item, Snapshot};
use serde_json::Value;

use super::bindings::probe::MinimalProbePre;
use super::bindings::snapshot::Failure;
use super::guest::{Declined, Guest};
use super::prepared::Prepared;
use super::{Access, Binary, Kind, Runtime};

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
        let component = Prepared::new(&runtime.services, &binary, Kind::Probe, config, grants)?;
        let instance = runtime.link(Arc::new(binary)).await?;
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

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.component.config == other.component.config && self.component.name == other.component.name
    }

    pub fn grants(&self) -> &Grants {
        &self.component.grants
    }

    pub fn usage(&self) -> ComponentUse {
        self.component.usage()
    }

    /// With what the host could not read for it. The error says why there is no snapshot.
    pub async fn take(&self, access: Access) -> Result<(Snapshot, Vec<Gap>), String> {
        let instance = self.instance.clone();
        let config = self.component.config.clone();
        let (entries, usage) = Guest::run(&self.component, self.instance.engine(), access, |store| {
            Box::pin(async move {
                let probe = instance.instantiate_async(&mut *store).await?;
                Ok(probe.hookproof_audit_snapshot().call_take(store, &config).await?.map_err(|failure| {
                    match failure {
                        Failure::BadConfig(words) => Declined::bad_config(&words),
                        Failure::Denied(words) => Declined::Denied(words),
                        Failure::Other(words) => Declined::Other(words),
                    }
                }))
            })
        })
        .await;

        let mut texts = BTreeMap::<String, String>::new();
        for entry in entries? {
            // A second entry with the same key is often the very duplicate that is looked for.
            texts
                .entry(entry.key)
                .and_modify(|value| value.extend(["\n", &entry.value]))
                .or_insert(entry.value);
        }
        // A probe that swallows its errors shows nothing, which would pass for "nothing changed".
        if texts.is_empty() && self.usage().grants.is_empty() {
            return Err(format!(
                "its snapshot is empty. {}",
                self.component.grant_hint("").unwrap_or_default()
            ));
        }
        let item = |value: String| {
            usage.contents.get(&value).cloned().map_or_else(|| Item::Text(value.into()), Item::File)
        };
        Ok((texts.into_iter().map(|(key, value)| (key, item(value))).collect(), usage.gaps))
    }
}
