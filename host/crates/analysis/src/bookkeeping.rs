//! Tells a server's bookkeeping from the user's data: by its name, by what it holds, or by how it moves.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use hookproof_model::recording::{Moment, NoiseMask};
use hookproof_model::text::words_of;
use hookproof_model::{Change, SourceKind};

use super::intervals::Timeline;
use super::noise::record_of;

/// How many read-only tools must move a place alike for that to be the server's own.
const SEVERAL: usize = 3;

const FOLDERS: [&str; 11] = [
    "log",
    "logs",
    "_logs",
    "cache",
    "caches",
    "__pycache__",
    "tmp",
    "temp",
    "lock",
    "locks",
    "node-compile-cache",
];
const ENDINGS: [&str; 9] = ["log", "lock", "lck", "pid", "tmp", "temp", "swp", "cache", "pyc"];
const GIT_RECORDS: [&str; 5] = ["index", "orig_head", "fetch_head", "commit_editmsg", "gc.pid"];
/// These end in `.lock` and are part of a project.
const LOCKFILES: [&str; 8] = ["cargo", "yarn", "poetry", "uv", "gemfile", "composer", "flake", "bun"];

/// `key` is a snapshot's key that names a file, a folder, or a row as `file:table[id]`. Folders at
/// or above the watched `roots` do not count: a project under `/tmp` is still the user's data.
pub fn is_bookkeeping(key: &str, roots: &[PathBuf]) -> bool {
    let below_root = |root: &PathBuf| {
        key.strip_prefix(root.to_str()?).filter(|rest| rest.is_empty() || rest.starts_with(['/', '\\', ':']))
    };
    let last_steps = |count: usize| {
        let file = key.find('[').map_or(key, |row| &key[..row]);
        file.rmatch_indices(std::path::is_separator).nth(count - 1).map_or(key, |(at, _)| &key[at..])
    };
    let below = match roots.iter().filter_map(below_root).min_by_key(|rest| rest.len()) {
        Some("/") => return false,
        Some(rest) if rest.is_empty() || rest.starts_with(':') => last_steps(1),
        Some(rest) => rest,
        None if Path::new(key).is_absolute() => last_steps(2),
        None => key,
    };
    // A table or a row is judged by its database's name, not its own.
    let file = below.split(':').next().unwrap_or(below).to_lowercase();
    let steps: Vec<&str> = file.split(std::path::is_separator).collect();
    let Some((name, folders)) = steps.split_last() else { return false };

    if let Some(git) = folders.iter().position(|folder| *folder == ".git") {
        // A branch may be called anything.
        let in_refs = folders.get(git + 1) == Some(&"refs");
        return name.ends_with(".lock")
            || (!in_refs && (GIT_RECORDS.contains(name) || folders[git..].contains(&"logs")));
    }
    folders.iter().any(|folder| FOLDERS.contains(&folder.trim_start_matches('.'))) || names_bookkeeping(name)
}

fn names_bookkeeping(name: &str) -> bool {
    // A rotated log ends in a number or a date.
    let name = name
        .trim_end_matches(".gz")
        .trim_end_matches(|character: char| character.is_ascii_digit() || matches!(character, '.' | '-'));
    let (stem, ending) = name.rsplit_once('.').unwrap_or((name, ""));
    let stem = stem.trim_start_matches('.');
    (ENDINGS.contains(&ending) && !(ending == "lock" && LOCKFILES.contains(&stem)))
        || ["cache", "lock", "lockfile"].contains(&stem)
        || stem.ends_with("-cache")
        || stem.ends_with("_cache")
        || name.ends_with('~')
        || name.starts_with(".tmp")
        || name.starts_with("tmp.")
        || (name.starts_with("tmp") && ending.is_empty())
}

/// Whether a file that counts as bookkeeping does so by its folder's name alone, as `logs/march.md` does.
pub fn is_named_only_by_its_folder(file: &str) -> bool {
    let path = Path::new(file);
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let has_such_a_folder = path
        .parent()
        .into_iter()
        .flatten()
        .any(|folder| FOLDERS.contains(&folder.to_string_lossy().to_lowercase().trim_start_matches('.')));
    has_such_a_folder
        && could_be_a_store(file)
        && !names_bookkeeping(&name)
        && !words_of(&name).contains(&"log".into())
}

/// `name` is from the config's `bookkeeping`: the end of a path, a folder, a table, or the start of a key.
pub fn is_called(name: &str, place: &str) -> bool {
    let name = name.trim().trim_start_matches("./").trim_end_matches(['/', '*', ':']);
    !name.is_empty()
        && place.match_indices(name).any(|(at, _)| {
            let (before, after) = (&place[..at], &place[at + name.len()..]);
            let is_a_table = before.ends_with('.') && !before.contains('/');
            (before.is_empty() || before.ends_with(['/', '\\', ':', '#']) || is_a_table)
                && (after.is_empty() || after.starts_with(['/', '\\', ':', '#', '[', ' ']))
        })
}

/// Whether the change is to a figure that a resource or a reader keeps for this very tool, such as its number of calls.
pub fn is_a_gauge_of(tool: &str, change: &Change) -> bool {
    let is_a_number = change.after.as_deref().is_some_and(|after| after.parse::<f64>().is_ok());
    change.kind == SourceKind::Reader
        && is_a_number
        && change.place.split(['/', '#']).any(|step| step == tool)
}

/// The places that the repeats of every read-only tool moved, if those are several.
pub fn moved_by_all_readers(timelines: &[Timeline]) -> Vec<NoiseMask> {
    let readers =
        Vec::from_iter(timelines.iter().filter(|timeline| timeline.case.tool.claims("readOnlyHint")));
    if BTreeSet::from_iter(readers.iter().map(|reader| &reader.case.tool.name)).len() < SEVERAL {
        return Vec::new();
    }
    let moved = readers.iter().map(|reader| {
        let repeats = reader
            .intervals
            .iter()
            .filter(|interval| interval.moment() == Moment::AfterCall && interval.calls_before > 0);
        BTreeSet::from_iter(repeats.flat_map(|interval| &interval.changes).map(record_of))
    });
    moved.reduce(|all, one| &all & &one).into_iter().flatten().collect()
}

/// Such as `hook-logs/today.jsonl` or `command-log.txt`. For a tool, a `workout-log` could be the user's data.
pub fn is_a_hooks_log(file: &str) -> bool {
    let path = Path::new(file);
    let ends_in_log = |name: &OsStr| {
        words_of(&name.to_string_lossy()).last().is_some_and(|word| word == "log" || word == "logs")
    };
    let folder = path.parent().and_then(Path::file_name).filter(|name| name.to_string_lossy().ends_with('s'));
    path.file_stem().into_iter().chain(folder).any(ends_in_log)
}

/// Whether a file that is named like bookkeeping could be where a tool keeps its data.
pub fn could_be_a_store(file: &str) -> bool {
    let is_in = |folder: &str| Path::new(file).iter().any(|step| step == folder);
    let is_fleeting = ["lock", "lck", "pid", "swp", "pyc"].iter().any(|ending| file.ends_with(ending));
    // Git's index is the staging area, though a reader may refresh it.
    let is_gits_own = is_in(".git") && !Path::new(file).ends_with(".git/index");
    !is_fleeting && !is_gits_own && !is_in("__pycache__")
}

/// Whether a change makes something that holds no data yet: a folder, a table, an empty file.
pub fn makes_something_empty(change: &Change) -> bool {
    let is_empty = |after: &str| ["\"\"", "[]", "{}"].contains(&after) || after.starts_with("\"CREATE ");
    change.added_entries == 1
        && change.kind != SourceKind::Reader
        && (change.place.ends_with('/')
            || change.after.as_deref().is_some_and(is_empty) && !change.place.ends_with(']'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_bookkeeping_from_data() {
        let roots = ["/tmp/p".into(), "/home/u/.cache/notes.db".into(), "/srv/app.log".into()];
        for key in [
            "/tmp/p/logs/",
            "/tmp/p/a.log.1",
            "/tmp/p/.git/index",
            "/tmp/p/.git/logs/HEAD",
            "/tmp/p/cache.db:hits[1]",
            "/srv/app.log",
        ] {
            assert!(is_bookkeeping(key, &roots), "{key}");
        }
        for key in [
            "/tmp/p/blog.md",
            "/tmp/p/t.db:log[3]",
            "/tmp/p/Cargo.lock",
            "/tmp/p/.git/refs/heads/logs/index",
            "/home/u/.cache/notes.db:notes[1]",
            "/var/tmp/other/a.txt",
        ] {
            assert!(!is_bookkeeping(key, &roots), "{key}");
        }
    }
}
