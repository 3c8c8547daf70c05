//! Where a plugin, or a `.claude` folder, keeps its files.

use std::path::{Path, PathBuf};

use serde_json::Value;

pub const MANIFEST: &str = ".claude-plugin/plugin.json";
pub const HOOKS: &str = "hooks/hooks.json";
/// What is defined in Markdown with frontmatter. Each is the name of a folder and of a manifest's key.
pub const DEFINED: [&str; 3] = ["skills", "commands", "agents"];

/// The paths that one of a manifest's values names.
pub fn listed(root: &Path, value: &Value) -> Vec<PathBuf> {
    let paths = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    paths
        .iter()
        .filter_map(Value::as_str)
        .map(|path| root.join(path.trim_start_matches("${CLAUDE_PLUGIN_ROOT}/")).components().collect())
        .collect()
}

/// The files of one kind of [`DEFINED`]. Only a plugin has a `manifest`.
pub fn definitions(root: &Path, manifest: Option<&Value>, kind: &str) -> Vec<PathBuf> {
    let mut starts = vec![root.join(kind)];
    if let Some(manifest) = manifest {
        starts.extend(listed(root, &manifest[kind]));
        let may_be_one_skill = kind == "skills" && manifest[kind].is_null() && !starts[0].exists();
        if may_be_one_skill {
            starts.push(root.join("SKILL.md"));
        }
    }
    // A skill has a folder of its own, with none in between. A plugin's may be the start itself.
    let (least, most) = if kind == "skills" { (if manifest.is_some() { 0 } else { 2 }, 2) } else { (0, 4) };
    let below = |start: &PathBuf| {
        let walk = walkdir::WalkDir::new(start)
            .follow_links(true)
            .min_depth(least)
            .max_depth(most)
            .sort_by_file_name();
        walk.into_iter().filter_entry(|entry| entry.file_name() != "node_modules").flatten()
    };
    let is_definition = |path: &PathBuf| match kind {
        "skills" => path.ends_with("SKILL.md"),
        _ => path.extension().is_some_and(|ending| ending == "md"),
    };
    starts.iter().flat_map(below).map(walkdir::DirEntry::into_path).filter(is_definition).collect()
}
