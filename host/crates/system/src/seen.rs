//! What the system tells of a server's processes, as plain data.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use hookproof_model::recording::TraceEvent;
use hookproof_model::{Address, Gap};

use super::files::Node;
use super::platform::Connection;

/// What a server is doing.
#[derive(Clone, Debug, PartialEq)]
pub enum Activity {
    /// Every thread waits. Some will wake by themselves, each after so long at most.
    Waiting(Vec<Duration>),
    Busy,
    Unknown,
}

impl Activity {
    /// Whether it may do something by itself within that time.
    pub fn is_due_within(&self, horizon: Duration) -> bool {
        match self {
            Self::Waiting(timers) => timers.iter().any(|left| *left <= horizon),
            Self::Busy => true,
            Self::Unknown => false,
        }
    }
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
    /// Whether a connection came in.
    pub accepted: bool,
}

/// What a server holds open.
#[derive(Default)]
pub struct Handles {
    /// Those that are open for writing.
    pub files: Vec<PathBuf>,
    /// Those whose other end is none of its own processes'.
    pub connections: Vec<Connection>,
    pub listeners: Listeners,
}

/// Where a server's own processes listen.
#[derive(Clone, Debug, Default)]
pub struct Listeners {
    pub ports: BTreeSet<u16>,
    /// The paths of unix sockets.
    pub paths: BTreeSet<String>,
}

impl Listeners {
    pub fn has(&self, address: &str) -> bool {
        self.paths.contains(address)
            || Address::parse(address)
                .is_some_and(|address| address.is_loopback() && self.ports.contains(&address.port))
    }

    /// Stands for the other end of a connection that came in.
    pub fn client(&self) -> String {
        let places = self.ports.iter().map(|port| format!("port {port}")).chain(self.paths.iter().cloned());
        format!("a client of its {}", Vec::from_iter(places).join(" or "))
    }
}

/// Gets the address of each connection, and may give work for which that connection waits.
pub type OnConnect = Arc<dyn Fn(&str) -> Option<Box<dyn FnOnce() + Send>> + Send + Sync>;
