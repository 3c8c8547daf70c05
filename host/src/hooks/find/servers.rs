//! The servers that Claude Code would know in a project.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::{Document, Finder, Home, Plugin};
use crate::config::Source;
use crate::model::json::pointer_to;

/// A server's entry in one of the user's files.
#[derive(Clone)]
pub struct Declared {
    /// The name that a hook must use.
    pub name: String,
    pub entry: Value,
    pub source: Arc<Source>,
    pub pointer: String,
    pub plugin: Option<Arc<Plugin>>,
    /// Why Claude Code does not load it, if it does not.
    pub unloaded: Option<String>,
}

impl Finder<'_> {
    /// Local, then project, then user scope: for one name, the first wins.
    pub(super) fn servers(&mut self, home: Option<&Home>) {
        let root = self.project.root.clone();
        let state = home.and_then(|home| self.json_file(&home.state_file));
        let projects = state
            .iter()
            .filter_map(|(_, state)| state["projects"].as_object())
            .flat_map(|projects| projects.keys());
        // Claude Code keys a project by the root of its repository.
        let is_this_project = |path: &&String| {
            Path::new(path)
                .canonicalize()
                .is_ok_and(|path| path == root || (root.starts_with(&path) && path.join(".git").exists()))
        };
        let local = projects
            .filter(is_this_project)
            .max_by_key(|path| path.len())
            .map(|path| pointer_to("/projects", path));
        let local_state = state
            .as_ref()
            .zip(local.as_ref())
            .and_then(|((_, state), local)| state.pointer(local))
            .cloned()
            .unwrap_or_default();

        if let Some(managed) = home.and_then(|home| self.json_file(&home.managed.join("managed-mcp.json"))) {
            self.declare(&managed, "/mcpServers", None);
        }
        if let Some((state, local)) = state.as_ref().zip(local) {
            self.declare(state, &format!("{local}/mcpServers"), None);
        }
        let first_of_project = self.project.servers.len();
        for folder in root.ancestors().take(if home.is_some() { usize::MAX } else { 1 }) {
            self.servers_file(&folder.join(".mcp.json"), None);
        }
        let of_project = first_of_project..self.project.servers.len();
        if let Some(state) = &state {
            self.declare(state, "/mcpServers", None);
        }

        let lists = |holder: &Value, key: &str, name: &str| {
            holder[key].as_array().is_some_and(|names| names.iter().any(|other| other == name))
        };
        let holders: Vec<&Value> =
            self.settings.iter().map(|(_, settings)| settings).chain([&local_state]).collect();
        for (index, server) in self.project.servers.iter_mut().enumerate() {
            let keys = ["disabledMcpServers"]
                .into_iter()
                .chain(of_project.contains(&index).then_some("disabledMcpjsonServers"));
            let switch =
                keys.into_iter().find(|key| holders.iter().any(|holder| lists(holder, key, &server.name)));
            server.unloaded = server.unloaded.take().or(switch.map(|key| format!("`{key}` switches it off")));
        }
    }

    /// A `.mcp.json`, wrapped in `mcpServers` or bare. Claude Code takes only a plugin's bare.
    pub(super) fn servers_file(&mut self, path: &Path, plugin: Option<&Arc<Plugin>>) {
        let Some(document) = self.json_file(path) else { return };
        let (is_wrapped, first) = (document.1.get("mcpServers").is_some(), self.project.servers.len());
        self.declare(&document, if is_wrapped { "/mcpServers" } else { "" }, plugin);
        let flaw = match document.0.not_strict_json() {
            Some(excerpt) => Some(format!("{} is not strict JSON", excerpt.position())),
            None => (!is_wrapped && plugin.is_none())
                .then(|| "a project's .mcp.json must hold its servers under `mcpServers`".into()),
        };
        self.project.servers[first..].iter_mut().for_each(|server| server.unloaded.clone_from(&flaw));
    }

    pub(super) fn declare(
        &mut self,
        (source, document): &Document,
        table: &str,
        plugin: Option<&Arc<Plugin>>,
    ) {
        let entries = document
            .pointer(table)
            .and_then(Value::as_object)
            .into_iter()
            .flatten()
            .filter(|(_, entry)| entry.is_object());
        self.project.servers.extend(entries.map(|(key, entry)| Declared {
            name: plugin.map_or_else(|| key.clone(), |plugin| format!("plugin:{}:{key}", plugin.name)),
            entry: entry.clone(),
            source: source.clone(),
            pointer: pointer_to(table, key),
            plugin: plugin.cloned(),
            unloaded: None,
        }));
    }
}
