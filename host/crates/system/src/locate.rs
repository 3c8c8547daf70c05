//! Finds the paths where a server may keep state.

use std::path::{Path, PathBuf};

use hookproof_model::json::for_each_string;
use hookproof_model::{Launch, View};
use serde_json::Value;

use super::paths::{database_of, resolve};

/// Dependency and build folders, and hookproof's own temporary ones.
pub const SKIPPED: [&str; 16] = [
    "node_modules",
    "target",
    "dist",
    "build",
    "vendor",
    ".venv",
    "venv",
    "site-packages",
    "__pycache__",
    ".tox",
    ".mypy_cache",
    ".ruff_cache",
    ".pytest_cache",
    ".next",
    ".gradle",
    ".hookproof-*",
];

/// No server keeps the user's data here, and some of it never holds still.
const SYSTEM: [&str; 10] = [
    "/proc",
    "/sys",
    "/usr/bin",
    "/usr/sbin",
    "/usr/lib",
    "/usr/lib64",
    "/usr/local/bin",
    "/usr/local/sbin",
    "/bin",
    "/sbin",
];

/// The paths in a server's arguments and in the environment that its config sets.
pub fn named_by(launch: &Launch) -> Vec<PathBuf> {
    // `PATH`, `PYTHONPATH` and `NODE_PATH` say where code is.
    let is_search_path =
        |name: &str| ["PATH", "PYTHONPATH", "NODE_PATH", "LD_LIBRARY_PATH", "CLASSPATH"].contains(&name);
    let values = launch
        .env
        .iter()
        .chain(&launch.provided_env)
        .filter(|(name, _)| !is_search_path(name))
        .map(|(_, value)| value);
    let words = launch.args.iter().chain(values);
    words.flat_map(|word| paths_in(word, &launch.cwd)).collect()
}

/// The paths in a tool's arguments.
pub fn named_in(arguments: &Value, cwd: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for_each_string(arguments, "", &mut |_, word| paths.extend(paths_in(word, cwd)));
    paths
}

/// Reads `/a`, `./a`, `~/a`, `--db=/a`, `file:///a`, `sqlite:///a?mode=rw` and `/a,/b`.
fn paths_in(word: &str, cwd: &Path) -> Vec<PathBuf> {
    if word.len() > 4096 || word.contains(['\n', '\0']) {
        return Vec::new();
    }
    let word = word.strip_prefix('-').and_then(|flag| flag.split_once('=')).map_or(word, |(_, value)| value);
    let word = match word.split_once(':') {
        Some((scheme, rest)) if scheme == "file" || scheme.starts_with("sqlite") => {
            rest.strip_prefix("//").unwrap_or(rest).split('?').next().unwrap_or(rest)
        }
        _ => word,
    };
    let one = |part: &str| {
        let path = match (part.strip_prefix("~/"), std::env::home_dir()) {
            (Some(rest), Some(home)) => home.join(rest),
            _ => cwd.join(part),
        };
        let looks_like_a_path =
            Path::new(part).is_absolute() || ["./", "../", "~/"].iter().any(|start| part.starts_with(start));
        // Most words name nothing, and resolving one asks about each folder above it.
        if !looks_like_a_path && !part.contains('/') && !path.exists() {
            return None;
        }
        let path = resolve(&View::default(), &path)
            .filter(|path| !part.is_empty() && (looks_like_a_path || path.exists()))?;
        // `/search` is more likely a route than a folder that the server will make.
        let is_rooted = path.ancestors().any(|ancestor| ancestor.parent().is_some() && ancestor.exists());
        (is_rooted && !is_system(&path)).then_some(path)
    };
    match one(word) {
        Some(path) if path.exists() || !word.contains(',') => vec![path],
        _ => word.split(',').filter_map(one).collect(),
    }
}

pub fn is_system(path: &Path) -> bool {
    SYSTEM.iter().any(|system| path.starts_with(system))
        || (path.starts_with("/dev") && !path.starts_with("/dev/shm"))
}

/// Whether it lies in one of hookproof's own temporary folders.
pub fn is_hookproofs(path: &Path) -> bool {
    let is_own = |name: &str| name.starts_with(".hookproof-") || name.starts_with("hookproof-event-");
    path.iter().filter_map(|name| name.to_str()).any(is_own)
}

/// Whether a walk of `root` meets `path`.
pub fn covers(root: &Path, path: &Path) -> bool {
    let is_skipped = |step: std::path::Component| SKIPPED.iter().any(|name| step.as_os_str() == *name);
    path.strip_prefix(root).is_ok_and(|below| !below.components().any(is_skipped))
}

/// The fewest paths whose walks meet all of `paths`.
pub fn roots(paths: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = paths.into_iter().map(|path| database_of(&View::default(), path)).collect();
    paths.sort();
    let mut roots: Vec<PathBuf> = Vec::new();
    for path in paths {
        if !roots.iter().any(|root| covers(root, &path)) {
            roots.push(path);
        }
    }
    roots
}

/// The folders of the Git repository that holds `folder`: its work tree, and for a linked one the main `.git`.
pub fn repository_of(folder: &Path) -> Vec<PathBuf> {
    let Some(root) = folder.ancestors().find(|above| above.join(".git").exists()) else { return Vec::new() };
    let link = std::fs::read_to_string(root.join(".git")).unwrap_or_default();
    let linked = link.strip_prefix("gitdir:").map(|path| root.join(path.trim()));
    let main = linked
        .and_then(|path| path.ancestors().find(|above| above.join("objects").is_dir()).map(PathBuf::from));
    [root.to_owned()].into_iter().chain(main).collect()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn finds_paths_however_they_are_written() -> std::io::Result<()> {
        let folder = tempfile::tempdir()?;
        let cwd = folder.path().canonicalize()?;
        let database = cwd.join("new.db");
        for word in [
            "./new.db".into(),
            format!("--db={}", database.display()),
            format!("sqlite:///{}?mode=rw", database.display()),
        ] {
            assert_eq!(paths_in(&word, &cwd), std::slice::from_ref(&database), "{word}");
        }
        for word in ["", "-y", "@scope/server", "/no-such-route", "/", "/dev/null", "https://host/a"] {
            assert!(paths_in(word, &cwd).is_empty(), "{word}");
        }
        Ok(())
    }

    #[test]
    fn a_path_inside_a_skipped_folder_is_a_root_of_its_own() {
        let found = roots(["/p/build/notes.db", "/p", "/p/a.txt"].map(PathBuf::from));
        assert_eq!(found, ["/p", "/p/build/notes.db"].map(PathBuf::from));
    }
}
