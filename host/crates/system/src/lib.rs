//! The machine: files and the stores in them, a server's processes, their trace and their sandbox.

mod archive;
mod changes;
mod contents;
mod duckdb;
mod environment;
mod files;
pub mod locate;
pub mod net;
mod paths;
pub mod programs;
mod rlimit;
pub mod sandbox;
pub mod search;
mod seen;
mod sqlite;
mod stamp;
mod stores;

// All that only Linux can do is behind this one module.
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "portable.rs")]
mod platform;

pub use changes::{Alias, Changes};
pub use contents::Stored;
pub use environment::Environment;
pub use files::{Files, Kind, Node};
pub use paths::{database_of, resolve};
pub use platform::{Connection, Tracer};
pub use rlimit::{address_space, require_address_space};
pub use seen::{Activity, Drained, Handles, Listeners, Touch};
pub use sqlite::Table;
pub use stores::{Item, Snapshot, deltas, entries};
