//! A plugin, as far as its hooks and servers need it.

use std::path::PathBuf;

use serde_json::{Map, Value};

pub struct Plugin {
    pub name: String,
    pub root: PathBuf,
    /// Its data folder, if it is installed and has one.
    pub data: Option<PathBuf>,
    /// Its `userConfig` defaults, under the user's own values.
    pub options: Map<String, Value>,
    /// Whether it has a mod.
    pub is_mod: bool,
}
