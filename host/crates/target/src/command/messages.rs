//! What hookproof and its spawner say to each other, as one line of JSON each.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use hookproof_model::Exit;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub id: u64,
    pub program: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// The first that exists counts.
    pub cwds: Vec<PathBuf>,
    pub stdin: String,
    pub timeout: Duration,
    /// In bytes, of stdout and of stderr.
    pub longest: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Reply {
    pub id: u64,
    pub duration: Duration,
    pub ending: Ending,
    pub process_group: Option<i32>,
    /// `None` if another command ran at the same time.
    pub bytes_read: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub enum Ending {
    Exited(Exit),
    TimedOut,
    TooMuchOutput,
}
