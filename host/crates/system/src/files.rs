//! Reads files and walks folders for the probes. Only what changed is read again.

use std::collections::HashMap;
use std::fs::Metadata;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use globset::{Glob, GlobSet};
use hookproof_model::{Gap, Limit, Limits, Refusal, View};
use parking_lot::Mutex;
use walkdir::WalkDir;

use super::contents::{Body, DATABASE_PARTS, Stored};
use super::duckdb;
use super::paths::{is_absent, open_regular, sidecar};
use super::sqlite::{self, Table};
use super::stamp::Stamp;

/// Of the files that a walk finds below its start, how large one may be to be read, and how many
/// bytes are kept of those that it meets for the first time. Most of them will never change.
const LARGEST_FOUND: u64 = 64 << 20;
const KEPT_OF_A_WALK: u64 = 24 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    File,
    Database,
    Folder,
    Link,
    Special,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub path: String,
    pub kind: Kind,
    pub digest: String,
    /// A JSON object of its mode, owner and extended attributes.
    pub attributes: Arc<str>,
    /// `None` unless it is a regular file.
    pub content: Option<Arc<Stored>>,
    /// For a database, also those of its other parts.
    stamps: Vec<Option<Stamp>>,
}

impl Node {
    pub fn has_content_of(&self, other: &Self) -> bool {
        (self.kind, &self.digest, &self.attributes) == (other.kind, &other.digest, &other.attributes)
    }

    /// Whether it was written since it was `earlier`, even with equal content.
    pub fn was_written_since(&self, earlier: &Self) -> bool {
        !self.has_content_of(earlier) || (self.kind != Kind::Folder && self.stamps[0] != earlier.stamps[0])
    }

    fn stamps_of(kind: Kind, path: &Path, metadata: &Metadata) -> Vec<Option<Stamp>> {
        let mut stamps = vec![Some(Stamp::of(metadata))];
        if kind == Kind::Database {
            for ending in DATABASE_PARTS[1..].iter().chain(&duckdb::PARTS[1..]) {
                stamps.push(sidecar(path, ending).metadata().ok().map(|metadata| Stamp::of(&metadata)));
            }
        }
        stamps
    }
}

/// Shared by all probes of a run.
pub struct Files {
    limits: Limits,
    /// Each path's node, and whether its stamps are old enough to be trusted.
    seen: Mutex<HashMap<PathBuf, (Node, bool)>>,
    /// The last walk's patterns. Compiling them takes longer than walking a small folder.
    ignored: Mutex<(Vec<String>, GlobSet)>,
}

impl Files {
    pub fn new(limits: &Limits) -> Arc<Self> {
        Arc::new(Self { limits: limits.clone(), seen: Mutex::default(), ignored: Mutex::default() })
    }

    fn glob_set(&self, patterns: &[String]) -> Result<GlobSet> {
        let mut last = self.ignored.lock();
        if last.0 != patterns {
            let globs = patterns.iter().map(|pattern| Glob::new(pattern.trim_end_matches('/')));
            *last = (patterns.into(), GlobSet::new(globs.collect::<Result<Vec<_>, _>>()?)?);
        }
        Ok(last.1.clone())
    }

    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// The path itself, which may be a link. `None` if there is nothing.
    pub fn node(&self, view: &View, path: &Path) -> Result<Option<Node>, Gap> {
        let real = view.locate(path);
        match real.symlink_metadata() {
            Ok(metadata) => Ok(Some(self.describe(path, &real, &metadata, None))),
            Err(error) if is_absent(&error) || error.kind() == io::ErrorKind::PermissionDenied => {
                self.forget(path);
                Ok(None)
            }
            Err(error) => Err(Gap::unreadable(path.display(), error)),
        }
    }

    /// Makes the next read a real one. A write through a mapping need not move the file's times.
    pub fn forget(&self, path: &Path) {
        self.seen.lock().remove(path);
    }

    /// Walks `root`, which holds no link, and names what it finds as lying below `shown_as`.
    pub fn walk(
        &self,
        view: &View,
        root: &Path,
        shown_as: &str,
        ignore: &[String],
    ) -> Result<(Vec<Node>, Vec<Gap>)> {
        let start = view.locate(root);
        let (found, errors) = list(&start, &self.glob_set(ignore)?, &self.limits)
            .with_context(|| format!("cannot walk {shown_as}"))?;
        let under = |top: &Path, real: &Path| match real.strip_prefix(&start) {
            Ok(below) if !below.as_os_str().is_empty() => top.join(below),
            _ => top.to_owned(),
        };
        let mut room = KEPT_OF_A_WALK;
        let describe = |(real, metadata): (PathBuf, Metadata)| Node {
            path: under(shown_as.as_ref(), &real).to_string_lossy().into(),
            ..self.describe(&under(root, &real), &real, &metadata, (real != start).then_some(&mut room))
        };
        let gap = |(real, error): (PathBuf, io::Error)| {
            Gap::unreadable(under(shown_as.as_ref(), &real).display(), error)
        };
        Ok((found.into_iter().map(describe).collect(), errors.into_iter().map(gap).collect()))
    }

    /// `room` is what a walk may still keep, for a file that it found below its start.
    fn describe(&self, path: &Path, real: &Path, metadata: &Metadata, room: Option<&mut u64>) -> Node {
        let known = self.seen.lock().get(path).cloned();
        let is_new = known.is_none();
        if let Some((node, true)) = known
            && node.stamps == Node::stamps_of(node.kind, real, metadata)
        {
            return node;
        }
        let stamps = Node::stamps_of(Kind::File, real, metadata);
        let attributes = attributes(real, metadata).into();
        let mut node = Node {
            path: path.to_string_lossy().into(),
            kind: Kind::Special,
            digest: "special file".into(),
            attributes,
            content: None,
            stamps,
        };
        let mut is_settled = node.stamps.iter().flatten().all(Stamp::is_settled);
        if metadata.is_dir() {
            (node.kind, node.digest) = (Kind::Folder, String::new());
        } else if let Some(target) = metadata.is_symlink().then(|| real.read_link().ok()).flatten() {
            (node.kind, node.digest) = (Kind::Link, format!("link to {}", target.display()));
        } else if metadata.is_file() {
            let largest = if room.is_some() { LARGEST_FOUND } else { u64::MAX };
            let room = if is_new { room } else { None };
            let (content, is_trusted) =
                self.content(&mut node, real, room.as_deref().copied().unwrap_or(u64::MAX), largest);
            if let Some(room) = room {
                *room = room.saturating_sub(content.bytes_in_memory());
            }
            is_settled &= is_trusted;
            (node.digest, node.content) = (content.digest.clone(), Some(Arc::new(content)));
        }
        self.seen.lock().insert(path.to_owned(), (node.clone(), is_settled));
        node
    }

    /// Sets the node's kind and stamps. Also returns whether the stamps stand for the content.
    fn content(&self, node: &mut Node, real: &Path, room: u64, largest: u64) -> (Stored, bool) {
        let stamps = || {
            real.metadata().map(|metadata| (Node::stamps_of(Kind::Database, real, &metadata), metadata.len()))
        };
        let mut size = 0;
        let mut error = io::Error::other("it is written to faster than it can be copied");
        node.kind = Kind::File;
        // A write in the middle of a database's copy would tear it.
        for _ in 0..10 {
            let read = stamps().and_then(|(before, length)| {
                size = length;
                Ok((
                    Stored::read(real, length, room, largest, &self.limits)
                        .inspect_err(|_| node.stamps.clone_from(&before))?,
                    before,
                ))
            });
            match read {
                Ok((content, _)) if !matches!(content.body, Body::Database(_) | Body::DuckDb(_)) => {
                    return (content, true);
                }
                Ok((content, before)) if stamps().is_ok_and(|(after, _)| after == before) => {
                    let is_settled = before.iter().flatten().all(Stamp::is_settled);
                    (node.kind, node.stamps) = (Kind::Database, before);
                    return (content, is_settled);
                }
                Ok(_) => {}
                Err(cause) => {
                    error = cause;
                    break;
                }
            }
        }
        let stamp = BuildHasherDefault::<DefaultHasher>::new().hash_one(&node.stamps);
        (Stored::unread(node.path.as_ref(), size, stamp, &error, &self.limits), false)
    }

    pub fn read(&self, view: &View, path: &Path) -> Result<Vec<u8>> {
        let most = self.limits.bytes(Limit::ComponentOutputMiB);
        let mut bytes = Vec::new();
        open_regular(&view.locate(path))
            .and_then(|file| file.take(most as u64 + 1).read_to_end(&mut bytes))
            .with_context(|| format!("cannot read {}", path.display()))?;
        if bytes.len() > most {
            let limit = self.limits.describe(Limit::ComponentOutputMiB);
            bail!(Refusal::OverLimit(format!("{} is over {limit}", path.display())));
        }
        Ok(bytes)
    }

    /// Empty if there is no such file.
    pub fn tables(&self, view: &View, path: &Path) -> Result<Vec<Table>> {
        let node = self.node(view, path).map_err(|gap| anyhow!(gap.cause))?;
        let tables = match node
            .as_ref()
            .map(|node| node.content.as_ref().map(|content| (&content.body, content.size)))
        {
            None | Some(Some((_, 0))) => Ok(Vec::new()),
            Some(Some((Body::Database(copy), _))) => sqlite::tables(copy.path(), &self.limits),
            Some(Some((Body::Unread(gap), _))) => Err(anyhow!(gap.cause.clone())),
            Some(_) => Err(anyhow!("it is not a SQLite database")),
        };
        tables.with_context(|| format!("cannot read the database {}", path.display()))
    }
}

#[cfg(unix)]
fn attributes(path: &Path, metadata: &Metadata) -> String {
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::MetadataExt;
    let mut all = serde_json::json!({
        "mode": format!("{:04o}", metadata.mode() & 0o7777),
        "owner": format!("{}:{}", metadata.uid(), metadata.gid()),
    });
    let (mut names, mut value) = ([0; 4096], [0; 4096]);
    // Many file systems have none.
    let length = rustix::fs::llistxattr(path, &mut names).unwrap_or(0);
    for name in names[..length].split(|byte| *byte == 0).filter(|name| !name.is_empty()) {
        let read = rustix::fs::lgetxattr(path, std::ffi::OsStr::from_bytes(name), &mut value);
        let shown =
            read.map_or_else(|error| error.to_string(), |length| value[..length].escape_ascii().to_string());
        all[&*String::from_utf8_lossy(name)] = shown.into();
    }
    all.to_string()
}

#[cfg(not(unix))]
fn attributes(_: &Path, metadata: &Metadata) -> String {
    serde_json::json!({ "readOnly": metadata.permissions().readonly() }).to_string()
}

type Listing = (Vec<(PathBuf, Metadata)>, Vec<(PathBuf, io::Error)>);

/// Lists before anything is read, so that a tree over the limit costs little.
fn list(start: &Path, ignore: &GlobSet, limits: &Limits) -> Result<Listing> {
    let wanted = |entry: &walkdir::DirEntry| {
        let below = entry.path().strip_prefix(start).unwrap_or(entry.path());
        entry.depth() == 0 || !(ignore.is_match(entry.file_name()) || ignore.is_match(below))
    };
    let mut found = Vec::new();
    let mut errors = Vec::new();
    let mut files = 0;
    let most = limits.count(Limit::Files);
    for entry in WalkDir::new(start).into_iter().filter_entry(wanted) {
        match entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path()))) {
            // There a folder's entry is stale for a file that is held open.
            Ok((listed, path)) if cfg!(windows) && listed.is_file() => {
                files += 1;
                found.push((path.clone(), path.symlink_metadata().unwrap_or(listed)));
            }
            Ok((metadata, path)) => {
                files += usize::from(!metadata.is_dir());
                found.push((path, metadata));
            }
            Err(error) => {
                let path = error.path().unwrap_or(start).to_owned();
                let is_start = error.depth() == 0;
                let error = error.into_io_error().unwrap_or_else(|| io::Error::other("a loop of links"));
                // The server runs as the same user, and cannot write in a folder that it cannot enter.
                let is_shut =
                    error.kind() == io::ErrorKind::PermissionDenied && path.join(".").metadata().is_err();
                if !is_absent(&error) && (is_start || !is_shut) {
                    errors.push((path, error));
                }
            }
        }
        if files > most || found.len() - files > most {
            bail!("the number of files is over {}", limits.describe(Limit::Files));
        }
    }
    Ok((found, errors))
}
