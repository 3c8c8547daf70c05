//! The flags that say which project's hooks are meant, and how Claude Code would be started there.

use std::path::{Path, PathBuf};

use anyhow::Result;
use hookproof_config::{self as config, Loaded, layout};
use hookproof_hooks::ClientFlags;
use hookproof_model::{Context, RealPath, UserError};
use tempfile::TempPath;

use crate::commands::{Options, optional_config};

#[derive(Clone, clap::Args)]
pub struct ProjectFlags {
    /// The folder of the project or the plugin [default: the nearest one, from here up]
    #[arg(long, value_name = "DIR")]
    pub project: Option<PathBuf>,
    /// Also load this plugin, as `claude --plugin-dir` does
    #[arg(long, value_name = "DIR")]
    plugin_dir: Vec<PathBuf>,
    /// More settings, as for `claude --settings`
    #[arg(long, value_name = "FILE-OR-JSON")]
    settings: Option<String>,
    /// More servers, as for `claude --mcp-config`
    #[arg(long, value_name = "FILE-OR-JSON")]
    mcp_config: Vec<String>,
    /// hookproof's own config, for `ignore`, `services` and the like [default: hook-conformance.config.json in the project]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

pub struct Project {
    pub root: PathBuf,
    pub client: ClientFlags,
    pub loaded: Loaded,
    /// They hold the JSON that was given on the command line.
    _files: Vec<TempPath>,
}

impl Project {
    pub fn options(&self) -> Options {
        let project = self.root.file_name().map(|name| name.to_string_lossy().into());
        Options { client: self.client.clone(), project, ..Options::default() }
    }
}

impl ProjectFlags {
    pub fn open(&self, context: &mut Context) -> Result<Project> {
        let root = match &self.project {
            Some(named) => folder(named)?,
            None => nearest_project(&folder(".".as_ref())?),
        };
        let mut files = Vec::new();
        let client = ClientFlags {
            plugin_dirs: self
                .plugin_dir
                .iter()
                .map(|named| plugin_folder(named))
                .collect::<Result<_, _>>()?,
            settings: self
                .settings
                .as_ref()
                .map(|given| file_of(given, "--settings", &mut files))
                .transpose()?,
            mcp_configs: self
                .mcp_config
                .iter()
                .map(|given| file_of(given, "--mcp-config", &mut files))
                .collect::<Result<_>>()?,
        };
        let loaded = optional_config(self.config.as_deref(), &root.join(config::DEFAULT_FILE), context)?;
        Ok(Project { root, client, loaded, _files: files })
    }
}

fn folder(named: &Path) -> Result<PathBuf, UserError> {
    let found = named.real_path().ok().filter(|found| found.is_dir());
    found.ok_or_else(|| {
        UserError::new(
            format!("{} is not a folder", named.display()),
            "name the folder of a project or a plugin",
        )
    })
}

fn is_a_plugin(folder: &Path) -> bool {
    [layout::MANIFEST, layout::HOOKS, "skills"].iter().any(|sign| folder.join(sign).exists())
}

fn plugin_folder(named: &Path) -> Result<PathBuf, UserError> {
    let help = format!("name the folder that holds {} or {}", layout::MANIFEST, layout::HOOKS);
    Some(folder(named)?)
        .filter(|found| is_a_plugin(found))
        .ok_or_else(|| UserError::new(format!("{} is no plugin", named.display()), help))
}

/// The search ends at the root of a repository. Home holds the user's own settings, and is no project.
fn nearest_project(start: &Path) -> PathBuf {
    let home = std::env::home_dir().and_then(|home| home.real_path().ok());
    let signs = [".claude", ".claude-plugin", layout::HOOKS, ".mcp.json", ".git"];
    // `.claude/hooks/hooks.json` does not make `.claude` a plugin.
    let mut above = start
        .ancestors()
        .take_while(|folder| Some(*folder) != home.as_deref())
        .filter(|folder| !folder.ends_with(".claude"));
    above.find(|folder| signs.iter().any(|sign| folder.join(sign).exists())).unwrap_or(start).into()
}

fn file_of(given: &str, flag: &str, files: &mut Vec<TempPath>) -> Result<PathBuf> {
    if given.trim_start().starts_with('{') {
        let file = tempfile::Builder::new().prefix(&flag[2..]).suffix(".json").tempfile()?.into_temp_path();
        std::fs::write(&file, given)?;
        return Ok(files.push_mut(file).to_path_buf());
    }
    let cause = match Path::new(given).real_path() {
        Ok(path) if path.is_file() => return Ok(path),
        Ok(_) => format!("{given} is a folder, and {flag} takes a file"),
        Err(error) => format!("cannot read {given}: {error}"),
    };
    Err(UserError::new(cause, format!("give {flag} a JSON file, or the JSON itself")).into())
}
