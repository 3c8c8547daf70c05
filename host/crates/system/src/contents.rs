//! What a file held when it was read, so that a change can be shown by meaning.

use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;

use hookproof_model::{Gap, GapKind, Limit, Limits, UserError};
use sha2::{Digest, Sha256};

use super::duckdb;
use super::paths::{SQLITE_HEADER, is_absent, open_regular, sidecar};

/// The largest text or archive that is kept in memory.
const LARGEST_KEPT: u64 = 16 << 20;
/// The files that hold a database's content. `-shm` is only an index, which SQLite rebuilds.
pub const DATABASE_PARTS: [&str; 3] = ["", "-wal", "-journal"];

#[derive(Debug)]
pub struct Stored {
    /// Differs when the content does.
    pub digest: String,
    pub size: u64,
    pub body: Body,
}

#[derive(Debug)]
pub enum Body {
    Text(Arc<str>),
    LongText,
    Binary,
    Archive(Vec<u8>),
    /// A folder with a copy, named `copy`. Opening the original would take locks, and could move
    /// the write-ahead log into the main file.
    Database(tempfile::TempDir),
    /// The same for DuckDB.
    DuckDb(tempfile::TempDir),
    /// Only its metadata is known. This is the gap if that changes.
    Unread(Gap),
}

impl Stored {
    /// `room` is how many bytes may be kept in memory. A plain file over `largest` is not read.
    pub fn read(path: &Path, size: u64, room: u64, largest: u64, limits: &Limits) -> io::Result<Self> {
        let mut file = open_regular(path)?;
        let mut head = Vec::new();
        (&mut file).take(8192).read_to_end(&mut head)?;
        let is_duckdb = duckdb::can_read(&head);
        let is_database = is_duckdb || head.starts_with(SQLITE_HEADER);
        if size > limits.bytes(Limit::StoreMiB) as u64 || (size > largest && !is_database) {
            return Err(io::ErrorKind::FileTooLarge.into());
        } else if is_duckdb {
            return Self::copy_database(path, size, &duckdb::PARTS, Body::DuckDb);
        } else if is_database {
            return Self::copy_database(path, size, &DATABASE_PARTS, Body::Database);
        }
        let is_kept = size <= LARGEST_KEPT.min(room);
        if is_kept {
            head.reserve(size as usize);
            (&mut file).take(LARGEST_KEPT).read_to_end(&mut head)?;
        }
        let mut hasher = Sha256::new_with_prefix(&head);
        let is_whole = io::copy(&mut file.take(largest), &mut hasher)? == 0;
        let is_text = !head.contains(&0)
            && str::from_utf8(&head).map_or_else(|error| error.error_len().is_none(), |_| true);
        let body = if is_whole && head.starts_with(b"PK\x03\x04") {
            Body::Archive(head)
        } else if !is_text {
            Body::Binary
        } else if is_whole {
            String::from_utf8(head).map_or(Body::Binary, |text| Body::Text(text.into()))
        } else {
            Body::LongText
        };
        Ok(Self { digest: format!("sha256:{}", hex::encode(hasher.finalize())), size, body })
    }

    fn copy_database(
        path: &Path,
        size: u64,
        parts: &[&str],
        body: fn(tempfile::TempDir) -> Body,
    ) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix(".hookproof-").tempdir();
        let folder = folder.map_err(|error| io::Error::other(UserError::no_temporary_folder(error)))?;
        let mut hasher = Sha256::new();
        let mut chunk = vec![0; 256 << 10];
        for ending in parts {
            let mut part = match open_regular(&sidecar(path, ending)) {
                Err(error) if is_absent(&error) && !ending.is_empty() => continue,
                part => part?,
            };
            let mut copy = std::fs::File::create(folder.path().join(format!("copy{ending}")))?;
            while let length @ 1.. = part.read(&mut chunk)? {
                hasher.update(&chunk[..length]);
                copy.write_all(&chunk[..length])?;
            }
        }
        Ok(Self { digest: format!("sha256:{}", hex::encode(hasher.finalize())), size, body: body(folder) })
    }

    /// `stamp` stands in for the digest.
    pub fn unread(shown: &Path, size: u64, stamp: u64, error: &io::Error, limits: &Limits) -> Self {
        let shown = shown.display();
        let gap = match error.kind() {
            io::ErrorKind::FileTooLarge => {
                let limit = if size > limits.bytes(Limit::StoreMiB) as u64 {
                    limits.describe(Limit::StoreMiB)
                } else {
                    "64 MiB, which only the trace, or a probe that names the file, reads".into()
                };
                Gap::new(
                    GapKind::TooLarge,
                    shown.to_string(),
                    format!("{shown} was written, and is over {limit}"),
                )
            }
            _ => Gap::unreadable(shown, error),
        };
        Self { digest: format!("stat:{size}:{stamp:x}"), size, body: Body::Unread(gap) }
    }

    pub fn bytes_in_memory(&self) -> u64 {
        if matches!(self.body, Body::Text(_) | Body::Archive(_)) { self.size } else { 0 }
    }
}
