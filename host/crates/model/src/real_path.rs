//! Paths with their links followed, in the form that other programs understand.

use std::io;
use std::path::{Path, PathBuf};

pub trait RealPath {
    /// On Windows, without the `\\?\` in which no shell finds a file.
    fn real_path(&self) -> io::Result<PathBuf>;
}

impl RealPath for Path {
    fn real_path(&self) -> io::Result<PathBuf> {
        dunce::canonicalize(self)
    }
}
