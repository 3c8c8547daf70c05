//! Shows a Git commit as one change, in place of its objects and the branch that moved.

use hookproof_model::Change;
use serde_json::Value;

const REFLOG: &str = ".git/logs/HEAD";

/// A line of the reflog is `OLD NEW AUTHOR TIME\tcommit: MESSAGE`.
fn commit_in(line: &str, reflog: &Change) -> Option<Change> {
    let (ids, action) = line.split_once('\t')?;
    let (_, message) = action.strip_prefix("commit")?.split_once(": ")?;
    let id = ids.split(' ').nth(1)?.get(..7)?;
    let git = reflog.store.strip_suffix("/logs/HEAD")?;
    Some(Change {
        place: format!("{git}:commit[{id}]"),
        before: None,
        after: Some(Value::from(message).to_string()),
        bookkeeping: false,
        added_bytes: message.len() as i64,
        added_entries: 1,
        ..reflog.clone()
    })
}

pub fn in_place_of_objects(changes: &mut Vec<Change>) {
    let mut commits = Vec::new();
    for reflog in changes.iter().filter(|change| change.store.ends_with(REFLOG)) {
        let added: String =
            reflog.after.as_deref().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
        commits.extend(added.lines().filter_map(|line| commit_in(line, reflog)));
    }
    for commit in &commits {
        let git = commit.store.trim_end_matches("logs/HEAD");
        let is_a_part = |rest: &str| rest.starts_with("objects/") || rest.starts_with("refs/heads/");
        changes.retain(|change| !change.store.strip_prefix(git).is_some_and(is_a_part));
    }
    changes.splice(..0, commits);
}
