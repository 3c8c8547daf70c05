//! Pictures files by name and content, never by time. A SQLite database is pictured as rows,
//! since its bytes also move when nothing in it does.
//!
//! Config: `{"paths": [PATH], "ignore": [GLOB]}`.

use std::collections::BTreeSet;

use hookproof_guest::host::files::{self, Kind};
use hookproof_guest::{Entry, Failure, Probe, Value, rows};

const SIDECARS: [&str; 3] = ["-wal", "-shm", "-journal"];

pub struct FilesProbe;

impl Probe for FilesProbe {
    fn take(config: &Value) -> Result<Vec<Entry>, Failure> {
        let ignore = texts(config, "ignore")?;
        let mut nodes = Vec::new();
        for path in texts(config, "paths")? {
            nodes.extend(files::walk(&path, &ignore)?);
        }

        // The paths may overlap.
        let mut seen = BTreeSet::new();
        nodes.retain(|node| seen.insert(node.path.clone()));

        let mut entries = Vec::new();
        let mut read_as_rows = BTreeSet::new();
        for node in nodes.iter().filter(|node| node.kind == Kind::Database) {
            // One that is encrypted, damaged or huge stays in the picture as plain files.
            if let Ok(rows) = rows::entries(&node.path) {
                entries.extend(rows);
                read_as_rows.insert(node.path.clone());
            }
        }
        for node in nodes {
            let database =
                SIDECARS.iter().find_map(|ending| node.path.strip_suffix(ending)).unwrap_or(&node.path);
            if !read_as_rows.contains(database) {
                entries.push(match node.kind {
                    Kind::Folder => Entry::new(node.path + "/", "folder"),
                    _ => Entry::new(node.path, node.digest),
                });
            }
        }
        Ok(entries)
    }
}

fn texts(config: &Value, key: &str) -> Result<Vec<String>, Failure> {
    let items = match config.get(key) {
        Some(value) => value
            .as_array()
            .and_then(|items| items.iter().map(|item| item.as_str().map(String::from)).collect()),
        None => Some(Vec::new()),
    };
    items.ok_or_else(|| Failure::BadConfig(format!("`{key}` must be a list of strings")))
}

hookproof_guest::export!(probe FilesProbe);
