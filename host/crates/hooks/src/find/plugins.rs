//! Plugins: the folder itself, those of a marketplace in it, those among the skills, and the installed
//! ones that are enabled.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hookproof_claude::RULES;
use hookproof_config::Source;
use hookproof_config::layout::{self, HOOKS, MANIFEST};
use hookproof_model::RealPath;
use serde_json::{Map, Value, json};

use super::{Document, Finder, Home, Rejection, entries};
use crate::fault::FaultKind;
use crate::hook::Origin;
use crate::plugin::{Plugin, intercepted_tools};

impl Finder<'_> {
    pub(super) fn plugins(&mut self, home: Option<&Home>) {
        let root = self.project.root.clone();
        // A plugin for Codex has the same layout, and other rules.
        let is_for_codex = root.join(".codex-plugin").exists();
        if root.join(MANIFEST).exists() || (root.join(HOOKS).exists() && !is_for_codex) {
            self.plugin(&root, None, None);
        }
        for folder in home.iter().flat_map(|home| &home.flags.plugin_dirs) {
            self.plugin(folder, None, None);
        }
        self.marketplace(&root, None);
        if let Some(home) = home {
            self.installed_plugins(home);
        }
        for folder in home.map(|home| home.folder.clone()).into_iter().chain([root.join(".claude")]) {
            self.plugins_among(&folder.join("skills"));
        }
        self.note_missing_dependencies();
    }

    /// Takes all plugins that lie in a marketplace's folder, or only the one with this id and data folder.
    /// Returns whether there was one.
    fn marketplace(&mut self, folder: &Path, only: Option<(&str, Option<PathBuf>)>) -> bool {
        let Some((source, marketplace)) = self.json_file(&folder.join(".claude-plugin/marketplace.json"))
        else {
            return false;
        };
        let base = folder.join(marketplace["metadata"]["pluginRoot"].as_str().unwrap_or_default());
        let (id, data) = only.unzip();
        let mut has_one = false;
        for (index, listed) in marketplace["plugins"].as_array().into_iter().flatten().enumerate() {
            let name = listed["name"].as_str();
            let Some(root) = listed["source"].as_str().and_then(|source| base.join(source).real_path().ok())
            else {
                continue;
            };
            if id.is_some_and(|id| id.split('@').next() != name) {
                continue;
            }
            has_one = true;
            let Some(plugin) = self.plugin(&root, id.or(name), data.clone().flatten()) else { continue };
            let origin = Origin::Plugin(plugin);
            for path in layout::listed(&root, &listed["hooks"]) {
                self.hooks_file(&path, &origin);
            }
            if listed["hooks"].is_object() {
                let (hooks, _) = entries::read(&source, &marketplace, &format!("/plugins/{index}"), &origin);
                self.project.hooks.extend(hooks);
            }
        }
        has_one
    }

    /// Its users may well have them, so this is no failure.
    fn note_missing_dependencies(&mut self) {
        for (name, (source, manifest)) in std::mem::take(&mut self.manifests) {
            for (index, needed) in manifest["dependencies"].as_array().into_iter().flatten().enumerate() {
                let needed = needed
                    .as_str()
                    .or(needed["name"].as_str())
                    .and_then(|id| id.split('@').next())
                    .unwrap_or_default();
                if self.project.plugins.iter().any(|plugin| plugin.name == needed) {
                    continue;
                }
                let message = format!(
                    "Claude Code loads the plugin only together with `{needed}`, which is not installed here"
                );
                for hook in &mut self.project.hooks {
                    if hook.origin.plugin().is_some_and(|plugin| plugin.name == name) {
                        hook.add_fault(
                            FaultKind::SometimesFires,
                            &message,
                            source.value_at(&format!("/dependencies/{index}")),
                            None,
                        );
                    }
                }
            }
        }
    }

    /// What `enabledPlugins` says of a plugin.
    fn switch(&self, id: &str) -> Option<bool> {
        let switch = self.settings.iter().rev().find_map(|(_, settings)| settings["enabledPlugins"].get(id));
        switch.map(|switch| *switch != false)
    }

    /// A skill's folder that has a manifest is a plugin, with no need to install it.
    fn plugins_among(&mut self, skills: &Path) {
        for folder in
            walkdir::WalkDir::new(skills).min_depth(1).max_depth(1).sort_by_file_name().into_iter().flatten()
        {
            let path = folder.path().join(MANIFEST);
            if !path.is_file() {
                continue;
            }
            let facts =
                Source::read_json(&path, &self.context.limits).map(|(_, facts)| facts).unwrap_or_default();
            let folder_name = folder.file_name().to_string_lossy();
            let id = format!("{}@skills-dir", facts["name"].as_str().unwrap_or(&folder_name));
            if self.switch(&id) != Some(false) {
                self.plugin(folder.path(), Some(&id), None);
            }
        }
    }

    fn installed_plugins(&mut self, home: &Home) {
        let Some((_, installed)) = self.json_file(&home.folder.join("plugins/installed_plugins.json")) else {
            return;
        };
        let known = self
            .json_file(&home.folder.join("plugins/known_marketplaces.json"))
            .map_or(json!({}), |(_, known)| known);
        for (id, installs) in installed["plugins"].as_object().into_iter().flatten() {
            let installs = installs.as_array().map_or(std::slice::from_ref(installs), Vec::as_slice);
            let applies = |install: &&Value| {
                install["projectPath"].as_str().is_none_or(|path| {
                    Path::new(path).real_path().is_ok_and(|path| self.project.root.starts_with(path))
                })
            };
            let folder = installs
                .iter()
                .filter(applies)
                .max_by_key(|install| install["projectPath"].is_string())
                .and_then(|install| install["installPath"].as_str());
            if let Some(folder) = folder.filter(|_| self.switch(id) == Some(true)) {
                let data = home.folder.join("plugins/data").join(
                    id.replace(|character: char| !character.is_ascii_alphanumeric() && character != '_', "-"),
                );
                let data = data.is_dir().then_some(data);
                // A plugin of a marketplace on this machine runs where it lies, and not from its copy.
                let source = &known[id.rsplit('@').next().unwrap_or_default()]["source"];
                let local = if source["source"] == "directory" { source["path"].as_str() } else { None };
                if !local.is_some_and(|local| self.marketplace(local.as_ref(), Some((id, data.clone())))) {
                    self.plugin(Path::new(folder), Some(id), data);
                }
            }
        }
    }

    /// The manifest, if there is one, and why Claude Code does not load its plugin.
    fn manifest(&self, path: &Path) -> (Option<Document>, Option<Rejection>) {
        match path.is_file().then(|| Source::read_json(path, &self.context.limits)) {
            None => (None, None),
            Some(Ok((source, facts))) => {
                let rejection = Rejection::of_syntax(&source)
                    .or_else(|| Rejection::of(&RULES.accepts.manifest, &source, "", &facts));
                (Some((Arc::new(source), facts)), rejection)
            }
            Some(Err(error)) => {
                (None, error.excerpt.map(|excerpt| Rejection { why: error.cause, excerpt: *excerpt }))
            }
        }
    }

    /// `id` is `name` or `name@marketplace`. `None` if it has been taken already.
    fn plugin(&mut self, root: &Path, id: Option<&str>, data: Option<PathBuf>) -> Option<Arc<Plugin>> {
        let manifest_path = root.join(MANIFEST);
        let (manifest, rejection) = self.manifest(&manifest_path);
        let facts = manifest.as_ref().map_or(&Value::Null, |(_, facts)| facts);
        let folder_name = root.file_name().unwrap_or_default().to_string_lossy();
        let name = facts["name"]
            .as_str()
            .or(id.and_then(|id| id.split('@').next()))
            .unwrap_or(&folder_name)
            .to_owned();
        // The folder that is being audited stands in for its installed copy.
        if self.project.plugins.iter().any(|known| known.name == name) {
            return None;
        }

        let own_id = id.map_or_else(|| format!("{name}@inline"), String::from);
        let mut options = Map::new();
        for (_, settings) in self.settings.iter().filter(|(source, _)| !self.is_the_projects(source)) {
            options.extend(
                settings["pluginConfigs"][&own_id]["options"].as_object().cloned().unwrap_or_default(),
            );
        }
        let is_mod = std::fs::read_to_string(root.join(HOOKS)).is_ok_and(|text| text.contains("\"modules\""));
        self.manifests.extend(manifest.clone().map(|manifest| (name.clone(), manifest)));
        let plugin = Arc::new(Plugin {
            name,
            root: root.to_owned(),
            data,
            declared_options: facts["userConfig"].as_object().cloned().unwrap_or_default(),
            options,
            is_mod,
            intercepted: if is_mod { intercepted_tools(root) } else { Vec::new() },
        });
        self.project.plugins.push(plugin.clone());

        let (first_hook, first_server) = (self.project.hooks.len(), self.project.servers.len());
        let origin = Origin::Plugin(plugin.clone());
        let paths = |key: &str| layout::listed(root, &facts[key]);
        let files = [root.join(HOOKS), manifest_path].into_iter().chain(paths("hooks"));
        let malformed = Vec::from_iter(files.filter_map(|path| self.hooks_file(&path, &origin)?.err()));
        for entry in malformed {
            entry.report("the whole plugin", &mut self.project.hooks[first_hook..]);
        }
        self.frontmatter_in(root, Some((&plugin, facts)));

        if let Some(manifest) = &manifest {
            let inline = (0..facts["mcpServers"].as_array().map_or(0, Vec::len))
                .map(|index| format!("/mcpServers/{index}"));
            inline
                .chain(["/mcpServers".into()])
                .for_each(|table| self.declare(manifest, &table, Some(&plugin)));
        }
        for path in paths("mcpServers").into_iter().chain([root.join(".mcp.json")]) {
            self.servers_file(&path, Some(&plugin));
        }
        self.drop_copies(first_server, id.is_some_and(|id| id.contains('@')));
        if let Some(rejection) = rejection {
            rejection.report("the whole plugin for its manifest", &mut self.project.hooks[first_hook..]);
            let why = format!("its plugin is dropped for {}", rejection.with_place());
            self.project.servers[first_server..]
                .iter_mut()
                .for_each(|server| server.unloaded = Some(why.clone()));
        }
        Some(plugin)
    }
}
