//! What the user asks of an audit, beside the config.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::config::{Config, Loaded};
use crate::judge::Selection;
use crate::model::{Context, Verdict};
use crate::runner::consent::Consent;

#[derive(Clone, Default)]
pub struct Options {
    /// Empty for those of the config.
    pub suites: Vec<String>,
    pub tool: Option<String>,
    pub tries: Option<u32>,
    pub allow_writes: bool,
    pub isolate: bool,
    pub no_trace: bool,
    pub event: Option<String>,
    pub record: Option<PathBuf>,
    pub baseline: Option<PathBuf>,
    /// The mildest verdict that fails the run, if that is not FAIL.
    pub fail_on: Option<Verdict>,
    pub min_score: Option<u32>,
    pub keep_guards: bool,
}

impl Options {
    pub(super) fn consent(&self, config: &Config) -> Consent {
        let named = config.probes.iter().map(|entry| entry.name.clone()).collect();
        Consent { allow_writes: self.allow_writes, isolate: self.isolate, named }
    }

    pub(super) fn selection(&self, has_event: bool, is_mod: bool) -> Selection {
        Selection { names: self.suites.clone(), has_event, is_mod, recorded: None }
    }
}

/// The config that the user named, else the default file if there is one. Its `server` is not read.
pub fn optional_config(path: Option<&Path>, default: &Path, context: &mut Context) -> Result<Loaded> {
    let path = path.or(Some(default).filter(|default| default.exists()));
    path.map_or_else(|| Ok(Loaded::default()), |path| Loaded::read_without_server(path, context))
}
