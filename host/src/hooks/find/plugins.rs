//! Plugins: the folder itself, those of a marketplace in it, and the installed ones that are enabled.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Map, Value};

use super::{Finder, Home};
use crate::hooks::hook::Origin;

const MANIFEST: &str = ".claude-plugin/plugin.json";
const HOOKS: &str = "hooks/hooks.json";

pub struct Plugin {
    pub name: String,
    pub root: PathBuf,
    /// Its data folder, if it is installed and has one.
    pub data: Option<PathBuf>,
    /// Its `userConfig` defaults, under the user's own values.
    pub options: Map<String, Value>,
    /// Whether it has a mod.
    pub is_mod: bool,
}

impl Finder<'_> {
    pub(super) fn plugins(&mut self, home: Option<&Home>) {
        let root = self.project.root.clone();
        // A plugin for Codex has the same layout, and other rules.
        let is_for_codex = root.join(".codex-plugin").exists();
        if root.join(MANIFEST).exists() || (root.join(HOOKS).exists() && !is_for_codex) {
            self.plugin(&root, None, None);
        }
        let marketplace = self
            .json_file(&root.join(".claude-plugin/marketplace.json"))
            .map(|(_, marketplace)| marketplace)
            .unwrap_or_default();
        let base = root.join(marketplace["metadata"]["pluginRoot"].as_str().unwrap_or_default());
        for listed in marketplace["plugins"].as_array().into_iter().flatten() {
            if let Some(folder) =
                listed["source"].as_str().and_then(|source| base.join(source).canonicalize().ok())
            {
                self.plugin(&folder, listed["name"].as_str(), None);
            }
        }
        if let Some(home) = home {
            self.installed_plugins(home);
        }
    }

    fn installed_plugins(&mut self, home: &Home) {
        let Some((_, installed)) = self.json_file(&home.folder.join("plugins/installed_plugins.json")) else {
            return;
        };
        for (id, installs) in installed["plugins"].as_object().into_iter().flatten() {
            let switch =
                self.settings.iter().rev().find_map(|(_, settings)| settings["enabledPlugins"].get(id));
            let installs = installs.as_array().map_or(std::slice::from_ref(installs), Vec::as_slice);
            let applies = |install: &&Value| {
                install["projectPath"].as_str().is_none_or(|path| {
                    Path::new(path).canonicalize().is_ok_and(|path| self.project.root.starts_with(path))
                })
            };
            let folder = installs
                .iter()
                .filter(applies)
                .max_by_key(|install| install["projectPath"].is_string())
                .and_then(|install| install["installPath"].as_str());
            if let Some(folder) = folder.filter(|_| switch.is_some_and(|switch| *switch != false)) {
                let data = home.folder.join("plugins/data").join(
                    id.replace(|character: char| !character.is_ascii_alphanumeric() && character != '_', "-"),
                );
                self.plugin(Path::new(folder), Some(id), Some(data).filter(|data| data.is_dir()));
            }
        }
    }

    /// `id` is `name` or `name@marketplace`.
    fn plugin(&mut self, root: &Path, id: Option<&str>, data: Option<PathBuf>) {
        let manifest_path = root.join(MANIFEST);
        let manifest = self.json_file(&manifest_path);
        let facts = manifest.as_ref().map_or(&Value::Null, |(_, facts)| facts);
        let folder_name = root.file_name().unwrap_or_default().to_string_lossy();
        let name = facts["name"]
            .as_str()
            .or(id.and_then(|id| id.split('@').next()))
            .unwrap_or(&folder_name)
            .to_owned();
        // The folder that is being audited stands in for its installed copy.
        if self.project.plugins.iter().any(|known| known.name == name) {
            return;
        }

        let mut options: Map<String, Value> = facts["userConfig"]
            .as_object()
            .into_iter()
            .flatten()
            .filter_map(|(key, option)| Some((key.clone(), option.get("default")?.clone())))
            .collect();
        let own_id = id.map_or_else(|| format!("{name}@inline"), String::from);
        options.extend(
            self.settings
                .iter()
                .filter_map(|(_, settings)| settings["pluginConfigs"][&own_id]["options"].as_object())
                .flatten()
                .map(|(key, value)| (key.clone(), value.clone())),
        );
        let is_mod = std::fs::read_to_string(root.join(HOOKS)).is_ok_and(|text| text.contains("\"modules\""));
        let plugin = Arc::new(Plugin { name, root: root.to_owned(), data, options, is_mod });
        self.project.plugins.push(plugin.clone());

        let origin = Origin::Plugin(plugin.clone());
        let paths = |key: &str| {
            let listed = facts[key].as_array().map_or(std::slice::from_ref(&facts[key]), Vec::as_slice);
            listed
                .iter()
                .filter_map(Value::as_str)
                .map(|path| {
                    root.join(path.trim_start_matches("${CLAUDE_PLUGIN_ROOT}/")).components().collect()
                })
                .collect::<Vec<PathBuf>>()
        };
        for path in [root.join(HOOKS), manifest_path].into_iter().chain(paths("hooks")) {
            self.hooks_file(&path, &origin);
        }
        self.frontmatter_in(root, Some(&plugin));
        for kind in ["skills", "commands", "agents"] {
            paths(kind).iter().for_each(|path| self.frontmatter_below(path, kind, Some(&plugin)));
        }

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
    }
}
