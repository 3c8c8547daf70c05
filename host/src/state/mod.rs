//! Finds where a server keeps state, reads it for the probes, compares their pictures, and
//! isolates a server from the real thing.

mod bookkeeping;
mod contents;
mod database;
mod diff;
mod files;
pub mod locate;
mod noise;
pub mod sandbox;

// All that only Linux can tell about a process is behind this one seam.
#[cfg_attr(target_os = "linux", path = "process/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "process/other.rs")]
pub mod process;

pub use bookkeeping::is_bookkeeping;
pub use database::{Table, database_of, sidecar};
pub use diff::{Field, differences};
pub use files::{Files, Kind, resolve};
pub use noise::Noise;
