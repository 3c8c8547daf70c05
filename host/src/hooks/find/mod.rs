//! Finds hooks and servers wherever Claude Code does. One broken file does not hide the others.

mod entries;
mod plugins;
mod servers;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use plugins::Plugin;
use serde_json::Value;
pub use servers::Declared;

use super::codes::{MALFORMED, NEVER_REACHED};
use super::hook::{Hook, Origin};
use crate::config::{self, Source};
use crate::model::{Advice, Context, Limit};

/// A parsed file.
pub type Document = (Arc<Source>, Value);

#[derive(Default)]
pub struct Project {
    pub root: PathBuf,
    pub hooks: Vec<Hook>,
    /// Hooks of other types.
    pub other_hooks: usize,
    /// In the order of their precedence.
    pub servers: Vec<Declared>,
    pub plugins: Vec<Arc<Plugin>>,
}

/// Where the user's own configuration is.
pub struct Home {
    /// `~/.claude`, or `CLAUDE_CONFIG_DIR`.
    folder: PathBuf,
    /// `.claude.json`.
    state_file: PathBuf,
    managed: PathBuf,
}

impl Home {
    pub fn of_user() -> Self {
        let home = std::env::home_dir().unwrap_or_default();
        let moved =
            std::env::var_os("CLAUDE_CONFIG_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let managed = match std::env::consts::OS {
            "macos" => "/Library/Application Support/ClaudeCode",
            "windows" => r"C:\Program Files\ClaudeCode",
            _ => "/etc/claude-code",
        };
        Self {
            state_file: moved.as_ref().unwrap_or(&home).join(".claude.json"),
            folder: moved.unwrap_or_else(|| home.join(".claude")),
            managed: managed.into(),
        }
    }
}

struct Finder<'a> {
    project: Project,
    context: &'a Context,
    /// The files whose hooks have been taken. A project may be the home folder.
    taken: HashSet<PathBuf>,
    /// From the lowest precedence to the highest.
    settings: Vec<Document>,
}

/// With no `home`, only the project's own files are read.
pub fn find(root: &Path, home: Option<&Home>, context: &Context) -> Project {
    let mut finder = Finder {
        project: Project { root: root.to_owned(), ..Project::default() },
        context,
        taken: HashSet::new(),
        settings: Vec::new(),
    };
    let own = root.join(".claude");
    let settings = [
        home.map(|home| home.folder.join("settings.json")),
        Some(own.join("settings.json")),
        Some(own.join("settings.local.json")),
    ];
    for path in
        settings.into_iter().chain([home.map(|home| home.managed.join("managed-settings.json"))]).flatten()
    {
        let document = finder.hooks_file(&path, &Origin::Settings);
        finder.settings.extend(document);
    }
    for folder in home.map(|home| &home.folder).into_iter().chain([&own]) {
        finder.frontmatter_in(folder, None);
    }
    finder.servers(home);
    finder.plugins(home);

    if let Some((source, _)) = finder.setting("disableAllHooks").filter(|(_, value)| **value == true) {
        let switch = source.value_at("/disableAllHooks");
        let is_managed = |hook: &Hook| home.is_some_and(|home| hook.source.path.starts_with(&home.managed));
        for hook in finder.project.hooks.iter_mut().filter(|hook| hook.is_valid && !is_managed(hook)) {
            hook.report(
                &NEVER_REACHED,
                "`disableAllHooks` switches it off",
                switch.clone(),
                Some("false".into()),
            );
        }
    }
    finder.project
}

impl Finder<'_> {
    /// The value that wins, with its file.
    fn setting(&self, key: &str) -> Option<(&Source, &Value)> {
        self.settings.iter().rev().find_map(|(source, settings)| Some((&**source, settings.get(key)?)))
    }

    /// A file that holds no hooks. If it is broken, that is only a warning.
    fn json_file(&self, path: &Path) -> Option<Document> {
        let read = path.is_file().then(|| Source::read_json(path, &self.context.limits))?;
        read.map_err(|advice| self.warn_of(&advice))
            .ok()
            .map(|(source, document)| (Arc::new(source), document))
    }

    fn warn_of(&self, advice: &Advice) {
        let place =
            advice.excerpt.as_ref().map(|excerpt| format!("{}: ", excerpt.position())).unwrap_or_default();
        self.context.console.warn(&format!("{place}{}; the file is left out", advice.cause));
    }

    /// The file's text, unless its hooks have been taken already.
    fn fresh_text(&mut self, path: &Path) -> Option<String> {
        if !path.is_file() || !self.taken.insert(path.canonicalize().ok()?) {
            return None;
        }
        config::read_text(path, &self.context.limits, Limit::ConfigMiB)
            .map_err(|advice| self.warn_of(&advice))
            .ok()
    }

    /// Takes the hooks of a JSON file, and returns the file if Claude Code can read it.
    fn hooks_file(&mut self, path: &Path, origin: &Origin) -> Option<Document> {
        let text = self.fresh_text(path).filter(|text| !text.trim().is_empty())?;

        let names_a_hook = text.contains("mcp_tool");
        let (source, document) = match Source::parse_json(path, text, &self.context.limits) {
            Ok((source, document)) => (Arc::new(source), document),
            Err(advice) => return self.unreadable(path, origin, advice, names_a_hook),
        };
        let first = self.project.hooks.len();
        self.take_hooks(&source, &document, origin);
        let Some(excerpt) = source.not_strict_json() else { return Some((source, document)) };
        let message =
            "Claude Code reads strict JSON, with no comments or trailing commas, so it drops this whole file";
        for hook in &mut self.project.hooks[first..] {
            hook.report(&MALFORMED, message, excerpt.clone(), None);
        }
        None
    }

    /// A file that does not parse stands for the hooks that it seems to hold.
    fn unreadable(
        &mut self,
        path: &Path,
        origin: &Origin,
        advice: Advice,
        names_a_hook: bool,
    ) -> Option<Document> {
        match advice.excerpt.as_deref().cloned().filter(|_| names_a_hook) {
            Some(excerpt) => {
                let mut hook = entries::bare(&Arc::new(Source::empty(path)), origin);
                hook.report(
                    &MALFORMED,
                    format!("{}. Claude Code drops the whole file, with all its hooks", advice.cause),
                    excerpt,
                    None,
                );
                self.project.hooks.push(hook);
            }
            None => self.warn_of(&advice),
        }
        None
    }

    fn take_hooks(&mut self, source: &Arc<Source>, document: &Value, origin: &Origin) {
        let (hooks, others) = entries::read(source, document, origin);
        self.project.hooks.extend(hooks);
        self.project.other_hooks += others;
    }

    /// The skills, commands and agents below `.claude` or a plugin's root.
    fn frontmatter_in(&mut self, folder: &Path, plugin: Option<&Arc<Plugin>>) {
        for kind in ["skills", "commands", "agents"] {
            self.frontmatter_below(&folder.join(kind), kind, plugin);
        }
    }

    fn frontmatter_below(&mut self, start: &Path, kind: &str, plugin: Option<&Arc<Plugin>>) {
        let walk = walkdir::WalkDir::new(start).follow_links(true).max_depth(4).sort_by_file_name();
        let files = walk
            .into_iter()
            .filter_entry(|entry| entry.file_name() != "node_modules")
            .flatten()
            .map(walkdir::DirEntry::into_path);
        let is_definition = |path: &PathBuf| {
            if kind == "skills" {
                path.ends_with("SKILL.md")
            } else {
                path.extension().is_some_and(|ending| ending == "md")
            }
        };
        let origin = Origin::Frontmatter { plugin: plugin.cloned(), is_agent: kind == "agents" };
        for path in files.filter(is_definition) {
            let Some(text) = self.fresh_text(&path).filter(|text| text.contains("hooks")) else { continue };
            let names_a_hook = text.contains("mcp_tool");
            match Source::parse_frontmatter(&path, text) {
                Ok((source, document)) => self.take_hooks(&Arc::new(source), &document, &origin),
                Err(advice) => drop(self.unreadable(&path, &origin, advice, names_a_hook)),
            }
        }
    }
}
