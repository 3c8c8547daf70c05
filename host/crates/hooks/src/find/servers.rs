//! The servers that Claude Code would know in a project.

use std::path::Path;
use std::sync::Arc;

use hookproof_claude::RULES;
use hookproof_config::Source;
use hookproof_model::RealPath;
use hookproof_model::json::pointer_to;
use serde_json::{Value, json};

use super::{Document, Finder, Home, Rejection};
use crate::plugin::Plugin;

pub const MANAGED_SERVERS: &str = "managed-mcp.json";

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

impl Declared {
    /// Whether a repository or a plugin defines it, and not the user or their administrator.
    pub fn came_from_others(&self) -> bool {
        self.plugin.is_some() || self.source.path.ends_with(".mcp.json")
    }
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
                .real_path()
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

        if let Some(managed) = home.and_then(|home| self.json_file(&home.managed.join(MANAGED_SERVERS))) {
            self.declare(&managed, "/mcpServers", None);
        }
        for path in home.iter().flat_map(|home| &home.flags.mcp_configs) {
            self.servers_file(path, None);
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

        let lists =
            |list: &Value, wanted: Value| list.as_array().is_some_and(|items| items.contains(&wanted));
        let settings = || self.settings.iter().map(|(_, settings)| settings);
        for (index, server) in self.project.servers.iter_mut().enumerate() {
            let (name, mut holders) = (json!(server.name), settings().chain([&local_state]));
            let switch = if lists(&local_state["disabledMcpServers"], name.clone()) {
                "disabledMcpServers"
            } else if of_project.contains(&index)
                && holders.any(|holder| lists(&holder["disabledMcpjsonServers"], name.clone()))
            {
                "disabledMcpjsonServers"
            } else {
                continue;
            };
            server.unloaded.get_or_insert(format!("`{switch}` switches it off"));
        }
    }

    /// The plugin's servers start at `first`. One with the command line or URL of a user's is not loaded.
    pub(super) fn drop_copies(&mut self, first: usize, is_installed: bool) {
        let (earlier, own) = self.project.servers.split_at_mut(first);
        // A plugin's checkout has it as a server for trying it out, which its users do not.
        let of_checkout = (!is_installed).then(|| self.project.root.join(".mcp.json"));
        let counts = |other: &&Declared| {
            other.plugin.is_none()
                && other.unloaded.is_none()
                && Some(&other.source.path) != of_checkout.as_ref()
        };
        for server in own {
            let is_same = |other: &&Declared| {
                ["command", "args", "url"].iter().all(|key| other.entry[key] == server.entry[key])
            };
            if let Some(Declared { name, source, pointer, .. }) = earlier.iter().filter(counts).find(is_same)
            {
                let place = source.value_at(pointer).position();
                server
                    .unloaded
                    .get_or_insert(format!("it is a copy of `{name}` at {place}, which takes its place"));
            }
        }
    }

    /// A `.mcp.json`, wrapped in `mcpServers` or bare. Claude Code takes only a plugin's bare.
    pub(super) fn servers_file(&mut self, path: &Path, plugin: Option<&Arc<Plugin>>) {
        let Some(document) = self.json_file(path) else { return };
        let (is_wrapped, first) = (document.1.get("mcpServers").is_some(), self.project.servers.len());
        self.declare(&document, if is_wrapped { "/mcpServers" } else { "" }, plugin);
        let is_bare = !is_wrapped && plugin.is_none();
        let flaw = Rejection::of_syntax(&document.0)
            .map(|rejection| rejection.with_place())
            .or(is_bare.then(|| "a project's .mcp.json must hold its servers under `mcpServers`".into()));
        for server in &mut self.project.servers[first..] {
            server.unloaded = flaw.clone().or(server.unloaded.take());
        }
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
        self.project.servers.extend(entries.map(|(key, entry)| {
            Declared {
                name: plugin.map_or_else(|| key.clone(), |plugin| format!("plugin:{}:{key}", plugin.name)),
                entry: entry.clone(),
                source: source.clone(),
                pointer: pointer_to(table, key),
                plugin: plugin.cloned(),
                unloaded: Rejection::of(&RULES.accepts.server, source, &pointer_to(table, key), entry)
                    .map(|rejection| rejection.with_place()),
            }
        }));
    }
}
