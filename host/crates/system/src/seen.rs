//! What the system tells of a server's processes, as plain data.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use hookproof_model::Gap;
use hookproof_model::recording::TraceEvent;

use super::files::Node;

/// What a server is doing, from the least to the most urgent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activity {
    /// Every thread waits for input, or for longer than anyone will.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux can tell"))]
    Idle,
    /// Some thread will wake after this long at most.
    Timer(Duration),
    Busy,
    Unknown,
}

/// A file that a traced process was about to change.
#[derive(Clone, Debug)]
pub struct Touch {
    /// `None` if there was no such file, or contents are not kept.
    pub before: Option<Node>,
    /// Whether that is a write even if the file's times do not show it.
    pub is_write: bool,
}

/// What the trace has seen since it was last asked.
#[derive(Debug, Default)]
pub struct Drained {
    pub touched: BTreeMap<PathBuf, Touch>,
    /// Where contents are not kept, those of them that were not there yet.
    pub absent: BTreeSet<PathBuf>,
    pub refused: Vec<PathBuf>,
    pub events: Vec<TraceEvent>,
    pub gaps: Vec<Gap>,
    /// Whether a file was opened for writing, or a connection was made. Either may still be open.
    pub opened: bool,
}

/// Gets the address of each connection, and may give work for which that connection waits.
pub type OnConnect = Arc<dyn Fn(&str) -> Option<Box<dyn FnOnce() + Send>> + Send + Sync>;
