//! Without Linux's `/proc`, nothing is known of a process. `linux.rs` documents each function.

use std::path::PathBuf;

pub struct Family;

impl Family {
    pub fn of(_pid: u32) -> Self {
        Self
    }

    pub fn files_open_for_writing(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    pub fn bytes_written(&self) -> u64 {
        0
    }

    pub fn connection(&self) -> Option<&'static str> {
        None
    }
}

pub fn root_inside(_sandbox_pid: u32) -> Option<PathBuf> {
    None
}

pub fn adopt_orphans() {}

pub fn kill_orphans() {}
