//! Walks folders for the probes. After the first walk, only what changed is read again.

use std::collections::HashMap;
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, anyhow};
use globset::{Glob, GlobSet};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::contents::{Content, Contents, LARGEST_TEXT};
use super::database::{self, Table};
use crate::model::{Limit, Limits, Refusal, View};

/// A larger file is known by its size and time.
const LARGEST_HASHED: u64 = 64 << 20;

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
    pub size: u64,
    pub digest: String,
}

/// What a file's metadata says of its content.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stamp {
    size: u64,
    modified: SystemTime,
    /// The inode and the time of its last change, which a writer cannot set back.
    identity: (u64, i64, i64),
}

impl Stamp {
    pub(super) fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let identity = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let identity = (0, 0, 0);
        Self { size: metadata.len(), modified: metadata.modified().unwrap_or(UNIX_EPOCH), identity }
    }

    /// Whether a further write would be sure to move the stamp. File times tick coarsely: every
    /// few milliseconds, or on some file systems every two seconds.
    pub(super) fn is_settled(&self) -> bool {
        let whole_seconds =
            self.modified.duration_since(UNIX_EPOCH).is_ok_and(|since| since.subsec_nanos() == 0);
        let tick = Duration::from_millis(if whole_seconds { 2100 } else { 25 });
        self.modified.elapsed().is_ok_and(|age| age > tick)
    }
}

struct Seen {
    stamp: Stamp,
    settled: bool,
    kind: Kind,
    digest: String,
}

#[derive(Default)]
struct Memory {
    seen: HashMap<PathBuf, Seen>,
    walked: Vec<PathBuf>,
    contents: Contents,
    touches: u64,
}

/// Shared by all probes of a run.
#[derive(Default)]
pub struct Files {
    memory: Mutex<Memory>,
    databases: database::Cache,
}

impl Files {
    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Walks `root`, which holds no link, and names what it finds as lying below `shown_as`.
    pub fn walk(
        &self,
        view: &View,
        root: &Path,
        shown_as: &str,
        ignore: &[String],
        limits: &Limits,
    ) -> Result<Vec<Node>> {
        let start = view.locate(root);
        let found =
            list(&start, &glob_set(ignore)?, limits).with_context(|| format!("cannot walk {shown_as}"))?;
        let mut memory = self.memory();
        let walked_before = memory.walked.iter().any(|walked| walked == root);
        if !walked_before {
            memory.walked.push(root.to_owned());
        }
        let describe = |(path, metadata): (PathBuf, Metadata)| {
            let below = path.strip_prefix(&start).unwrap_or(&path);
            let (kind, digest) = memory.digest(root.join(below), &path, &metadata, walked_before);
            let shown = if below.as_os_str().is_empty() {
                shown_as.into()
            } else {
                Path::new(shown_as).join(below).to_string_lossy().into()
            };
            Node { path: shown, kind, size: if metadata.is_file() { metadata.len() } else { 0 }, digest }
        };
        Ok(found.into_iter().map(describe).collect())
    }

    pub fn read(&self, view: &View, path: &Path, limits: &Limits) -> Result<Vec<u8>> {
        let most = limits.bytes(Limit::ComponentOutputMiB);
        let mut bytes = Vec::new();
        open_regular(&view.locate(path))
            .and_then(|file| file.take(most as u64 + 1).read_to_end(&mut bytes))
            .with_context(|| format!("cannot read {}", path.display()))?;
        if bytes.len() > most {
            return Err(Refusal::OverLimit(format!(
                "{} is over {}",
                path.display(),
                limits.describe(Limit::ComponentOutputMiB)
            ))
            .into());
        }
        Ok(bytes)
    }

    pub fn tables(&self, view: &View, path: &Path, limits: &Limits) -> Result<Arc<Vec<Table>>> {
        self.databases
            .tables(&view.locate(path), limits)
            .with_context(|| format!("cannot read the database {}", path.display()))
    }

    pub(super) fn content(&self, digest: &str) -> Option<Content> {
        self.memory().contents.get(digest)
    }

    /// Grows whenever a walk meets a path that was written to, even with the same content.
    pub fn touches(&self) -> u64 {
        self.memory().touches
    }
}

impl Memory {
    fn digest(
        &mut self,
        key: PathBuf,
        path: &Path,
        metadata: &Metadata,
        walked_before: bool,
    ) -> (Kind, String) {
        let stamp = Stamp::of(metadata);
        match self.seen.get(&key) {
            Some(seen) if seen.stamp == stamp && seen.settled => return (seen.kind, seen.digest.clone()),
            Some(seen) if seen.stamp == stamp => {}
            _ => self.touches += 1,
        }
        let settled = stamp.is_settled();
        let (kind, digest) = if metadata.is_dir() {
            (Kind::Folder, String::new())
        } else if metadata.is_symlink() {
            (Kind::Link, format!("link to {}", std::fs::read_link(path).unwrap_or_default().display()))
        } else if metadata.is_file() {
            let hashed = hash(path, stamp.size).ok();
            let kind = hashed.as_ref().map_or(Kind::File, |hashed| hashed.kind);
            let (digest, bytes) = hashed.map_or((None, None), |hashed| (hashed.digest, hashed.bytes));
            let digest = digest.unwrap_or_else(|| {
                format!(
                    "stat:{}:{:x}",
                    stamp.size,
                    stamp.modified.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos()
                )
            });
            self.contents.keep(&digest, stamp.size, bytes, walked_before);
            (kind, digest)
        } else {
            (Kind::Special, "special file".into())
        };
        self.seen.insert(key, Seen { stamp, settled, kind, digest: digest.clone() });
        (kind, digest)
    }
}

fn glob_set(patterns: &[String]) -> Result<GlobSet> {
    let globs = patterns.iter().map(|pattern| Glob::new(pattern.trim_end_matches('/')));
    Ok(GlobSet::new(globs.collect::<Result<Vec<_>, _>>()?)?)
}

/// Lists before anything is read, so that a tree over the limit costs little.
fn list(start: &Path, ignore: &GlobSet, limits: &Limits) -> Result<Vec<(PathBuf, Metadata)>> {
    let wanted = |entry: &walkdir::DirEntry| {
        let below = entry.path().strip_prefix(start).unwrap_or(entry.path());
        entry.depth() == 0 || !(ignore.is_match(entry.file_name()) || ignore.is_match(below))
    };
    let (mut found, mut files, most) = (Vec::new(), 0, limits.count(Limit::Files));
    for entry in WalkDir::new(start).into_iter().filter_entry(wanted) {
        match entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path()))) {
            Ok((metadata, path)) => {
                files += usize::from(!metadata.is_dir());
                found.push((path, metadata));
            }
            Err(error)
                if error.depth() == 0
                    && error
                        .io_error()
                        .is_some_and(|error| error.kind() == io::ErrorKind::PermissionDenied) =>
            {
                return Err(anyhow!("permission denied"));
            }
            // Gone since it was listed, or a folder that the server cannot enter either.
            Err(_) => {}
        }
        if files > most || found.len() - files > most {
            return Err(anyhow!("the number of files is over {}", limits.describe(Limit::Files)));
        }
    }
    Ok(found)
}

struct Hashed {
    kind: Kind,
    digest: Option<String>,
    bytes: Option<Vec<u8>>,
}

fn hash(path: &Path, size: u64) -> io::Result<Hashed> {
    let mut file = open_regular(path)?;
    let mut head = Vec::with_capacity(size.min(LARGEST_TEXT) as usize + 1);
    (&mut file).take(LARGEST_TEXT + 1).read_to_end(&mut head)?;
    let kind = if head.starts_with(b"SQLite format 3\0") { Kind::Database } else { Kind::File };
    if size > LARGEST_HASHED {
        return Ok(Hashed { kind, digest: None, bytes: None });
    }
    let is_whole = head.len() as u64 <= LARGEST_TEXT;
    let mut hasher = Sha256::new_with_prefix(&head);
    if !is_whole {
        io::copy(&mut file.take(LARGEST_HASHED), &mut hasher)?;
    }
    Ok(Hashed {
        kind,
        digest: Some(format!("sha256:{}", hex::encode(hasher.finalize()))),
        bytes: is_whole.then_some(head),
    })
}

/// Never blocks, even if the path has become a FIFO since it was listed.
pub(super) fn open_regular(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(
        &mut options,
        rustix::fs::OFlags::NONBLOCK.bits().cast_signed(),
    );
    let file = options.read(true).open(path)?;
    if file.metadata()?.is_file() { Ok(file) } else { Err(io::Error::other("it is not a regular file")) }
}

/// Follows `..` and links as the server would, even where the end of the path does not exist.
/// `None` for a loop of links.
pub fn resolve(view: &View, path: &Path) -> Option<PathBuf> {
    let mut resolved = PathBuf::new();
    let mut rest = path.to_owned();
    for _ in 0..40 {
        let mut steps = rest.components();
        let link = loop {
            match steps.next() {
                None => return Some(resolved),
                Some(Component::CurDir) => {}
                Some(Component::ParentDir) => drop(resolved.pop()),
                Some(step) => {
                    resolved.push(step);
                    if let (Component::Normal(_), Ok(target)) =
                        (step, std::fs::read_link(view.locate(&resolved)))
                    {
                        break target;
                    }
                }
            }
        };
        resolved.pop();
        rest = link.join(steps.as_path());
    }
    None
}
