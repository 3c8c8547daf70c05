//! What the commands ask of a project's hooks as a whole.

use std::path::PathBuf;

use hookproof_claude::Event;
use hookproof_model::{ConfiguredHook, HookName};

use super::{RoutedHook, Router};

impl Router {
    /// Each that Claude Code loads.
    pub fn configured(&self) -> Vec<ConfiguredHook> {
        let configured = |routed: &RoutedHook| {
            let (hook, event) = (&routed.hook, routed.hook.event()?);
            let written = ["statusMessage", "url", "prompt"]
                .into_iter()
                .filter_map(|key| hook.entry[key].as_str().map(String::from));
            Some(ConfiguredHook {
                name: HookName { event: event.name.clone(), ..routed.name.clone() },
                labels: written
                    .chain([routed.name.action.clone(), routed.name.label.clone()])
                    .filter(|label| !label.is_empty())
                    .collect(),
                matcher: hook.matcher.clone(),
                budget_ms: routed.budget(event).p50_ms,
                blocks_on_failure: hook.blocks_on_failure(),
            })
        };
        self.hooks.iter().filter(|routed| routed.can_fire()).filter_map(configured).collect()
    }

    pub fn users_folder(&self) -> Option<&std::path::Path> {
        self.project.users_folder.as_deref()
    }

    /// Each hook that the client does not load, with the reason.
    pub fn not_loaded(&self) -> impl Iterator<Item = (&HookName, String)> {
        self.hooks.iter().filter_map(|routed| Some((&routed.name, routed.why_not_loaded()?)))
    }

    /// The skills, commands and agents that have hooks.
    pub fn definitions(&self) -> impl Iterator<Item = &str> {
        self.hooks.iter().filter_map(|routed| routed.hook.definition())
    }

    /// The skill, command or agent of the hook that stands there.
    pub fn definition_at(&self, source: &str, line: usize) -> Option<&str> {
        self.hooks
            .iter()
            .find(|routed| routed.name.source == source && routed.name.line == line)?
            .hook
            .definition()
    }

    /// The places in which Claude Code looks for this project's hooks.
    pub fn searched(&self) -> Vec<String> {
        let mut folders = Vec::from_iter(
            [self.root().join(".claude")].into_iter().chain(self.project.users_folder.clone()),
        );
        folders.dedup();
        let in_folder =
            |folder: PathBuf| format!("settings.json, skills, commands and agents in {}", folder.display());
        folders
            .into_iter()
            .map(in_folder)
            .chain(["hooks/hooks.json".into(), "enabled plugins".into(), "managed settings".into()])
            .collect()
    }

    /// Those of the project's `.mcp.json`.
    pub fn own_servers(&self) -> Vec<String> {
        let own =
            self.project.servers.iter().filter(|server| server.source.path == self.root().join(".mcp.json"));
        own.map(|server| server.name.clone()).collect()
    }

    /// For each hook that can fire: its event, a subject that it fires on, and the skill or agent that must be active.
    pub fn triggers(&self) -> Vec<(&'static Event, Option<&str>, Option<&str>)> {
        let firing = self.hooks.iter().filter(|routed| routed.can_fire());
        firing
            .filter_map(|routed| {
                Some((
                    routed.hook.event()?,
                    routed.subjects.values.first().map(String::as_str),
                    routed.hook.definition(),
                ))
            })
            .collect()
    }

    /// The plugins with a mod. No audit of hooks runs one.
    pub fn mods(&self) -> Vec<String> {
        self.project.plugins.iter().filter(|plugin| plugin.is_mod).map(|plugin| plugin.name.clone()).collect()
    }
}
