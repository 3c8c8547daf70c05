//! `files` and `sqlite`, under the `read` grant.

use std::path::{Path, PathBuf};

use hookproof_model::{Refusal, View};
use hookproof_system::{Files, Kind, Node, Table, resolve};

use crate::bindings::wit::types::HostError;
use crate::bindings::wit::{files, sqlite};
use crate::grants::denied;
use crate::guest::Guest;

impl Guest {
    /// The path without `..` and links, if that lies inside a granted one.
    fn permit_path(&self, path: &str) -> Result<PathBuf, Refusal> {
        let view = &self.access.view;
        // Its absence would look like an empty snapshot.
        if view.root.as_ref().is_some_and(|root| !root.is_dir()) {
            return Err(Refusal::Other("the sandboxed server is gone, and its files with it".into()));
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
        if !Path::new(path).is_absolute() {
            return Err(Refusal::Denied(format!(
                "{path} is a relative path, and a component has no working directory; write it in full in the `config`"
            )));
        }
        resolve(view, Path::new(path))
            .filter(is_granted)
            .ok_or_else(|| denied(&format!("reading {path}"), "read", path))
    }

    async fn with_path<T: Send + 'static>(
        &mut self,
        path: &str,
        read: impl FnOnce(&Files, &View, &Path) -> anyhow::Result<T> + Send + 'static,
    ) -> Result<T, HostError> {
        let real = self.permit_path(path).map_err(|refusal| self.refuse(refusal))?;
        let files = self.component.services.files.clone();
        let view = self.access.view.clone();
        self.reading(async { tokio::task::spawn_blocking(move || read(&files, &view, &real)).await? }).await
    }

    async fn nodes(&mut self, path: String, ignore: Vec<String>) -> Result<Vec<Node>, HostError> {
        if let Some(nodes) = &self.access.nodes {
            return Ok(Vec::from_iter(nodes.get(&path).cloned()));
        }
        let shown = path.clone();
        let (nodes, gaps) =
            self.with_path(&path, move |files, view, real| files.walk(view, real, &shown, &ignore)).await?;
        self.usage.gaps.extend(gaps);
        Ok(nodes)
    }
}

impl files::Host for Guest {
    async fn walk(&mut self, path: String, ignore: Vec<String>) -> Result<Vec<files::Node>, HostError> {
        Ok(self.walk_with_attributes(path, ignore).await?.into_iter().map(|(node, _)| node).collect())
    }

    async fn walk_with_attributes(
        &mut self,
        path: String,
        ignore: Vec<String>,
    ) -> Result<Vec<(files::Node, String)>, HostError> {
        let nodes = self.nodes(path, ignore).await?;
        self.usage
            .contents
            .extend(nodes.iter().filter_map(|node| Some((node.digest.clone(), node.content.clone()?))));
        let convert = |node: Node| {
            let kind = match node.kind {
                Kind::File => files::Kind::File,
                Kind::Database => files::Kind::Database,
                Kind::Folder => files::Kind::Folder,
                Kind::Link => files::Kind::Link,
                Kind::Special => files::Kind::Special,
            };
            let size = node.content.map_or(0, |content| content.size);
            (files::Node { path: node.path, kind, size, digest: node.digest }, node.attributes.to_string())
        };
        Ok(nodes.into_iter().map(convert).collect())
    }

    async fn read(&mut self, path: String) -> Result<Vec<u8>, HostError> {
        self.with_path(&path, |files, view, real| files.read(view, real)).await
    }
}

impl sqlite::Host for Guest {
    async fn read_tables(&mut self, path: String) -> Result<Vec<sqlite::Table>, HostError> {
        let tables = self.with_path(&path, |files, view, real| files.tables(view, real)).await?;
        let convert = |Table { name, definition, rows }| {
            let rows = rows.into_iter().map(|(key, columns)| sqlite::Row { key, columns }).collect();
            sqlite::Table { name, definition, rows }
        };
        Ok(tables.into_iter().map(convert).collect())
    }
}
