//! Finds a project's transcripts, and streams their lines.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde_json::Value;

const CHUNK: usize = 256 << 10;
/// Claude Code cuts a longer folder name, and adds a hash.
const LONGEST_NAME: usize = 200;

fn folder_name(project: &Path) -> String {
    let letters = project.to_string_lossy().encode_utf16().collect::<Vec<_>>().into_iter();
    letters
        .map(|unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from))
        .collect()
}

/// The project, and the folders of its linked worktrees.
fn checkouts(project: &Path) -> Vec<PathBuf> {
    let links = std::fs::read_dir(project.join(".git/worktrees")).into_iter().flatten().flatten();
    let worktrees = links.filter_map(|link| {
        Some(Path::new(std::fs::read_to_string(link.path().join("gitdir")).ok()?.trim()).parent()?.to_owned())
    });
    [project.to_owned()].into_iter().chain(worktrees).collect()
}

/// Where Claude Code keeps the project's own sessions. `users_folder` is `~/.claude`.
pub fn usual_folder(project: &Path, users_folder: &Path) -> PathBuf {
    users_folder.join("projects").join(folder_name(project))
}

/// Those of its worktrees and subagents too.
pub fn of_project(project: &Path, users_folder: &Path) -> Vec<PathBuf> {
    let checkouts = checkouts(project);
    let names = Vec::from_iter(checkouts.iter().map(|checkout| folder_name(checkout)));
    // Claude Code removes its own worktrees, and keeps their sessions.
    let of_a_worktree = folder_name(&project.join(".claude/worktrees/"));
    let is_its_own = |name: &str| {
        let is_cut = |own: &String| own.len() > LONGEST_NAME && name.starts_with(&own[..LONGEST_NAME]);
        name.starts_with(&of_a_worktree) || names.iter().any(|own| own == name || is_cut(own))
    };
    // `my-app` and `my_app` share a folder.
    let is_of_a_namesake = |file: &PathBuf| {
        first_cwd(file).is_some_and(|cwd| !checkouts.contains(&cwd) && names.contains(&folder_name(&cwd)))
    };
    let folders = std::fs::read_dir(users_folder.join("projects")).into_iter().flatten().flatten();
    let own = folders.filter(|folder| is_its_own(&folder.file_name().to_string_lossy()));
    own.flat_map(|folder| below(&folder.path())).filter(|file| !is_of_a_namesake(file)).collect()
}

pub fn below(folder: &Path) -> Vec<PathBuf> {
    let files = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    files
        .map(walkdir::DirEntry::into_path)
        .filter(|path| path.is_file() && path.extension().is_some_and(|ending| ending == "jsonl"))
        .collect()
}

pub fn is_of_a_subagent(file: &Path) -> bool {
    file.file_name().is_some_and(|name| name.to_string_lossy().starts_with("agent-"))
}

fn first_cwd(file: &Path) -> Option<PathBuf> {
    rows_around(file, 0, 16 << 10).find_map(|row| Some(row["cwd"].as_str()?.into()))
}

/// The whole lines within `reach` bytes of a place.
pub fn rows_around(file: &Path, offset: u64, reach: u64) -> impl Iterator<Item = Value> + use<> {
    let mut bytes = Vec::new();
    // A file that has gone has no lines.
    let _ = File::open(file).and_then(|mut file| {
        file.seek(SeekFrom::Start(offset.saturating_sub(reach)))?;
        file.take(2 * reach).read_to_end(&mut bytes)
    });
    Vec::from_iter(bytes.split(|byte| *byte == b'\n').map(Vec::from))
        .into_iter()
        .filter_map(|line| serde_json::from_slice(&line).ok())
}

/// Hands over each line with its offset. Of one that is longer than `longest`, only the first byte is.
pub fn for_each_line(
    mut reader: impl Read,
    longest: usize,
    mut take: impl FnMut(&[u8], u64),
) -> io::Result<()> {
    let (mut buffer, mut filled, mut offset, mut is_skipping) = (vec![0; CHUNK], 0, 0, false);
    loop {
        if filled == buffer.len() {
            buffer.resize(filled + CHUNK, 0);
        }
        let (searched, mut start) = (filled, 0);
        filled += reader.read(&mut buffer[filled..])?;
        if filled == searched {
            take(&buffer[..if is_skipping { 0 } else { filled }], offset);
            return Ok(());
        }
        for end in memchr::memchr_iter(b'\n', &buffer[searched..filled]).map(|at| searched + at) {
            if !std::mem::take(&mut is_skipping) {
                take(&buffer[start..end], offset + start as u64);
            }
            start = end + 1;
        }
        if !is_skipping && filled - start > longest {
            take(&buffer[start..=start], offset + start as u64);
            is_skipping = true;
        }
        let done = if is_skipping { filled } else { start };
        if done > 0 {
            buffer.copy_within(done..filled, 0);
        }
        (filled, offset) = (filled - done, offset + done as u64);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_may_span_chunks_and_one_past_the_limit_costs_only_itself() {
        let [long, too_long] = [CHUNK + 5, 4 * CHUNK].map(|length| "x".repeat(length));
        let mut lines = Vec::new();
        for_each_line(format!("a\n{long}\n{too_long}\nlast").as_bytes(), 2 * CHUNK, |line, offset| {
            lines.push((line.len(), offset as usize))
        })
        .unwrap();
        assert_eq!(lines, [(1, 0), (CHUNK + 5, 2), (1, CHUNK + 8), (4, 5 * CHUNK + 9)]);
    }

    #[test]
    fn worktrees_and_subagents_count_and_a_neighbour_does_not() {
        let home = tempfile::tempdir().unwrap();
        for (file, cwd) in [
            ("-work-my-app/a.jsonl", "/work/my-app"),
            ("-work-my-app/a/subagents/agent-1.jsonl", "/work/my-app/src"),
            ("-work-my-app--claude-worktrees-fix/b.jsonl", "/work/my-app/.claude/worktrees/fix"),
            ("-work-my-app/namesake.jsonl", "/work/my_app"),
            ("-work-my-app-two/neighbour.jsonl", "/work/my-app-two"),
        ] {
            let path = home.path().join("projects").join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, serde_json::json!({ "cwd": cwd }).to_string()).unwrap();
        }
        let found = of_project("/work/my-app".as_ref(), home.path());
        let names =
            std::collections::BTreeSet::from_iter(found.iter().filter_map(|path| path.file_stem()?.to_str()));
        assert_eq!(Vec::from_iter(names), ["a", "agent-1", "b"]);
    }
}
