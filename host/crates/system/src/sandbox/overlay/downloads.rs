//! What `npx -y` or `uvx` fetched in one sandbox, for the next ones. They then need no network to start,
//! and the real caches stay as they are.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use walkdir::WalkDir;

/// Below home.
const CACHES: [&str; 5] = [".npm", ".cache", ".bun", ".local/share/uv", ".local/share/pnpm"];

pub struct Downloads {
    /// Each cache, with the folder that holds what was added to it.
    pub(super) layers: Vec<(PathBuf, PathBuf)>,
    _folder: TempDir,
}

fn caches() -> Vec<PathBuf> {
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    home.iter().flat_map(|home| CACHES.map(|cache| home.join(cache))).collect()
}

impl Downloads {
    /// `place` must be on the file system of the overlays' upper folders.
    pub(super) fn take_from(overlays: &[(PathBuf, PathBuf)], place: &Path) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix(".hookproof-").tempdir_in(place)?;
        let mut layers = Vec::new();
        for cache in caches() {
            let in_upper =
                |(covered, upper): &(PathBuf, PathBuf)| Some(upper.join(cache.strip_prefix(covered).ok()?));
            if let Some(added) = overlays.iter().rev().find_map(in_upper).filter(|added| added.is_dir()) {
                let layer = folder.path().join(layers.len().to_string());
                link_all(&added, &layer)?;
                layers.push((cache, layer));
            }
        }
        Ok(Self { layers, _folder: folder })
    }
}

/// The kernel refuses a layer that lies in another overlay's upper folder.
fn link_all(from: &Path, to: &Path) -> io::Result<()> {
    for entry in WalkDir::new(from) {
        let entry = entry?;
        let copy = to.join(entry.path().strip_prefix(from).unwrap_or(entry.path()));
        if entry.file_type().is_dir() { fs::create_dir(copy)? } else { fs::hard_link(entry.path(), copy)? }
    }
    Ok(())
}
