//! Recognises a store's own write queue: a table that gets a row for each write, numbered in a column whose
//! value other tables then note as done.

use std::collections::BTreeSet;

use hookproof_model::Change;
use hookproof_model::text::words_of;

const QUEUES: [&str; 5] = ["queue", "wal", "oplog", "journal", "changelog"];
const SEQUENCES: [&str; 4] = ["seq", "seqno", "sequence", "lsn"];

fn has_a_word(name: &str, wanted: &[&str]) -> bool {
    words_of(name).iter().any(|word| wanted.contains(&word.as_str()))
}

/// The store and the key of a row that is added to a table which is named like a queue.
fn queued(change: &Change) -> Option<(String, String)> {
    let (table, key) = change.place.strip_suffix(']')?.rsplit_once('[')?;
    let is_a_queue = change.before.is_none() && has_a_word(table.rsplit([':', '/']).next()?, &QUEUES);
    is_a_queue.then(|| (change.store.clone(), key.into()))
}

/// The store and the new value of a column that is named like a sequence number.
fn noted(change: &Change) -> Option<(String, String)> {
    let (_, column) = change.place.rsplit_once("]#/")?;
    has_a_word(column, &SEQUENCES).then(|| Some((change.store.clone(), change.after.clone()?)))?
}

/// For each change, whether it is to such a queue or to one of its numbers.
pub fn among(changes: &[Change]) -> Vec<bool> {
    let [rows, numbers] = [queued, noted].map(|find| BTreeSet::from_iter(changes.iter().filter_map(find)));
    let done = &rows & &numbers;
    changes
        .iter()
        .map(|change| queued(change).or_else(|| noted(change)).is_some_and(|write| done.contains(&write)))
        .collect()
}
