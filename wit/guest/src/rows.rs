//! Snapshots a SQLite database.

use crate::host::sqlite;
use crate::{Entry, Failure};

/// One entry for each table's definition and each row, such as `notes.db:notes[7]`.
pub fn entries(path: &str) -> Result<Vec<Entry>, Failure> {
    let mut entries = Vec::new();
    for table in sqlite::read_tables(path)? {
        let name = format!("{path}:{}", table.name);
        entries.extend(
            table.rows.into_iter().map(|row| Entry::new(format!("{name}[{}]", row.key), row.columns)),
        );
        entries.push(Entry::new(name, table.definition));
    }
    Ok(entries)
}
