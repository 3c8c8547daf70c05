//! `files` and `sqlite`, under the `read` grant.

use std::path::{Path, PathBuf};

use super::denied;
use crate::component::Runtime;
use crate::component::bindings::wit::types::HostError;
use crate::component::bindings::wit::{files, sqlite};
use crate::component::guest::Guest;
use crate::model::{Refusal, View};
use crate::state::{Kind, resolve};

impl Guest {
    /// The path without `..` and links, if that lies inside a granted one.
    fn permit_path(&self, path: &str) -> Result<PathBuf, Refusal> {
        let view = &self.reach.view;
        // Its absence would look like an empty picture.
        if view.root.as_ref().is_some_and(|root| !root.is_dir()) {
            return Err(Refusal::Other("the isolated server is gone, and its files with it".into()));
        }
        let granted = &self.component.grants.read;
        // A folder that is the start of a resolved path holds no link itself.
        let is_granted = |real: &PathBuf| {
            granted.iter().any(|folder| real.starts_with(folder))
                || granted
                    .iter()
                    .filter_map(|folder| resolve(view, folder))
                    .any(|folder| real.starts_with(folder))
        };
        let real =
            Some(Path::new(path)).filter(|path| path.is_absolute()).and_then(|path| resolve(view, path));
        real.filter(is_granted).ok_or_else(|| denied(&format!("reading {path}"), "read", path))
    }

    async fn with_path<T: Send + 'static>(
        &mut self,
        path: &str,
        read: impl FnOnce(&Runtime, &View, &Path) -> anyhow::Result<T> + Send + 'static,
    ) -> Result<T, HostError> {
        let (real, runtime, view) =
            (self.permit_path(path)?, self.component.runtime.clone(), self.reach.view.clone());
        self.reading(async { tokio::task::spawn_blocking(move || read(&runtime, &view, &real)).await? }).await
    }
}

impl files::Host for Guest {
    async fn walk(&mut self, path: String, ignore: Vec<String>) -> Result<Vec<files::Node>, HostError> {
        let shown = path.clone();
        let nodes = self
            .with_path(&path, move |runtime, view, real| {
                runtime.files.walk(view, real, &shown, &ignore, &runtime.context.limits)
            })
            .await?;
        let kind_of = |kind| match kind {
            Kind::File => files::Kind::File,
            Kind::Database => files::Kind::Database,
            Kind::Folder => files::Kind::Folder,
            Kind::Link => files::Kind::Link,
            Kind::Special => files::Kind::Special,
        };
        Ok(nodes
            .into_iter()
            .map(|node| files::Node {
                path: node.path,
                kind: kind_of(node.kind),
                size: node.size,
                digest: node.digest,
            })
            .collect())
    }

    async fn read(&mut self, path: String) -> Result<Vec<u8>, HostError> {
        self.with_path(&path, |runtime, view, real| runtime.files.read(view, real, &runtime.context.limits))
            .await
    }
}

impl sqlite::Host for Guest {
    async fn read_tables(&mut self, path: String) -> Result<Vec<sqlite::Table>, HostError> {
        let tables = self
            .with_path(&path, |runtime, view, real| runtime.files.tables(view, real, &runtime.context.limits))
            .await?;
        let row =
            |(key, columns): &(String, String)| sqlite::Row { key: key.clone(), columns: columns.clone() };
        let table = |table: &crate::state::Table| sqlite::Table {
            name: table.name.clone(),
            definition: table.definition.clone(),
            rows: table.rows.iter().map(row).collect(),
        };
        Ok(tables.iter().map(table).collect())
    }
}
