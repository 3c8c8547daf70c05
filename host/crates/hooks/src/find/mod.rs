//! Finds hooks and servers wherever Claude Code does. One broken file does not hide the others.

mod entries;
mod flaws;
mod plugins;
mod policy;
mod rejection;
mod servers;
mod settings;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rejection::Rejection;
use serde_json::Value;
pub use servers::Declared;

use super::hook::{Hook, Origin, quoted};
use super::os::Os;
use super::plugin::Plugin;
use crate::fault::FaultKind;
use hookproof_claude::RULES;
use hookproof_config::{self as config, Source, layout};
use hookproof_model::{Context, HookKind, Limit, Permissions, RealPath, UserError, text};
use hookproof_system::locate;

/// A parsed file.
pub type Document = (Arc<Source>, Value);

#[derive(Default)]
pub struct Project {
    pub root: PathBuf,
    pub hooks: Vec<Hook>,
    /// Those that Claude Code takes, from the lowest precedence to the highest.
    pub settings: Vec<Value>,
    /// In the order of their precedence.
    pub servers: Vec<Declared>,
    pub plugins: Vec<Arc<Plugin>>,
    /// What the settings' `env` gives to hooks and servers, and the part of it that the project has not set.
    pub env: BTreeMap<String, String>,
    pub users_env: BTreeMap<String, String>,
    pub permissions: Arc<Permissions>,
    /// `~/.claude`.
    pub users_folder: Option<PathBuf>,
}

/// Where the user's own configuration is.
pub struct Home {
    /// `~/.claude`, or `CLAUDE_CONFIG_DIR`.
    folder: PathBuf,
    /// `.claude.json`.
    state_file: PathBuf,
    managed: PathBuf,
    flags: ClientFlags,
}

/// What Claude Code would be started with.
#[derive(Clone, Default)]
pub struct ClientFlags {
    pub plugin_dirs: Vec<PathBuf>,
    pub settings: Option<PathBuf>,
    pub mcp_configs: Vec<PathBuf>,
}

impl Home {
    pub fn of_user(flags: &ClientFlags) -> Self {
        let home = std::env::home_dir().unwrap_or_default();
        let moved =
            std::env::var_os("CLAUDE_CONFIG_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        Self {
            state_file: moved.as_ref().unwrap_or(&home).join(".claude.json"),
            folder: moved.unwrap_or_else(|| home.join(".claude")),
            managed: Os::THIS.managed_folder().into(),
            flags: flags.clone(),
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
    /// The settings files that came with the project. Some keys do not count there.
    own_settings: Vec<PathBuf>,
    /// By their plugins' names.
    manifests: Vec<(String, Document)>,
}

/// With no `home`, only the project's own files are read.
pub fn find(root: &Path, home: Option<&Home>, context: &Context) -> Project {
    let own = root.join(".claude");
    // In a folder of a repository, its root's local settings and skills count too.
    let repository =
        home.and_then(|_| locate::repository_of(root).into_iter().next()).map(|top| top.join(".claude"));
    let of_the_user = home.map(|home| home.folder.join("settings.json"));
    let local = repository.iter().chain([&own]).map(|folder| folder.join("settings.local.json"));
    let mut own_settings = Vec::from_iter([own.join("settings.json")].into_iter().chain(local));
    own_settings.retain(|path| Some(path) != of_the_user.as_ref());
    let settings = of_the_user
        .into_iter()
        .chain(own_settings.clone())
        .chain(home.and_then(|home| home.flags.settings.clone()));
    let mut finder = Finder {
        project: Project {
            root: root.to_owned(),
            users_folder: home.map(|home| home.folder.clone()),
            ..Project::default()
        },
        context,
        taken: HashSet::new(),
        settings: Vec::new(),
        own_settings,
        manifests: Vec::new(),
    };
    for path in settings.chain(home.into_iter().flat_map(|home| home.managed_settings())) {
        finder.settings_file(&path);
    }
    for folder in home.map(|home| &home.folder).into_iter().chain(&repository).chain([&own]) {
        finder.frontmatter_in(folder, None);
    }
    finder.servers(home);
    finder.plugins(home);
    for folder in [root, &own, &own.join("hooks")] {
        hookproof_config::secrets::learn_folder(folder, context.console.secrets());
    }
    for hook in &finder.project.hooks {
        context.console.secrets().add_those_in(&format!("{} {}", hook.command_line(), hook.url_in_short()));
    }

    finder.apply_policy(home);
    finder.read_env_and_permissions();
    Project {
        settings: finder.settings.into_iter().map(|(_, settings)| settings).collect(),
        ..finder.project
    }
}

/// The `name` in a file's frontmatter.
fn name_in(text: &str) -> Option<String> {
    let mut frontmatter = text.lines().skip(1).take_while(|line| line.trim_end() != "---");
    frontmatter
        .find_map(|line| line.strip_prefix("name:"))
        .map(|name| name.trim().trim_matches(['"', '\'']).into())
}

fn kind_named_in(text: &str) -> Option<HookKind> {
    let other = text.contains("hooks\"") || text.contains("hooks:");
    if text.contains("mcp_tool") { Some(HookKind::McpTool) } else { other.then_some(HookKind::Command) }
}

impl Finder<'_> {
    fn settings_file(&mut self, path: &Path) {
        let first = self.project.hooks.len();
        let Some(Ok((source, settings))) = self.hooks_file(path, &Origin::Settings) else { return };
        let hooks = &mut self.project.hooks[first..];
        if let Some(rejection) = Rejection::of(&RULES.accepts.settings, &source, "", &settings) {
            self.context.console.warn(&format!("{}; the file is left out", rejection.with_place()));
            return rejection.report("the whole file", hooks);
        }
        // The list of modes grows, so one that is merely unknown is no failure.
        let (at, modes) = ("/permissions/defaultMode", || RULES.permission_modes.iter().map(String::as_str));
        if let Some(mode) = settings.pointer(at).and_then(Value::as_str)
            && !modes().any(|known| known == mode)
        {
            let message = format!("Claude Code {} has no such mode, and drops the whole file", RULES.version);
            for hook in hooks.iter_mut().filter(|hook| hook.is_loaded()) {
                hook.add_fault(
                    FaultKind::SometimesFires,
                    &message,
                    source.value_at(at),
                    text::nearest(mode, modes()).map(quoted),
                );
            }
        }
        self.settings.push((source, settings));
    }

    /// A file that holds no hooks. If it is broken, that is only a warning.
    fn json_file(&self, path: &Path) -> Option<Document> {
        let read = path.is_file().then(|| Source::read_json(path, &self.context.limits))?;
        read.map_err(|error| self.warn_of(&error)).ok().map(|(source, document)| (Arc::new(source), document))
    }

    fn warn_of(&self, error: &UserError) {
        let place =
            error.excerpt.as_ref().map(|excerpt| format!("{}: ", excerpt.position())).unwrap_or_default();
        self.context.console.warn(&format!("{place}{}; the file is left out", error.cause));
    }

    /// The file's text, unless its hooks have been taken already.
    fn fresh_text(&mut self, path: &Path) -> Option<config::Text> {
        if path.ends_with(policy::OF_THE_SYSTEM) {
            return policy::of_the_system();
        } else if !path.is_file() || !self.taken.insert(path.real_path().ok()?) {
            return None;
        }
        config::read_text(path, &self.context.limits, Limit::ConfigMiB)
            .map_err(|error| self.warn_of(&error))
            .ok()
    }

    /// Takes the hooks of a JSON file. Returns the file, or the entry for which Claude Code drops it,
    /// or nothing if it cannot read it.
    fn hooks_file(&mut self, path: &Path, origin: &Origin) -> Option<Result<Document, Rejection>> {
        let text = self.fresh_text(path).filter(|text| !text.content.trim().is_empty())?;
        let named = kind_named_in(&text.content);
        let (source, document) = Source::parse_json(path, text, &self.context.limits)
            .map_err(|error| self.unreadable(path, origin, error, named))
            .ok()?;
        let (source, first) = (Arc::new(source), self.project.hooks.len());
        let rejection = self.take_hooks(&source, &document, origin);
        if let Some(encoding) = origin.plugin().and_then(|_| Rejection::of_encoding(&source)) {
            encoding.report("the whole file", &mut self.project.hooks[first..]);
        }
        let Some(excerpt) = source.not_strict_json() else {
            return Some(rejection.map_or(Ok((source, document)), Err));
        };
        let message =
            "Claude Code reads strict JSON, with no comments or trailing commas, so it drops this whole file";
        for hook in &mut self.project.hooks[first..] {
            hook.add_fault(FaultKind::Malformed, message, excerpt.clone(), None);
        }
        None
    }

    /// A file that does not parse stands for the hooks that it seems to hold.
    fn unreadable(&mut self, path: &Path, origin: &Origin, error: UserError, named: Option<HookKind>) {
        let marked = error.excerpt.as_deref().cloned().zip(named);
        // With `--type`, the hooks of other types are in no report.
        if marked.as_ref().is_none_or(|(_, kind)| *kind != HookKind::McpTool) {
            self.warn_of(&error);
        }
        let Some((excerpt, kind)) = marked else { return };
        let mut hook = Hook { kind, ..entries::bare(&Arc::new(Source::empty(path)), origin) };
        let message = format!("{}. Claude Code drops the whole file, with all its hooks", error.cause);
        hook.add_fault(FaultKind::Malformed, message, excerpt, None);
        self.project.hooks.push(hook);
    }

    fn take_hooks(&mut self, source: &Arc<Source>, document: &Value, origin: &Origin) -> Option<Rejection> {
        let (hooks, rejection) = entries::read(source, document, "", origin);
        self.project.hooks.extend(hooks);
        rejection
    }

    /// The skills, commands and agents below `.claude`, or of a plugin with this manifest.
    fn frontmatter_in(&mut self, folder: &Path, plugin: Option<(&Arc<Plugin>, &Value)>) {
        let (plugin, manifest) = plugin.unzip();
        for kind in layout::DEFINED {
            for path in layout::definitions(folder, manifest, kind) {
                let Some(text) = self.fresh_text(&path).filter(|text| text.content.contains("hooks")) else {
                    continue;
                };
                let is_agent = kind == "agents";
                let name = if is_agent { name_in(&text.content) } else { None };
                let origin = Origin::Frontmatter { plugin: plugin.cloned(), is_agent, name };
                let (named, first) = (kind_named_in(&text.content), self.project.hooks.len());
                match Source::parse_frontmatter(&path, text) {
                    Ok((source, document)) => drop(self.take_hooks(&Arc::new(source), &document, &origin)),
                    Err(error) => self.unreadable(&path, &origin, error, named),
                }
                let is_ignored = plugin.is_some() && (kind == "agents" || !path.ends_with("SKILL.md"));
                for hook in self.project.hooks[first..].iter_mut().filter(|hook| is_ignored && hook.is_valid)
                {
                    let message = format!(
                        "Claude Code ignores the hooks of a plugin's {kind}; move it to a skill or to {}",
                        layout::HOOKS
                    );
                    hook.add_fault(FaultKind::NeverFires, message, hook.source.key_at("/hooks"), None);
                }
            }
        }
    }
}
