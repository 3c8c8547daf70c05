//! Without Linux, nothing is known of a process. The files under `linux/` document each item.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use hookproof_model::recording::TraceEvent;
use hookproof_model::{Containment, HookTrace, Resources, View};

use super::files::Files;
use super::seen::{Activity, Drained, Handles, OnConnect};

pub fn prepare(_: &mut Command, _: Option<&Arc<Tracer>>) -> io::Result<()> {
    Ok(())
}

pub fn socket_in(_: &Path, _: bool) -> io::Result<std::net::TcpStream> {
    Err(io::ErrorKind::Unsupported.into())
}

#[derive(Default)]
pub struct ProcessTree(());

impl ProcessTree {
    pub fn add_root(&mut self, _: u32) {}

    pub fn has_members(&mut self) -> bool {
        false
    }

    pub fn activity(&mut self) -> Activity {
        Activity::Unknown
    }

    pub fn hold_sandbox(&mut self, _: bool) -> io::Result<(View, Vec<File>)> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn leave_out_services(&mut self) -> io::Result<Vec<i32>> {
        Ok(Vec::new())
    }

    pub fn note_spawners(&mut self) {}

    pub fn spawners(&self) -> Vec<i32> {
        Vec::new()
    }

    pub fn open_handles(&mut self, _: bool) -> io::Result<Handles> {
        Ok(Default::default())
    }

    pub fn has_only_spawners(&mut self) -> bool {
        false
    }

    pub fn resources(&mut self) -> Option<Resources> {
        None
    }
}

pub struct Connection {
    pub address: String,
    pub is_accepted: bool,
}

impl Connection {
    pub fn was_used(&self) -> Option<bool> {
        None
    }
}

pub struct Tracer;

impl Tracer {
    pub fn new(_: &Arc<Files>, _: Containment) -> Arc<Self> {
        Arc::new(Self)
    }

    pub fn failure(&self) -> Option<String> {
        Some("tracing needs Linux".into())
    }

    pub fn resume(&self, _: View, _: Option<PathBuf>, _: bool) {}

    pub fn expect_commands(&self) {}

    pub fn tell_runs_apart(&self, _: Vec<i32>) {}

    pub fn take_run(&self, _: Option<i32>) -> Option<HookTrace> {
        None
    }

    pub fn pause(&self) {}

    pub fn leave_out(&self, _: &[i32]) {}

    pub fn on_connect(&self, _: Option<OnConnect>) {}

    pub fn has_hidden_timer(&self) -> bool {
        false
    }

    pub fn listens(&self) -> bool {
        false
    }

    pub fn shares_memory(&self) -> bool {
        false
    }

    pub fn has_news(&self) -> bool {
        false
    }

    pub fn events(&self) -> Vec<TraceEvent> {
        Vec::new()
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
