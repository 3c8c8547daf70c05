//! The `permissions` of a project's settings.

use std::path::PathBuf;

#[derive(Clone, Debug, Default)]
pub struct Permissions {
    pub deny: Vec<String>,
    pub ask: Vec<String>,
    pub allow: Vec<String>,
    /// Where their paths start.
    pub project: PathBuf,
    pub home: PathBuf,
}
