//! Without Linux, nothing is known of a process. The files under `linux/` document each item.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use super::files::Files;
use super::seen::{Activity, Drained};
use crate::model::View;

pub fn prepare(_: &mut Command, _: Option<&Arc<Tracer>>) -> io::Result<()> {
    Ok(())
}

#[derive(Default)]
pub struct ProcessTree(());

impl ProcessTree {
    pub fn add_root(&mut self, _: u32) {}

    pub fn activity(&mut self, _: Duration) -> Activity {
        Activity::Unknown
    }

    pub fn hold_sandbox(&mut self) -> io::Result<(View, Vec<File>)> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn open_handles(&mut self) -> io::Result<(Vec<PathBuf>, Vec<Connection>)> {
        Ok(Default::default())
    }

    pub fn bytes_written(&mut self) -> io::Result<u64> {
        Ok(0)
    }
}

pub struct Connection {
    pub address: String,
}

impl Connection {
    pub fn was_used(&self) -> Option<bool> {
        None
    }
}

pub struct Tracer;

impl Tracer {
    pub fn new(_: &Arc<Files>, _: bool) -> Arc<Self> {
        Arc::new(Self)
    }

    pub fn failure(&self) -> Option<String> {
        Some("tracing needs Linux".into())
    }

    pub fn resume(&self, _: View, _: Option<PathBuf>, _: bool) {}

    pub fn pause(&self) {}

    pub fn has_hidden_timer(&self) -> bool {
        false
    }

    pub fn has_news(&self) -> bool {
        false
    }

    pub fn drain(&self) -> Drained {
        Drained::default()
    }

    pub fn mapped(&self) -> BTreeSet<PathBuf> {
        BTreeSet::new()
    }

    pub fn has_connected_to(&self, _: &str) -> bool {
        false
    }

    pub fn time_held(&self) -> Duration {
        Duration::ZERO
    }
}
