//! What the settings, and above all the managed ones, switch off.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::servers::{Declared, MANAGED_SERVERS};
use super::{Document, Finder, Home};
use crate::fault::FaultKind;
use crate::hook::{Hook, Origin};
use crate::os::{Os, policy_in};

const PLUGINS_ONLY: &str = "strictPluginOnlyCustomization";

impl Home {
    /// From the lowest precedence to the highest.
    pub(super) fn managed_settings(&self) -> Vec<PathBuf> {
        let is_read = |path: &PathBuf| {
            path.file_name()
                .map(|name| name.to_string_lossy())
                .is_some_and(|name| name.ends_with(".json") && !name.starts_with('.'))
        };
        let entries = self.managed.join("managed-settings.d").read_dir().into_iter().flatten().flatten();
        let mut files = Vec::from_iter(entries.map(|entry| entry.path()).filter(is_read));
        files.sort();
        [vec![self.managed.join("managed-settings.json")], files, vec![self.managed.join(OF_THE_SYSTEM)]]
            .concat()
    }
}

/// Stands in the place of a file's name for the managed preferences of macOS, or the registry of Windows.
pub const OF_THE_SYSTEM: &str = "(policy of the system)";

pub fn of_the_system() -> Option<hookproof_config::Text> {
    Os::THIS.policy_readers().into_iter().find_map(|(program, args)| {
        let printed = std::process::Command::new(program)
            .args(args)
            .output()
            .ok()
            .filter(|output| output.status.success())?;
        Some(hookproof_config::Text {
            content: policy_in(&String::from_utf8_lossy(&printed.stdout))?.into(),
            was_utf8: true,
        })
    })
}

/// In the pattern, `*` stands for anything.
fn matches_url(pattern: &str, url: &str) -> bool {
    let pieces = Vec::from_iter(pattern.split('*').map(regex::escape));
    regex::Regex::new(&format!("(?i)^{}$", pieces.join(".*"))).is_ok_and(|pattern| pattern.is_match(url))
}

fn is_named_by(rule: &Value, server: &Declared) -> bool {
    let words = Vec::from_iter(
        [&server.entry["command"]].into_iter().chain(server.entry["args"].as_array().into_iter().flatten()),
    );
    rule["serverName"] == server.name
        || rule["serverCommand"] == json!(words)
        || rule["serverUrl"]
            .as_str()
            .zip(server.entry["url"].as_str())
            .is_some_and(|(pattern, url)| matches_url(pattern, url))
}

/// Once the list names some command or some URL, a server of that kind cannot pass by its name.
fn is_allowed(rules: &[&Value], server: &Declared) -> bool {
    let strict = if server.entry["url"].is_string() { "serverUrl" } else { "serverCommand" };
    let key = if rules.iter().any(|rule| rule.get(strict).is_some()) { strict } else { "serverName" };
    rules.iter().any(|rule| rule.get(key).is_some() && is_named_by(rule, server))
}

fn switch<'a>(settings: &[&'a Document], key: &str) -> Option<&'a Document> {
    settings
        .iter()
        .rfind(|(_, values)| values.get(key).is_some())
        .copied()
        .filter(|(_, values)| values[key] == true)
}

fn joined<'a>(settings: &[&'a Document], key: &str) -> Option<Vec<&'a Value>> {
    let lists = Vec::from_iter(settings.iter().filter_map(|(_, values)| values[key].as_array()));
    (!lists.is_empty()).then(|| lists.into_iter().flatten().collect())
}

impl Finder<'_> {
    pub(super) fn apply_policy(&mut self, home: Option<&Home>) {
        let is_managed = |path: &Path| home.is_some_and(|home| path.starts_with(&home.managed));
        let all = Vec::from_iter(&self.settings);
        let managed = Vec::from_iter(self.settings.iter().filter(|(source, _)| is_managed(&source.path)));

        let locking = |surface: &str| {
            let locks = |value: &Value| {
                *value == true || value.as_array().is_some_and(|surfaces| surfaces.contains(&json!(surface)))
            };
            managed.iter().rfind(|(_, values)| locks(&values[PLUGINS_ONLY])).map(|(source, _)| source)
        };
        let is_exclusive = home.is_some_and(|home| home.managed.join(MANAGED_SERVERS).is_file());
        let allowed = joined(
            if switch(&managed, "allowManagedMcpServersOnly").is_some() { &managed } else { &all },
            "allowedMcpServers",
        );
        let denied = joined(&all, "deniedMcpServers").unwrap_or_default();
        for server in &mut self.project.servers {
            let why = match () {
                () if is_exclusive && !is_managed(&server.source.path) => {
                    "the system's managed-mcp.json lets no other server load"
                }
                () if locking("mcp").is_some()
                    && server.plugin.is_none()
                    && !is_managed(&server.source.path) =>
                {
                    "`strictPluginOnlyCustomization` lets only a plugin's servers load"
                }
                () if denied.iter().any(|rule| is_named_by(rule, server)) => {
                    "`deniedMcpServers` switches it off"
                }
                () if allowed.as_ref().is_some_and(|rules| !is_allowed(rules, server)) => {
                    "`allowedMcpServers` does not list it"
                }
                () => continue,
            };
            server.unloaded.get_or_insert(why.into());
        }

        // A plugin that the managed settings switch on counts as theirs.
        let is_forced = |name: &str| {
            let mut plugins =
                managed.iter().filter_map(|(_, values)| values["enabledPlugins"].as_object()).flatten();
            plugins.any(|(id, is_on)| id.split('@').next() == Some(name) && *is_on == true)
        };
        let is_theirs = |hook: &Hook| {
            is_managed(&hook.source.path)
                || hook.origin.plugin().is_some_and(|plugin| is_forced(&plugin.name))
        };
        let switches = [
            (&managed, "disableAllHooks", true),
            (&all, "disableAllHooks", false),
            (&managed, "allowManagedHooksOnly", false),
        ];
        for hook in self.project.hooks.iter_mut().filter(|hook| hook.is_valid) {
            let surface = match hook.origin {
                Origin::Frontmatter { is_agent: true, .. } => "agents",
                Origin::Frontmatter { .. } => "skills",
                _ => "hooks",
            };
            if let Some(source) = locking("hooks")
                .or(locking(surface))
                .filter(|_| hook.origin.plugin().is_none() && !is_theirs(hook))
            {
                hook.add_fault(
                    FaultKind::NeverFires,
                    format!("`{PLUGINS_ONLY}` lets only a plugin's hooks run"),
                    source.value_at(&format!("/{PLUGINS_ONLY}")),
                    None,
                );
                continue;
            }
            let applying = switches.iter().filter(|(.., reaches_all)| *reaches_all || !is_theirs(hook));
            if let Some(((source, _), key)) =
                applying.filter_map(|(settings, key, _)| switch(settings, key).zip(Some(key))).next()
            {
                hook.add_fault(
                    FaultKind::NeverFires,
                    format!("`{key}` switches it off"),
                    source.value_at(&format!("/{key}")),
                    Some("false".into()),
                );
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::find;
    use super::*;
    use hookproof_model::Context;
    use hookproof_testing::Silent;

    /// The commands that fire and the servers that load, with these files in the managed folder.
    fn in_force(managed: &[(&str, Value)]) -> String {
        let root = tempfile::tempdir().unwrap();
        let write = |path: &str, content: &Value| {
            hookproof_config::write_whole(&root.path().join(path), content.to_string(), true).unwrap()
        };
        write("p/.claude/settings.json", &hook("own"));
        let servers = json!({ "local": { "command": "a", "args": ["b"] }, "remote": { "type": "http", "url": "https://a.invalid/mcp" } });
        write("p/.mcp.json", &json!({ "mcpServers": servers }));
        managed.iter().for_each(|(path, content)| write(&format!("m/{path}"), content));
        let home = Home {
            flags: Default::default(),
            folder: root.path().join("h"),
            state_file: root.path().join("h.json"),
            managed: root.path().join("m"),
        };
        let context = Context { limits: Default::default(), console: std::sync::Arc::new(Silent::default()) };
        let project = find(&root.path().join("p"), Some(&home), &context);
        let hooks = project.hooks.iter().filter(|hook| hook.is_loaded()).map(Hook::command_line);
        Vec::from_iter(
            hooks.chain(
                project
                    .servers
                    .iter()
                    .filter(|server| server.unloaded.is_none())
                    .map(|server| server.name.clone()),
            ),
        )
        .join(" ")
    }

    fn hook(command: &str) -> Value {
        json!({ "hooks": { "Stop": [{ "hooks": [{ "type": "command", "command": command }] }] } })
    }

    fn with(settings: Value) -> String {
        in_force(&[
            ("managed-settings.json", settings),
            ("managed-settings.d/10.json", hook("theirs")),
            ("managed-settings.d/.old.json", hook("hidden")),
        ])
    }

    #[test]
    fn managed_switches_reach_the_hooks() {
        assert_eq!(with(json!({})), "own theirs local remote");
        assert_eq!(with(json!({ "allowManagedHooksOnly": true })), "theirs local remote");
        assert_eq!(with(json!({ "disableAllHooks": true })), "local remote");
        assert_eq!(with(json!({ PLUGINS_ONLY: true })), "theirs");
        assert_eq!(with(json!({ PLUGINS_ONLY: ["skills", "mcp"] })), "own theirs");
        let only = |is_on| json!({ "allowManagedHooksOnly": is_on });
        assert_eq!(
            in_force(&[("managed-settings.json", only(true)), ("managed-settings.d/a.json", only(false))]),
            "own local remote"
        );
    }

    #[test]
    fn the_lists_pick_servers_by_name_command_and_url() {
        let allowing = |rules: Value| with(json!({ "allowedMcpServers": rules })).replace("own theirs", "");
        assert_eq!(allowing(json!([])), "");
        assert_eq!(
            allowing(json!([{ "serverName": "local" }, { "serverUrl": "https://*.invalid/*" }])),
            " local remote"
        );
        assert_eq!(allowing(json!([{ "serverName": "local" }, { "serverCommand": ["a"] }])), "");
        assert_eq!(
            with(json!({ "deniedMcpServers": [{ "serverCommand": ["a", "b"] }] })),
            "own theirs remote"
        );
        assert_eq!(
            in_force(&[(MANAGED_SERVERS, json!({ "mcpServers": { "fixed": { "command": "c" } } }))]),
            "own fixed"
        );
    }
}
