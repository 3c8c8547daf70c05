//! Snapshots files by name, content and attributes, never by time. Each value is a digest, which
//! the host compares by what the file holds.
//!
//! Config: `{"paths": [PATH], "ignore": [GLOB]}`.

use std::collections::BTreeMap;

use hookproof_guest::host::files::{self, Kind};
use hookproof_guest::{Entry, Failure, Probe, Value};

const SIDECARS: [&str; 3] = ["-wal", "-shm", "-journal"];

pub struct FilesProbe;

impl Probe for FilesProbe {
    fn take(config: &Value) -> Result<Vec<Entry>, Failure> {
        let ignore = texts(config, "ignore")?;
        // The paths may overlap.
        let mut nodes = BTreeMap::new();
        for path in texts(config, "paths")? {
            nodes.extend(
                files::walk_with_attributes(&path, &ignore)?
                    .into_iter()
                    .map(|found| (found.0.path.clone(), found)),
            );
        }
        // A database's digest covers these.
        let is_sidecar = |path: &str| {
            let mut databases = SIDECARS.iter().filter_map(|ending| nodes.get(path.strip_suffix(ending)?));
            databases.any(|(node, _)| node.kind == Kind::Database)
        };

        let mut entries = Vec::new();
        for (node, attributes) in nodes.values().filter(|(node, _)| !is_sidecar(&node.path)) {
            entries.push(match node.kind {
                Kind::Folder => Entry::new(format!("{}/", node.path), "folder"),
                _ => Entry::new(&node.path, &node.digest),
            });
            entries.push(Entry::new(format!("{}#attributes", node.path), attributes));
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
