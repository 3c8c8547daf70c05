//! A plugin, as far as its hooks and servers need it.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use hookproof_system::locate;
use regex::Regex;
use serde_json::{Map, Value};
use walkdir::WalkDir;

pub struct Plugin {
    pub name: String,
    pub root: PathBuf,
    /// Its data folder, if it is installed and has one.
    pub data: Option<PathBuf>,
    /// The manifest's `userConfig`.
    pub declared_options: Map<String, Value>,
    /// The values that the user has set. Only these reach its hooks.
    pub options: Map<String, Value>,
    /// Whether it has a mod.
    pub is_mod: bool,
    /// The tools whose calls its mod sees before any hook. `None` stands for all.
    pub intercepted: Vec<Option<String>>,
}

impl Plugin {
    /// Its servers get the defaults too.
    pub fn options_with_defaults(&self) -> Map<String, Value> {
        let defaults = self
            .declared_options
            .iter()
            .filter_map(|(key, option)| Some((key.clone(), option.get("default")?.clone())));
        defaults.chain(self.options.clone()).collect()
    }

    pub fn intercepts(&self, tool: &str) -> bool {
        self.intercepted.iter().any(|only| only.as_ref().is_none_or(|only| only == tool))
    }
}

/// Reads the `tool.call` handlers off a mod's sources. One whose filter is no plain name may see any tool.
pub fn intercepted_tools(root: &Path) -> Vec<Option<String>> {
    #[expect(clippy::unwrap_used, reason = "the pattern is a constant")]
    static HANDLER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"['"`]tool\.(?:call|check)['"`]\s*,(?:\s*\{\s*tool:\s*['"]([\w-]+)['"])?"#).unwrap()
    });
    let walk = WalkDir::new(root)
        .into_iter()
        .filter_entry(|entry| !locate::SKIPPED.iter().any(|name| entry.file_name() == *name));
    let is_a_source = |name: &str| {
        ["ts", "tsx", "js", "mjs"].iter().any(|ending| name.ends_with(&format!(".{ending}")))
            && !name.contains(".test.")
            && !name.ends_with(".d.ts")
    };
    let sources = walk.flatten().filter(|entry| is_a_source(&entry.file_name().to_string_lossy())).take(500);
    let texts = sources.filter_map(|entry| std::fs::read_to_string(entry.path()).ok());
    texts
        .flat_map(|text| {
            Vec::from_iter(
                HANDLER.captures_iter(&text).map(|found| found.get(1).map(|name| name.as_str().into())),
            )
        })
        .collect()
}
