//! What the settings give to every hook: variables, and the permission rules around it.

use hookproof_config::Source;
use hookproof_model::Permissions;

use super::Finder;

/// A project cannot set these, nor any that starts with `OTEL_`.
const USERS_ONLY: [&str; 3] = ["HOME", "TMPDIR", "XDG_CONFIG_HOME"];

impl Finder<'_> {
    pub(super) fn is_the_projects(&self, source: &Source) -> bool {
        self.own_settings.contains(&source.path)
    }

    pub(super) fn read_env_and_permissions(&mut self) {
        let mut permissions = Permissions {
            project: self.project.root.clone(),
            home: std::env::home_dir().unwrap_or_default(),
            ..Permissions::default()
        };
        for (source, settings) in &self.settings {
            let is_the_projects = self.is_the_projects(source);
            for (name, value) in settings["env"].as_object().into_iter().flatten() {
                let value = value.as_str().map_or_else(|| value.to_string(), String::from);
                if !is_the_projects {
                    self.project.users_env.insert(name.clone(), value.clone());
                } else if USERS_ONLY.contains(&name.as_str()) || name.starts_with("OTEL_") {
                    continue;
                }
                self.project.env.insert(name.clone(), value);
            }
            for (key, rules) in [
                ("deny", &mut permissions.deny),
                ("ask", &mut permissions.ask),
                ("allow", &mut permissions.allow),
            ] {
                let listed = settings["permissions"][key].as_array().into_iter().flatten();
                rules.extend(listed.filter_map(|rule| rule.as_str().map(String::from)));
            }
        }
        self.project.permissions = permissions.into();

        let raised = self
            .project
            .variable("CLAUDE_CODE_SESSIONEND_HOOKS_TIMEOUT_MS")
            .and_then(|ms| ms.parse::<u32>().ok());
        for hook in self.project.hooks.iter_mut().filter(|hook| hook.event_name == "SessionEnd") {
            hook.raised_timeout_ms = raised.map(f64::from);
        }
    }
}

impl super::Project {
    /// As Claude Code itself would see it.
    pub fn variable(&self, name: &str) -> Option<String> {
        self.env.get(name).cloned().or_else(|| std::env::var(name).ok())
    }
}
